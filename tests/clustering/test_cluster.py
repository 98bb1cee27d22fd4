"""Types of sequence, on generated mixtures whose members are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score

import statewise as sw
from statewise.clustering import search

STICKY = [[0.9, 0.1], [0.1, 0.9]]
FLIPPING = [[0.1, 0.9], [0.9, 0.1]]
TYPES = {
    "numbers": [
        sw.Model([0.5, 0.5], STICKY, sw.Gaussian([0, 4], [1, 1])),
        sw.Model([0.5, 0.5], FLIPPING, sw.Gaussian([0, 4], [1, 1])),
        sw.Model([1], [[1]], sw.Gaussian([2], [1])),
    ],
    "symbols": [
        sw.Model([0.5, 0.5], STICKY, sw.Categorical([[0.9, 0.05, 0.05], [0.05, 0.9, 0.05]], symbols=list("abc"))),
        sw.Model([0.5, 0.5], FLIPPING, sw.Categorical([[0.9, 0.05, 0.05], [0.05, 0.9, 0.05]], symbols=list("abc"))),
        sw.Model([1], [[1]], sw.Categorical([[0.2, 0.2, 0.6]], symbols=list("abc"))),
    ],
}


def generated(kind, labels, length=50):
    return [TYPES[kind][label].sample(length, seed=n)["x"].to_frame() for n, label in enumerate(labels)]


def as_table(sequences, **by_sequence):
    parts = [
        own.assign(id=n, **{name: values[n] for name, values in by_sequence.items()}) for n, own in enumerate(sequences)
    ]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_types_their_sizes_and_their_members_are_found(kind, count):
    labels = np.arange(60) % count
    groups = sw.cluster(generated(kind, labels))
    assert (groups.n_groups, groups.verdict) == (count, "clear")
    assert adjusted_rand_score(labels, groups.labels) > 0.9
    assert sorted(model.n_states for model in groups.models) == sorted(own.n_states for own in TYPES[kind][:count])


def test_the_likelihood_and_the_probabilities_are_those_of_a_mixture_of_the_models():
    data = generated("numbers", np.repeat([0, 1], [40, 20]), length=6)
    groups = sw.cluster(data, 2, n_states=2)
    by_type = np.column_stack([model.log_likelihoods(data) for model in groups.models])
    # The start has a pseudo-count of one for each state.
    shares = (groups.probabilities.sum(axis=0) + 2) / (len(data) + 4)
    joint = by_type + np.log(shares)
    assert groups.probabilities == pytest.approx(softmax(joint, axis=1), abs=1e-3)
    row = groups.table.set_index("n_groups").loc[2]
    assert row["log_likelihood"] == pytest.approx(logsumexp(joint, axis=1).sum(), abs=0.01)
    assert row["n_parameters"] == sum(model.n_parameters for model in groups.models) + 1


def test_types_are_numbered_from_the_commonest_and_sequences_keep_their_names():
    labels = np.repeat([2, 0], [10, 20])
    table = as_table(generated("symbols", labels))
    table = table.assign(group="p" + (100 - table.pop("id")).astype(str), step=np.tile(np.arange(50), 30))
    groups = sw.cluster(sw.read_table(table, sequence="group", time="step"))
    found = groups.memberships.set_index("input_group")["group"]
    assert [found[f"p{100 - n}"] for n in range(30)] == [1] * 10 + [0] * 20
    assert groups.summary()["sequences"].tolist() == [20, 10]
    assert "Over time" not in groups.summary()["description"][1]


def test_a_covariate_of_sure_types_has_the_effect_that_a_logistic_regression_gives():
    rng = np.random.default_rng(0)
    age = rng.normal(40, 10, 200)
    labels = (rng.random(200) < 1 / (1 + np.exp(1 - 0.1 * (age - 40)))).astype(int)
    table = as_table(generated("numbers", labels), age=age)
    groups = sw.cluster(sw.read_table(table, sequence="id"), start_on=["age"])
    assert groups.labels.tolist() == labels.tolist() and groups.models[0].columns == ("x",)
    other = LogisticRegression(C=1e9, tol=1e-9).fit(age[:, None], labels)
    chances = other.predict_proba(age[:, None])
    design = np.column_stack([np.ones(200), age])
    variance = np.linalg.inv(design.T * chances.prod(axis=1) @ design)[1, 1]
    assert groups.effects["estimate"].item() == pytest.approx(other.coef_.item(), rel=0.01)
    assert groups.effects["se"].item() == pytest.approx(np.sqrt(variance), rel=0.01)


def test_a_search_on_a_sample_still_places_every_sequence(monkeypatch):
    monkeypatch.setattr(search, "SEARCHED_ROWS", 1000)
    labels = np.arange(150) % 2
    groups = sw.cluster(generated("numbers", labels))
    assert adjusted_rand_score(labels, groups.labels) == 1
    assert any("100 random sequences" in note for note in groups.notes)


def test_gaps_and_uneven_lengths_and_mixed_columns_are_taken():
    labels = np.arange(40) % 2
    pairs = zip(generated("numbers", labels), generated("symbols", labels), strict=True)
    data = [numbers.assign(y=symbols["x"]).head(30 + n // 2) for n, (numbers, symbols) in enumerate(pairs)]
    for own in data:
        own.loc[::7, "x"] = np.nan
    assert adjusted_rand_score(labels, sw.cluster(data).labels) == 1


def test_types_that_hide_within_a_forced_size_cast_doubt():
    rng = np.random.default_rng(0)
    groups = sw.cluster([rng.normal(3 * (n % 2), 1, 30) for n in range(30)], n_states=3)
    assert (groups.n_groups, groups.verdict) == (1, "close")


def test_a_note_says_when_one_larger_model_does_better():
    model = sw.Model(np.ones(6) / 6, 0.02 + 0.88 * np.eye(6), sw.Gaussian(4 * np.arange(6), np.ones(6)))
    data = [model.sample(50, seed=n)["x"] for n in range(60)]
    groups = sw.cluster(data)
    assert groups.verdict == "close" and "One model of 6 states" in groups.notes[-1]
    assert sw.cluster(data, max_states=8).n_groups == 1


def test_a_limit_that_binds_is_never_clear():
    data = generated("numbers", np.arange(45) % 3)
    assert sw.cluster(data, max_groups=2).verdict == "no peak"
    assert sw.cluster(data, max_states=2).verdict == "close"
    assert sw.cluster(data, time_limit=0).verdict == "stopped"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"n_groups": 7}, "among 6 sequences"),
        ({"n_groups": 0}, "n_groups"),
        ({"n_groups": 2, "max_groups": 3}, "not both"),
        ({"n_states": 2, "max_states": 3}, "not both"),
        ({"max_groups": 100}, "past the limit"),
        ({"emission": "observed"}, "hidden states"),
        ({"start_on": ["height"]}, "'height' is missing"),
        ({"start_on": ["step"]}, "constant"),
    ],
)
def test_bad_keywords_are_refused(keywords, message):
    table = as_table(generated("numbers", [0] * 6)).assign(step=np.tile(np.arange(50), 6))
    with pytest.raises(sw.InputError, match=message):
        sw.cluster(sw.read_table(table, sequence="id", columns=["x"]), **keywords)


def test_one_sequence_is_refused():
    with pytest.raises(sw.InputError, match="--sequence"):
        sw.cluster(np.arange(50.0) % 7)


@pytest.mark.slow
def test_school_leavers_have_a_type_that_goes_on_to_higher_education(public_data):
    groups = sw.cluster(sw.read_table(public_data / "mvad.csv", sequence="id", time="month"))
    descriptions = groups.summary()["description"]
    assert 3 <= groups.n_groups <= 8
    assert descriptions.str.contains("then HE").any() and descriptions.str.contains("JL").any()


def test_a_type_finds_the_rows_of_another_unusual():
    rng = np.random.default_rng(0)
    low, high = sw.cluster([rng.normal(level, 1, 50) for level in [0] * 12 + [20] * 8], 2, n_states=1).models
    assert low.monitor([0.0, 20.0])["unusual"].tolist() == [False, True]
    assert high.monitor([20.0, 0.0])["unusual"].tolist() == [False, True]
