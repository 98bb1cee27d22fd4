"""Columns that are not modelled but have a role: covariates, known values, and the names of known states."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.checks import field, text_list
from statewise.basics.limits import MAX_COVARIATES
from statewise.data.inputs import Inputs, ages, past_of
from statewise.data.regressors import Regressors
from statewise.data.sequences import Alphabet, Sequences, find_column
from statewise.data.symbols import as_numbers, as_symbols, checked_alphabet, refuse_stray_text, renumbered
from statewise.errors import InputError

COLLINEAR = 1e-10  # the share of a covariate's variance that the others may leave unexplained


class Factor(NamedTuple):
    """A column with a role. If it holds text, ``levels`` are those seen in training."""

    column: str
    levels: Alphabet | None = None

    @classmethod
    def of(cls, data: Sequences, name: str, symbolic: bool = False) -> Factor:
        column = _column(data, name)
        if symbolic:
            column = as_symbols(column)
        else:
            refuse_stray_text(column, "Mend the cell")
        if (alphabet := column.alphabets[0]) is None:
            return cls(column.columns[0])
        seen = np.unique(column.values[~np.isnan(column.values)]).astype(np.int64)
        return cls(column.columns[0], tuple(alphabet[code] for code in seen))

    @property
    def names(self) -> list[str]:
        """Text becomes an indicator for each level but the first."""
        return [self.column] if self.levels is None else [f"{self.column} = {level}" for level in self.levels[1:]]

    def read(self, data: Sequences) -> Sequences:
        """The column alone, as numbers or as places among the levels."""
        column = _column(data, self.column)
        if self.levels is None:
            return as_numbers(column)
        return renumbered(column, [self.levels], "is a level that the model never saw in training")

    def design(self, data: Sequences, needed: np.ndarray) -> Floats:
        values = self.read(data).values
        if (missing := np.isnan(values[:, 0]) & needed).any():
            raise InputError(
                f"Column {self.column!r}, {data.place(int(missing.argmax()))}: the covariate is missing. "
                "Fill it in, or end the sequence before this row."
            )
        if self.levels is None:
            return values
        return np.where(np.isnan(values), np.nan, values == np.arange(1, len(self.levels)))


@dataclass(frozen=True)
class Roles:
    transitions_on: tuple[Factor, ...] = ()
    means_on: tuple[Factor, ...] = ()
    known_states: Factor | None = None
    sequences: tuple[str, ...] = ()  # those that have parameters of their own
    known_values: tuple[tuple[str, Factor], ...] = ()  # each with the name by which the model asks for it
    checksums: tuple[str, ...] = ()  # of the rows of ``sequences``, by which they are known where no column names them

    @classmethod
    def found(
        cls,
        data: Sequences,
        transitions_on: Sequence[str],
        means_on: Sequence[str],
        known_states: str | None,
        known_values: Mapping[str, str],
    ) -> Roles:
        steps, means = (tuple(Factor.of(data, name) for name in names) for names in (transitions_on, means_on))
        known = tuple((name, Factor(_column(data, column).columns[0])) for name, column in known_values.items())
        roles = cls(steps, means, Factor.of(data, known_states, True) if known_states else None, (), known)
        if roles.known_states and not roles.known_states.levels:
            raise InputError(f"Column {known_states!r} is empty, so it names no states.")
        for factors in roles.transitions_on, roles.means_on:
            _check_independent(factors, data)
        return roles

    @property
    def covariates(self) -> tuple[str, ...]:
        """The columns that every row must bring, a future one too."""
        factors = *self.transitions_on, *self.means_on, *(factor for _, factor in self.known_values)
        return tuple(dict.fromkeys(factor.column for factor in factors))

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.covariates, *([self.known_states.column] if self.known_states else []))

    def inputs(
        self, data: Sequences, lag: int, *, first_age: int = 0, unseen: bool = False, training: bool = False
    ) -> Inputs:
        """From encoded data, in which ``first_age`` rows came before each sequence.

        An empty row needs no covariates for its mean, unless it is ``unseen`` and will be predicted. Outside
        training, a name counts only if it comes from a sequence column.
        """
        inputs = Inputs.plain(data.values, past_of(data.values, data.offsets, lag))
        if self.covariates:
            age = first_age + ages(data.offsets)
            scored = unseen | ((age >= lag) & ~np.isnan(data.values).all(axis=1))
            known = np.empty(data.n_rows, [(name, float) for name, _ in self.known_values])
            for name, factor in self.known_values:
                known[name] = factor.design(data, scored)[:, 0]
            inputs = inputs._replace(
                known_values=known,
                mean_covariates=_design(self.means_on, data, scored),
                transition_covariates=_design(self.transitions_on, data, age > 0),
            )
        if self.known_states and self.known_states.column in data.available:
            inputs = inputs._replace(known_state=self.known_states.read(data).values[:, 0])
        if self.sequences:
            by_name = training or data.sequence_column
            known_as, names = (self.sequences, _sequence_names(data)) if by_name else (self.checksums, _checksums(data))
            places = {name: place for place, name in enumerate(known_as)}
            groups = np.array([places.get(name, np.nan) for name in names], float)
            if training and np.isnan(groups).any():
                raise InputError(
                    f"The initial model has parameters per sequence, but none for "
                    f"{_sequence_names(data)[np.isnan(groups).argmax()]!r}. Fit without initial, and align the result."
                )
            inputs = inputs._replace(groups=np.repeat(groups, data.lengths))
        return inputs

    def with_sequences(self, data: Sequences) -> Roles:
        if len(data) < 2:
            raise InputError("per_sequence needs several sequences. Name the column that tells them apart.")
        return replace(self, sequences=_sequence_names(data), checksums=_checksums(data))

    def to_plain(self) -> dict[str, Any]:
        factors = {"transitions_on": self.transitions_on, "means_on": self.means_on}
        factors["known_states"] = (self.known_states,) if self.known_states else ()
        plain = {key: [factor._asdict() for factor in listed] for key, listed in factors.items()}
        known = {name: factor.column for name, factor in self.known_values}
        return plain | {"sequences": list(self.sequences), "known_values": known, "checksums": list(self.checksums)}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Roles:
        transitions_on, means_on, known = (
            tuple(map(_factor_from_plain, field(plain, key, list)))
            for key in ("transitions_on", "means_on", "known_states")
        )
        columns = field(plain, "known_values", dict) if "known_values" in plain else {}
        values = tuple((name, Factor(field(columns, name, str))) for name in columns)
        sequences = text_list(plain, "sequences")
        checksums = text_list(plain, "checksums")[: len(sequences)] if "checksums" in plain else ()
        return cls(transitions_on, means_on, known[0] if known else None, sequences, values, checksums)


def names_of(factors: Sequence[Factor]) -> tuple[str, ...]:
    return tuple(name for factor in factors for name in factor.names)


def _sequence_names(data: Sequences) -> tuple[str, ...]:
    return data.names or tuple(map(str, range(len(data))))


def _checksums(data: Sequences) -> tuple[str, ...]:
    """In single precision, which a file's rounding of the last digit seldom changes."""
    with np.errstate(over="ignore"):
        cells = np.nan_to_num(data.values.astype(np.float32), nan=np.inf)
    return tuple(blake2b(cells[a:b].tobytes(), digest_size=8).hexdigest() for a, b in pairwise(data.offsets))


