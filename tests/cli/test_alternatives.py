"""What `statewise discover` can be told, and the other answers that it saves. The data is generated."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise.tasks.selecting import Outcome

REGIMES = np.repeat([0, 1, 2, 0, 2, 1], 200)


@pytest.fixture
def waves(statewise):
    """Three regimes that differ in their period alone."""
    phase = np.cumsum(2 * np.pi / np.array([8, 20, 45])[REGIMES])
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(np.sin(phase), 0.1)})
    table.to_csv("waves.csv", index=False)
    return table


def test_alternatives_are_saved_named_and_removed_by_the_next_run(statewise, waves):
    said = " ".join(statewise("discover waves.csv --out run").out.split())
    listed = pd.read_csv("run/alternatives.csv")
    page = Path("run/report.html").read_text()
    assert 1 <= len(listed) <= 3
    assert f"compares this with {len(listed)} other answer" in said
    for other in listed.itertuples():
        model = sw.load(f"run/{other.folder}/model.json")
        assert (model.n_states, model.regimes) == (other.n_states, other.regimes)
        assert pd.read_csv(f"run/{other.folder}/states.csv")["state"].tolist() == model.decode(waves).tolist()
        assert other.difference in page
        assert f'href="{other.folder}/states.csv"' in page

    sizes = pd.read_csv("run/selection.csv").set_index("n_states")
    assert sizes["separation"].idxmax() == sw.load("run/model.json").n_states
    assert {1, 2, 3, 4} <= set(sizes.index)
    assert sizes["separation"].notna().all()
    assert set(sizes["bic"].dropna().index) == set(sizes["separation"].nlargest(2).index)  # the rest stay unfitted
    assert "scored by its separation" in page
    assert "less a price for its parameters" not in page
    assert ">nan<" not in page.lower()
    assert "&lt;NA&gt;" not in page

    assert not re.search(r"[a-z)]\.(</span>)?[A-Z][a-z]+ ", page.partition("<script>")[0].partition("<body>")[2])

    statewise("select waves.csv --initial run/alternatives/1/model.json --out run", status=2)
    assert Path("run/alternatives/1/model.json").exists()

    Path("run/alternatives/1/mine.txt").write_text("mine")
    statewise("select waves.csv --states 2 --out run")
    assert not Path("run/alternatives.csv").exists()
    assert sorted(path.name for path in Path("run/alternatives").rglob("*")) == ["1", "mine.txt"]


def test_the_answer_is_saved_though_its_alternatives_fail(statewise, waves, monkeypatch):
    def fail(_):
        raise MemoryError

    monkeypatch.setattr(Outcome, "find_alternatives", fail)
    said = statewise("discover waves.csv --states 4 --regimes lasting --out run", status=1)
    assert "alternatives.csv could not be made" in said.err
    assert sw.load("run/model.json").n_states == 4


def test_a_few_known_rows_name_the_regimes(statewise, waves):
    names = pd.Series(np.array(["quick", "middling", "slow"])[REGIMES])
    waves.assign(pace=names.where(waves.index % 40 == 20)).to_csv("told.csv", index=False)
    statewise("discover told.csv --known-states pace --out run")
    assert (pd.read_csv("run/states.csv")["state"] == names).mean() > 0.9
