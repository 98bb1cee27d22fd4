"""The level that each state of a model with a lag settles at.

It is the value at which the expected next row is the same as the rows before it, with any covariates at their means.
Newton's method finds it on the scale on which earlier values enter, where most models are linear.
"""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.emissions.protocols import Emission
from statewise.parameters.quantities import Quantity
from statewise.reporting.decoded import Decoded
from statewise.reporting.page import Cell
from statewise.reporting.parameter_cells import interval_cells

_NUDGE = 1e-4  # of a column's spread, for the slopes
_TOLERANCE = 1e-6  # of a column's spread
_MOST_ITERATIONS = 30
_MOST_LAGS_FOR_INTERVALS = 12  # over all columns
_LEAST_SETTLING = 0.975  # of the plausible models, or the interval has no end


def has_levels(decoded: Decoded) -> bool:
    """Whether the model has a lag, and does not state its levels among its parameters."""
    model = decoded.model
    return model.is_plain and model.emission.hidden and model.emission.lag > 0 and not model.emission.noise_lag


def level_columns(decoded: Decoded, most: int) -> list[tuple[str, list[Cell]]]:
    """A heading and a cell per state, for the level of each of the first columns of numbers."""
    if not has_levels(decoded):
        return []
    settling = Settling(decoded.model.emission, decoded.applied.inputs)
    if not settling.columns:
        return []
    is_small = len(settling.columns) * decoded.model.emission.lag <= _MOST_LAGS_FOR_INTERVALS
    emissions = [emission for _, emission in decoded.plausible] if is_small else [decoded.model.emission]
    levels = np.array([settling.levels(emission) for emission in emissions])
    names = [decoded.model.columns[column] for column in settling.columns[:most]]
    return [(f"{name} level", _cells(levels[:, :, n])) for n, name in enumerate(names)]


def _cells(levels: Floats) -> list[Cell]:
    """The cells of one column, from its ``levels`` as (plausible models, states)."""
    estimates, *draws = levels
    lowers, uppers = np.full((2, len(estimates)), np.nan)
    is_unsure = np.zeros(len(estimates), bool)
    if draws:
        is_unsure = np.isfinite(draws).mean(axis=0) < _LEAST_SETTLING
        for state in np.flatnonzero(~is_unsure).tolist():
            lowers[state], uppers[state] = np.nanquantile(levels[1:, state], [0.025, 0.975])
    cells = interval_cells(Quantity("level", estimates), lowers, uppers)
    for state, estimate in enumerate(estimates):
        if np.isnan(estimate):
            cells[state] = Cell("", "does not settle")
        elif is_unsure[state]:
            cells[state] = Cell(cells[state].text, "may not settle")
    return cells


class Settling:
    """The search for levels among the ``columns`` of numbers. Angles and symbols stay at their medians."""

    def __init__(self, emission: Emission, inputs: Inputs) -> None:
        self.columns = [c for c, own in enumerate(emission.domains) if own.alphabet is None and not own.circular]
        self._domains = [emission.domains[column] for column in self.columns]
        self._medians = np.nanquantile(inputs.values, 0.5, axis=0, method="lower")
        self._covariates = np.nanmean(inputs.mean_covariates, axis=0)
        means = np.nanmean(inputs.values, axis=0)
        self._start = self._straightened(means)
        self._spreads = np.ones(len(self.columns))
        for n, column in enumerate(self.columns):
            if self._domains[n].support == "real":
                self._spreads[n] = np.nanstd(inputs.values[:, column]) or 1.0

    def levels(self, emission: Emission) -> Floats:
        """(states, columns). A state whose rows wander or grow without end has NaN."""
        width = len(self.columns)
        points = np.tile(self._start, (len(emission), 1))
        with np.errstate(all="ignore"):  # a state that does not settle may overflow
            for _ in range(_MOST_ITERATIONS):
                following, slopes = self._linearised(emission, points)
                misses = following - points
                is_off = (abs(misses) > _TOLERANCE * self._spreads).any(axis=1)
                if not is_off.any():
                    break
                points = points + (np.linalg.pinv(np.eye(width) - slopes.sum(axis=1)) @ misses[:, :, None])[:, :, 0]
            settles = ~is_off & np.isfinite(misses).all(axis=1) & _is_stable(slopes)
            return np.where(settles[:, None], self._natural(points), np.nan)

    def _linearised(self, emission: Emission, points: Floats) -> tuple[Floats, Floats]:
        """The expected row after a past at these points, and its slopes as (states, lag, columns, earlier columns)."""
        count, width = points.shape
        lag = emission.lag
        nudges = _NUDGE * self._spreads
        shifts = np.vstack([np.zeros(lag * width), np.eye(lag * width)]).reshape(-1, lag, width) * nudges
        past = np.tile(self._medians, (count * len(shifts), lag, 1))
        past[:, :, self.columns] = self._natural(points[:, None, None] + shifts).reshape(-1, lag, width)
        rows = Inputs.plain(np.full(past[:, 0].shape, np.nan), past)._replace(
            mean_covariates=np.tile(self._covariates, (len(past), 1)),
            known_values=emission.typical_known_values(len(past)),
        )
        means = emission.mean(np.arange(count).repeat(len(shifts)), rows).real
        expected = self._straightened(means).reshape(count, len(shifts), width)
        slopes = (expected[:, 1:] - expected[:, :1]).reshape(count, lag, width, width).mT / nudges
        return expected[:, 0], np.where(np.isfinite(slopes), slopes, 0.0)

    def _straightened(self, rows: Floats) -> Floats:
        """The columns of numbers among whole rows, on scales without ends."""
        straight = np.empty((*rows.shape[:-1], len(self.columns)))
        for n, column in enumerate(self.columns):
            straight[..., n] = self._domains[n].straightened(rows[..., column])
        return straight

    def _natural(self, points: Floats) -> Floats:
        return np.stack([_unstraightened(domain, points[..., n]) for n, domain in enumerate(self._domains)], axis=-1)


def _unstraightened(domain: Domain, values: Floats) -> Floats:
    if domain.support == "positive":
        return np.exp(values)
    if domain.support == "unit":
        return 1 / (1 + np.exp(-values))
    return np.expm1(values) if domain.support == "count" else values


def _is_stable(slopes: Floats) -> np.ndarray:
    """Whether a small disturbance dies away in each state, by the eigenvalues of its companion matrix."""
    count, lag, width, _ = slopes.shape
    companions = np.tile(np.eye(lag * width, k=-width), (count, 1, 1))
    companions[:, :width] = slopes.transpose(0, 2, 1, 3).reshape(count, width, -1)
    return np.asarray(abs(np.linalg.eigvals(companions)).max(axis=1) < 1 - _TOLERANCE)
