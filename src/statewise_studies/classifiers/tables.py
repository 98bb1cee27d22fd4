"""Public tables with a fixed test set: the classifier as it comes, calibrated and tuned, beside time warping."""

from __future__ import annotations

import time
import zipfile
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.readers.tables import read_labelled
from statewise_studies.frame.case import Case, Settings, one_case
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.trials import Tables, Trial

TABLES = ("JapaneseVowels", "GunPoint", "ItalyPowerDemand")
CLASSIFIERS = {"default": {}, "calibrate": {"calibrate": True}, "tune": {"tune": True}}
WARPING = "time warping"
_IN_AEON = "aeon/datasets/data/{0}/{0}_{1}.ts"
_VOWELS = "japanese_vowels_{}.csv"
_PARTS = ("TRAIN", "TEST")

Labelled = tuple[list[Floats], np.ndarray]


def find_table(name: str, data_dir: Path) -> list[str] | None:
    """The training file and the test file. Both are aeon's wheel if they lie inside it."""
    places = [[data_dir / f"{name}_{part}.ts" for part in _PARTS]]
    if name == "JapaneseVowels":
        places.append([data_dir / _VOWELS.format(part.lower()) for part in _PARTS])
    places += [[wheel, wheel] for wheel in sorted(data_dir.glob("aeon-*.whl"))]
    aeon = find_spec("aeon")
    if aeon and aeon.origin:
        places.append([Path(aeon.origin).parents[1] / _IN_AEON.format(name, part) for part in _PARTS])
    for files in places:
        if all(file.is_file() for file in files):
            return [str(file) for file in files]
    return None


def read_part(name: str, part: str, path: str) -> Labelled:
    """The sequences and labels of a table's TRAIN or TEST part."""
    if path.endswith(".whl"):
        with zipfile.ZipFile(path) as wheel, TemporaryDirectory() as folder:
            return read_part(name, part, wheel.extract(_IN_AEON.format(name, part), folder))
    keys: dict[str, Any] = {"label": "speaker", "sequence": "utterance"} if path.endswith(".csv") else {}
    data, labels = read_labelled(path, **keys)
    return np.split(data.values, data.offsets[1:-1]), np.array(labels)


def cases(config: Settings, name: str) -> list[Case]:
    """The study's one case, with the files that were found for each table."""
    (case,) = one_case(config, name)
    files = {table: find_table(table, Path(config["data_dir"])) for table in case.settings["tables"]}
    inputs = sorted({file for pair in files.values() for file in pair or ()})
    return [replace(case, settings=case.settings | {"files": files}, inputs=inputs)]


def trials(case: Case) -> list[Trial]:
    settings = case.settings
    return [partial(_test, settings, table, method) for table in settings["tables"] for method in settings["methods"]]


def _test(settings: Settings, table: str, method: str) -> Tables:
    """One method's row on one table."""
    from statewise.classification.classifier import HMMClassifier  # slow imports, which planning a run is spared
    from statewise.tasks.class_tables import choice_in_words
    from statewise_studies.classifiers.warping import nearest_neighbours

    row = {"table": table, "method": method, "tested": 0, "correct": 0, "confidence": np.nan, "seconds": np.nan}
    files = settings["files"][table]
    if files is None:
        missing = f"Not run: put {table}_TRAIN.ts and {table}_TEST.ts, or aeon's wheel, in data_dir."
        return {"outcomes": [row | {"chosen": missing}]}
    training_file, test_file = files
    training, labels = read_part(table, "TRAIN", training_file)
    tested, truth = read_part(table, "TEST", test_file)
    began = time.process_time()
    chosen = ""
    if method == WARPING:
        predicted = labels[nearest_neighbours(training, tested)]
    else:
        seed = derive_seed(settings["seed"], table)
        classifier = HMMClassifier(seed=seed, threads=1).set_params(**CLASSIFIERS[method]).fit(training, labels)
        probabilities = classifier.predict_proba(tested)
        predicted = classifier.classes_[probabilities.argmax(axis=1)]
        row["confidence"] = probabilities.max(1).mean()
        if classifier.tuning_ is not None:
            chosen = choice_in_words(classifier.tuning_)
    row |= {"tested": len(truth), "correct": int((predicted == truth).sum()), "seconds": time.process_time() - began}
    return {"outcomes": [row | {"chosen": chosen}]}
