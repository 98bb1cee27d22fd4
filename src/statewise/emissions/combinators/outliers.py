"""An emission whose rows come, rarely, from one broad distribution that all states share.

Every state's parameters end with a copy of the broad distribution's, and of its weight. The first state's
statistics end with the broad distribution's, the weight of the outliers, and that of all rows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import Inputs
from statewise.data.sequences import placeholder_names
from statewise.emissions.combinators.combination import Combination
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.kernels.compiling import kernel
from statewise.kernels.vectors import LANES, at_most, exp, load, log, maximum, store, where
from statewise.parameters.links import LINKS
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation

# The outliers' share of the rows: where a fit starts, and its bounds. These are conventions for "rarely".
FIRST_WEIGHT = 0.01
LEAST_OUTLIER_WEIGHT = 1e-9
MOST_OUTLIER_WEIGHT = 0.03


@kernel
def _mix(own: Floats, broad: Floats, weight: float, shares: Floats) -> None:
    """Turn ``own`` (states, rows) into the mixture's log-density, and fill ``shares`` with the chance of an outlier."""
    log_usual = math.log1p(-weight)
    log_rare = math.log(weight)
    for j in range(len(own)):
        for r in range(0, own.shape[1], LANES):
            usual = load(own, (j, r)) + log_usual
            rare = load(broad, (0, r)) + log_rare
            top = maximum(usual, rare)
            lesser = exp(where(at_most(usual, rare), usual, rare) - top)
            store(own, (j, r), top + log(1.0 + lesser))
            store(shares, (j, r), where(at_most(usual, rare), 1.0, lesser) / (1.0 + lesser))


