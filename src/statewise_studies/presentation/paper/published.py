"""Tables 1 to 4 of Bicego, Murino and Figueiredo, Pattern Recognition Letters 24 (2003) 1395-1407."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

_METHODS = [("standard", "bic"), ("standard", "mmdl"), ("pruning", "bic"), ("pruning", "mmdl")]

# For each method: the number right, its standard deviation and the iterations. Then the number possible.
_TABLES: dict[str, dict[str, tuple[Any, ...]]] = {
    "table1": {
        "a": ([50, 50, 50, 50], [np.nan] * 4, [110, 110, 84, 84], 50),
        "b": ([27, 27, 50, 50], [np.nan] * 4, [175, 175, 103, 103], 50),
        "c": ([43, 43, 49, 49], [np.nan] * 4, [186, 186, 98, 98], 50),
    },
    "table2": {
        "a": ([20, 20, 20, 20], [0, 0, 0, 0], [110, 110, 84, 84], 20),
        "b": ([18.44, 18.44, 19.6, 19.6], [2.31, 2.31, 0.76, 0.76], [163, 163, 107, 107], 20),
    },
    "table3": {"shapes": ([44.4, 45.3, 45.7, 45.7], [1.26, 0.95, 0.48, 0.67], [94.1, 94.1, 76.6, 76.6], 48)},
    "table4": {"faces": ([195, 195, 195.26, 195.26], [1.54, 1.54, 0.95, 0.95], [86.2, 86.2, 51.4, 51.4], 200)},
}


PAPER_TABLES = tuple(_TABLES)


def published(table: str) -> pd.DataFrame:
    """One of the paper's tables, with a row per experiment and method and its accuracies as shares."""
    rows = [
        (experiment, *method, right / possible, sd / possible, iterations)
        for experiment, (*figures, possible) in _TABLES[table].items()
        for method, right, sd, iterations in zip(_METHODS, *figures, strict=True)
    ]
    measures = ["paper_accuracy", "paper_accuracy_sd", "paper_iterations"]
    return pd.DataFrame(rows, columns=["experiment", "strategy", "criterion", *measures])


@cache
def published_cells() -> pd.DataFrame:
    """All four tables, by experiment ("1a" to "2b", "3" and "4"), strategy and criterion."""
    tables = []
    for name in PAPER_TABLES:
        table = published(name).rename(columns=lambda column: column.removeprefix("paper_"))
        panels = table["experiment"] if len(_TABLES[name]) > 1 else ""
        tables.append(table.assign(experiment=name[-1] + panels))
    return pd.concat(tables).set_index(["experiment", "strategy", "criterion"])
