"""`fit` and `select` with lasting regimes, on generated data."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from structures import extended, humming, table

import statewise as sw
from statewise.basics.clock import Clock
from statewise.inference.preparation import prepare
from statewise.model.lasting import LastingModel
from statewise.readers.tables import training_data
from statewise.selection.lasting import Nester
from statewise.spec import ModelSpec, SearchSettings

LASTING = {"regimes": "lasting", "threads": 1}
REGIMES = np.repeat([0, 1, 2, 0, 2, 1], 300)
FORMAT_3 = Path(__file__).parents[1] / "fixtures/format3"


@cache
def rows(seed=0):
    rng = np.random.default_rng(seed)
    n = len(REGIMES)
    frame = pd.DataFrame({"t": np.arange(n), "id": np.arange(n) // 450, "dose": rng.normal(size=n), "tries": 30})
    frame["hum"] = humming(REGIMES, rng)
    frame["dosed"] = frame["hum"] + 0.3 * frame["dose"]
    frame["gappy"] = frame["hum"].mask(rng.random(n) < 0.05)
    frame["count"] = rng.poisson(np.array([2, 8, 20])[REGIMES])
    frame["hits"] = rng.binomial(30, 0.2 + 0.25 * REGIMES)
    frame["word"] = np.array(["a", "b", "c"])[np.where(rng.random(n) < 0.8, REGIMES, rng.integers(3, size=n))]
    return frame


@cache
def hum_model():
    return sw.fit(rows()[["hum"]], 3, **LASTING).model


CASES = {
    "one column": ({"columns": ["hum"]}, {}),
    "a given lag": ({"columns": ["hum"]}, {"lag": 2}),
    "sequences": ({"columns": ["hum"], "sequence": "id"}, {}),
    "missing cells": ({"columns": ["gappy"]}, {}),
    "means_on": ({"columns": ["dosed"]}, {"means_on": ["dose"]}),
    "symbols": ({"columns": ["word"]}, {}),
    "counts": ({"columns": ["count"]}, {"emission": "poisson"}),
    "trials": ({"columns": ["hits"]}, {"trials": "tries"}),
    "mixed columns": ({"columns": ["hum", "count", "word"]}, {}),
}


@cache
def fitted(case):
    reading, keywords = CASES[case]
    return sw.fit(sw.read_table(rows(), **reading), 3, **keywords, **LASTING)


@pytest.mark.parametrize("case", CASES)
def test_it_finds_the_regimes(case):
    assert adjusted_rand_score(REGIMES, fitted(case).model.decode(rows())) > 0.9


@pytest.mark.parametrize("case", CASES)
def test_it_goes_on_from_its_file(case, tmp_path):
    result, keywords = fitted(case), CASES[case][1]
    result.model.save(tmp_path / "model.json")
    loaded = sw.load(tmp_path / "model.json")
    assert loaded.log_likelihood(rows()) == result.log_likelihood
    further = sw.fit(rows(seed=1), initial=loaded, **keywords, **LASTING)
    assert np.mean(further.model.decode(rows(seed=1)) == loaded.decode(rows(seed=1))) > 0.95
    assert further.log_likelihood > loaded.log_likelihood(rows(seed=1))


def test_select_finds_their_number():
    found = sw.select(rows()[["hum"]], **LASTING)
    assert found.model.n_states == 3
    fitted = found.table.dropna(subset="iterations")
    assert set(fitted["n_states"]) == {3, found.runner_up.n_states}
    assert (fitted["iterations"] >= fitted["n_states"]).all()


def test_a_regime_that_new_data_lacks_keeps_its_own_model():
    model, first = hum_model(), rows()[:250]
    further = sw.fit(first, initial=model)
    absent = model.decode(rows())[-1]
    assert further.model.within(absent).log_likelihood(first) == pytest.approx(
        model.within(absent).log_likelihood(first)
    )
    assert any(f"State {absent} has no rows" in note for note in further.notes)
    assert np.isfinite(further.model.forecast(first, 5)["hum_mean"]).all()


def test_a_model_of_format_3_gets_its_model_for_forecasts_once_it_is_fitted_further():
    old, data = sw.load(FORMAT_3 / "model-lasting.json"), pd.read_csv(FORMAT_3 / "rows.csv")
    further = sw.fit(data, initial=old).model
    assert old.ahead is None
    assert (further.regimes, further.n_states, len(further.ahead)) == ("lasting", 3, 3)


def test_partitions_are_decoded_and_scored_as_in_memory():
    frame = pytest.importorskip("dask.dataframe").from_pandas(rows()[["t", "hum"]], npartitions=4)
    table, model = sw.read_table(frame, time="t"), hum_model()
    assert model.decode(table).compute()["state"].tolist() == model.decode(rows()).tolist()
    assert model.log_likelihood(table) == pytest.approx(model.log_likelihood(rows()))


def test_a_short_regime_gets_a_small_model():
    rng = np.random.default_rng(0)
    regimes = np.repeat([0, 1, 0], [400, 40, 400])
    brief_states = rng.integers(3, size=(len(regimes) // 4, 1)).repeat(4, axis=0)
    values = rng.normal(3.0 * brief_states + 2 * regimes[:, None], size=(len(regimes), 6))
    prepared = prepare(training_data(values), ModelSpec(regimes="lasting"))
    nested = Nester(prepared, SearchSettings(threads=1), Clock(None), lag_is_fixed=True).fitted(regimes)
    assert [chain.n_states for chain in nested.nesting.within] == [3, 1]


def test_the_next_row_is_forecast_with_the_spread_of_its_regime():
    frame = extended()
    model = sw.fit(table(frame, ["hum"]), 2, **LASTING).model
    for end in 80, 230:  # deep within each regime
        ahead = model.forecast(frame[end - 40 : end].dropna(subset="hum"), 1).iloc[0]
        assert ahead["hum_upper"] - ahead["hum_lower"] == pytest.approx(2 * 1.96 * 0.3, rel=0.25)


def sharp_pulses(seed):
    """Smooth pulses of two widths. The states of their flanks amplify the rows before them."""
    rng = np.random.default_rng(seed)
    t = np.arange(2400)
    widths = np.where(t < 1200, 4.0, 9.0)
    return np.exp(-(((t % 80 - 40) / widths) ** 2)) + rng.normal(0, 1e-4, len(t))


@pytest.mark.parametrize("seed", range(3))
def test_forecasts_and_samples_keep_near_the_data_where_the_brief_states_run_away(seed):
    values = sharp_pulses(seed)
    model = sw.fit(values, 2, **LASTING).model
    pasts = [values[:end] for end in (830, 1000, 2030, 2400)]
    ahead = model.forecast(pasts, 200)
    assert ahead["x_mean"].between(ahead["x_lower"], ahead["x_upper"]).all()
    assert ahead[["x_lower", "x_upper"]].abs().max(axis=None) < 3
    assert model.sample(len(values))["x"].abs().max() < 3

    unguarded = LastingModel(model.chain, model.emission, model.schema, model.spec, model.nesting)
    assert unguarded.sample(20_000)["x"].abs().max() > 10


@pytest.mark.parametrize(
    "keywords",
    [
        {"order": 2},
        {"noise_lag": 1},
        {"baseline": True},
        {"outliers": True},
        {"shared": ["sd"]},
        {"stays": "free"},
        {"topology": "left-right"},
        {"transitions_on": ["dose"]},
        {"continuous_time": True},
        {"emission": "observed"},
        {"criterion": "aic"},
        {"strategy": "climb"},
    ],
    ids=str,
)
def test_a_keyword_of_brief_states_is_refused(keywords):
    with pytest.raises(sw.InputError, match=next(iter(keywords))):
        sw.select(rows(), **keywords, **LASTING)


def test_what_has_no_meaning_is_refused():
    data, model = rows()[["hum"]], hum_model()
    with pytest.raises(sw.InputError, match="regimes disagrees"):
        sw.fit(data, initial=model, regimes="brief")
    with pytest.raises(sw.InputError, match="regimes disagrees"):
        sw.fit(data, initial=model.within(0), **LASTING)
    with pytest.raises(sw.InputError, match="fixed"):
        sw.fit(data, initial=model, fixed=["emission"])
    with pytest.raises(sw.InputError, match="too short"):
        sw.fit(data[:5], 3, **LASTING)
    with pytest.raises(sw.InputError, match="means_on"):
        sw.discover(rows()[["dosed", "dose"]], covariates=["dose"], **LASTING)
    with pytest.raises(sw.InputError, match="bootstrap"):
        sw.fit(data, initial=model).summary("bootstrap")
