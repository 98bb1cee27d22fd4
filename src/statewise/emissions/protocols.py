"""An emission is the distributions of all states, over one or more columns. It combines four protocols.

What only some emissions can do is in `abilities`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.checks import field
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs, shifted
from statewise.data.scales import Scales
from statewise.data.sequences import placeholder_names
from statewise.emissions.signatures import standardised
from statewise.kernels import terms
from statewise.kernels.compiling import Callback
from statewise.kernels.vectors import WIDE
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation


class States(ABC):
    """A set of states with one row of ``parameters`` each, so that all emissions drop and reorder them alike."""

    domains: tuple[Domain, ...]  # one per column
    parameters: Floats
    noise_lag = 0  # how many earlier states a row's density depends on

    def __len__(self) -> int:
        return len(self.parameters)

    @property
    def n_columns(self) -> int:
        """The number of columns of the data that this emission models."""
        return len(self.domains)

    def with_parameters(self, parameters: Floats) -> Self:
        """A shallow copy with these rows of parameters, which may be more or fewer."""
        # This is `copy.copy` without its dispatch, since a combination makes such copies in every step of EM.
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, parameters=parameters)
        return other

    def take(self, states: Any) -> Self:
        """A copy with only the states at these indices, in this order."""
        return self.with_parameters(self.parameters.take(states, axis=0))

    def copy(self) -> Self:
        """A copy with parameters of its own."""
        return self.with_parameters(self.parameters.copy())

    def by_history(self) -> Self:
        """The emission of each run of ``noise_lag`` + 1 states, for `inference.histories`."""
        return self


class Fitting(States):
    """The two steps of EM. A ``block`` is features by rows, padded. Each state has one row of statistics."""

    n_statistics: int
    n_codes = 0  # if the one feature is a whole number below this, densities are looked up in a table
    closed_form = True  # the M-step cannot overshoot
    callbacks: ClassVar[tuple[Callback, Callback]]  # for log-densities and for statistics

    @property
    def n_features(self) -> int:
        """How many numbers the kernels read for each row."""
        return self.n_columns

    def features(self, inputs: Inputs) -> Floats:
        """The numbers (rows, n_features) that the kernels read."""
        return inputs.values

    def calls(self) -> Integers | None:
        """The table of callbacks that `kernels.terms` reads, or None if the next two methods are overridden instead."""
        addresses = [callback.address for callback in self.callbacks]
        # After the addresses: where the features, the parameters and the statistics begin and end.
        return np.array([[*addresses, 0, self.n_features, 0, self.parameters.shape[1], 0, self.n_statistics]])

    def log_densities(self, block: Floats) -> Floats:
        """The log-density (states, rows) of each row of the block in each state."""
        out = np.empty((len(self), block.shape[1]))
        terms.fill_log_densities(self.calls(), self.parameters, block, has_gaps(block), out)
        return out

    def statistics(self, block: Floats, weights: Floats) -> Floats:
        """The statistics (states, n_statistics) of the block's rows, weighted by ``weights`` (states, rows)."""
        out = np.zeros((len(self), self.n_statistics))
        terms.gather_statistics(self.calls(), self.parameters, block, has_gaps(block), weights, out)
        return out

    def log_shrinkage(self, statistics: Floats) -> float:
        """What the log-likelihood loses when parameters that vary between sequences are integrated out."""
        return 0.0

    @abstractmethod
    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        """Update the parameters from the statistics, in place. Returns the log-prior of the new parameters."""

    def compiled_update(self, regularisation: Regularisation) -> tuple[int, Floats] | None:
        """The same M-step for `kernels.ascent`, if there is one: a callback's address, and its settings."""
        return None

    def fitted_to(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rounds: int) -> Self:
        """A copy after so many ``rounds`` of the M-step, on rows with fixed ``weights`` (states, rows)."""
        fitted = self.copy()
        block = as_block(self.features(inputs))
        weights = padded(weights)
        for _ in range(rounds):
            fitted.m_step(fitted.statistics(block, weights), regularisation)
        return fitted

    def at_floor(self, scales: Scales) -> np.ndarray:
        """Whether the floor on the spread decided the fit, as (states, columns)."""
        return np.zeros((len(self), self.n_columns), bool)


class Resizing(Fitting):
    """What a search over the number of states needs: their price, and ways to start, split and merge them."""

    rows_tell_states = True  # False where start values must look at a row's neighbours too
    shared_count = 0  # the free parameters that all states have in common

    @property
    @abstractmethod
    def own_counts(self) -> Integers:
        """How many free parameters each state has to itself."""

    @property
    def n_parameters(self) -> int:
        """The number of free parameters in all states together."""
        return int(self.own_counts.sum()) + self.shared_count

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        """The rows as points to cluster for start values. Attempts may differ in what the points show."""
        return standardised(inputs.values, scales.centres, scales.spreads)

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        """A state for each row of ``weights`` (states, rows), from this template."""
        # The second round has each state's own centre.
        return self.take(np.zeros(len(weights), np.int64)).fitted_to(inputs, weights, regularisation, rounds=2)

    @abstractmethod
    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        """Two rows of parameters that together resemble this state. Attempts differ in kind."""

    @abstractmethod
    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        """A row of parameters for each pair of states, and the change in the expected log-density."""


class GaussianForm(NamedTuple):
    """How rows that are Gaussian, around a linear function of a complete past, depend on that past."""

    slopes: Floats  # (states, columns, lag, columns)
    covariances: Floats  # (states, columns, columns)


