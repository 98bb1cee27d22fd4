"""What a model is made of, and how it reads data. `Model` adds what users do with one."""

from __future__ import annotations

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from statewise.basics.arrays import Floats, OwnsItsArrays
from statewise.basics.notes import kind_of
from statewise.data.domains import UNSCORED, encoded
from statewise.data.inputs import Inputs, ages
from statewise.data.model_clock import SUMMER_TIME
from statewise.data.roles import names_of
from statewise.data.schema import Schema
from statewise.data.sequences import Key, Sequences
from statewise.data.stale import without_stale
from statewise.emissions.baseline import OverBaseline
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference.applied import Applied
from statewise.inference.baseline import BaselineApplied
from statewise.inference.calibration import Calibration
from statewise.inference.new_sequences import OwnOffsets
from statewise.model.deferred import Deferred
from statewise.model.names import checked_names
from statewise.parameters.quantities import Quantity
from statewise.readers.matching import columns_of
from statewise.spec import ModelSpec
from statewise.transitions.chain import Chain, Context
from statewise.transitions.continuous import in_continuous_time

TRIED_PHASES = 32  # places in a cycle at which a sequence may begin
PHASE_MARGIN = 5.0  # nats by which another phase must beat 0: very strong evidence on Kass and Raftery's scale
SKIPS_AFTER_GAPS = (
    "This model comes from statewise 1.2.0 or earlier, and leaves out each row that follows a missing cell. "
    "To count those rows, fit it further with initial= (--initial)."
)


