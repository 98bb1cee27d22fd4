"""Regimes that differ in the shape of their signal: a window's likest other windows lie in its own regime.

Windows are compared with others at the same phase, so the phases of a waveform do not count as differences.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.threads import parallel_map
from statewise.discovery.proposers.cells import Cells
from statewise.discovery.proposers.cuts import cut_and_join
from statewise.discovery.proposers.ladder import Ladder, Question
from statewise.kernels.compiling import kernel

POINTS = 12  # of a window, each the mean of `dilation` rows
DILATIONS = (1, 2, 4, 8, 16, 32, 128)
FEWEST_WINDOWS = 10
NEIGHBOURS, MOST_QUERIES, MOST_CANDIDATES = 3, 1200, 5000
LEAST_GAIN = 4.0  # nats. Signals without regimes gain about 1, and seldom over 3
LEAST_LATER = 2.0  # times that, for a further regime, since every stretch of a ladder gets its own chance


def propose(question: Question) -> Ladder:
    cells = Cells(question.signal)
    shapes = Shapes.of(cells, question.settings.seed, question.settings.threads)
    return cut_and_join(shapes, cells, question, "the shape of the signal", least_later=LEAST_LATER)


@dataclass(frozen=True)
class Shapes:
    links: Floats  # (dilations, cells, cells): how many windows of one cell have a neighbour in another
    room: Floats  # likewise, how many rows of the other cell could have been neighbours

    @classmethod
    def of(cls, cells: Cells, seed: int, threads: int | None) -> Shapes:
        values = np.nan_to_num(cells.signal.components)
        # A trace of noise breaks ties, which would otherwise all go to the first rows.
        sums = (values + np.random.default_rng(seed).normal(0, 1e-3, values.shape)).cumsum(axis=0)
        sums = np.vstack([0 * sums[:1], sums])
        whole = {d: _whole_windows(cells, POINTS * d) for d in DILATIONS}
        usable = [(d, firsts) for d, firsts in whole.items() if len(firsts) >= (FEWEST_WINDOWS - 1) * POINTS * d]
        found = np.array(parallel_map(partial(_links, cells, sums), usable, threads))
        return cls(*found.reshape(-1, 2, len(cells), len(cells)).swapaxes(0, 1))

    def among(self, cells: Integers) -> Shapes:
        return Shapes(self.links[:, cells][:, :, cells], self.room[:, cells][:, :, cells])

    def gains(self, firsts: Integers, ends: Integers) -> Floats:
        by_chance = self.room * (self.links.sum(axis=2) / np.maximum(self.room.sum(axis=2), 1e-9))[:, :, None]
        (kept, sent), (expected, _) = (_kept_and_sent(part, firsts, ends) for part in (self.links, by_chance))
        expected, lost = np.maximum(expected, 1e-9), np.maximum(sent - kept, 1e-12)
        ratios = kept * np.log(np.maximum(kept, 1e-12) / expected) + lost * np.log(
            lost / np.maximum(sent - expected, 1e-6)
        )
        return np.where(kept > expected, ratios, 0).sum(axis=(0, 1)) / LEAST_GAIN


def _kept_and_sent(links: Floats, firsts: Integers, ends: Integers) -> tuple[Floats, Floats]:
    """For each run and for the cells outside it: the links that stay on that side, and all that start there."""
    sums = np.pad(links.cumsum(axis=1).cumsum(axis=2), ((0, 0), (1, 0), (1, 0)))
    inside = sums[:, ends, ends] + sums[:, firsts, firsts] - sums[:, firsts, ends] - sums[:, ends, firsts]
    sent, received = sums[:, ends, -1] - sums[:, firsts, -1], sums[:, -1, ends] - sums[:, -1, firsts]
    others = sums[:, -1, -1, None] - sent
    return np.array([inside, others - received + inside]), np.array([sent, others])


def _whole_windows(cells: Cells, width: int) -> Integers:
    """The first rows of the windows that lie in one sequence and are mostly there."""
    missing = np.append(0, np.isnan(cells.signal.values).all(axis=1).cumsum())
    return np.flatnonzero(
        (cells.signal.ages[width - 1 :] >= width - 1) & (missing[width:] - missing[:-width] <= width // 2)
    )


def _links(cells: Cells, sums: Floats, scale: tuple[int, Integers]) -> tuple[Floats, Floats]:
    """Overlapping windows repeat each other, so the links are scaled to the number of windows that do not overlap."""
    (dilation, firsts), count = scale, len(cells)
    width = POINTS * dilation
    candidates = firsts[:: max(dilation // 2, -(-len(firsts) // MOST_CANDIDATES))]
    queries = firsts[np.linspace(0, len(firsts) - 1, min(MOST_QUERIES, len(firsts) // dilation)).astype(np.int64)]
    links, sources = np.zeros(count * count), cells.of_rows[queries + width // 2, None] * count
    forms = list(zip(_forms(sums, queries, dilation), _forms(sums, candidates, dilation), strict=True))
    for asked, offered in forms:
        found, halves = np.empty((len(queries), NEIGHBOURS), np.int64), (offered**2).sum(axis=1) / 2
        _nearest(asked, queries, offered.T.copy(), halves, candidates, width, np.empty_like(halves), found)
        links += np.bincount((sources + cells.of_rows[found + width // 2]).ravel(), minlength=count * count)
    independent = min(len(queries), len(firsts) / width)
    middles, sizes = (cells.edges[1:] + cells.edges[:-1]) / 2, np.diff(cells.edges)
    far_enough = np.clip((abs(middles[:, None] - middles) - width) / sizes + 0.5, 0, 1)
    room = far_enough * np.bincount(cells.of_rows[firsts + width // 2], minlength=count)
    return links.reshape(count, count) * independent / links.sum(), room


def _forms(sums: Floats, firsts: Integers, dilation: int) -> list[np.ndarray]:
    """Windows without their level, without their size too, and as the roots of their steps."""
    points = np.diff(sums[firsts[:, None] + dilation * np.arange(POINTS + 1)], axis=1) / dilation
    centred, steps = points - points.mean(axis=1, keepdims=True), np.diff(points, axis=1)
    forms = centred, centred / (centred.std(axis=1, keepdims=True) + 1e-9), np.sign(steps) * np.sqrt(abs(steps))
    return [form.reshape(len(firsts), -1).astype(np.float32) for form in forms]


@kernel
def _nearest(
    queries: np.ndarray, places: Integers, candidates: np.ndarray, halves: np.ndarray, rows: Integers, width: int,
    distances: np.ndarray, found: Integers,
) -> None:  # fmt: skip
    """``candidates`` is (points, windows), and ``halves`` half of their squared lengths.

    No neighbour overlaps the query, or half of a nearer neighbour.
    """
    for i in range(len(queries)):
        for j in range(len(rows)):
            distances[j] = halves[j]
        for p in range(len(candidates)):
            point, line = queries[i, p], candidates[p]
            for j in range(len(rows)):
                distances[j] -= point * line[j]
        row, reach = places[i], width
        for n in range(found.shape[1]):
            for j in range(np.searchsorted(rows, row - reach), np.searchsorted(rows, row + reach + 1)):
                distances[j] = np.inf
            least, nearest = distances[0], 0
            for j in range(len(rows)):
                if distances[j] < least:
                    least, nearest = distances[j], j
            row, reach = rows[nearest], width // 2
            found[i, n] = row
