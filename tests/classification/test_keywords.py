"""Every keyword reaches each class's model, and survives saving."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import statewise as sw
from statewise.classification.folds import k_fold

FIXTURES = Path(__file__).parents[1] / "fixtures"
QUICK = {"restarts": 1, "tolerance": 1e-2, "max_states": 2, "threads": 1}
LABELS = ["low", "high"] * 3
OF_MODELS = [
    {"emission": {"kind": "gamma", "y": sw.Mixture(2)}},
    {"transitions_on": ["z"]},
    {"means_on": ("z",)},
    {"lag": 1},
    {"shared": ["sd"]},
    {"start": "stationary"},
    {"known_states": "mode"},
    {"stays": "free"},
    {"outliers": True},
    {"per_sequence": ["mean"]},
    {"min_stay": 5},
    {"time_limit": 600},
    {"criterion": "heldout"},
]
OF_CLASSIFIERS = [
    {"deltas": True},
    {"deltas": True, "means_on": ["z"], "emission": "gamma"},
    {"ensemble": 2},
    {"min_spread": 0.5},
    {"calibrate": True},
    {"discover": True},
    {"tune": True, "emission": "gaussian-diag", "topology": "left-right", "min_spread": 0, "ensemble": 2},
]


def takes(settings, labels=LABELS, seed=0):
    rng, frames = np.random.default_rng(seed), []
    for take, label in enumerate(labels):
        states = np.arange(60) // 15 % 2
        level = (1 + 3 * states) * (2 if label == "high" else 1)
        cells = {"kind": rng.gamma(20, level / 20), "y": rng.gamma(20, level / 20), "z": rng.normal(size=60)}
        frames.append(pd.DataFrame({"take": f"t{take}", **cells, "mode": np.where(states, "on", "off")}))
    roles = ["z"] * any(key.endswith("_on") for key in settings) + ["mode"] * ("known_states" in settings)
    return sw.read_table(pd.concat(frames)[["take", "kind", "y", *roles]], sequence="take")


@pytest.mark.parametrize("settings", OF_MODELS, ids=lambda settings: next(iter(settings)))
def test_each_class_gets_the_model_that_select_would_give(settings):
    data = takes(settings)
    found = sw.HMMClassifier(**settings, **QUICK).fit(data, LABELS).models_["low"]
    expected = sw.select(data[::2], **settings, **QUICK).model
    assert found.n_parameters == expected.n_parameters
    assert found.log_likelihood(data[::2]) == pytest.approx(expected.log_likelihood(data[::2]))


@pytest.mark.parametrize("settings", OF_MODELS + OF_CLASSIFIERS, ids=lambda settings: "-".join(settings))
def test_every_keyword_is_saved_and_can_be_evaluated(settings, tmp_path):
    data, tested, path = takes(settings), takes(settings, seed=1), tmp_path / "classifier.json"
    classifier = sw.HMMClassifier(**settings, **QUICK).fit(data, LABELS)
    classifier.save(path)
    loaded = sw.load(path)
    assert json.loads(path.read_text())["statewise_format"] == 4
    assert (loaded.best_params_, loaded.predict(tested).tolist()) == (classifier.best_params_, LABELS)
    for twin in (loaded, clone(loaded).fit(data, LABELS)):
        np.testing.assert_array_equal(twin.predict_log_proba(tested), classifier.predict_log_proba(tested))
    if "tune" not in settings:
        (evaluation,) = classifier.plan(data, LABELS, test=(tested, LABELS)).evaluate().values()
        np.testing.assert_allclose(evaluation.log_likelihoods, classifier.log_likelihoods(tested))


def test_an_item_to_classify_gives_away_neither_its_states_nor_its_name():
    settings = {"known_states": "mode", "per_sequence": ["mean"]}
    classifier = sw.HMMClassifier(**settings, **QUICK).fit(takes(settings), LABELS)
    bare = takes({}, seed=1)
    expected = classifier.log_likelihoods(np.split(bare.values, bare.offsets[1:-1]))
    np.testing.assert_array_equal(classifier.log_likelihoods(takes(settings, seed=1)), expected)


def test_discovered_classes_may_differ_in_family_and_range():
    rng = np.random.default_rng(0)

    def frame(x):
        return pd.DataFrame({"x": x, "z": rng.normal(size=len(x))})

    frames = [frame(rng.gamma(1.5, 1, 300)), frame(rng.normal(1, 1, 300))]
    classifier = sw.HMMClassifier(discover=True, covariates=["z"], **QUICK).fit(frames, ["skewed", "symmetric"])
    assert [model.emission.domains[0].support for model in classifier.models_.values()] == ["positive", "real"]
    assert classifier.columns_ == ("x",)
    tested = [frame([0.5, 0.4, -0.1]), frame(rng.gamma(1.5, 1, 100))]
    assert classifier.predict(tested).tolist() == ["symmetric", "skewed"]
    assert np.isfinite(classifier.log_likelihoods(tested)).all()


def test_covariates_are_cross_validated_with_their_sequences():
    settings = {"means_on": ["z"], "deltas": True}
    plan = sw.HMMClassifier(**settings, **QUICK).plan(takes(settings), LABELS, k_fold(LABELS, 3))
    assert plan.evaluate()["bic"].accuracy == 1


@pytest.mark.parametrize("kind", ["table", "contour"])
def test_format_2_classifiers_always_open(kind):
    """The files were fitted to generated data. Never regenerate them."""
    recorded = json.loads((FIXTURES / "format2/classifier-scores.json").read_text())[kind]
    classifier = sw.load(FIXTURES / f"format2/classifier-{kind}.json")
    item = pd.DataFrame(recorded["item"]) if kind == "table" else np.array(recorded["item"])
    np.testing.assert_allclose(classifier.log_likelihoods([item])[0], recorded["log_likelihoods"], rtol=1e-8)
    np.testing.assert_allclose(classifier.predict_proba([item])[0], recorded["probabilities"], atol=1e-8)


@pytest.mark.parametrize(
    ("field", "value"),
    [("temperature", 0), ("further_models", [[], 1]), ("deltas_of", 3), ("tuning", {}), ("grey_scale", [255])],
)
def test_an_edited_file_names_the_field(tmp_path, field, value):
    content = json.loads((FIXTURES / "format2/classifier-table.json").read_text())
    (tmp_path / "edited.json").write_text(json.dumps({**content, field: value}))
    with pytest.raises(sw.InputError, match=f"'{field}'"):
        sw.load(tmp_path / "edited.json")
