"""How surprising a row is, on a scale that held-out training rows have set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array, positive_array
from statewise.basics.checks import field
from statewise.data.domains import Domain
from statewise.errors import InputError
from statewise.inference import normal_rows
from statewise.inference.normal_groups import Grouper
from statewise.inference.normal_rows import Group, Readings
from statewise.kernels.compiling import kernel

WINDOWS = (1, 5, 15)  # rows, over which each deviation is averaged
TRIMMED = 0.2  # of a window at either end, so that a spike does not move its average
ROWS_FOR_SCALE = 20.0  # independent rows in training, with which a column's scale is doubled
ROWS_FOR_CORRELATION = 10.0  # independent rows in training, with which a column's correlations count half
FOLDS = 5  # stretches of the training rows, which are held out in turn
FEWEST_TO_CALIBRATE = 50  # rows
FREEDOM = 8.0  # of Student's t, on whose scale a tail that falls as a power falls exponentially
LEAST_SCALE = 0.2  # of an average's scale, for a column that hardly varied in training
TAIL_SHARE = 0.02  # of the most extreme held-out rows, beyond which the tail is taken as exponential
FEWEST_TAIL_ROWS = 20
LEAST_EXCESS = 0.25  # the least mean excess of a tail's scores; a convention, for tails whose rows tie
KNOTS = 25  # in the table of scores and surprises, below the tail


@dataclass(frozen=True, eq=False)
class Calibration:
    """A table from a row's score to its surprise. The score is the row's largest deviation in any window."""

    groups: Sequence[Group]
    scales: Floats  # (windows, deviations) the root mean square of each average, widened where a column wandered
    origins: Floats  # (windows,) with the next, these put all windows' scores on one scale
    units: Floats
    scores: Floats  # (knots,) rising
    surprises: Floats  # (knots,) minus the decimal logarithm of the share of held-out rows above each score

    def judged(self, deviations: Floats, offsets: Integers) -> tuple[Floats, Integers]:
        """Each row's surprise, and the column that is most to blame."""
        scores, columns = self._scored(*self._by_window(deviations, offsets))
        slope = (self.surprises[-1] - self.surprises[-2]) / (self.scores[-1] - self.scores[-2])
        beyond = slope * np.maximum(scores - self.scores[-1], 0)
        return np.interp(scores, self.scores, self.surprises) + beyond, columns

    def _scored(self, scores: Floats, columns: Integers) -> tuple[Floats, Integers]:
        """The score and the column of each row's worst window."""
        scores = (scores - self.origins[:, None]) / self.units[:, None]
        return scores.max(axis=0), columns[scores.argmax(axis=0), np.arange(scores.shape[1])]

    def _by_window(self, deviations: Floats, offsets: Integers) -> tuple[Floats, Integers]:
        """(windows, rows) each: the largest deviation as minus a log-density of Student's t, and its column."""
        scores = []
        columns = []
        for window, scales in zip(WINDOWS, self.scales, strict=True):
            squares = _squared_averages(deviations, offsets, window)
            squares /= scales**2
            worst = squares.argmax(axis=1)
            scores.append(FREEDOM / 2 * np.log1p(squares[np.arange(len(worst)), worst] / FREEDOM))
            columns.append(worst % (len(scales) // 2))
        return np.array(scores), np.array(columns)

    def to_plain(self) -> dict[str, Any]:
        """The calibration as lists and dicts, for a model file."""
        groups = [{name: part.ravel().tolist() for name, part in group._asdict().items()} for group in self.groups]
        names = "scales", "origins", "units", "scores", "surprises"
        return {"groups": groups} | {name: getattr(self, name).tolist() for name in names}

    @classmethod
    def from_plain(cls, plain: dict[str, Any], domains: Sequence[Domain], n_terms: int) -> Calibration:
        """The calibration that `to_plain` wrote, checked against the model's columns and terms."""
        groups = [_group_from_plain(own, domains, n_terms) for own in field(plain, "groups", list)]
        knots = (len(field(plain, "scores", list)),)
        scores = finite_array("scores", plain["scores"], knots)
        if not groups or len(scores) < 2 or np.diff(scores).min() <= 0:
            raise InputError("calibration must have groups, and scores that rise.")
        return cls(
            groups=groups,
            scales=positive_array("scales", field(plain, "scales"), (len(WINDOWS), 2 * len(domains))),
            origins=finite_array("origins", field(plain, "origins"), (len(WINDOWS),)),
            units=positive_array("units", field(plain, "units"), (len(WINDOWS),)),
            scores=scores,
            surprises=finite_array("surprises", field(plain, "surprises"), knots),
        )


def _group_from_plain(plain: dict[str, Any], domains: Sequence[Domain], n_terms: int) -> Group:
    width = len(domains)
    sizes = {
        "slopes": n_terms * width,
        "centre": width,
        "correlations": width**2,
        "rarities": sum(len(domain.alphabet or ()) for domain in domains),
    }
    parts = {}
    for name, size in sizes.items():
        cells = field(plain, name, list)
        parts[name] = finite_array(name, cells, (size,)) if cells or size else np.empty(0)
    correlations = parts["correlations"].reshape(width, width)
    if not np.allclose(correlations, correlations.T) or np.linalg.eigvalsh(correlations).min() <= 0:
        raise InputError("correlations must be symmetric and positive definite.")
    spreads = positive_array("spreads", field(plain, "spreads"), (width,))
    return Group(parts["centre"], parts["slopes"].reshape(-1, width), spreads, correlations, parts["rarities"])


def calibrate(rows: Readings, offsets: Integers, states: Integers, domains: Sequence[Domain]) -> Calibration | None:
    """The calibration on normal rows with these states, or None if they are too few."""
    has_cells = np.isfinite(rows.values).sum(axis=1) > 0
    if has_cells.sum() < FEWEST_TO_CALIBRATE:
        return None
    groups, seen = _held_out(rows.take(has_cells), states[has_cells], domains)
    deviations = np.zeros((len(states), seen.shape[1]))
    deviations[has_cells] = seen
    counts = np.tile(np.maximum((~np.isnan(rows.values)).sum(axis=0), 1), 2)
    squares = np.array([_squared_averages(deviations, offsets, window).sum(axis=0) for window in WINDOWS])
    # Training has not shown how far a column goes that wandered all through it.
    widening = 1 + ROWS_FOR_SCALE / normal_rows.independent_rows(seen)
    found = Calibration(
        groups=groups,
        scales=np.maximum(np.sqrt(squares / counts), LEAST_SCALE) * widening,
        origins=np.zeros(len(WINDOWS)),
        units=np.ones(len(WINDOWS)),
        scores=np.empty(0),
        surprises=np.empty(0),
    )
    by_window, columns = found._by_window(deviations, offsets)
    origins, units = np.transpose([_tail(scores, len(scores) // 20) for scores in by_window[:, has_cells]])
    found = replace(found, origins=origins, units=units)
    scores, surprises = _table(found._scored(by_window, columns)[0][has_cells])
    return replace(found, scores=scores, surprises=surprises)


def _held_out(rows: Readings, states: Integers, domains: Sequence[Domain]) -> tuple[list[Group], Floats]:
    """The groups, and each row's deviations from groups that were measured without the stretch that it lies in."""
    floors = normal_rows.least_spreads(rows.values)
    labels = Grouper(rows, domains, floors).labels(states)
    members = [labels == label for label in range(labels.max() + 1)]

    def measured(kept: np.ndarray, trust: Floats) -> list[Group]:
        return [Group.of(rows.take(own & kept), domains, floors, trust) for own in members]

    everything = np.ones(len(labels), bool)
    alone = normal_rows.deviations(measured(everything, np.zeros(len(domains))), rows, domains)[:, len(domains) :]
    trust = 1 / (1 + (ROWS_FOR_CORRELATION / normal_rows.independent_rows(alone)) ** 2)
    # Each group is cut on its own, so that a regime that came only once is in every fold.
    folds = np.empty(len(labels), np.int64)
    for own in members:
        folds[own] = np.arange(own.sum()) * FOLDS // own.sum()
    deviations = np.empty((len(labels), 2 * len(domains)))
    for fold in range(FOLDS):
        is_held = folds == fold
        deviations[is_held] = normal_rows.deviations(measured(~is_held, trust), rows.take(is_held), domains)
    return measured(everything, trust), deviations


def _squared_averages(deviations: Floats, offsets: Integers, window: int) -> Floats:
    """The squares of the deviations' `_averages` over this window."""
    if window == 1:
        return np.square(deviations)
    averages = _averages(deviations, offsets, window)
    return np.square(averages, out=averages)


def _averages(deviations: Floats, offsets: Integers, window: int) -> Floats:
    """The trimmed mean of each row and those just before it. Rows before a sequence began count as 0."""
    found = np.zeros(deviations.shape)
    ranked = np.empty((window + 1, deviations.shape[1]))
    _slide(deviations, offsets, int(window * TRIMMED), ranked, np.empty(deviations.shape[1]), found)
    return found


@kernel
def _slide(rows: Floats, offsets: Integers, cut: int, ranked: Floats, carried: Floats, out: Floats) -> None:
    """Adds the trimmed means to ``out``. ``ranked`` keeps each column's window in rising order, and then infinity."""
    window = len(ranked) - 1
    width = rows.shape[1]
    share = 1 / (window - 2 * cut)
    for sequence in range(len(offsets) - 1):
        for rank in range(window + 1):
            for c in range(width):
                ranked[rank, c] = 0.0 if rank < window else np.inf
        for row in range(offsets[sequence], offsets[sequence + 1]):
            for c in range(width):
                carried[c] = rows[row, c]
            is_full = row - window >= offsets[sequence]
            oldest = max(row - window, 0)
            for rank in range(window):
                for c in range(width):
                    # The values above the one that leaves move down, and the new one is carried up to its place.
                    old = rows[oldest, c]
                    own = ranked[rank, c]
                    above = ranked[rank + 1, c]
                    leaving = old if is_full else 0.0
                    staying = own if own < leaving else above
                    ranked[rank, c], carried[c] = min(staying, carried[c]), max(staying, carried[c])
            for rank in range(cut, window - cut):
                for c in range(width):
                    out[row, c] += share * ranked[rank, c]


def _tail(scores: Floats, count: int) -> tuple[float, float]:
    """The score that ``count`` rows exceed, and their mean excess."""
    top = np.sort(scores)[-count - 1 :]
    return top[0], max(float(np.mean(top[1:] - top[0])), LEAST_EXCESS)


def _table(scores: Floats) -> tuple[Floats, Floats]:
    """Rising scores and their surprises. The last two give the slope of the tail."""
    count = max(FEWEST_TAIL_ROWS, int(TAIL_SHARE * len(scores)))
    start, excess = _tail(scores, count)
    surprises = np.linspace(0, np.log10(len(scores) / count), KNOTS)
    knots = np.minimum(np.quantile(scores, 1 - 10**-surprises), start)
    # Of rows that tie, all or none are unusual, so a tied score gets the least of its surprises.
    knots, firsts = np.unique(knots, return_index=True)
    ends = start + excess * np.log(10) * np.array([0.01, 1.01])
    return np.append(knots, ends), np.append(surprises[firsts], surprises[-1] + np.array([0.01, 1.01]))
