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
_COMMENTED_HEADER = 3  # lines at most
_BLOCK = 1 << 20
_NONE = "\x1f"  # for a single column
_SETTING = rb'(?!sep=)(?:[\w .-]+|[^=,;|\t"]+ )='
_REMARK = re.compile(rb"#|\s*$|\[[^],;\t]*\]\s*$|" + _SETTING)  # also a blank line or a [section]
_PADDING = re.compile(rb'(?m)(?=[ #"])(?:^# +|^ +| +$|("[^"\n]*")|(?<= ) +)')  # also numpy.savetxt's "# "


def first_lines(text: bytes) -> list[str]:
    """Those that are not blank, as a sample to judge the file by."""
    lines = (line.decode().strip(" \n") for line in io.BytesIO(text) if line.strip())
    return list(islice(lines, 200 if b"\n" in text[:10_000] else 20))


def read_delimited(text: bytes, spelling: Spelling) -> RawTable:
    text, first = _past_comments(text)
    if declared := re.match(rb"sep=(.)\n", text):  # Excel's hint
        separator, text = declared[1].decode(), text[declared.end() - 1 :]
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
        skipped = comments[:-_COMMENTED_HEADER]
    return text[sum(map(len, skipped)) :], len(skipped) + 1


def _is_aligned_by_tabs(lines: list[str]) -> bool:
    """Whether lines differ in their number of tabs, but not in their number of cells."""
    cells = [line.split("\t") for line in lines]
    is_whole = all(row[0] and row[-1] for row in cells)
    return is_whole and len({*map(len, cells)}) > 1 and len({sum(map(bool, row)) for row in cells}) == 1


def _body(text: bytes, separator: str, line: int, numeric: Collection[int], wide: bool) -> Grid:
    """By Arrow, if every line is one row of one width. If not, row by row, so that the odd one can be named."""
    width = next((len(cells) for _, cells in _rows(text, separator, line) if cells), 1)
    start = sum(map(len, islice(io.BytesIO(text), line - 1)))
    body = np.frombuffer(text, np.uint8)[start:]
    blocks = [body[at : at + _BLOCK] for at in range(0, len(body), _BLOCK)]
    n_lines = sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks) + (not text.endswith(b"\n"))
    check_shape(n_lines if n_lines * width <= len(body) else 0, width, wide)  # blank lines hold no cells
    odd_quotes = b'"' in text and (text.count(b'"') % 2 or f'{separator} "'.encode() in text)
    if not odd_quotes and (width > 1 or b" " not in text or b"\n " not in text):
        words = max(text.find(b"N", start), text.find(b"n", start)) >= 0  # all of MISSING but "" have one
        columns = _by_arrow(body, separator, width, numeric, MISSING if words else [""]) if numeric else None
        if columns is None or (words and _has_empty_row(columns, numeric)):  # only its text tells it from a row of NA
            columns = _by_arrow(body, separator, width, (), ())
        if columns:
            lines = np.arange(line, line + n_lines)
            if len(columns[0]) < n_lines:
                breaks = [i * _BLOCK + np.flatnonzero(block == ord("\n")) for i, block in enumerate(blocks)]
                lines = lines[np.diff(np.concatenate([[-1], *breaks, [len(body)]]))[:n_lines] > 1]
            if len(columns[0]) == len(lines):
                return Grid(columns, lines, np.broadcast_to(width, len(lines)))
    return collect(_rows(text, separator, line), wide)


def _by_arrow(
    body: np.ndarray, separator: str, width: int, numeric: Collection[int], missing: Collection[str]
) -> list[pa.ChunkedArray] | None:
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
    lines = (line.decode() if line.strip(b" \n") else "\n" for line in islice(io.BytesIO(text), first - 1, None))
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), first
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
    """R starts each row with its name, and gives that column no cell in the header."""
    header, *rows = [cells for _, cells in islice(_rows(text, separator), 30)] or [()]
    if not header or not rows or {len(row) for row in rows} != {len(header) + 1} or not any(row[-1] for row in rows):
        return text
    names = [row[0] for row in rows]
    labels = names == [str(i + 1) for i in range(len(rows))] or not is_number(names).any() or re.match(rb'.*\n"', text)
    if (
        labels
        and len(set(names)) == len(names)
        and is_number(rows[0]).any()
        and not matches(header, r"#.*|[\d.]+").any()
    ):
        return f'""{separator}'.encode() + text
    return text


def _find_separator(lines: list[str], spelling: Spelling) -> str:
    """The one that cuts most lines alike. csv.Sniffer trips on titles and on decimal commas."""
    if not lines or (not spelling.wide and _is_one_column_of_numbers(lines, spelling.decimal)):
        return _NONE
    unquoted = [re.sub(r'"[^"]*"', "x", line) for line in lines]

    def share(separator: str | None) -> float:
        widths = (len(line.split(separator)) for line in unquoted)
        counts = Counter(spelling.wide or width for width in widths if width > 1)  # sequences differ in length
        return max(counts.values(), default=0) / len(lines)

    best = max(_SEPARATORS, key=share)
    if share(best) >= 0.5:
        return best
    for separator in _SEPARATORS:  # under a long preamble, quotation marks still show where cells end
        if all(f'"{separator}' in line for line in lines[-2:]):
            return separator
    if (spelling.wide or is_number(lines[-1].split()).any()) and share(None) >= 0.5:
        return " "
    return best if best in lines[0] and (share(best) > 0.2 or all(best in line for line in unquoted)) else _NONE


def _is_one_column_of_numbers(lines: list[str], decimal: str | None) -> bool:
    """Under a single name, or when told so, 12,5 is one number and not two."""
    spaced = [" ".join(re.split("[\u00a0\u202f\u2009]", line)) for line in lines]
    others = np.flatnonzero(~(is_number(spaced) | is_absent(spaced)))
    if len(others) > 1 + len(lines) / 10 or any(re.search(f"[{_SEPARATORS}]", lines[row]) for row in others):
        return False
    return decimal == "," or (0 in others and not re.search(r"\d \d", lines[0]))