class Predicting(States):
    """The distribution of a row, given its state and all else in `Inputs` that it depends on."""

    lag = 0
    linear = True  # the mean is a linear function of the past
    covariate_means: Floats = np.empty(0)  # in training, of the covariates that the mean depends on
    known_medians: Mapping[str, float] = {}  # in training, of each value that a row must bring

    def typical_known_values(self, rows: int) -> np.ndarray:
        """`Inputs.known_values` at their medians in training, for so many rows that are not in any data."""
        fields = [(name, float) for name in self.known_medians]
        return np.array([tuple(self.known_medians.values())], fields).repeat(rows)

    @abstractmethod
    def locations(self) -> Floats:
        """The typical values (states, columns), by which states are put in order."""

    def mean(self, states: Integers, inputs: Inputs) -> np.ndarray:
        """The mean (rows, columns), with one state per row. For an angle it is the complex mean of exp(i angle)."""
        return self.locations()[states]

    def gaussian_form(self) -> GaussianForm | None:
        """The form of an emission that has one. Its forecasts then need no drawn rows."""
        return None

    @abstractmethod
    def cdf(self, state: int, inputs: Inputs) -> Floats:
        """The probability (rows, columns) of each cell's value or less, in this state.

        For an angle it counts from -pi, and grows by 1 with each turn.
        """

    @abstractmethod
    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        """Drawn values (rows, columns), with one state per row, and each row given its own past."""

    def sample_sequence(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        """Values (rows, columns) drawn in turn, so that each row is the past of the next."""
        if not self.lag:
            return self.sample(states, inputs, rng)
        past = inputs.past[:1]
        values = np.empty((len(states), self.n_columns))
        for t in range(len(states)):
            values[t] = self.sample(states[t : t + 1], inputs.take(slice(t, t + 1))._replace(past=past), rng)[0]
            past = shifted(past, values[t : t + 1])
        return values

    def symbol_probabilities(self) -> dict[int, Floats]:
        """The probabilities (states, symbols) in each column of symbols, by the column's index."""
        return {}


class Uncertainty(States):
    """What standard errors need."""

    @abstractmethod
    def free(self) -> tuple[Floats, Floats]:
        """Unconstrained values that decide the parameters, and the size of a large change in each."""

    @abstractmethod
    def with_free(self, values: Floats) -> Self:
        """A copy whose parameters follow from these values, which are laid out as those of `free`."""

    @abstractmethod
    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        """The gradient of the expected log-density and the log-prior, by the free values."""


class Emission(Resizing, Predicting, Uncertainty):
    """What each state of a model emits. Users see ``name``, ``describe`` and a family's own arrays."""

    name: str
    arrays: ClassVar[tuple[str, ...]]  # the attributes that a file holds, and that the constructor takes
    state_names: tuple[Any, ...] = ()  # of the states that the data names
    hidden = True  # False if the data is the states themselves

    @property
    def labels(self) -> Integers:
        """Each state's place among ``state_names``, or -1."""
        return np.full(len(self), -1)

    def __repr__(self) -> str:
        return f"{self.name} emission\n{self.describe()}"

    def describe(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """A table with one row per state, and its parameters in the data's units. ``columns`` names the columns."""
        quantities = self.quantities(columns or placeholder_names(self.n_columns))
        return pd.DataFrame({q.name: q.values for q in quantities}, index=range(len(self))).rename_axis("state")

    @abstractmethod
    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        """The parameters as reports show them, each with a value per state. ``columns`` names the columns."""

    def to_plain(self) -> dict[str, Any]:
        """The emission as the lists and dicts that a model file holds."""
        return {"family": self.name} | {name: getattr(self, name).tolist() for name in self.arrays}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        """The emission that `to_plain` wrote, after checks."""
        return cls(*(field(plain, name) for name in cls.arrays))


def as_block(features: Floats) -> Floats:
    """The transpose of ``features``, with the last row repeated up to whole vectors."""
    n_vectors = (len(features) + WIDE - 1) // WIDE
    block = np.empty((features.shape[1], n_vectors * WIDE))
    block[:, : len(features)] = features.T
    block[:, len(features) :] = features[-1:].T
    return block


def padded(weights: Floats) -> Floats:
    """``weights`` (states, rows), with zeros for the rows that `as_block` adds."""
    n_vectors = (weights.shape[1] + WIDE - 1) // WIDE
    out = np.zeros((len(weights), n_vectors * WIDE))
    out[:, : weights.shape[1]] = weights
    return out


def has_gaps(values: Floats) -> bool:
    return bool(np.isnan(values.max()))


def by_column(parameter: str, columns: Sequence[str], values: Floats, link: str = "identity") -> list[Quantity]:
    """A quantity for each column, from one parameter's ``values`` (states, columns)."""
    return [Quantity(parameter, values[:, c], link, subject=column) for c, column in enumerate(columns)]


def draw(probabilities: Floats, states: Integers, rng: np.random.Generator) -> Integers:
    """An index for each of ``states``, drawn from that state's row of ``probabilities``."""
    edges = np.cumsum(probabilities, axis=1)
    # Row n's edges run from n to n + 1, so that one search serves all states.
    edges = edges / edges[:, -1:] + np.arange(len(edges))[:, None]
    found = np.searchsorted(edges.ravel(), states + rng.random(len(states)), side="right")
    return np.minimum(found - states * edges.shape[1], edges.shape[1] - 1)
