"""The distribution of each row when its state is uncertain: means, intervals and residuals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from numbers import Real
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import RADIANS, turns_of
from statewise.data.inputs import Inputs, ages
from statewise.emissions.family import special
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.kernels.compiling import kernel
from statewise.parameters.links import wrapped

TABULATED_FROM, GRID = 20_000, 2048  # rows; and points per state, which give a quantile to 1e-5 of its spread
WIDENING = 16.0
MOST_STEPS = 1500  # enough to halve the whole range of doubles
ROUNDING = 1e-12  # of a probability


class Band(NamedTuple):
    """(rows, columns) each. An angle's interval runs anticlockwise from ``lower``, and may cross pi."""

    mean: Floats
    lower: Floats
    upper: Floats


def tails_of(level: float) -> tuple[float, float]:
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, not {level!r}.")
    return (1 - level) / 2, (1 + level) / 2


@kernel
def _invert(grid: Floats, table: Floats, weights: Floats, wanted: float, out: Floats) -> None:
    """Where each row's mixture of the ``table`` (grid, states) reaches ``wanted``, by bisection and a straight line."""
    for r in range(len(weights)):
        low, high, below, above = 0, len(grid) - 1, 0.0, 1.0
        while high - low > 1:
            middle, share = (low + high) // 2, 0.0
            for j in range(table.shape[1]):
                share += weights[r, j] * table[middle, j]
            if share < wanted:
                low, below = middle, share
            else:
                high, above = middle, share
        out[r] = grid[low] + (grid[high] - grid[low]) * (wanted - below) / (above - below)


