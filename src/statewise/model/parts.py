"""What a model is made of, and its form in a file. `Model` adds what users do with one."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, OwnsItsArrays, distributions
from statewise.basics.checks import field, whole_number
from statewise.basics.notes import kind_of
from statewise.data.domains import UNSCORED, encoded
from statewise.data.inputs import Inputs, ages
from statewise.data.model_clock import SUMMER_TIME
from statewise.data.roles import names_of
from statewise.data.schema import Schema
from statewise.data.sequences import Key, Sequences
from statewise.data.stale import without_stale
from statewise.emissions import stored as stored_emissions
from statewise.emissions.baseline import OverBaseline
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference.applied import Applied
from statewise.inference.baseline import BaselineApplied
from statewise.inference.calibration import Calibration
from statewise.inference.new_sequences import OwnOffsets
from statewise.inference.ordering import typical_rows
from statewise.model.deferred import Deferred
from statewise.model.names import checked_names
from statewise.model.stored_keywords import keywords_from_plain, keywords_to_plain
from statewise.parameters.quantities import Quantity
from statewise.readers.matching import columns_of
from statewise.spec import ModelSpec
from statewise.transitions import kinds
from statewise.transitions.chain import Chain, Context
from statewise.transitions.continuous import in_continuous_time

PHASES, CLEARLY = 32, 5.0  # that are tried, and the nats by which one must win
SKIPS_AFTER_GAPS = (
    "This model comes from statewise 1.2.0 or earlier, and leaves out each row that follows a missing cell. "
    "To count those rows, fit it further with initial= (--initial)."
)
_BEFORE_FORMAT_4 = {"needs_whole_past": True}


class ModelParts(OwnsItsArrays):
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
        """A fit gives the ``spec`` that it was asked for, and ``row_shares``: each state's share of its rows."""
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
    def of(cls, *parts: Any) -> Self:
        """From the arguments of `assemble`."""
        return object.__new__(cls).assemble(*parts)

    def __copy__(self) -> Self:
        """A copy that shares its parts. Left to `__setstate__`, every copy would be a deep one."""
        twin = type(self).__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    @property
    def n_states(self) -> int:
        return self.chain.n_states

    @property
    def n_parameters(self) -> int:
        """The free parameters. Structural zeros are not counted, nor is what a fit held."""
        return self.chain.n_parameters + self._emission.n_parameters - self.n_held

    @property
    def emission(self) -> Emission:
        """The parameters of each state, of each of the ``contexts``, or of the states within each regime in turn."""
        return self._emission

    @property
    def start(self) -> Floats:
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
        return self.schema.columns

    @property
    def sequence_column(self) -> Key | None:
        return self.schema.sequence_column

    @property
    def time_column(self) -> Key | None:
        return self.schema.time_column

    @property
    def is_plain(self) -> bool:
        """Whether ``chain`` and ``emission`` alone say how likely each row is."""
        return not self.has_baseline

    def state_quantities(self) -> list[Quantity]:
        """What describes each state."""
        return self.emission.quantities(self.columns) if self.emission.hidden else []

    def stay_quantities(self) -> list[Quantity]:
        """The mean and the spread of stays that are free or in continuous time, and the slopes of the start."""
        found = self.chain.quantities(self.state_names)
        return [own for own in found if own.part == "stay" or (own.part == "start" and own.term)]

    def own_structure(self) -> list[str]:
        """Words for what a subclass adds."""
        return []

    def remarks(self) -> list[str]:
        """What a user must know of this kind of model."""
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
        """The same model with these names for its states, in their order. Tables, plots and files then use them."""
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

    def read(self, data: Any) -> Sequences:
        """The model's columns, as its families count them, with stale cells missing."""
        return without_stale(self.read_cells(data), self.schema.stale_rules)

    def read_cells(self, data: Any) -> Sequences:
        """The model's columns, with each cell judged on its own."""
        lenient = [c for c, name in enumerate(self.columns) if name in self.schema.lenient]
        return encoded(columns_of(self.schema, data), self.emission.domains, lenient)

    def applied_to(self, data: Any, causal: bool = False) -> Applied:
        rows = self.read(data)
        return self._applied_to(rows if causal or rows.positions is not None else self._in_phase(rows))

    def _applied_to(self, rows: Sequences) -> Applied:
        return self.applied(rows, self.schema.roles.inputs(rows, self.emission.lag))

    def _in_phase(self, rows: Sequences) -> Sequences:
        """A sequence may begin anywhere in a cycle that counts rows. That is 0, unless it clearly fits elsewhere."""
        if not (periods := [phase.period for phase in self.schema.roles.phases if phase.counted_in == "rows"]):
            return rows
        shifts, age = np.unique(np.arange(PHASES) * max(periods) // PHASES), ages(rows.offsets)
        scores = np.array([self._applied_to(replace(rows, positions=age + n)).log_likelihoods() for n in shifts])
        scores[0] += np.log(len(shifts)) + CLEARLY
        return replace(rows, positions=age + shifts[scores.argmax(axis=0)].repeat(rows.lengths))

    def applied_with_warnings(self, data: Any, causal: bool = False) -> Applied:
        """For a result that has no place for notes."""
        applied = self.applied_to(data, causal)
        for note in self.warnings_on(applied.data):
            if note not in getattr(data, "notes", ()):
                warnings.warn(note, stacklevel=3)
        return applied

    def warnings_on(self, rows: Sequences) -> list[str]:
        """What a user must hear of the rows that `read` gave."""
        found = [note for note in rows.notes if kind_of(note)[0] in (UNSCORED, SUMMER_TIME)]
        if self.schema.roles.needs_whole_past and np.isnan(rows.values).any():
            found.append(SKIPS_AFTER_GAPS)
        return found

    def applied(self, rows: Sequences, inputs: Inputs, log_nodes: Floats | None = None) -> Applied:
        if self.has_baseline:
            return BaselineApplied(self.chain, self.emission, rows, inputs, log_nodes)
        if self.schema.roles.sequences and self._has_offsets:
            return OwnOffsets(len(self.schema.roles.sequences), self.chain, self.emission, rows, inputs, log_nodes)
        return Applied(self.chain, self.emission, rows, inputs, log_nodes)

    @property
    def has_baseline(self) -> bool:
        return isinstance(self.emission, OverBaseline)

    @cached_property
    def _has_offsets(self) -> bool:
        return any(quantity.between_sequences for quantity in self.emission.quantities(self.columns))

    @property
    def flat_chain(self) -> Chain:
        """The chain that picks among the states of ``emission``."""
        return self.chain

    def to_plain(self) -> dict[str, Any]:
        plain = {**self.schema.to_plain(), **kinds.to_plain(self.chain), "emission": self.emission.to_plain()}
        plain |= {} if self.spec is None else {"spec": keywords_to_plain(vars(self.spec))}
        plain["needs_whole_past"] = self.schema.roles.needs_whole_past
        plain |= {"held": self.n_held} if self.n_held else {}
        if self.calibration is not None:
            plain["calibration"] = self.calibration.to_plain()
        if self.names:
            plain["state_names"] = list(self.names)
        return plain if self.row_shares is None else plain | {"row_shares": self.row_shares.tolist()}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        schema, spec = Schema.from_plain(plain), None
        chain = kinds.from_plain(plain, schema.roles)
        emission = stored_emissions.from_plain(field(plain, "emission", dict))
        if emission.lag and field(_BEFORE_FORMAT_4 | plain, "needs_whole_past", bool):
            schema = replace(schema, roles=replace(schema.roles, needs_whole_past=True))
        if "spec" in plain:
            spec = ModelSpec(**keywords_from_plain(field(plain, "spec", dict), [own.name for own in fields(ModelSpec)]))
        shares = distributions("row_shares", plain["row_shares"], (chain.n_states,)) if "row_shares" in plain else None
        model = cls._from_parts(plain, chain, emission, schema, spec, shares)
        _check_roles(emission, schema)
        if "calibration" in plain:
            calibration = Calibration.from_plain(
                field(plain, "calibration", dict), emission.domains, model.n_mean_terms
            )
            model = model.with_calibration(Deferred(calibration))
        if "state_names" in plain:
            model = model.named(field(plain, "state_names", list))
        return model

    @classmethod
    def _from_parts(
        cls,
        plain: dict[str, Any],
        chain: Chain,
        emission: Emission,
        schema: Schema,
        spec: ModelSpec | None,
        row_shares: Floats | None,
    ) -> Self:
        """From the parts that every stored model has, and what else its file holds."""
        return cls.of(chain, emission, schema, spec, row_shares, whole_number("held", plain.get("held", 0), 0))


def _check_roles(emission: Emission, schema: Schema) -> None:
    """The kernels trust the sizes of their arrays, so a file's parts must agree."""
    roles = schema.roles
    try:
        row = typical_rows(emission).take([0])._replace(groups=np.array([len(roles.sequences) - 1.0]))
        agree = emission.features(row).shape == (1, emission.n_features)
        agree &= len(emission.covariate_means) == len(names_of(roles.means_on))
        emission.mean(np.zeros(1, np.int64), row)
    except (ValueError, IndexError):
        agree = False
    if not agree:
        raise InputError("roles does not list the covariates and sequences that the model has parameters for.")
