"""Regimes that differ in the shape of their signal: a window's likest other windows lie in its own regime.

Windows are compared with others at the same phase, so the phases of a waveform do not count as differences.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.threads import parallel_map
from statewise.discovery.proposers.cells import Cells
from statewise.discovery.proposers.cuts import cut_and_join
from statewise.discovery.proposers.ladder import Ladder, Question

# These thresholds were set on generated signals without regimes and on the development recordings.
LEAST_SHAPE_GAIN = 4.0  # nats. Signals without regimes gain about 1, and seldom over 3
LEAST_LATER = 2.0  # times that, for a further regime, since every stretch of a ladder gets its own chance
WINDOW_POINTS = 12  # of a window, each the mean of `dilation` rows
DILATIONS = (1, 2, 4, 8, 16, 32, 128)  # so a window spans 12 to 1,536 rows
FEWEST_WINDOWS = 10  # that must fit end to end, for a dilation to be used
NEIGHBOURS = 3  # to which each window is linked

# These bound the work, which is their product at each dilation.
MOST_QUERIES = 1200  # windows that look for neighbours
MOST_CANDIDATES = 5000  # windows among which they look
BATCH = 100  # queries at a time, whose distances then stay in the processor's cache

TRACE = 1e-3  # of noise, in standard units. It breaks ties, which would otherwise all go to the first rows

# These only keep quotients and logarithms finite, where there are no links or a window is flat.
_LEAST_DIVISOR = 1e-9
_LEAST_LINKS = 1e-12
_LEAST_EXPECTED_LOST = 1e-6


def propose(question: Question) -> Ladder:
    """The ladder of cuts between cells whose windows seldom have their nearest neighbours in each other."""
    cells = Cells(question.signal)
    shapes = Shapes.of(cells, question.settings.seed, question.settings.threads)
    return cut_and_join(shapes, cells, question, "the shape of the signal", least_later=LEAST_LATER)


@dataclass(frozen=True)
class Shapes:
    """The links from windows to their nearest neighbours, counted between cells."""

    links: Floats  # (dilations, cells, cells): how many windows of one cell have a neighbour in another
    room: Floats  # likewise, how many rows of the other cell could have been neighbours

    @classmethod
    def of(cls, cells: Cells, seed: int, threads: int | None) -> Shapes:
        """The links of the cells' signal, at each dilation whose windows fit into it often enough."""
        values = np.nan_to_num(cells.signal.components)
        noise = np.random.default_rng(seed).normal(0, TRACE, values.shape)
        sums = np.pad((values + noise).cumsum(axis=0), ((1, 0), (0, 0)))
        scales = []
        for dilation in DILATIONS:
            width = WINDOW_POINTS * dilation
            firsts = _whole_windows(cells, width)
            if len(firsts) >= (FEWEST_WINDOWS - 1) * width:
                scales.append((dilation, firsts))
        found = parallel_map(partial(_links_and_room, cells, sums), scales, threads)
        pairs = np.reshape(found, (len(scales), 2, len(cells), len(cells)))  # a short signal has no scale
        return cls(links=pairs[:, 0], room=pairs[:, 1])

    def among(self, cells: Integers) -> Shapes:
        return Shapes(self.links[:, cells][:, :, cells], self.room[:, cells][:, :, cells])

    def gains(self, firsts: Integers, ends: Integers) -> Floats:
        """The binomial log-likelihood ratio of the links that stay on their side, where more do than by chance."""
        rates = self.links.sum(axis=2) / np.maximum(self.room.sum(axis=2), _LEAST_DIVISOR)
        kept, sent = _kept_and_sent(self.links, firsts, ends)
        kept_by_chance, _ = _kept_and_sent(self.room * rates[:, :, None], firsts, ends)
        expected = np.maximum(kept_by_chance, _LEAST_DIVISOR)
        lost = np.maximum(sent - kept, _LEAST_LINKS)
        of_kept = kept * np.log(np.maximum(kept, _LEAST_LINKS) / expected)
        of_lost = lost * np.log(lost / np.maximum(sent - expected, _LEAST_EXPECTED_LOST))
        return np.where(kept > expected, of_kept + of_lost, 0).sum(axis=(0, 1)) / LEAST_SHAPE_GAIN


def _kept_and_sent(links: Floats, firsts: Integers, ends: Integers) -> tuple[Floats, Floats]:
    """For each run and for the cells outside it: the links that stay on that side, and all that start there."""
    sums = np.pad(links.cumsum(axis=1).cumsum(axis=2), ((0, 0), (1, 0), (1, 0)))
    inside = sums[:, ends, ends] + sums[:, firsts, firsts] - sums[:, firsts, ends] - sums[:, ends, firsts]
    sent = sums[:, ends, -1] - sums[:, firsts, -1]
    received = sums[:, -1, ends] - sums[:, -1, firsts]
    others = sums[:, -1, -1, None] - sent
    return np.array([inside, others - received + inside]), np.array([sent, others])


