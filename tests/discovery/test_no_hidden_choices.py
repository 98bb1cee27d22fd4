"""No cap, unit or container decides the answer of `discover`."""

import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise_studies.misfit.kinds import path, sticky


def drawn(seed):
    """Gaussian regimes, in sequences that may have offsets."""
    rng = np.random.default_rng([24, seed])
    regimes, count = [1, 2, 3, 5, 8, 11, 17, 30][seed % 8], rng.choice([1, 4, 40])
    spread = rng.choice([0, 2]) * (count > 1 and regimes < 5)
    lengths = rng.integers(200, 400, count) * max(regimes, 4) // count
    paths = [path(sticky(regimes, 0.85), n, rng) if regimes > 1 else np.zeros(n) for n in lengths]
    return regimes, spread, [rng.normal(8 * states + rng.normal(0, spread)) for states in paths], rng


@pytest.mark.parametrize("seed", [*range(5), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(5, 12))])
def test_it_scores_as_well_as_select_and_fit_through_any_door_and_in_any_units(seed):
    regimes, spread, sequences, rng = drawn(seed)
    found, rivals = sw.discover(sequences), [sw.select(sequences)]
    rivals += [sw.fit(sequences, regimes, per_sequence=["mean"])] if spread else []
    assert found.usual_bic < min(rival.usual_bic for rival in rivals) + 1
    assert found.model.n_states == regimes
    unit, origin = 10.0 ** rng.integers(-4, 5), rng.choice([0, -1000])
    names = np.repeat([f"s{n:02}" for n in range(len(sequences))], [*map(len, sequences)])
    frame = pd.DataFrame({"id": names, "x": unit * (origin + np.concatenate(sequences))})
    other = sw.discover(sw.read_table(frame, sequence="id")).model
    assert np.mean(other.decode(frame) == found.model.decode(sequences)) > 0.999


def test_a_staircase_of_many_levels_is_not_taken_for_a_lag():
    assert sw.discover(np.random.default_rng(0).normal(50 * (np.arange(1120) % 14), 2)).model.n_states == 14


@pytest.mark.parametrize(
    "states", [path(sticky(2, 0.9), 600, np.random.default_rng(0)), np.repeat([0, 1], 19)], ids=len
)
def test_two_numbers_are_two_words(states):
    numbers, words = sw.discover(40.0 + 50 * states), sw.discover(np.array(["low", "high"])[states])
    assert (numbers.model.n_states, numbers.verdict) == (words.model.n_states, words.verdict)
    assert numbers.model.n_states == 2


@pytest.mark.parametrize("seed", range(3))
def test_a_drifting_spread_is_not_clear(seed):
    rows, variance = [], 1.0
    for shock in np.random.default_rng(seed).normal(size=4000):
        rows.append(shock * variance**0.5)
        variance = 0.02 + 0.1 * rows[-1] ** 2 + 0.88 * variance
    assert sw.discover(np.array(rows)).verdict != "clear"


def test_select_notices_the_states_that_hold_heavy_tails():
    rng = np.random.default_rng(0)
    found = sw.select(3 * path(sticky(2, 0.95), 3000, rng) + rng.standard_t(3, 3000))
    assert found.verdict == "close" and "heavy tails" in found.signs[-1]


def test_a_state_that_the_sample_lacks_is_found_in_all_rows():
    """Its rows have the usual level and spread on average, so no block stands out."""
    rng = np.random.default_rng(0)
    rows = rng.normal(12 * path(sticky(2, 0.9), 200_000, rng))
    rows[104_321:104_521] = rng.normal(6, 0.3, 200)
    assert sw.discover(rows, emission="gaussian", outliers=False, regimes="brief").model.n_states == 3


def test_it_is_not_clear_where_own_transitions_were_too_many_to_try():
    rng = np.random.default_rng(0)
    data = [rng.normal(5 * path(sticky(2, stay), 60, rng)) for stay in [0.2, 0.95] * 30]
    found = sw.discover(data, order=1, stays="geometric", lag=0)
    assert found.model.n_states > 2 and found.verdict != "clear"


def test_headings_in_degrees_are_angles(tmp_path):
    headings = np.degrees(np.random.default_rng(0).vonmises(0, 6, 800)) % 360
    sw.discover(headings).model.save(tmp_path / "model.json")
    model, radians = sw.load(tmp_path / "model.json"), sw.fit(np.radians(headings), 1, emission="von-mises").model
    ahead, expected = model.forecast(headings, 1), radians.forecast(np.radians(headings), 1)
    np.testing.assert_allclose(ahead.filter(like="x_"), np.degrees(expected.filter(like="x_")), atol=0.01)
    per_radian = model.log_likelihood(headings) - 800 * np.log(np.pi / 180)
    assert per_radian == pytest.approx(radians.log_likelihood(np.radians(headings)))
    assert model.sample(500)["x"].std() == pytest.approx(25, abs=3)


def test_small_amounts_are_not_taken_for_proportions():
    rng = np.random.default_rng(0)
    assert (
        sw.discover(rng.gamma(3, np.array([0.003, 0.015])[path(sticky(2, 0.95), 1000, rng)])).model.emission.name
        == "gamma"
    )
