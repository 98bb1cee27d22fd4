"""What a part of a plan's fits leaves behind."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

from statewise.basics.arrays import Floats, Integers


class FitScores(NamedTuple):
    """Plain values, as making tables for each of thousands of small fits would cost as much as the fits."""

    position: int  # in the plan's list of fits
    items: Integers  # sorted; the sequences that were scored
    log_likelihoods: dict[str, Floats]  # by criterion
    n_states: dict[str, int]  # by criterion
    iterations: int
    passes: int
    path: list[dict[Any, Any]]  # the rows of the selection's table
    notes: tuple[str, ...]


Scores: TypeAlias = list[FitScores]
