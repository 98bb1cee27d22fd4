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

FIRST_DF = 6.0  # the degrees of freedom from which a fit starts
FLATTENING = 1e30  # a factor on a covariance, under which no row is far from the mean


class JointStudent(Combination):
    """The emission of several columns that follow one multivariate t. Its one term is the linear Gaussian."""

    def __init__(self, gaussian: LinearGaussian, df: Any = FIRST_DF) -> None:
        super().__init__([gaussian], [range(gaussian.n_columns)])
        self.name = "student-t-full"
        self.closed_form = False
        self._gaussian = gaussian
        self.parameters = np.column_stack([gaussian.parameters, np.log(df) * np.ones(len(gaussian))])
        self.n_statistics += 3

    @property
    def gaussian(self) -> LinearGaussian:
        """A copy of the linear Gaussian, which holds the present parameters."""
        return self._gaussian.with_parameters(self.parameters[:, :-1].copy())

    @property
    def df(self) -> Floats:
        """Each state's degrees of freedom."""
        return np.exp(self.parameters[:, -1])

    def joined(self, parameters: Sequence[Floats]) -> Floats:
        """Whole rows of parameters from the Gaussian's. They begin with the median degrees of freedom."""
        return np.column_stack([*parameters, np.full(len(parameters[0]), np.median(self.parameters[:, -1]))])

    @property
    def own_counts(self) -> Integers:
        return super().own_counts + 1

    @property
    def n_features(self) -> int:
        return super().n_features + 1

    def features(self, inputs: Inputs) -> Floats:
        """The Gaussian's features, and then the number of cells that each row has scored."""
        scored = ~np.isnan(inputs.values + self._gaussian.mean(np.zeros(inputs.n_rows, np.int64), inputs))
        return np.column_stack([super().features(inputs), scored.sum(axis=1)])

    def calls(self) -> Integers | None:
        """None, since no kernel computes these densities."""
        return None

    def _distances(self, block: Floats) -> tuple[Floats, Floats]:
        """The Gaussian's log-densities at its means, which a flattened copy lays bare, and the squared distances."""
        own = self.gaussian.scaled(1.0).log_densities(block[:-1])
        flat = self.gaussian.scaled(FLATTENING).log_densities(block[:-1])
        peaks = flat + np.log(FLATTENING) / 2 * block[-1]
        return peaks, np.maximum(2 * (peaks - own), 0)

    def _by_count(self, function: Any, block: Floats) -> Floats:
        """The difference function((df + cells) / 2) - function(df / 2), by state and row."""
        values = function((self.df[:, None] + np.arange(self.n_columns + 1)) / 2)
        return (values - values[:, :1]).take(block[-1].astype(np.int64), axis=1)

    def log_densities(self, block: Floats) -> Floats:
        peaks, distances = self._distances(block)
        df = self.df[:, None]
        cells = block[-1]
        constant = self._by_count(special().gammaln, block) - cells / 2 * np.log(df / 2)
        return peaks + constant - (df + cells) / 2 * np.log1p(distances / df)

    def statistics(self, block: Floats, weights: Floats) -> Floats:
        distances = self._distances(block)[1]
        df = self.df[:, None]
        cells = block[-1]
        weights = weights * (block[-1] > 0)
        pulls = (df + cells) / (df + distances)
        scores = df / 2 * (self._by_count(special().digamma, block) - np.log1p(distances / df) + 1 - pulls)
        sums = self.gaussian.statistics(block[:-1], weights * pulls)
        if has_gaps(block):  # the variance that a missing cell adds does not count less
            doubled = self.gaussian.scaled(2.0)
            plain = self.gaussian.statistics(block[:-1], weights)
            wide = doubled.statistics(block[:-1], weights)
            sums += wide - plain - (doubled.statistics(block[:-1], weights * pulls) - sums)
        gradient = (weights * scores).sum(axis=1)
        information = (weights * scores**2).sum(axis=1)
        return np.column_stack([sums, weights.sum(axis=1), gradient, information])

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        """The Gaussian's M-step, and a step of scoring for the degrees of freedom.

        Dividing by the lessened weights has the same optimum as by the plain ones, and keeps the floors.
        """
        gaussian = self.gaussian
        gradient, information = statistics[:, -2:].T
        gaussian.m_step(statistics[:, :-3].copy(), regularisation)
        self.parameters[:, :-1] = gaussian.parameters
        step = regularisation.stride * np.clip(gradient / (information + EMPTY), -1, 1)
        self.parameters[:, -1] = np.clip(self.parameters[:, -1] + step, *np.log([FEWEST_DF, MOST_DF]))
        return 0.0

    def free(self) -> tuple[Floats, Floats]:
        """The Gaussian's free values and then the logarithms of the degrees of freedom, with their units."""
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
        means = self.mean(states, inputs)
        factors = np.sqrt(self.df[states] / rng.chisquare(self.df[states]))
        return means + (super().sample(states, inputs, rng) - means) * factors[:, None]

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        found = [
            own._replace(parameter="scale") if own.parameter == "sd" else own for own in super().quantities(columns)
        ]
        return [*found, Quantity("df", self.df, "log")]

    def to_plain(self) -> dict[str, Any]:
        return {"term": "student-t-full", "gaussian": self.gaussian.to_plain(), "df": self.df.tolist()}
