"""Writes each table three ways: its numbers as CSV, and as it reads in Markdown and LaTeX."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from statewise.experiments.summaries import summarise
from statewise.experiments.units import Settings
from statewise.io.output import PathLike, write_csv, write_text
from statewise.reporting.workflow.layouts import text_table
from statewise.reporting.workflow.markup import TextTable


def write_study_tables(names: Mapping[str, str], studies: Sequence[Settings], folder: PathLike) -> None:
    """`names` gives each table's study."""
    for name, study in names.items():
        table = summarise(name, study, studies)
        write_table(folder, name, table, text_table(name, table))


def write_table(folder: PathLike, name: str, numbers: pd.DataFrame, shown: TextTable) -> None:
    write_csv(Path(folder, f"{name}.csv"), numbers, float_format="%.10g")
    write_text(Path(folder, f"{name}.md"), shown.markdown())
    write_text(Path(folder, f"{name}.tex"), shown.latex())
