"""Stages of an illness, of which one is death. The visits are generated."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import statewise as sw

STAGES = ["mild", "severe", "dead"]
RATES = np.array([[0, 0.4, 0.05], [0.2, 0, 0.5]])


@cache
def frame_of_visits():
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
    return pd.DataFrame(rows, columns=["patient", "years", "stage", "treated"])


def read(frame, **keywords):
    return sw.read_table(frame, sequence="patient", time="years", columns=["stage"], **keywords)


def visits():
    return read(frame_of_visits())


@cache
def selected_stages():
    return sw.select(visits(), emission="observed", exact_entry=["dead"])


def coded(codes):
    frame = frame_of_visits()
    return read(frame.assign(stage=frame["stage"].map(dict(zip(STAGES, codes, strict=True)))))


def censored():
    """The last visit of each survivor says only that they are alive."""
    frame = frame_of_visits()
    is_last = ~frame["patient"].duplicated(keep="last") & frame["patient"].duplicated()
    return frame.assign(stage=frame["stage"].mask(is_last & (frame["stage"] != "dead"), "alive"))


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
    model = selected_stages().model
    elapsed = model.forecast(visits(), 3)["elapsed"].to_numpy()[:3]
    assert np.allclose(elapsed / elapsed[0], [1, 2, 3])
    assert 0.4 < elapsed[0] < 0.7


def test_codes_give_what_words_give():
    words, numbers = sw.discover(coded(["a", "b", "c"])), sw.discover(coded([1, 2, 3]))
    assert (numbers.model.n_states, numbers.verdict) == (words.model.n_states, words.verdict)
    assert numbers.log_likelihood == pytest.approx(words.log_likelihood)
    assert numbers.model.log_likelihood(coded([1, 2, 3])) == pytest.approx(numbers.log_likelihood, abs=0.01)


@pytest.mark.parametrize(("codes", "named"), [([1, 2, 3], 3), ([1, 2, 3], "3"), ([5, 2, 1], 1), ([0, 0.5, 10], 10)])
def test_a_coded_exact_entry_goes_by_its_code(codes, named):
    expected = selected_stages().log_likelihood
    found = sw.discover(coded(codes), exact_entry=[named])
    assert found.log_likelihood == pytest.approx(expected, abs=1e-3)
    assert list(found.model.spec.exact_entry) == [named]


def test_a_known_state_goes_by_its_code():
    frame = frame_of_visits()
    codes = frame["stage"].map({"mild": 2, "severe": 3, "dead": 1})
    frame = frame.assign(known=codes, stage=codes + np.random.default_rng(0).normal(size=len(frame)))
    model = sw.fit(read(frame), known_states="known", exact_entry=[1], restarts=1).model
    assert [str(model.state_names[state]) for state in model.chain.exact] == ["1"]


def test_a_range_of_sizes_that_holds_the_stages_keeps_them():
    assert sw.discover(coded([1, 2, 3]), exact_entry=[3], max_states=6).model.emission.name == "observed"


@pytest.mark.parametrize("keywords", [{}, {"exact_entry": ["dead"]}])
def test_an_ending_that_may_be_no_stage_is_named_with_its_remedy(keywords):
    notes = sw.discover(read(censored()), **keywords).notes
    assert any("'alive'" in note and "--missing" in note for note in notes)


def test_that_remedy_gives_the_stages():
    found = sw.discover(read(censored(), missing=["alive"]), exact_entry=["dead"])
    assert sorted(found.model.state_names) == sorted(STAGES)


def test_a_misspelt_level_is_refused():
    with pytest.raises(sw.InputError, match="lastng"):
        sw.discover(visits(), exact_entry=["dead"], regimes="lastng")


def test_a_code_names_the_exact_entry_that_is_added_to_an_initial_model():
    data = coded([1, 2, 3])
    initial = sw.fit(data, emission="observed", continuous_time=True).model
    expected = sw.fit(data, emission="observed", exact_entry=[3]).model.rates
    assert sw.fit(data, initial=initial, exact_entry=[3]).model.rates == pytest.approx(expected, abs=1e-3)