def _column(data: Sequences, name: str) -> Sequences:
    found = data.available[find_column(name, data.available)]
    values, alphabet = data.cells(found)
    return replace(data, values=values[:, None], columns=(found,), alphabets=(alphabet,))


def _design(factors: Sequence[Factor], data: Sequences, needed: np.ndarray) -> Floats:
    return np.hstack([np.empty((data.n_rows, 0)), *(factor.design(data, needed) for factor in factors)])


def _check_independent(factors: Sequence[Factor], data: Sequences) -> None:
    names = names_of(factors)
    if len(names) > MAX_COVARIATES:
        raise InputError(
            f"{len(names):,} covariates, with one per level of text, are past the limit of {MAX_COVARIATES}."
        )
    for factor in factors:
        values = factor.read(data).values[:, 0]
        if not np.fmin.reduce(values) < np.fmax.reduce(values):
            raise InputError(f"The covariate {factor.column!r} is constant or empty, so it can explain nothing.")
    if len(names) < 2:
        return
    design = _design(factors, data, np.zeros(data.n_rows, bool))
    design = design[~np.isnan(design).any(axis=1)]
    design = Regressors.measured(names, design).standardised(design)
    products = design.T @ design
    for c in range(1, len(names) if len(design) else 0):
        slopes = np.linalg.lstsq(products[:c, :c], products[:c, c])[0]
        if products[c, c] - slopes @ products[:c, c] <= COLLINEAR * products[c, c]:
            others = ", ".join(repr(names[n]) for n in np.flatnonzero(abs(slopes) > 1e-6))
            raise InputError(
                f"The covariate {names[c]!r} is collinear with {others or 'a constant'}, "
                "so their effects cannot be told apart. Leave one out."
            )


def _factor_from_plain(plain: Any) -> Factor:
    levels = None if field(plain, "levels") is None else checked_alphabet(field(plain, "levels", list))
    return Factor(field(plain, "column", str), levels)
