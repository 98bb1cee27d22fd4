"""Text with a row a line and separators between cells."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import pandas as pd

from statewise.errors import InputError
from statewise.io.cells import is_absent, is_number
from statewise.io.layout import table_from_rows
from statewise.io.raw_table import TEXT, RawTable

_SEPARATORS = "\t;|,"  # commas last, since they also stand inside numbers
_NONE = "\x1f"  # for a single column


def read_delimited(text: str, decimal: str | None) -> RawTable:
    declared = re.match(r"sep=(.)\n", text)  # Excel's hint
    if declared:
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = _find_separator(text, decimal)
    if separator == " ":
        text = re.sub(r"(?m)^(?:# | +)| +$", "", text)
    table = table_from_rows(_rows(io.StringIO(text), separator))
    return replace(table, semicolons=separator == ";")


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    blank = False

    def watched() -> Iterator[str]:
        nonlocal blank
        for line in lines:
            blank = not line.strip(" \n")
            yield line

    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, () if blank else tuple(cells)  # lists would keep the garbage collector busy
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {line} has an unmatched quotation mark or an overlong cell ({error}).") from None


def _find_separator(text: str, decimal: str | None) -> str:
    """The one that cuts most lines alike. csv.Sniffer trips on titles and on decimal commas."""
    lines = list(islice((line.strip(" \n") for line in io.StringIO(text[:1_000_000]) if line.strip()), 200))
    if not lines:
        return _NONE
    if _is_one_column_of_numbers(lines, decimal):
        return _NONE
    shares = {separator: _agreement(lines, separator) for separator in _SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    if shares[best] >= 0.5:
        return best
    spaced_numbers = is_number(pd.Series(lines[-1].split(), dtype=TEXT)).any()
    if spaced_numbers and _agreement(lines, " ") >= 0.5:
        return " "
    return best if best in lines[0] and shares[best] > 0.2 else _NONE


def _is_one_column_of_numbers(lines: list[str], decimal: str | None) -> bool:
    """Under a single name, or when told so, 12,5 is one number and not two."""
    cells = pd.Series(lines, dtype=TEXT)
    others = cells[~(is_number(cells) | is_absent(cells))]
    if others.str.contains(f"[{_SEPARATORS}]").any() or len(others) > 1 + len(cells) / 10:
        return False
    return decimal == "," or (0 in others.index and not re.search(r"\d \d", lines[0]))


def _agreement(lines: list[str], separator: str) -> float:
    unquoted = (re.sub(r'"[^"]*"', "x", line) for line in lines)
    counts = Counter(len(line.split(None if separator == " " else separator)) for line in unquoted)
    return max((count for width, count in counts.items() if width > 1), default=0) / len(lines)
