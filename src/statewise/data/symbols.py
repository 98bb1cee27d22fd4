"""Columns taken as numbers or as symbols, with an error at the first cell that is neither."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.limits import MAX_MAGNITUDE, MAX_SYMBOLS
from statewise.basics.words import counted
from statewise.data.cells import matches, number_in
from statewise.data.sequences import Alphabet, Sequences
from statewise.errors import InputError

MOST_WORDS = 5  # that a message lists
ONE_UNIT = "Write all as plain numbers in one unit, such as 1200 for 1.2K, or name the other columns (--columns)"


def as_numbers(data: Sequences) -> Sequences:
    """The data with every column as numbers. It refuses text, infinities and values too large to square."""
    data = data.parsed_as_numbers() if any(data.alphabets) else data
    if not (data.values.max() <= MAX_MAGNITUDE and data.values.min() >= -MAX_MAGNITUDE):
        data.refuse_cells(np.isinf(data.values), "is infinite")
        data.refuse_cells(abs(data.values) > MAX_MAGNITUDE, f"is past the limit of {MAX_MAGNITUDE:g}")
    return data


def as_symbols(data: Sequences) -> Sequences:
    """The data with every column of numbers turned into symbols: 100 stays 100, not 100.0."""
    values = data.values.copy()
    alphabets = list(data.alphabets)
    data.refuse_cells(np.isinf(values), "is infinite")
    for c, column in enumerate(values.T):
        seen = ~np.isnan(column)
        if alphabets[c] is None:
            codes, found = pd.factorize(column[seen])
            numbers = np.union1d(found, data.declared.get(data.columns[c], []))
            column[seen] = np.searchsorted(numbers, found)[codes]
            _check_size(len(numbers), f"Column {data.columns[c]!r}")
            alphabets[c] = tuple(int(number) if number.is_integer() else number for number in numbers.tolist())
        _check_size(len(alphabets[c] or ()), f"Column {data.columns[c]!r}")
    return replace(data, values=values, alphabets=tuple(alphabets))


def renumbered(data: Sequences, alphabets: Sequence[Alphabet], complaint: str) -> Sequences:
    """The data with each cell as its place in its column's alphabet. Any other cell gets the ``complaint``."""
    if data.alphabets == tuple(alphabets):
        return data
    data = as_symbols(data)
    codes = np.empty_like(data.values)
    for c, (given, known) in enumerate(zip(data.alphabets, alphabets, strict=True)):
        places = {str(symbol): place for place, symbol in enumerate(known)}
        new_codes = np.array([*(places.get(str(symbol), -1) for symbol in given or ()), np.nan])
        codes[:, c] = new_codes[np.nan_to_num(data.values[:, c], nan=-1).astype(np.int64)]
    data.refuse_cells(codes < 0, complaint)
    return replace(data, values=codes, alphabets=tuple(alphabets))


def ending_symbols(data: Sequences) -> list[int]:
    """The codes of the first column that occur, but only in the last row of a sequence."""
    codes = data.values[:, 0]
    lasts = data.offsets[1:] - 1
    return [int(code) for code in np.setdiff1d(codes[lasts], np.delete(codes, lasts)) if not np.isnan(code)]


def spelled(data: Sequences, name: str) -> np.ndarray:
    """A column's cells as the user wrote them."""
    values, alphabet = data.as_given.get(name) or data.cells(name)
    if alphabet is None:
        return values
    return np.array([*alphabet, None], object)[np.nan_to_num(values, nan=-1).astype(int)]


def refuse_stray_text(column: Sequences, advice: str) -> None:
    """Refuse a column of both numbers and text, which is a slip more often than a sign that all are symbols."""
    alphabet = column.alphabets[0] or ()
    numeric = np.isfinite([number_in(symbol) for symbol in alphabet])
    if numeric.all() or not numeric.any():
        return
    codes = np.nan_to_num(column.values, nan=-1).astype(np.int64)
    stray = (codes >= 0) & ~numeric[codes]
    if stray.any():
        words = [str(alphabet[code]) for code in np.unique(codes[stray])]
        cause = _cause_of_text(words, int(stray.sum()))
        column.refuse_cells(stray, f"is text in a column that also holds numbers. {cause}. {advice}")


def _cause_of_text(words: list[str], n_cells: int) -> str:
    """What the distinct texts among a column's numbers seem to be, and what to do about them."""
    shown = ", ".join(f"{word!r:.30}" for word in words[:MOST_WORDS]) + (", ..." if len(words) > MOST_WORDS else "")
    found = f"It has text in {counted(n_cells, 'cell')} ({shown})"
    flag = "--missing"
    if len(words) <= MOST_WORDS and max(map(len, words)) <= 30:
        flag = f"--missing {shlex.quote(','.join(words))}"
    if matches(words, r"[<>≤≥]=? ?[-+.\d].*").any():
        return (
            f"{found}. A sign such as < marks a reading beyond the limit of measurement. Write a number in its place, "
            f"such as the limit, or give up those readings with {flag}"
        )
    if matches(words, r"[$€£¥]?[-+]?\d[\d.,]* ?[^\d-]{1,8}").all():
        return f"{found}, which looks like numbers with a unit or a suffix. {ONE_UNIT}"
    if matches(words, r".*\p{Nd}.*").all():
        return f"{found}, which looks like numbers in another spelling. Write them plainly, such as -1.5 for (1.5)"
    return f"{found}. If that stands for a missing value, pass {flag}"


def checked_alphabet(symbols: Iterable[Any]) -> Alphabet:
    """The symbols that a user or a file lists, as plain strings and numbers."""
    alphabet = tuple(symbol.item() if isinstance(symbol, np.generic) else symbol for symbol in symbols)
    _check_size(len(alphabet), "symbols")
    if not all(isinstance(s, str | int | float) for s in alphabet) or len(set(map(str, alphabet))) < len(alphabet):
        raise InputError("symbols must be strings or numbers, each listed once.")
    return tuple(int(s) if isinstance(s, float) and s.is_integer() else s for s in alphabet)


def _check_size(count: int, holder: str) -> None:
    if count > MAX_SYMBOLS:
        raise InputError(f"{holder} has {count:,} different symbols, past the limit of {MAX_SYMBOLS:,}.")