class Predictive:
    def __init__(self, emission: Emission, weights: Floats, inputs: Inputs) -> None:
        """``weights`` is (rows, emissions)."""
        self.emission, self.weights, self.inputs = emission, weights, inputs
        self._turns = turns_of(emission.domains)
        self._circular = ~np.isnan(self._turns)
        self._discrete = np.array([domain.discrete for domain in emission.domains])

    def cdf(self, values: Floats, rows: Integers | slice = slice(None)) -> Floats:
        inputs, weights = self.inputs.take(rows).with_values(values), self.weights[rows]
        return sum((weights[:, [j]] * self.emission.cdf(j, inputs) for j in range(len(self.emission))), np.zeros(1))

    @cached_property
    def mean(self) -> Floats:
        states, count = np.zeros(self.inputs.n_rows, np.int64), len(self.emission)
        means = sum(
            (self.weights[:, [j]] * self.emission.mean(states + j, self.inputs) for j in range(count)), np.zeros(1)
        )
        return real_means(means, self._turns)

    def shares(self, column: int) -> Floats:
        """(symbols, rows)."""
        table = self.emission.symbol_probabilities()[column]
        if not self.emission.covariate_means.size:
            return (self.weights @ table).T
        below = [
            self.cdf(np.full(self.inputs.values.shape, code))[:, column] for code in np.arange(table.shape[1] * 1.0)
        ]
        return np.diff(below, axis=0, prepend=0)

    @cached_property
    def _origins(self) -> Floats:
        """Where the distribution function counts from: for an angle, opposite its mean."""
        return (
            self.cdf(self.mean - np.nan_to_num(self._turns) / 2) * self._circular
            if self._circular.any()
            else np.zeros(1)
        )

    def interval(self, tails: tuple[float, float]) -> Band:
        if self.inputs.n_rows > TABULATED_FROM and self._is_same_in_every_row:
            return Band(self.mean, *self._from_tables(tails))
        ends = (self._quantile(tail + self._origins + np.zeros(self.mean.shape)) for tail in tails)
        return Band(self.mean, *(wrapped(end, self._turns) for end in ends))

    @property
    def _is_same_in_every_row(self) -> bool:
        """Whether each state has one smooth distribution."""
        inputs, is_smooth = self.inputs, not any(d.discrete or d.circular or d.masses for d in self.emission.domains)
        varies = inputs.past.size or inputs.mean_covariates.size or not np.isnan(inputs.groups).all()
        return is_smooth and not (varies or inputs.known_values.dtype.names)

    def _from_tables(self, tails: tuple[float, float]) -> Floats:
        """The states' distribution functions are worked out once, at many quantiles of each."""
        count, first = len(self.emission), self.inputs.take(np.zeros(len(self.emission) * GRID, np.int64))
        wanted = special().ndtr(np.tile(np.linspace(-6, 6, GRID), count))[:, None] + 0 * self.mean[0]
        grids = np.sort(Predictive(self.emission, np.eye(count).repeat(GRID, axis=0), first)._quantile(wanted), axis=0)
        tables = np.stack([self.emission.cdf(j, first.with_values(grids)) for j in range(count)], axis=2)
        out, weights = np.empty((2, self.emission.n_columns, len(self.weights))), np.ascontiguousarray(self.weights)
        for (end, tail), c in product(enumerate(tails), range(self.emission.n_columns)):
            _invert(grids[:, c].copy(), tables[:, c].copy(), weights, tail, out[end, c])
        return out.swapaxes(1, 2)

    def _quantile(self, wanted: Floats) -> Floats:
        """The smallest value whose distribution function reaches ``wanted``, by false position within a bracket."""
        least, most = np.transpose([domain.range for domain in self.emission.domains])
        low, high, under, over = self._bracket(wanted, least, most)
        # Where an end of the range has a mass, the answer may be that end.
        high = np.where((self.cdf(np.maximum(low, least)) >= wanted) & ~self._discrete & (low < least), least, high)
        low = np.where(self._discrete, low, np.maximum(low, least))
        target, kept = _probit(wanted - self._origins), np.zeros(low.shape)
        below, above = _probit(under - self._origins) - target, _probit(over - self._origins) - target
        origins, rows = np.broadcast_to(self._origins, low.shape), np.arange(len(low))
        for step in range(MOST_STEPS):
            room = np.where(self._discrete, 1, 4e-16 * abs(high[rows]))
            open_ = (high[rows] - low[rows] > room) & (self._discrete | (above[rows] > 1e-11))
            if not len(rows := rows[(some := open_.any(axis=1))]):
                break
            a, b, fa, fb, open_ = low[rows], high[rows], below[rows], above[rows], open_[some]
            with np.errstate(invalid="ignore"):
                share = np.clip(np.nan_to_num(fa / (fa - fb), nan=0.5), 1e-9, 1 - 1e-9) if step % 5 < 4 else 0.5
            middle = a + share * (b - a)
            middle = np.where(self._discrete, np.clip(np.floor(middle), a + 1, b - 1), middle)
            miss = _probit(self.cdf(middle, rows) - origins[rows]) - target[rows]
            reached, missed = open_ & (miss >= -1e-11), open_ & ~(miss >= -1e-11)
            # Illinois: an end that stays twice in a row counts half, so that both ends close in.
            below[rows] = np.where(missed, miss, np.where(reached & (kept[rows] < 0), fa / 2, fa))
            above[rows] = np.where(reached, miss, np.where(missed & (kept[rows] > 0), np.maximum(fb / 2, 2e-11), fb))
            low[rows], high[rows] = np.where(missed, middle, a), np.where(reached, middle, b)
            kept[rows] = missed * 1.0 - reached
        return high

    def _bracket(self, wanted: Floats, least: Floats, most: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Values either side of the quantile, and their distribution function."""
        locations = self.emission.locations()
        reach = np.where(self._circular, self._turns / 2, np.ptp(locations, axis=0) + 0.1 * abs(locations).max(axis=0))
        reach = np.where(reach > 0, reach, 1.0)
        low = high = np.where(self._discrete, np.round(self.mean), self.mean)
        too_high = too_low = np.ones(low.shape, bool)
        while (too_high | too_low).any():
            step = np.where(self._discrete, np.ceil(reach), reach)
            low, high = np.where(too_high, low - step, low), np.minimum(np.where(too_low, high + step, high), most)
            under, over, reach = self.cdf(low), self.cdf(high), reach * WIDENING
            too_high, too_low = (under >= wanted) & (reach < 1e300), (over < wanted - ROUNDING) & (reach < 1e300)
        return low, high, under, over

    def residuals(self, offsets: Integers) -> Floats:
        """Each cell's place in its distribution, on the normal scale: independent N(0, 1) if the model is right.

        A value with a mass gets a seeded random place within it, which later rows do not change.
        """
        values = self.inputs.values
        places = self.cdf(values)
        if any(domain.discrete or domain.masses for domain in self.emission.domains):
            age, lengths, width = ages(offsets), np.diff(offsets), values.shape[1]
            draws = np.random.default_rng(0).random((lengths.max(), width))[age]
            draws = (draws + np.random.default_rng(1).random((len(lengths), width)).repeat(lengths, axis=0)) % 1
            places -= draws * (places - self.cdf(np.nextafter(values, -np.inf)))
        places = np.where(self._circular, (places - self._origins) % 1, places)
        return np.where(np.isnan(values), np.nan, _probit(places))


def real_means(means: np.ndarray, turns: Floats) -> Floats:
    """An angle's complex mean as its direction."""
    return np.where(np.isnan(turns), means.real, np.angle(means) * turns / RADIANS) if np.iscomplexobj(means) else means


def by_name(
    predictive: Predictive, columns: Sequence[str], interval: Band | None, residuals: Floats | None = None
) -> dict[str, Floats]:
    """The columns of a table: for symbols their probabilities, and for numbers the interval."""
    table = dict[str, Floats]()
    for c, (column, domain) in enumerate(zip(columns, predictive.emission.domains, strict=True)):
        if domain.alphabet is not None:
            table |= {f"P({column} = {s})": p for s, p in zip(domain.alphabet, predictive.shares(c), strict=True)}
        elif interval is not None:
            table |= {f"{column}_{name}": values[:, c] for name, values in interval._asdict().items()}
        if residuals is not None:
            table[f"{column}_residual"] = residuals[:, c]
    return table


def has_numbers(emission: Emission) -> bool:
    return any(domain.alphabet is None for domain in emission.domains)


def _probit(probabilities: Floats) -> Floats:
    return special().ndtri(np.clip(probabilities, 1e-15, 1 - 1e-15))
