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

TABULATED_FROM = 20_000  # rows, beyond which quantiles may be read from a table
TABLE_POINTS = 2048  # that table's points per state, which give a quantile to 1e-5 of its spread
WIDENING = 16.0  # the factor by which the steps grow, until a bracket holds its quantile
MOST_SEARCH_STEPS = 1500  # enough to halve the whole range of doubles
PROBABILITY_ROUNDING = 1e-12
CLOSE_ENOUGH = 1e-11  # the miss on the normal scale at which the search for a quantile ends


class Band(NamedTuple):
    """Means and the ends of intervals, (rows, columns) each.

    An angle's interval runs anticlockwise from ``lower``, and may cross pi.
    """

    mean: Floats
    lower: Floats
    upper: Floats


def tails_of(level: float) -> tuple[float, float]:
    """The probabilities below the two ends of a central interval of this level."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, not {level!r}.")
    return (1 - level) / 2, (1 + level) / 2


@kernel
def _invert(grid: Floats, table: Floats, weights: Floats, wanted: float, out: Floats) -> None:
    """Where each row's mixture of the ``table`` (grid, states) reaches ``wanted``, by bisection and a straight line."""
    for r in range(len(weights)):
        low = 0
        high = len(grid) - 1
        below = 0.0
        above = 1.0
        while high - low > 1:
            middle = (low + high) // 2
            share = 0.0
            for j in range(table.shape[1]):
                share += weights[r, j] * table[middle, j]
            if share < wanted:
                low = middle
                below = share
            else:
                high = middle
                above = share
        out[r] = grid[low] + (grid[high] - grid[low]) * (wanted - below) / (above - below)


