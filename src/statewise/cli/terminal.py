"""What every command does at its edges: settings in; progress, notes and results out."""

from __future__ import annotations

import csv
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statewise.basics.checks import whole_number
from statewise.basics.clock import INTERRUPTED, working_seconds
from statewise.basics.keywords import Setting
from statewise.basics.output import print_csv, refuse_overwriting, write_csv
from statewise.errors import InputError
from statewise.tasks.settings import CLASSIFYING, IMAGE_FEATURES, MODELLING, READING, WARM_START

if TYPE_CHECKING:
    import pandas as pd

INTERRUPTED_STATUS = 130  # what a shell reports after Ctrl-C
_MOST_NOTES_PRINTED = 20
_MOST_COLUMNS_NAMED = 30
_FIRST_LINE_SECONDS = 10.0
_LONGEST_SILENCE_SECONDS = 60.0


def tidy_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Split lists, in which a name that holds a comma is quoted, and read a mask from its file."""
    tidied = dict(settings)
    check_flags((*READING, *MODELLING, *WARM_START, *CLASSIFYING, *IMAGE_FEATURES), settings)
    for setting in (*READING, *MODELLING, *WARM_START):
        if setting.kind.listed and settings.get(setting.name) is not None:
            names = next(csv.reader([settings[setting.name]], skipinitialspace=True), [])
            tidied[setting.name] = [name.strip() for name in names if name.strip()]
    if settings.get("topology") and Path(settings["topology"]).suffix:
        from statewise.tasks.user_files import read_mask

        tidied["topology"] = read_mask(settings["topology"])
    return tidied


def check_flags(declared: Iterable[Setting], settings: dict[str, Any]) -> None:
    """Refuse a number that is out of range by the name of its flag. The library would name its keyword."""
    for setting in declared:
        if setting.kind.flag_type in (int, float) and settings.get(setting.name) is not None:
            setting.kind.check("--" + setting.name.replace("_", "-"), settings[setting.name])
    if settings.get("max_states") is not None:
        whole_number("--max-states", settings["max_states"], least=settings.get("min_states") or 1)


@contextmanager
def progress(first: str) -> Iterator[Callable[[str], None]]:
    """A spinner with a status line and a clock on a terminal; elsewhere, an occasional line."""
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    parts = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*parts, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task(first, total=None)
        yield lambda status: display.update(task, description=status)


class _Log:
    """Progress as lines of a log. A short run prints none, and a long one prints them ever more rarely."""

    def __init__(self) -> None:
        self._began = working_seconds()
        self._due = _FIRST_LINE_SECONDS

    def __call__(self, status: str) -> None:
        seconds = working_seconds() - self._began
        if seconds >= self._due:
            tell(f"{seconds:,.0f} s: {status}")
            self._due = seconds + min(seconds, _LONGEST_SILENCE_SECONDS)


@contextmanager
def stopping_on_interrupt() -> Iterator[None]:
    """A context in which the first Ctrl-C asks a search to finish with what it has, and a second one quits."""

    def stop(*_: Any) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        INTERRUPTED.set()
        tell("Stopping, to save the best model so far. Press Ctrl-C again to quit without it.")

    before = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """A context in which Dask computes on the scheduler at ``address``, if one is given."""
    if address is None:
        yield
        return
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install statewise[dask].")
    from distributed import Client

    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check the address (--scheduler)."
        ) from None
    with client:
        yield


def tell(message: str) -> None:
    """Print to standard error, which leaves standard output to the results."""
    print(message, file=sys.stderr)


def tell_columns(columns: Iterable[str]) -> None:
    tell(columns_line(columns))


def columns_line(columns: Iterable[str]) -> str:
    names = [repr(name) for name in columns]
    line = f"columns: {', '.join(names[:_MOST_COLUMNS_NAMED])}"
    if len(names) > _MOST_COLUMNS_NAMED:
        line += f" and {len(names) - _MOST_COLUMNS_NAMED:,} more"
    return line


def tell_notes(notes: Iterable[str]) -> None:
    distinct = list(dict.fromkeys(notes))
    for note in distinct[:_MOST_NOTES_PRINTED]:
        tell(f"note: {note}")
    if len(distinct) > _MOST_NOTES_PRINTED:
        tell(f"note: {len(distinct) - _MOST_NOTES_PRINTED:,} more notes are not shown here.")


def one_or_several(tables: list[Path]) -> Path | list[Path]:
    """The tables as a reader takes them. In a list, each file would become a sequence with the file's name."""
    return tables[0] if len(tables) == 1 else tables


def check_out_folder(out: Path, names: Iterable[str], inputs: Iterable[Path | str | None]) -> None:
    """Refuse, before any work, a folder that cannot be written or in which ``names`` would overwrite an input."""
    nearest = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"--out names a folder, but {nearest} is a file.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"There is no permission to write in {nearest}.")
    refuse_overwriting(inputs, [out / name for name in names])


def refuse_other_results(out: Path, marker: str) -> None:
    """Refuse a folder whose report.html belongs to another kind of result.

    ``marker`` is the file that marks the caller's own kind. A command can always go on in a folder that has it.
    """
    if (out / marker).exists():
        return
    kinds = {
        "model.json": "a model",
        "classifier.json": "a classifier",
        "confusion.csv": "an evaluation",
        "memberships.csv": "types of sequence",
        "alarms.csv": "alarms",
    }
    for name, kind in kinds.items():
        if (out / name).exists():
            raise InputError(f"{out} holds {kind}, whose report.html would be lost. Choose another folder (--out).")


def refuse_other_page(out: Path, marker: str) -> None:
    """As `refuse_other_results`, but a folder without a page is accepted, since nothing would be lost."""
    if (out / "report.html").exists():
        refuse_other_results(out, marker)


def deliver(table: pd.DataFrame, out: Path | None, inputs: Iterable[Path | None]) -> None:
    """Write the table as CSV to ``out``, which must be none of the ``inputs``, or else to standard output."""
    if out is None:
        print_csv(sys.stdout, table)
        sys.stdout.flush()
    else:
        refuse_overwriting(inputs, [out])
        write_csv(out, table)


def open_saved(path: Path, kind: str) -> tuple[Any, Path]:
    """A model or a classifier, from its file or the folder that holds it; and that file."""
    from statewise import Model, load
    from statewise.model.online import Online

    files = [path / f"{name}.json" for name in (kind, "model", "classifier")] if path.is_dir() else [path]
    file = next((file for file in files if file.exists()), files[0])
    saved: Any = load(file)
    if isinstance(saved, Online):
        saved = saved.model
    if isinstance(saved, Model) != (kind == "model"):
        other = "a classifier: use statewise classify" if kind == "model" else "one model: use decode or score"
        raise InputError(f"{file} holds {other}.")
    return saved, file
