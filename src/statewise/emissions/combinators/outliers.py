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

FIRST_WEIGHT, LEAST_WEIGHT, MOST_WEIGHT = 0.01, 1e-9, 0.03


@kernel
def _mix(own: Floats, broad: Floats, weight: float, shares: Floats) -> None:
    """``own`` (states, rows) becomes the mixture's log-density, and ``shares`` the chance of an outlier."""
    log_usual, log_rare = math.log1p(-weight), math.log(weight)
    for j in range(len(own)):
        for r in range(0, own.shape[1], LANES):
            usual, rare = load(own, (j, r)) + log_usual, load(broad, (0, r)) + log_rare
            top = maximum(usual, rare)
            lesser = exp(where(at_most(usual, rare), usual, rare) - top)
            store(own, (j, r), top + log(1.0 + lesser))
            store(shares, (j, r), where(at_most(usual, rare), 1.0, lesser) / (1.0 + lesser))


class WithOutliers(Combination):
    """Its one term is the usual emission."""

    def __init__(self, usual: Emission, broad: Emission, weight: float = FIRST_WEIGHT) -> None:
        if len(broad) != 1 or broad.domains != usual.domains or not 0 < weight < 1:
            raise InputError("The outliers must be one distribution over the same columns, with a weight below 1.")
        super().__init__([usual], [range(usual.n_columns)])
        self._usual, self._broad, self._width = usual, broad, usual.parameters.shape[1]
        self.name, self.closed_form = f"{usual.name} with outliers", False
        self.noise_lag = usual.noise_lag
        self.n_statistics += broad.n_statistics + 2
        self.shared_count += broad.n_parameters + 1
        self.parameters = np.pad(usual.parameters, ((0, 0), (0, broad.parameters.shape[1] + 1)))
        self._set_outliers(broad, weight)

    def _set_outliers(self, broad: Emission, weight: float) -> None:
        self.parameters[:, self._width : -1], self.parameters[:, -1] = broad.parameters, weight

    def joined(self, parameters: Sequence[Floats]) -> Floats:
        (usual,) = parameters
        return np.hstack([usual, self.parameters[:1, self._width :].repeat(len(usual), axis=0)])

    @property
    def usual(self) -> Emission:
        return self._usual.with_parameters(self.parameters[:, : self._width].copy())

    @property
    def broad(self) -> Emission:
        return self._broad.with_parameters(self.parameters[:1, self._width : -1].copy())

    @property
    def weight(self) -> float:
        return float(self.parameters[0, -1])

    def by_history(self) -> Self:
        return type(self)(self.usual.by_history(), self.broad, self.weight)

    def _broad_statistics(self, statistics: Floats) -> Floats:
        return statistics[:1, self._usual.n_statistics : -2].copy()

    @property
    def n_features(self) -> int:
        return self._usual.n_features + self._broad.n_features + 1

    def features(self, inputs: Inputs) -> Floats:
        """A row that the usual distribution cannot score, for want of a lag, is no outlier either."""
        scored = ~np.isnan(self._usual.mean(np.zeros(inputs.n_rows, np.int64), inputs)) & ~np.isnan(inputs.values)
        broad = self._broad.features(Inputs.plain(np.where(scored, inputs.values, np.nan)))
        return np.column_stack([self._usual.features(inputs), broad, scored.any(axis=1)])

    def calls(self) -> Integers | None:
        return None

    def _mixed(self, block: Floats) -> tuple[Floats, Floats]:
        usual, broad = self._blocks(block)
        log_densities = self.usual.log_densities(usual)
        shares = np.empty(log_densities.shape)
        _mix(log_densities, self.broad.log_densities(broad), self.weight, shares)
        return log_densities, shares

    def _blocks(self, block: Floats) -> tuple[Floats, Floats]:
        return block[: self._usual.n_features], block[self._usual.n_features : self.n_features - 1]

    def log_densities(self, block: Floats) -> Floats:
        return self._mixed(block)[0]

    def statistics(self, block: Floats, weights: Floats) -> Floats:
        (usual, broad), scored = self._blocks(block), block[self.n_features - 1]
        outlying, out = weights * self._mixed(block)[1], np.zeros((len(self), self.n_statistics))
        by_row = outlying.sum(axis=0, keepdims=True)
        out[:, : self._usual.n_statistics] = self.usual.statistics(usual, weights - outlying)
        out[0, self._usual.n_statistics : -2] = self.broad.statistics(broad, by_row)
        out[0, -2:] = (by_row * scored).sum(), (weights.sum(axis=0) * scored).sum()
        return out

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        usual, broad, share = self.usual, self.broad, statistics[0, -2] / (statistics[0, -1] + 1e-100)
        log_prior = usual.m_step(statistics[:, : usual.n_statistics].copy(), regularisation)
        log_prior += broad.m_step(self._broad_statistics(statistics), _widened(regularisation))
        self.parameters[:, : self._width] = usual.parameters
        self._set_outliers(broad, min(max(share, LEAST_WEIGHT), MOST_WEIGHT))
        return log_prior

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        """The outliers begin as the rows farthest from the centre."""
        seeded = super().seeded(inputs, weights, regularisation, rng)
        scales, plain = regularisation.scales, Inputs.plain(inputs.values)
        numeric = [not (domain.circular or domain.alphabet) for domain in self.domains]
        distances = np.nan_to_num(abs(plain.values - scales.centres) / scales.spreads)[:, numeric].sum(axis=1)
        far = plain.take(distances >= np.quantile(distances, 1 - 2 * FIRST_WEIGHT))
        broad = self._broad.seeded(far, np.ones((1, far.n_rows)), _widened(regularisation), np.random.default_rng(0))
        seeded._set_outliers(broad, FIRST_WEIGHT)
        return seeded

    def free(self) -> tuple[Floats, Floats]:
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
        usual, broad = self.usual.sample(states, inputs, rng), self.broad.sample(0 * states, inputs, rng)
        return np.where(rng.random((len(states), 1)) < self.weight, broad, usual)

    def symbol_probabilities(self) -> dict[int, Floats]:
        broad, usual = self.broad.symbol_probabilities(), self.usual.symbol_probabilities()
        return {c: (1 - self.weight) * table + self.weight * broad[c] for c, table in usual.items()}

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        shared = [Quantity("share", np.array([self.weight]), "logit"), *self.broad.quantities(columns)]
        repeated = [quantity._replace(values=quantity.values.repeat(len(self)), part="outliers") for quantity in shared]
        return self.usual.quantities(columns) + repeated

    def to_plain(self) -> dict[str, Any]:
        parts = {"usual": self.usual.to_plain(), "broad": self.broad.to_plain()}
        return {"term": "outliers", **parts, "weight": self.weight}


def outlier_share(emission: Emission) -> float:
    """0 for an emission without outliers."""
    quantities = emission.quantities(placeholder_names(emission.n_columns))
    return next((float(q.values[0]) for q in quantities if q.part == "outliers" and q.parameter == "share"), 0.0)


def _widened(regularisation: Regularisation) -> Regularisation:
    """The broad distribution is at least as wide as the data, and rules out no symbol."""
    spreads = regularisation.scales.spreads
    scales = regularisation.scales._replace(floors=spreads**2, resolutions=2 * spreads)
    return regularisation._replace(scales=scales, smoothing=max(regularisation.smoothing, 0.01))
