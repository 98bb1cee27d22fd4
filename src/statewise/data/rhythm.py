"""Trends and cycles in a column."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats

FEWEST_CYCLES = 4  # by convention, what it takes to show a period
MOST_ROWS = 50_000  # that are searched for a period, which bounds the time that this takes
LEAST_REPEAT_CORRELATION = 0.15  # the correlation one period on, from which values repeat
SLOW_CHANCE = 1.5  # over the root of the number of cycles: the correlation that a slow signal reaches by chance
WHITE_CHANCE = 5.0  # over the root of the number of rows: what the steps of white noise seldom reach at any lag
JUMP_QUANTILE = 0.95  # the quantile of steps above which they are jumps


def without_trend(values: Floats) -> Floats:
    """The values less their least-squares line. A missing value becomes 0."""
    time = np.linspace(-1, 1, len(values))
    seen = ~np.isnan(values)
    if seen.sum() < 2:
        return np.zeros(len(values))
    return np.where(seen, values - np.polyval(np.polyfit(time[seen], values[seen], 1), time), 0)


def autocorrelations(values: Floats) -> Floats:
    """The autocorrelation at every lag from 0, of values that are already centred."""
    sums = np.fft.irfft(abs(np.fft.rfft(values, 2 * len(values))) ** 2)[: len(values)]
    return sums / max(sums[0], 1e-300)


def period_of(values: Floats) -> tuple[float, float]:
    """The lag at which the values come back most, after they have gone away, and their correlation at that lag."""
    correlations = autocorrelations(without_trend(values[:MOST_ROWS]))[: len(values) // 2]
    has_gone_away = np.maximum.accumulate(correlations < 0)
    if len(correlations) < 3:
        return np.nan, 0.0
    peak = np.where(has_gone_away, correlations, -1).max()
    if peak <= 0:
        return np.nan, 0.0
    # A multiple of the period may do a little better by chance.
    first = int((has_gone_away & (correlations > 0.85 * peak)).argmax())
    lag = first + int(correlations[first : first + first // 3 + 1].argmax())
    return float(lag), float(correlations[lag])


def repeats(values: Floats, least: float = LEAST_REPEAT_CORRELATION) -> bool:
    """Whether the values come round again and again, as a wave does, with at least this correlation."""
    period, correlation = period_of(values)
    count = min(len(values), MOST_ROWS)
    return correlation > max(least, SLOW_CHANCE * np.sqrt(period / count)) and count > FEWEST_CYCLES * period


def is_wave(values: Floats) -> bool:
    """Whether the values repeat, or their steps or the sizes of those, in which no change of level hides a wave."""
    steps = np.diff(values)
    return repeats(values) or repeats(steps) or repeats(abs(steps)) or _come_back(steps)


def _come_back(steps: Floats) -> bool:
    """Whether ordinary steps recur at one lag. Without the jumps they are nearly white, so a few cycles show it."""
    seen = steps[~np.isnan(steps)]
    if not len(seen):
        return False
    largest = np.quantile(abs(seen), JUMP_QUANTILE)
    period, correlation = period_of(np.clip(steps, -largest, largest))
    return bool(
        period > 2 and correlation > max(LEAST_REPEAT_CORRELATION, WHITE_CHANCE / np.sqrt(min(len(seen), MOST_ROWS)))
    )
