"""Divide the rows into lasting regimes at a coarse and a fine scale, and fit the model that tells them apart."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.clock import Clock
from statewise.data.inputs import ages
from statewise.data.sequences import Sequences
from statewise.discovery.lasting.cells import Cells, Either, View
from statewise.discovery.lasting.division import Division, Standards, best_cut, divide
from statewise.discovery.lasting.levels import Levels
from statewise.discovery.lasting.recurring import RECURRING, recurring
from statewise.discovery.lasting.rhythm import numeric_stretches, period_of
from statewise.discovery.lasting.shapes import Shapes
from statewise.discovery.lasting.within import Nested, Nester
from statewise.emissions.candidates import LARGE_COUNT, PLAIN, SYMBOLS, looks_like_counts
from statewise.emissions.choices import Autoregressive, Mixture
from statewise.inference.preparation import PreparedData, asked_families
from statewise.selection.heldout import runs_of
from statewise.selection.ranking import Work
from statewise.spec import SearchSettings

CELLS, BLOCKS = 120, 16
FINE_CELLS, FINE_BLOCKS = 240, 64
# A signal's level wanders for other reasons too, so a later difference in level must be like the first in size.
BY_SHAPE = Standards((2, 0), (1, 0), 4, 0.7)
BY_LEVEL = Standards((1, 0.4), (1, 0.5), 4, 0.85)
BY_FINE_LEVEL = Standards((1, 0.1), (1, 0.2), 3, 0.85)
SHAPE_FAVOUR = 1.3  # a change of shape moves the level's view too
PLAINLY = 4.0  # a gain by shape from which whole sequences are regimes, if it outlasts their levels and spreads
ZOOM, ZOOMED_PARTS, FEWEST_ZOOMED_ROWS = 4, 4, 400
MOST_ZOOMED_ROWS = 50_000
SAME = 0.85  # the share of a regime's rows on which two labellings agree
REGULAR, REPEATING = 0.25, 0.25  # of a cycle: the most variation of its stays, and its least correlation
FEWEST_PHASES = 6
MOST_REGIMES = 20
FEWEST_ROWS = 10  # of a regime
WITHIN = ((4, 4), (4, 8), (1, 4), (0, 4))  # the lags and the most states to try, until the regimes are told apart
TOLD_APART, SETTLED, MOST_ROUNDS = 0.9, 0.97, 5


class LastingSearch:
    def __init__(self, prepared: PreparedData, settings: SearchSettings, fixed: Collection[str], clock: Clock) -> None:
        self.prepared, self.data, self.settings, self._fixed, self.clock = (
            prepared,
            prepared.rows,
            settings,
            fixed,
            clock,
        )
        self._nesters: dict[int, Nester] = {}
        self.most_regimes = min(settings.max_states or MOST_REGIMES, MOST_REGIMES)
        self._limits = settings.min_stay or 0, self.most_regimes

    @property
    def work(self) -> Work:
        return Work.of(trainer for nester in self._nesters.values() for trainer in nester.trainers)

    @cached_property
    def by_shape(self) -> Division:
        shaped = self._by_shape(self.data)
        return shaped if self.beats_levels(shaped) else Division(0 * shaped.labels, 0.0)

    def beats_levels(self, shaped: Division) -> bool:
        return shaped.gain > max(self.by_level.gain / SHAPE_FAVOUR, self._finely.gain / 2)

    @cached_property
    def by_level(self) -> Division:
        return self._inside_sequences(divide(*_coarse(self.data), *self._limits), self.data)

    def level_gain(self, data: Sequences) -> float:
        """Of the first cut of other rows, at the scale that `by_level_at_best_scale` takes."""
        view, cells, standards = (_coarse if self._finely.n_regimes == 1 else _fine)(data)
        return best_cut(view, 0, len(cells), standards)[0]

    def by_level_at_best_scale(self) -> Division:
        if self._finely.n_regimes == 1:
            return self.by_level
        labels = self._finely.labels
        for _ in range(2):  # the cells are coarse beside such episodes, and a plain model finds their edges
            labels = _compact(self._nester(1).fitted(labels, 1).path)
        return self._finely._replace(labels=labels)

    @cached_property
    def _finely(self) -> Division:
        found = self._inside_sequences(divide(*_fine(self.data), *self._limits), self.data)
        counts = found.recurrence >= RECURRING and found.gain > max(self.by_level.gain, 2)
        return found if counts else Division(0 * found.labels, 0.0)

    def _by_shape(self, data: Sequences) -> Division:
        cells = Cells(data, CELLS)
        shapes = Shapes.of(cells, self.settings.seed, self.settings.threads)
        if (alone := divide(shapes, cells, BY_SHAPE, *self._limits)).n_regimes == 1:
            return alone
        both = divide(Either((shapes, Levels.of(cells, BLOCKS))), cells, BY_SHAPE, *self._limits)
        inside = self._inside_sequences(both := both._replace(gain=alone.gain), data)
        if inside.n_regimes > 1 or alone.gain < PLAINLY:
            return inside
        cells = Cells(_each_standardised(data), CELLS)
        shapes = Shapes.of(cells, self.settings.seed, self.settings.threads)
        return both if best_cut(shapes, 0, len(cells), BY_SHAPE)[0] > PLAINLY else inside

    @cached_property
    def recurring(self) -> Division:
        return self._inside_sequences(recurring(self._nester(WITHIN[0][0]), *self._limits), self.data)

    @cached_property
    def zoomed(self) -> Division:
        """Among very many episodes, no cut of the whole gains. So regimes are learnt on short parts.

        They count if two parts lead to the same path through all rows, and if they are not the phases of a cycle.
        """
        rows, length, paths = np.arange(self.data.n_rows), self.data.n_rows, list[Integers]()
        while (length := min(length // ZOOM, MOST_ZOOMED_ROWS)) >= FEWEST_ZOOMED_ROWS and not self.clock.is_up():
            for first in np.linspace(0, len(rows) - length, ZOOMED_PARTS, dtype=np.int64):
                part = rows[first : first + length]
                if (division := self._by_shape(runs_of(self.data, part))).n_regimes == 1:
                    continue
                path = self._extended(part, division.labels)
                if path.any() and any(_agree(path, other) for other in paths) and not self.is_cycle(path):
                    return division._replace(labels=path)
                paths.append(path)
        return Division(0 * rows, 0.0)

    def _extended(self, rows: Integers, labels: Integers) -> Integers:
        """The labels of all rows, from those of a few. Later rounds learn from them all."""
        known = np.full(self.data.n_rows, -1)
        known[rows] = labels
        for _ in range(MOST_ROUNDS):
            nested, was_whole = self.nested(known), known.min() >= 0
            if not (known := _compact(nested.path)).any() or (was_whole and nested.agreement > SETTLED):
                break
        return known

    def nested(self, labels: Integers) -> Nested:
        """The first model that tells the regimes apart, or else the one that does best."""
        found = []
        for lag, most_states in WITHIN:
            found.append(self._nester(lag).fitted(labels, most_states))
            if found[-1].agreement >= TOLD_APART or self.clock.is_up():
                break
        return max(found, key=lambda nested: nested.agreement)

    def settled(self, labels: Integers) -> Nested:
        """A model whose own path uses every regime."""
        while True:
            nested = self.nested(labels)
            counts = np.bincount(nested.path, minlength=labels.max() + 1)
            if counts.min() >= min(FEWEST_ROWS, counts.max()):
                return nested
            labels = _compact(np.where(labels == counts.argmin(), -1, labels))

    def _nester(self, lag: int) -> Nester:
        data, spec = self.data, self.prepared.spec
        families = {name: own for name, own in asked_families(data, spec).items() if name in data.columns}
        for name, values, alphabet in zip(data.columns, data.values.T, data.alphabets, strict=True):
            if families[name] in ("auto", "gaussian"):
                families[name] = _plainest(values, alphabet is not None) if families[name] == "auto" else PLAIN
        has_no_lag = {*families.values()} == {SYMBOLS} or any(
            isinstance(own, Autoregressive | Mixture) for own in families.values()
        )
        lag = spec.lag if "lag" in self._fixed or has_no_lag else min(lag, int(data.lengths.max()) // 10)
        if lag not in self._nesters:
            self._nesters[lag] = Nester(
                self.prepared, replace(spec, emission=families, lag=lag), self.settings, self.clock
            )
        return self._nesters[lag]

    def _inside_sequences(self, division: Division, data: Sequences) -> Division:
        """Sequences that each keep to one regime merely differ from each other."""
        sequences = np.arange(len(data)).repeat(data.lengths)
        counts = np.bincount(sequences * division.n_regimes + division.labels, minlength=len(data) * division.n_regimes)
        astray = data.n_rows - counts.reshape(len(data), -1).max(axis=1).sum()
        # A cut within short sequences follows the order of the file, and not any change in them.
        changes = np.count_nonzero((np.diff(division.labels) != 0) & (ages(data.offsets)[1:] > 0))
        is_real = len(data) == 1 or (changes and astray > np.bincount(division.labels).min() / 2)
        return division if is_real else Division(0 * division.labels, 0.0)

    def is_cycle(self, path: Integers) -> bool:
        edges = np.flatnonzero(np.diff(path)) + 1
        stays, regimes = np.diff(edges), path[edges[:-1]]
        if len(stays) < FEWEST_PHASES:
            return False
        variation = [stays[regimes == regime].std() / stays[regimes == regime].mean() for regime in np.unique(regimes)]
        return max(variation) < REGULAR and self.repeats

    @cached_property
    def repeats(self) -> bool:
        """Whether some column has a cycle."""
        return any(
            period_of(values)[1] > REPEATING for values in numeric_stretches(self.data)[: len(self.data.columns)]
        )


def _each_standardised(data: Sequences) -> Sequences:
    by_sequence = pd.DataFrame(data.values).groupby(np.arange(len(data)).repeat(data.lengths))
    scores = (data.values - by_sequence.transform("mean")) / (by_sequence.transform("std") + 1e-300)
    return replace(data, values=np.where([*map(bool, data.alphabets)], data.values, scores))


def _coarse(data: Sequences) -> tuple[View, Cells, Standards]:
    cells = Cells(data, CELLS)
    return Either((Levels.of(cells, BLOCKS), Levels.of_steps(cells, BLOCKS))), cells, BY_LEVEL


def _fine(data: Sequences) -> tuple[View, Cells, Standards]:
    cells = Cells(data, FINE_CELLS)
    return Levels.of(cells, FINE_BLOCKS), cells, BY_FINE_LEVEL


def _plainest(values: Floats, is_text: bool) -> str:
    seen = values[~np.isnan(values)]
    if is_text or len(np.unique(seen)) == 2:
        return SYMBOLS
    return "negative-binomial" if looks_like_counts(seen) and np.median(seen) <= 2 * LARGE_COUNT else PLAIN


def _agree(one: Integers, other: Integers) -> bool:
    by_pair = np.bincount(one * MOST_REGIMES + other, minlength=MOST_REGIMES**2).reshape(MOST_REGIMES, -1)
    by_pair = by_pair[by_pair.any(axis=1)][:, by_pair.any(axis=0)]
    return all((by_pair.max(axis) / by_pair.sum(axis)).mean() > SAME for axis in (0, 1))


def _compact(labels: Integers) -> Integers:
    """Numbered without gaps. The label -1 stays."""
    return np.where(labels < 0, -1, np.searchsorted(np.unique(labels[labels >= 0]), labels))
