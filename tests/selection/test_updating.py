"""Going on from a model keeps its states and their names, adds a new regime, and says when a meaning changes."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import statewise as sw

NAMES = ("idle", "run")
KINDS = ["brief", "lasting"]


def generated(levels, seed=1, stay=100):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"power": np.repeat(levels, stay) + rng.normal(size=stay * len(levels))})


def notes_with(result, words):
    return [note for note in result.notes if words in note]


@pytest.fixture(scope="module", params=KINDS)
def known(request):
    return sw.fit(generated([0, 12] * 4, seed=0), 2, regimes=request.param).model.named(NAMES)


def test_a_refit_keeps_the_names_and_has_nothing_to_say(known):
    refit = sw.fit(generated([12, 0] * 3), initial=known)
    assert refit.model.state_names == NAMES
    assert set(refit.summary()["state"]) == set(NAMES)
    assert not notes_with(refit, "State")


def test_a_refit_says_which_state_has_another_meaning(known):
    (note,) = notes_with(sw.fit(generated([0, 17] * 3), initial=known), "another meaning")
    assert note.startswith("State 'run'")


def test_a_refit_says_that_a_state_took_in_a_new_regime(known):
    assert notes_with(sw.fit(generated([0, 12, 0, 12, 20, 0, 12]), initial=known), "'run' has another meaning")


def test_a_refit_says_which_state_has_no_rows(known):
    refit = sw.fit(generated([12] * 3), initial=known)
    assert notes_with(refit, "State 'idle' has no rows") or notes_with(refit, "State 'idle' has another meaning")


@pytest.mark.parametrize("search", [sw.select, sw.discover])
@pytest.mark.parametrize("level", [-8, 6, 20])
def test_a_search_adds_the_new_regime_after_the_known_ones(known, search, level):
    levels = [0, 12, level, 0, level, 12, level, level, 0]
    found = search(generated(levels), initial=known)
    assert found.model.state_names == (*NAMES, "unnamed 2")
    truth = np.repeat([[0, 12, level].index(own) for own in levels], 100)
    assert np.mean(found.model.decode(generated(levels)) == truth) > 0.97
    assert notes_with(found, "'unnamed 2' is new")
    assert not notes_with(found, "another meaning")


def test_a_search_adds_two_regimes(known):
    rows = generated([0, 12, 24, 0, -12, 12, 24, -12])
    model = sw.discover(rows, initial=known).model
    assert model.n_states == 4
    assert model.decode(rows)[[50, 150]].tolist() == [0, 1]


@pytest.mark.parametrize("search", [sw.select, sw.discover])
def test_a_search_adds_nothing_to_familiar_data(known, search):
    assert search(generated([12, 0] * 3), initial=known).model.state_names == NAMES


def test_discover_takes_stray_values_for_no_regime():
    model = sw.fit(generated([0, 12] * 4, seed=0), 2).model
    rows = generated([0, 12] * 4)
    rows.loc[::37, "power"] += np.random.default_rng(0).normal(0, 30, len(rows[::37]))
    assert sw.select(rows, initial=model).model.n_states > 2
    assert sw.discover(rows, initial=model).model.n_states == 2


@pytest.mark.parametrize("seed", range(3))
def test_a_new_regime_with_coloured_noise_is_added_once(seed):
    def coloured(levels):
        noise = lfilter([1], [1, -0.8], rng.normal(0, 0.6, 300 * len(levels)))
        return np.repeat(levels, 300) + noise

    rng = np.random.default_rng(seed)
    model = sw.fit(coloured([0, 12] * 3), 2).model
    assert sw.discover(coloured([0, 12, 24, 0, 24]), initial=model).model.n_states == 3


def test_the_count_can_be_told_or_bounded(known):
    rows = generated([0, 12, 24, 0, -12, 12, 24, -12])
    assert sw.discover(rows, initial=known, n_states=3).model.n_states == 3
    assert sw.select(rows, initial=known, max_states=2).model.n_states == 2


@pytest.mark.parametrize(
    "keywords",
    [
        {"lag": 1},
        {"noise_lag": 1},
        {"shared": ["sd"]},
        {"emission": "student-t"},
        {"emission": sw.Mixture()},
        {"outliers": True},
        pytest.param({"stays": "free"}, marks=pytest.mark.slow),
        {"baseline": True},
        {"means_on": ["wind"]},
        {"transitions_on": ["wind"]},
        {"known_states": "label"},
    ],
    ids=lambda keywords: next(iter(keywords)),
)
def test_a_state_can_be_added_to_each_structure(keywords):
    def table(levels, seed):
        rows = generated(levels, seed, stay=60)
        if "known_states" in keywords:
            rows["label"] = pd.Series({5: "low", 65: "high"})
        if "means_on" in keywords or "transitions_on" in keywords:
            rows["wind"] = np.random.default_rng(seed + 10).normal(size=len(rows))
        return rows

    initial = sw.fit(table([0, 12] * 4, 0), 2, **keywords).model
    rows = table([0, 12, 30, 0, 30, 12, 0], 1)
    model = sw.discover(rows, initial=initial).model
    before, after = initial.decode(rows), model.decode(rows)
    assert after[[30, 90, 150]].tolist() == [before[30], before[90], 2]
    assert model.emission.name == initial.emission.name


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"max_states": 1}, "keeps them all"),
        ({"strategy": "merge"}, "leave out strategy"),
        ({"criterion": "heldout"}, "another criterion"),
        ({"emission": "gamma"}, "disagrees"),
    ],
)
def test_what_a_search_from_a_model_cannot_do_is_refused(known, keywords, words):
    with pytest.raises(sw.InputError, match=words):
        sw.select(generated([0, 12]), initial=known, **keywords)


def test_no_state_is_added_to_a_left_right_model():
    rows = generated([0, 12])
    with pytest.raises(sw.InputError, match="No state can be added"):
        sw.select(rows, initial=sw.fit(rows, 2, topology="left-right").model)


def test_a_refit_in_partitions_keeps_the_names(known):
    dd = pytest.importorskip("dask.dataframe")
    table = sw.read_table(dd.from_pandas(generated([0, 17] * 3).assign(site="north"), npartitions=2), columns=["power"])
    refit = sw.fit(table, initial=known)
    assert notes_with(refit, "State 'run' has another meaning")
    rows = refit.model.decode(table).compute()
    assert set(rows["state"]) == set(NAMES)
    assert set(rows["site"]) == {"north"}


def test_a_lasting_regime_of_another_rhythm_is_added():
    def waves(periods, seed):
        steps = np.repeat(2 * np.pi / np.array(periods), 500)
        return np.sin(steps.cumsum()) + np.random.default_rng(seed).normal(0, 0.3, len(steps))

    initial = sw.fit(waves([8, 40] * 2, 0), 2, regimes="lasting").model
    rows = waves([8, 17, 40, 17, 8, 40], 1)
    before, after = initial.decode(rows), sw.discover(rows, initial=initial).model.decode(rows)
    assert after[250::500].tolist() == [before[250], 2, before[1250], 2, before[250], before[1250]]
