"""Excel workbooks."""

from __future__ import annotations

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell

from statewise.basics.limits import MAX_TABLE_BYTES
from statewise.basics.words import counted
from statewise.errors import InputError
from statewise.readers.grid import Grid, Row, collect
from statewise.readers.raw_table import RawTable, check_shape
from statewise.readers.table_layout import HEAD_ROWS, Spelling, read_layout


def read_workbook(file: IO[bytes], spelling: Spelling) -> RawTable:
    """The table on the sheet that was named, or else on the only one with data."""
    if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_TABLE_BYTES:
        raise InputError(f"Unpacked, the workbook is over the limit of {MAX_TABLE_BYTES >> 20:,} MB.")
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
        sheets = _sheets(file, values=True)
        title = spelling.sheet or _sheet_with_data(sheets)
        if title not in sheets:
            raise InputError(f"There is no sheet {title!r}. The sheets are {', '.join(map(repr, sheets))}.")
        notes = [f"The sheet {title!r} was read."] if spelling.sheet is None and len(sheets) > 1 else []
        blanks: set[str] = set()
        grid = collect(_rows(sheets[title], blanks, spelling.wide), spelling.wide)
        unsaved = _formulas_among(blanks, file, title)
        if unsaved:
            notes.append(
                f"Found {counted(len(unsaved), 'formula')} with no saved value, the first in cell {unsaved[0]}. "
                "Such cells were read as empty. Open the workbook in a spreadsheet program, and save it again."
            )

    def part(rows: slice) -> Grid:
        return Grid([column[rows] for column in grid.columns], grid.lines[rows], grid.widths[rows])

    try:
        table = read_layout(part(slice(HEAD_ROWS)), lambda line, _: part(slice(line - 1, None)), spelling)
    except InputError as error:
        raise InputError(" ".join([str(error), *notes])) from None
    return table.noting(*notes)


def _formulas_among(blanks: set[str], file: IO[bytes], title: str) -> list[str]:
    """Those of a sheet's cells without a value that hold a formula."""
    if not blanks:
        return []
    cells = chain.from_iterable(_sheets(file, values=False)[title].iter_rows())
    return [cell.coordinate for cell in cells if cell.data_type == "f" and cell.coordinate in blanks]


def _sheets(file: IO[bytes], values: bool) -> dict[str, Any]:
    """The sheets by title. Their cells give the saved ``values`` of formulas, or else the formulas themselves."""
    pages = openpyxl.load_workbook(file, read_only=True, data_only=values).worksheets
    for page in pages:
        page.reset_dimensions()  # some programs record the wrong ones
    return {page.title: page for page in pages}


def _sheet_with_data(sheets: dict[str, Any]) -> str:
    """The only sheet that is more than a few lines of remarks."""
    sizes = {
        title: sum(any(cell is not None for cell in row) for row in page.iter_rows(max_row=60, values_only=True))
        for title, page in sheets.items()
        if page.sheet_state == "visible"
    }
    candidates = [title for title, size in sizes.items() if size > 5] or [t for t in sizes if sizes[t]]
    if len(candidates) > 1:
        raise InputError(f"Several sheets hold data: {', '.join(map(repr, candidates))}. Choose one (--sheet).")
    return (candidates or list(sheets))[0]


def _rows(page: Any, blanks: set[str], wide: bool) -> Iterator[Row]:
    """A sheet's rows as text. The cells that are in the file, but without a value, are added to ``blanks``."""
    for line, row in enumerate(page.iter_rows(), 1):
        blanks.update(
            c.coordinate for c in row if c.value is None and isinstance(c, ReadOnlyCell) and c.data_type == "n"
        )
        cells = [_text(cell.value) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        check_shape(line, len(cells), wide)
        yield line, cells


def _text(cell: Any) -> str:
    """A cell's value as a text file would spell it."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps a true 1.234 from ever being taken for thousands.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    if isinstance(cell, datetime.timedelta) and cell.days >= 0:
        hours, rest = divmod(cell, datetime.timedelta(hours=1))
        return f"{hours}{str(rest)[1:]}"
    return "" if cell is None else str(cell)
