"""The one step between a reader and a search: each column gets its role, its family and its domain."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.notes import column_of
from statewise.basics.words import counted, in_a_list, states
from statewise.data.domains import Domain, encoded, turn_of
from statewise.data.roles import Roles
from statewise.data.scales import SAMPLED_ROWS, Scales, measure
from statewise.data.schema import Schema
from statewise.data.screening import outlier_notes, symbol_notes, without_idle_columns
from statewise.data.sequences import Sequences, find_column
from statewise.data.suspects import suspect_notes
from statewise.data.symbols import as_symbols, ending_symbols, refuse_stray_text
from statewise.emissions.choices import Spec, checked_specs, known_values_of
from statewise.emissions.family import KNOWN_DEFAULTS
from statewise.emissions.templates import automatic, support_of
from statewise.errors import InputError
from statewise.inference.histories import most_states_with
from statewise.spec import ModelSpec


@dataclass(frozen=True, eq=False)
class PreparedData:
    """The rows as a spec models them. A part of them keeps what was found in the whole."""

    rows: Sequences
    spec: ModelSpec  # as it was asked for
    roles: Roles
    domains: Mapping[str, Domain]  # by column
    offered: tuple[str, ...] = ()  # covariates that `discover` may use. They are not modelled in any case
    spreads: Floats | None = None  # in the whole, for a column that is constant in a part
    least_sds: Floats | None = None  # a floor that is wanted for each column, so that it draws no note
    automatic: tuple[str, ...] = ()  # the columns whose family the user left open

    @property
    def families(self) -> dict[str, Spec]:
        """The family of each column, with "auto" decided."""
        return _families(self.rows, self.spec)

    @property
    def chain_spec(self) -> ModelSpec:
        """The spec as a chain reads it, which knows observed states only by their places."""
        if not self.spec.observed:
            return self.spec
        return with_numbered_entries(self.spec, self.rows.alphabets[0] or ())

    @property
    def schema(self) -> Schema:
        return Schema.of(self.rows, self.roles, self.automatic)

    @property
    def may_be_timed(self) -> bool:
        """Whether the times are uneven, and the spec leaves continuous time open."""
        if self.spec.baseline:
            return False
        return self.rows.uneven and self.spec.continuous_time is None and not (self.spec.timed or self.spec.counts_rows)

    def part(self, sequences: Sequence[int] | Integers) -> PreparedData:
        """These sequences alone, with the roles and domains of the whole."""
        return replace(self, rows=settled(self.rows.take(sequences)))

    def remodelled(self, spec: ModelSpec) -> PreparedData:
        """The same columns under another spec."""
        domains = _domains(self.rows, spec, self.domains)
        if any(not spec.lag or domains[name].alphabet for name in domains.keys() & set(spec.start_on)):
            raise InputError("The start can depend on a modelled column only if a lag leaves its first row unscored.")
        rows = encoded(self.rows, list(domains.values()))
        _check_exact_entries(rows, spec)
        return replace(self, rows=rows, spec=spec, roles=_roles(rows, spec), domains=domains)

    def most_states(self, wanted: int) -> tuple[int, str]:
        """How many states, up to ``wanted``, the data can tell apart, and what it has too few of."""
        data = self.rows
        limit = data.n_rows
        cause = counted(data.n_rows, "row")
        if self.spec.left_right:
            limit = int(data.lengths.max())
            cause = f"{counted(limit, 'row')} in its longest sequence"
        # A few symbols can need many states, which differ in what follows them.
        if not all(data.alphabets) and len(np.unique(data.values[:SAMPLED_ROWS, 0])) < wanted + 1:
            seen = data.values[~np.isnan(data.values).all(axis=1)]
            distinct = len(np.unique(np.nan_to_num(seen, nan=np.inf), axis=0))
            if distinct < limit:
                limit = distinct
                cause = counted(distinct, "distinct value")
        if self.spec.noise_lag and most_states_with(self.spec.noise_lag) < limit:
            limit = most_states_with(self.spec.noise_lag)
            cause = f"room for {limit} states with noise_lag={self.spec.noise_lag}"
        return max(min(limit, wanted), 1), cause

    def check_room_for(self, n_states: int, n_named: int) -> None:
        """Refuses more states than the data can tell apart or names."""
        most, cause = self.most_states(n_states)
        if max(most, n_named) < n_states:
            raise InputError(f"{states(n_states)} cannot be fitted: the data has only {cause}.")


def prepare(data: Sequences, spec: ModelSpec, offered: Sequence[str] = (), keep_order: bool = False) -> PreparedData:
    """The data as ``spec`` models it. ``offered`` names covariates that a search may use.

    Columns that say nothing are left out, and the rows get notes on them and on cells that stand out.
    """
    if not keep_order:
        data = settled(data)
    spec = replace(spec, emission=checked_specs(spec.emission))
    roles = _roles(data, spec)
    offered = tuple(own.column for own in Roles.found(data, offered).transitions_on)
    data = _modelled_columns(data, spec, [name for name in (*roles.columns, *offered) if name in data.available])
    domains = _domains(data, spec, {})
    data = encoded(data, list(domains.values()))
    with_idle = data  # a constant column may be a number of trials
    data = without_idle_columns(data, affine=all(domain.support == "real" for domain in domains.values()))
    if spec.observed and len(data.columns) > 1:
        raise InputError(f"emission='observed' takes one column of symbols, not {len(data.columns)}.")
    _check_exact_entries(data, spec)
    scales = measure(data.values)
    notes = _notes_on_cells(data, scales)
    left_open = tuple(name for name, family in asked_families(data, spec).items() if family == "auto")
    notes += suspect_notes(with_idle, left_open)
    rows = replace(data, notes=data.notes + notes)
    return PreparedData(rows, spec, roles, domains, offered, scales.spreads, automatic=left_open)


def _notes_on_cells(data: Sequences, scales: Scales) -> tuple[str, ...]:
    """Notes on the symbols, and then on the numbers, that stand out."""
    numbers = [c for c, alphabet in enumerate(data.alphabets) if alphabet is None]
    symbols = [c for c, alphabet in enumerate(data.alphabets) if alphabet is not None]
    notes = symbol_notes(data.with_columns(symbols)) if symbols else ()
    if numbers:
        notes += outlier_notes(data.with_columns(numbers), scales.centres[numbers], scales.spreads[numbers])
    return notes


def settled(data: Sequences) -> Sequences:
    """A copy, which a result can keep for its scores and errors. Shuffling a table's rows does not change it."""
    if data.time_column and data.names:
        return data.take(np.argsort(np.array(data.names, object), kind="stable"))
    return replace(data, values=data.values.copy())


