"""The entries of `studies:`: their keys, and which of three kinds of study each one is."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from statewise.basics.keywords import names_of, schema_properties
from statewise.basics.output import write_together
from statewise.errors import InputError
from statewise.features.registry import suggest_features
from statewise.readers.images import holds_images
from statewise.readers.partitioned import Partitioned
from statewise.readers.tables import NoClassesError
from statewise.tasks.class_tables import TUNING_FILE
from statewise.tasks.large_tables import row_writers
from statewise.tasks.selecting import SELECTION_FILES, Outcome, optional_files_in, remove_files, run_selection
from statewise.tasks.settings import CLASSIFYING, MODELLING, READING
from statewise.tasks.user_files import read_classes, read_observations
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.images import public_images, read_source
from statewise_studies.frame.keys import (
    CLASSES,
    CONTOUR,
    COUNT,
    DCT,
    POSITIVE,
    PROTOCOL,
    SEVERAL,
    SWITCH,
    TEXT,
    one_of,
    section,
)
from statewise_studies.frame.plain_files import write_json
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import FINDINGS, SIZED, Study
from statewise_studies.paper import experiment, sizes
from statewise_studies.paper.image_studies import TABLE3

CLASSIFIER = replace(TABLE3, name="own_classes", needs=(), memory_mb=4000, minutes=120)
SIZES = replace(CLASSIFIER, name="own_sizes", select=sizes.select, classify=sizes.compare, files=SIZED)
ONE_MODEL = replace(CLASSIFIER, name="own_model", select=None, classify=None, files=(*SELECTION_FILES, FINDINGS))
KINDS = {study.name: study for study in (CLASSIFIER, SIZES, ONE_MODEL)}

_SOURCE_KEYS = ("input", "test", "features", "classes", "per_class")
# A protocol decides these, or fixes what they would search for.
_NOT_WITH_PROTOCOL = (
    *(key for key in PROTOCOL["properties"] if key != "emission"),
    *("strategy", "criterion", "states", "regimes", "discover", "covariates", "tune", "calibrate"),
)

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
    classes=CLASSES,
    per_class=SEVERAL,
    stationary_start=SWITCH,
    protocol=PROTOCOL,
    options=section(**schema_properties((*MODELLING, *CLASSIFYING))),
) | {"required": ["input"]}


def own_case(config: Settings, name: str) -> Case:
    """The case for an entry of `studies:`, checked and with its defaults filled in."""
    entry = config["studies"][name]
    inputs = _checked_inputs(name, entry)
    has_images = bool(public_images(entry["input"])) or holds_images(Path(entry["input"]))
    study = _kind(name, entry, has_images)
    settings = {"repetitions": 1, **entry, "kind": study.name, "seed": str(config["seed"])}
    evaluate = experiment.holdout_scheme(settings, ()).kind
    _refuse_idle_keys(name, entry, study, has_images, evaluate)
    if "test" in entry and Path(entry["test"]).samefile(entry["input"]):
        raise InputError(f"studies.{name}: the test set is the training set. Leave it out to test by leave-one-out.")
    settings["seed"] = f"{config['seed']}/{_repeated_table(study, evaluate)}"
    if "protocol" in entry:
        settings["protocol"] = config["protocol"] | entry["protocol"]
    source = {key: entry[key] for key in _SOURCE_KEYS if key in entry}
    if has_images:
        features = entry.get("features") or suggest_features(read_source(source).read(0)).kind
        source["features"] = {"kind": features} if isinstance(features, str) else features
    return Case(f"studies/{name}", settings, source, config["jobs_per_study"], inputs)


def study_of(case: Case) -> Study:
    """The kind of study that an entry is."""
    return KINDS[case.settings["kind"]]


def select_model(case: Case) -> None:
    """Writes the files of `statewise select`, for a study of one model."""
    data = read_observations(case.settings["input"], case.settings)
    settings = case.settings.get("options", {}) | {"seed": derive_seed(case.settings["seed"], "fit"), "threads": 1}
    outcome = Outcome(run_selection(data, settings), data)
    outcome.find_alternatives()
    remove_files(case.path, optional_files(case))
    choice = outcome.findings.choice
    findings = outcome.findings._asdict() | {"choice": None if choice is None else choice._asdict()}
    writers = outcome.writers() | outcome.optional_writers() | {FINDINGS: partial(write_json, value=findings)}
    if isinstance(data, Partitioned):  # the rule promises the states of all rows
        writers |= row_writers(outcome.model, data)
    write_together(case.path, writers)


def optional_files(case: Case) -> list[str]:
    """The files that a study wrote besides its usual ones. They depend on its result, so no rule lists them."""
    if study_of(case) is ONE_MODEL:
        return sorted(optional_files_in(case.path))
    if (case.path / TUNING_FILE).exists():
        return [TUNING_FILE]
    return []


def _checked_inputs(name: str, entry: Settings) -> list[str]:
    """The entry's paths, which must exist."""
    paths = {key: entry[key] for key in ("input", "test") if key in entry}
    for key, path in paths.items():
        if not Path(path).exists():
            raise InputError(f"studies.{name}.{key}: there is no file or folder {path!r} in {Path.cwd()}.")
    return list(paths.values())


