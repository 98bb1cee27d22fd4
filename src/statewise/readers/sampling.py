"""The rows that stand for a partition when the reader and the search look at a sample of the table."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.data.missing import CODES
from statewise.data.scales import telling_rows
from statewise.readers.columns import holds_dates

# The rows in one run of the sample, by convention.
LONGEST_RUN = 2000
SHORTEST_RUN = 100
MOST_TELLING_ROWS = 200  # of one partition
AROUND = np.arange(-8, 24)  # the rows that come with a telling one


def sampled_rows(cells: pd.DataFrame, keys: Collection[str], wanted: int) -> Integers:
    """Runs at even spaces that make about ``wanted`` rows, and a short run at each extreme value and rare symbol."""
    if wanted >= len(cells):
        return np.arange(len(cells))
    length = max(min(LONGEST_RUN, wanted), SHORTEST_RUN)
    starts = np.linspace(0, len(cells) - length, num=math.ceil(wanted / length), dtype=np.int64)
    even = starts[:, None] + np.arange(length)
    telling = _telling(cells, keys)[:, None] + AROUND
    return np.unique(np.append(telling, even).clip(0, len(cells) - 1))


def _telling(cells: pd.DataFrame, keys: Collection[str]) -> Integers:
    """Every column's extremes, and the first row of each value for the columns with the fewest values."""
    extremes = [0]
    firsts = [np.empty(0, np.int64)]
    for name in cells:
        if name in keys or holds_dates(cells[name]):
            continue
        values = _as_numbers(cells[name])
        if not np.isnan(values).all():
            extremes += _extremes(values)
            firsts.append(telling_rows([values]))
    return np.append(extremes, np.concatenate(sorted(firsts, key=len))[:MOST_TELLING_ROWS])


def _extremes(values: Floats) -> list[int]:
    """The first row of each usual missing code, and the ends of the other values, by which a code is judged."""
    least = np.fmin.reduce(values)
    most = np.fmax.reduce(values)
    within = [code for code in CODES if least <= code <= most]
    if not within:
        return [int(np.argmax(values == least)), int(np.argmax(values == most))]
    is_code = np.isin(values, within)
    coded = np.flatnonzero(is_code)
    rows: list[int] = coded[np.unique(values[coded], return_index=True)[1]].tolist()
    others = np.where(is_code, np.nan, values)
    if not np.isnan(others).all():
        rows += [int(np.nanargmin(others)), int(np.nanargmax(others))]
    return rows


def _as_numbers(cells: pd.Series) -> Floats:
    """Numbers as they are, and a number for each distinct cell of any other type."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(dtype=np.float64, na_value=np.nan)
    codes = pd.factorize(cells.astype(str) if cells.dtype == object else cells)[0]
    return np.where(codes < 0, np.nan, codes)
