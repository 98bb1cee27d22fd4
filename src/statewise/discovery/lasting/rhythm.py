"""Trends and cycles in a column: its period, and how much they explain without any regimes."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from statewise.basics.arrays import Floats
from statewise.data.sequences import Sequences

HARMONICS, FEWEST_CYCLES, FEWEST_ROWS = 3, 4, 30
MOST_ROWS, MOST_SEQUENCES = 50_000, 50  # that are looked at
PADDING = 16  # of a spectrum, so that the frequency is right to a small part of one cycle


def without_trend(values: Floats) -> Floats:
    """A missing value becomes 0."""
    time, seen = np.linspace(-1, 1, len(values)), ~np.isnan(values)
    if seen.sum() < 2:
        return np.zeros(len(values))
    return np.where(seen, values - np.polyval(np.polyfit(time[seen], values[seen], 1), time), 0)


def autocorrelations(values: Floats) -> Floats:
    """From lag 0, of values about their centre."""
    sums = np.fft.irfft(abs(np.fft.rfft(values, 2 * len(values))) ** 2)[: len(values)]
    return sums / max(sums[0], 1e-300)


def period_of(values: Floats) -> tuple[float, float]:
    """The lag at which the values come back most, after they have gone away, and their correlation at that lag."""
    correlations = autocorrelations(without_trend(values[:MOST_ROWS]))[: len(values) // 2]
    away = np.maximum.accumulate(correlations < 0)
    if len(correlations) < 3 or (peak := np.where(away, correlations, -1).max()) <= 0:
        return np.nan, 0.0
    # A multiple of the period may do a little better by chance.
    first = int((away & (correlations > 0.85 * peak)).argmax())
    lag = first + int(correlations[first : first + first // 3 + 1].argmax())
    return float(lag), float(correlations[lag])


def numeric_stretches(data: Sequences) -> list[Floats]:
    """Each column of numbers in each of the first sequences that are long enough."""
    spans = [(a, min(b, a + MOST_ROWS)) for a, b in pairwise(data.offsets) if b - a >= FEWEST_ROWS][:MOST_SEQUENCES]
    return [data.values[a:b, c] for a, b in spans for c, alphabet in enumerate(data.alphabets) if alphabet is None]


def steady_gain(data: Sequences, lag: int) -> float:
    """The log-likelihood that a trend and a steady cycle add to an autoregression, less what they would by chance."""
    stretches = numeric_stretches(data)
    cells = data.n_rows * data.alphabets.count(None)
    return sum(_steady_gain(values, lag) for values in stretches) * cells / max(sum(map(len, stretches)), 1)


def _steady_gain(values: Floats, lag: int) -> float:
    count, time = len(values), np.arange(len(values))
    values = values / max(np.nanmax(abs(values), initial=0), 1e-300)
    spectrum = abs(np.fft.rfft(without_trend(values), PADDING * count))
    turns = FEWEST_CYCLES + spectrum[PADDING * FEWEST_CYCLES :].argmax() / PADDING
    angles = np.outer(2 * np.pi * turns * time / count, np.arange(1, HARMONICS + 1))
    plain = np.column_stack([np.ones(count), *(np.roll(values, n + 1) for n in range(lag))])
    steady = np.column_stack([plain, time / count, np.cos(angles), np.sin(angles)])
    rows = (time >= lag) & ~np.isnan(values) & ~np.isnan(plain).any(axis=1)
    if rows.sum() < 2 * steady.shape[1]:
        return 0.0
    errors = [values[rows] - terms[rows] @ np.linalg.lstsq(terms[rows], values[rows])[0] for terms in (plain, steady)]
    before, after = (np.mean(own**2) + 1e-20 for own in errors)
    return float(rows.sum() / 2 * np.log(before / after) - HARMONICS - np.log(count))
