"""States that the data names. A known state is a term of 0 or -inf."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array
from statewise.basics.checks import field, whole_number
from statewise.basics.limits import MAX_STATES
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.data.sequences import Alphabet
from statewise.data.symbols import checked_alphabet
from statewise.emissions.categorical import Categorical
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.kernels.compiling import densities_callback, statistics_callback
from statewise.kernels.vectors import WIDE, at_most, load_wide, store, where
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation


@densities_callback
def _densities(own: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    """Rule this state out in the rows that name another. A row that names none has NaN, and passes."""
    for r in range(0, rows.shape[1], WIDE):
        gap = load_wide(rows, (0, r)) - own[0]
        store(out, (r,), where(at_most(0.5, gap * gap), -math.inf, load_wide(out, (r,))))


@statistics_callback
def _statistics(own: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    """Add nothing, since there is nothing to learn."""


class _Fixed(Emission):
    """An emission with no free parameters."""

    @property
    def own_counts(self) -> Integers:
        return np.zeros(len(self), np.int64)

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        return 0.0

    def compiled_update(self, regularisation: Regularisation) -> None:
        return None

    def free(self) -> tuple[Floats, Floats]:
        return np.empty(0), np.empty(0)

    def with_free(self, values: Floats) -> Self:
        return self

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        return np.empty(0)


class KnownStates(_Fixed):
    """A term that holds labelled rows to the states that they name. It models no column.

    A state's one parameter is its place among the names, or -1 if it has none.
    """

    name = ""
    domains = ()
    n_statistics = 0
    n_features = 1
    callbacks = _densities, _statistics

    def __init__(self, names: Alphabet, labels: Any = (0,)) -> None:
        self.state_names = checked_alphabet(names)
        whole_number("The number of known states", len(names), least=1, most=MAX_STATES)
        self.parameters = finite_array("labels", labels, (None, 1))
        if not np.isin(self.parameters, np.arange(-1, len(names))).all():
            raise InputError("labels must hold places among the names, or -1.")

    @property
    def labels(self) -> Integers:
        return self.parameters[:, 0].astype(np.int64)

    def features(self, inputs: Inputs) -> Floats:
        return inputs.known_state[:, None]

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        """Points with no coordinates, since this term has no columns."""
        return inputs.values

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        """A state for each row of ``weights``, with the named states first."""
        places = np.arange(float(len(weights)))
        return self.with_parameters(np.where(places < len(self.state_names), places, -1)[:, None])

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        """Two rows of parameters, of which only the first keeps the state's name."""
        return np.array([self.parameters[state], [-1.0]])

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        """The name that each pair would keep, and its gain: -inf if both have a name, since they cannot merge."""
        pairs = self.parameters[[first, second]]
        return pairs.max(axis=0), np.where(pairs.min(axis=0)[:, 0] < 0, 0.0, -np.inf)

    def locations(self) -> Floats:
        return np.empty((len(self), 0))

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        return inputs.values

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return np.empty((len(states), 0))

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        return []

    def to_plain(self) -> dict[str, Any]:
        return {"term": "known-states", "names": list(self.state_names), "labels": self.labels.tolist()}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        return cls(field(plain, "names", list), field(plain, "labels", list))


class Observed(_Fixed, Categorical):
    """The emission of a Markov chain: every state is known, and the one column is its name."""

    name = "observed"
    hidden = False

    @classmethod
    def of(cls, alphabet: Alphabet) -> Self:
        """The emission with one state for each symbol."""
        whole_number("With emission='observed', the number of symbols", len(alphabet), least=1, most=MAX_STATES)
        return cls.over_columns([np.eye(len(alphabet))], [alphabet])

    def _set(self, probabilities: Sequence[Any], alphabets: Sequence[Any], allowed: Any) -> None:
        super()._set(probabilities, alphabets, allowed)
        self.state_names = self.symbols

    @property
    def labels(self) -> Integers:
        return self.probabilities.argmax(axis=1)

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        emission = super().from_plain(plain)
        if not np.array_equal(emission.probabilities, np.eye(len(emission))):
            raise InputError("probabilities of the observed family must be the identity matrix.")
        return emission
