"""Choosing a model from the command line, in such a way that finished work is never lost."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from statewise.basics.clock import INTERRUPTED
from statewise.basics.output import write_text, write_together
from statewise.basics.words import in_a_list, shortened
from statewise.cli import terminal
from statewise.errors import InputError
from statewise.reporting.commands import TypedCommand

Writer = Callable[[Path], object]
_SCREEN_LINES = 25
_MOST_NOTES = 3
_LONGEST_TITLE = 255  # characters, which is enough for any one file's name


def choose(tables: list[Path], out: Path, settings: dict[str, Any]) -> None:
    """Run `select` or `discover` on the tables, write the results to ``out``, and print the answer."""
    with terminal.progress("Reading") as status, terminal.on_cluster(settings.get("scheduler")):
        from statewise.tasks import selecting
        from statewise.tasks.user_files import read_observations

        earlier = selecting.optional_files_in(out)
        certain = list(selecting.SELECTION_FILES)
        if settings.get("discover"):
            certain += [*selecting.DISCOVERY_TABLES, selecting.RIVAL_FILE]
        replaced = [*certain, *earlier, selecting.RUNNER_UP_FILE, "report.html"]
        terminal.check_out_folder(out, replaced, tables)
        terminal.refuse_other_page(out, marker="model.json")
        typed = TypedCommand(tables, out, settings)
        settings = terminal.tidy_settings(settings)
        if settings.get("initial"):
            settings["initial"], file = terminal.open_saved(Path(settings["initial"]), "model")
            terminal.check_out_folder(out, replaced, [file])
        data = read_observations(terminal.one_or_several(tables), settings)
        status("Fitting")
        try:
            with terminal.stopping_on_interrupt():
                outcome = selecting.Outcome(selecting.run_selection(data, settings, status), data)
                failures = _find_alternatives(outcome, status)
        except InputError:
            terminal.tell_notes(data.notes)  # how the table was read often explains the error
            raise
        status("Writing the results")
        writers = outcome.writers() | outcome.optional_writers()
        failures |= _write(out, writers, partial(_write_page, typed, outcome))
        selecting.remove_files(out, {*earlier, *selecting.BY_ROW} - set(writers))  # they would pass for this run's

    terminal.tell_columns(outcome.model.columns)
    if "report.html" in failures:  # so there is no page to leave anything to
        terminal.tell_notes(outcome.notes)
        print(outcome.result, flush=True)
    else:
        _print_screenful(outcome, typed)
    for name, error in failures.items():
        terminal.tell(f"error: {name} could not be made ({error}). The model is saved in {out / 'model.json'}.")
    if "report.html" not in failures:
        terminal.tell(f"report: {out / 'report.html'}")
    if failures:
        sys.exit(1)
    if INTERRUPTED.is_set():
        sys.exit(terminal.INTERRUPTED_STATUS)


def _print_screenful(outcome: Any, typed: TypedCommand) -> None:
    """Print the first notes, and as much of the answer as then fits on the screen."""
    from statewise.model.description import WIDTH
    from statewise.reporting.answer import leading_notes
    from statewise.reporting.screenful import screenful

    notes = leading_notes(outcome.findings)
    told = notes
    if len(notes) > _MOST_NOTES + 1:
        told = [*notes[:_MOST_NOTES], f"The page has {len(notes) - _MOST_NOTES:,} more notes."]
    terminal.tell_notes(told)
    others = [terminal.columns_line(outcome.model.columns), *(f"note: {note}" for note in told), "report:"]
    used = sum(math.ceil(len(line) / WIDTH) for line in others)
    print(screenful(outcome, typed, _SCREEN_LINES - used), flush=True)


def _find_alternatives(outcome: Any, status: Callable[[str], object]) -> dict[str, str]:
    """Fit the other good answers, and return any error by file name, since it must not cost the finished answer."""
    if INTERRUPTED.is_set():
        return {}
    status("Fitting any alternatives")
    try:
        outcome.find_alternatives()
    except Exception as error:
        return {"alternatives.csv": str(error) or type(error).__name__}
    return {}


def _write_page(typed: TypedCommand, outcome: Any, files: set[str], path: Path) -> None:
    from statewise.reporting.page import page
    from statewise.reporting.selection_report import selection_section

    section = selection_section(outcome.findings, outcome.applied, outcome.data, files=files, typed=typed)
    names = in_a_list([table.resolve().name for table in typed.tables])
    write_text(path, page(f"The {outcome.noun}s of {shortened(names, _LONGEST_TITLE)}", section))


def _write(out: Path, writers: dict[str, Writer], write_page: Callable[[set[str], Path], None]) -> dict[str, str]:
    """Write all files together, and return the errors by file name.

    A file that cannot be made is left out, and an earlier run's file of that name is removed.
    """
    failures: dict[str, str] = {}
    writers = writers | {"report.html": lambda path: write_page(set(writers) - set(failures), path)}

    def attempt(name: str, path: Path) -> None:
        try:
            writers[name](path)
        except OSError:
            raise
        except (Exception, KeyboardInterrupt) as error:
            if name == "model.json":
                raise
            failures[name] = str(error) or type(error).__name__
            path.touch()

    write_together(out, {name: partial(attempt, name) for name in writers})
    for name in failures:
        (out / name).unlink()
    return failures
