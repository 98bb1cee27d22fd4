"""A time column to values that sort."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from statewise.io.cells import is_absent, is_date, is_number, matches, parse_numbers
from statewise.io.raw_table import TEXT, RawTable

_DAY_AND_MONTH = r"(\d{1,2})[-/.](\d{1,2})[-/.]"  # in either order
_NOT_A_PLAIN_DATE = r"(?i)(?:\d{1,2}:.*|.*:\d\d(?:\.\d+)? ?(?:z|utc|[+-][\d:]+))"  # a clock alone, or a zone


def parse_times(table: RawTable, column: str, decimal: str | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each row's time twice: as a value to sort by, and as it is to be shown."""
    cells = table.cells[column]
    if cells.dtype.kind in "iufmM":
        _refuse_any(table, column, cells.isna().to_numpy())
        zoned = isinstance(cells.dtype, pd.DatetimeTZDtype)
        return (cells.dt.tz_convert(None) if zoned else cells).to_numpy(), cells.to_numpy()
    text = cells.astype(str).astype(TEXT).str.strip().fillna("")
    _refuse_any(table, column, is_absent(text))
    if matches(text, r"-?[1-8]?[0-9]{1,18}").all():  # all fit int64; as floats, nanosecond stamps would collide
        whole = text.astype("int64[pyarrow]").to_numpy(dtype=np.int64)
        return whole, whole
    if is_number(text.head(100)).mean() > 0.5:
        source = RawTable(text.to_frame(), lines=table.lines, groups=table.groups) if table.typed else table
        numbers = parse_numbers(source, column, decimal)
        _refuse_any(table, column, ~np.isfinite(numbers))
        return numbers, numbers
    _refuse_any(table, column, ~is_date(text))
    readings = [_parse_dates(spelling) for spelling in _with_year_first(text)]
    whole_readings = [reading for reading in readings if not np.isnat(reading).any()]
    if not whole_readings:
        _refuse_any(table, column, min(map(np.isnat, readings), key=np.sum))
    first, last = whole_readings[0], whole_readings[-1]
    if not np.array_equal(first.argsort(kind="stable"), last.argsort(kind="stable")):
        raise table.refuse(
            column,
            int((first != last).argmax()),
            "may have the day or the month first, and the order of the rows depends on which. "
            "Write dates like 2024-01-31",
        )
    keep_text = (first != last).any() or matches(text, _NOT_A_PLAIN_DATE).any()
    return first, text.to_numpy(dtype=object) if keep_text else first


def _with_year_first(text: pd.Series) -> list[pd.Series]:
    """Each possible reading. Left to itself, pandas would swap day and month cell by cell."""
    if not matches(text, rf"{_DAY_AND_MONTH}\d\d.*").any():
        return [text]
    orders = [r"\3-\2-\1"] if text.str.contains(r"^\d+\.\d+\.").all() else [r"\3-\2-\1", r"\3-\1-\2"]
    for digit, century in (("[0-6]", 20), ("[7-9]", 19)):
        text = text.str.replace(rf"^{_DAY_AND_MONTH}({digit}\d)\b", rf"\1/\2/{century}\3", regex=True)
    return [text.str.replace(rf"^{_DAY_AND_MONTH}(\d{{4}}),?", order, regex=True) for order in orders]


def _parse_dates(spelled: pd.Series) -> NDArray[np.datetime64]:
    impossible = matches(spelled, r"\d{4}[-/.](?:1[3-9]|[2-9]\d).*")
    codes, distinct = pd.factorize(spelled.mask(impossible), use_na_sentinel=False)
    dates = pd.to_datetime(distinct, format="ISO8601", errors="coerce", utc=True)
    if dates.hasnans and not impossible.any():
        with warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime(distinct, format="mixed", errors="coerce", utc=True)
    return dates.tz_convert(None).to_numpy()[codes]


def _refuse_any(table: RawTable, column: str, bad: NDArray[np.bool_]) -> None:
    if bad.any():
        raise table.refuse(
            column, int(bad.argmax()), "is no time. Give numbers, or dates like 2024-01-31 or 2024-01-31 13:00"
        )