def asked_families(data: Sequences, spec: ModelSpec) -> dict[str, Spec]:
    """The family that is asked for each modelled column, and for any other that the spec names.

    With trials, a column that was left open and could hold successes is binomial.
    """
    families: dict[str, Spec]
    if isinstance(spec.emission, Mapping):
        families = dict.fromkeys(data.columns, "auto")
        for name, family in spec.emission.items():
            families[data.available[find_column(name, data.available)]] = family
    else:
        families = dict.fromkeys(data.columns, spec.emission)
    if spec.trials:
        trials = data.cells(data.available[find_column(spec.trials, data.available)])[0]
        for name, x, text in zip(data.columns, data.values.T, data.alphabets, strict=True):
            if families[name] == "auto" and not text and not ((x % 1 > 0) | (x < 0) | (x > trials)).any():
                families[name] = "binomial"
    return families


def _roles(data: Sequences, spec: ModelSpec) -> Roles:
    """The columns that the spec gives a role.

    A family's known value is in the column of its own name, unless a keyword names another or it has a default.
    """
    families = asked_families(data, spec).values()
    known = {name: name for family in families for name in known_values_of(family)}
    if spec.trials and "trials" not in known:
        raise InputError("trials is for a binomial, and no column is one.")
    known = {name: name for name in known if name in data.available or name not in KNOWN_DEFAULTS} | spec.known_values
    return Roles.found(
        data,
        spec.transitions_on,
        spec.mean_covariates,
        known_states=spec.known_states,
        known_values=known.items(),
        start_on=spec.start_on,
        timed=spec.timed,
    )


