import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import statewise as sw


def test_tables_stand_beside_the_papers_and_mark_merge_as_ours(everything):
    table = everything.csv("tables/table1.csv").set_index(["experiment", "strategy", "criterion"])
    assert len(table) == 3 * 3 * 2
    assert table.loc[("b", "standard", "bic"), ["paper_accuracy", "paper_iterations"]].tolist() == [0.54, 175]
    merge = table.xs("merge", level="strategy")
    assert set(merge["origin"]) == {"ours"} and merge["paper_accuracy"].isna().all()
    assert "merge BIC (ours)" in everything.read("tables/table1.md")
    assert "stand-in" in everything.read("tables/table2.tex")


def test_table1_follows_from_the_selection_paths(everything):
    paths = everything.csv("experiments/table1/paths.csv")
    table = everything.csv("tables/table1.csv").set_index(["experiment", "strategy", "criterion"])
    for (experiment, strategy), rows in paths.groupby(["experiment", "strategy"]):
        chosen = [path.loc[path["bic"].idxmax(), "n_states"] for _, path in rows.groupby("repetition")]
        row = table.loc[experiment, strategy, "bic"]
        assert row["accuracy"] == np.mean(np.equal(chosen, 4))
        if strategy != "merge":
            assert row["iterations"] == pytest.approx(rows["iterations"].sum() / len(chosen))


@pytest.mark.parametrize("study", ["table2", "generated_shapes", "generated_faces"])
def test_accuracies_follow_from_the_predictions(everything, study):
    predictions = everything.csv(f"experiments/{study}/predictions.csv")
    right = predictions["label"] == predictions["predicted"]
    expected = right.groupby([predictions[key] for key in ("experiment", "strategy", "criterion")], sort=False).mean()
    assert everything.csv(f"tables/{study}.csv")["accuracy"].tolist() == pytest.approx(expected.tolist())
    assert right.mean() > 1 / predictions["label"].nunique()


def test_generated_images_are_never_beside_the_papers_figures(everything):
    for study in ("generated_shapes", "generated_faces"):
        assert not everything.csv(f"tables/{study}.csv").filter(like="paper").columns.size


def test_every_file_and_column_of_the_release_is_still_written(everything, public_data):
    released = json.loads((Path(__file__).parents[1] / "fixtures/released/workflow_files.json").read_text())
    for name, header in released.items():
        if name.startswith("tables/paper_verdicts."):  # the changelog says what to read instead
            continue
        assert (everything.folder / "results" / name).is_file(), name
        if header:
            assert [column for column in everything.csv(name) if column in header.split(",")] == header.split(","), name


def test_a_later_default_run_only_writes_its_own_page(everything):
    assert everything.due(**everything.data) == {"report"}


def test_every_result_can_be_opened(everything):
    files = [path for path in (everything.folder / "results").rglob("*") if path.is_file() and path.name[0] != "."]
    assert {path.suffix for path in files} == {".csv", ".md", ".tex", ".json", ".jsonl", ".png", ".html", ".log"}


def test_a_fold_can_be_classified_again_from_the_saved_models(everything):
    folder, fold = everything.folder / "results/experiments/generated_shapes", 4
    models = sw.load_models(folder / "models/pruning.jsonl").query("criterion == 'mmdl' and repetition == 1")
    models = models[[fold in folds for folds in models["folds"]]].set_index("label")["model"]
    theirs = everything.csv("experiments/generated_shapes/predictions.csv")
    (theirs,) = theirs.query(
        "strategy == 'pruning' & criterion == 'mmdl' & repetition == 1 & fold == @fold"
    ).itertuples()
    names = [item["name"] for item in json.loads((folder / "items.json").read_text())["items"]]
    rows = pd.read_csv(folder / "sequences.csv").set_index("item").loc[names.index(theirs.name)]
    scores = models.map(lambda model: model.log_likelihood(rows)).sort_values(ascending=False)
    assert len(scores) == 3 and scores.index[0] == theirs.predicted
    assert scores.iloc[0] - scores.iloc[1] == pytest.approx(theirs.margin)


def test_each_claim_has_one_verdict(everything):
    claims = everything.csv("tables/claims.csv")
    assert claims["claim"].is_unique and set(claims["verdict"]) <= {"holds", "fails", "depends", "undecided"}


def test_the_page_opens_with_verdicts_shows_every_figure_and_links_to_what_exists(everything):
    page, results = everything.read("report.html"), everything.folder / "results"
    assert page.index("Pruning picks the true size more often") < page.index("lie within the range")
    assert page.index("lie within the range") < page.index("Published true size") < page.index("Contents</h2>")
    assert "quick run" in page and "quick run" in everything.read("summary.md")
    assert page.count("<img") == len(list(results.glob("figures/*.png")))
    assert not re.search(r'src="(?!data:)', page)
    for address in re.findall(r'href="(?!data:)([^"]*)"', page):
        assert f'id="{address[1:]}"' in page if address.startswith("#") else (results / address).is_file(), address


def test_without_data_the_run_the_page_and_the_claims_say_what_is_missing(workflow):
    output = workflow.run(paper_studies=["table4", "memory_chorales", "model_readings"])
    for text in ("\n".join(output.splitlines()[-8:]), workflow.read("report.html")):
        assert "Table 4" in text and "att_faces.zip" in text and "download=true" in text
    assert workflow.read("report.html").count("att_faces.zip") == 1 and ">not tested<" in workflow.read("report.html")
    claims = workflow.csv("tables/claims.csv").set_index(["study", "key"])
    assert "att_faces.zip" in claims.loc[("paper", "accuracy"), "needs"]
    on_real = claims.loc["memory_real"]
    assert set(on_real["verdict"]) == {"undecided"} and on_real["needs"].str.contains("Jsb16thSeparated.json").all()


def test_snakemakes_own_report(copy):
    copy.run("--report", "report.zip", jobs_per_study=24)
    assert (copy.folder / "report.zip").stat().st_size > 100_000


def test_an_unknown_key_stops_the_run(workflow):
    assert "unknown key 'repetitons'" in workflow.run(succeeds=False, table1={"repetitons": 3})
