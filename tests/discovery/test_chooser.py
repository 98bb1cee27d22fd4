"""The choice of time scale and count, each proposer's own case, the alternatives, and being told."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.metrics import adjusted_mutual_info_score as ami

import statewise as sw
from statewise.data.rhythm import is_wave
from statewise.discovery.proposers import PROPOSERS
from statewise_studies.misfit.kinds import path, sticky

SEEDS = pytest.mark.parametrize("seed", range(2))
EPISODES = np.repeat([0, 1, 0, 2, 1], [400, 300, 350, 300, 350])


def waves(labels, rng, paces=(0.2, 0.45, 0.8)):
    return rng.normal(np.sin(np.cumsum(np.array(paces)[labels] * rng.normal(1, 0.05, len(labels)))), 0.1)


def mirrored_teeth(rng):
    """Teeth that lean one way and then the other, with the same levels and the same sizes of step."""
    labels = np.repeat([0, 1], 1200)
    phase = np.cumsum(rng.normal(1, 0.1, len(labels))) / 30 % 1
    tooth = np.interp(phase, [0, 0.2, 0.4, 0.6, 0.8, 1], [0, 3, 1, 2, 0.5, 0])
    other = np.interp(phase, [0, 0.2, 0.4, 0.6, 0.8, 1], [0, 2, 0.5, 3, 1, 0])
    return labels, rng.normal(np.where(labels, other, tooth), 0.1)


def returning_rhythms(rng):
    labels = (np.arange(150) % 2).repeat(rng.integers(75, 225, 150))
    return labels, waves(labels, rng)


def stages_under_correlated_sensors(rng):
    """Three stages that often return, in noise with a longer memory than any explanation has."""
    labels = (rng.integers(1, 3, 40).cumsum() % 3).repeat(rng.integers(30, 90, 40))
    noise = lfilter(np.ones(12) / np.sqrt(12), [1], rng.normal(size=(3, len(labels)))).T
    return labels, 5 * np.eye(3)[labels] + noise + rng.normal(0, 1, noise.shape)


@SEEDS
@pytest.mark.parametrize("draw", [mirrored_teeth, returning_rhythms, stages_under_correlated_sensors])
def test_regimes_are_found_at_their_own_time_scale(draw, seed):
    labels, rows = draw(np.random.default_rng(seed))
    found = sw.discover(rows)
    assert found.model.n_states == labels.max() + 1
    assert ami(labels, found.model.decode(rows)) > 0.75


@pytest.mark.slow
@pytest.mark.parametrize(("proposer", "draw"), [("shapes", mirrored_teeth), ("windows", returning_rhythms)])
def test_without_its_proposer_a_kind_of_regime_is_lost(proposer, draw, monkeypatch):
    monkeypatch.delitem(PROPOSERS, proposer)
    labels, rows = draw(np.random.default_rng(0))
    assert ami(labels, sw.discover(rows).model.decode(rows)) < 0.75


@SEEDS
def test_a_quiet_opening_does_not_hide_the_brief_states(seed):
    rng = np.random.default_rng(seed)
    labels = np.append(np.zeros(600, int), path(sticky(3, 0.7), 6000, rng))
    rows = rng.normal(labels, 0.2)
    found = sw.discover(rows)
    assert (found.model.n_states, found.regimes) == (3, "brief")


@SEEDS
def test_a_faint_split_beside_a_far_level_is_one_regime_and_an_alternative(seed):
    rng = np.random.default_rng(seed)
    levels = 1.2 * path(sticky(2, 0.98), 3000, rng)
    levels[1000:1040] = 12
    found = sw.discover(rng.normal(levels))
    assert (found.model.n_states, found.verdict) == (2, "close")
    assert 3 in [other.model.n_states for other in found.alternatives]


@SEEDS
def test_the_way_between_two_levels_is_no_regime(seed):
    rng = np.random.default_rng(seed)
    levels = (np.arange(30) % 2).repeat(rng.integers(20, 120, 30))
    rows = rng.normal(np.convolve(5.0 * levels, np.ones(3) / 3, "same"), 0.15)
    found = sw.discover(rows)
    assert found.model.n_states in (2, 3)  # where BIC has a state for each step of the way
    assert pd.crosstab(levels, found.model.decode(rows)).max(axis=1).sum() > 0.95 * len(rows)


@SEEDS
def test_spikes_and_idle_columns_change_nothing(seed):
    rng = np.random.default_rng(seed)
    rows = np.column_stack([waves(EPISODES, rng), rng.normal(size=(len(EPISODES), 6))])
    rows[rng.choice(len(rows), 3), 0] += 40
    found = sw.discover(rows)
    assert found.model.n_states == 3
    assert ami(EPISODES, found.model.decode(rows)) > 0.8


@SEEDS
def test_gaps_are_no_regime(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(4.0 * np.repeat([0, 1, 0, 1], 400))
    for first in range(100, 1600, 200):
        rows[first : first + 40] = np.nan
    assert sw.discover(rows, regimes="lasting").model.n_states == 2


def test_alternatives_are_whole_results_that_differ():
    rows = waves(EPISODES, np.random.default_rng(0))
    found = pickle.loads(pickle.dumps(sw.discover(rows)))
    assert 1 <= len(found.alternatives) <= 3
    answer = found.model.decode(rows)
    for other in found.alternatives:
        assert other.model.n_states != 3 or ami(answer, other.model.decode(rows)) < 0.95
        assert other.log_likelihood == pytest.approx(other.model.log_likelihood(rows))
        assert other.clarity.startswith(f"Its {other.model.n_states} regimes are ")
        assert len(other.summary()) and other.verdict == "close"


def test_a_close_call_says_which_regimes_might_divide_or_join():
    rng = np.random.default_rng(0)
    levels = 1.2 * path(sticky(2, 0.98), 3000, rng)
    levels[1000:1040] = 12
    levels[2000:2040] = -12
    explanation = sw.discover(rng.normal(levels)).explanation
    assert "With 4 regimes, regime 1 would divide." in explanation
    assert any("would join" in sentence for sentence in explanation)


@SEEDS
@pytest.mark.parametrize("count", [2, 3])
def test_a_told_count_keeps_the_time_scale(count, seed):
    rows = waves(EPISODES, np.random.default_rng(seed))
    found = sw.discover(rows, n_states=count)
    assert (found.model.n_states, found.regimes) == (count, "lasting")
    assert len(found.model.segments(rows)) <= 5


def test_a_told_count_still_finds_the_family():
    rng = np.random.default_rng(0)
    found = sw.discover(rng.lognormal(2 * path(sticky(2, 0.9), 2000, rng), 0.6), n_states=2)
    assert found.model.emission.name == "log-normal"


@SEEDS
def test_a_few_labels_settle_the_time_scale_the_count_and_the_names(seed, tmp_path):
    rng = np.random.default_rng(seed)
    names = np.array(["slow", "fast", "fast"])[EPISODES]
    told = np.full(len(names), None)
    for name in "slow", "fast":
        told[rng.choice(np.flatnonzero(names == name), 10)] = name
    frame = pd.DataFrame({"x": waves(EPISODES, rng), "label": told})
    sw.discover(frame, known_states="label").model.save(tmp_path / "model.json")
    model = sw.load(tmp_path / "model.json")
    assert sorted(model.state_names) == ["fast", "slow"]
    assert np.mean(np.array(model.state_names)[model.decode(frame[["x"]])] == names) > 0.95


@pytest.mark.parametrize("keywords", [{"min_states": 2}, {"covariates": ["idle"]}], ids=str)
def test_no_keyword_changes_the_level(keywords):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": waves(EPISODES, rng), "idle": rng.normal(size=len(EPISODES))})
    found = sw.discover(frame, **keywords)
    assert (found.model.n_states, found.regimes) == (3, "lasting")


def test_partitions_give_the_level_of_memory():
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"x": waves(EPISODES, np.random.default_rng(0))})
    found = sw.discover(sw.read_table(dd.from_pandas(frame, npartitions=3)))
    assert (found.model.n_states, found.regimes) == (3, "lasting")
    assert found.log_likelihood == pytest.approx(sw.discover(frame).log_likelihood)


@pytest.mark.parametrize("keywords", [{"n_states": 2, "max_states": 3}, {"n_states": 0}], ids=str)
def test_a_count_without_meaning_is_refused(keywords):
    with pytest.raises(sw.InputError, match="n_states"):
        sw.discover(np.arange(100.0) % 7, **keywords)


def three_levels(seed):
    labels = np.repeat([0, 1, 2, 0, 1, 2], 100)
    return np.random.default_rng(seed).normal(4.0 * labels)


@SEEDS
@pytest.mark.parametrize("regimes", ["auto", "lasting"])
@pytest.mark.parametrize("count", [2, 4])
def test_a_wrong_count_is_obeyed_but_is_not_clear(count, regimes, seed):
    found = sw.discover(three_levels(seed), n_states=count, regimes=regimes)
    assert (found.model.n_states, found.verdict) == (count, "close")


@pytest.mark.parametrize("named", [[0], [0, 1]], ids=str)
def test_a_regime_without_labels_is_not_taken_for_a_named_one(named):
    rng = np.random.default_rng(0)
    told = np.full(len(EPISODES), None)
    for regime in named:
        told[rng.choice(np.flatnonzero(regime == EPISODES), 10)] = f"kind {regime}"
    frame = pd.DataFrame({"x": waves(EPISODES, rng), "label": told})
    found = sw.discover(frame, known_states="label")
    if found.model.n_states == 3:
        assert ami(EPISODES, found.model.decode(frame[["x"]])) > 0.8
        assert found.model.state_names[-1] == "unnamed 2"
    else:
        assert len(named) == 2 and "by itself suggests 3" in found.clarity


def test_a_label_that_the_model_overrules_is_counted():
    told = np.full(len(EPISODES), None)
    told[::40] = [f"kind {regime}" for regime in EPISODES[::40]]
    told[np.flatnonzero(EPISODES == 0)[100]] = "kind 1"
    frame = pd.DataFrame({"x": waves(EPISODES, np.random.default_rng(0)), "label": told})
    found = sw.discover(frame, known_states="label")
    labelled = frame.dropna().index
    names = np.array(found.model.state_names)[found.model.decode(frame[["x"]])]
    overruled = np.count_nonzero(names[labelled] != told[labelled])
    assert overruled > 0
    assert any(f"puts {overruled} of {len(labelled)} labelled rows in another regime" in note for note in found.notes)


def test_a_count_that_the_data_cannot_have_is_refused():
    frame = pd.DataFrame({"x": three_levels(0), "label": np.repeat(["a", None, "b", None, "c", None], 100)})
    with pytest.raises(sw.InputError, match="names 3 regimes"):
        sw.discover(frame, known_states="label", n_states=2)
    with pytest.raises(sw.InputError, match="only 50 rows"):
        sw.discover(frame[["x"]][:50], n_states=60)


@pytest.mark.parametrize("seed", range(3))
def test_plain_levels_are_found_even_if_no_chain_predicts_their_order(seed):
    rng = np.random.default_rng(seed)
    levels = [0, 1]
    for _ in range(1500):
        levels.append(levels[-2] if rng.random() < 0.8 else rng.integers(4))
    rows = rng.normal(5.0 * np.array(levels))
    model = sw.discover(rows, threads=1).model
    assert model.n_states == 4
    assert ami(levels, model.decode(rows)) > 0.9


def test_noise_has_no_alternatives():
    assert not sw.discover(np.random.default_rng(0).normal(size=1000)).alternatives


@SEEDS
def test_three_cycles_make_a_wave_and_two_levels_that_take_turns_do_not(seed):
    rng = np.random.default_rng(seed)
    cycle = np.repeat(rng.permutation(np.tile([0.0, 2.0, 4.0], 6)), rng.integers(5, 20, 18))
    cycle = np.convolve(cycle, np.hanning(7) / 3, "same")
    rows = rng.normal(np.tile(cycle, 3), 0.05)
    assert is_wave(rows)
    assert not is_wave(rng.normal(np.tile(np.repeat([0.0, 9.0], 200), 2)))


@SEEDS
@pytest.mark.parametrize("regimes", ["auto", "lasting"])
def test_levels_that_take_turns_on_a_timetable_are_regimes(regimes, seed):
    labels = np.repeat([0, 1] * 8, 50)
    rows = np.random.default_rng(seed).normal(5.0 * labels)
    assert ami(labels, sw.discover(rows, regimes=regimes).model.decode(rows)) > 0.95
