import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

import statewise as sw
from statewise.readers.images import write_images
from statewise_studies.frame.generated_images import generate_faces, generate_shapes


def test_it_takes_the_keywords_of_select_with_their_defaults():
    keywords = {p.name: p.default for p in inspect.signature(sw.select).parameters.values() if p.kind == p.KEYWORD_ONLY}
    assert keywords.pop("progress") is None  # an argument of fit
    assert keywords.pop("initial") is None  # one model, where a classifier has one for each class
    assert keywords.items() <= sw.HMMClassifier().get_params().items()


def test_classes_that_differ_only_in_order_are_told_apart(two_speeds):
    classifier = sw.HMMClassifier().fit(*two_speeds())
    assert classifier.score(*two_speeds(seed=1)) == 1
    assert {label: model.n_states for label, model in classifier.models_.items()} == {"fast": 2, "slow": 2}


@pytest.mark.parametrize(
    ("priors", "first"), [(None, 2 / 3), ("uniform", 0.5), ({2: 0.9, 1: 0.1}, 0.1), ([0.3, 0.7], 0.3)]
)
def test_probabilities_follow_bayes_rule(priors, first):
    rng = np.random.default_rng(0)
    train = [rng.normal(mean, 1, 40) for mean in (0, 0, 0.5)]
    test = [rng.normal(0.2, 1, 3) for _ in range(4)]
    classifier = sw.HMMClassifier(n_states=1, smoothing=0, priors=priors).fit(train, [1, 1, 2])
    pooled = [np.concatenate(train[:2]), train[2]]
    joint = [[norm.pdf(x, p.mean(), p.std()).prod() for p in pooled] for x in test] * np.array([first, 1 - first])
    np.testing.assert_allclose(classifier.predict_proba(test), joint / joint.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("container", [list, pd.Series, lambda items: np.stack([x[:50] for x in items])])
def test_it_works_in_scikit_learn(two_speeds, container):
    sequences, labels = two_speeds()
    sequences = container(sequences)
    assert cross_val_score(sw.HMMClassifier(max_states=3), sequences, labels, cv=2).tolist() == [1, 1]
    search = GridSearchCV(sw.HMMClassifier(), {"n_states": [1, 2]}, cv=2, scoring="neg_log_loss")
    assert search.fit(sequences, labels).best_params_ == {"n_states": 2}


def test_it_pickles_and_clones(two_speeds):
    sequences, labels = two_speeds()
    classifier = sw.HMMClassifier(max_states=2, emission=sw.Mixture(2), threads=2).fit(sequences, labels)
    expected = classifier.log_likelihoods(sequences)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(classifier)).log_likelihoods(sequences), expected)
    twin = clone(classifier).set_params(threads=1)
    with pytest.raises(NotFittedError):
        twin.predict(sequences)
    np.testing.assert_array_equal(twin.fit(sequences, labels).log_likelihoods(sequences), expected)


def test_the_models_share_their_columns_and_no_unit_matters(two_speeds):
    sequences, labels = two_speeds()
    frames = [pd.DataFrame(x, columns=["a", "b"]).assign(site=7.0) for x in sequences]
    for frame in frames[::2]:
        frame["b"] = 0.0
    classifier = sw.HMMClassifier(max_states=3).fit(frames, labels)
    assert [tuple(model.columns) for model in classifier.models_.values()] == [("a", "b")] * 2
    assert any("site" in note for note in classifier.notes_)
    scaled = [frame * [1e3, 1e-6, 1] for frame in frames]
    other = sw.HMMClassifier(max_states=3).fit(scaled, labels)
    np.testing.assert_allclose(
        other.predict_log_proba([frame[["b", "a"]] for frame in scaled]),
        classifier.predict_log_proba(frames),
        rtol=1e-5,
        atol=1e-8,
    )


@pytest.mark.parametrize("emission", ["auto", "observed"])
def test_a_symbol_that_one_class_lacks_scores_finitely(emission):
    classifier = sw.HMMClassifier(emission=emission).fit([[*"abab" * 5], [*"aacc" * 5]], ["x", "y"])
    assert np.isfinite(classifier.log_likelihoods([[*"abc"]])).all()
    with pytest.warns(UserWarning, match="row 2.*'z'.*missing"):
        scores = classifier.log_likelihoods([[*"abz"], [*"ac"]])
    np.testing.assert_allclose(scores, classifier.log_likelihoods([[*"ab"], [*"ac"]]))


