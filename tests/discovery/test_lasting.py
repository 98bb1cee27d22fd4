"""When `discover` gives lasting regimes, and when it must not."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat
from scipy.signal import lfilter
from sklearn.metrics import adjusted_mutual_info_score as ami

import statewise as sw
from statewise_studies.misfit.kinds import own_spreads, path, sticky
from statewise_studies.recordings.scores import covering, least_squares_segments
from statewise_studies.recovery import problem


def waves(labels, seed=0):
    """Regimes of one level and spread, which differ in their period."""
    rng = np.random.default_rng(seed)
    return rng.normal(np.sin(np.cumsum(np.array([0.2, 0.45, 0.9])[labels] * rng.normal(1, 0.05, len(labels)))), 0.1)


RECURRING = np.repeat([0, 1, 0, 2, 1], [400, 300, 350, 300, 350])


def assert_finds(labels, data, least=0.85, **keywords):
    found = sw.discover(data, **keywords)
    assert (found.regimes, found.model.n_states) == ("lasting", labels.max() + 1)
    assert ami(labels, found.model.decode(data)) > least
    return found


def test_regimes_of_a_waveform_recur_and_are_described_in_its_units():
    found = assert_finds(RECURRING, pd.DataFrame({"flow": waves(RECURRING)}))
    assert "'flow'" in found.explanation[1]
    periods = found.summary().query("parameter == 'flow period'")["estimate"]
    assert sorted(periods) == pytest.approx(2 * np.pi / np.array([0.9, 0.45, 0.2]), abs=1)


def test_the_count_of_episodes_is_that_of_the_segments():
    data = np.split(waves(RECURRING), [200, 900])  # each cut lies within an episode
    found = sw.discover(data, regimes="lasting")
    assert f"into {len(found.model.segments(data))} episodes" in found.explanation[0]


def test_they_hold_in_new_data_and_in_any_units():
    found, later = sw.discover(1e6 + 1e3 * waves(RECURRING)), RECURRING[::-1]
    new = 1e6 + 1e3 * waves(later, seed=1)
    decoded = found.model.decode(new)
    assert ami(later, decoded) > 0.85
    assert len(found.model.segments(new)) == 5
    right = pd.Series(later).groupby(decoded).transform(lambda own: own == own.mode()[0]).mean()
    assert found.model.smooth(new).max(axis=1).mean() == pytest.approx(right, abs=0.04)


def test_several_sequences_and_columns_with_missing_cells_and_a_gap():
    rng = np.random.default_rng(0)
    rows = np.column_stack([waves(RECURRING), rng.normal(size=len(RECURRING))])
    rows[rng.random(rows.shape) < 0.02], rows[100:140] = np.nan, np.nan
    assert_finds(RECURRING, [rows[:900], rows[900:]], least=0.8)


def test_a_short_episode_and_whole_trials_count_among_several_sequences():
    labels = np.repeat([0, 1, 0], [900, 200, 900])
    assert_finds(labels, np.split(waves(labels), [1500]), least=0.8)
    labels = np.repeat([0, 1, 0, 1], 400)
    assert_finds(labels, np.split(waves(labels), 4))


def test_small_counts_stay_counts():
    labels = np.repeat([0, 1, 0], 600)
    found = assert_finds(labels, np.random.default_rng(0).poisson(np.exp(1 + 1.5 * waves(labels))), least=0.7)
    assert found.model.sample(500)["x"].min() == 0


def test_the_phases_of_a_cycle_are_not_clear():
    found = sw.discover(np.random.default_rng(0).normal(np.arange(600) // 50 % 2, 0.2))
    assert (found.model.n_states, found.verdict, "cycle" in found.clarity) == (2, "close", True)


def test_symbols_that_differ_only_in_their_order():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 0, 1], 600)
    steps = np.where(rng.random(len(labels)) < 0.9, 1 + labels, 0)
    assert_finds(labels, np.array(list("abc"))[steps.cumsum() % 3], least=0.8)


@pytest.mark.slow
@pytest.mark.parametrize(("episodes", "length"), [(200, 150), (2, 50_000)])
def test_any_time_scale(episodes, length):
    lengths = np.random.default_rng(0).integers(length // 2, 3 * length // 2, episodes)
    labels = (np.arange(episodes) % 2).repeat(lengths)
    assert_finds(labels, waves(labels), least=0.65, lag=4, emission="gaussian")


@pytest.mark.parametrize("trait", ["period", "level", "size"])
@pytest.mark.parametrize("seed", [10, 11])
def test_waves_whose_regimes_often_return(trait, seed):
    rng = np.random.default_rng(seed)
    labels = (rng.integers(1, 3, 24).cumsum() % 3).repeat(rng.integers(50, 150, 24))
    steady = waves(np.ones_like(labels))
    rows = {"period": waves(labels), "level": steady + 2 * labels, "size": steady * 2.5**labels}[trait]
    assert_finds(labels, rows, least=0.75)


def test_regular_stays_in_no_fixed_order_are_no_cycle():
    labels = np.repeat([0, 1, 2, 1, 0, 2, 0, 1, 0, 2, 1, 2], 100)
    assert_finds(labels, waves(labels))


def test_more_returning_regimes_than_the_search_tells_apart_are_not_clear():
    rng = np.random.default_rng(0)
    labels = np.concatenate([rng.permutation(9) for _ in range(4)]).repeat(rng.integers(100, 200, 36))
    found = sw.discover(waves(labels % 3) * 4.0 ** (labels // 3))
    assert found.model.n_states == 9 or found.verdict == "close"


def test_a_step_that_dwarfs_the_noise_is_no_random_walk():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 0], [333, 211, 156])
    assert_finds(labels, np.column_stack([rng.normal(200 * labels), rng.normal(size=(700, 2)).cumsum(axis=0)]))


def without_regimes():
    rng, time = np.random.default_rng(3), np.arange(600)
    return {
        "noise": rng.normal(size=600),
        "cycle": rng.normal(np.sin(time / 5), 0.2),
        "trend": rng.normal(time / 40),
        "walk": rng.normal(size=600).cumsum(),
        "price": 100 * np.exp(0.03 * np.random.default_rng(3).normal(size=1000).cumsum()),
        "inertia": lfilter([1], [1, -0.95], rng.normal(size=600)),
        "daylight": np.maximum(np.sin(np.arange(6000) / 40), 0) * np.random.default_rng(0).normal(1, 0.1, 6000),
        "levels": [rng.normal(level, 1, 150) for level in (0, 5, 1, 9, 3, 7)],
    }


@pytest.mark.parametrize("data", without_regimes().values(), ids=without_regimes())
def test_no_regimes_come_from_nothing(data):
    assert sw.discover(data).model.n_states == 1


def test_brief_states_are_the_answer_where_nothing_lasts_and_either_level_can_be_asked_for():
    rng = np.random.default_rng(0)
    rows = rng.normal(4 * path(sticky(2, 0.8), 1000, rng))
    found, lasting = sw.discover(rows), sw.discover(rows, regimes="lasting", lag=0)
    assert (found.regimes, found.model.n_states, "longer stretches" in found.explanation[-1]) == ("brief", 2, True)
    assert (lasting.regimes, lasting.model.n_states, lasting.model.within(0).n_states) == ("lasting", 1, 2)
    assert lasting.log_likelihood == pytest.approx(found.log_likelihood, abs=1)  # but for the start
    assert sw.discover(waves(RECURRING), regimes="brief", lag=0, emission="gaussian").model.regimes == "brief"


def test_stretches_that_the_brief_model_would_give_itself_are_no_regimes():
    found = sw.discover(problem(seed := 2577343196)[1], seed=seed)
    assert (found.regimes, found.verdict, found.model.n_states) == ("brief", "close", 8)
    assert sw.discover(own_spreads(5000, np.random.default_rng(3795586637))).model.n_states == 1


def test_min_stay_sets_the_scale():
    labels = np.repeat([0, 1, 0, 2], [800, 100, 800, 1300])
    assert_finds(labels, waves(labels))
    assert_finds(labels // 2, waves(labels), min_stay=1000)


@pytest.mark.parametrize("keywords", [{"regimes": "long"}, {"regimes": "lasting", "order": 2}], ids=str)
def test_a_level_without_meaning_is_refused(keywords):
    with pytest.raises(sw.InputError, match="regimes"):
        sw.discover(waves(RECURRING), **keywords)


def test_the_measures_of_the_study():
    assert covering(np.repeat([0, 1], [6, 4]), np.repeat([0, 1, 0], [3, 5, 2])) == pytest.approx(
        0.6 * 3 / 6 + 0.4 * 2 / 4
    )
    labels = np.repeat([0, 1, 2], [30, 50, 20])
    assert covering(labels, least_squares_segments(np.random.default_rng(0).normal(9 * labels)[:, None])) == 1


@pytest.mark.slow
def test_the_room_gets_a_few_long_regimes_that_tell_when_it_is_occupied(public_data):
    training, test = (pd.read_csv(public_data / f"occupancy_{part}.csv") for part in ("training", "test"))
    columns = ["Temperature", "Light", "CO2"]
    model = sw.discover(training[columns]).model
    occupied = training["Occupancy"].groupby(model.decode(training[columns])).mean().to_numpy() > 0.5
    assert 2 <= model.n_states <= 4 and len(model.segments(training[columns])) < 60
    assert np.mean(occupied[model.decode(test[columns])] == test["Occupancy"]) >= 0.9


@pytest.mark.slow
@pytest.mark.xfail(strict=True, reason="Twelve exercises in 2,000 rows get about five regimes, at an AMI under 0.5.")
def test_exercises_that_differ_plainly_in_level_are_not_divided_by_the_shapes_of_one_part(public_data):
    trials = loadmat(public_data / "mocap6.mat", simplify_cells=True)["DataBySeq"]
    labels = np.concatenate([trial["TrueZ"] for trial in trials])
    assert ami(labels, sw.discover(rows := [trial["X"] for trial in trials]).model.decode(rows)) > 0.7
