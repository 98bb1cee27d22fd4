"""A table's columns to the packed container's values and alphabets."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.data import cells as spelled
from statewise.data.cells import MISSING, REAL, TEXT, is_absent, is_date, is_number, matches
from statewise.data.missing import holding, read_as_missing, without_codes
from statewise.data.sequences import Alphabet, Cells
from statewise.data.symbols import ONE_UNIT
from statewise.errors import InputError
from statewise.readers.raw_table import RawTable

_AROUND_NUMBER = re.compile(r"([$€£¥]? ?)[+-]?\d[\d.,]*(\D*)")


def holds_times(cells: pd.Series) -> bool:
    """Whether the column's type is one of dates, durations or periods."""
    return cells.dtype.kind in "mM" or isinstance(cells.dtype, pd.PeriodDtype)


def holds_dates(cells: pd.Series) -> bool:
    """Whether a column holds dates or times, by its type or by how its first cells are spelled."""
    if cells.dtype.kind != "O" or holds_times(cells):
        return holds_times(cells)
    head = np.array([str(cell).strip() for cell in cells.iloc[:200].dropna().tolist()], dtype=object)
    head = head[~is_absent(head)]
    if len(head) == 0:
        head = cells[~cells.isna() & ~cells.isin(MISSING)].iloc[:200].astype(str).to_numpy(dtype=object)
    return len(head) > 0 and bool(is_date(head).mean() > 0.8)


def encode_column(cells: Any) -> Cells:
    """Numbers as they are; a column with any text as indices into its sorted alphabet."""
    if isinstance(getattr(cells, "dtype", None), pd.CategoricalDtype):
        codes = cells.cat.codes.to_numpy()
        distinct = cells.cat.categories  # with those that do not occur
    else:
        codes, distinct = pd.factorize(cells)
    distinct = np.asarray(distinct, dtype=object)
    if all(isinstance(value, REAL) for value in distinct):
        return np.append(distinct.astype(np.float64), np.nan)[codes], None
    return _as_symbols(codes, np.array([str(value) for value in distinct], dtype=object))


def _as_symbols(codes: Integers, symbols: Any) -> Cells:
    """Indices into the sorted alphabet, from ``codes`` into ``symbols``. A code of -1 or no symbol is missing."""
    meanings, alphabet = pd.factorize(pd.array(symbols, dtype=TEXT), sort=True)
    return np.append(np.where(meanings < 0, np.nan, meanings), np.nan)[codes], tuple(alphabet.to_numpy(dtype=object))


def observations(table: RawTable, column: str, notes: list[str] | None = None) -> Cells:
    """Numbers, or indices into an alphabet if the column has any text. What it assumes goes into ``notes``."""
    if notes is None:
        notes = []
    cells = table.cells[column]
    words = [marker for marker in table.missing if isinstance(marker, str)]
    codes = [marker for marker in table.missing if not isinstance(marker, str)]
    if words and cells.dtype.kind == "O":
        cells = cells.mask(cells.isin(words), None if table.typed else "")
    values, alphabet = _parsed(table, column, cells, notes)
    if alphabet is not None:
        return values, alphabet
    if cells.dtype == np.float16:
        codes = [float(np.float16(code)) for code in codes if abs(code) <= float(np.finfo(np.float16).max)]
    if codes:
        values = np.where(holding(values, codes), np.nan, values)
    if table.finds_missing:
        values = without_codes(column, values, notes)
    return values, None


def _parsed(table: RawTable, column: str, cells: pd.Series, notes: list[str]) -> Cells:
    """The cells as numbers or symbols, before any number is taken for a missing code."""
    if holds_times(cells) or cells.dtype.kind == "c":
        raise table.refuse(column, 0, "is neither a real number nor text")
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(dtype=np.float64, na_value=np.nan), None
    if table.typed:
        try:
            return encode_column(cells)
        except TypeError:
            raise InputError(f"Column {column!r} holds lists or the like. Give each time step a row.") from None
    if table.decimal == "." or (table.decimal is None and not table.continental):
        plain = spelled.plain_numbers(cells)
        if plain is not None:
            return plain, None
    return _parsed_text(table, column, cells, notes)


def _parsed_text(table: RawTable, column: str, cells: pd.Series, notes: list[str]) -> Cells:
    """Text as numbers, which may have a unit, a decimal comma or a word for a missing value; or else as symbols."""
    codes, distinct = pd.factorize(cells)
    distinct = _without_unit(column, distinct, notes)
    numbers = spelled.numbers_in(distinct, table.decimal or _decimal_mark(table, column, codes, distinct))
    no_number = np.isnan(numbers)
    absent = is_absent(distinct)
    missing = distinct.isin(MISSING)
    marker = _own_marker(distinct[no_number & ~absent], numbers[~no_number]) if table.finds_missing else None
    if marker:
        count = int((distinct == marker)[codes].sum())
        if count > 1:  # a single word is more likely a slip
            notes.append(read_as_missing(column, marker, count))
            return numbers[codes], None
    if absent[no_number].all() and (not no_number.all() or missing.all()):
        return numbers[codes], None
    misspelled = no_number & is_number(distinct)
    if misspelled.any():
        raise table.refuse(column, int(misspelled[codes].argmax()), "has another decimal mark")
    symbols = distinct.to_numpy(dtype=object)
    # Respell 1,5 as 1.5, so that whoever meets this column sees that it mixes numbers and text.
    respell = ~no_number & ~matches(distinct, r"[\d.e+-]*")
    symbols[respell] = [repr(number) for number in numbers[respell].tolist()]
    mostly_numbers = no_number[codes].mean() < 0.5
    symbols[absent if mostly_numbers else missing] = None
    return _as_symbols(codes, symbols)


