"""What the text of a cell spells: a number, a date, or that there is no value."""

from __future__ import annotations

import re
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from statewise.basics.arrays import Floats

TEXT = "string[pyarrow]"
MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "#N/A", "#NV", "\\N")
REAL = Real | np.bool_ | Decimal
CLOCK = r"\d+:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# These are ordinary symbols in a column of text.
_NO_NUMBER = (
    r"|n[./]?a\.?|-?nan|null|none|nil|missing|<na>|\\N|\.{1,3}|\?"
    "|[-\N{EN DASH}\N{EM DASH}]{1,3}"
    r"|#(?:N/A|NV|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)"
)
_SPACERS = " '\N{RIGHT SINGLE QUOTATION MARK}"
_WITH_UNIT = r"[(+-]?[$€£¥<>~]? ?[+-]?\d[\d.,]*(?: ?[^\d]{1,8})?"
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_DAY = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}|\d{{4}}[-/m]\d\d|\d\d?[-/]\d{{4}}"
    rf"|\d{{4}}[- ]?q[1-4]|q[1-4][- ]\d{{4}}|{_YEAR}[-/ ]{_MONTH}(?:[-/ ]\d\d?)?"
    rf"|\d\d?\.?[-/ ]?{_MONTH}[-/ ]?{_YEAR}|{_MONTH}[-/. ](?:\d\d?(?:, | |-|/))?{_YEAR}"
)
_DATE = rf"(?:{_DAY})(?:(?:t|,? ){CLOCK} ?(?:z|utc|[+-]\d\d:?(?:\d\d)?)?)?|{CLOCK}"


def _number_pattern(mark: str, grouped: bool) -> str:
    """The one pattern of a number. Only in a file, where its decimal mark is settled, may thousands be grouped."""
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{_other_mark(mark)}{_SPACERS}][0-9]{{3}})+)" if grouped else "[0-9]+"
    sign = "[-+\N{MINUS SIGN}]?"
    return rf"{sign}(?:(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e{sign}[0-9]+)?|inf|infinity)"


def _other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def arrow_text(cells: Any) -> Any:
    """A Series, array or list of text, flat and as Arrow has it."""
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return cells
    return pa.array(cells.ravel() if isinstance(cells, np.ndarray) else cells, pa.large_string())


def matches(cells: Any, pattern: str) -> np.ndarray:
    """Which cells match as a whole, in any letter case."""
    found = pc.match_substring_regex(arrow_text(cells), f"^(?:{pattern})$", ignore_case=True)
    return np.array(found.fill_null(False), dtype=bool).reshape(getattr(cells, "shape", len(found)))


def is_absent(cells: Any) -> np.ndarray:
    """Which cells say that there is no number."""
    return matches(cells, _NO_NUMBER)


def is_date(cells: Any) -> np.ndarray:
    return matches(cells, _DATE)


def is_number(cells: Any, marks: str = ".,") -> np.ndarray:
    """Which cells are numbers, with one of the given decimal marks."""
    return matches(cells, "|".join(_number_pattern(mark, grouped=True) for mark in marks))


def has_units(cells: np.ndarray) -> bool:
    """Whether distinct texts are really measurements, such as 12.5% or $3."""
    present = cells[~is_absent(cells)]
    if len(present) == 0 or not matches(present, _WITH_UNIT).all():
        return False
    return bool(len(present) > 20 or matches(present, r".*\d[.,]\d.*").any())


def evident_mark(cells: Any) -> str | None:
    """The decimal mark that most cells need. 1,234 and 1.234 could have either."""
    point = is_number(cells, ".")
    comma = is_number(cells, ",")
    for_point = (point & ~comma).sum()
    for_comma = (comma & ~point).sum()
    if for_point + for_comma == 0:
        return None
    return "." if for_point >= for_comma else ","


def numbers_in(cells: Any, mark: str) -> Floats:
    """The number in each cell, or NaN."""
    readable = is_number(cells, mark)
    plain = pc.replace_substring_regex(arrow_text(cells).filter(readable), f"[{_other_mark(mark)}{_SPACERS}]", "")
    numbers = np.full(len(readable), np.nan)
    numbers[readable] = pc.replace_substring(pc.replace_substring(plain, "\N{MINUS SIGN}", "-"), ",", ".").cast("f8")
    return numbers


def plain_numbers(cells: Any) -> Floats | None:
    """The cells' numbers, found quickly, if all are `MISSING` or numbers as programs write them. Else None."""
    text = arrow_text(cells)
    if _cast_to_numbers(text[:100]) is None:  # Arrow is slow to fail
        return None
    numbers = _cast_to_numbers(text)
    return None if numbers is None else np.asarray(numbers)


def _cast_to_numbers(text: Any) -> Any:
    """An Arrow array of text as one of numbers, or None if Arrow cannot read a cell that is not `MISSING`."""
    with suppress(pa.ArrowInvalid):
        return text.cast("f8")
    with suppress(pa.ArrowInvalid):
        is_missing = pc.is_in(text, pa.array(MISSING, pa.large_string()))
        return pc.if_else(is_missing, None, text).cast("f8")
    return None


_UNGROUPED = re.compile(_number_pattern(".", grouped=False), re.IGNORECASE | re.ASCII)


def number_in(symbol: object) -> float:
    """The number that one symbol spells, or NaN."""
    text = str(symbol).strip()
    return float(text.replace("\N{MINUS SIGN}", "-")) if _UNGROUPED.fullmatch(text) else np.nan
