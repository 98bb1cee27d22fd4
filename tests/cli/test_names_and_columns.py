"""The commands use the states' names, hand back the input's other columns, and read several tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import statewise as sw


def generated(seed, levels=(0, 8, 0, 8)):
    power = np.repeat(levels, 50) + np.random.default_rng(seed).normal(size=50 * len(levels))
    return pd.DataFrame({"minute": np.arange(len(power)), "power": power.round(3)})


@pytest.fixture
def run(statewise):
    generated(0).to_csv("summer.csv", index=False)
    statewise("select summer.csv --time minute --states 2 --out run")
    return statewise


def test_every_command_uses_the_names(run):
    assert "idle" in run("name run idle,busy").out
    rows = run("decode run summer.csv --probabilities smooth").table()
    assert rows["state"].tolist() == np.repeat(["idle", "busy", "idle", "busy"], 50).tolist()
    assert rows.loc[0, "p_idle"] > 0.99
    assert run("decode run summer.csv --segments").table()["state"].tolist() == ["idle", "busy", "idle", "busy"]
    assert "p_state_busy" in run("forecast run summer.csv").table()
    assert "p_state_busy" in run("score run summer.csv --rows").table()
    for command in "sample run", "forecast run summer.csv --paths 3":
        assert set(run(command).table()["state"]) <= {"idle", "busy"}


@pytest.mark.parametrize("names", ["idle", "idle,", "idle,idle", "a,b,c", "a\nb,c"])
def test_bad_names_leave_the_file_as_it_was(run, names):
    before = Path("run/model.json").read_bytes()
    assert "name" in run("name run", Path(names), status=2).err
    assert Path("run/model.json").read_bytes() == before


def test_naming_does_not_replace_an_online_filter(run):
    sw.load("run/model.json").online().save("live.json")
    assert "--out" in run("name live.json idle,busy", status=2).err
    run("name live.json idle,busy --out named.json")
    assert sw.load("named.json").state_names == ("idle", "busy")


def test_decoded_rows_keep_the_other_columns_as_written(run):
    table = generated(1).sample(frac=1, random_state=0)
    others = {
        "ticket": [f"{n:05}" for n in table["minute"]],
        "serial": [str(2**60 + n) for n in table["minute"]],
        "seen": [f"{1 + n % 28:02}/03/2024" for n in table["minute"]],
        "remark": np.where(table["minute"] % 2, "oil, low", ""),
        "state": "TX",
    }
    table.assign(**others).to_csv("new.csv", index=False)
    given = pd.read_csv("new.csv", dtype=str, keep_default_na=False).rename(columns={"state": "input_state"})
    for command in "decode run new.csv --out rows.csv", "score run new.csv --rows --out rows.csv":
        run(command)
        rows = pd.read_csv("rows.csv", dtype=str, keep_default_na=False).rename(
            columns={"state": "input_state"} if command.startswith("score") else {}
        )
        kept = ["minute", "ticket", "serial", "seen", "remark", "input_state"]
        pd.testing.assert_frame_equal(rows[kept], given[kept])


def test_states_csv_keeps_columns_that_were_set_aside_or_never_vary(statewise):
    table = generated(0).assign(site="north", setting=3)
    table.to_csv("all.csv", index=False)
    statewise("select all.csv --states 2 --out run")
    pd.testing.assert_frame_equal(pd.read_csv("run/states.csv")[table.columns], table)


def test_each_of_several_tables_is_a_sequence(run):
    Path("later").mkdir()
    generated(1).to_csv("later/summer.csv", index=False)
    rows = run("decode run summer.csv later/summer.csv").table()
    assert rows["sequence"].value_counts().to_dict() == {"summer.csv": 200, "later/summer.csv": 200}
    apart = [run("score run", name).table().loc[0, "log_likelihood"] for name in ("summer.csv", "later/summer.csv")]
    assert run("score run summer.csv later").table()["log_likelihood"].tolist() == pytest.approx(apart)


def test_several_tables_must_be_alike_and_distinct(run):
    generated(1).drop(columns="minute").to_csv("other.csv", index=False)
    assert "other.csv" in run("select summer.csv other.csv --out both", status=2).err
    assert "given twice" in run("select summer.csv ./summer.csv --out both", status=2).err
    assert "absent.csv" in run("select summer.csv absent.csv --out both", status=2).err
    assert not Path("both").exists()


@pytest.mark.parametrize("regimes", ["brief", "lasting"])
@pytest.mark.parametrize("search", ["discover", "select --max-states 5"])
def test_an_update_keeps_the_names_as_text_in_every_file(statewise, regimes, search):
    generated(0).to_csv("summer.csv", index=False)
    generated(1, levels=(0, 20, 8, 20)).to_csv("winter.csv", index=False)
    statewise(f"select summer.csv --time minute --states 2 --regimes {regimes} --out run")
    statewise("name run =1+1,<b>$x^$")
    statewise(f"{search} summer.csv winter.csv --initial run --out new")
    assert sw.load("new/model.json").state_names == ("=1+1", "<b>$x^$", "unnamed 2")
    for file in "states.csv", "segments.csv", "parameters.csv":
        assert set(pd.read_csv(f"new/{file}")["state"]) == {"'=1+1", "<b>$x^$", "unnamed 2"}
    page = Path("new/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$x^$" in page
    assert "<b>$x" not in page
