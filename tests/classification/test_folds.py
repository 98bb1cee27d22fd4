import numpy as np
import pytest

from statewise.classification.folds import k_fold, leave_one_out, random_splits
from statewise.errors import InputError

LABELS = np.random.default_rng(0).permutation(list("a" * 10 + "b" * 7 + "c" * 2))


def counts(indices):
    return [int((LABELS[indices] == label).sum()) for label in "abc"]


@pytest.mark.parametrize("folds", [leave_one_out(LABELS), k_fold(LABELS, 2), k_fold(LABELS, 5, seed=1)])
def test_folds_test_each_sequence_once_and_are_stratified(folds):
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(19))
    assert np.ptp([counts(fold.test) for fold in folds], axis=0).max() <= 1
    for fold in folds:
        assert sorted([*fold.train, *fold.test]) == list(range(19))
        assert min(counts(fold.train)) >= 1


@pytest.mark.parametrize(("train", "expected"), [(1, [1, 1, 1]), (0.3, [3, 2, 1]), (0.99, [9, 6, 1])])
def test_splits_keep_a_count_or_a_fraction_of_each_class(train, expected):
    first, second = random_splits(LABELS, train, repetitions=2, seed=3)
    assert counts(first.train) == counts(second.train) == expected
    assert first.test.tolist() != second.test.tolist()
    assert first.test.tolist() == random_splits(LABELS, train, seed=3)[0].test.tolist()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: leave_one_out([*"aab"]), "class 'b' has 1"),
        (lambda: k_fold([*"aab"], 2), "class 'b' has 1"),
        (lambda: k_fold(LABELS, 20), "from 2 to the 19"),
        (lambda: random_splits(LABELS, 2), "class 'c' has 2"),
        (lambda: random_splits(LABELS, 1.5), "count or a fraction"),
        (lambda: leave_one_out([*"aaa"]), "two classes"),
        (lambda: leave_one_out(["a", None, "b"]), "sequence 1 is missing"),
        (lambda: leave_one_out(["1", 1, 2]), "all text or all numbers"),
    ],
)
def test_impossible_protocols_are_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
