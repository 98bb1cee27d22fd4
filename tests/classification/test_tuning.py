import pickle

import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise.classification.folds import k_fold
from statewise.classification.tuning import HeldOut
from statewise_studies.frame.generated_images import generate_shapes

FEW_CHOICES = {"emission": "gaussian-diag", "min_spread": 0, "ensemble": 2, "threads": 1}


def paces(per_class, seed):
    """Waves with the same values, which only their pace tells apart."""
    rng, labels = np.random.default_rng(seed), ["slow", "fast"] * per_class
    steps = np.arange(60) * 2 * np.pi
    waves = [np.sin(steps / (30 if label == "slow" else 20) + rng.uniform(0, 7)) for label in labels]
    return [wave + rng.normal(0, 0.05, 60) for wave in waves], labels


def test_tuning_finds_what_tells_the_classes_apart_and_keeps_what_was_set():
    tuned = sw.HMMClassifier(tune=True, n_states=1, **FEW_CHOICES).fit(*paces(6, 0))
    assert tuned.best_params_["deltas"]
    assert not {"n_states", *FEW_CHOICES} & {*tuned.best_params_, *tuned.tuning_}
    assert tuned.score(*paces(20, 1)) == 1
    assert sw.HMMClassifier(n_states=1).fit(*paces(6, 0)).score(*paces(20, 1)) < 0.8


def test_the_chosen_keywords_give_the_same_classifier(two_speeds):
    tuned = sw.HMMClassifier(tune=True, **FEW_CHOICES).fit(*two_speeds(2))
    again = sw.HMMClassifier(**tuned.best_params_, **FEW_CHOICES).fit(*two_speeds(2))
    tested, labels = two_speeds(seed=1)
    np.testing.assert_array_equal(again.predict_log_proba(tested), tuned.predict_log_proba(tested))
    assert tuned.score(tested, labels) == 1
    assert tuned.tuning_["chosen"].sum() == 1


def test_named_feature_settings_are_kept_and_the_others_are_tried():
    shapes = generate_shapes(2, 2)
    features = {"kind": "contour", "points": 32, "scales": [8], "chords": True}
    tuned = sw.HMMClassifier(tune=True, features=features, n_states=2, **FEW_CHOICES).fit(shapes, shapes.labels)
    assert features.items() <= tuned.best_params_["features"].items()
    assert set(tuned.tuning_["mirror"]) == set(tuned.tuning_["radial"]) == {False, True}


def test_sizes_that_the_data_cannot_hold_are_passed_over():
    sequences, labels = [[0.0, 1], [0.1, 1.2], [5, 6], [5.2, 6.1]], [0, 0, 1, 1]
    assert sw.HMMClassifier(tune=True, **FEW_CHOICES).fit(sequences, labels).score(sequences, labels) == 1


def test_symbols_are_tuned_without_the_settings_for_numbers():
    sequences, labels = [[*text * 4] for text in ("abab", "baba", "aabb", "bbaa")], [*"xxyy"]
    tuned = sw.HMMClassifier(tune=True, ensemble=2, n_states=2).fit(sequences, labels)
    assert list(tuned.tuning_) == ["topology", "accuracy", "brier", "chosen"]


@pytest.mark.parametrize("keyword", ["tune", "calibrate"])
def test_each_fold_of_a_nested_evaluation_saw_its_training_part_alone(keyword):
    sequences, labels = paces(4, 0)
    classifier, folds = sw.HMMClassifier(n_states=1, **{keyword: True}, **FEW_CHOICES), k_fold(labels, 2)
    plan = classifier.plan(sequences, labels, folds)
    evaluation = plan.combine([pickle.loads(pickle.dumps(plan.run(part, 3))) for part in (2, 1, 0)])["bic"]
    for number, fold in enumerate(folds):
        classifier.fit([sequences[i] for i in fold.train], [labels[i] for i in fold.train])
        rows = evaluation.predictions[evaluation.predictions["fold"] == number]
        assert rows["name"].tolist() == list(map(str, fold.test))
        expected = classifier.predict_proba([sequences[i] for i in fold.test]).max(axis=1)
        np.testing.assert_array_equal(rows["probability"], expected)
        if keyword == "tune":
            table = evaluation.tuning.query("fold == @number").drop(columns="fold").reset_index(drop=True)
            pd.testing.assert_frame_equal(table, classifier.tuning_)


def test_the_temperature_undoes_a_known_exaggeration():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=20_000)
    honest = -0.5 * (rng.normal(truth)[:, None] - np.arange(3)) ** 2
    assert HeldOut(40 * honest, truth, np.full(3, 1 / 3), len(truth)).temperature() == pytest.approx(40, rel=0.05)


def test_calibration_makes_confidence_match_accuracy_on_new_data():
    def draw(count, seed):  # a sequence repeats one draw, which a model of one state counts thirty times
        rng, labels = np.random.default_rng(seed), np.arange(count) % 2
        return [np.full(30, rng.normal(label)) + rng.normal(0, 0.1, 30) for label in 1.5 * labels], labels

    tested, labels = draw(2000, 1)
    gaps = {}
    for calibrate in (False, True):
        classifier = sw.HMMClassifier(n_states=1, calibrate=calibrate).fit(*draw(1000, 0))
        gaps[calibrate] = classifier.predict_proba(tested).max(axis=1).mean() - classifier.score(tested, labels)
    assert gaps[False] > 0.15
    assert abs(gaps[True]) < 0.04


@pytest.mark.parametrize("keyword", ["tune", "calibrate"])
def test_a_class_of_one_cannot_be_held_out(keyword):
    with pytest.raises(sw.InputError, match=r"tune and calibrate.*class 'b' has 1"):
        sw.HMMClassifier(**{keyword: True}).fit(list(np.random.default_rng(0).normal(size=(3, 20))), [*"aab"])
