"""An emission made of terms, whose parameters, statistics and features lie side by side.

Each method here asks every term and joins the answers, as for terms that are independent given the state. A
combinator overrides only those that it answers differently.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.data.sequences import offsets_of
from statewise.emissions.abilities import WithOffsets
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.kernels.terms import FEATURES
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation, scales_of


class Combination(WithOffsets):
    """The base of the emissions that are made of other emissions, which are its terms."""

    def __init__(self, terms: Sequence[Emission], columns: Sequence[Sequence[int]]) -> None:
        """``columns`` lists the columns of each term."""
        if len({len(term) for term in terms}) != 1:
            raise InputError("Every column of an emission must have the same number of states.")
        self._templates = tuple(terms)
        self.columns = tuple(map(list, columns))
        self.parameters = np.hstack([term.parameters for term in terms])
        self._lay_out(terms)
        self._take_traits(terms)

    def _lay_out(self, terms: Sequence[Emission]) -> None:
        """Note where each term's columns, features, parameters and statistics lie."""
        domains: dict[int, Domain] = {}
        for term, own in zip(terms, self.columns, strict=True):
            domains.update(zip(own, term.domains, strict=True))
        self.domains = tuple(domains[c] for c in range(len(domains)))
        self._order = np.argsort([c for own in self.columns for c in own])
        self._features = _slices([term.n_features for term in terms])
        self._parameters = _slices([term.parameters.shape[1] for term in terms])
        self._statistics = _slices([term.n_statistics for term in terms])
        self.n_statistics = self._statistics[-1].stop

    def _take_traits(self, terms: Sequence[Emission]) -> None:
        """Set the attributes that describe the whole emission, from those of its terms."""
        self.name = " + ".join(dict.fromkeys(term.name for term in terms if term.name))
        self.lag = max(term.lag for term in terms)
        self.closed_form = all(term.closed_form for term in terms)
        self.linear = all(term.linear for term in terms)
        self.rows_tell_states = any(term.rows_tell_states for term in terms if term.n_columns)
        self.covariate_means = max((term.covariate_means for term in terms), key=len)
        self.known_medians = {name: median for term in terms for name, median in term.known_medians.items()}
        self.shared_count = sum(term.shared_count for term in terms)
        self.state_names = max((term.state_names for term in terms), key=len)

    @property
    def terms(self) -> list[Emission]:
        """Copies of the terms, which hold the present parameters."""
        pairs = zip(self._templates, self._parameters, strict=True)
        return [term.with_parameters(self.parameters[:, own].copy()) for term, own in pairs]

    def with_inputs(self, inputs: Inputs) -> Iterator[tuple[Emission, Inputs]]:
        """Each term, with the inputs as it sees them."""
        return zip(self.terms, map(inputs.of, self.columns), strict=True)

    def scales_for(self, scales: Scales, columns: Sequence[int]) -> Scales:
        """The scales as the term over these columns sees them."""
        return scales_of(scales, columns)

    def _regularising(self, regularisation: Regularisation, columns: Sequence[int]) -> Regularisation:
        """The regularisation for the term over these columns."""
        return regularisation._replace(scales=self.scales_for(regularisation.scales, columns))

    def _with_statistics(self, statistics: Floats) -> Iterator[tuple[Emission, Floats, list[int]]]:
        """Each term, with a copy of its statistics and with its columns."""
        return zip(self.terms, (statistics[:, own].copy() for own in self._statistics), self.columns, strict=True)

    def joined(self, parameters: Sequence[Floats]) -> Floats:
        """Whole rows of parameters, from those of each term."""
        return np.hstack(parameters)

    def by_column(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        """One array with the columns in the data's order, from an array for each term."""
        return np.hstack(parts)[:, self._order]

    @property
    def own_counts(self) -> Integers:
        return reduce(np.add, [term.own_counts for term in self.terms])

    @property
    def labels(self) -> Integers:
        return np.max([term.labels for term in self.terms], axis=0) if self.state_names else super().labels

    @property
    def n_features(self) -> int:
        return self._features[-1].stop

    def features(self, inputs: Inputs) -> Floats:
        return np.hstack([term.features(own) for term, own in self.with_inputs(inputs)])

    def calls(self) -> Integers | None:
        """The terms' tables of kernels as one, each moved to where its term lies. None if a term has no table."""
        tables = []
        for term, *slices in zip(self._templates, self._features, self._parameters, self._statistics, strict=True):
            table = term.calls()
            if table is None:
                return None
            table[:, FEATURES:] += np.repeat([own.start for own in slices], 2)
            tables.append(table)
        return np.vstack(tables)

    def log_densities(self, block: Floats) -> Floats:
        first, *others = (term.log_densities(block[own]) for term, own in zip(self.terms, self._features, strict=True))
        return sum(others, first)

    def statistics(self, block: Floats, weights: Floats) -> Floats:
        pairs = zip(self.terms, self._features, strict=True)
        return np.hstack([term.statistics(block[own], weights) for term, own in pairs])

    def log_shrinkage(self, statistics: Floats) -> float:
        return sum(term.log_shrinkage(own) for term, own, _ in self._with_statistics(statistics))

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        log_prior = 0.0
        for (term, own, columns), place in zip(self._with_statistics(statistics), self._parameters, strict=True):
            log_prior += term.m_step(own, self._regularising(regularisation, columns))
            self.parameters[:, place] = term.parameters
        return log_prior

    def at_floor(self, scales: Scales) -> np.ndarray:
        pairs = zip(self.terms, self.columns, strict=True)
        return self.by_column([term.at_floor(self.scales_for(scales, columns)) for term, columns in pairs])

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        """Points to cluster for start values, with the coordinates of all terms side by side."""
        points = []
        for (term, own), columns in zip(self.with_inputs(inputs), self.columns, strict=True):
            points.append(term.signatures(own, self.scales_for(scales, columns), attempt))
        return np.hstack(points)

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        """A state for each row of ``weights``, which each term starts in its own way."""
        parts = zip(self.with_inputs(inputs), self.columns, strict=True)
        terms = [
            term.seeded(own, weights, self._regularising(regularisation, columns), rng)
            for (term, own), columns in parts
        ]
        return self.with_parameters(self.joined([term.parameters for term in terms]))

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        return self.joined([term.split(state, own, rng, attempt) for term, own, _ in self._with_statistics(statistics)])

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        parts = self._with_statistics(statistics)
        merged = [
            term.merge(own, first, second, self._regularising(regularisation, columns)) for term, own, columns in parts
        ]
        return self.joined([parameters for parameters, _ in merged]), reduce(np.add, [gains for _, gains in merged])

    def free(self) -> tuple[Floats, Floats]:
        """The free values of each term in turn, and the size of a large change in each."""
        values, units = zip(*(term.free() for term in self.terms), strict=True)
        return np.concatenate(values), np.concatenate(units)

    def with_free(self, values: Floats) -> Self:
        terms = self.terms
        pairs = zip(terms, _slices([len(term.free()[0]) for term in terms]), strict=True)
        return self.with_parameters(self.joined([term.with_free(values[own]).parameters for term, own in pairs]))

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        parts = self._with_statistics(statistics)
        return np.concatenate(
            [term.gradient(own, self._regularising(regularisation, columns)) for term, own, columns in parts]
        )

    def locations(self) -> Floats:
        return self.by_column([term.locations() for term in self.terms])

    def mean(self, states: Integers, inputs: Inputs) -> np.ndarray:
        return self.by_column([term.mean(states, own) for term, own in self.with_inputs(inputs)])

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        return self.by_column([term.cdf(state, own) for term, own in self.with_inputs(inputs)])

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return self.by_column([term.sample(states, own, rng) for term, own in self.with_inputs(inputs)])

    def with_offsets(self, standardised: Callable[[tuple[int, ...]], Any]) -> Self:
        terms = [term.with_offsets(standardised) if isinstance(term, WithOffsets) else term for term in self.terms]
        return self.with_parameters(self.joined([term.parameters for term in terms]))

    def step_offsets(self, statistics: Floats) -> Floats:
        log_priors = np.zeros(1)
        for (term, own, _), place in zip(self._with_statistics(statistics), self._parameters, strict=True):
            if isinstance(term, WithOffsets):
                log_priors = log_priors + term.step_offsets(own)
                self.parameters[:, place] = term.parameters
        return log_priors

    def symbol_probabilities(self) -> dict[int, Floats]:
        pairs = zip(self.terms, self.columns, strict=True)
        return {columns[c]: table for term, columns in pairs for c, table in term.symbol_probabilities().items()}

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        pairs = zip(self.terms, self.columns, strict=True)
        return [quantity for term, own in pairs for quantity in term.quantities([columns[c] for c in own])]


def _slices(sizes: Sequence[int]) -> list[slice]:
    """Slices of these sizes that follow one another from 0."""
    return [slice(low, high) for low, high in pairwise(offsets_of(sizes).tolist())]
