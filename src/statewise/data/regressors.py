"""Covariates on a common scale, on which slopes are fitted, and the way back to the user's units."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, finite_array, positive_array
from statewise.basics.checks import field, text_list


class Regressors(NamedTuple):
    """The names of some covariates, with the centres and spreads that standardise them."""

    names: tuple[str, ...] = ()
    centres: Floats = np.empty(0)
    spreads: Floats = np.empty(0)

    @classmethod
    def measured(cls, names: Sequence[str], values: Floats) -> Regressors:
        """The scales of these covariates in training.

        An indicator keeps its own scale, so that a rare level's slope means as much as a common one's.
        """
        centres = np.zeros(len(names))
        spreads = np.ones(len(names))
        for c, column in enumerate(values.T):
            seen = column[~np.isnan(column)]
            if not len(seen):
                continue
            is_two_valued = np.isin(seen, (seen.min(), seen.max())).all()
            spread = np.ptp(seen) if is_two_valued else seen.std()
            centres[c] = seen.mean()
            if spread != 0:
                spreads[c] = spread
        return cls(tuple(names), centres, spreads)

    def standardised(self, values: Floats) -> Floats:
        return (values - self.centres) / self.spreads

    def in_own_units(self, intercepts: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        """The intercepts (...) where every covariate is 0, and the slopes (..., c) per unit of each."""
        return intercepts - slopes @ (self.centres / self.spreads), slopes / self.spreads

    def to_plain(self) -> dict[str, Any]:
        return {"names": list(self.names), "centres": self.centres.tolist(), "spreads": self.spreads.tolist()}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Regressors:
        names = text_list(plain, "names")
        if not names:
            return cls()
        centres = finite_array("centres", field(plain, "centres"), (len(names),))
        return cls(names, centres, positive_array("spreads", field(plain, "spreads"), (len(names),)))
