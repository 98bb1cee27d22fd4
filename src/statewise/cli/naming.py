"""The command that names a saved model's states."""

import csv
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from statewise.cli import flags, terminal
from statewise.errors import InputError


def name(
    model: flags.ModelFile,
    names: Annotated[str, Argument(metavar="A,B", help="One name for each state, in the order of the states.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the model here, not over its own file.")] = None,
) -> None:
    """Give a model's states names.

    Every command that reads the model then uses them. Put double quotes around a name that holds a comma.

    \b
    Example:
      statewise name run/model.json idle,run,fault
    """
    from statewise.model.files import read_document

    saved, file = terminal.open_saved(model, "model")
    if out is None and read_document(file)[0] != "model":
        raise InputError(f"{file} holds an online filter, which would be lost. Name a file for its model (--out).")
    if "\n" in names or "\r" in names:
        raise InputError("The names must stand on one line, with commas between them.")
    named = saved.named([cell.strip() for cell in next(csv.reader([names], skipinitialspace=True), [])])
    named.save(out or file)
    print(named, flush=True)
    terminal.tell(f"model: {out or file}")
    terminal.tell_notes(["Tables and pages that were written before are unchanged. statewise decode writes new rows."])
