"""The models of one class."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from statewise.basics.clock import Clock
from statewise.basics.notes import kind_of
from statewise.classification.classifier_spec import ClassifierSpec
from statewise.classification.observer import Observer
from statewise.classification.trained import Tuning
from statewise.errors import InputError
from statewise.inference.preparation import PreparedData
from statewise.model.deferred import Deferred
from statewise.model.model import Model
from statewise.selection.fit import fit_with
from statewise.selection.results import FitResult, Selection
from statewise.selection.select import select_with
from statewise.selection.signs import ADVICE
from statewise.spec import SearchSettings

_MOST_CLASS_NOTES = 12
_MOST_CLASSES_NAMED = 3  # in one note


class FoldSetup(NamedTuple):
    """What the classes of a fold have in common."""

    observer: Observer
    notes: tuple[str, ...]
    temperature: float = 1.0
    tuning: Tuning | None = None


class ClassFit(NamedTuple):
    """One class's fitted models, with what the search for them cost and noted."""

    position: int  # in the plan's list of fits
    models: dict[str, tuple[Model, ...]]  # by criterion: the chosen model, then the rest of its ensemble
    path: list[dict[Any, Any]]  # the rows of the selection's table
    iterations: int
    passes: int
    notes: tuple[str, ...]
    setup: FoldSetup | None = None  # if its fold tuned or calibrated itself. Otherwise the plan knows it


def fit_class(position: int, prepared: PreparedData, spec: ClassifierSpec, settings: SearchSettings) -> ClassFit:
    """Fit or select the models of one class.

    Each class has a clock of its own, or under a time limit the last class would get the worst model.
    """
    result: FitResult | Selection
    clock = Clock(settings.time_limit)
    if spec.fixes_size:
        result = fit_with(prepared, spec.n_states, settings, clock)
        chosen = dict.fromkeys(spec.criteria, result.model)
        found = {}
        path = [_path_row(result)]
        notes = result.notes
    else:
        result = _select(prepared, spec, settings, clock)
        chosen = {criterion: result.best(criterion) for criterion in spec.criteria}
        found = result.models if spec.ensemble > 1 else {}
        path = result.table_rows() if spec.paths else []
        # Surplus states mislead one who counts regimes, but do no harm to a classifier.
        notes = [note for note in result.notes if note not in (*result.signs, ADVICE)]

    @cache  # criteria that choose the same model share its ensemble
    def ensemble(first: Model) -> tuple[Model, ...]:
        models = first, *(_larger(first, step, found, prepared, settings, clock) for step in range(1, spec.ensemble))
        if spec.starts_stationary:
            models = tuple(model.starting_in_long_run() for model in models)
        # A classifier does not monitor, so saving it need not wait for calibrations.
        return tuple(model.with_calibration(Deferred(None)) for model in models)

    ensembles = {criterion: ensemble(model) for criterion, model in chosen.items()}
    return ClassFit(position, ensembles, path, result.iterations, result.passes, tuple(notes))


def _select(prepared: PreparedData, spec: ClassifierSpec, settings: SearchSettings, clock: Clock) -> Selection:
    if not spec.discover:
        return select_with(prepared, settings, clock, signs=False)
    from statewise.discovery.problem import CODES
    from statewise.discovery.search import discover_with  # which other classifiers do without

    # A lagged model leaves the first rows unscored, and symbols have no density, so the classes may differ in neither.
    return discover_with(prepared, settings, spec.model.chosen() | {"lag", CODES}, clock)


def _path_row(result: FitResult) -> dict[Any, Any]:
    """A single fit, as a row of a selection's table."""
    return {
        "n_states": result.model.n_states,
        "log_likelihood": result.log_likelihood,
        "n_parameters": result.model.n_parameters,
        "iterations": result.iterations,
        "converged": result.converged,
    }


def _larger(
    first: Model, step: int, found: dict[int, Model], prepared: PreparedData, settings: SearchSettings, clock: Clock
) -> Model:
    """The member of an ensemble that has ``step`` more states than its ``first``.

    Larger sizes tell classes apart better than smaller ones do. What the search has not ``found`` is fitted. Where a
    size is ruled out, the first's size is fitted from other start values.
    """
    size = first.n_states + step
    reseeded = replace(settings, seed=settings.seed + step)
    if size in found:
        return found[size]
    try:
        return fit_with(prepared, min(size, settings.max_states or size), reseeded, clock).model
    except InputError:
        return fit_with(prepared, first.n_states, reseeded, clock).model


def class_notes(notes: Iterable[tuple[Any, str]]) -> tuple[str, ...]:
    """One note of each kind, with the classes that it concerns, from pairs of a class and a note.

    Folds repeat a note with other numbers, so notes that differ only in those are of one kind.
    """
    kinds: dict[object, list[tuple[str, str]]] = {}
    for label, note in notes:
        kinds.setdefault(kind_of(note), []).append((repr(label), note))
    sentences = [_merged_note(alike) for alike in kinds.values()]
    if len(sentences) > _MOST_CLASS_NOTES:
        kept = _MOST_CLASS_NOTES - 1
        sentences[kept:] = [f"{len(sentences) - kept:,} more notes are not shown."]
    return tuple(sentences)


def _merged_note(alike: list[tuple[str, str]]) -> str:
    """The first of these notes, after the names of all their classes."""
    labels = list(dict.fromkeys(label for label, _ in alike))
    first, note = alike[0]
    named = ", ".join(labels[:_MOST_CLASSES_NAMED])
    if len(labels) > _MOST_CLASSES_NAMED:
        named += f" and {len(labels) - _MOST_CLASSES_NAMED} more"
    example = f", as in this fit of {first}" if any(other != note for _, other in alike) else ""
    return f"{'Classes' if len(labels) > 1 else 'Class'} {named}{example}: {note}"