class ModelParts(OwnsItsArrays, ABC):
    """A ``chain`` of states, the ``emission`` of each, and the ``schema`` of the data that they model."""

    regimes = "brief"  # the kind of its states, as the keyword spells it
    traits: tuple[Quantity, ...] = ()  # of each state's rows in training, where parameters would not describe it
    names: tuple[Any, ...] = ()  # one for each state, or none
    _calibration = Deferred(None)

    def assemble(
        self,
        chain: Chain,
        emission: Emission,
        schema: Schema,
        spec: ModelSpec | None = None,
        row_shares: Floats | None = None,
        n_held: int = 0,
    ) -> Self:
        """Set the model's parts, check that their sizes agree, and return the model.

        A fit also gives the ``spec`` that it was asked for, each state's share of its rows as ``row_shares``, and the
        number of parameters that it held fixed as ``n_held``.
        """
        self.chain = chain
        self._emission = emission
        self.schema = schema
        self.spec = spec
        self.row_shares = row_shares
        self.n_held = n_held
        needed = len(self.flat_chain.emission_states)
        if len(emission) != needed:
            raise InputError(f"emission has {len(emission)} states, but transitions need {needed}.")
        if len(schema.columns) != emission.n_columns:
            raise InputError(f"columns names {len(schema.columns)} columns, but emission has {emission.n_columns}.")
        return self

    @classmethod
    def _blank(cls) -> Self:
        """A model without parts. It skips ``__init__``, which takes the parameters that users write by hand."""
        return object.__new__(cls)

    @classmethod
    def of(cls, *parts: Any) -> Self:
        """A model from the arguments of `assemble`."""
        return cls._blank().assemble(*parts)

    def __copy__(self) -> Self:
        """A copy that shares its parts. Left to `__setstate__`, every copy would be a deep one."""
        twin = self._blank()
        for name, value in cast(dict[str, Any], self.__getstate__()).items():
            setattr(twin, name, value)
        return twin

    @property
    def n_states(self) -> int:
        """The number of states."""
        return self.chain.n_states

    @property
    def n_parameters(self) -> int:
        """The number of free parameters. Structural zeros are not counted, nor is what a fit held."""
        return self.chain.n_parameters + self._emission.n_parameters - self.n_held

    @property
    def emission(self) -> Emission:
        """The parameters of each state, of each of the ``contexts``, or of the states within each regime in turn."""
        return self._emission

    @property
    def start(self) -> Floats:
        """(states,) the probability of each state at the first row of a sequence."""
        return self.chain.rows[-1].copy()

    @property
    def transitions(self) -> Floats:
        """(states, states): the long-run probabilities of one step, with any covariates at their means."""
        return self.chain.one_step()

    @property
    def rates(self) -> Floats:
        """(states, states), in continuous time: per unit of the time column, or per day. Each row sums to 0."""
        return in_continuous_time(self.chain).rates

    @property
    def stationary(self) -> Floats:
        """Each state's long-run share of time, from ``start``: defined for periodic and reducible chains too."""
        return self.chain.state_shares()

    @property
    def contexts(self) -> dict[Context, Floats]:
        """Next-state probabilities by context, newest state first. A key owns what no longer key matches."""
        rows = self.transitions if self.order == 1 else self.chain.rows[:-1].copy()
        return dict(zip(self.chain.contexts, rows, strict=True))

    @property
    def order(self) -> int:
        """The length of the longest context."""
        return max(map(len, self.chain.contexts))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the modelled columns."""
        return self.schema.columns

    @property
    def sequence_column(self) -> Key | None:
        """The column that told the sequences of the training data apart, or None."""
        return self.schema.sequence_column

    @property
    def time_column(self) -> Key | None:
        """The column that held the times of the training data, or None."""
        return self.schema.time_column

    @property
    def is_plain(self) -> bool:
        """Whether ``chain`` and ``emission`` alone say how likely each row is."""
        return not self.has_baseline

    def state_quantities(self) -> list[Quantity]:
        """The parameters that describe each state, in the data's units."""
        return self.emission.quantities(self.columns) if self.emission.hidden else []

    def stay_quantities(self) -> list[Quantity]:
        """The mean and the spread of stays that are free or in continuous time, and the slopes of the start."""
        found = self.chain.quantities(self.state_names)
        return [own for own in found if own.part == "stay" or (own.part == "start" and own.term)]

    def own_structure(self) -> list[str]:
        """Words for what a subclass adds to the first line of the model's description."""
        return []

    def remarks(self) -> list[str]:
        """Sentences on what a user must know of this kind of model."""
        return []

    @property
    def state_names(self) -> tuple[Any, ...]:
        """The states' numbers, unless `named` or the data gave them names."""
        return self.names or self.names_in_data

    @property
    def names_in_data(self) -> tuple[Any, ...]:
        """What a column of known or observed states calls each state. Without one, the states' numbers."""
        names = self._emission.state_names
        if not names:
            return tuple(range(self.n_states))
        labels = np.empty(self.n_states, np.int64)
        labels[self.chain.emission_states] = self._emission.labels
        return tuple(names[label] if label >= 0 else f"unnamed {state}" for state, label in enumerate(labels))

    @property
    def labels(self) -> np.ndarray:
        """What a table of results calls each state. Observed symbols keep their numbers, beside the symbols."""
        if self.names or self.schema.roles.known_states:
            return np.array(self.state_names, object)
        return np.arange(self.n_states)

    @property
    def headings(self) -> tuple[Any, ...]:
        """What the heading of a column of probabilities calls each state."""
        return self.names or tuple(range(self.n_states))

    def named(self, names: Sequence[Any]) -> Self:
        """A copy of the model with these ``names``, one for each state in order. Tables, plots and files use them.

        >>> import statewise as sw
        >>> model = sw.Model([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], sw.Gaussian([0, 4], [1, 1]))
        >>> model = model.named(["idle", "run"])
        >>> model.labels[model.decode([0.1, 4.2, 3.9])].tolist()
        ['idle', 'run', 'run']
        """
        return self.with_names(checked_names(names, self.n_states))

    def with_names(self, names: Sequence[Any]) -> Self:
        """A copy with names that need no check, or with none."""
        model = copy.copy(self)
        model.names = tuple(names)
        return model

    @property
    def calibration(self) -> Calibration | None:
        """What `monitor` knows of normal rows, if anything. It does not depend on the order of the states."""
        return self._calibration.result()

    def with_calibration(self, calibration: Deferred) -> Self:
        """A copy that monitors with this calibration."""
        model = copy.copy(self)
        model._calibration = calibration
        return model

    def with_calibration_of(self, other: ModelParts) -> Self:
        """A copy that shares the other's calibration, without working it out."""
        return self.with_calibration(other._calibration)

    @property
    def n_mean_terms(self) -> int:
        """How many covariates, known values and baselines monitoring lets a row's means depend on."""
        roles = self.schema.roles
        known = len(self.columns) if self.has_baseline else len(roles.known_values)
        return len(names_of(roles.means_on)) + known

    @abstractmethod
    def to_plain(self) -> dict[str, Any]:
        """The model as plain data for JSON."""

    def read(self, data: Any) -> Sequences:
        """The model's columns, as its families count them, with stale cells missing."""
        return without_stale(self.read_cells(data), self.schema.stale_rules)

    def read_cells(self, data: Any) -> Sequences:
        """The model's columns, with each cell judged on its own."""
        lenient = [c for c, name in enumerate(self.columns) if name in self.schema.lenient]
        return encoded(columns_of(self.schema, data), self.emission.domains, lenient)

    def applied_to(self, data: Any, causal: bool = False) -> Applied:
        """The model on this data, from which paths and likelihoods follow. ``causal`` lets no row use later ones."""
        rows = self.read(data)
        if not causal and rows.positions is None:
            rows = self._in_phase(rows)
        return self._applied_to(rows)

    def _applied_to(self, rows: Sequences) -> Applied:
        return self.applied(rows, self.schema.roles.inputs(rows, self.emission.lag))

    def _in_phase(self, rows: Sequences) -> Sequences:
        """The rows with their places in any cycle that counts rows.

        A sequence may begin anywhere in the cycle. It begins at 0, unless it clearly fits elsewhere.
        """
        periods = [phase.period for phase in self.schema.roles.phases if phase.counted_in == "rows"]
        if not periods:
            return rows
        shifts = np.unique(np.arange(TRIED_PHASES) * max(periods) // TRIED_PHASES)
        age = ages(rows.offsets)
        scores = np.array([self._applied_to(replace(rows, positions=age + n)).log_likelihoods() for n in shifts])
        scores[0] += np.log(len(shifts)) + PHASE_MARGIN
        return replace(rows, positions=age + shifts[scores.argmax(axis=0)].repeat(rows.lengths))

    def applied_with_warnings(self, data: Any, causal: bool = False) -> Applied:
        """As `applied_to`, but notes on the data become warnings, for a result that has no place for them."""
        applied = self.applied_to(data, causal)
        for note in self.warnings_on(applied.data):
            if note not in getattr(data, "notes", ()):
                warnings.warn(note, stacklevel=3)
        return applied

    def warnings_on(self, rows: Sequences) -> list[str]:
        """The notes that a user must hear on the rows that `read` gave."""
        found = [note for note in rows.notes if kind_of(note)[0] in (UNSCORED, SUMMER_TIME)]
        if self.schema.roles.needs_whole_past and np.isnan(rows.values).any():
            found.append(SKIPS_AFTER_GAPS)
        return found

    def applied(self, rows: Sequences, inputs: Inputs, log_nodes: Floats | None = None) -> Applied:
        """The model on rows that have been read, going on from the filter ``log_nodes`` if one is given."""
        if self.has_baseline:
            return BaselineApplied(self.chain, self.emission, rows, inputs, log_nodes)
        if self.schema.roles.sequences and self._has_offsets:
            return OwnOffsets(len(self.schema.roles.sequences), self.chain, self.emission, rows, inputs, log_nodes)
        return Applied(self.chain, self.emission, rows, inputs, log_nodes)

    @property
    def has_baseline(self) -> bool:
        """Whether a slow drift lies under the states' levels."""
        return isinstance(self.emission, OverBaseline)

    @cached_property
    def _has_offsets(self) -> bool:
        """Whether some parameter of the emission varies between sequences."""
        return any(quantity.between_sequences for quantity in self.emission.quantities(self.columns))

    @property
    def flat_chain(self) -> Chain:
        """The chain that picks among the states of ``emission``."""
        return self.chain
