import re

import numpy as np
import pytest


def test_tables_stand_beside_the_papers_and_mark_merge_as_ours(finished):
    table = finished.csv("tables/table1.csv").set_index(["experiment", "strategy", "criterion"])
    assert len(table) == 3 * 3 * 2
    assert table.loc[("b", "standard", "bic"), ["paper_accuracy", "paper_iterations"]].tolist() == [0.54, 175]
    merge = table.xs("merge", level="strategy")
    assert set(merge["origin"]) == {"ours"} and merge["paper_accuracy"].isna().all()
    assert "merge BIC (ours)" in finished.read("tables/table1.md")
    assert "stand-in" in finished.read("tables/table2.tex")


def test_table1_follows_from_the_selection_paths(finished):
    paths = finished.csv("experiments/table1/paths.csv")
    table = finished.csv("tables/table1.csv").set_index(["experiment", "strategy", "criterion"])
    for (experiment, strategy), rows in paths.groupby(["experiment", "strategy"]):
        chosen = [path.loc[path["bic"].idxmax(), "n_states"] for _, path in rows.groupby("repetition")]
        row = table.loc[experiment, strategy, "bic"]
        assert row["accuracy"] == np.mean(np.equal(chosen, 4))
        if strategy != "merge":
            assert row["iterations"] == pytest.approx(rows["iterations"].sum() / len(chosen))


@pytest.mark.parametrize("study", ["table2", "generated_shapes", "generated_faces"])
def test_accuracies_follow_from_the_predictions(finished, study):
    predictions = finished.csv(f"experiments/{study}/predictions.csv")
    right = predictions["label"] == predictions["predicted"]
    expected = right.groupby([predictions[key] for key in ("experiment", "strategy", "criterion")], sort=False).mean()
    assert finished.csv(f"tables/{study}.csv")["accuracy"].tolist() == pytest.approx(expected.tolist())
    assert right.mean() > 1 / predictions["label"].nunique()


def test_generated_images_are_never_beside_the_papers_figures(finished):
    for study in ("generated_shapes", "generated_faces"):
        assert not finished.csv(f"tables/{study}.csv").filter(like="paper").columns.size


def test_the_report_is_self_contained_and_opens_with_verdicts(finished):
    page = finished.read("report.html")
    assert page.index("Pruning picks the true size more often") < page.index("<img")
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert page.count("<img") == len(list((finished.folder / "results/figures").glob("*.png")))


def test_the_run_and_the_report_say_what_was_left_out(finished):
    for text in ("\n".join(finished.output.splitlines()[-6:]), finished.read("report.html")):
        assert "Table 4" in text and "att_faces.zip" in text and "download=true" in text


def test_snakemakes_own_report(copy):
    copy.run("--report", "report.zip", jobs_per_study=2)
    assert (copy.folder / "report.zip").stat().st_size > 100_000


def test_an_unknown_key_stops_the_run(workflow):
    assert "unknown key 'repetitons'" in workflow.run(succeeds=False, table1={"repetitons": 3})
