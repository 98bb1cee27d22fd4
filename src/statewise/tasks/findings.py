"""What a page says about a search, as plain values, so that it can be drawn again without the search."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from statewise.model.model import Model
from statewise.selection.results import Selection


class Choice(NamedTuple):
    """The attributes of a `Selection` that a page shows, under the same names."""

    model: Model
    runner_up: Model | None
    table: pd.DataFrame
    criterion: str
    verdict: str
    clarity: str
    signs: list[str]
    explanation: list[str]
    steps: pd.DataFrame
    ladder: pd.DataFrame | None
    rival: Model | None

    @classmethod
    def of(cls, selection: Selection) -> Choice:
        return cls(*(getattr(selection, name) for name in cls._fields))


class Findings(NamedTuple):
    """A model, its table of parameters, and the evidence for choosing it."""

    model: Model
    parameters: pd.DataFrame
    notes: list[str]
    choice: Choice | None  # None for a single fit
    draws: Sequence[Any] = ()  # of plausible free values, for the bands of curves
    alternatives: Sequence[Mapping[str, Any]] = ()  # the rows of alternatives.csv, each with its "model"
    noun: str = "state"  # what the page calls a state: "regime" after `discover`