def _without_unit(column: str, distinct: pd.Index, notes: list[str]) -> pd.Index:
    """The distinct cells without their unit, if all numbers have the same one."""
    present = ~is_absent(distinct[:100])
    parts = _AROUND_NUMBER.fullmatch(distinct[present.argmax()]) if present.any() else None
    if parts is None:
        return distinct
    before, after = parts.groups()
    bare = distinct.str.removeprefix(before).str.removesuffix(after)
    has_unit = (bare.str.len() == distinct.str.len() - len(before + after)) & is_number(bare)
    if not (before + after and (has_unit | is_absent(distinct)).all() and spelled.has_units(distinct.to_numpy(object))):
        return distinct
    notes.append(f"In column {column!r}, the unit {(before + after).strip()!r} was taken off every number.")
    return bare.where(has_unit, distinct)


def _own_marker(words: pd.Index, numbers: Floats) -> str | None:
    """The one word among measurements. A few whole numbers beside a word may all be symbols."""
    are_measurements = len(numbers) > 20 or (len(numbers) > 2 and (numbers % 1 > 0).any())
    return words[0] if len(words) == 1 and are_measurements and matches(words, r"[^\d<>]+")[0] else None


def _decimal_mark(table: RawTable, column: str, codes: Integers, distinct: pd.Index) -> str:
    """The decimal mark that the column shows, or else the other columns do: 1,234 alone could be either."""
    mark = spelled.evident_mark(distinct) or table.usual_decimal
    if mark:
        return mark
    numeric = is_number(distinct)
    marked = numeric & matches(distinct, ".*[.,].*")
    if not marked.any():
        return "."
    may_mark_thousands = table.continental and (numeric & ~marked).any()
    if "." in distinct[marked.argmax()] and not may_mark_thousands:
        return "."
    reason = "may hold a decimal mark or a thousands mark. Say which mark is the decimal one (--decimal)"
    raise table.refuse(column, int(marked[codes].argmax()), reason)


def declared_numbers(cells: pd.Series) -> Floats | None:
    """The categories of a categorical column, if they are numbers."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.categories.dtype.kind in "biuf":
        return cells.cat.categories.to_numpy(dtype=np.float64)
    return None


def check_symbols(table: RawTable, column: str, values: Floats, alphabet: Alphabet) -> list[str]:
    """Refuse measurements that units turned into text, and remark on symbols that may be typing slips."""
    if table.symbolic:
        return _slips(column, alphabet, str.casefold)
    symbols = np.array(alphabet, dtype=object)
    if not table.typed and not is_number(symbols).any() and spelled.has_units(symbols):
        row = int(np.isnan(values).argmin())
        units = dict.fromkeys(re.sub(r"[\d.,+-]", "", symbol).strip() for symbol in symbols)
        shown = ", ".join(map(repr, list(units)[:5]))
        reason = f"has a unit or a sign that not all numbers share (the column has {shown}). {ONE_UNIT}"
        raise table.refuse(column, row, reason)
    notes = _slips(column, alphabet, lambda s: unicodedata.normalize("NFKC", s).casefold().rstrip(". ") or s)
    if not table.typed and np.isnan(values).any() and (table.cells[column] == "NA").any():
        notes.append(f"In column {column!r}, 'NA' was read as a missing value, and not as a symbol.")
    return notes


def _slips(column: str, alphabet: Alphabet, simplified: Callable[[str], str]) -> list[str]:
    """A note on the first two symbols that are the same once ``simplified``, if there are any."""
    seen: dict[str, str] = {}
    for symbol in map(str, alphabet):
        other = seen.setdefault(simplified(symbol), symbol)
        if other != symbol:
            return [f"In column {column!r}, {other!r} and {symbol!r} count as different symbols."]
    return []


def names_in(table: RawTable, column: str, role: str) -> tuple[Integers, np.ndarray]:
    """Each row's index into the column's distinct values, as text, in order of appearance."""
    codes, distinct = pd.factorize(table.cells[column])
    names = np.array([*map(as_name, distinct.tolist()), ""], dtype=object)
    empty = (names == "")[codes]
    if empty.any():
        raise table.refuse(column, int(empty.argmax()), f"names no {role}. Every row needs one")
    merged, names = pd.factorize(names[:-1])
    return merged[codes].astype(np.int64), names


def as_name(value: Any) -> str:
    """The value as text, with a whole number spelled as 3 and not as 3.0."""
    whole = isinstance(value, REAL) and not isinstance(value, bool | np.bool_) and float(value).is_integer()
    return str(int(value)) if whole else str(value)
