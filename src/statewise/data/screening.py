"""A look at the data before fitting: which columns say nothing, and which cells stand out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise.data.scales import sampled_rows
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.kernels.summary import OUTLYING


def without_idle_columns(data: Sequences, affine: bool) -> Sequences:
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
    sample = data.values[sampled_rows(data.n_rows, max(256, data.n_rows // 64))]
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


def outlier_notes(data: Sequences, centres: Floats, spreads: Floats) -> tuple[str, ...]:
    notes = []
    lows, highs = np.fmin.reduce(data.values), np.fmax.reduce(data.values)
    for c, column in enumerate(data.values.T):
        name, reach = data.columns[c], OUTLYING * spreads[c]
        if not max(highs[c] - centres[c], centres[c] - lows[c]) > reach:
            continue
        rows = np.flatnonzero(abs(column - centres[c]) > reach)
        values, counts = np.unique(column[rows], return_counts=True)
        if counts.max() > max(5, 0.05 * data.n_rows):
            pile = values[counts.argmax()]
            notes.append(
                f"Column {name!r}: {pile:.6g} fills {counts.max() / data.n_rows:.0%} of the rows, and lies far from "
                "the other values. If it stands for a missing value, say so (--missing)."
            )
            rows = rows[column[rows] != pile]
        if len(rows):
            row = int(rows[abs(column[rows] - centres[c]).argmax()])
            others = f", as do {len(rows) - 1:,} more" if len(rows) > 1 else ""
            notes.append(
                f"Column {name!r}, {data.place(row)}: {column[row]:.6g} lies far from the rest{others}. "
                "It stays in the data, and may take a state of its own."
            )
    return tuple(notes)


def symbol_notes(data: Sequences) -> tuple[str, ...]:
    """Remark on columns in which most symbols occur once or twice, as measurements or ids would."""
    notes = []
    for name, column in zip(data.columns, data.values.T, strict=True):
        counts = pd.Series(column).value_counts().to_numpy()
        if len(counts) >= 30 and 3 * len(counts) > counts.sum():
            notes.append(
                f"Column {name!r} has {len(counts):,} different symbols in {counts.sum():,} cells, too few of each to "
                "learn from. If it holds measurements, model it as numbers; if it holds ids, leave it out."
            )
    return tuple(notes)
