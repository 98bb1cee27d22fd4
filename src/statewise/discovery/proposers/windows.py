"""Regimes that often return and show only over many rows, as a rhythm or a texture does.

Blocks of rows are described by their level and by the size of their steps. A Gaussian HMM then runs on the blocks.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.threads import parallel_map
from statewise.discovery.proposers.gaussians import autoregression_gain, gaussian_sizes
from statewise.discovery.proposers.ladder import Ladder, Question
from statewise.discovery.proposers.paths import agreement, is_cyclic, returns
from statewise.discovery.proposers.signal import MOST_COMPONENTS, Signal
from statewise.inference.segments import Episodes

WIDTHS = (4, 8, 16, 32, 64, 128, 256)  # of a block, in rows
FEWEST_BLOCKS = 32  # fewer cannot show regimes return
MOST_BLOCKS = 8192  # more cost time, and wider blocks serve
FLOOR = 0.05  # of a column's usual step, added before a logarithm so that a still block is no outlier
CONFIRMED = 0.7  # the agreement with blocks twice as wide. A wave's phases change with the width, and regimes do not
BORDER = 2  # blocks, which one change of regime can disturb
NATS = 16.0  # of gain over an autoregression of the blocks, for each unit of evidence
BASIS = "the level and the movement within blocks of {} rows"


class _Scale(NamedTuple):
    """What the blocks of one width show."""

    ladder: Ladder
    best_path: Integers


def propose(question: Question) -> Ladder:
    """The ladder of the width whose path the next width best confirms."""
    widths = [width for width in WIDTHS if FEWEST_BLOCKS <= len(question.signal) // width <= MOST_BLOCKS]
    found = parallel_map(lambda width: _at_width(question, width), widths, question.settings.threads)
    scales = [scale for scale in found if scale]
    if not scales:
        return Ladder(paths={}, scores={}, evidence=0.0, basis=BASIS.format("some"))
    agreements = [agreement(one.best_path, other.best_path) for one, other in pairwise(scales)] or [0.0]
    ladder, path = scales[int(np.argmax(agreements))]
    ladder = ladder._replace(variants=[own for scale in scales for own in scale.ladder.paths.values()])
    if max(agreements) < CONFIRMED or not returns(path) or is_cyclic(path):
        return ladder._replace(evidence=0.0)
    return ladder


def _at_width(question: Question, width: int) -> _Scale | None:
    """The ladder of blocks of ``width`` rows. None if the time is up, or no two regimes last."""
    signal = question.signal
    if question.clock.is_up():
        return None
    blocks = slow_features(signal, width)
    sizes = gaussian_sizes(blocks, np.array([0, len(blocks)]), question, (question.settings.min_stay or 0) / width)
    if sizes is None:
        return None
    of_rows = np.minimum(np.arange(len(signal)) // width, len(blocks) - 1)
    paths = {}
    scores = {}
    for size in sorted(sizes.scores, key=sizes.scores.__getitem__):  # so that the better of two with one count stays
        path = _without_borders(sizes.paths[size])
        if path.max() > 0:
            paths[int(path.max()) + 1] = path[of_rows]
            scores[int(path.max()) + 1] = sizes.scores[size]
    if not paths:
        return None
    evidence = (sizes.gain - autoregression_gain(blocks)) / NATS
    return _Scale(Ladder(paths, scores, evidence, BASIS.format(width)), paths[max(scores, key=scores.__getitem__)])


def _without_borders(path: Integers) -> Integers:
    """The path without the states that never last. They hold the blocks in which one regime turns into another."""
    stays = Episodes.of(path, np.array([0, len(path)])).typical_stays()
    kept = np.flatnonzero(stays[path] > BORDER)
    if not len(kept):
        return np.zeros_like(path)
    last_kept = np.searchsorted(kept, np.arange(len(path)), side="right") - 1
    return np.unique(path[kept[last_kept.clip(0)]], return_inverse=True)[1]


def slow_features(signal: Signal, width: int) -> Floats:
    """(blocks, directions): the blends of a block's descriptions that change least from one block to the next."""
    described = np.hstack(list(_descriptions(signal.components, width)))
    is_empty = np.isnan(described).all(axis=1)
    described = np.nan_to_num(described - np.nansum(described, axis=0) / np.isfinite(described).sum(axis=0).clip(1))
    changes = np.diff(described, axis=0)
    within = changes.T @ changes / (2 * len(changes))
    # With few blocks, some blend would be slow by chance.
    ridge = np.diag(within.diagonal() * min(len(within) / len(described), 1) + 1e-9)
    whitening = np.linalg.inv(np.linalg.cholesky(within + ridge))
    total = described.T @ described / len(described) + ridge
    directions = np.linalg.eigh(whitening @ total @ whitening.T)[1][:, ::-1]
    features = described @ whitening.T @ directions[:, :MOST_COMPONENTS]
    features[is_empty] = np.nan
    return features


def _descriptions(values: Floats, width: int) -> Iterator[Floats]:
    """Each block's mean, and for steps over 1, 2, 4, ... rows their size, their evenness and their direction."""
    yield _block_means(values, width)
    for span in (2**power for power in range(width.bit_length() - 1)):
        steps = np.vstack([np.full((span, values.shape[1]), np.nan), values[span:] - values[:-span]])
        sizes: Floats = abs(steps)
        floor = FLOOR * np.nan_to_num(sizes).mean(axis=0) + 1e-9
        size = np.log(_block_means(sizes, width) + floor)
        yield size
        yield _block_means(np.log(sizes + floor), width) - size
        yield _block_means(steps * sizes, width) / (_block_means(sizes**2, width) + floor**2)


def _block_means(values: Floats, width: int) -> Floats:
    """NaN for a block without values."""
    blocks = values[: len(values) // width * width].reshape(-1, width, values.shape[1])
    counts = np.count_nonzero(~np.isnan(blocks), axis=1)
    return np.where(counts > 0, np.nansum(blocks, axis=1) / counts.clip(1), np.nan)