def _whole_windows(cells: Cells, width: int) -> Integers:
    """The first rows of the windows that lie in one sequence and are mostly there."""
    missing = np.append(0, np.isnan(cells.signal.values).all(axis=1).cumsum())
    is_in_one_sequence = cells.signal.ages[width - 1 :] >= width - 1
    is_mostly_there = missing[width:] - missing[:-width] <= width // 2
    return np.flatnonzero(is_in_one_sequence & is_mostly_there)


def _links_and_room(cells: Cells, sums: Floats, scale: tuple[int, Integers]) -> tuple[Floats, Floats]:
    """The links between cells at one dilation, and the room for them. A window is in the cell of its middle row."""
    dilation, firsts = scale
    width = WINDOW_POINTS * dilation
    stride = max(dilation // 2, math.ceil(len(firsts) / MOST_CANDIDATES))
    candidates = firsts[::stride]
    n_queries = min(MOST_QUERIES, len(firsts) // dilation)
    queries = firsts[np.linspace(0, len(firsts) - 1, n_queries).astype(np.int64)]
    sources = cells.of_rows[queries + width // 2, None]
    links = np.zeros((len(cells), len(cells)))
    for asked, offered in zip(_forms(sums, queries, dilation), _forms(sums, candidates, dilation), strict=True):
        found = _nearest(asked, queries, offered, candidates, width)
        np.add.at(links, (sources, cells.of_rows[found + width // 2]), 1)
    # Overlapping windows repeat each other, so the links are scaled to the number of windows that do not overlap.
    independent = min(n_queries, len(firsts) / width)
    return links * independent / links.sum(), _room(cells, firsts, width)


def _room(cells: Cells, firsts: Integers, width: int) -> Floats:
    """For each pair of cells, how many windows of the second lie clear of one in the middle of the first."""
    middles = (cells.edges[1:] + cells.edges[:-1]) / 2
    clearances = abs(middles[:, None] - middles) - width
    # With no clearance, half of the second cell is far enough.
    far_enough = np.clip(clearances / np.diff(cells.edges) + 0.5, 0, 1)
    return far_enough * np.bincount(cells.of_rows[firsts + width // 2], minlength=len(cells))


def _forms(sums: Floats, firsts: Integers, dilation: int) -> list[np.ndarray]:
    """Windows without their level, without their size too, and as the roots of their steps."""
    points = np.diff(sums[firsts[:, None] + dilation * np.arange(WINDOW_POINTS + 1)], axis=1) / dilation
    centred = points - points.mean(axis=1, keepdims=True)
    scaled = centred / (centred.std(axis=1, keepdims=True) + _LEAST_DIVISOR)
    steps = np.diff(points, axis=1)
    roots = np.sign(steps) * np.sqrt(abs(steps))
    return [form.reshape(len(firsts), -1).astype(np.float32) for form in (centred, scaled, roots)]


def _nearest(asked: np.ndarray, queries: Integers, offered: np.ndarray, candidates: Integers, width: int) -> Integers:
    """(queries, neighbours): the first rows of the ``offered`` windows that lie nearest to each ``asked`` one.

    The windows begin at the rows ``queries`` and ``candidates``. No neighbour overlaps its query, or half of a nearer
    neighbour.
    """
    # The product of these two is half the squared distance, less a term that is the same for all of a query's.
    lefts = np.column_stack([-asked, np.ones(len(asked), np.float32)])
    rights = np.vstack([offered.T, (offered**2).sum(axis=1) / 2])
    found = np.empty((len(queries), NEIGHBOURS), np.int64)
    for first in range(0, len(queries), BATCH):
        batch = slice(first, first + BATCH)
        distances = lefts[batch] @ rights
        _exclude(distances, candidates, queries[batch], width)
        for rank in range(NEIGHBOURS):
            found[batch, rank] = candidates[distances.argmin(axis=1)]
            _exclude(distances, candidates, found[batch, rank], width // 2)
    return found


def _exclude(distances: np.ndarray, candidates: Integers, centres: Integers, reach: int) -> None:
    """Put the candidates that begin within ``reach`` rows of a query's centre out of that query's reach."""
    firsts = np.searchsorted(candidates, centres - reach)
    counts = np.searchsorted(candidates, centres + reach + 1) - firsts
    queries, steps = np.nonzero(np.arange(counts.max()) < counts[:, None])
    distances[queries, firsts[queries] + steps] = np.inf
