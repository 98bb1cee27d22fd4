"""Differences, ensembles, floors and mirror images."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import statewise as sw
from statewise.classification.folds import k_fold, leave_one_out
from statewise_studies.frame.generated_images import generate_faces, generate_shapes

QUICK = {"restarts": 1, "tolerance": 1e-3, "emission": "gaussian-diag", "threads": 1}


def test_deltas_are_central_differences_within_each_sequence():
    rng = np.random.default_rng(0)
    train, test = [rng.normal(size=n).cumsum() for n in (30, 40, 50)], [rng.normal(size=n) for n in (5, 2)]
    classifier = sw.HMMClassifier(deltas=True, n_states=1, **QUICK).fit(train, [0, 0, 1])
    observed = [np.column_stack([x, np.gradient(x)]) for x in train + test]
    pooled = [np.vstack(observed[:2]), observed[2]]
    expected = [[norm.logpdf(x, p.mean(axis=0), p.std(axis=0)).sum() for p in pooled] for x in observed[3:]]
    np.testing.assert_allclose(classifier.log_likelihoods(test), expected)
    assert (classifier.columns_, classifier.models_[0].columns) == (("x",), ("x", "delta(x)"))


def test_deltas_survive_gaps_single_rows_and_columns_in_another_order(two_speeds):
    sequences, labels = two_speeds()
    frames = [pd.DataFrame(x, columns=["a", "b"]).assign(site=7.0) for x in sequences]
    frames[0].iloc[[3, 5, 6], 0] = np.nan
    classifier = sw.HMMClassifier(deltas=True, n_states=2, **QUICK).fit(frames, labels)
    expected = classifier.log_likelihoods(frames)
    np.testing.assert_array_equal(classifier.log_likelihoods([frame[["b", "a"]] for frame in frames]), expected)
    np.testing.assert_array_equal(classifier.log_likelihoods([frame.to_numpy() for frame in frames]), expected)
    assert np.isfinite(expected).all()
    assert np.isfinite(classifier.log_likelihoods([frames[0][:1]])).all()


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [
        ({}, [2, 3, 4]),
        ({"n_states": 4}, [4, 5, 6]),
        ({"max_states": 3}, [2, 3, 3]),
        ({"topology": np.ones((2, 2), dtype=bool)}, [2, 2, 2]),
    ],
)
def test_an_ensemble_averages_models_of_growing_size(two_speeds, settings, sizes):
    sequences, labels = two_speeds()
    classifier = sw.HMMClassifier(ensemble=3, **settings, **QUICK).fit(sequences, labels)
    for column, models in enumerate(classifier.ensembles_.values()):
        assert [model.n_states for model in models] == sizes
        mean = sum(model.log_likelihoods(sequences) for model in models) / 3
        np.testing.assert_allclose(classifier.log_likelihoods(sequences)[:, column], mean)


def test_min_spread_is_a_share_of_the_spread_of_all_classes(two_speeds):
    sequences, labels = two_speeds()
    sequences = [x * [1, 100] + 9 * (label == "fast") for x, label in zip(sequences, labels, strict=True)]
    classifier = sw.HMMClassifier(min_spread=0.6, n_states=2, **QUICK).fit(sequences, labels)
    for model in classifier.models_.values():
        np.testing.assert_allclose(model.emission.variances, [0.36 * np.vstack(sequences).var(axis=0)] * 2)
    assert classifier.notes_ == ()


def test_a_fold_takes_its_floors_and_differences_from_its_training_part(two_speeds):
    sequences, labels = two_speeds()
    sequences[0] *= 10
    classifier = sw.HMMClassifier(min_spread=0.5, deltas=True, ensemble=2, n_states=2, **QUICK)
    folds = k_fold(labels, 2)
    found = classifier.plan(sequences, labels, folds).evaluate()["bic"].log_likelihoods
    expected = []
    for fold in folds:
        classifier.fit([sequences[i] for i in fold.train], [labels[i] for i in fold.train])
        expected.append(classifier.log_likelihoods([sequences[i] for i in fold.test]))
    np.testing.assert_allclose(found, np.vstack(expected))


def test_leave_one_out_still_shares_fits_under_a_floor(two_speeds):
    sequences, labels = two_speeds(20)
    plan = sw.HMMClassifier(min_spread=0.5).plan(sequences, labels, leave_one_out(labels))
    assert plan.n_fits <= len(labels) + 2 * 4  # two columns may each round either way


def test_with_mirror_a_shape_and_its_mirror_image_score_alike():
    shapes = generate_shapes(3, 3)
    images = [shapes.load(name) for name in shapes.names]
    features = {"kind": "contour", "radial": True, "chords": True, "mirror": True}
    classifier = sw.HMMClassifier(features=features, deltas=True, n_states=8, min_spread=0.3, **QUICK)
    scores = classifier.fit(images, shapes.labels).log_likelihoods(images)
    np.testing.assert_allclose(classifier.log_likelihoods([image[:, ::-1] for image in images]), scores, rtol=1e-3)


def test_a_burnt_out_wall_does_not_outweigh_the_face():
    rows, columns = np.indices((112, 92))
    wall = np.hypot((columns - 46) / 40, (rows - 56) / 56) > 1
    accuracies = []
    for seed in range(3):
        faces = generate_faces(10, 10, seed)
        images = np.array([np.where(wall, 255, faces.load(name)) for name in faces.names])
        images = np.pad(images, ((0, 0), (8, 8), (32, 32)), constant_values=255)
        noisy = np.random.default_rng(seed).normal(images, 2)
        for given, min_spread in ((images, 0), (noisy, None), (images, None)):
            classifier = sw.HMMClassifier(features="dct", n_states=12, min_spread=min_spread, **QUICK)
            accuracies.append(classifier.fit(given[::2], faces.labels[::2]).score(given[1::2], faces.labels[1::2]))
        assert any("constant regions" in note for note in classifier.notes_)
    without_floor, with_noise, default = np.reshape(accuracies, (3, 3)).mean(axis=0)
    assert default > without_floor + 0.15
    assert default > with_noise - 0.12  # two standard errors


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"deltas": True}, "modelled as symbols"),
        ({"min_spread": 0.2}, "real numbers"),
        ({"min_spread": 30}, "from 0 to 1"),
        ({"ensemble": 0}, "ensemble"),
        ({"ensemble": True}, "ensemble"),
        ({"tune": "no"}, "True or False"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(sw.InputError, match=cause):
        sw.HMMClassifier(**settings).fit([[*"abab"], [*"aabb"]], [0, 1])
