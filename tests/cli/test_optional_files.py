from pathlib import Path

import numpy as np
import pandas as pd

import statewise as sw


def test_the_runner_up_is_saved_and_never_left_stale(statewise, examples):
    said = statewise("select", examples / "machines.csv", "--sequence machine --max-states 5 --out run")
    assert max(map(len, said.out.splitlines())) <= 80
    second = pd.read_csv("run/selection.csv").nlargest(2, "bic")["n_states"].iloc[1]
    assert sw.load("run/runner-up.json").n_states == second
    assert 'href="runner-up.json"' in Path("run/report.html").read_text(encoding="utf-8")
    statewise("select", examples / "machines.csv", "--sequence machine --states 2 --out run")
    assert not Path("run/runner-up.json").exists()
    assert "runner-up" not in Path("run/report.html").read_text(encoding="utf-8")


def test_each_rung_of_a_ladder_is_saved_and_never_left_stale(statewise):
    rng = np.random.default_rng(0)
    pd.DataFrame({"x": rng.normal(9 * rng.integers(0, 8, 80).repeat(10))}).to_csv("levels.csv", index=False)
    said = statewise(
        "discover levels.csv --regimes brief --max-states 3 --emission gaussian-diag --threads 1 --out run"
    )
    assert "No count is best" in said.out and len(pd.read_csv("run/steps.csv"))
    assert [sw.load(f"run/ladder/{size}.json").n_states for size in (1, 2, 3)] == [1, 2, 3]
    assert 'href="ladder/2.json"' in Path("run/report.html").read_text(encoding="utf-8")
    Path("run/ladder/mine.json").write_text("{}")
    statewise("select levels.csv --states 2 --out run")
    assert [path.name for path in Path("run/ladder").iterdir()] == ["mine.json"]
    assert not Path("run/steps.csv").exists() and not Path("run/ladder.csv").exists()


def test_a_users_own_steps_are_neither_removed_nor_overwritten(statewise):
    pd.DataFrame({"steps": np.random.default_rng(0).normal(5000, 900, 50)}).to_csv("steps.csv", index=False)
    before = Path("steps.csv").read_text()
    statewise("select steps.csv --states 1 --out .")
    assert "overwrite" in statewise("discover steps.csv --out .", status=2).err
    assert Path("steps.csv").read_text() == before
