"""Excel workbooks."""

from __future__ import annotations

import datetime
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import openpyxl

from statewise.errors import InputError
from statewise.io.layout import table_from_rows
from statewise.io.raw_table import RawTable, check_shape
from statewise.limits import MAX_TABLE_BYTES


def read_workbook(path: Path, sheet: str | None) -> RawTable:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
            raise InputError(f"Unpacked, the workbook is over the limit of {MAX_TABLE_BYTES >> 20:,} MB.")
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and extensions, which are not read
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        sheets = {page.title: page for page in book.worksheets}
        for page in sheets.values():
            page.reset_dimensions()  # some programs record the wrong ones
        title = sheet or _sheet_with_data(sheets)
        if title not in sheets:
            raise InputError(f"There is no sheet {title!r}. The sheets are {', '.join(map(repr, sheets))}.")
        table = table_from_rows(_rows(sheets[title]), ragged=True)
    if sheet is None and len(sheets) > 1:
        return replace(table, notes=(f"The sheet {title!r} was read.", *table.notes))
    return table


def _sheet_with_data(sheets: dict[str, Any]) -> str:
    """The only sheet that is more than a few lines of remarks."""
    sizes = {
        title: sum(any(cell is not None for cell in row) for row in page.iter_rows(max_row=60, values_only=True))
        for title, page in sheets.items()
    }
    candidates = [title for title, size in sizes.items() if size > 5] or [t for t in sizes if sizes[t]]
    if len(candidates) > 1:
        raise InputError(f"Several sheets hold data: {', '.join(map(repr, candidates))}. Choose one (--sheet).")
    return (candidates or list(sheets))[0]


def _rows(page: Any) -> Iterator[tuple[int, list[str]]]:
    for line, row in enumerate(page.iter_rows(values_only=True), 1):
        end = len(row)
        while end and row[end - 1] is None:
            end -= 1
        check_shape(line, end)
        yield line, [_text(cell) for cell in row[:end]]


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps a true 1.234 from ever being taken for thousands.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return "" if cell is None else unicodedata.normalize("NFC", str(cell))
