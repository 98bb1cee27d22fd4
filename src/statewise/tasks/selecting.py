"""Choosing a model for a user's table, and the files that hold the result."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from statewise.api import select_with
from statewise.io.output import write_csv
from statewise.options import Options
from statewise.sequences import Sequences
from statewise.tasks.results import decoded_table
from statewise.tasks.settings import Settings, model_keywords

if TYPE_CHECKING:
    from statewise import Selection

SELECTION_FILES = ("model.json", "selection.csv", "states.csv")


def run_selection(
    data: Sequences, settings: Settings, progress: Callable[[str], None] | None = None
) -> Selection:
    return select_with(data, Options(**model_keywords(settings), progress=progress))


def selection_writers(selection: Selection, data: Sequences) -> dict[str, Callable[[Path], object]]:
    """For `write_together`."""
    return {
        "model.json": selection.model.save,
        "selection.csv": lambda path: write_csv(path, selection.table),
        "states.csv": lambda path: write_csv(path, decoded_table(selection.model, data)),
    }
