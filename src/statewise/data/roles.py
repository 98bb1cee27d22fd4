"""Columns that are not modelled but have a role: covariates, known values, and the names of known states."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, positive_array
from statewise.basics.checks import field, one_of, text_list, whole_number
from statewise.basics.cycle import Cycle
from statewise.basics.limits import MAX_COVARIATES, MAX_MAGNITUDE
from statewise.data.inputs import ENTRY, IF_NAMED, UNWATCHED, Inputs, ages
from statewise.data.regressors import Regressors
from statewise.data.sequences import Alphabet, Sequences, find_column
from statewise.data.symbols import as_numbers, as_symbols, checked_alphabet, refuse_stray_text, renumbered
from statewise.data.timing import COUNTED_IN, Phase, elapsed, typical_step
from statewise.errors import InputError

COLLINEAR = 1e-10  # the share of a covariate's variance that the others may leave unexplained
_ADDED_IN_FORMAT_3: dict[str, Any] = {"known_values": {}, "checksums": [], "start_on": [], "timed": False, "step": 1.0}


class Factor(NamedTuple):
    """A column with a role. If it holds text, ``levels`` are those seen in training."""

    column: str
    levels: Alphabet | None = None

    @classmethod
    def of(cls, data: Sequences, name: str, symbolic: bool = False) -> Factor:
        """The factor of a column in training. With ``symbolic``, numbers are levels too."""
        column = _column(data, name)
        if symbolic:
            column = as_symbols(column)
        else:
            refuse_stray_text(column, "Mend the cell")
        alphabet = column.alphabets[0]
        if alphabet is None:
            return cls(column.columns[0])
        seen = np.unique(column.values[~np.isnan(column.values)]).astype(np.int64)
        return cls(column.columns[0], tuple(alphabet[code] for code in seen))

    @property
    def names(self) -> list[str]:
        """The names of its covariates. Text becomes an indicator for each level but the first."""
        return [self.column] if self.levels is None else [f"{self.column} = {level}" for level in self.levels[1:]]

    def read(self, data: Sequences) -> Sequences:
        """The column alone, as numbers or as places among the levels."""
        column = _column(data, self.column)
        if self.levels is None:
            return as_numbers(column)
        return renumbered(column, [self.levels], "is a level that the model never saw in training")

    def design(self, data: Sequences, needed: np.ndarray) -> Floats:
        """(rows, names): its covariates. A missing cell is an error in the rows where they are ``needed``."""
        values = self.read(data).values
        missing = np.isnan(values[:, 0]) & needed
        if missing.any():
            raise InputError(
                f"Column {self.column!r}, {data.place(int(missing.argmax()))}: the covariate is missing. "
                "Fill it in, or end the sequence before this row."
            )
        if self.levels is None:
            return values
        return np.where(np.isnan(values), np.nan, values == np.arange(1, len(self.levels)))


@dataclass(frozen=True)
class Roles:
    """What a model reads from the data besides the columns that it models."""

    transitions_on: tuple[Factor | Phase, ...] = ()
    means_on: tuple[Factor | Phase, ...] = ()
    known_states: Factor | None = None
    sequences: tuple[str, ...] = ()  # those that have parameters of their own
    known_values: tuple[tuple[str, Factor], ...] = ()  # each with the name by which the model asks for it
    checksums: tuple[str, ...] = ()  # of the rows of ``sequences``, by which they are known where no column names them
    start_on: tuple[Factor, ...] = ()
    timed: bool = False  # the chain runs in continuous time
    step: float = 1.0  # the usual time between rows in training
    needs_whole_past: bool = False  # a lag scores no row whose past has a gap, as in files of formats 1 to 3

    def __post_init__(self) -> None:
        # A forecast multiplies the step by its number of rows, and rates are divided by it.
        if not 1 / MAX_MAGNITUDE <= self.step <= MAX_MAGNITUDE:
            raise InputError(
                f"The usual time between rows (the model's 'step') is {self.step:g}, but must lie between "
                f"{1 / MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}. Give the times in another unit."
            )

    @classmethod
    def found(
        cls,
        data: Sequences,
        transitions_on: Sequence[str] = (),
        means_on: Sequence[str] = (),
        known_states: str | None = None,
        known_values: Iterable[tuple[str, str]] = (),
        start_on: Sequence[str] = (),
        timed: bool = False,
    ) -> Roles:
        """The roles of the named columns in this training data, after checking that they can serve."""
        of_steps = tuple(_covariate(data, name) for name in transitions_on)
        of_means = tuple(_covariate(data, name) for name in means_on)
        known = tuple((name, Factor(_column(data, column).columns[0])) for name, column in known_values)
        states = Factor.of(data, known_states, symbolic=True) if known_states else None
        of_start = tuple(Factor.of(data, name) for name in start_on)
        if states and not states.levels:
            raise InputError(f"Column {known_states!r} is empty, so it names no states.")
        if timed and (data.clock is None or data.time_column is None):
            raise InputError("continuous_time needs a column of times. Name it (--time, or time= in read_table).")
        for factors in (of_steps, of_means, of_start):
            _check_independent(factors, data)
        roles = cls(
            transitions_on=of_steps,
            means_on=of_means,
            known_states=states,
            known_values=known,
            start_on=of_start,
            timed=timed,
        )
        return replace(roles, step=typical_step(data)) if roles.reads_the_clock else roles

    @property
    def phases(self) -> list[Phase]:
        return [factor for factor in (*self.transitions_on, *self.means_on) if isinstance(factor, Phase)]

    @property
    def reads_the_clock(self) -> bool:
        return self.timed or any(phase.counted_in != "rows" for phase in self.phases)

    @property
    def covariates(self) -> tuple[str, ...]:
        """The columns that every row must bring, a future one too."""
        factors = *self.transitions_on, *self.means_on, *(factor for _, factor in self.known_values)
        return tuple(dict.fromkeys(factor.column for factor in factors if isinstance(factor, Factor)))

    @property
    def columns(self) -> tuple[str, ...]:
        """All the columns that have a role."""
        return (*self.covariates, *(factor.column for factor in (*self.start_on, self.known_states) if factor))

    def inputs(
        self,
        data: Sequences,
        lag: int,
        *,
        first_age: int = 0,
        earlier: Floats | None = None,
        unseen: bool = False,
        training: bool = False,
    ) -> Inputs:
        """The rows of encoded data, as a model with these roles and this lag reads them.

        ``first_age`` rows came before each sequence, the last of them at the time ``earlier``. An empty row needs no
        covariates for its mean, unless it is ``unseen`` and will be predicted.
        """
        inputs = Inputs.of_sequences(data.values, data.offsets, lag)
        if self.needs_whole_past:
            inputs = inputs._replace(needs_whole_past=np.broadcast_to(True, data.n_rows))
        if self.covariates or self.phases:
            inputs = self._with_covariates(inputs, data, lag, first_age, unseen)
        if self.start_on:
            if unseen or first_age:  # they are not known, and count as average
                starts = np.full((data.n_rows, len(names_of(self.start_on))), np.nan)
            else:
                starts = _design(self.start_on, data, needed=np.zeros(data.n_rows, bool))
            inputs = inputs._replace(start_covariates=starts)
        if self.timed:
            watched = np.full(data.n_rows, self._watched(data, unseen))
            inputs = inputs._replace(elapsed=elapsed(data, self.step, earlier), watched=watched)
        if self.known_states and self.known_states.column in data.available:
            inputs = inputs._replace(known_state=self.known_states.read(data).values[:, 0])
        if self.sequences:
            inputs = inputs._replace(groups=self._groups(data, training).repeat(data.lengths))
        return inputs

    def _with_covariates(self, inputs: Inputs, data: Sequences, lag: int, first_age: int, unseen: bool) -> Inputs:
        """The inputs with their known values, and the covariates of the means and of the transitions."""
        age = first_age + ages(data.offsets)
        scored = unseen | ((age >= lag) & ~np.isnan(data.values).all(axis=1))
        known = np.empty(data.n_rows, [(name, float) for name, _ in self.known_values])
        for name, factor in self.known_values:
            known[name] = factor.design(data, needed=scored)[:, 0]
        return inputs._replace(
            known_values=known,
            mean_covariates=_design(self.means_on, data, needed=scored),
            transition_covariates=_design(self.transitions_on, data, needed=age > 0),
        )

    def _watched(self, data: Sequences, unseen: bool) -> float:
        """What these rows say of a state of exact entry."""
        if unseen:
            return UNWATCHED
        if self.known_states is None:
            return ENTRY
        return IF_NAMED if self.known_states.column in data.available else UNWATCHED

    def _groups(self, data: Sequences, training: bool) -> Floats:
        """Each sequence's place in training. Outside it, a name counts only if it comes from a sequence column."""
        if training or data.sequence_column:
            known_as = self.sequences
            names = _sequence_names(data)
        else:
            known_as = self.checksums
            names = _checksums(data)
        places = {name: place for place, name in enumerate(known_as)}
        groups = np.array([places.get(name, np.nan) for name in names], float)
        if training and np.isnan(groups).any():
            raise InputError(
                f"The initial model has parameters per sequence, but none for {names[np.isnan(groups).argmax()]!r}. "
                "Fit without initial, and align the result."
            )
        return groups

    def with_sequences(self, data: Sequences) -> Roles:
        """These roles for a model in which each sequence of this training data has parameters of its own."""
        if len(data) < 2:
            raise InputError("per_sequence needs several sequences. Name the column that tells them apart.")
        return replace(self, sequences=_sequence_names(data), checksums=_checksums(data))

    def to_plain(self) -> dict[str, Any]:
        return {
            "transitions_on": [factor._asdict() for factor in self.transitions_on],
            "means_on": [factor._asdict() for factor in self.means_on],
            "start_on": [factor._asdict() for factor in self.start_on],
            "known_states": [self.known_states._asdict()] if self.known_states else [],
            "sequences": list(self.sequences),
            "checksums": list(self.checksums),
            "known_values": {name: factor.column for name, factor in self.known_values},
            "timed": self.timed,
            "step": self.step,
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Roles:
        plain = _ADDED_IN_FORMAT_3 | field({"roles": plain}, "roles", dict)
        transitions_on, means_on, known, start_on = (
            tuple(map(_factor_from_plain, field(plain, key, list)))
            for key in ("transitions_on", "means_on", "known_states", "start_on")
        )
        columns = field(plain, "known_values", dict)
        sequences = text_list(plain, "sequences")
        values = tuple((name, Factor(field(columns, name, str))) for name in columns)
        checksums = text_list(plain, "checksums")[: len(sequences)]
        step = positive_array("step", plain["step"], ())
        return cls(
            transitions_on=transitions_on,
            means_on=means_on,
            known_states=known[0] if known else None,
            sequences=sequences,
            known_values=values,
            checksums=checksums,
            start_on=start_on,
            timed=field(plain, "timed", bool),
            step=float(step),
        )


def _covariate(data: Sequences, name: str) -> Factor | Phase:
    """The column of this name, or if there is none, the cycle that the name spells."""
    cycle = None if name in data.available else Cycle.named_by(name)
    return Phase.of(data, cycle) if cycle else Factor.of(data, name)


def names_of(factors: Sequence[Factor | Phase]) -> tuple[str, ...]:
    return tuple(name for factor in factors for name in factor.names)


def _sequence_names(data: Sequences) -> tuple[str, ...]:
    return data.names or tuple(map(str, range(len(data))))


def _checksums(data: Sequences) -> tuple[str, ...]:
    """A digest of each sequence's values in single precision, which a file's rounding seldom changes."""
    with np.errstate(over="ignore"):
        cells = np.nan_to_num(data.values.astype(np.float32), nan=np.inf)
    return tuple(blake2b(cells[a:b].tobytes(), digest_size=8).hexdigest() for a, b in pairwise(data.offsets))


def _column(data: Sequences, name: str) -> Sequences:
    """The data with only this column modelled."""
    found = data.available[find_column(name, data.available)]
    values, alphabet = data.cells(found)
    return replace(data, values=values[:, None], columns=(found,), alphabets=(alphabet,))


def _design(factors: Sequence[Factor | Phase], data: Sequences, needed: np.ndarray) -> Floats:
    """(rows, covariates) of all these factors. See `Factor.design`."""
    return np.hstack([np.empty((data.n_rows, 0)), *(factor.design(data, needed) for factor in factors)])


def _check_independent(factors: Sequence[Factor | Phase], data: Sequences) -> None:
    """Refuse covariates that are too many, constant, or collinear."""
    names = names_of(factors)
    if len(names) > MAX_COVARIATES:
        raise InputError(
            f"{len(names):,} covariates, with one per level of text, are past the limit of {MAX_COVARIATES}."
        )
    for factor in (own for own in factors if isinstance(own, Factor)):
        values = factor.read(data).values[:, 0]
        if not np.fmin.reduce(values) < np.fmax.reduce(values):
            raise InputError(f"The covariate {factor.column!r} is constant or empty, so it can explain nothing.")
    if len(names) < 2:
        return
    design = _design(factors, data, np.zeros(data.n_rows, bool))
    design = design[~np.isnan(design).any(axis=1)]
    design = Regressors.measured(names, design).standardised(design)
    if len(design):
        _refuse_collinear(names, design.T @ design)


def _refuse_collinear(names: tuple[str, ...], products: Floats) -> None:
    """Raise for the first covariate that the earlier ones explain. ``products`` is X'X of the standardised design."""
    for c in range(1, len(names)):
        slopes = np.linalg.lstsq(products[:c, :c], products[:c, c])[0]
        if products[c, c] - slopes @ products[:c, c] <= COLLINEAR * products[c, c]:
            others = ", ".join(repr(names[n]) for n in np.flatnonzero(abs(slopes) > 1e-6))
            raise InputError(
                f"The covariate {names[c]!r} is collinear with {others or 'a constant'}, "
                "so their effects cannot be told apart. Leave one out."
            )


def _factor_from_plain(plain: Any) -> Any:
    if isinstance(plain, dict) and "counted_in" in plain:
        cycle = Cycle(field(plain, "column", str).partition(":")[2])
        unit = one_of("counted_in", plain["counted_in"], COUNTED_IN)
        return Phase(str(cycle), unit, whole_number("n_terms", field(plain, "n_terms"), 1, MAX_COVARIATES))
    levels = None if field(plain, "levels") is None else checked_alphabet(field(plain, "levels", list))
    return Factor(field(plain, "column", str), levels)
