import numpy as np
import pandas as pd
import pytest
from structures import generated, table

import statewise as sw

SELECT = "select rows.csv --sequence id --states 2 --restarts 2 --threads 1 --out run"


@pytest.fixture
def rows(statewise):
    frame = generated(sequences=3)
    frame.to_csv("rows.csv", index=False)
    return frame


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        pytest.param(
            "--columns size,angle --emission size=gamma,angle=von-mises --transitions-on temp,shift --stays free "
            "--per-sequence mean --outliers --known-states label",
            {"emission": {"size": "gamma", "angle": "von-mises"}, "transitions_on": ["temp", "shift"], "stays": "free"}
            | {"per_sequence": ["mean"], "outliers": True, "known_states": "label"},
            marks=pytest.mark.slow,
        ),
        (
            "--columns other --means-on dose --lag 1 --shared sd --start stationary --min-stay 12 --time-limit 600",
            {"means_on": ["dose"], "lag": 1, "shared": ["sd"], "start": "stationary", "min_stay": 12},
        ),
    ],
    ids=["tracks", "regression"],
)
def test_flags_fit_what_keywords_fit(statewise, rows, flags, keywords):
    statewise(SELECT, flags)
    model = sw.load("run/model.json")
    expected = sw.select(table(rows, model.columns), min_states=2, max_states=2, restarts=2, **keywords)
    assert model.log_likelihood(rows) == pytest.approx(expected.model.log_likelihood(rows))
    parameters, summary = pd.read_csv("run/parameters.csv"), expected.summary()
    assert parameters["parameter"].tolist() == summary["parameter"].tolist()
    np.testing.assert_allclose(parameters[["estimate", "se"]], summary[["estimate", "se"]], rtol=1e-3)
    segments = pd.read_csv("run/segments.csv")
    assert segments["length"].tolist() == model.segments(rows)["length"].tolist()
    pd.testing.assert_frame_equal(statewise("decode run rows.csv --segments").table(), segments)

    scored = statewise("score run rows.csv --rows").table()
    np.testing.assert_allclose(scored["log_density"], model.one_step(rows)["log_density"], atol=1e-9)
    future = rows[["temp", "shift", "dose"]][:4]
    future.to_csv("future.csv", index=False)
    assert "--covariates" in statewise("forecast run rows.csv --steps 4", status=2).err
    ahead = statewise("forecast run rows.csv --steps 4 --covariates future.csv").table()
    pd.testing.assert_frame_equal(ahead, model.forecast(rows, 4, covariates=future), check_dtype=False)
    drawn = statewise("sample run --length 4 --covariates future.csv").table()
    pd.testing.assert_frame_equal(drawn, model.sample(4, covariates=future))


def test_causal_decoding_uses_only_the_past(statewise, rows):
    model = sw.fit(table(rows, ["count"]), 2, emission="poisson").model
    model.save("model.json")
    causal = statewise("decode model.json rows.csv --causal --probabilities filter")
    assert causal.table()["state"].tolist() == model.filter(rows).argmax(axis=1).tolist() != model.decode(rows).tolist()
    assert "--causal" not in causal.err
    assert "later rows" in statewise("decode model.json rows.csv --probabilities filter").err
    assert "not causal" in statewise("decode model.json rows.csv --causal --probabilities smooth", status=2).err
    assert "neither" in statewise("decode model.json rows.csv --causal --segments", status=2).err


def test_degrees_give_the_states_that_radians_give(statewise, rows):
    statewise(SELECT, "--columns angle --emission von-mises")
    expected = pd.read_csv("run/states.csv")["state"]
    rows.assign(angle=np.degrees(rows["angle"])).to_csv("rows.csv", index=False)
    statewise(SELECT, "--columns angle --emission von-mises")
    assert pd.read_csv("run/states.csv")["state"].equals(expected)


def test_select_takes_lasting_regimes_with_a_count_or_an_initial_model(statewise, examples, tmp_path):
    pump = examples / "pump.csv"
    statewise("select", pump, "--columns vibration --regimes lasting --out any")
    statewise("select", pump, "--columns vibration --regimes lasting --states 2 --out two")
    statewise("select", pump, "--regimes lasting --initial two/model.json --out further")
    models = [sw.load(f"{name}/model.json") for name in ("any", "two", "further")]
    assert [(model.regimes, model.n_states) for model in models] == [("lasting", 3), ("lasting", 2), ("lasting", 2)]
    assert "A typical stretch" in (tmp_path / "further/report.html").read_text(encoding="utf-8")
    assert "brief states" in statewise("select", pump, "--regimes lasting --order 2 --out none", status=2).err
