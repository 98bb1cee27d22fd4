"""Choosing a model for a user's table, and the files that hold the result."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from statewise.api import discover, fit, select
from statewise.basics.notes import Note
from statewise.basics.output import write_csv
from statewise.basics.words import states
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.inference.applied import Applied
from statewise.inference.segments import Episodes
from statewise.model.description import absorbing_states
from statewise.model.model import Model
from statewise.readers.partitioned import Partitioned
from statewise.selection.criteria import SEPARATION
from statewise.selection.results import FitResult, Selection
from statewise.spec import split_keywords
from statewise.tasks.findings import Choice, Findings
from statewise.tasks.keywords import Settings, given, model_keywords
from statewise.tasks.row_tables import decoded_table, segments_table

SELECTION_FILES = ("model.json", "selection.csv", "states.csv", "segments.csv", "parameters.csv")
BY_ROW = ("states.csv", "segments.csv")
ONLY_A_SAMPLE = "The page shows a sample of the rows. statewise decode writes the state of every row, as Parquet."
RUNNER_UP_FILE = "runner-up.json"
RIVAL_FILE = "rival.json"
LADDER_FOLDER = "ladder"
ALTERNATIVES_FILE = "alternatives.csv"
ALTERNATIVES_FOLDER = "alternatives"
# With how each begins, which tells it from a user's own file of that name.
DISCOVERY_TABLES = {
    "steps.csv": b"explanation,n_states,",
    "ladder.csv": b"n_states,heldout_per_row,",
    ALTERNATIVES_FILE: b"alternative,n_states,",
}
DRAWS = 200  # of plausible parameters, for the bands around a page's curves


def run_selection(
    data: Sequences | Partitioned, settings: Settings, progress: Callable[[str], None] | None = None
) -> Selection | FitResult:
    """Call `discover`, `select` or `fit`, as the settings ask.

    A mask or an initial model leaves nothing to select, and gives a single fit.
    """
    keywords = model_keywords(settings)
    size = settings.get("states")
    keywords["progress"] = progress
    if settings.get("discover"):
        if size is not None:
            del keywords["min_states"], keywords["max_states"]
        return discover(data, n_states=size, **given(settings, "covariates", "initial"), **keywords)
    if settings.get("covariates"):
        raise InputError("The setting 'covariates' offers columns to discover. Here, use transitions_on or means_on.")
    if _may_add_states(settings):
        return select(data, initial=settings["initial"], **keywords)
    if given(settings, "initial", "fixed") or split_keywords(keywords)[0].masked:
        searching = list(given(settings, "min_states", "max_states", "strategy", "criterion"))
        if searching:
            cause = "An initial model" if settings.get("initial") else "A mask"
            raise InputError(f"{cause} fixes the number of states, so the setting {searching[0]!r} has no meaning.")
        of_one_fit = {key: value for key, value in keywords.items() if key not in ("min_states", "max_states")}
        return fit(data, size, **given(settings, "initial", "fixed"), **of_one_fit)
    selection = select(data, **keywords)
    if size is not None and size != selection.model.n_states:
        raise InputError(f"{states(size)} cannot be fitted: the data has too few rows or distinct values.")
    return selection


def _may_add_states(settings: Settings) -> bool:
    """Whether `select` is to search from an initial model. Unless a size is asked for, that model keeps its own."""
    initial = settings.get("initial")
    if initial is None or settings.get("fixed"):
        return False
    return bool(given(settings, "min_states", "max_states")) or (settings.get("states") or 0) > initial.n_states


class Outcome:
    """A result with the tables that its files and its page share. Each is worked out once."""

    def __init__(self, result: Selection | FitResult, data: Sequences | Partitioned) -> None:
        self.result = result
        self.model = result.model
        self.data = data.sample if isinstance(data, Partitioned) else data
        self.alternatives: dict[int, Selection] = {}  # by their numbers, once `find_alternatives` has run
        self._is_sample = self.data is not data
        self.notes = list(result.notes)
        if self._is_sample:
            self.notes.append(ONLY_A_SAMPLE)
        self._without_errors = result.winner.estimates_if_errors_are_slow()
        if self._without_errors is not None:
            self.notes.append(
                "The model is large, so parameters.csv has no standard errors. summary() gives them in Python."
            )

    def find_alternatives(self) -> None:
        """Fit the other good answers, so that the files, the page and the summary have them."""
        if isinstance(self.result, Selection):
            self.alternatives = dict(enumerate(self.result.alternatives, start=1))

    @property
    def alternative_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "alternative": number,
                "n_states": other.model.n_states,
                "regimes": other.regimes,
                "difference": other.clarity,
                "folder": f"{ALTERNATIVES_FOLDER}/{number}",
            }
            for number, other in self.alternatives.items()
        ]

    @property
    def noun(self) -> str:
        """What the result counts: regimes if they are lasting or `discover` found them, and otherwise states."""
        result = self.result
        if self.model.regimes == "lasting":
            return "regime"
        if isinstance(result, Selection) and (result.strategy == "discover" or result.criterion == SEPARATION):
            return "regime"
        return "state"

    @cached_property
    def applied(self) -> Applied:
        return self.model.applied_to(self.data)

    @cached_property
    def parameters(self) -> pd.DataFrame:
        return self.result.summary() if self._without_errors is None else self._without_errors

    @cached_property
    def segments(self) -> pd.DataFrame:
        return segments_table(self.model, self.applied)

    @cached_property
    def sizes(self) -> pd.DataFrame:
        """The table of selection.csv: a row per number of states that was fitted."""
        if isinstance(self.result, Selection):
            return self.result.table
        row = {"n_states": self.model.n_states, "n_parameters": self.model.n_parameters}
        keys = "log_likelihood", "iterations", "converged", "usual_aic", "usual_bic"
        return pd.DataFrame([row | {key: getattr(self.result, key) for key in keys}])

    @cached_property
    def findings(self) -> Findings:
        choice = self._choice(self.result) if isinstance(self.result, Selection) else None
        draws = []
        if _has_derived_figures(self.model, self.applied) and self._without_errors is None:
            draws = self.result.winner.plausible_values(DRAWS)
        others = [row | {"model": self.alternatives[row["alternative"]].model} for row in self.alternative_rows]
        return Findings(self.model, self.parameters, self.notes, choice, draws, others, self.noun)

    def _choice(self, result: Selection) -> Choice:
        """The choice, without the search's guess at what divides or joins where the page shows the fitted model."""
        drawn = {other.model.n_states for other in self.alternatives.values()}
        if result.runner_up is not None:
            drawn.add(result.runner_up.n_states)
        explanation = [
            own for own in result.explanation if not (isinstance(own, Note) and own.fields.get("neighbour") in drawn)
        ]
        return Choice.of(result)._replace(explanation=explanation)

    def writers(self) -> dict[str, Callable[[Path], object]]:
        """A writer for each of SELECTION_FILES, as `write_together` takes them. A sample gets no files by row."""
        writers: dict[str, Callable[[Path], object]] = {
            "model.json": self.model.save,
            "selection.csv": lambda path: write_csv(path, self.sizes),
            "states.csv": lambda path: write_csv(path, decoded_table(self.model, self.applied)),
            "segments.csv": lambda path: write_csv(path, self.segments),
            "parameters.csv": lambda path: write_csv(path, self.parameters),
        }
        return {name: write for name, write in writers.items() if not (self._is_sample and name in BY_ROW)}

    def optional_writers(self) -> dict[str, Callable[[Path], object]]:
        """A writer for each of the files that only some results have."""
        result = self.result
        if not isinstance(result, Selection):
            return {}
        writers: dict[str, Callable[[Path], object]] = {}
        if result.runner_up is not None:
            writers[RUNNER_UP_FILE] = result.runner_up.save
        if result.rival is not None:
            writers[RIVAL_FILE] = result.rival.save
        if len(result.steps):
            writers["steps.csv"] = partial(write_csv, table=result.steps)
        if result.ladder is not None:
            writers["ladder.csv"] = partial(write_csv, table=result.ladder)
            rungs = set(result.ladder["n_states"])
            writers |= {rung_file(size): model.save for size, model in result.models.items() if size in rungs}
        return writers | self._alternative_writers()

    def _alternative_writers(self) -> dict[str, Callable[[Path], object]]:
        writers: dict[str, Callable[[Path], object]] = {}
        if self.alternatives:
            writers[ALTERNATIVES_FILE] = partial(write_csv, table=pd.DataFrame(self.alternative_rows))
        for number, other in self.alternatives.items():
            writers[f"{ALTERNATIVES_FOLDER}/{number}/model.json"] = other.model.save
            if not self._is_sample:
                writers[f"{ALTERNATIVES_FOLDER}/{number}/states.csv"] = partial(self._write_states, other.model)
        return writers

    def _write_states(self, model: Model, path: Path) -> None:
        write_csv(path, decoded_table(model, model.applied_to(self.data)))


