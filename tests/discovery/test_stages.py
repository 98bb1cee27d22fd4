"""Stages of an illness, of which one is death. The visits are generated."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import statewise as sw

STAGES = ["mild", "severe", "dead"]
RATES = np.array([[0, 0.4, 0.05], [0.2, 0, 0.5]])


@cache
def visits():
    rng, rows = np.random.default_rng(0), []
    for patient in range(300):
        stage, now, visit, pace = 0, 0.0, 0.0, 3.0 ** (treated := patient % 2)
        while stage < 2 and now < 5:
            now += rng.exponential(pace / RATES[stage].sum())
            while visit < min(now, 5):
                rows.append((patient, visit, STAGES[stage], treated))
                visit += rng.uniform(0.1, 1)
            stage = rng.choice(3, p=RATES[stage] / RATES[stage].sum())
        rows += [(patient, now, "dead", treated)] * (now < 5)
    frame = pd.DataFrame(rows, columns=["patient", "years", "stage", "treated"])
    return sw.read_table(frame, sequence="patient", time="years", columns=["stage"])


def test_an_exact_entry_goes_by_its_symbol_and_an_offered_covariate_is_tried():
    found = sw.discover(visits(), exact_entry=["dead"], covariates=["treated"])
    model = found.model
    order = [list(model.emission.symbols).index(stage) for stage in STAGES]
    rates = np.maximum(model.rates, 0)[np.ix_(order, order)]
    assert np.allclose(rates[:2], RATES / np.sqrt(3), atol=0.06)
    assert not rates[2].any()
    assert found.summary()["parameter"].str.contains("on treated").any()


def test_death_is_never_clearly_taken_for_a_symbol_that_a_hidden_state_emits():
    found = sw.discover(visits())
    assert found.model.emission.name == "observed" or found.verdict != "clear"
    assert "No row ever follows 'dead'" in " ".join([found.clarity, *found.explanation])


def test_a_symbol_that_is_left_again_is_no_exact_entry():
    with pytest.raises(sw.InputError, match="the data has 'dead'"):
        sw.select(visits(), emission="observed", exact_entry=["severe"])


def test_a_forecast_says_how_far_it_looks():
    model = sw.select(visits(), emission="observed", exact_entry=["dead"]).model
    elapsed = model.forecast(visits(), 3)["elapsed"].to_numpy()[:3]
    assert np.allclose(elapsed / elapsed[0], [1, 2, 3])
    assert 0.4 < elapsed[0] < 0.7
