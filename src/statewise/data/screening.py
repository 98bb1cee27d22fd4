"""A look at the data before fitting: which columns say nothing, and which cells stand out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.notes import Note
from statewise.data.missing import holding
from statewise.data.scales import sampled_rows
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.kernels.summary import OUTLYING

PILE_SAMPLE = 20_000  # rows
FEWEST_VALUES_BESIDE_PILE = 8  # distinct ones; beside fewer, a far one may well be a level
FEWEST_IN_PILE = 3  # cells
FAR_PILE = (
    "Column {column!r}: {shown} fills {share:.0%} of the rows ({count:,} cells), and lies far from the other values. "
    'If it stands for a missing value, say so (--missing={shown}). If it is a reading, pass missing=[] (--missing "").'
)


def without_idle_columns(data: Sequences, affine: bool) -> Sequences:
    """The data without empty, constant and copied columns, with a note on each.

    They say nothing new, and their variance of zero would decide every score. If no column varies, one stays. With
    ``affine``, a column in other units counts as a copy.
    """
    lows = np.fmin.reduce(data.values)
    highs = np.fmax.reduce(data.values)
    if np.isnan(lows).all():
        raise InputError("Every cell of the data is missing.")
    reasons = {c: "is empty" if np.isnan(lows[c]) else "is constant" for c in np.flatnonzero(~(lows < highs)).tolist()}
    if len(reasons) == len(data.columns):
        first = int(np.isnan(lows).argmin())
        data = replace(data, notes=(*data.notes, f"Column {data.columns[first]!r} is constant."))
        del reasons[first]
    reasons |= _copies(data, [c for c in range(len(data.columns)) if c not in reasons], affine)
    if not reasons:
        return data
    notes = tuple(f"Column {data.columns[c]!r} {reason}, and was left out." for c, reason in sorted(reasons.items()))
    kept = data.with_columns([c for c in range(len(data.columns)) if c not in reasons])
    return replace(kept, given_columns=data.columns, notes=data.notes + notes)


def _copies(data: Sequences, varied: list[int], affine: bool) -> dict[int, str]:
    """Those of the ``varied`` columns that copy an earlier one, each with the words that say so."""
    if len(varied) < 2:
        return {}
    sample = data.values[sampled_rows(data.n_rows, max(256, data.n_rows // 64))]
    reasons: dict[int, str] = {}
    for a, b in _alike(sample[:, varied]):
        one = varied[a]
        other = varied[b]
        if one in reasons or other in reasons:
            continue
        if _is_copy(data.values[:, one], data.values[:, other], affine):
            reasons[other] = f"is a copy of {data.columns[one]!r}"
    return reasons


def _alike(sample: Floats) -> np.ndarray:
    """Pairs of columns that may be copies: on a sample, their steps are in proportion."""
    steps = np.nan_to_num(np.diff(sample, axis=0))
    steps /= np.maximum(abs(steps).max(axis=0, initial=0), 1e-300)
    products = steps.T @ steps
    squares = products.diagonal()
    return np.argwhere(np.triu(products**2 >= (1 - 1e-6) * np.outer(squares, squares), k=1))


def _is_copy(one: Floats, other: Floats, affine: bool) -> bool:
    """Whether two columns have the same values, or with ``affine`` the same but for units."""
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
    """Notes on values far from the rest of their column. One that recurs may be a code, and so casts doubt."""
    notes: list[str] = []
    lows = np.fmin.reduce(data.values)
    highs = np.fmax.reduce(data.values)
    sample = data.values[sampled_rows(data.n_rows, PILE_SAMPLE)]
    may_have_codes = data.finds_missing or bool(data.missing)  # missing=[] says that there are none
    for c, column in enumerate(data.values.T):
        name = data.columns[c]
        piles = _far_piles(sample[:, c]) if may_have_codes else []
        notes += [_pile_note(name, column, pile) for pile in piles]
        reach = OUTLYING * spreads[c]
        if max(highs[c] - centres[c], centres[c] - lows[c]) > reach:
            far = (abs(column - centres[c]) > reach) & ~np.isin(column, piles)
            if far.any():
                notes.append(_outlier_note(data, c, np.flatnonzero(far), centres[c]))
    return tuple(notes)


def _far_piles(column: Floats) -> list[float]:
    """The values that recur, further from the bulk of the distinct values than that bulk is wide."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if len(values) < FEWEST_VALUES_BESIDE_PILE:
        return []
    trimmed = max(2, len(values) // 20)
    low = values[trimmed]
    high = values[-1 - trimmed]
    far = abs(values - (low + high) / 2) > 2 * (high - low)
    # A far regime spreads over many values, and zero is the ordinary reading of something that is switched off.
    piled = far & (counts >= max(FEWEST_IN_PILE, counts[far].sum() / 5)) & (values != 0)
    return list(values[piled].tolist())


def _pile_note(name: str, column: Floats, pile: float) -> Note:
    shown = f"{pile:.7g}"
    if not holding(np.array(pile), [float(shown)]):  # the flag must find it again
        shown = repr(pile).removesuffix(".0")
    count = int(np.count_nonzero(column == pile))
    doubt = f"{shown} in column {name!r} may stand for a missing value"
    return Note(FAR_PILE, column=name, shown=shown, share=count / len(column), count=count, doubt=doubt)


def _outlier_note(data: Sequences, c: int, rows: Integers, centre: float) -> str:
    column = data.values[:, c]
    row = int(rows[abs(column[rows] - centre).argmax()])
    others = f", as do {len(rows) - 1:,} more" if len(rows) > 1 else ""
    return (
        f"Column {data.columns[c]!r}, {data.place(row)}: {column[row]:.6g} lies far from the rest{others}. "
        "It stays in the data, and may take a state of its own."
    )


def symbol_notes(data: Sequences) -> tuple[str, ...]:
    """Notes on columns in which most symbols occur once or twice, as measurements or ids would."""
    notes = []
    for name, column in zip(data.columns, data.values.T, strict=True):
        counts = pd.Series(column).value_counts().to_numpy()
        if len(counts) >= 30 and 3 * len(counts) > counts.sum():
            notes.append(
                f"Column {name!r} has {len(counts):,} different symbols in {counts.sum():,} cells, too few of each to "
                "learn from. If it holds measurements, model it as numbers; if it holds ids, leave it out."
            )
    return tuple(notes)
