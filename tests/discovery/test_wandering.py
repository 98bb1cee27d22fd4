"""States that are only bands, spikes or phases of a signal, on generated data. Each test holds on any seed."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import statewise as sw
from statewise.discovery import regimes
from statewise.discovery.search import discover_with
from statewise_studies.misfit.kinds import KINDS

brief = partial(sw.discover, regimes="brief", threads=1)


@pytest.fixture(params=[0, 1])
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def impatient(monkeypatch):
    """`brief`, with a search that may give up."""

    def search(prepared, settings, fixed, clock):
        return discover_with(prepared, settings, fixed, clock, may_give_up=True)

    monkeypatch.setattr(regimes, "discover_with", search)
    return brief


def answer(found):
    return found.model.n_states, found.steps[found.steps["kept"]]["explanation"].iloc[-1]


def coloured(memory, rows, rng):
    return lfilter([1], [1, -memory], rng.normal(size=rows + 500))[500:]


def visits(count, rng):
    """Each of the levels four times, for 60 to 180 rows."""
    order = np.concatenate([rng.permutation(count) for _ in range(4)])
    return order.repeat(rng.integers(60, 180, len(order)))


def levels_over_a_drift(count, rng):
    levels = visits(count, rng)
    return rng.normal(3 * levels + 0.1 * rng.normal(size=len(levels)).cumsum(), 0.3), levels


def agreement(levels, path):
    return pd.crosstab(levels, path).max(axis=1).sum() / len(levels)


@pytest.mark.parametrize("count", [3, 5])
def test_levels_under_coloured_noise_are_the_regimes(count, rng):
    levels = visits(count, rng)
    rows = 5 * levels + 0.5 * coloured(0.7, len(levels), rng)
    found = brief(rows)
    assert answer(found) == (count, "gaussian + noise lag 1")
    assert agreement(levels, found.model.decode(rows)) > 0.99


def test_a_noisy_walk_is_one_regime(rng):
    assert answer(brief(rng.normal(0.1 * rng.normal(size=2000).cumsum()))) == (1, "gaussian + baseline")


def test_a_trend_in_counts_is_one_regime(rng):
    assert answer(brief(rng.poisson(np.linspace(1, 9, 2000)))) == (1, "poisson + baseline")


def test_slow_bands_of_a_signal_with_a_long_memory_are_one_regime(rng):
    frequencies = np.fft.rfftfreq(8000)[1:]
    amplitudes = (rng.normal(size=4000) + 1j * rng.normal(size=4000)) / np.sqrt(frequencies)
    assert brief(np.fft.irfft(np.append(0, amplitudes))[:2000]).model.n_states == 1


def test_a_long_memory_does_not_reach_from_one_sequence_into_the_next(rng):
    assert brief(KINDS["short_panels"].draw(5000, rng)).model.n_states == 2


def test_levels_over_a_drift_are_the_regimes(rng):
    rows, levels = levels_over_a_drift(2, rng)
    found = brief(rows)
    assert answer(found) == (2, "gaussian + baseline")
    assert agreement(levels, found.model.decode(rows)) > 0.99


def test_sequences_that_only_differ_in_level_have_no_drift(rng):
    assert answer(brief(KINDS["far_means"].draw(5000, rng))) == (2, "gaussian + mean per sequence")


def test_a_lag_that_is_set_rules_out_the_other_ways_to_wander(rng):
    found = brief(levels_over_a_drift(2, rng)[0], lag=0, max_states=3)
    assert not found.steps["explanation"].str.contains("baseline|lag").any()


def test_in_a_short_series_a_drift_only_casts_doubt_on_the_regimes(public_data):
    found = brief(sw.read_table(public_data / "earthquakes.csv"))
    assert (found.model.n_states, found.verdict) == (2, "close")
    assert "drift" in found.clarity and "a baseline that drifts" in found.explanation[-1]


def test_three_spikes_are_outliers_and_no_regime(rng):
    levels = np.repeat([0, 1, 2, 0, 1], 400)
    noise = np.column_stack([coloured(0.6, 2000, rng), coloured(0.3, 2000, rng)])
    rows = np.array([[0, 1], [2, 0], [4, 1.5]])[levels] + noise
    rows[rng.choice(2000, 3), 0] += 30
    found = brief(rows)
    assert answer(found) == (3, "gaussian + outliers + noise lag 1")
    assert agreement(levels, found.model.decode(rows)) > 0.98


@pytest.mark.slow
def test_a_period_is_exact_enough_that_a_wave_is_not_cut_in_two(rng):
    time = np.arange(6000)
    is_dropped = (time >= 4000) & (time < 4060)
    rows = rng.normal(np.where(is_dropped, 0, np.sin(time / 4)), 0.1)
    found = brief(rows)
    assert (found.model.n_states, found.verdict) == (2, "clear")
    assert agreement(is_dropped, found.model.decode(rows)) > 0.99


@pytest.mark.slow
def test_a_lag_that_would_explode_is_not_adopted(rng):
    """Each burst grows by a tenth per row, and ends at a fixed height, which a chain cannot know."""
    parts = []
    for _ in range(20):
        parts += [np.zeros(rng.geometric(1 / 40)), 1.1 ** np.arange(-30, 0)]
    found = brief(rng.normal(np.concatenate(parts), 0.005), emission="gaussian-diag")
    assert found.steps["outcome"].str.endswith("but its forecasts would explode").any()
    assert abs(found.model.sample(5000)["x"]).max() < 20


def test_the_federal_funds_rate_keeps_its_lag_and_its_two_regimes(public_data):
    found = brief(sw.read_table(public_data / "fedfunds.csv", columns=["fedfunds"]))
    assert found.model.n_states == 2 and "lag" in answer(found)[1]


@pytest.mark.parametrize("count", [2, 5])
def test_a_given_count_still_gets_its_structure_and_may_be_clear(count, rng):
    levels = visits(count, rng)
    found = brief(5 * levels + 0.5 * coloured(0.7, len(levels), rng), min_states=count, max_states=count)
    assert answer(found) == (count, "gaussian + noise lag 1")
    assert found.verdict == "clear"


def test_a_given_count_that_the_rows_do_not_bear_out_is_close(rng):
    assert brief(rng.normal(size=1000), min_states=3, max_states=3).verdict == "close"


def test_a_few_known_rows_name_the_levels_under_coloured_noise(rng):
    levels = visits(3, rng)
    names = np.array(["low", "middle", "high"], object)[levels]
    frame = pd.DataFrame({"x": 5 * levels + 0.5 * coloured(0.7, len(levels), rng), "label": names})
    frame.loc[frame.index % 40 > 0, "label"] = None
    model = brief(frame, known_states="label").model
    assert np.mean(np.array(model.state_names)[model.decode(frame[["x"]])] == names) > 0.99


def test_a_search_may_give_up_on_states_that_trace_a_signal(impatient, rng):
    rows = np.sin(np.cumsum(rng.normal(0.2, 0.05, 5000))) ** 5 + rng.normal(0, 0.01, 5000)
    found = impatient(rows)
    assert found.verdict == "no peak" and "gave up" in found.clarity
    assert found.ladder is None


def test_states_that_trace_a_signal_are_offered_only_what_could_follow_it(impatient, rng):
    phase = np.cumsum(rng.normal(0.1, 0.02, 5000))
    rows = np.sin(phase) * (1.5 + np.sin(phase / 7)) + rng.normal(0, 0.1, 5000)
    tried = set(impatient(rows).steps["explanation"])
    assert {"gaussian + lag 1", "gaussian + baseline"} <= tried
    assert not {"student-t", "gaussian + outliers"} & tried


def test_a_search_does_not_give_up_on_many_plain_levels(impatient, rng):
    found = impatient(KINDS["many_levels"].draw(5000, rng))
    assert (found.model.n_states, found.verdict) == (14, "clear")
