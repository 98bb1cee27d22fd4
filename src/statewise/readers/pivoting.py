"""Tables with one variable per row: giving each variable a column, and noticing them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from statewise.basics.limits import MAX_COLUMNS
from statewise.errors import InputError
from statewise.readers.columns import holds_dates, names_in
from statewise.readers.raw_table import RawTable, check_shape, distinct_names, found_columns

_NAMES_VARIABLES = re.compile(r"(?i)_?(tag|variable|metric|field|parameter|measure(ment)?|signal|key)([ _]?name)?")
_VALUE = re.compile(r"(?i)_?(val|value|reading|result)")


def pivoted(table: RawTable, variable: str, keys: Sequence[str]) -> RawTable:
    """The table with a column for each ``variable``, and a row for each value of the ``keys`` or else of the dates."""
    (variable,) = found_columns(table, variable)
    cells = table.cells
    keys = list(found_columns(table, keys)) or [name for name in cells if holds_dates(cells[name])]
    others = [name for name in cells if name not in (variable, *keys)]
    values = [name for name in others if _VALUE.fullmatch(name)][-1:] or others
    if not keys or len(values) != 1:
        raise InputError(f"To pivot by {variable!r}, name the time column (--time), and call the values 'value'.")
    codes, names = names_in(table, variable, "variable")
    rows = cells[keys].assign(**{" file": table.groups}).groupby([*keys, " file"], sort=False, dropna=False).ngroup()
    check_shape(rows.max() + 1, len(names))
    again = pd.Series(rows * len(names) + codes).duplicated().to_numpy()
    if again.any():
        raise table.refuse(variable, int(again.argmax()), "has a second value for its time. Name --sequence")
    wide = table.with_rows(np.unique(rows, return_index=True)[1])
    by_variable = cells[values[0]].set_axis(pd.MultiIndex.from_arrays([rows, codes])).unstack()
    by_variable = by_variable.set_axis(distinct_names([*keys, *names])[0][len(keys) :], axis=1)
    if not table.typed:
        by_variable = by_variable.apply(lambda column: column if column.dtype.kind == "f" else column.fillna(""))
    cells = pd.concat([wide.cells[keys], by_variable.reset_index(drop=True)], axis=1)
    return replace(wide, cells=cells, pivot=variable)


def refuse_unpivoted(table: RawTable, chosen: Sequence[str]) -> None:
    """Refuse a table whose column of values holds several variables, which would pass for regimes."""
    cells = table.cells
    if table.long or not any(_VALUE.fullmatch(name) for name in chosen or cells):
        return
    for name in filter(_NAMES_VARIABLES.fullmatch, cells):
        dates = [own for own in cells if holds_dates(cells[own])]
        if 1 < cells[name].nunique() <= MAX_COLUMNS and dates and cells[dates].duplicated().mean() > 0.3:
            raise InputError(
                f"The rows hold several variables, which the column {name!r} names. Give each a column of its own "
                f"with --pivot {name}, or pivot={name!r} in read_table."
            )