class WithOutliers(Combination):
    """The mixture of a usual emission, which is its one term, and a broad distribution of small ``weight``."""

    def __init__(self, usual: Emission, broad: Emission, weight: float = FIRST_WEIGHT) -> None:
        if len(broad) != 1 or broad.domains != usual.domains or not 0 < weight < 1:
            raise InputError("The outliers must be one distribution over the same columns, with a weight below 1.")
        super().__init__([usual], [range(usual.n_columns)])
        self._usual = usual
        self._broad = broad
        self._width = usual.parameters.shape[1]
        self.name = f"{usual.name} with outliers"
        self.closed_form = False
        self.noise_lag = usual.noise_lag
        self.n_statistics += broad.n_statistics + 2
        self.shared_count += broad.n_parameters + 1
        self.parameters = np.pad(usual.parameters, ((0, 0), (0, broad.parameters.shape[1] + 1)))
        self._set_outliers(broad, weight)

    def _set_outliers(self, broad: Emission, weight: float) -> None:
        self.parameters[:, self._width : -1] = broad.parameters
        self.parameters[:, -1] = weight

    def joined(self, parameters: Sequence[Floats]) -> Floats:
        """Whole rows of parameters: the usual emission's, and then those of the outliers as they are."""
        (usual,) = parameters
        return np.hstack([usual, self.parameters[:1, self._width :].repeat(len(usual), axis=0)])

    @property
    def usual(self) -> Emission:
        """A copy of the usual emission, which holds the present parameters."""
        return self._usual.with_parameters(self.parameters[:, : self._width].copy())

    @property
    def broad(self) -> Emission:
        """A copy of the outliers' distribution, as an emission of one state."""
        return self._broad.with_parameters(self.parameters[:1, self._width : -1].copy())

    @property
    def weight(self) -> float:
        """The probability that a row is an outlier."""
        return float(self.parameters[0, -1])

    def by_history(self) -> Self:
        return type(self)(self.usual.by_history(), self.broad, self.weight)

    def _broad_statistics(self, statistics: Floats) -> Floats:
        return statistics[:1, self._usual.n_statistics : -2].copy()

    @property
    def n_features(self) -> int:
        return self._usual.n_features + self._broad.n_features + 1

    def features(self, inputs: Inputs) -> Floats:
        """The usual emission's features, the broad one's, and whether each row is scored.

        A row that the usual distribution cannot score, for want of a lag, is no outlier either.
        """
        scored = ~np.isnan(self._usual.mean(np.zeros(inputs.n_rows, np.int64), inputs)) & ~np.isnan(inputs.values)
        broad = self._broad.features(Inputs.plain(np.where(scored, inputs.values, np.nan)))
        return np.column_stack([self._usual.features(inputs), broad, scored.any(axis=1)])

    def calls(self) -> Integers | None:
        """None, since the mixture is not a sum of the terms' log-densities."""
        return None

    def _mixed(self, block: Floats) -> tuple[Floats, Floats]:
        """The mixture's log-densities, and the chance that a row is an outlier. Both are (states, rows)."""
        usual, broad = self._blocks(block)
        log_densities = self.usual.log_densities(usual)
        shares = np.empty(log_densities.shape)
        _mix(log_densities, self.broad.log_densities(broad), self.weight, shares)
        return log_densities, shares

    def _blocks(self, block: Floats) -> tuple[Floats, Floats]:
        """The parts of a block that the usual emission and the broad one read."""
        return block[: self._usual.n_features], block[self._usual.n_features : self.n_features - 1]

    def log_densities(self, block: Floats) -> Floats:
        return self._mixed(block)[0]

    def statistics(self, block: Floats, weights: Floats) -> Floats:
        usual, broad = self._blocks(block)
        scored = block[self.n_features - 1]
        outlying = weights * self._mixed(block)[1]
        out = np.zeros((len(self), self.n_statistics))
        by_row = outlying.sum(axis=0, keepdims=True)
        out[:, : self._usual.n_statistics] = self.usual.statistics(usual, weights - outlying)
        out[0, self._usual.n_statistics : -2] = self.broad.statistics(broad, by_row)
        out[0, -2:] = (by_row * scored).sum(), (weights.sum(axis=0) * scored).sum()
        return out

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        usual = self.usual
        broad = self.broad
        share = statistics[0, -2] / (statistics[0, -1] + 1e-100)
        log_prior = usual.m_step(statistics[:, : usual.n_statistics].copy(), regularisation)
        log_prior += broad.m_step(self._broad_statistics(statistics), _widened(regularisation))
        self.parameters[:, : self._width] = usual.parameters
        self._set_outliers(broad, min(max(share, LEAST_OUTLIER_WEIGHT), MOST_OUTLIER_WEIGHT))
        return log_prior

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        """A state for each row of ``weights``. The outliers begin as the rows farthest from the centre."""
        seeded = super().seeded(inputs, weights, regularisation, rng)
        scales = regularisation.scales
        plain = Inputs.plain(inputs.values)
        numeric = [not (domain.circular or domain.alphabet) for domain in self.domains]
        distances = np.nan_to_num(abs(plain.values - scales.centres) / scales.spreads)[:, numeric].sum(axis=1)
        far = plain.take(distances >= np.quantile(distances, 1 - 2 * FIRST_WEIGHT))
        broad = self._broad.seeded(far, np.ones((1, far.n_rows)), _widened(regularisation), np.random.default_rng(0))
        seeded._set_outliers(broad, FIRST_WEIGHT)
        return seeded

    def free(self) -> tuple[Floats, Floats]:
        """The free values of both distributions and then the weight's log-odds, with their units."""
        values, units = zip(self.usual.free(), self.broad.free(), strict=True)
        return np.hstack([*values, LINKS["logit"].forward(self.weight)]), np.hstack([*units, 1.0])

    def with_free(self, values: Floats) -> Self:
        own, shared = np.split(values[:-1], [len(self.usual.free()[0])])
        other = super().with_free(own)
        other._set_outliers(self.broad.with_free(shared), float(LINKS["logit"].inverse(values[-1])))
        return other

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        broad = self.broad.gradient(self._broad_statistics(statistics), _widened(regularisation))
        by_weight = statistics[0, -2] - self.weight * statistics[0, -1]
        return np.hstack([super().gradient(statistics, regularisation), broad, by_weight])

    def mean(self, states: Integers, inputs: Inputs) -> np.ndarray:
        broad = self.broad.mean(np.zeros(1, np.int64), Inputs.plain(inputs.values[:1]))
        return (1 - self.weight) * self.usual.mean(states, inputs) + self.weight * broad

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        broad = self.broad.cdf(0, Inputs.plain(inputs.values))
        return (1 - self.weight) * self.usual.cdf(state, inputs) + self.weight * broad

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        usual = self.usual.sample(states, inputs, rng)
        broad = self.broad.sample(np.zeros_like(states), inputs, rng)
        return np.where(rng.random((len(states), 1)) < self.weight, broad, usual)

    def symbol_probabilities(self) -> dict[int, Floats]:
        broad = self.broad.symbol_probabilities()
        usual = self.usual.symbol_probabilities()
        return {c: (1 - self.weight) * table + self.weight * broad[c] for c, table in usual.items()}

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        shared = [Quantity("share", np.array([self.weight]), "logit"), *self.broad.quantities(columns)]
        repeated = [quantity._replace(values=quantity.values.repeat(len(self)), part="outliers") for quantity in shared]
        return self.usual.quantities(columns) + repeated

    def to_plain(self) -> dict[str, Any]:
        parts = {"usual": self.usual.to_plain(), "broad": self.broad.to_plain()}
        return {"term": "outliers", **parts, "weight": self.weight}


def outlier_share(emission: Emission) -> float:
    """The probability that a row is an outlier, which is 0 for an emission without outliers."""
    for quantity in emission.quantities(placeholder_names(emission.n_columns)):
        if quantity.part == "outliers" and quantity.parameter == "share":
            return float(quantity.values[0])
    return 0.0


def _widened(regularisation: Regularisation) -> Regularisation:
    """The regularisation that keeps the broad distribution as wide as the data, and lets it rule out no symbol."""
    spreads = regularisation.scales.spreads
    scales = regularisation.scales._replace(floors=spreads**2, resolutions=2 * spreads)
    return regularisation._replace(scales=scales, smoothing=max(regularisation.smoothing, 0.01))
