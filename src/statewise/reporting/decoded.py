"""A model with the data that it was applied to, as the charts and tables of a page read them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference import forecast
from statewise.inference.applied import Applied
from statewise.inference.free_values import FreeValues
from statewise.inference.segments import Episodes
from statewise.model.description import absorbing_states, state_labels
from statewise.model.model import Model
from statewise.reporting.calendar import Calendar
from statewise.reporting.charts.chart import colours_of_states
from statewise.reporting.fit_check import Check
from statewise.reporting.mean_transitions import NEARNESS, mean_transitions
from statewise.transitions.chain import Chain, Context


class Decoded:
    """A model's states in some data, with their names and colours. ``draws`` are plausible free values of the model."""

    def __init__(self, model: Model, applied: Applied, draws: Sequence[Any] = (), noun: str = "state") -> None:
        self.noun = noun  # what the page calls a state
        self.model = model
        self.applied = applied
        self.data = applied.data
        self._draws = draws
        self.names = state_labels(model)
        self.colours = colours_of_states(model.n_states)

    @property
    def path(self) -> Integers:
        """The state that each row is drawn in."""
        return self.applied.path

    @property
    def titles(self) -> list[str]:
        """The states' names for a legend, where a bare number would not say what it counts."""
        kind = self.noun if self.model.emission.hidden else "symbol"
        return [f"{kind} {name}" if name[:1].isdigit() else name for name in self.names]

    @cached_property
    def plausible(self) -> list[tuple[Chain, Emission]]:
        """The estimate, and then any models that were drawn from its uncertainty."""
        found = [(self.model.chain, self.model.emission)]
        for values in self._draws:
            with suppress(InputError):  # a covariance that is not positive definite
                found.append(FreeValues(*found[0]).at(np.array(values)))
        return found

    @cached_property
    def nearby(self) -> list[Chain]:
        """The chain, and then chains a little way towards each plausible one, from which standard errors follow."""
        chain = self.model.chain
        centre = chain.free()
        shifts = (NEARNESS * (np.array(values[: len(centre)]) - centre) for values in self._draws)
        return [chain, *(chain.with_free(centre + shift) for shift in shifts)]

    def sequence_name(self, index: int) -> str:
        return str(self.data.names[index] if self.data.names else index)

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.data, are_visits=self.model.schema.roles.timed)

    @cached_property
    def episodes(self) -> Episodes:
        return Episodes.of(self.path, self.data.offsets)

    @cached_property
    def seen_to_end(self) -> np.ndarray:
        """Whether each episode ends before its sequence does."""
        return np.append(np.diff(self.episodes.sequences) == 0, False)

    @cached_property
    def seen_to_begin(self) -> np.ndarray:
        """Whether each episode follows another, or is in a state that can only begin with a sequence."""
        follows = np.append(False, self.seen_to_end[:-1])
        chain = self.model.chain
        is_change = chain.node_states[:, None] != np.arange(chain.n_states)
        can_be_entered = (chain.allowed[chain.owners[:-1]] & is_change).any(axis=0)
        return np.asarray(follows | ~can_be_entered[self.episodes.states])

    @cached_property
    def absorbing(self) -> np.ndarray:
        """Whether each state is never left, by the model or in the data. Smoothing alone keeps an exit open."""
        return np.asarray(absorbing_states(self.model) | self.episodes.never_left(self.model.n_states))

    @cached_property
    def mean_transitions(self) -> Floats:
        """The rates or the chances of the transitions, as (nearby chains, states, states)."""
        return mean_transitions(self.model, self.applied, self.nearby)

    def lengths_in_words(self, chosen: Any = slice(None)) -> list[str]:
        """The lengths of the ``chosen`` episodes, such as "3 days"."""
        episodes = self.episodes.take(chosen)
        return self.calendar.lengths(episodes.firsts, episodes.lasts)

    @cached_property
    def shares(self) -> Floats:
        return np.bincount(self.path, minlength=self.model.n_states) / self.data.n_rows

    @cached_property
    def checks(self) -> list[Check]:
        """A check of fit for each column."""
        residuals = forecast.residuals(self.applied)
        offsets = self.data.offsets
        return [Check(name, values, offsets) for name, values in zip(self.data.columns, residuals.T, strict=True)]

    def beginning(self, rows: int) -> Decoded:
        """The same model, applied to the first ``rows`` alone."""
        data = self.data
        applied = self.applied
        if rows >= data.n_rows:
            return self
        offsets = np.append(data.offsets[data.offsets < rows], rows)
        data = data.with_rows(np.arange(rows), offsets, data.names and data.names[: len(offsets) - 1])
        return Decoded(self.model, applied.on(data, applied.inputs.take(slice(rows))), noun=self.noun)

    @cached_property
    def context_counts(self) -> dict[Context, int]:
        """How often each context had a next state on the most probable path."""
        chain = self.model.chain
        path = self.path
        offsets = self.data.offsets
        rows = np.arange(len(path))
        firsts = np.repeat(offsets[:-1], self.data.lengths)
        nodes = np.full(len(path), -1)  # the automaton's start, which it has forgotten after `order` steps
        for back in reversed(range(self.model.order)):
            nodes = chain.successors[nodes, path[np.maximum(rows - back, firsts)]]
        counts = np.bincount(chain.owners[np.delete(nodes, offsets[1:] - 1)], minlength=len(chain.contexts))
        return dict(zip(chain.contexts, counts.tolist(), strict=True))
