"""How another answer divides the same rows: which of its regimes match the answer's, and which join or divide."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from statewise.basics.arrays import Integers
from statewise.basics.words import in_a_list
from statewise.reporting.charts.chart import colours_of_states

_MAIN_PART = 1 / 3  # of the largest part of a regime, for another part to be named too
_MOST_JOINS_NAMED = 3


class Overlap:
    """The rows that each regime of the answer shares with each regime of another answer."""

    def __init__(self, path: Integers, count: int, other_path: Integers, other_count: int) -> None:
        from scipy.optimize import linear_sum_assignment  # slow to import

        pairs = np.asarray(path, np.int64) * other_count + other_path
        self._shared = np.bincount(pairs, minlength=count * other_count).reshape(count, other_count)
        own, others = linear_sum_assignment(self._shared, maximize=True)
        is_shared = self._shared[own, others] > 0
        self._matches = own[is_shared], others[is_shared]

    @property
    def share_alike(self) -> float:
        """The share of the rows that have the same colour in both answers."""
        return float(self._shared[self._matches].sum() / self._shared.sum())

    def colours(self, of_answer: np.ndarray) -> np.ndarray:
        """The other answer's colours. A regime has that of its match, or else one that the answer does not use."""
        count, other_count = self._shared.shape
        matched = {other: of_answer[own] for own, other in zip(*self._matches, strict=True)}
        palette = colours_of_states(count + other_count - len(matched))
        unused = (colour for colour in palette if colour not in of_answer)
        return np.array([matched[other] if other in matched else next(unused) for other in range(other_count)])

    def changes(self, noun: str, names: Sequence[str]) -> str:
        """A sentence on the answer's regimes that have joined others, and on those that are divided."""
        own, others = self._matches
        clauses = []
        for lost in _unmatched(self._shared, own):
            takers = own[_main_parts(self._shared[lost, others])]
            clauses.append(f"joins {noun} {names[lost]} to {_named(noun, names, takers)}")
        givers = [_main_parts(self._shared[:, new]) for new in _unmatched(self._shared.T, others)]
        if len(clauses) > _MOST_JOINS_NAMED:
            clauses = [*clauses[:_MOST_JOINS_NAMED], f"joins {len(clauses) - _MOST_JOINS_NAMED} more"]
        if givers:
            clauses.append(f"divides {_named(noun, names, np.unique(np.concatenate(givers)))}")
        return f"Against the answer, it {in_a_list(clauses, ', and ')}." if clauses else ""


def _unmatched(shared: Integers, matched: Integers) -> Integers:
    """The regimes, one to each row of the table, that occur and have no match."""
    return np.setdiff1d(np.flatnonzero(shared.any(axis=1)), matched)


def _main_parts(sizes: Integers) -> Integers:
    return np.flatnonzero(sizes >= _MAIN_PART * sizes.max())


def _named(noun: str, names: Sequence[str], chosen: Integers) -> str:
    return f"{noun}{'s' if len(chosen) > 1 else ''} {in_a_list([names[n] for n in chosen])}"
