"""A few numbers that describe a stretch of rows without any model, so that sequences can be compared."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.sequences import Sequences, offsets_of

COMMON_SYMBOLS = 10  # the rarer ones count as one
FARTHEST = 4.0  # standard deviations, at which a number is clipped
DIRECTIONS = 4  # the principal components that are kept; a convention


def profiles(data: Sequences, firsts: Integers, lengths: Integers) -> Floats:
    """(stretches, features): the level, spread and pace of numbers, and the shares of symbols and of their pairs."""
    offsets = offsets_of(lengths)
    rows = np.arange(offsets[-1]) + np.repeat(firsts - offsets[:-1], lengths)
    earlier = np.maximum(rows - 1, np.repeat(firsts, lengths))
    parts = []
    for values, alphabet in zip(data.values.T, data.alphabets, strict=True):
        if alphabet is None:
            parts.append(_of_numbers(values[rows], values[earlier], offsets))
        else:
            parts.append(_of_symbols(values[rows], values[earlier], offsets))
    return np.hstack(parts)


def _of_numbers(now: Floats, before: Floats, offsets: Integers) -> Floats:
    """Each stretch's mean level, mean distance from the overall level, and mean step, in standard units."""
    seen = now[~np.isnan(now)]
    if not len(seen):
        return np.zeros((len(offsets) - 1, 0))
    spread = seen.std() or 1.0
    level = (now - seen.mean()) / spread
    by_row = np.column_stack([level, abs(level), abs(now - before) / spread]).clip(-FARTHEST, FARTHEST)
    counts = np.add.reduceat(~np.isnan(by_row), offsets[:-1], dtype=float)
    return np.add.reduceat(np.nan_to_num(by_row), offsets[:-1]) / np.maximum(counts, 1)


def _of_symbols(now: Floats, before: Floats, offsets: Integers) -> Floats:
    """Each stretch's shares of the pairs of symbols, of the symbols, and of the steps that repeat one."""
    n_stretches = len(offsets) - 1
    is_seen = ~np.isnan(now + before)
    stretches = np.repeat(np.arange(n_stretches), np.diff(offsets))[is_seen]
    codes = np.stack([before[is_seen], now[is_seen]]).astype(np.int64)
    counts = np.bincount(codes.ravel(), minlength=1)
    ranks = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), COMMON_SYMBOLS)
    width = ranks.max() + 1
    pairs = np.zeros((n_stretches, width, width))
    np.add.at(pairs, (stretches, *ranks[codes]), 1)
    pairs /= np.maximum(pairs.sum(axis=(1, 2), keepdims=True), 1)
    repeats = np.trace(pairs, axis1=1, axis2=2)
    return np.column_stack([pairs.reshape(n_stretches, -1), pairs.sum(axis=1), repeats])


def main_directions(points: Floats) -> Floats:
    """The points along their first few principal components."""
    centred = points - points.mean(axis=0)
    return centred @ np.linalg.svd(centred, full_matrices=False)[2][:DIRECTIONS].T
