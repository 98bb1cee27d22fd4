"""The entries of `studies:`: a user's table or image folder, selected on or classified."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statewise.basics.keywords import names_of, schema_properties
from statewise.basics.output import PathLike, write_text
from statewise.classification.folds import HoldoutScheme
from statewise.errors import InputError
from statewise.readers.images import holds_images
from statewise.tasks.class_tables import EVALUATION_FILES, evaluation_writers
from statewise.tasks.keywords import given
from statewise.tasks.selecting import SELECTION_FILES, Outcome, optional_files_in, run_selection
from statewise.tasks.settings import CLASSIFYING, MODELLING, READING
from statewise.tasks.user_files import read_observations
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.images import extract_features
from statewise_studies.frame.keys import CONTOUR, COUNT, DCT, POSITIVE, SEVERAL, TEXT, one_of, section
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.stored import read_sequences
from statewise_studies.frame.study import Study
from statewise_studies.frame.units import Files, Unit, keep, kept

if TYPE_CHECKING:
    from statewise.tasks.classifying import PlannedEvaluation

OUTCOME = "parts/outcome.pickle"  # for the job that draws the page's section, so that changing a plot refits nothing

ENTRY = section(
    input=TEXT,
    **schema_properties(READING),
    label=TEXT,
    features={
        "if": {"type": "string"},
        "then": one_of("contour", "dct"),
        "else": {
            "type": "object",
            "required": ["kind"],
            "if": {"properties": {"kind": {"const": "dct"}}},
            "then": DCT,
            "else": CONTOUR,
        },
    },
    evaluate=one_of("leave-one-out", "k-fold", "split"),
    folds=SEVERAL,
    train=POSITIVE,
    repetitions=COUNT,
    test=TEXT,
    options=section(**schema_properties((*MODELLING, *CLASSIFYING))),
) | {"required": ["input"]}


def planned(config: Settings, name: str) -> tuple[Study, Case]:
    entry = config["studies"][name]
    paths = {key: Path(entry[key]) for key in ("input", "test") if key in entry}
    for key, path in paths.items():
        if not path.exists():
            raise InputError(f"studies.{name}.{key}: there is no file or folder {str(path)!r} in {Path.cwd()}.")
    has_images = holds_images(paths["input"])
    classifies = has_images or not {"label", "evaluate", "test"}.isdisjoint(entry)
    if classifies and "test" not in entry:
        entry = {"evaluate": "leave-one-out", **entry}
    _refuse_idle_keys(name, entry, has_images, classifies)
    settings = {**entry, "seed": f"{config['seed']}/studies/{name}", "has_images": has_images}
    settings["contents"] = [_fingerprint(path) for path in paths.values()]
    if not classifies:
        return SELECTION, Case(f"studies/{name}", settings)
    source = {key: settings[key] for key in ("input", "test", "features", "contents") if key in settings}
    return IMAGES if has_images else TABLES, Case(f"studies/{name}", settings, source, config["jobs_per_study"])


def _refuse_idle_keys(name: str, entry: Settings, has_images: bool, classifies: bool) -> None:
    evaluate = entry.get("evaluate")
    conditions = {
        "features": (has_images, "a folder of images"),
        **dict.fromkeys(("label", *names_of(READING)), (not has_images, "a table")),
        **dict.fromkeys(set(schema_properties(CLASSIFYING)), (classifies, "a study that classifies")),
        "evaluate": ("test" not in entry, "a study without `test`"),
        "folds": (evaluate == "k-fold", "`evaluate: k-fold`"),
        "train": (evaluate == "split", "`evaluate: split`"),
        "repetitions": (evaluate in ("k-fold", "split"), "`evaluate: k-fold` or `split`"),
    }
    for key, (applies, need) in conditions.items():
        if key in entry | entry.get("options", {}) and not applies:
            raise InputError(f"studies.{name}: `{key}` has a meaning only for {need}.")


def _fingerprint(path: Path) -> str:
    """Changes when a file does, also deep in a folder or behind a link, where Snakemake would not look."""
    facts = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in _files(path)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _files(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Links to folders are followed, as the readers follow them, unless they lead in a circle."""
    if path.is_file():
        yield path
    elif path.is_dir() and path.resolve() not in above and os.access(path, os.R_OK | os.X_OK):
        for entry in sorted(path.iterdir()):
            yield from _files(entry, (*above, path.resolve()))


def selection_units(case: Case) -> list[Unit]:
    def select() -> dict[str, Any]:
        data = read_observations(case.settings["input"], case.settings)
        return {"selection": run_selection(data, _model_settings(case.settings)), "data": data}

    return [select]


def selection_files(case: Case, outcomes: list[Any]) -> Files:
    (outcome,) = outcomes
    for name in optional_files_in(case.path):  # no rule can declare these, so Snakemake does not clear them
        (case.path / name).unlink()
    found = Outcome(outcome["selection"], outcome["data"])
    return {**found.writers(), **found.optional_writers(), OUTCOME: partial(keep, outcome)}


def evaluation_units(case: Case) -> list[Unit]:
    evaluation = _planned_evaluation(case)
    return [partial(evaluation.run, part, case.parts) for part in range(case.parts)]


def evaluation_files(case: Case, outcomes: list[Any]) -> Files:
    plan = _planned_evaluation(case)
    evaluation = plan.combine(outcomes)
    outcome = {"evaluation": evaluation, "protocol": plan.protocol}
    return {**evaluation_writers(evaluation), "paths.csv": evaluation.paths, OUTCOME: partial(keep, outcome)}


def _planned_evaluation(case: Case) -> PlannedEvaluation:
    from statewise.tasks.classifying import plan_evaluation  # scikit-learn, which planning a run is spared

    entry = case.settings
    folders = [case.path, case.path / "test"] if "test" in entry else [case.path]
    extracted = [read_sequences(folder)[0] for folder in folders] if entry["has_images"] else []
    test = Path(entry["test"]) if "test" in entry else _protocol(entry)
    return plan_evaluation(Path(entry["input"]), test, entry | _model_settings(entry), extracted=extracted)


def _protocol(entry: Settings) -> HoldoutScheme:
    seeds = tuple(derive_seed(entry["seed"], "split", number) for number in range(entry.get("repetitions", 1)))
    return HoldoutScheme(entry["evaluate"], seeds=seeds, **given(entry, "folds", "train"))


def _model_settings(entry: Settings) -> Settings:
    return entry.get("options", {}) | {"seed": derive_seed(entry["seed"], "fit"), "threads": 1}


def write_section(outcome_path: PathLike, path: PathLike) -> None:
    """The page's section on an entry, as the command line's own reports have it."""
    from statewise.reporting.classifier_report import evaluation_section
    from statewise.reporting.selection_report import selection_section

    outcome = kept(outcome_path)
    if "selection" in outcome:
        write_text(path, selection_section(Outcome(outcome["selection"], outcome["data"]), level=3))
    else:
        write_text(path, evaluation_section(outcome["evaluation"], outcome["protocol"], level=3))


SELECTION = Study(
    name="own_selection",
    title="A model for a table",
    units=selection_units,
    gather=selection_files,
    files=(*SELECTION_FILES, OUTCOME),
    memory_mb=4000,
    minutes=120,
)
TABLES = replace(
    SELECTION,
    name="own_tables",
    title="A classifier for a table",
    units=evaluation_units,
    gather=evaluation_files,
    files=(*EVALUATION_FILES, "paths.csv", OUTCOME),
)
IMAGES = replace(TABLES, name="own_images", title="A classifier for images", extract_features=extract_features)
STUDIES = (SELECTION, TABLES, IMAGES)
