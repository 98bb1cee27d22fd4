"""Which cells of a column are stale: they only repeat the last reading, or continue a straight line."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from statewise.basics import checks
from statewise.basics.arrays import Floats, finite_array

LOOKS_BACK = 2  # rows


class StaleRule(NamedTuple):
    """A column's rule for stale cells. It judges a cell by the two before it, so it never uses the future."""

    repeats: bool  # a cell that equals the one before is stale
    line_tolerance: float | None  # and so is one this close to the line through the two before
    constants: tuple[float, ...]  # values at which the column really stands still, which are never stale

    def marks(self, column: Floats) -> NDArray[np.bool_]:
        """The stale cells. A missing cell ends a run."""
        stale = np.zeros(len(column), dtype=bool)
        if self.repeats:
            stale[1:] |= column[1:] == column[:-1]
        if self.line_tolerance is not None:
            stale[2:] |= abs(np.diff(column, 2)) <= self.line_tolerance
        return stale & ~np.isin(column, self.constants)

    def to_plain(self) -> dict[str, Any]:
        return {"repeats": self.repeats, "line_tolerance": self.line_tolerance, "constants": list(self.constants)}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> StaleRule:
        tolerance = checks.field(plain, "line_tolerance")
        constants = checks.field(plain, "constants", list)
        return cls(
            repeats=checks.field(plain, "repeats", bool),
            line_tolerance=None if tolerance is None else checks.non_negative("line_tolerance", tolerance),
            constants=tuple(finite_array("constants", constants, (len(constants),)).tolist()) if constants else (),
        )
