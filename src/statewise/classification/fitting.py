"""The models of one class."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from typing import Any, TypeVar

from statewise.basics.keywords import listed_names
from statewise.basics.threads import parallel_map
from statewise.classification.blueprint import Blueprint
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.model.model import Model
from statewise.selection.fit import fit_with
from statewise.selection.results import Selection
from statewise.selection.select import select_with
from statewise.selection.signs import ADVICE
from statewise.spec import Options

Item = TypeVar("Item")
Result = TypeVar("Result")
_MOST_NOTES = 12


@dataclass(frozen=True, eq=False)
class ClassFit:
    models: dict[str, tuple[Model, ...]]  # by criterion: the chosen model, then the rest of its ensemble
    path: list[dict[Any, Any]]  # the rows of the selection's table
    iterations: int
    passes: int
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Recipe:
    """How every class is fitted. With ``n_states`` or a mask there is no selection."""

    options: Options
    criteria: tuple[str, ...]
    blueprint: Blueprint
    tabulates: bool = True  # scoring every size by every criterion takes a sixth of a small selection

    def __post_init__(self) -> None:
        options = self.options
        if self._fixed and (options.min_states != 1 or options.max_states is not None or options.strategy is not None):
            cause = "A mask" if self.blueprint.n_states is None else "n_states"
            raise InputError(f"{cause} fixes the size, so leave out min_states, max_states and strategy.")
        if self.blueprint.starts_stationary and options.left_right:
            raise InputError(
                "A left-right chain ends in its last state, so it cannot start from its stationary "
                "distribution, as models of outlines do."
            )

    @property
    def _fixed(self) -> bool:
        return self.blueprint.n_states is not None or self.options.masked

    def fit(self, data: Sequences, label: Any) -> ClassFit:
        # Threads go to classes and folds, which need no coordination.
        # Each fit has a clock of its own, or under a time limit the last class would get the worst model.
        options = replace(self.options, threads=1, progress=None, clock=None)
        data = replace(data, notes=())
        try:
            fitted = self._fit(data, options) if self._fixed else self._select(data, options)
        except InputError as error:
            raise InputError(f"Class {label!r}: {error}") from None
        if not self.blueprint.starts_stationary:
            return fitted
        restarted = cache(Model.starting_in_long_run)
        return replace(fitted, models={name: tuple(map(restarted, models)) for name, models in fitted.models.items()})

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """``function`` on each item, on the options' threads and with progress."""
        finished = count(1)

        def reporting(item: Item) -> Result:
            result = function(item)
            self.options.report(f"Fitted {next(finished):,} of {len(items):,} models")
            return result

        return parallel_map(reporting, items, self.options.threads)

    def _select(self, data: Sequences, options: Options) -> ClassFit:
        selection = (
            self._discover(data, options) if self.blueprint.discover else select_with(data, options, signs=False)
        )
        found = selection.models if self.blueprint.ensemble > 1 else {}
        models = {name: self._ensemble(selection.best(name), found, data, options) for name in self.criteria}
        path = selection.table.to_dict("records") if self.tabulates else []
        # Surplus states mislead one who counts regimes, but do no harm to a classifier.
        notes = tuple(note for note in selection.notes if note not in (*selection.signs, ADVICE))
        return ClassFit(models, path, selection.iterations, selection.passes, notes)

    def _discover(self, data: Sequences, options: Options) -> Selection:
        from statewise.discovery.explanation import Explanation  # which other classifiers do without
        from statewise.discovery.search import discover_with

        plain = Options()
        chosen = {name for name in Explanation._fields if getattr(options, name, 0) != getattr(plain, name, 0)}
        # A lagged model leaves the first rows unscored, so all classes must have the same lag.
        return discover_with(data, options, listed_names("covariates", self.blueprint.covariates), chosen | {"lag"})

    def _fit(self, data: Sequences, options: Options) -> ClassFit:
        result = fit_with(data, self.blueprint.n_states, options)
        row = {
            "n_states": result.model.n_states,
            "log_likelihood": result.log_likelihood,
            "n_parameters": result.model.n_parameters,
            "iterations": result.iterations,
            "converged": result.converged,
        }
        models = dict.fromkeys(self.criteria, self._ensemble(result.model, {}, data, options))
        return ClassFit(models, [row], result.iterations, result.passes, tuple(result.notes))

    def _ensemble(self, first: Model, found: dict[int, Model], data: Sequences, options: Options) -> tuple[Model, ...]:
        """``first`` and the next larger sizes, which tell classes apart better than the smaller ones do.

        What the search has not ``found`` is fitted. Where a size is ruled out, other start values stand in.
        """
        models = [first]
        for step in range(1, self.blueprint.ensemble):
            size, reseeded = first.n_states + step, replace(options, seed=options.seed + step)
            if size in found:
                models.append(found[size])
                continue
            try:
                models.append(fit_with(data, min(size, options.max_states or size), reseeded).model)
            except InputError:
                models.append(fit_with(data, first.n_states, reseeded).model)
        return tuple(models)


def class_notes(notes: Iterable[tuple[Any, str]]) -> tuple[str, ...]:
    """From pairs of a class and a note: one of each kind, with the classes that it concerns.

    Folds repeat a note with other numbers, so notes that differ only in those are of one kind.
    """
    kinds: dict[str, list[tuple[str, str]]] = {}
    for label, note in notes:
        kinds.setdefault(re.sub(r"s?\b \d[\d.,e+ -]*", "", note), []).append((repr(label), note))
    sentences = []
    for found in kinds.values():
        labels, (first, note) = list(dict.fromkeys(label for label, _ in found)), found[0]
        named = ", ".join(labels[:3]) + (f" and {len(labels) - 3} more" if len(labels) > 3 else "")
        example = f", as in this fit of {first}" if any(other != note for _, other in found) else ""
        sentences.append(f"{'Classes' if len(labels) > 1 else 'Class'} {named}{example}: {note}")
    if len(sentences) > _MOST_NOTES:
        sentences[_MOST_NOTES - 1 :] = [f"{len(sentences) - _MOST_NOTES + 1:,} more notes are not shown."]
    return tuple(sentences)
