"""UTF-8 text with one row per line and separators between cells."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.csv

from statewise.data.cells import MISSING, is_absent, is_number, matches
from statewise.errors import InputError
from statewise.readers.grid import Grid, Row, collect, filled_cells, tidy
from statewise.readers.raw_table import RawTable, check_shape
from statewise.readers.table_layout import HEAD_ROWS, Spelling, read_layout

_SEPARATORS = "\t;|,"  # commas last, since they also stand inside numbers
_COMMENTED_HEADER_LINES = 3  # the most lines of a header that is itself commented out
_BLOCK = 1 << 20  # bytes that are scanned at once
_NO_SEPARATOR = "\x1f"  # the separator of a single column: a character that no table holds
_SETTING = rb'(?!sep=)(?:[\w .-]+|[^=,;|\t"]+ )='
_REMARK = re.compile(rb"#|\s*$|\[[^],;\t]*\]\s*$|" + _SETTING)  # also a blank line or a [section]
_PADDING = re.compile(rb'(?m)(?=[ #"])(?:^# +|^ +| +$|("[^"\n]*")|(?<= ) +)')  # also numpy.savetxt's "# "


def first_lines(text: bytes) -> list[str]:
    """The first lines that are not blank, as a sample to judge the file by."""
    lines = (line.decode().strip(" \n") for line in io.BytesIO(text) if line.strip())
    return list(islice(lines, 200 if b"\n" in text[:10_000] else 20))


def read_delimited(text: bytes, spelling: Spelling) -> RawTable:
    """The table in the text, whose separator, comments and header are found here."""
    text, first = _past_comments(text)
    declared = re.match(rb"sep=(.)\n", text)  # Excel's hint
    if declared:
        separator = declared[1].decode()
        text = text[declared.end() - 1 :]
    else:
        separator = _find_separator(first_lines(text), spelling)
    if separator == "\t" and _is_aligned_by_tabs(first_lines(text)):
        text = re.sub(rb"\t\t+", b"\t", text)
    if separator == " ":
        text = _PADDING.sub(rb"\1", text)
    text = _with_row_names_named(text, separator)
    if first > 1:
        text = b"\n" * (first - 1) + text  # so that lines keep their numbers
    top = collect(islice(_rows(text, separator, first), HEAD_ROWS), spelling.wide)
    table = read_layout(top, partial(_body, text, separator, wide=spelling.wide), spelling, separator)
    return table.noting(f"The comments above line {first} were skipped.") if first > 1 else table


def _past_comments(text: bytes) -> tuple[bytes, int]:
    """The text from the first line that may be a header, and that line's number.

    Comments and settings such as "rate = 100" are passed over. The last few comments may themselves be the header.
    """
    skipped = list(takewhile(_REMARK.match, io.BytesIO(text)))
    following = text[sum(map(len, skipped)) :][:10_000].decode(errors="ignore")
    has_values = [bool(re.search(r"(^|[\s,;|])\"?[-+.]?\d", line)) for line in re.split("\n+", following)[:2]]
    if has_values != [False, True] or not any(line.strip() for line in skipped):
        comments = list(takewhile(lambda line: line.startswith(b"#"), skipped))
        skipped = comments[:-_COMMENTED_HEADER_LINES]
    return text[sum(map(len, skipped)) :], len(skipped) + 1


def _is_aligned_by_tabs(lines: list[str]) -> bool:
    """Whether lines differ in their number of tabs, but not in their number of cells."""
    cells = [line.split("\t") for line in lines]
    is_whole = all(row[0] and row[-1] for row in cells)
    return is_whole and len({*map(len, cells)}) > 1 and len({sum(map(bool, row)) for row in cells}) == 1


def _body(text: bytes, separator: str, line: int, numeric: Collection[int], wide: bool) -> Grid:
    """The cells from ``line`` on, with the ``numeric`` columns as numbers where that is quick.

    Arrow reads them if every line is one row of one width. If not, they are read row by row, so that the odd
    one can be named.
    """
    width = next((len(cells) for _, cells in _rows(text, separator, line) if cells), 1)
    start = sum(map(len, islice(io.BytesIO(text), line - 1)))
    body = np.frombuffer(text, np.uint8)[start:]
    n_lines = sum(int(np.count_nonzero(block == ord("\n"))) for block in _blocks(body))
    if not text.endswith(b"\n"):
        n_lines += 1
    check_shape(n_lines if n_lines * width <= len(body) else 0, width, wide)  # blank lines hold no cells
    columns = (
        _columns_by_arrow(text, start, separator, width, numeric) if _suits_arrow(text, separator, width) else None
    )
    if columns:
        lines = np.arange(line, line + n_lines)
        if len(columns[0]) < n_lines:  # Arrow skips blank lines
            lines = lines[_are_not_blank(body)[:n_lines]]
        if len(columns[0]) == len(lines):
            return Grid(columns, lines, np.broadcast_to(width, len(lines)))
    return collect(_rows(text, separator, line), wide)


def _blocks(body: np.ndarray) -> list[np.ndarray]:
    return [body[at : at + _BLOCK] for at in range(0, len(body), _BLOCK)]


def _are_not_blank(body: np.ndarray) -> np.ndarray:
    """For each line, whether it has any character."""
    breaks = [i * _BLOCK + np.flatnonzero(block == ord("\n")) for i, block in enumerate(_blocks(body))]
    return np.diff(np.concatenate([[-1], *breaks, [len(body)]])) > 1


def _suits_arrow(text: bytes, separator: str, width: int) -> bool:
    """Whether Arrow would cut the text as `_rows` does, which skips spaces before a cell and lines of spaces."""
    if b'"' in text and (text.count(b'"') % 2 or f'{separator} "'.encode() in text):
        return False
    return width > 1 or b" " not in text or b"\n " not in text


def _columns_by_arrow(
    text: bytes, start: int, separator: str, width: int, numeric: Collection[int]
) -> list[pa.ChunkedArray] | None:
    """The columns from byte ``start`` on: the ``numeric`` ones as numbers if that works, or else all as text."""
    body = np.frombuffer(text, np.uint8)[start:]
    if numeric:
        may_hold_na = max(text.find(b"N", start), text.find(b"n", start)) >= 0  # all of MISSING but "" have an N
        columns = _by_arrow(body, separator, width, numeric, missing=MISSING if may_hold_na else [""])
        # Only its text tells an empty row from a row of NA.
        if columns is not None and not (may_hold_na and _has_empty_row(columns, numeric)):
            return columns
    return _by_arrow(body, separator, width, numeric=(), missing=())


def _by_arrow(
    body: np.ndarray, separator: str, width: int, numeric: Collection[int], missing: Collection[str]
) -> list[pa.ChunkedArray] | None:
    """The columns as Arrow parses them, or None if it cannot."""
    types = {str(c): pa.float64() if c in numeric else pa.large_string() for c in range(width)}
    try:
        columns = pyarrow.csv.read_csv(
            pa.py_buffer(body),
            pyarrow.csv.ReadOptions(column_names=[*types], use_threads=False, block_size=max(_BLOCK, width << 14)),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=missing, check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        return None
    return [cells if c in numeric else tidy(cells) for c, cells in enumerate(columns)]


def _has_empty_row(columns: list[pa.ChunkedArray], numeric: Collection[int]) -> bool:
    return all(columns[c].null_count for c in numeric) and not filled_cells(columns).any(axis=0).all()


def _rows(text: bytes, separator: str, first: int = 1) -> Iterator[Row]:
    """The rows from line ``first`` on, each with the number of the line on which it begins."""
    lines = (line.decode() if line.strip(b" \n") else "\n" for line in islice(io.BytesIO(text), first - 1, None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first
    try:
        for cells in reader:
            yield line, tuple(cells)  # lists would keep the garbage collector busy
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"Line {line} has an unmatched quotation mark or an overlong cell ({error}). "
            "Mend that line or, if it is a remark above the header, delete it."
        ) from None


def _with_row_names_named(text: bytes, separator: str) -> bytes:
    """The text with an empty name for R's column of row names, to which R gives no cell in the header."""
    top = [cells for _, cells in islice(_rows(text, separator), 30)]
    if len(top) < 2:
        return text
    header, *rows = top
    one_cell_more = {len(row) for row in rows} == {len(header) + 1}
    if not header or not one_cell_more or not any(row[-1] for row in rows):
        return text
    if not _are_row_names([row[0] for row in rows], text):
        return text
    if not is_number(rows[0]).any() or matches(header, r"#.*|[\d.]+").any():
        return text
    return f'""{separator}'.encode() + text


