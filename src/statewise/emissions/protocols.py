"""The protocol of an emission: the distributions of all states, over one or more columns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs, shifted
from statewise.data.scales import Scales
from statewise.data.sequences import placeholder_names
from statewise.kernels import terms
from statewise.kernels.compiling import Callback
from statewise.kernels.vectors import WIDE
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation


class Emission(ABC):
    """Each state has one row of ``parameters`` and one row of statistics, laid out as the kernels want, so
    dropping, copying and reordering states is the same for all families.

    Users see ``name``, ``describe`` and a family's own arrays. A ``block`` is features by rows, padded.
    """

    name: str
    domains: tuple[Domain, ...]  # one per column
    parameters: Floats
    n_statistics: int
    n_codes = 0  # if the one feature is a whole number below this, densities are looked up in a table
    lag = 0
    covariate_means: Floats = np.empty(0)  # in training, of the covariates that the mean depends on
    closed_form = True  # the M-step cannot overshoot
    linear = True  # the mean is a linear function of the past
    rows_tell_states = True  # False where start values must look at a row's neighbours too
    state_names: tuple[Any, ...] = ()  # of the states that the data names
    hidden = True  # False if the data is the states themselves
    callbacks: ClassVar[tuple[Callback, Callback]]  # for log-densities and for statistics

    def __len__(self) -> int:
        return len(self.parameters)

    def __repr__(self) -> str:
        return f"{self.name} emission\n{self.describe()}"

    def describe(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """One row per state, with its parameters in the data's units."""
        quantities = self.quantities(columns or placeholder_names(self.n_columns))
        return pd.DataFrame({q.name: q.values for q in quantities}, index=range(len(self))).rename_axis("state")

    @abstractmethod
    def quantities(self, columns: Sequence[str]) -> list[Quantity]: ...

    @abstractmethod
    def to_plain(self) -> dict[str, Any]: ...

    @property
    def n_columns(self) -> int:
        return len(self.domains)

    @property
    @abstractmethod
    def own_counts(self) -> Integers:
        """How many free parameters each state has to itself."""

    @property
    def shared_count(self) -> int:
        return 0

    @property
    def n_parameters(self) -> int:
        return int(self.own_counts.sum()) + self.shared_count

    @property
    def outlier_share(self) -> float:
        return 0.0

    @property
    def labels(self) -> Integers:
        """Each state's place among ``state_names``, or -1."""
        return np.full(len(self), -1)

    def with_parameters(self, parameters: Floats) -> Self:
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, parameters=parameters)
        return other

    def take(self, states: Any) -> Self:
        return self.with_parameters(self.parameters.take(states, axis=0))

    def copy(self) -> Self:
        return self.with_parameters(self.parameters.copy())

    # The E-step

    @property
    def n_features(self) -> int:
        return self.n_columns

    def features(self, inputs: Inputs) -> Floats:
        """What the kernels read: (rows, n_features)."""
        return inputs.values

    def calls(self) -> Integers | None:
        """The table of `kernels.terms`, or None if the next two methods are overridden instead."""
        addresses = [callback.address for callback in self.callbacks]
        return np.array([[*addresses, 0, self.n_features, 0, self.parameters.shape[1], 0, self.n_statistics]])

    def log_densities(self, block: Floats) -> Floats:
        """(states, rows)."""
        out = np.empty((len(self), block.shape[1]))
        terms.fill_log_densities(self.calls(), self.parameters, block, has_gaps(block), out)
        return out

    def statistics(self, block: Floats, weights: Floats) -> Floats:
        """Of the rows weighted by ``weights`` (states, rows)."""
        out = np.zeros((len(self), self.n_statistics))
        terms.gather_statistics(self.calls(), self.parameters, block, has_gaps(block), weights, out)
        return out

    def log_shrinkage(self, statistics: Floats) -> float:
        """What the log-likelihood loses when parameters that vary between sequences are integrated out."""
        return 0.0

    def symbol_counts(self, statistics: Floats) -> list[Floats]:
        """(..., symbols) for each column, if the statistics (..., n_statistics) are nothing but such counts."""
        return []

    # The M-step and start values

    @abstractmethod
    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        """In place. Returns the log-prior of the new parameters."""

    def compiled_update(self, regularisation: Regularisation) -> tuple[int, Floats] | None:
        """The same M-step for `kernels.ascent`, if there is one: a callback's address, and its settings."""
        return None

    def at_floor(self, scales: Scales) -> np.ndarray:
        """(states, columns): where the floor on the spread decided the fit."""
        return np.zeros((len(self), self.n_columns), bool)

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        """Points to cluster for start values."""
        return standardised(inputs.values, scales.centres, scales.spreads)

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        """A state for each row of ``weights`` (states, rows), from this template."""
        # The second round has each state's own centre.
        return self.take(np.zeros(len(weights), np.int64)).fitted_to(inputs, weights, regularisation, rounds=2)

    def fitted_to(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rounds: int) -> Self:
        fitted, block, weights = self.copy(), as_block(self.features(inputs)), padded(weights)
        for _ in range(rounds):
            fitted.m_step(fitted.statistics(block, weights), regularisation)
        return fitted

    # Changing the number of states

    @abstractmethod
    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        """Two rows of parameters that together resemble this state. Attempts differ in kind."""

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        """A row of parameters for each pair of states, and the change in the expected log-density."""
        pooled, merged, own = self.pooled(statistics, first, second), self.take(first), self.expected_log_density
        merged.m_step(pooled, regularisation)
        return merged.parameters, merged.expected_log_density(pooled) - own(statistics)[[first, second]].sum(axis=0)

    def pooled(self, statistics: Floats, first: Integers, second: Integers) -> Floats:
        """The statistics of each pair together, as its first state would have gathered them."""
        return statistics[first] + statistics[second]

    def expected_log_density(self, statistics: Floats) -> Floats:
        """Of each state after its M-step, but for terms that merging leaves alone. The default `merge` needs it."""
        raise NotImplementedError

    # Standard errors

    @abstractmethod
    def free(self) -> tuple[Floats, Floats]:
        """Unconstrained values that decide the parameters, and the size of a large change in each."""

    @abstractmethod
    def with_free(self, values: Floats) -> Self: ...

    @abstractmethod
    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        """Of the expected log-density and the log-prior, by the free values."""

    # Prediction

    @abstractmethod
    def locations(self) -> Floats:
        """(states, columns): typical values, by which states are put in order."""

    @abstractmethod
    def mean(self, states: Integers, inputs: Inputs) -> np.ndarray:
        """(rows, columns), with one state per row. For an angle it is the complex mean of exp(i angle)."""

    @abstractmethod
    def cdf(self, state: int, inputs: Inputs) -> Floats:
        """(rows, columns): P(column <= value). For an angle it counts from -pi, and grows by 1 with each turn."""

    @abstractmethod
    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        """(rows, columns), each row given its own past."""

    def sample_sequence(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        """Rows in turn, each the past of the next."""
        if not self.lag:
            return self.sample(states, inputs, rng)
        past, values = inputs.past[:1], np.empty((len(states), self.n_columns))
        for t in range(len(states)):
            values[t] = self.sample(states[t : t + 1], inputs.take(slice(t, t + 1))._replace(past=past), rng)[0]
            past = shifted(past, values[t : t + 1])
        return values

    def redrawn(self, rng: np.random.Generator) -> Self:
        """With fresh draws of the parameters that vary between sequences."""
        return self

    def symbol_probabilities(self) -> dict[int, Floats]:
        """(states, symbols) for each column of symbols."""
        return {}

    def as_components(self) -> tuple[Floats, Emission] | None:
        """For a mixture: its weights (states, components), and an emission with one state per component."""
        return None


def as_block(features: Floats) -> Floats:
    """The transpose, with the last row repeated up to whole vectors."""
    block = np.empty((features.shape[1], -(-len(features) // WIDE) * WIDE))
    block[:, : len(features)], block[:, len(features) :] = features.T, features[-1:].T
    return block


def padded(weights: Floats) -> Floats:
    """With zeros for the rows that `as_block` adds."""
    out = np.zeros((len(weights), -(-weights.shape[1] // WIDE) * WIDE))
    out[:, : weights.shape[1]] = weights
    return out


def has_gaps(values: Floats) -> bool:
    return bool(np.isnan(values.max()))


def standardised(values: Floats, centres: Any, spreads: Any) -> Floats:
    """Clipped, so that no outlier takes a cluster's worth of distance; missing cells sit at the centre."""
    points = np.clip((values - centres) / spreads, -8, 8)
    points[np.isnan(points)] = 0
    return points


def regression_signatures(points: Floats, regressors: Floats) -> Floats:
    """How each row pulls at one regression for all: on its level, its noise and its slopes.

    ``points`` is (rows, columns). ``regressors`` is (rows, any, columns), and each column pulls at its own.
    """
    design = np.hstack([regressors.reshape(len(points), -1), np.ones((len(points), 1))])
    errors = points - design @ np.linalg.lstsq(design, points)[0]
    signatures = np.hstack([errors, abs(errors), (errors[:, None, :] * regressors).reshape(len(points), -1)])
    return signatures / np.maximum(signatures.std(axis=0), 1e-12)


def by_column(label: str, columns: Sequence[str], values: Floats, link: str = "identity") -> list[Quantity]:
    return [Quantity(f"{column} {label}", values[:, c], link) for c, column in enumerate(columns)]


def draw(probabilities: Floats, states: Integers, rng: np.random.Generator) -> Integers:
    """For each of ``states``, an index drawn from its row."""
    edges = np.cumsum(probabilities, axis=1)
    edges = edges / edges[:, -1:] + np.arange(len(edges))[:, None]
    found = np.searchsorted(edges.ravel(), states + rng.random(len(states)), side="right")
    return np.minimum(found - states * edges.shape[1], edges.shape[1] - 1)
