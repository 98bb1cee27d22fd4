"""The entries of `studies:`: a user's table or image folder, selected on or classified."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from statewise.basics.keywords import names_of, schema_properties
from statewise.basics.output import write_csv, write_together
from statewise.classification.folds import HoldoutScheme
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.readers.images import holds_images
from statewise.readers.partitioned import Partitioned
from statewise.tasks.class_tables import EVALUATION_FILES, TUNING_FILE, evaluation_writers
from statewise.tasks.keywords import given
from statewise.tasks.large_tables import row_writers
from statewise.tasks.selecting import Outcome, optional_files_in, remove_files, run_selection
from statewise.tasks.settings import CLASSIFYING, MODELLING, READING
from statewise.tasks.user_files import read_observations
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.class_models import evaluations, records
from statewise_studies.frame.keys import CONTOUR, COUNT, DCT, POSITIVE, SEVERAL, TEXT, one_of, section
from statewise_studies.frame.plain_files import write_json
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.stored import read_sequences
from statewise_studies.frame.study import Record

if TYPE_CHECKING:
    from statewise.tasks.classifying import PlannedEvaluation

FINDINGS = "findings.json"  # what the page is drawn from, so that changing a plot refits nothing
CLASS_FILES = (*EVALUATION_FILES, "paths.csv")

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


def own_case(config: Settings, name: str) -> Case:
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
    source = {key: settings[key] for key in ("input", "test", "features") if key in settings}
    inputs = [entry[key] for key in paths]
    return Case(f"studies/{name}", settings | {"classifies": classifies}, source, config["jobs_per_study"], inputs)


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


def observations(case: Case) -> Sequences | Partitioned:
    return read_observations(case.settings["input"], case.settings)


def select_model(case: Case) -> None:
    data = observations(case)
    outcome = Outcome(run_selection(data, _model_settings(case.settings)), data)
    outcome.find_alternatives()
    _remove_optional_files(case)
    findings = outcome.findings._asdict() | {"choice": (choice := outcome.findings.choice) and choice._asdict()}
    writers = outcome.writers() | outcome.optional_writers() | {FINDINGS: partial(write_json, value=findings)}
    if isinstance(data, Partitioned):  # the rule promises the states of all rows
        writers |= row_writers(outcome.model, data)
    write_together(case.path, writers)


def select_class_models(case: Case, part: int, parts: int) -> Iterator[Record]:
    return records(_planned_evaluation(case).plan, part, parts)


def classify(case: Case, lines: Iterable[Record]) -> None:
    planned = _planned_evaluation(case)
    evaluation = planned.noted(evaluations(planned.plan, lines))
    _remove_optional_files(case)
    findings = {"protocol": planned.protocol, **vars(evaluation), "paths": None, "log_likelihoods": None}
    writers = {"paths.csv": partial(write_csv, table=evaluation.paths), FINDINGS: partial(write_json, value=findings)}
    write_together(case.path, evaluation_writers(evaluation) | writers)


def optional_files(case: Case) -> list[str]:
    """Only a result says which of these it has, so no rule can list them."""
    return sorted(optional_files_in(case.path)) + [TUNING_FILE] * (case.path / TUNING_FILE).exists()


def _remove_optional_files(case: Case) -> None:
    remove_files(case.path, optional_files(case))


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
