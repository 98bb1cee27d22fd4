"""The cells of a table that hold a model's parameters, with their intervals."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise.model.description import formatter
from statewise.parameters.quantities import Quantity
from statewise.reporting.page import Cell


class ParameterCells:
    """The cells of a model's parameters, with their intervals from its ``summary``."""

    def __init__(self, summary: pd.DataFrame | None = None) -> None:
        self._summary = summary
        self._rows = {} if summary is None else summary.groupby("parameter", sort=False).indices

    def _column(self, quantity: Quantity, key: str) -> Floats:
        """A column of the summary, with a value for each of the quantity's. It is NaN where there is none."""
        known = np.flatnonzero(~np.isnan(quantity.values))
        rows = self._rows.get(quantity.name, [])
        values = np.full(len(quantity.values), np.nan)
        if self._summary is not None and len(rows) == len(known):
            values[known] = self._summary[key].to_numpy(float)[rows]
        return values

    def ends(self, quantity: Quantity) -> tuple[Floats, Floats]:
        """The lower and upper ends of the quantity's intervals, or NaN where it has none."""
        return self._column(quantity, "lower"), self._column(quantity, "upper")

    def cells(self, quantity: Quantity, factor: float = 1.0) -> list[Cell]:
        """A cell for each of the quantity's values, with its interval in small print. ``factor`` changes the unit."""
        lowers, uppers = self.ends(quantity)
        cells = interval_cells(quantity._replace(values=factor * quantity.values), factor * lowers, factor * uppers)
        at_limit = self._column(quantity, "boundary") == 1
        return [Cell(cell.text, "at a limit") if own else cell for cell, own in zip(cells, at_limit, strict=True)]


def interval_cells(quantity: Quantity, lowers: Floats, uppers: Floats) -> list[Cell]:
    """A cell for each of the quantity's values, with digits that suit the intervals. An end of NaN means none."""
    shown = formatter(quantity, np.fmin.reduce(uppers - lowers, initial=np.inf) / 4)
    cells = []
    for value, lower, upper in zip(quantity.values, lowers, uppers, strict=True):
        interval = "" if np.isnan([value, lower, upper]).any() else f"{shown(lower)} to {shown(upper)}"
        cells.append(Cell(shown(value), interval))
    return cells
