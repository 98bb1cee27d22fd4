import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import statewise as sw
from statewise.classification import training
from statewise.classification.classifier_spec import ClassifierSpec
from statewise.classification.folds import k_fold, leave_one_out, random_splits
from statewise.classification.plan import Plan
from statewise.readers.packing import pack
from statewise.spec import ModelSpec, SearchSettings

SMALL = {"max_states": 3, "threads": 1}


def plan_for(sequences, labels, folds, threads=1, own_seeds=True, **keywords):
    spec = ClassifierSpec(ModelSpec(), SearchSettings(max_states=3, threads=threads), own_seeds=own_seeds, **keywords)
    return Plan(spec, pack(sequences), labels, folds)


@pytest.mark.parametrize("protocol", [leave_one_out, k_fold, lambda labels: random_splits(labels, 2, 3)])
@pytest.mark.parametrize("constant_in_a_class", [False, True])
def test_each_fold_equals_a_classifier_that_never_saw_its_test_sequences(two_speeds, protocol, constant_in_a_class):
    sequences, labels = two_speeds()
    if constant_in_a_class:
        for sequence in sequences[::2]:
            sequence[:, 1] = 2.0
    folds = protocol(labels)
    evaluation = plan_for(sequences, labels, folds, stationary_start=True, own_seeds=False).evaluate()["bic"]
    for fold, (_, rows) in zip(folds, evaluation.predictions.groupby("fold"), strict=True):
        classifier = sw.HMMClassifier(**SMALL, stationary_start=True)
        classifier.fit([sequences[i] for i in fold.train], [labels[i] for i in fold.train])
        tested = [sequences[i] for i in fold.test]
        assert rows["predicted"].tolist() == classifier.predict(tested).tolist()
        np.testing.assert_allclose(rows["margin"], np.ptp(classifier.predict_log_proba(tested), axis=1))


def test_leave_one_out_refits_only_the_class_that_lost_a_sequence(two_speeds):
    sequences, labels = two_speeds()
    evaluation = plan_for(sequences, labels, leave_one_out(labels)).evaluate()["bic"]
    assert evaluation.fits["n_sequences"].value_counts().to_dict() == {3: 8, 4: 2}
    assert evaluation.accuracy == 1
    assert evaluation.sizes.to_dict() == {"fast": 2, "slow": 2}
    assert evaluation.confusion.to_numpy().tolist() == [[4, 0], [0, 4]]


def test_each_distinct_fit_has_a_seed_of_its_own(two_speeds, monkeypatch):
    seeds, fit = [], training.fit_class
    monkeypatch.setattr(training, "fit_class", lambda *given: seeds.append(given[-1].seed) or fit(*given))
    sequences, labels = two_speeds()
    for seed in (0, 1):
        spec = ClassifierSpec(ModelSpec(), SearchSettings(seed=seed), n_states=1, own_seeds=True)
        Plan(spec, pack(sequences), labels, leave_one_out(labels)).run()
    assert len(set(seeds)) == len(seeds) == 2 * (8 + 2)


def test_any_cut_and_thread_count_give_the_same_numbers(two_speeds):
    sequences, labels = two_speeds()
    expected = plan_for(sequences, labels, leave_one_out(labels)).evaluate()["bic"]
    plan = plan_for(sequences, labels, leave_one_out(labels), threads=3)
    for parts in (3, 12):  # 12 leaves some parts empty
        loaded = [pickle.loads(pickle.dumps(plan.run(part, parts))) for part in reversed(range(parts))]
        found = plan.combine(loaded)["bic"]
        for table in ("predictions", "fits", "paths"):
            pd.testing.assert_frame_equal(getattr(found, table), getattr(expected, table), check_exact=True)
        assert found.notes == expected.notes
    with pytest.raises(ValueError, match="exactly once"):
        plan.combine(loaded[:-1])


@pytest.mark.parametrize("keywords", [{}, {"calibrate": True, "deltas": True}])
def test_models_chosen_in_parts_can_be_scored_later_and_give_each_folds_classifier(two_speeds, keywords):
    sequences, labels = two_speeds()
    folds, classifier = k_fold(labels, 2), sw.HMMClassifier(n_states=2, restarts=1, threads=1, **keywords)
    first, later = (classifier.plan(sequences, labels, folds) for _ in range(2))
    fits = [fit for part in range(3) for fit in pickle.loads(pickle.dumps(first.select_models(part, 3)))]
    scores = first.run()
    assert not any(score.fit.models for score in scores)
    found = later.combine([map(later.score, fits)])["bic"]
    pd.testing.assert_frame_equal(found.predictions, first.combine([scores])["bic"].predictions, check_exact=True)

    trained = later.classifier(fits, fold=1)
    classifier.fit([sequences[i] for i in folds[1].train], [labels[i] for i in folds[1].train])
    tested = trained.observer.read(sequences, 1)
    np.testing.assert_allclose(trained.log_likelihoods(tested, 1), classifier.log_likelihoods(sequences))
    assert trained.temperature == classifier.temperature_


def test_one_path_of_fits_serves_every_criterion():
    rng = np.random.default_rng(1)
    sequences, labels = [rng.standard_t(2, 300) for _ in range(6)], [*"aaabbb"]
    folds = k_fold(labels, 3)

    def evaluate(criterion, criteria=()):
        search = SearchSettings(max_states=5, strategy="pruning", criterion=criterion)
        spec = ClassifierSpec(ModelSpec(), search, compared_criteria=criteria, own_seeds=True)
        return Plan(spec, pack(sequences), labels, folds).evaluate()

    both = evaluate("bic", ["bic", "aic"])
    assert both["bic"].fits["n_states"].tolist() != both["aic"].fits["n_states"].tolist()
    for criterion in both:
        alone = evaluate(criterion)[criterion]
        pd.testing.assert_frame_equal(both[criterion].predictions, alone.predictions)
        pd.testing.assert_frame_equal(both[criterion].fits, alone.fits)
    assert both["bic"].fits["iterations"].tolist() == both["bic"].paths.groupby("fit")["iterations"].sum().tolist()


def test_a_test_set_may_hold_a_class_that_training_lacks(two_speeds):
    test, test_labels = two_speeds(seed=1)
    test_labels[0] = "other"
    evaluation = sw.HMMClassifier(**SMALL).plan(*two_speeds(), test=(test, test_labels)).evaluate()["bic"]
    assert evaluation.accuracy == 7 / 8
    assert evaluation.confusion.loc["other"].to_dict() == {"fast": 0, "other": 0, "slow": 1}
    assert any("'other' is not in the training set" in note for note in evaluation.notes)
    np.testing.assert_allclose(evaluation.interval, binomtest(7, 8).proportion_ci(method="wilson"))
    with pytest.raises(sw.InputError, match="none of the training classes"):
        sw.HMMClassifier(**SMALL).plan(*two_speeds(), test=(test, range(8)))


def test_a_symbol_in_one_sequence_only_does_not_stop_cross_validation():
    sequences = [[*text] for text in ("abababab", "babababz", "abababa", "aaaabbbb", "bbbbaaaa", "aaabbbb")]
    labels = [*"xxxyyy"]
    evaluation = sw.HMMClassifier(emission="observed").plan(sequences, labels, leave_one_out(labels)).evaluate()["bic"]
    assert np.isfinite(evaluation.predictions["margin"]).all()
    assert evaluation.accuracy == 1
