"""A joint Student-t: a linear Gaussian whose whole covariance is scaled by a chance factor in each row.

A state's parameters end with the logarithm of its degrees of freedom. Its statistics are the Gaussian's, in which far
rows count less. Then come the plain weight, and the gradient and information of that logarithm.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import Inputs
from statewise.emissions.combinators.combination import Combination
from statewise.emissions.distributions.student_t import FEWEST_DF, MOST_DF
from statewise.emissions.family import special
from statewise.emissions.gaussian.linear import LinearGaussian
from statewise.emissions.protocols import has_gaps
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import EMPTY, Regularisation

FIRST_DF = 6.0
FLAT = 1e30  # times a covariance, under which no row is far


class JointStudent(Combination):
    def __init__(self, gaussian: LinearGaussian, df: Any = FIRST_DF) -> None:
        super().__init__([gaussian], [range(gaussian.n_columns)])
        self.name, self.closed_form, self._gaussian = "student-t-full", False, gaussian
        self.parameters = np.column_stack([gaussian.parameters, np.log(df) * np.ones(len(gaussian))])
        self.n_statistics += 3

    @property
    def gaussian(self) -> LinearGaussian:
        return self._gaussian.with_parameters(self.parameters[:, :-1].copy())

    @property
    def df(self) -> Floats:
        return np.exp(self.parameters[:, -1])

    def joined(self, parameters: Sequence[Floats]) -> Floats:
        """New states begin with the usual degrees of freedom."""
        return np.column_stack([*parameters, np.full(len(parameters[0]), np.median(self.parameters[:, -1]))])

    @property
    def own_counts(self) -> Integers:
        return super().own_counts + 1

    @property
    def n_features(self) -> int:
        return super().n_features + 1

    def features(self, inputs: Inputs) -> Floats:
        scored = ~np.isnan(inputs.values + self._gaussian.mean(np.zeros(inputs.n_rows, np.int64), inputs))
        return np.column_stack([super().features(inputs), scored.sum(axis=1)])

    def calls(self) -> Integers | None:
        return None

    def _distances(self, block: Floats) -> tuple[Floats, Floats]:
        """The Gaussian's log-densities at its means, which a flattened copy lays bare, and the squared distances."""
        own, flat = (self.gaussian.scaled(factor).log_densities(block[:-1]) for factor in (1.0, FLAT))
        peaks = flat + np.log(FLAT) / 2 * block[-1]
        return peaks, np.maximum(2 * (peaks - own), 0)

    def _by_count(self, function: Any, block: Floats) -> Floats:
        """function((df + cells) / 2) - function(df / 2), by state and row."""
        values = function((self.df[:, None] + np.arange(self.n_columns + 1)) / 2)
        return (values - values[:, :1]).take(block[-1].astype(np.int64), axis=1)

    def log_densities(self, block: Floats) -> Floats:
        (peaks, distances), df, cells = self._distances(block), self.df[:, None], block[-1]
        constant = self._by_count(special().gammaln, block) - cells / 2 * np.log(df / 2)
        return peaks + constant - (df + cells) / 2 * np.log1p(distances / df)

    def statistics(self, block: Floats, weights: Floats) -> Floats:
        distances, df, cells, weights = (
            self._distances(block)[1],
            self.df[:, None],
            block[-1],
            weights * (block[-1] > 0),
        )
        pulls = (df + cells) / (df + distances)
        scores = df / 2 * (self._by_count(special().digamma, block) - np.log1p(distances / df) + 1 - pulls)
        sums = self.gaussian.statistics(block[:-1], weights * pulls)
        if has_gaps(block):  # the variance that a missing cell adds does not count less
            doubled = self.gaussian.scaled(2.0)
            plain, wide = (own.statistics(block[:-1], weights) for own in (self.gaussian, doubled))
            sums += wide - plain - (doubled.statistics(block[:-1], weights * pulls) - sums)
        return np.column_stack([sums, *((weights * scores**n).sum(axis=1) for n in range(3))])

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        """Dividing by the lessened weights has the same optimum as by the plain ones, and keeps the floors."""
        gaussian, (gradient, information) = self.gaussian, statistics[:, -2:].T
        gaussian.m_step(statistics[:, :-3].copy(), regularisation)
        self.parameters[:, :-1] = gaussian.parameters
        step = regularisation.stride * np.clip(gradient / (information + EMPTY), -1, 1)
        self.parameters[:, -1] = np.clip(self.parameters[:, -1] + step, *np.log([FEWEST_DF, MOST_DF]))
        return 0.0

    def free(self) -> tuple[Floats, Floats]:
        values, units = super().free()
        return np.append(values, self.parameters[:, -1]), np.append(units, np.ones(len(self)))

    def with_free(self, values: Floats) -> Self:
        other = super().with_free(values)
        other.parameters[:, -1] = values[-len(self) :]
        return other

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        sums = np.column_stack([statistics[:, -3], statistics[:, 1:-3]])
        return np.append(self.gaussian.gradient(sums, regularisation), statistics[:, -2])

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        return special().stdtr(self.df[state], self.gaussian.standard_scores(state, inputs))

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        inputs = inputs._replace(past=np.where(np.isnan(inputs.past), self.locations()[states, None], inputs.past))
        means, factors = self.mean(states, inputs), np.sqrt(self.df[states] / rng.chisquare(self.df[states]))
        return means + (super().sample(states, inputs, rng) - means) * factors[:, None]

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        found = [
            own._replace(parameter="scale") if own.parameter == "sd" else own for own in super().quantities(columns)
        ]
        return [*found, Quantity("df", self.df, "log")]

    def to_plain(self) -> dict[str, Any]:
        return {"term": "student-t-full", "gaussian": self.gaussian.to_plain(), "df": self.df.tolist()}
