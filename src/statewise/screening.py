"""A look at the data before fitting: which family suits it, which columns say nothing, which cells stand out."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from statewise.emissions.base import as_numbers
from statewise.emissions.categorical import as_symbols
from statewise.emissions.families import SYMBOLIC, Family
from statewise.emissions.poisson import Poisson
from statewise.emissions.scales import SAMPLED_ROWS, measure, sampled_rows
from statewise.errors import InputError
from statewise.options import Options
from statewise.sequences import Floats, Sequences, counted, number_in

OUTLYING = 100  # robust spreads from the median


def prepare(data: Sequences, options: Options) -> tuple[Sequences, Options]:
    """The data as it will be modelled, with notes, and options that any part of it can be fitted with."""
    family = _automatic(data) if options.emission == "auto" else options.emission
    if family in SYMBOLIC:
        data = as_symbols(data)
    else:
        data = Poisson([1.0])._encode(data) if family == "poisson" else as_numbers(data)
    if not options.keep_columns:
        data = _without_idle_columns(data, affine=family not in (*SYMBOLIC, "poisson"))
        scales = measure(data.values)
        if family not in SYMBOLIC:
            data = replace(data, notes=data.notes + _outlier_notes(data, scales.centres, scales.spreads))
        options = replace(options, emission=family, keep_columns=True, fallback_scales=scales.spreads)
    if family == "observed" and len(data.columns) > 1:
        raise InputError(f"emission='observed' takes one column of symbols, not {len(data.columns)}.")
    return data, options if options.emission == family else replace(options, emission=family)


def most_states(data: Sequences, options: Options, wanted: int) -> tuple[int, str]:
    """How many states, up to ``wanted``, the data can tell apart, and what it has too few of."""
    limit, cause = data.n_rows, counted(data.n_rows, "row")
    if options.left_right:
        limit = int(data.lengths.max())
        cause = f"{counted(limit, 'row')} in its longest sequence"
    # A few symbols can need many states, which differ in what follows them.
    if options.emission != "categorical" and len(np.unique(data.values[:SAMPLED_ROWS, 0])) < wanted + 1:
        seen = data.values[~np.isnan(data.values).all(axis=1)]
        distinct = len(np.unique(np.nan_to_num(seen, nan=math.inf), axis=0))
        limit, cause = (distinct, counted(distinct, "distinct value")) if distinct < limit else (limit, cause)
    return max(min(limit, wanted), 1), cause


def _automatic(data: Sequences) -> Family:
    if data.symbolic:
        return "categorical"
    for c, alphabet in enumerate(data.alphabets):
        numeric = np.isfinite([number_in(symbol) for symbol in alphabet or ()])
        if numeric.any() and not numeric.all():
            column = data.with_columns([c])
            codes = np.nan_to_num(column.values, nan=-1).astype(np.int64)
            column.refuse_cells(
                (codes >= 0) & ~numeric[codes],
                "is text in a column that also holds numbers. Mend the cell, or choose the categorical emission",
            )
    filled = [c for c in range(len(data.columns)) if not any(data.alphabets) or not np.isnan(data.values[:, c]).all()]
    text = [data.columns[c] for c in filled if data.alphabets[c] is not None]
    numbers = [data.columns[c] for c in filled if data.alphabets[c] is None]
    if text and numbers:
        raise InputError(
            f"Column {text[0]!r} holds text and column {numbers[0]!r} holds numbers. Choose columns of one kind, "
            "or the categorical emission to take all as symbols."
        )
    return "categorical" if text else "gaussian"


def _without_idle_columns(data: Sequences, affine: bool) -> Sequences:
    """Empty, constant and copied columns say nothing new, and their variance of zero would decide every score."""
    lows, highs = np.fmin.reduce(data.values), np.fmax.reduce(data.values)
    if np.isnan(lows).all():
        raise InputError("Every cell of the data is missing.")
    reasons = {c: "is empty" if np.isnan(lows[c]) else "is constant" for c in np.flatnonzero(~(lows < highs)).tolist()}
    if len(reasons) == len(data.columns):
        first = int(np.isnan(lows).argmin())
        data = replace(data, notes=(*data.notes, f"Column {data.columns[first]!r} is constant."))
        del reasons[first]
    varied = [c for c in range(len(data.columns)) if c not in reasons]
    sample = data.values[sampled_rows(data.n_rows, 256)]
    for a, b in _alike(sample[:, varied]) if len(varied) > 1 else ():
        one, other = varied[a], varied[b]
        if not {one, other} & reasons.keys() and _is_copy(data.values[:, one], data.values[:, other], affine):
            reasons[other] = f"is a copy of {data.columns[one]!r}"
    if not reasons:
        return data
    notes = tuple(f"Column {data.columns[c]!r} {reason}, and was left out." for c, reason in sorted(reasons.items()))
    kept = data.with_columns([c for c in range(len(data.columns)) if c not in reasons])
    return replace(kept, given_columns=data.columns, notes=data.notes + notes)


def _alike(sample: Floats) -> np.ndarray:
    """Pairs of columns that may be copies: on a sample, their steps are in proportion."""
    steps = np.nan_to_num(np.diff(sample, axis=0))
    steps /= np.maximum(abs(steps).max(axis=0, initial=0), 1e-300)
    products = steps.T @ steps
    return np.argwhere(np.triu(products**2 >= (1 - 1e-6) * np.outer(*[products.diagonal()] * 2), 1))


def _is_copy(one: Floats, other: Floats, affine: bool) -> bool:
    """The same values, or with ``affine`` the same but for units."""
    if np.array_equal(one, other, equal_nan=True):
        return True
    seen = ~np.isnan(one)
    if not affine or not np.array_equal(seen, ~np.isnan(other)) or len(np.unique(one[seen])) < 3:
        return False
    one, other = (column[seen] - np.median(column[seen]) for column in (one, other))
    far = abs(one).argmax()
    predicted = one * (other[far] / one[far])
    return bool(np.allclose(predicted, other, rtol=1e-6, atol=1e-6 * np.median(abs(other))))


def _outlier_notes(data: Sequences, centres: Floats, spreads: Floats) -> tuple[str, ...]:
    notes = []
    for c, column in enumerate(data.values.T):
        distances = abs(column - centres[c])
        if count := np.count_nonzero(distances > OUTLYING * spreads[c]):
            row = int(np.nanargmax(distances))
            others = f", as do {count - 1} more" if count > 1 else ""
            notes.append(
                f"Column {data.columns[c]!r}, {data.place(row)}: {column[row]:.6g} lies far from the rest{others}. "
                "It stays in the data, and may take a state of its own."
            )
    return tuple(notes)