def test_a_sequence_that_no_class_can_produce_keeps_the_priors():
    classifier = sw.HMMClassifier(emission="categorical", n_states=1, smoothing=0, priors=[0.2, 0.8])
    classifier.fit([[*"abab"], [*"acac"]], ["x", "y"])
    np.testing.assert_allclose(classifier.predict_proba([[*"abc"], [*"ab"]]), [[0.2, 0.8], [1, 0]])


def test_memory_tells_classes_apart_that_first_order_cannot():
    def draw(keep, seed):  # repeats, or flips, the symbol two steps back
        rng, symbols = np.random.default_rng(seed), [0, 1]
        for _ in range(200):
            symbols.append(symbols[-2] if rng.random() < keep else 1 - symbols[-2])
        return 4.0 * np.array(symbols) + rng.normal(size=202)

    classifier = sw.HMMClassifier(n_states=2, order="variable").fit([draw(0.85, 0), draw(0.15, 1)], [0, 1])
    assert min(model.order for model in classifier.models_.values()) == 2
    assert classifier.predict([draw(0.15, 2), draw(0.85, 3)]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("generate", "features"), [(generate_shapes, "contour"), (generate_faces, {"kind": "dct", "window": 12})]
)
def test_a_saved_classifier_remembers_its_features(tmp_path, generate, features):
    images = generate(2, 3)
    arrays = [images.load(name) for name in images.names]
    classifier = sw.HMMClassifier(features=features, n_states=4).fit(arrays, images.labels)
    classifier.save(tmp_path / "classifier.json")
    loaded = sw.load(tmp_path / "classifier.json")
    write_images(tmp_path, images.names, arrays)
    files = [tmp_path / name for name in images.names]
    np.testing.assert_array_equal(loaded.log_likelihoods(files), classifier.log_likelihoods(arrays))
    assert tuple(loaded.predict(files)) == images.labels
    for model in loaded.models_.values():
        assert np.allclose(model.start @ model.transitions, model.start) == (features == "contour")
    with pytest.raises(sw.InputError, match=r"image 1: .*(blank|smaller)"):
        loaded.predict([arrays[0], np.zeros((9, 9))])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"priors": [0.5, 0.6]}, "sum to 1"),
        ({"priors": {"slow": 1.0}}, "'fast'"),
        ({"n_states": 2, "max_states": 4}, "n_states fixes"),
        ({"n_states": 250}, "Class 'fast'"),
        ({"topology": "left-right", "stationary_start": True}, "left-right"),
        ({"criterion": "best"}, "criterion"),
    ],
)
def test_bad_settings_are_named(two_speeds, settings, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.HMMClassifier(**settings).fit(*two_speeds(2))


def test_measurements_are_refused_as_labels_but_fractions_that_recur_are_classes(two_speeds):
    sequences, _ = two_speeds()
    with pytest.raises(sw.InputError, match="continuous"):
        sw.HMMClassifier().fit(sequences, np.linspace(0, 1, 8))
    assert sw.HMMClassifier(n_states=1).fit(sequences, [0.5, 1.5] * 4).classes_.tolist() == [0.5, 1.5]


def test_its_tags_say_what_it_takes():
    utils = pytest.importorskip("sklearn.utils._tags")
    if not hasattr(utils, "get_tags"):
        pytest.skip("tags are public from scikit-learn 1.6")
    tables, images = (utils.get_tags(sw.HMMClassifier(features=features)).input_tags for features in (None, "dct"))
    assert (tables.two_d_array, tables.three_d_array, tables.allow_nan, tables.string) == (False, True, True, True)
    assert (images.three_d_array, images.allow_nan, images.string) == (True, False, False)


def test_priors_may_be_replaced_after_fitting(two_speeds):
    sequences, labels = two_speeds()
    classifier = sw.HMMClassifier(n_states=1).fit(sequences, labels)
    classifier.class_prior_ = np.array([0.0, 1.0])
    assert set(classifier.predict(sequences)) == {"slow"}


def test_one_table_is_not_taken_for_many_sequences():
    with pytest.raises(sw.InputError, match="one sequence"):
        sw.HMMClassifier().fit(np.eye(4), [0, 0, 1, 1])


def test_a_model_a_speaker_recognises_the_japanese_vowels(public_data):
    from statewise.readers.tables import read_labelled

    train, test = (
        read_labelled(public_data / f"japanese_vowels_{part}.csv", label="speaker", sequence="utterance")
        for part in ("train", "test")
    )
    assert sw.HMMClassifier().fit(*train).score(*test) >= 0.97