class Predictive:
    """For each row, a mixture of the states' distributions."""

    def __init__(self, emission: Emission, weights: Floats, inputs: Inputs) -> None:
        """``weights`` is (rows, emissions)."""
        self.emission = emission
        self.weights = weights
        self.inputs = inputs
        self._turns = turns_of(emission.domains)
        self._circular = ~np.isnan(self._turns)
        self._discrete = np.array([domain.discrete for domain in emission.domains])

    def cdf(self, values: Floats, rows: Integers | slice = slice(None)) -> Floats:
        """(rows, columns): each column's distribution function at ``values``, which has a line for each of ``rows``."""
        inputs = self.inputs.take(rows).with_values(values)
        weights = self.weights[rows]
        total = np.zeros(1)
        for state in range(len(self.emission)):
            total = total + weights[:, [state]] * self.emission.cdf(state, inputs)
        return total

    @cached_property
    def mean(self) -> Floats:
        """(rows, columns): the mean, which for an angle is the mean direction."""
        total = np.zeros(1)
        for state in range(len(self.emission)):
            states = np.full(self.inputs.n_rows, state, np.int64)
            total = total + self.weights[:, [state]] * self.emission.mean(states, self.inputs)
        return real_means(total, self._turns)

    def shares(self, column: int) -> Floats:
        """(symbols, rows): the probability of each symbol in this column."""
        table = self.emission.symbol_probabilities()[column]
        if not self.emission.covariate_means.size:
            return (self.weights @ table).T
        codes = np.arange(table.shape[1], dtype=float)
        below = [self.cdf(np.full(self.inputs.values.shape, code))[:, column] for code in codes]
        return np.diff(below, axis=0, prepend=0)

    @cached_property
    def _origins(self) -> Floats:
        """Where the distribution function counts from: for an angle, opposite its mean."""
        if not self._circular.any():
            return np.zeros(1)
        return self.cdf(self.mean - np.nan_to_num(self._turns) / 2) * self._circular

    def interval(self, tails: tuple[float, float]) -> Band:
        """The means, and the quantiles at these two probabilities."""
        if self.inputs.n_rows > TABULATED_FROM and self._is_same_in_every_row:
            return Band(self.mean, *self._from_tables(tails))
        ends = (self._quantile(tail + self._origins + np.zeros(self.mean.shape)) for tail in tails)
        return Band(self.mean, *(wrapped(end, self._turns) for end in ends))

    @property
    def _is_same_in_every_row(self) -> bool:
        """Whether each state has one smooth distribution."""
        inputs = self.inputs
        is_smooth = not any(d.discrete or d.circular or d.masses for d in self.emission.domains)
        varies = inputs.past.size or inputs.mean_covariates.size or not np.isnan(inputs.groups).all()
        return is_smooth and not (varies or inputs.known_values.dtype.names)

    def _from_tables(self, tails: tuple[float, float]) -> Floats:
        """(2, rows, columns): the intervals' ends, from tables of the states' distribution functions."""
        count = len(self.emission)
        first = self.inputs.take(np.zeros(len(self.emission) * TABLE_POINTS, np.int64))
        wanted = special().ndtr(np.tile(np.linspace(-6, 6, TABLE_POINTS), count))[:, None] + 0 * self.mean[0]
        each_state = Predictive(self.emission, np.eye(count).repeat(TABLE_POINTS, axis=0), first)
        grids = np.sort(each_state._quantile(wanted), axis=0)
        tables = np.stack([self.emission.cdf(j, first.with_values(grids)) for j in range(count)], axis=2)
        out = np.empty((2, self.emission.n_columns, len(self.weights)))
        weights = np.ascontiguousarray(self.weights)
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
        # The search runs on the normal scale, where a distribution function is nearly straight.
        target = _probit(wanted - self._origins)
        low_misses = _probit(under - self._origins) - target
        high_misses = _probit(over - self._origins) - target
        last_moved = np.zeros(low.shape)  # 1 where the last step moved the low end, and -1 for the high end
        origins = np.broadcast_to(self._origins, low.shape)
        rows = np.arange(len(low))
        for step in range(MOST_SEARCH_STEPS):
            resolution = np.where(self._discrete, 1, 4e-16 * abs(high[rows]))
            is_open = (high[rows] - low[rows] > resolution) & (self._discrete | (high_misses[rows] > CLOSE_ENOUGH))
            has_open_cell = is_open.any(axis=1)
            rows = rows[has_open_cell]
            if not len(rows):
                break
            is_open = is_open[has_open_cell]
            low_miss = low_misses[rows]
            high_miss = high_misses[rows]
            # Every fifth step bisects, in case false position stalls.
            share = 0.5 if step % 5 == 4 else _share_at_zero(low_miss, high_miss)
            middle = self._between(low[rows], high[rows], share)
            miss = _probit(self.cdf(middle, rows) - origins[rows]) - target[rows]
            moves_high = is_open & (miss >= -CLOSE_ENOUGH)
            moves_low = is_open & ~moves_high
            # Illinois: an end that stays twice in a row counts half, so that both ends close in.
            low_miss = np.where(moves_high & (last_moved[rows] < 0), low_miss / 2, low_miss)
            halved = np.maximum(high_miss / 2, 2 * CLOSE_ENOUGH)
            high_miss = np.where(moves_low & (last_moved[rows] > 0), halved, high_miss)
            low_misses[rows] = np.where(moves_low, miss, low_miss)
            high_misses[rows] = np.where(moves_high, miss, high_miss)
            low[rows] = np.where(moves_low, middle, low[rows])
            high[rows] = np.where(moves_high, middle, high[rows])
            last_moved[rows] = moves_low.astype(float) - moves_high
        return high

    def _between(self, low: Floats, high: Floats, share: Floats | float) -> Floats:
        """The values this share of the way from ``low`` to ``high``. A discrete one is whole, and is neither end."""
        middle = low + share * (high - low)
        return np.where(self._discrete, np.clip(np.floor(middle), low + 1, high - 1), middle)

    def _bracket(self, wanted: Floats, least: Floats, most: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Values either side of the quantile, and their distribution function."""
        locations = self.emission.locations()
        reach = np.where(self._circular, self._turns / 2, np.ptp(locations, axis=0) + 0.1 * abs(locations).max(axis=0))
        reach = np.where(reach > 0, reach, 1.0)
        low = high = np.where(self._discrete, np.round(self.mean), self.mean)
        too_high = too_low = np.ones(low.shape, bool)
        while (too_high | too_low).any():
            step = np.where(self._discrete, np.ceil(reach), reach)
            low = np.where(too_high, low - step, low)
            high = np.minimum(np.where(too_low, high + step, high), most)
            under = self.cdf(low)
            over = self.cdf(high)
            reach = reach * WIDENING
            too_high = (under >= wanted) & (reach < 1e300)
            too_low = (over < wanted - PROBABILITY_ROUNDING) & (reach < 1e300)
        return low, high, under, over

    def residuals(self, offsets: Integers) -> Floats:
        """Each cell's place in its distribution, on the normal scale: independent N(0, 1) if the model is right.

        A value with a mass gets a seeded random place within it, which later rows do not change.
        """
        values = self.inputs.values
        places = self.cdf(values)
        if any(domain.discrete or domain.masses for domain in self.emission.domains):
            age = ages(offsets)
            lengths = np.diff(offsets)
            width = values.shape[1]
            draws = np.random.default_rng(0).random((lengths.max(), width))[age]
            draws = (draws + np.random.default_rng(1).random((len(lengths), width)).repeat(lengths, axis=0)) % 1
            places -= draws * (places - self.cdf(np.nextafter(values, -np.inf)))
        places = np.where(self._circular, (places - self._origins) % 1, places)
        return np.where(np.isnan(values), np.nan, _probit(places))


def _share_at_zero(low_miss: Floats, high_miss: Floats) -> Floats:
    """The share of a bracket's width at which a straight line through the misses at its ends crosses 0."""
    with np.errstate(invalid="ignore"):
        return np.clip(np.nan_to_num(low_miss / (low_miss - high_miss), nan=0.5), 1e-9, 1 - 1e-9)


def real_means(means: np.ndarray, turns: Floats) -> Floats:
    """The means as real numbers: an angle's complex mean becomes its direction."""
    if not np.iscomplexobj(means):
        return means
    return np.where(np.isnan(turns), means.real, np.angle(means) * turns / RADIANS)


def by_name(
    predictive: Predictive, columns: Sequence[str], interval: Band | None, residuals: Floats | None = None
) -> dict[str, Floats]:
    """The columns of a table: for symbols their probabilities, and for numbers the interval."""
    table: dict[str, Floats] = {}
    for c, (column, domain) in enumerate(zip(columns, predictive.emission.domains, strict=True)):
        if domain.alphabet is not None:
            table |= {f"P({column} = {s})": p for s, p in zip(domain.alphabet, predictive.shares(c), strict=True)}
        elif interval is not None:
            table |= {f"{column}_{name}": values[:, c] for name, values in interval._asdict().items()}
        if residuals is not None:
            table[f"{column}_residual"] = residuals[:, c]
    return table


def has_numbers(emission: Emission) -> bool:
    """Whether any column holds numbers, and not symbols."""
    return any(domain.alphabet is None for domain in emission.domains)


def _probit(probabilities: Floats) -> Floats:
    return special().ndtri(np.clip(probabilities, 1e-15, 1 - 1e-15))
