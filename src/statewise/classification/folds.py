"""Ways to hold sequences out for testing. Every class keeps some for training in every fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from statewise.basics.arrays import Integers
from statewise.classification.labels import encode_labels
from statewise.errors import InputError


@dataclass(frozen=True, eq=False)
class Fold:
    """A division of ``size`` sequences, in which those in ``test`` are held out and the others train."""

    test: Integers
    size: int

    @classmethod
    def training_on_all(cls, size: int) -> Fold:
        return cls(np.empty(0, dtype=np.int64), size)

    @property
    def train(self) -> Integers:
        return np.delete(np.arange(self.size), self.test)


@dataclass(frozen=True)
class HoldoutScheme:
    """A way to make folds.

    ``kind`` is "leave-one-out", "k-fold" or "split". The last two are repeated for each of ``seeds``.
    """

    kind: str = "leave-one-out"
    folds: int = 5
    train: float = 0.5
    seeds: tuple[int, ...] = (0,)

    def split(self, labels: Any) -> list[Fold]:
        if self.kind == "leave-one-out":
            return leave_one_out(labels)
        if self.kind == "k-fold":
            return [fold for seed in self.seeds for fold in k_fold(labels, self.folds, seed)]
        return [random_splits(labels, self.train, seed=seed)[0] for seed in self.seeds]

    def __str__(self) -> str:
        if self.kind == "leave-one-out":
            return self.kind
        share = self.train if self.train >= 1 else f"{self.train:.0%}"
        split = f"a random split that trains on {share} of each class"
        words = f"{self.folds}-fold cross-validation" if self.kind == "k-fold" else split
        return f"{words}, repeated {len(self.seeds)} times" if len(self.seeds) > 1 else words


def leave_one_out(labels: Any) -> list[Fold]:
    size = sum(map(len, _members(labels, fewest=2, protocol="Leave-one-out")))
    return [Fold(np.array([index]), size) for index in range(size)]


def k_fold(labels: Any, folds: int = 5, seed: int = 0) -> list[Fold]:
    """Stratified folds: each class is shuffled and dealt round them."""
    rng = np.random.default_rng(seed)
    by_class = _members(labels, fewest=2, protocol="Cross-validation")
    deck = np.concatenate([rng.permutation(members) for members in by_class])
    if not 2 <= folds <= len(deck):
        raise InputError(f"The number of folds must be from 2 to the {len(deck):,} sequences, not {folds}.")
    return [Fold(np.sort(deck[fold::folds]), len(deck)) for fold in range(folds)]


def random_splits(labels: Any, train: float = 0.5, repetitions: int = 1, seed: int = 0) -> list[Fold]:
    """Random folds. ``train`` is how many sequences of each class train, or under 1, what fraction of them."""
    is_count = isinstance(train, Integral) and train >= 1
    if not is_count and not 0 < train < 1:
        raise InputError(f"The training part must be a count or a fraction between 0 and 1, not {train}.")
    if repetitions < 1:
        raise InputError(f"A split needs at least one repetition, not {repetitions}.")
    by_class = _members(labels, fewest=int(train) + 1 if is_count else 2, protocol="This split")
    sizes = np.array([len(members) for members in by_class])
    kept = np.clip(np.rint(train if is_count else train * sizes), 1, sizes - 1).astype(int)
    rng = np.random.default_rng(seed)

    def draw() -> Fold:
        held_out = [rng.permutation(members)[count:] for members, count in zip(by_class, kept, strict=True)]
        return Fold(np.sort(np.concatenate(held_out)), int(sizes.sum()))

    return [draw() for _ in range(repetitions)]


def training_counts(folds: Sequence[Fold], classes: np.ndarray, codes: Integers) -> Integers:
    """How many sequences train, as ``(folds, classes)``. Refuses folds that do not suit the labels."""
    wrong_sizes = {fold.size for fold in folds} - {len(codes)}
    if wrong_sizes:
        raise InputError(f"The folds are for {wrong_sizes.pop():,} sequences, not {len(codes):,}.")
    counts = np.array([np.bincount(codes[fold.train], minlength=len(classes)) for fold in folds])
    emptied = classes[(counts == 0).any(axis=0)].tolist()
    if emptied:
        raise InputError(f"A fold leaves class {emptied[0]!r} nothing to train on.")
    return counts


def _members(labels: Any, fewest: int, protocol: str) -> list[Integers]:
    """The positions of each class's sequences. A class with under ``fewest`` is refused in the protocol's name."""
    classes, codes = encode_labels(labels)
    by_class = [np.flatnonzero(codes == code) for code in range(len(classes))]
    for label, members in zip(classes.tolist(), by_class, strict=True):
        if len(members) < fewest:
            raise InputError(
                f"{protocol} needs at least {fewest} sequences in each class, but class {label!r} has {len(members)}."
            )
    return by_class
