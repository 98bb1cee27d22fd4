"""From the data and the options to what is modelled: each column's role, family and domain."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from statewise.basics.checks import whole_number
from statewise.basics.limits import MAX_OWN_CHAINS
from statewise.basics.words import counted
from statewise.data.domains import Domain, encoded
from statewise.data.roles import Roles
from statewise.data.scales import SAMPLED_ROWS, measure
from statewise.data.screening import outlier_notes, symbol_notes, without_idle_columns
from statewise.data.sequences import Sequences, find_column
from statewise.data.symbols import as_symbols, refuse_stray_text
from statewise.emissions.choices import Spec
from statewise.emissions.templates import Recipe, automatic, support_of
from statewise.errors import InputError
from statewise.options import Options


def prepare(data: Sequences, options: Options) -> tuple[Sequences, Options]:
    """The data as it will be modelled, with notes, and options that any part of it can be fitted with."""
    data, roles = _with_roles(data, options)
    if options.lag >= data.lengths.max():
        raise InputError(f"With lag={options.lag} no row is modelled: the longest sequence has no more rows than that.")
    specs = _specs(data, options)
    domains = {name: _domain(data, name, specs[name], options) for name in data.columns}
    data = encoded(data, list(domains.values()))
    if not options.keep_columns:
        real = [domain.support == "real" for domain in domains.values()]
        data = without_idle_columns(data, affine=all(real))
        scales = measure(data.values)
        numbers = [c for c, alphabet in enumerate(data.alphabets) if alphabet is None]
        symbols = [c for c, alphabet in enumerate(data.alphabets) if alphabet is not None]
        notes = symbol_notes(data.with_columns(symbols)) if symbols else ()
        if numbers:
            notes += outlier_notes(data.with_columns(numbers), scales.centres[numbers], scales.spreads[numbers])
        data = replace(data, notes=data.notes + notes)
        options = replace(options, keep_columns=True, fallback_scales=scales.spreads)
    if options.emission == "observed" and len(data.columns) > 1:
        raise InputError(f"emission='observed' takes one column of symbols, not {len(data.columns)}.")
    specs = {name: specs[name] for name in data.columns}
    emission = specs[data.columns[0]] if len(set(specs.values())) == 1 else specs
    return data, replace(options, emission=emission, roles=roles, domains=domains)


def recipe_for(data: Sequences, options: Options) -> Recipe:
    """From what `prepare` returned."""
    assert options.roles is not None and options.domains is not None
    specs = options.emission if isinstance(options.emission, Mapping) else dict.fromkeys(data.columns, options.emission)
    if options.own_transitions:
        whole_number("With transitions per sequence, the number of sequences", len(data), 1, MAX_OWN_CHAINS)
    return Recipe(
        columns=data.columns,
        specs=tuple(specs[name] for name in data.columns),
        domains=tuple(options.domains[name] for name in data.columns),
        roles=options.roles.with_sequences(data) if options.per_sequence else options.roles,
        lag=options.lag,
        shared=tuple(options.shared),
        per_sequence=options.varying_parameters,
        outliers=options.outliers,
    )


def most_states(data: Sequences, options: Options, wanted: int) -> tuple[int, str]:
    """How many states, up to ``wanted``, the data can tell apart, and what it has too few of."""
    limit, cause = data.n_rows, counted(data.n_rows, "row")
    if options.left_right:
        limit = int(data.lengths.max())
        cause = f"{counted(limit, 'row')} in its longest sequence"
    # A few symbols can need many states, which differ in what follows them.
    if not all(data.alphabets) and len(np.unique(data.values[:SAMPLED_ROWS, 0])) < wanted + 1:
        seen = data.values[~np.isnan(data.values).all(axis=1)]
        distinct = len(np.unique(np.nan_to_num(seen, nan=np.inf), axis=0))
        limit, cause = (distinct, counted(distinct, "distinct value")) if distinct < limit else (limit, cause)
    return max(min(limit, wanted), 1), cause


def _with_roles(data: Sequences, options: Options) -> tuple[Sequences, Roles]:
    """A column with a role is not modelled, and one that is given a family is, whatever the reader thought."""
    roles = options.roles or Roles.found(data, options.transitions_on, options.means_on, options.known_states)
    named = [data.available[find_column(name, data.available)] for name in _mapping(options)]
    for name in set(named) & set(roles.columns):
        raise InputError(f"Column {name!r} has both a family and a role. A column with a role is not modelled.")
    columns = [name for name in dict.fromkeys([*data.columns, *named]) if name not in roles.columns]
    if not columns:
        raise InputError("Every column has a role, so none is left to model.")
    claimed = tuple(f"Column {name!r} " for name in (*roles.columns, *named) if name not in data.columns)
    if tuple(columns) == data.columns and not claimed:
        return data, roles
    given = tuple(dict.fromkeys([*(data.given_columns or data.columns), *named]))
    notes = tuple(note for note in data.notes if not note.startswith(claimed))
    data = data.with_columns([data.available.index(name) for name in columns])
    return replace(data, given_columns=given, notes=notes), roles


def _mapping(options: Options) -> Mapping[str, Spec]:
    return options.emission if isinstance(options.emission, Mapping) else {}


def _specs(data: Sequences, options: Options) -> dict[str, Spec]:
    specs: dict[str, Spec] = dict.fromkeys(
        data.columns, "auto" if isinstance(options.emission, Mapping) else options.emission
    )
    specs |= {data.columns[find_column(name, data.columns)]: spec for name, spec in _mapping(options).items()}
    for c, name in enumerate(data.columns):
        if specs[name] == "auto":
            if data.alphabets[c] and not data.symbolic:
                refuse_stray_text(data.with_columns([c]), "Mend the cell, or choose the categorical emission")
            specs[name] = automatic(data.symbolic or data.alphabets[c] is not None)
    return specs


def _domain(data: Sequences, name: str, spec: Spec, options: Options) -> Domain:
    """A part of the data keeps the symbols and masses that were found in the whole."""
    domain, settled = Domain(support_of(spec)), (options.domains or {}).get(name)
    if settled and settled.support == domain.support:
        return settled
    if domain.support == "symbol":
        return domain._replace(alphabet=as_symbols(data.with_columns([data.columns.index(name)])).alphabets[0])
    return domain._replace(masses=tuple(end for end in domain.open_ends if (data.cells(name)[0] == end).any()))
