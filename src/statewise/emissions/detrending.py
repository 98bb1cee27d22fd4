"""Rough baselines from running means, for the start values of a model with a baseline."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from statewise.basics.arrays import Floats


class Window(NamedTuple):
    """One way to take the drift out of a column. Both reaches count the rows on either side."""

    mean_reach: int  # for the running mean
    jump_reach: int = 0  # for finding jumps, if only those are kept, as long stays need


# Successive attempts at start values take these in turn.
ATTEMPTS = (
    Window(mean_reach=48),
    Window(mean_reach=200),
    Window(mean_reach=1000, jump_reach=4),
    Window(mean_reach=1000, jump_reach=16),
    Window(mean_reach=12),
    Window(mean_reach=2000),
)
STRAIGHT_REACH = 24  # rows on either side, over which a drift is taken for straight
SMALLEST_JUMP = 3.5  # robust standard deviations, by convention
SD_PER_MEDIAN_DEVIATION = 1.4826  # in a Gaussian
PRIOR_ROWS = 1e-3  # rows of evidence for each level's plain mean, which decide where no switch does


class Detrended(NamedTuple):
    """One column, as levels plus a baseline plus noise."""

    levels: Floats  # (states,) at the beginning of a sequence
    variances: Floats  # (states,)
    step_variance: float


def running_mean(values: Floats, groups: Floats, reach: int) -> Floats:
    """The mean of each column of ``values`` over ``reach`` rows either way, within each run of equal ``groups``."""
    rows = np.arange(len(values))
    low = np.maximum(rows - reach, np.searchsorted(groups, groups, side="left"))
    high = np.minimum(rows + reach + 1, np.searchsorted(groups, groups, side="right"))
    sums = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    return (sums[high] - sums[low]) / (high - low)[:, None]


def without_drift(column: Floats, groups: Floats, attempt: int) -> Floats:
    """A column about its running mean, in units of its spread. Attempts differ in the window, and in the rows."""
    seen = ~np.isnan(column)
    points = np.zeros(len(column))
    if seen.any():
        reach, jump_reach = ATTEMPTS[attempt % len(ATTEMPTS)]
        values = column[seen] - column[seen].mean()
        if jump_reach:
            values = _staircase(values, groups[seen], jump_reach)
        points[seen] = values - running_mean(values[:, None], groups[seen], reach)[:, 0]
    return points / (points.std() or 1.0)


def _staircase(values: Floats, groups: Floats, reach: int) -> Floats:
    """The sum of the jumps so far, each measured between the means of ``reach`` rows before and after it."""
    if len(values) < 4 * reach:
        return values
    means = np.convolve(values, np.ones(reach) / reach, "valid")
    changes = (means[reach:] - means[:-reach]) * (groups[2 * reach - 1 :] == groups[: 1 - 2 * reach])
    changes -= np.median(changes)
    sizes = abs(changes)
    is_peak = sizes >= sliding_window_view(np.pad(sizes, reach - 1), 2 * reach - 1).max(axis=1)
    is_jump = is_peak & (sizes > SMALLEST_JUMP * SD_PER_MEDIAN_DEVIATION * np.median(sizes))
    if not is_jump.any():
        return values
    return np.pad(changes * is_jump, (reach, reach - 1)).cumsum()


def detrended(column: Floats, groups: Floats, weights: Floats) -> Detrended:
    """A column's levels and variances, fitted by least squares about running means.

    Levels then differ by the jumps at switches, whatever the drift.
    ``weights`` (states, rows) shares out the rows, of which none is missing.
    """
    centre = column.mean()
    table = np.column_stack([column - centre, weights.T])
    slow = running_mean(table, groups, STRAIGHT_REACH)
    quick = (table - slow)[:, 0]
    members = (table - slow)[:, 1:]
    masses = weights.sum(axis=1)
    plain = weights @ table[:, 0] / (masses + PRIOR_ROWS)
    levels = np.linalg.solve(
        members.T @ members + PRIOR_ROWS * np.eye(len(weights)), members.T @ quick + PRIOR_ROWS * plain
    )
    baseline = slow[:, 0] - slow[:, 1:] @ levels
    squares = (weights * (table[:, 0] - baseline - levels[:, None]) ** 2).sum(axis=1)
    variances = (squares + squares.sum() / len(column)) / (masses + 1)
    span = 2 * STRAIGHT_REACH
    moves = (baseline[span:] - baseline[:-span])[groups[span:] == groups[:-span]]
    by_noise = 2 * variances @ masses / masses.sum() / span  # what noise alone adds to the square of a move
    step_variance = max(moves @ moves / max(len(moves), 1) - by_noise, by_noise / 10) / span
    firsts = np.unique(groups, return_index=True)[1]
    return Detrended(centre + levels + baseline[firsts].mean(), variances, float(step_variance))
