"""What a study shows: tables, each written three ways, and figures."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from statewise.basics.output import PathLike, write_csv, write_text
from statewise_studies.frame.case import Results
from statewise_studies.presentation.markup import TextTable
from statewise_studies.presentation.panels import save_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = Mapping[str, Any]
TABLE_FORMATS = ("csv", "md", "tex")
TABLE_FOLDER = "results/tables"
FIGURE_FOLDER = "results/figures"


@dataclass(frozen=True)
class TableColumn:
    header: str
    source: str  # the column is left out of a table without this one
    show: Callable[[Row], str]
    numeric: bool = True


def text(header: str, source: str, show: Callable[[Row], str] | None = None) -> TableColumn:
    """A column of words. By default it shows the value of `source` as it is."""
    return TableColumn(header, source, show or (lambda row: str(row[source])), numeric=False)


def number(header: str, source: str, spec: str = ".1f") -> TableColumn:
    """A column of numbers in the format `spec`, with a true minus sign."""
    return TableColumn(header, source, lambda row: format(row[source], f"z{spec}").replace("-", "\N{MINUS SIGN}"))


@dataclass(frozen=True)
class Table:
    """A table of a section. The CSV has all that `summarise` returns; the page, Markdown and LaTeX show `columns`."""

    name: str
    title: str
    note: str
    summarise: Callable[[Results], pd.DataFrame]
    columns: Sequence[TableColumn]
    folded: bool = False  # on the page, behind a click
    timed_by: Sequence[str] = ()  # `seconds` goes to NAME_times with these columns, so that NAME is the same each run
    linked: bool = False  # too long for the page, which only links to it
    leading: bool = False  # shown at the top of the page, and not in its section

    @property
    def names(self) -> list[str]:
        return [self.name, f"{self.name}_times"] if self.timed_by else [self.name]

    @property
    def files(self) -> list[str]:
        return [f"{TABLE_FOLDER}/{name}.{suffix}" for name in self.names for suffix in TABLE_FORMATS]

    def write(self, name: str, results: Results) -> None:
        """Writes the files for one of its `names`."""
        numbers = self.summarise(results)
        note = self.note
        if name != self.name:
            numbers = numbers[[*self.timed_by, "seconds"]].dropna()
            note = "Mean seconds on one core."
        elif self.timed_by:
            numbers = numbers.drop(columns="seconds")
        write_table(TABLE_FOLDER, name, numbers, lay_out(numbers, self.title, note, self.columns))

    def shown(self, results: Results) -> TextTable:
        """The table as the page shows it."""
        return lay_out(self.summarise(results), self.title, self.note, self.columns)


@dataclass(frozen=True)
class Picture:
    """A figure of a section."""

    name: str
    caption: str
    draw: Callable[[Results], Figure]
    folded: bool = False

    @property
    def files(self) -> list[str]:
        return [f"{FIGURE_FOLDER}/{self.name}.png"]

    def write(self, results: Results) -> None:
        save_figure(self.draw(results), self.files[0])


def lay_out(table: pd.DataFrame, title: str, note: str, columns: Sequence[TableColumn]) -> TextTable:
    """The table as text cells, in those of the columns that it has. The note gains its settings and repetitions."""
    shown = [column for column in columns if column.source in table]
    records: list[Any] = table.to_dict("records")
    rows = [["" if pd.isna(row[c.source]) else c.show(row) for c in shown] for row in records]
    if "settings" in table:
        note = f"{note} Settings: {table['settings'].iloc[0]}."
    if "repetitions" in table and table["repetitions"].nunique() == 1:
        note = f"{note} The number of repetitions is {table['repetitions'].iloc[0]}."
    return TextTable(title, note, [c.header for c in shown], rows, [c.numeric for c in shown])


def write_table(folder: PathLike, name: str, numbers: pd.DataFrame, shown: TextTable) -> None:
    """Writes the numbers as CSV, and the text as Markdown and LaTeX."""
    write_csv(Path(folder, f"{name}.csv"), numbers, float_format="%.10g")
    write_text(Path(folder, f"{name}.md"), shown.markdown())
    write_text(Path(folder, f"{name}.tex"), shown.latex(name))
