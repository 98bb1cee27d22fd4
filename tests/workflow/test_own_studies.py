import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

import statewise as sw
from statewise.readers.images import write_images
from statewise_studies.frame.archives import MPEG7, read_archive
from statewise_studies.frame.generated_images import generate_shapes

ROOT = Path(__file__).parents[2]
SMALL = {"max_states": 3}


def recordings(seed):
    """Two classes that differ in how fast they switch."""
    rng = np.random.default_rng(seed)
    frames = [
        pd.DataFrame({"id": f"{label}{number}", "kind": label, "x": rng.normal(4 * (np.arange(60) // stay % 2))})
        for label, stay in (("<script>", 15), ("=1+1", 2))
        for number in range(4)
    ]
    return pd.concat(frames)


def save(images, folder):
    write_images(folder, images.names, map(images.read, range(len(images))))


def test_the_readmes_config_compares_the_methods_on_generated_shapes(workflow):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    config = yaml.safe_load(re.search(r"```yaml\n(paper_studies: false.*?)```", readme, re.DOTALL)[1])
    save(generate_shapes(2, 3, 0), workflow.folder / "shapes")
    # A copy of a shape under the other class's name must be misclassified.
    first, second = sorted((workflow.folder / "shapes").iterdir())
    (second / "stray.png").write_bytes(min(first.iterdir()).read_bytes())
    workflow.run(**config, protocol=SMALL)

    table = workflow.csv("studies/mine/comparison.csv").set_index(["strategy", "criterion"])
    assert list(table.index) == [(s, c) for s in ("standard", "pruning", "merge") for c in ("bic", "mmdl")]
    predictions = workflow.csv("studies/mine/predictions.csv")
    accuracies = predictions.groupby(["strategy", "criterion", "repetition"])["correct"].mean().unstack()
    assert accuracies.shape == (6, 10)
    assert table["accuracy"].to_dict() == pytest.approx(accuracies.mean(axis=1).to_dict())
    assert table["sd"].to_dict() == pytest.approx(accuracies.std(axis=1).to_dict())

    selections = workflow.csv("studies/mine/selections.csv").query("criterion == 'bic'")
    iterations = selections.groupby(["strategy", "repetition"])["iterations"].mean()
    assert table.loc[("pruning", "bic"), "iterations"] == pytest.approx(iterations["pruning"].mean())
    differences = workflow.csv("studies/mine/differences.csv").set_index(["measure", "method", "against"])
    ours = differences.loc[("iterations", "pruning BIC", "standard BIC"), ["low", "high"]]
    theirs = stats.ttest_rel(iterations["pruning"], iterations["standard"]).confidence_interval()
    assert list(ours) == pytest.approx(list(theirs))

    page = workflow.read("report.html")
    assert "The methods on mine" in page and re.search(r'class="thumbnail"><img alt="[^"]*stray', page)
    assert len(re.findall(r"<td[^>]*>[^<]*stray", page)) == 1
    assert "10 of 10" in page
    answer = re.search(r'class="answer">(.*?)</div>', page, re.DOTALL)[1]
    assert f"{table['accuracy'].max():.1%}" in answer
    assert f"pruning needs {iterations['pruning'].mean():.1f}" in answer
    assert "calibrate" not in page
    assert "Pruning needs fewer iterations" in workflow.read("summary.md")
    assert not (workflow.folder / "results/tables").exists()


def test_two_studies_of_a_table_share_their_splits_and_one_without_classes_compares_sizes(workflow):
    recordings(1).rename(columns={"kind": "label"}).to_csv(workflow.folder / "rows.csv", index=False)
    levels = np.random.default_rng(0).normal(np.repeat([0, 9, 0, 9], 50))
    pd.DataFrame({"x": levels}).to_csv(workflow.folder / "levels.csv", index=False)
    rows = {"input": "rows.csv", "sequence": "id", "repetitions": 2}
    pruning = {"strategies": ["pruning"], "criteria": ["bic"]}
    both = pruning | {"strategies": ["standard", "pruning"]}
    studies = {
        "first": rows | {"train": 2, "protocol": pruning},
        "second": rows | {"train": 2, "protocol": both},
        "by_label": rows | {"protocol": pruning},
        "no_classes": {"input": "levels.csv", "repetitions": 2, "protocol": both},
    }
    workflow.run(*(f"results/studies/{name}/comparison.csv" for name in studies), paper_studies=False, studies=studies)

    first, second = (workflow.csv(f"studies/{name}/predictions.csv") for name in ("first", "second"))
    pd.testing.assert_frame_equal(first, second.query("strategy == 'pruning'").reset_index(drop=True))
    assert list(first["name"]) == list(second.query("strategy == 'standard'")["name"])
    assert list(workflow.csv("studies/by_label/comparison.csv")["accuracy"]) == [1]
    sizes = workflow.csv("studies/no_classes/comparison.csv")
    assert "accuracy" not in sizes and list(sizes["n_states"]) == [2, 2] and (sizes["iterations"] > 0).all()
    assert r"no\_classes" in workflow.read("studies/no_classes/comparison.tex")


def test_a_study_with_the_images_and_settings_of_table_3_gives_its_numbers(workflow, public_data):
    archive = public_data / MPEG7.file_name
    settings = yaml.safe_load((ROOT / "config/studies/paper.yaml").read_text(encoding="utf-8"))["table3"]
    small = {"per_class": 3, "repetitions": 2, "protocol": {"strategies": ["pruning"]}}
    of_archive = settings | small | {"input": str(archive)}
    shapes = read_archive(MPEG7, archive, settings["classes"], 3)
    names = [f"{label}/{name}" for label, name in zip(shapes.labels, shapes.names, strict=True)]
    write_images(workflow.folder / "shapes", names, map(shapes.read, range(len(shapes))))
    of_folder = {key: of_archive[key] for key in of_archive.keys() - {"classes", "per_class"}} | {"input": "shapes"}
    folders = ["experiments/table3", "studies/archive", "studies/folder"]
    workflow.run(
        *(f"results/{folder}/comparison.csv" for folder in folders),
        data_dir=str(archive.parent),
        table3=small,
        studies={"archive": of_archive, "folder": of_folder},
    )

    assert len({workflow.read(f"{folder}/comparison.csv") for folder in folders}) == 1
    assert len({tuple(workflow.csv(f"{folder}/predictions.csv")["margin"]) for folder in folders}) == 1


def test_tables_and_images_reach_the_report_without_the_papers_studies(workflow):
    folder = workflow.folder
    levels = np.random.default_rng(0).normal(np.repeat([0, 5, 0, 5], 50))
    pd.DataFrame({"$a_b$": levels}).to_csv(folder / "levels.csv", index=False)
    recordings(1).to_csv(folder / "train.csv", index=False)
    recordings(2).to_csv(folder / "test.csv", index=False)
    shapes = generate_shapes(2, 3, 0)
    write_images(folder / "shapes", shapes.names, map(shapes.read, range(len(shapes))))
    write_images(folder / "other", shapes.names[::2], map(shapes.read, range(0, len(shapes), 2)))
    labelled = {"input": "train.csv", "sequence": "id", "label": "kind", "options": SMALL}
    studies = {
        "Größe": {"input": "levels.csv"},
        "tested": labelled | {"test": "test.csv"},
        "split": labelled | {"evaluate": "split", "train": 2, "repetitions": 3},
        "calibrated": labelled | {"test": "test.csv", "options": SMALL | {"calibrate": True, "deltas": True}},
        "shapes": {"input": "shapes", "evaluate": "leave-one-out", "options": SMALL},
        "more_shapes": {"input": "shapes", "test": "other", "options": SMALL | {"ensemble": 2}},
    }
    workflow.run(paper_studies=False, studies=studies)

    assert sw.load(folder / "results/studies/Größe/model.json").n_states == 2
    assert workflow.csv("studies/tested/predictions.csv")["correct"].tolist() == [True] * 8
    assert len(workflow.csv("studies/split/predictions.csv")) == 3 * 4
    assert sorted(workflow.csv("studies/shapes/predictions.csv")["name"]) == sorted(shapes.names)
    assert workflow.csv("studies/calibrated/predictions.csv")["correct"].all()
    assert len(workflow.csv("studies/more_shapes/predictions.csv")) == 3
    assert sw.load_models(folder / "results/studies/tested/models.jsonl")["label"].tolist() == ["<script>", "=1+1"]
    page = workflow.read("report.html")
    assert sw.load(folder / "results/studies/Größe/runner-up.json").n_states != 2 and '/runner-up.json"' in page
    assert "Größe" in page and "&lt;script&gt;" in page and page.count("<script>") == 1
    assert "Pruning" not in page and not (folder / "results/experiments").exists()

    next((folder / "other").glob("*/*.png")).unlink()
    due = workflow.due(paper_studies=False, studies=studies)
    sections = {f"studies/{name}/section" for name in studies}
    jobs = "features", "test-features", "select-default-1-of-1", "join", "classify", "comparison"
    assert due == {"report", *sections, *(f"studies/more_shapes/{job}" for job in jobs)}