def _are_row_names(cells: list[str], text: bytes) -> bool:
    """Whether the rows' first cells all differ, and count from 1, are words or are quoted."""
    if len(set(cells)) < len(cells):
        return False
    count_from_one = cells == [str(i + 1) for i in range(len(cells))]
    return count_from_one or not is_number(cells).any() or re.match(rb'.*\n"', text) is not None


def _find_separator(lines: list[str], spelling: Spelling) -> str:
    """The separator that cuts most lines alike. csv.Sniffer trips on titles and on decimal commas."""
    if not lines or (not spelling.wide and _is_one_column_of_numbers(lines, spelling.decimal)):
        return _NO_SEPARATOR
    unquoted = [re.sub(r'"[^"]*"', "x", line) for line in lines]
    share = partial(_share_cut_alike, unquoted, wide=spelling.wide)
    best = max(_SEPARATORS, key=share)
    if share(best) >= 0.5:
        return best
    for separator in _SEPARATORS:  # under a long preamble, quotation marks still show where cells end
        if _occurs_in_all(f'"{separator}', lines[-2:]):
            return separator
    if (spelling.wide or is_number(lines[-1].split()).any()) and share(None) >= 0.5:
        return " "
    if best not in lines[0]:
        return _NO_SEPARATOR
    return best if share(best) > 0.2 or _occurs_in_all(best, unquoted) else _NO_SEPARATOR


def _occurs_in_all(part: str, lines: list[str]) -> bool:
    return all(part in line for line in lines)


def _share_cut_alike(lines: list[str], separator: str | None, wide: bool) -> float:
    """The largest share of lines that the separator cuts into equally many cells. None stands for white space."""
    widths = [len(line.split(separator)) for line in lines]
    cut = [width for width in widths if width > 1]
    if wide:  # sequences differ in length, so any cut counts
        return len(cut) / len(lines)
    return max(Counter(cut).values(), default=0) / len(lines)


def _is_one_column_of_numbers(lines: list[str], decimal: str | None) -> bool:
    """Whether each line is one number. Under a single name, or when told so, 12,5 is one number and not two."""
    spaced = [" ".join(re.split("[\u00a0\u202f\u2009]", line)) for line in lines]
    others = np.flatnonzero(~(is_number(spaced) | is_absent(spaced)))
    if len(others) > 1 + len(lines) / 10 or any(re.search(f"[{_SEPARATORS}]", lines[row]) for row in others):
        return False
    return decimal == "," or (0 in others and not re.search(r"\d \d", lines[0]))