def _has_derived_figures(model: Model, applied: Applied) -> bool:
    """Whether its page has curves, levels or chances ahead, whose intervals come from draws of the parameters."""
    roles = model.schema.roles
    if roles.transitions_on or roles.means_on:
        return True
    never_left = Episodes.of(applied.path, applied.data.offsets).never_left(model.n_states)
    if model.n_states > 1 and (roles.timed or absorbing_states(model).any() or never_left.any()):
        return True
    return model.emission.lag > 0 and not model.emission.noise_lag


def rung_file(n_states: int) -> str:
    """The file of the ladder's model with this many states."""
    return f"{LADDER_FOLDER}/{n_states}.json"


def optional_files_in(folder: Path) -> list[str]:
    """The files in ``folder`` that an earlier run wrote, and that this run may not write again."""
    rungs = (rung_file(int(path.stem)) for path in folder.glob(f"{LADDER_FOLDER}/*.json") if path.stem.isdecimal())
    beginnings = dict.fromkeys((RUNNER_UP_FILE, RIVAL_FILE, *rungs), b"{") | DISCOVERY_TABLES
    found = [name for name, beginning in beginnings.items() if begins_with(folder / name, beginning)]
    return found + _alternative_files_in(folder)


def _alternative_files_in(folder: Path) -> list[str]:
    """The files of an earlier run's alternatives. A numbered folder counts only if it has a model."""
    found = []
    for inner in sorted(folder.glob(f"{ALTERNATIVES_FOLDER}/*")):
        if inner.name.isdecimal() and begins_with(inner / "model.json", b"{"):
            names = [name for name in ("model.json", "states.csv") if (inner / name).is_file()]
            found += [f"{ALTERNATIVES_FOLDER}/{inner.name}/{name}" for name in names]
    return found


def remove_files(folder: Path, names: Iterable[str]) -> None:
    """Remove these files of ``folder``, and the folders within it that this leaves empty."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
        for inner in Path(name).parents[:-1]:
            with suppress(OSError):
                (folder / inner).rmdir()


def begins_with(path: Path, beginning: bytes) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(beginning)) == beginning
    return False
