"""A classifier's fits as lines of a file of models, and back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import fields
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
    """Selects one part of the plan's models, and gives each fit as a line for the file of models."""
    for fit in plan.select_models(part, parts):
        folds, codes = np.nonzero(plan.fits_of_folds == fit.position)
        yield {
            "index": first_index + fit.position,
            **tags,
            "label": plan.classes[codes[0]],
            "folds": folds,
            "iterations": fit.iterations,
            "passes": fit.passes,
            "models": fit.models,
            "details": {
                "position": fit.position,
                "path": fit.path,
                "notes": [_note_to_plain(note) for note in fit.notes],
                "setup": None if fit.setup is None else _setup_to_plain(fit.setup),
            },
        }


def evaluations(plan: Plan, lines: Iterable[Record]) -> dict[str, Evaluation]:
    """The evaluation under each criterion, from all of the plan's records."""
    return plan.combine([(plan.score(_fit_from_record(line)) for line in lines)])


def _fit_from_record(line: Record) -> ClassFit:
    details = line["details"]
    notes = tuple(_note_from_plain(note) for note in details["notes"])
    setup = None if details["setup"] is None else _setup_from_plain(details["setup"])
    return ClassFit(
        details["position"], line["models"], details["path"], line["iterations"], line["passes"], notes, setup
    )


def _note_to_plain(note: str) -> Any:
    return {"kind": note.kind, "fields": note.fields} if isinstance(note, Note) else note


def _note_from_plain(plain: Any) -> str:
    return plain if isinstance(plain, str) else Note(plain["kind"], **plain["fields"])


def _setup_to_plain(setup: FoldSetup) -> dict[str, Any]:
    observer = {field.name: getattr(setup.observer, field.name) for field in fields(setup.observer)}
    observer["schema"] = setup.observer.schema.to_plain()
    if setup.observer.features is not None:
        observer["features"] = features_to_plain(setup.observer.features)
    tuning = None
    if setup.tuning is not None:
        tuning = [setup.tuning.keywords, setup.tuning.table.to_dict("list")]
    return setup._asdict() | {"observer": observer, "tuning": tuning}


def _setup_from_plain(plain: dict[str, Any]) -> FoldSetup:
    tuning = None
    if plain["tuning"] is not None:
        keywords, table = plain["tuning"]
        tuning = Tuning(keywords, pd.DataFrame(table))
    return FoldSetup(_observer_from_plain(plain["observer"]), tuple(plain["notes"]), plain["temperature"], tuning)


def _observer_from_plain(plain: dict[str, Any]) -> Observer:
    return Observer(
        schema=Schema.from_plain(plain["schema"]),
        alphabets=tuple(None if alphabet is None else tuple(alphabet) for alphabet in plain["alphabets"]),
        features=None if plain["features"] is None else features_from_plain(plain["features"]),
        scale=None if plain["scale"] is None else Scale(*plain["scale"]),
        deltas=tuple(plain["deltas"]),
        own_families=plain["own_families"],
    )
