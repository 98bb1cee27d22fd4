"""Symbols, drawn from one distribution per state and column.

A row holds slots: all columns' symbols numbered in turn, and a last slot for a missing cell. Parameters are
three values per slot: the probabilities, their logarithms, and 1 unless the slot is a structural zero.
Statistics are one weight per slot.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, distributions, finite_array
from statewise.basics.checks import field
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.data.sequences import Alphabet, Symbol, offsets_of
from statewise.data.symbols import checked_alphabet
from statewise.emissions.abilities import CountingSymbols, Pooling
from statewise.emissions.protocols import draw
from statewise.errors import InputError
from statewise.kernels.compiling import densities_callback, kernel, statistics_callback, update_callback
from statewise.kernels.vectors import WIDE, at_most, fill_wide, load_wide, look_up, store, total, where
from statewise.parameters.links import log_shares, softmax, softmax_gradient
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import EMPTY, Regularisation

SIGNATURE_WIDTH = 24  # larger alphabets are projected at random to this many dimensions
MOST_SLOTS_FOR_VECTORS = 12  # up to here, a pass over the vectors for each slot beats a pass over single rows


@densities_callback
def _densities(own: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    """Add each row's log-density in one state to ``out``."""
    logs = own[len(own) // 3 :]
    for c in range(len(rows)):
        for r in range(0, rows.shape[1], WIDE):
            store(out, (r,), load_wide(out, (r,)) + look_up(logs, load_wide(rows, (c, r))))


@statistics_callback
def _statistics(own: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    """Add the rows' weights in one state to ``out``, by slot."""
    for c in range(len(rows)):
        if len(out) > MOST_SLOTS_FOR_VECTORS:
            for r in range(rows.shape[1]):
                out[np.uint32(rows[c, r])] += weights[r]
            continue
        for slot in range(len(out)):
            mass = fill_wide(0.0)
            for r in range(0, rows.shape[1], WIDE):
                slots = load_wide(rows, (c, r))
                mass = where(at_most(slots, slot) & at_most(slot, slots), mass + load_wide(weights, (r,)), mass)
            out[slot] += total(mass)


@kernel
def _update(parameters: Floats, sums: Floats, settings: Floats) -> float:
    """The M-step, in place. Returns the log-prior.

    ``settings`` is the smoothing, each column's first slot, and the end.
    """
    slots = parameters.shape[1] // 3
    smoothing = settings[0]
    log_prior = 0.0
    for j in range(len(parameters)):
        own = parameters[j]
        allowed = parameters[j, 2 * slots :]
        for c in range(1, len(settings) - 1):
            first = int(settings[c])
            end = int(settings[c + 1])
            mass = 0.0
            for slot in range(first, end):
                mass += (sums[j, slot] + smoothing) * allowed[slot]
            if mass > EMPTY:
                for slot in range(first, end):
                    own[slot] = (sums[j, slot] + smoothing) * allowed[slot] / mass
                    own[slots + slot] = math.log(own[slot])
                    if smoothing * allowed[slot] > 0:
                        log_prior += smoothing * own[slots + slot]
    return log_prior


@update_callback
def _compiled_update(parameters: Floats, sums: Floats, settings: Floats) -> float:
    return _update(parameters, sums, settings)


class Categorical(Pooling, CountingSymbols):
    """Categorical emissions given by hand, for the ``emission`` of `Model`.

    ``probabilities`` is (states, symbols), and each row sums to 1. ``symbols`` names them, and defaults to 0, 1, ...

    >>> from statewise import Categorical
    >>> Categorical([[0.9, 0.1], [0.2, 0.8]], symbols=["dry", "wet"]).symbols
    ('dry', 'wet')

    A zero given by hand is structural. In a model fitted to several columns, which are independent given the
    state, ``symbols`` and the columns of ``probabilities`` list each column's symbols in turn.
    """

    name = "categorical"
    callbacks = _densities, _statistics
    rows_tell_states = False

    def __init__(self, probabilities: Any, *, symbols: Sequence[Symbol] | None = None) -> None:
        probabilities = distributions("probabilities", probabilities, (None, None))
        if symbols is None:
            symbols = range(probabilities.shape[1])
        self._set([probabilities], [symbols], allowed=probabilities > 0)

    def _set(self, probabilities: Sequence[Any], alphabets: Sequence[Any], allowed: Any) -> None:
        """Check and take a table of probabilities and an alphabet for each column."""
        alphabets = [checked_alphabet(alphabet) for alphabet in alphabets]
        self.domains = tuple(Domain("symbol", alphabet) for alphabet in alphabets)
        self._bounds = offsets_of([len(alphabet) for alphabet in alphabets])
        self.n_statistics = int(self._bounds[-1]) + 1
        self.n_codes = self.n_statistics if len(alphabets) == 1 else 0
        tables: list[Floats] = []
        for table, alphabet in zip(probabilities, alphabets, strict=True):
            n_states = len(tables[0]) if tables else None
            tables.append(distributions("probabilities", table, (n_states, len(alphabet))))
        joined = np.hstack(tables)
        allowed = np.ones(joined.shape) if allowed is None else finite_array("allowed", allowed, joined.shape) != 0
        if joined[allowed == 0].any():
            raise InputError("allowed forbids a symbol that has a probability.")
        self.parameters = _parameter_rows(joined, allowed)

    @classmethod
    def over_columns(cls, probabilities: Sequence[Any], alphabets: Sequence[Any], allowed: Any = None) -> Self:
        """An emission with a table (states, symbols) and an alphabet for each column.

        ``allowed`` is (states, all symbols), with 0 for a structural zero. By default there are none.
        """
        emission = cls([[1.0]])  # the constructor takes one column only, so its table is replaced
        emission._set(probabilities, alphabets, allowed)
        return emission

    @classmethod
    def uniform(cls, alphabets: Sequence[Any]) -> Self:
        """An emission with one state, in which all symbols of each column's alphabet are equally likely."""
        return cls.over_columns([np.full((1, len(alphabet)), 1 / len(alphabet)) for alphabet in alphabets], alphabets)

    @classmethod
    def looking_up(cls, count: int) -> Self:
        """A table of any log-densities by a code below ``count``, for the kernels alone."""
        table = cls([[1.0]])  # a placeholder, until `with_log_densities` gives it parameters
        table.domains = (Domain("symbol"),)
        table.n_statistics = count + 1
        table.n_codes = count + 1
        return table

    def with_log_densities(self, by_code: Floats) -> Self:
        """A copy of a table from `looking_up` that holds these log-densities (states, codes)."""
        parameters = np.zeros((len(by_code), 3 * self.n_statistics))
        parameters[:, self.n_statistics :][:, : by_code.shape[1]] = by_code
        return self.with_parameters(parameters)

    @property
    def symbols(self) -> Alphabet:
        """The symbols of each column in turn."""
        return sum((domain.alphabet or () for domain in self.domains), ())

    @property
    def probabilities(self) -> Floats:
        """The probability (states, symbols) of each of ``symbols`` in each state."""
        return self.parameters[:, : self._bounds[-1]].copy()

    @property
    def _allowed(self) -> Floats:
        """(states, symbols): 0 for a structural zero, and otherwise 1."""
        return self.parameters[:, 2 * self.n_statistics : -1]

    def _tables(self, by_slot: Floats) -> list[Floats]:
        """An array by slot, cut into one view for each column."""
        return [by_slot[..., low:high] for low, high in pairwise(self._bounds)]

    @property
    def own_counts(self) -> Integers:
        return np.count_nonzero(self._allowed, axis=1) - self.n_columns

    def features(self, inputs: Inputs) -> Floats:
        """The slot of each cell."""
        return np.nan_to_num(inputs.values + self._bounds[:-1], nan=self._bounds[-1])

    def symbol_counts(self, statistics: Floats) -> list[Floats]:
        return self._tables(statistics)

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        return _update(self.parameters, statistics, self._settings(regularisation))

    def compiled_update(self, regularisation: Regularisation) -> tuple[int, Floats] | None:
        return _compiled_update.address, self._settings(regularisation)

    def _settings(self, regularisation: Regularisation) -> Floats:
        """The ``settings`` of `_update`."""
        return np.concatenate(([regularisation.smoothing], self._bounds), dtype=float)

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        """Points to cluster for start values: for each row, the sum of a fixed point for each of its symbols."""
        slots = self.n_statistics
        if slots > SIGNATURE_WIDTH:
            points = np.random.default_rng(0).standard_normal((slots, SIGNATURE_WIDTH))
        else:
            points = np.eye(slots)
        return sum((points[column.astype(np.int64)] for column in self.features(inputs).T), np.zeros(1))

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        # EM never revives a probability of 0, so every symbol starts possible in every state.
        smoothed = regularisation._replace(smoothing=0.05 * inputs.n_rows / len(weights) / self.n_statistics)
        return super().seeded(inputs, weights, smoothed, rng)

    def expected_log_density(self, statistics: Floats) -> Floats:
        logs = self.parameters[:, self.n_statistics : 2 * self.n_statistics]
        return (statistics * np.maximum(logs, -700)).sum(axis=1)

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        """Two rows of parameters: this state's probabilities, tilted at random in opposite directions."""
        tilted = [
            (table + 1e-3 / len(table)) * np.exp(np.outer([-1, 1], rng.standard_normal(len(table))))
            for table in self._tables(self.parameters[state])
        ]
        halves = np.hstack([table / table.sum(axis=1, keepdims=True) for table in tilted])
        return _parameter_rows(halves, np.ones(halves.shape))

    def free(self) -> tuple[Floats, Floats]:
        """The log-probabilities as one vector, and the size of a large change in each."""
        return log_shares(self.probabilities).ravel(), np.ones(self._allowed.size)

    def with_free(self, values: Floats) -> Self:
        tables = map(softmax, self._tables(values.reshape(len(self), -1)))
        return self.with_parameters(_parameter_rows(np.hstack([*tables]) * self._allowed, self._allowed))

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        counts = self._tables(statistics[:, :-1] + regularisation.smoothing * self._allowed)
        return np.hstack([*map(softmax_gradient, counts, self._tables(self.parameters))]).ravel()

    def locations(self) -> Floats:
        """The mean place (states, columns) of a state's symbols in their alphabet, by which states are put in order."""
        return np.column_stack([table @ np.arange(table.shape[1]) for table in self._tables(self.parameters)])

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        places = np.floor(np.nan_to_num(inputs.values)).astype(np.int64).T + 1
        edges = [np.append(0, np.cumsum(table)) for table in self._tables(self.parameters[state])]
        return np.column_stack([edge.take(place, mode="clip") for edge, place in zip(edges, places, strict=True)])

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return np.column_stack([draw(table, states, rng) for table in self._tables(self.parameters)]).astype(float)

    def symbol_probabilities(self) -> dict[int, Floats]:
        return dict(enumerate(self._tables(self.probabilities)))

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        return [
            Quantity("probability", shares, "logit", subject=column, term=str(symbol))
            for column, domain, table in zip(columns, self.domains, self._tables(self.probabilities), strict=True)
            for symbol, shares in zip(domain.alphabet or (), table.T, strict=True)
        ]

    def to_plain(self) -> dict[str, Any]:
        plain = {
            "family": self.name,
            "symbols": [list(domain.alphabet or ()) for domain in self.domains],
            "probabilities": [table.tolist() for table in self._tables(self.parameters)],
        }
        if not self._allowed.all():
            plain["allowed"] = self._allowed.astype(int).tolist()
        return plain

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        probabilities = field(plain, "probabilities", list)
        symbols = field(plain, "symbols", list)
        if not symbols or len(probabilities) != len(symbols) or not all(isinstance(a, list) for a in symbols):
            raise InputError("symbols and probabilities must each hold one list for each column.")
        return cls.over_columns(probabilities, symbols, plain.get("allowed"))


def _parameter_rows(probabilities: Floats, allowed: Floats) -> Floats:
    """A row of parameters for each state, with the slot for a missing cell added."""
    missing = np.ones((len(probabilities), 1))
    with np.errstate(divide="ignore"):
        return np.hstack([probabilities, missing, np.log(probabilities), 0 * missing, allowed, missing])
