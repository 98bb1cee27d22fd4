"""statewise cluster, on generated sequences of two types."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pages import visible_text

import statewise as sw


@pytest.fixture
def people(tmp_path):
    rng = np.random.default_rng(0)
    words = np.array(["<b>work</b>", "$x^$"])
    parts = []
    for n in range(30):
        states = np.cumsum(rng.random(40) < (0.9 if n < 10 else 0.1)) % 2
        cells = {"person": f"={n}+1", "month": np.arange(40), "doing": words[states], "town": rng.choice(["a", "b"])}
        parts.append(pd.DataFrame(cells))
    pd.concat(parts).to_csv(tmp_path / "people.csv", index=False)
    return "people.csv --sequence person --time month --columns doing"


def test_it_writes_the_members_the_models_and_a_page(statewise, people):
    run = statewise("cluster", people, "--start-on town --out run")
    assert "2 types" in run.out and "town = b" in run.out
    members = pd.read_csv("run/memberships.csv").set_index("person")["group"]
    assert [members[f"'={n}+1"] for n in range(30)] == [1] * 10 + [0] * 20
    assert pd.read_csv("run/groups.csv")["sequences"].tolist() == [20, 10]
    assert np.diag(sw.load("run/groups/0.json").transitions) == pytest.approx(0.9, abs=0.05)
    assert len(statewise("decode run/groups/1.json people.csv").table()) == 1200
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert "<b>work" not in page
    legend, _, panels = visible_text(page).partition("has no value. doing")[2].partition("Type 0: 20 sequences")
    assert sorted(legend.split()) == ["$x^$", "<b>work</b>"] and "Type 1: 10 sequences" in panels
    assert '<div class="chart-foot">month</div>' in page


def test_a_second_run_leaves_nothing_of_the_first(statewise, people):
    statewise("cluster", people, "--start-on town --out run")
    Path("run/groups/mine.json").write_text("{}")
    statewise("cluster", people, "--groups 1 --states 2 --out run")
    assert sorted(path.name for path in Path("run/groups").iterdir()) == ["0.json", "mine.json"]
    assert not Path("run/effects.csv").exists()


def test_bad_input_writes_nothing(statewise, people):
    assert "among 30 sequences" in statewise("cluster", people, "--groups 31 --out run", status=2).err
    assert not Path("run").exists()


@pytest.mark.parametrize("flag", ["--groups", "--max-groups", "--states", "--max-states"])
def test_a_count_of_zero_is_refused_by_its_flag(statewise, people, flag):
    assert f"{flag} must be a whole number" in statewise("cluster", people, f"{flag} 0 --out run", status=2).err


def test_it_and_monitor_keep_each_other_s_pages(statewise, people):
    statewise("cluster", people, "--groups 1 --states 2 --out run")
    assert "holds types of sequence" in statewise("monitor run/groups/0.json people.csv --out run", status=2).err
    statewise("monitor run/groups/0.json people.csv --out watch")
    assert "holds alarms" in statewise("cluster", people, "--out watch", status=2).err