def with_numbered_entries(spec: ModelSpec, symbols: Sequence[Any]) -> ModelSpec:
    """The spec with each exact entry as its place among these observed states, where the user gave its symbol."""
    places = {str(symbol): place for place, symbol in enumerate(symbols)}
    return replace(spec, exact_entry=[places.get(str(state), state) for state in spec.exact_entry])


def _check_exact_entries(data: Sequences, spec: ModelSpec) -> None:
    """Refuse an observed state with exact entry, unless it only ever ends a sequence."""
    if not (spec.observed and spec.exact_entry):
        return
    ending = ending_symbols(data)
    symbols = data.alphabets[0] or ()
    if not set(with_numbered_entries(spec, symbols).exact_entry) <= set(ending):
        choices = in_a_list([repr(symbols[code]) for code in ending]) or "none"
        raise InputError(f"exact_entry takes symbols that only ever end a sequence, and the data has {choices}.")


def _modelled_columns(data: Sequences, spec: ModelSpec, with_roles: Sequence[str]) -> Sequences:
    """The data with only the columns that are modelled.

    A column with a role is not, and one that is given a family is, whatever the reader thought.
    """
    mapping = spec.emission if isinstance(spec.emission, Mapping) else {}
    named = [data.available[find_column(name, data.available)] for name in mapping]
    clashing = set(named) & set(with_roles)
    if clashing:
        name = clashing.pop()
        raise InputError(f"Column {name!r} has both a family and a role. A column with a role is not modelled.")
    columns = [name for name in dict.fromkeys([*data.columns, *named]) if name not in with_roles]
    if not columns:
        raise InputError("Every column has a role, so none is left to model.")
    claimed = {*with_roles, *named} - set(data.columns)
    if tuple(columns) == data.columns and not claimed:
        return data
    given = tuple(dict.fromkeys([*(data.given_columns or data.columns), *named]))
    notes = tuple(note for note in data.notes if column_of(note) not in claimed)
    return replace(data.with_columns([*map(data.available.index, columns)]), given_columns=given, notes=notes)


def _families(data: Sequences, spec: ModelSpec) -> dict[str, Spec]:
    """The family of each modelled column, with "auto" decided."""
    asked = asked_families(data, spec)
    return {
        name: automatic(data.symbolic or alphabet is not None) if asked[name] == "auto" else asked[name]
        for name, alphabet in zip(data.columns, data.alphabets, strict=True)
    }


def _domains(data: Sequences, spec: ModelSpec, earlier: Mapping[str, Domain]) -> dict[str, Domain]:
    """The domain of each column. It keeps its ``earlier`` symbols and masses, if its support is the same."""
    domains = {}
    asked = asked_families(data, spec)
    for c, (name, family) in enumerate(_families(data, spec).items()):
        domain = Domain(support_of(family))
        if name in earlier and earlier[name].support == domain.support:
            domain = earlier[name]
        elif domain.support == "symbol":
            if asked[name] == "auto" and not data.symbolic:
                refuse_stray_text(data.with_columns([c]), "Mend the cell, or choose the categorical emission")
            domain = domain._replace(alphabet=as_symbols(data.with_columns([c])).alphabets[0])
        elif domain.circular:
            domain = domain._replace(turn=turn_of(data.values[:, c]))
        else:
            domain = domain._replace(masses=tuple(end for end in domain.open_ends if (data.values[:, c] == end).any()))
        domains[name] = domain
    return domains
