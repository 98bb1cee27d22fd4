"""A study as a list of units of work: any cut into jobs gathers to the same tables."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from statewise.io.output import PathLike, write_csv, write_text

Settings = dict[str, Any]
Rows = list[dict[str, Any]]
Tables = dict[str, Rows]
Unit = Callable[[], Tables]


def run_units(units: Sequence[Unit], part: int, parts: int, path: PathLike) -> None:
    """Run every `parts`-th unit, from number `part`, counting from 0."""
    results = [(index, units[index]()) for index in range(part, len(units), parts)]
    write_text(path, json.dumps(results, default=lambda number: number.item()))


def gather_units(paths: Iterable[PathLike]) -> dict[str, pd.DataFrame]:
    results = dict(pair for path in paths for pair in json.loads(Path(path).read_text(encoding="utf-8")))
    tables: Tables = defaultdict(list)
    for index in sorted(results):
        for name, rows in results[index].items():
            tables[name] += rows
    return {name: pd.DataFrame(rows) for name, rows in tables.items()}


def write_tables(tables: Mapping[str, pd.DataFrame], folder: PathLike) -> None:
    for name, table in tables.items():
        write_csv(Path(folder, f"{name}.csv"), table)


def tagged(rows: Iterable[Mapping[Any, Any]], **tags: Any) -> Rows:
    return [{**tags, **row} for row in rows]