def _kind(name: str, entry: Settings, has_images: bool) -> Study:
    """The kind of study that an entry asks for: a classifier, a comparison of sizes, or one model."""
    if has_images or entry.keys() & {"label", "evaluate", "test", "train", "folds"}:
        return CLASSIFIER
    if "protocol" not in entry:
        return ONE_MODEL
    try:
        read_classes(entry["input"], entry)
    except NoClassesError:
        return SIZES
    except InputError as error:
        raise InputError(
            f"studies.{name}: {error} In a study, a flag is a key without the dashes. "
            "A column named label or class is taken for the classes, so rename it if it is not."
        ) from None
    return CLASSIFIER


def _repeated_table(study: Study, evaluate: str) -> str:
    """The paper's table that a study repeats, whose seeds it takes. So its own name changes no result."""
    if study is not CLASSIFIER:
        return "table1"
    return "table3" if evaluate == "leave-one-out" else "table4"


def _refuse_idle_keys(name: str, entry: Settings, study: Study, has_images: bool, evaluate: str) -> None:
    """Raises for a key that would have no effect in this kind of study."""
    holds_out = "test" not in entry
    conditions = {
        # By key: whether it applies, and to what it does.
        "features": (has_images, "a folder of images"),
        **dict.fromkeys(("classes", "per_class"), (bool(public_images(entry["input"])), "an archive of public images")),
        **dict.fromkeys(("label", *names_of(READING)), (not has_images, "a table")),
        **dict.fromkeys(
            ("stationary_start", *schema_properties(CLASSIFYING)), (study is CLASSIFIER, "a study that classifies")
        ),
        "evaluate": (holds_out, "a study without `test`"),
        "folds": (holds_out and evaluate == "k-fold", "`evaluate: k-fold`"),
        "train": (holds_out and evaluate == "split", "`evaluate: split`"),
        "repetitions": (study is not ONE_MODEL, "a study that classifies or has a `protocol`"),
    }
    options = entry.get("options", {})
    for key, (applies, need) in conditions.items():
        if key in entry | options and not applies:
            raise InputError(f"studies.{name}: `{key}` has a meaning only for {need}.")
    for key in _NOT_WITH_PROTOCOL:
        if key in options and "protocol" in entry:
            raise InputError(
                f"studies.{name}: `{key}` cannot be under `options`, because `protocol` says how models are selected. "
                f"Its keys are {', '.join(PROTOCOL['properties'])}."
            )
    if "emission" in options and "emission" in entry.get("protocol", {}):
        raise InputError(f"studies.{name}: give `emission` under `options` or under `protocol`, and not under both.")
