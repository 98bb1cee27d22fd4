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
from statewise.data.scales import Scales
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


class WithOutliers(Emission):
    closed_form = False

    def __init__(self, usual: Emission, broad: Emission, weight: float = FIRST_WEIGHT) -> None:
        if len(broad) != 1 or broad.domains != usual.domains or not 0 < weight < 1:
            raise InputError("The outliers must be one distribution over the same columns, with a weight below 1.")
        self._usual, self._broad, self._width = usual, broad, usual.parameters.shape[1]
        self.name, self.domains, self.lag = f"{usual.name} with outliers", usual.domains, usual.lag
        self.linear, self.rows_tell_states = usual.linear, usual.rows_tell_states
        self.covariate_means = usual.covariate_means
        self.n_statistics = usual.n_statistics + broad.n_statistics + 2
        self.parameters = self._joined(usual.parameters, broad, weight)

    @staticmethod
    def _joined(usual: Floats, broad: Emission, weight: float) -> Floats:
        return np.hstack([usual, np.append(broad.parameters, weight)[None].repeat(len(usual), axis=0)])

    @property
    def usual(self) -> Emission:
        return self._usual.with_parameters(self.parameters[:, : self._width].copy())

    @property
    def broad(self) -> Emission:
        return self._broad.with_parameters(self.parameters[:1, self._width : -1].copy())

    @property
    def weight(self) -> float:
        return float(self.parameters[0, -1])

    outlier_share = weight

    def _divided(self, statistics: Floats) -> tuple[Floats, Floats]:
        edge = self._usual.n_statistics
        return statistics[:, :edge].copy(), statistics[:1, edge:-2].copy()

    @property
    def own_counts(self) -> Integers:
        return self.usual.own_counts

    @property
    def shared_count(self) -> int:
        return self._usual.shared_count + self._broad.n_parameters + 1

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

    def log_shrinkage(self, statistics: Floats) -> float:
        return self.usual.log_shrinkage(self._divided(statistics)[0])

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        usual, broad, (own, shared) = self.usual, self.broad, self._divided(statistics)
        log_prior = usual.m_step(own, regularisation) + broad.m_step(shared, _widened(regularisation))
        weight = min(max(statistics[0, -2] / (statistics[0, -1] + 1e-100), LEAST_WEIGHT), MOST_WEIGHT)
        self.parameters[:, : self._width], self.parameters[:, self._width : -1] = usual.parameters, broad.parameters
        self.parameters[:, -1] = weight
        return log_prior

    def at_floor(self, scales: Scales) -> np.ndarray:
        return self.usual.at_floor(scales)

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        return self._usual.signatures(inputs, scales, attempt)

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        return self.around(self.usual.seeded(inputs, weights, regularisation, rng), inputs, regularisation)

    def around(self, usual: Emission, inputs: Inputs, regularisation: Regularisation) -> Self:
        """These usual states, with outliers that begin as the rows farthest from the centre."""
        scales, plain = regularisation.scales, Inputs.plain(inputs.values)
        numeric = [not (domain.circular or domain.alphabet) for domain in self.domains]
        distances = np.nan_to_num(abs(plain.values - scales.centres) / scales.spreads)[:, numeric].sum(axis=1)
        far = plain.take(distances >= np.quantile(distances, 1 - 2 * FIRST_WEIGHT))
        broad = self._broad.seeded(far, np.ones((1, far.n_rows)), _widened(regularisation), np.random.default_rng(0))
        return self.with_parameters(self._joined(usual.parameters, broad, FIRST_WEIGHT))

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        return self._joined(
            self.usual.split(state, self._divided(statistics)[0], rng, attempt), self.broad, self.weight
        )

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        parameters, gains = self.usual.merge(self._divided(statistics)[0], first, second, regularisation)
        return self._joined(parameters, self.broad, self.weight), gains

    def free(self) -> tuple[Floats, Floats]:
        values, units = zip(self.usual.free(), self.broad.free(), strict=True)
        return np.hstack([*values, LINKS["logit"].forward(self.weight)]), np.hstack([*units, 1.0])

    def with_free(self, values: Floats) -> Self:
        own, shared = np.split(values[:-1], [len(self.usual.free()[0])])
        weight = float(LINKS["logit"].inverse(values[-1]))
        return self.with_parameters(
            self._joined(self.usual.with_free(own).parameters, self.broad.with_free(shared), weight)
        )

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        own, shared = self._divided(statistics)
        parts = self.usual.gradient(own, regularisation), self.broad.gradient(shared, _widened(regularisation))
        return np.hstack([*parts, statistics[0, -2] - self.weight * statistics[0, -1]])

    def locations(self) -> Floats:
        return self.usual.locations()

    def mean(self, states: Integers, inputs: Inputs) -> np.ndarray:
        broad = self.broad.mean(np.zeros(1, np.int64), Inputs.plain(inputs.values[:1]))
        return (1 - self.weight) * self.usual.mean(states, inputs) + self.weight * broad

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        broad = self.broad.cdf(0, Inputs.plain(inputs.values))
        return (1 - self.weight) * self.usual.cdf(state, inputs) + self.weight * broad

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        usual, broad = self.usual.sample(states, inputs, rng), self.broad.sample(0 * states, inputs, rng)
        return np.where(rng.random((len(states), 1)) < self.weight, broad, usual)

    def redrawn(self, rng: np.random.Generator) -> Self:
        return self.with_parameters(self._joined(self.usual.redrawn(rng).parameters, self.broad, self.weight))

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


def _widened(regularisation: Regularisation) -> Regularisation:
    """The broad distribution is at least as wide as the data, and rules out no symbol."""
    spreads = regularisation.scales.spreads
    scales = regularisation.scales._replace(floors=spreads**2, resolutions=2 * spreads)
    return regularisation._replace(scales=scales, smoothing=max(regularisation.smoothing, 0.01))
