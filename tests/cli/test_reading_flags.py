"""The reader's keywords as flags, in `select` and again in `decode`."""

from pathlib import Path

import numpy as np
import pandas as pd

import statewise as sw

LEVELS = (np.repeat([0, 6, 0, 6], 15) + np.random.default_rng(0).normal(size=60)).round(2)


def test_wide(statewise):
    pd.DataFrame(LEVELS.reshape(3, 20), pd.Index(list("abc"), name="id"), range(1990, 2010)).to_csv("t.csv")
    assert "--wide" in statewise("select t.csv --states 1 --out plain").err
    statewise("select t.csv --wide --sequence id --states 2 --out run")
    states = pd.read_csv("run/states.csv")
    assert (states["id"].tolist(), states["x"].tolist()) == (list(np.repeat(list("abc"), 20)), LEVELS.tolist())
    assert statewise("decode run t.csv --wide").out == Path("run/states.csv").read_text()


def test_date_format(statewise):
    table = pd.DataFrame({"day": pd.date_range("2021-04-08", periods=60).strftime("%y.%m.%d"), "level": LEVELS})
    table.sample(frac=1, random_state=0).to_csv("t.csv", index=False)
    assert "--date-format" in statewise("select t.csv --time day --out run", status=2).err
    statewise("select t.csv --time day --date-format %y.%m.%d --states 2 --out run")
    assert pd.read_csv("run/states.csv").sort_values("day")["level"].tolist() == LEVELS.tolist()


def test_an_empty_modelled_column_is_remarked(statewise):
    table = pd.DataFrame({"a": LEVELS, "b": LEVELS[::-1]})
    table.to_csv("t.csv", index=False)
    table.assign(b=np.nan).to_csv("new.csv", index=False)
    statewise("select t.csv --states 2 --out run")
    assert "Column 'b' is empty" in statewise("decode run new.csv").err


def test_keys_of_two_columns_are_remembered_and_written_back(statewise):
    hours = pd.date_range("2024-01-20", periods=30, freq="5h")
    keys = {"animal": "elk", "burst": np.repeat([1, 2], 30), "Date": np.tile(hours.strftime("%d/%m/%Y"), 2)}
    table = pd.DataFrame({**keys, "Time": np.tile(hours.strftime("%H:%M"), 2), "level": LEVELS})
    table.to_csv("t.csv", index=False)
    table[::-1].to_csv("new.csv", index=False)
    statewise("select t.csv --sequence animal,burst --time Date,Time --states 2 --out run")
    states = pd.read_csv("run/states.csv")
    pd.testing.assert_frame_equal(states.iloc[:, :5], table)
    assert statewise("decode run new.csv").table()["state"].tolist() == states["state"].tolist()[::-1]
    assert statewise("score run run/states.csv").table()["burst"].tolist() == [1, 2]


def test_years_in_order_follow_the_results(statewise):
    pd.DataFrame({"year": range(1900, 1960), "level": LEVELS}).to_csv("t.csv", index=False)
    statewise("select t.csv --states 2 --out run")
    lines = Path("run/states.csv").read_text().splitlines()
    assert (lines[0], lines[1][-5:]) == ("step,level,state,probability,year", ",1900")
    assert statewise("decode run t.csv").out.splitlines() == lines


def test_an_initial_model_reads_the_table_as_it_read_its_own(statewise):
    minutes = pd.date_range("2024", periods=60, freq="10min").strftime("%d_%m_%Y_%H%M")
    pd.DataFrame({"at": minutes, "level": LEVELS, "other": LEVELS[::-1]}).to_csv("t.csv", index=False)
    statewise("select t.csv --time at --date-format %d_%m_%Y_%H%M --columns level --states 2 --continuous-time --out a")
    statewise("select t.csv --initial a/model.json --out b")
    assert np.allclose(sw.load("b/model.json").rates, sw.load("a/model.json").rates, rtol=0.01)
    assert statewise("decode b t.csv").out == Path("b/states.csv").read_text()
