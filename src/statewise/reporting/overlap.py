"""How another answer divides the same rows: which of its regimes match the answer's, and which join or divide."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from statewise.basics.arrays import Integers
from statewise.basics.words import in_a_list
from statewise.reporting.charts.chart import colours_of_states

_MOSTLY = 2 / 3  # of a regime's rows, for it to lie within one regime of the other answer
_SIZEABLE = 0.05  # of a regime's rows, for a part of it to be worth a word
_MOST_CHANGES_NAMED = 4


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

    def changes(self, noun: str, names: Sequence[str], other_names: Sequence[str]) -> str:
        """A sentence on which of the answer's regimes join or divide, or "" if none plainly does."""
        clauses = [f"joins {noun}s {_named(names, parts)}" for parts in _parts(self._shared.T) if len(parts) > 1]
        for name, parts in zip(names, _parts(self._shared), strict=True):
            if len(parts) > 1:
                clauses.append(f"divides {noun} {name} into its own {_named(other_names, parts)}")
        if not clauses:
            return ""
        if len(clauses) > _MOST_CHANGES_NAMED:
            clauses = [*clauses[:_MOST_CHANGES_NAMED], "more"]
        return f"It {in_a_list(clauses, ', and ')}."


def _parts(shared: Integers) -> list[Integers]:
    """For each row of the table, the columns that lie mostly within it and are a sizeable part of it."""
    is_within = shared > _MOSTLY * shared.sum(axis=0)
    is_sizeable = shared > _SIZEABLE * shared.sum(axis=1, keepdims=True)
    return [np.flatnonzero(row) for row in is_within & is_sizeable]


def _named(names: Sequence[str], chosen: Integers) -> str:
    return in_a_list([names[n] for n in chosen])
