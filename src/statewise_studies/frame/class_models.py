"""A classifier's fits as lines of a file of models, and back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.notes import Note
from statewise.classification.class_fits import ClassFit, FoldSetup
from statewise.classification.evaluation import Evaluation
from statewise.classification.observer import Observer
from statewise.classification.plan import Plan
from statewise.classification.trained import Tuning
from statewise.data.schema import Schema
from statewise.features.registry import features_from_plain, features_to_plain
from statewise.readers.pictures import Scale
from statewise_studies.frame.study import Record


def records(plan: Plan, part: int, parts: int, first_index: int = 0, **tags: Any) -> Iterator[Record]:
    """Selects one part of the plan's models."""
    for fit in plan.select_models(part, parts):
        folds, codes = np.nonzero(plan.fits_of_folds == fit.position)
        details = {"position": fit.position, "path": fit.path, "notes": list(map(_plain_note, fit.notes))}
        yield {
            **{"index": first_index + fit.position, **tags, "label": plan.classes[codes[0]], "folds": folds},
            **{"iterations": fit.iterations, "passes": fit.passes, "models": fit.models},
            "details": details | {"setup": fit.setup and _plain_setup(fit.setup)},
        }


def evaluations(plan: Plan, lines: Iterable[Record]) -> dict[str, Evaluation]:
    """By criterion, from all of the plan's records."""
    return plan.combine([(plan.score(_fit(line)) for line in lines)])


def _fit(line: Record) -> ClassFit:
    position, path, notes, setup = (line["details"][key] for key in ("position", "path", "notes", "setup"))
    notes = tuple(note if isinstance(note, str) else Note(note["kind"], **note["fields"]) for note in notes)
    return ClassFit(position, line["models"], path, line["iterations"], line["passes"], notes, setup and _setup(setup))


def _plain_note(note: str) -> Any:
    return {"kind": note.kind, "fields": note.fields} if isinstance(note, Note) else note


def _plain_setup(setup: FoldSetup) -> dict[str, Any]:
    observer, tuning = setup.observer, setup.tuning
    parts = {
        "schema": observer.schema.to_plain(),
        "features": observer.features and features_to_plain(observer.features),
    }
    chosen = tuning and [tuning.keywords, tuning.table.to_dict("list")]
    return setup._asdict() | {"observer": vars(observer) | parts, "tuning": chosen}


def _setup(plain: dict[str, Any]) -> FoldSetup:
    own, tuning = plain["observer"], plain["tuning"]
    observer = Observer(
        Schema.from_plain(own["schema"]),
        tuple(alphabet and tuple(alphabet) for alphabet in own["alphabets"]),
        own["features"] and features_from_plain(own["features"]),
        own["scale"] and Scale(*own["scale"]),
        tuple(own["deltas"]),
        own["own_families"],
    )
    chosen = tuning and Tuning(tuning[0], pd.DataFrame(tuning[1]))
    return FoldSetup(observer, tuple(plain["notes"]), plain["temperature"], chosen)
