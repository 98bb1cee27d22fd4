import numpy as np
import pandas as pd

import statewise as sw
from statewise.readers.images import write_images
from statewise_studies.frame.generated_images import generate_shapes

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
        "more_shapes": {"input": "shapes", "test": "other", "options": SMALL},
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
    jobs = "features", "test-features", "select-1-of-1", "join", "classify"
    assert due == {"report", *sections, *(f"studies/more_shapes/{job}" for job in jobs)}
