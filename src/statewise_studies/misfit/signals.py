"""Generators of what instruments and loggers do to plain levels, and of signals that have no regimes at all.

Unless a generator says otherwise, there are two levels, four standard deviations of the noise apart.
"""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise_studies.misfit.kinds import Misfit, Random, autoregression

LEVEL_GAP = 4.0


def _visits(levels: int, rows: int, rng: Random, shortest: int = 60, longest: int = 180) -> Integers:
    """Each row's level. Every visit is to another level than the last."""
    steps = rng.integers(1, levels, rows // shortest + 1)
    return (steps.cumsum() % levels).repeat(rng.integers(shortest, longest, len(steps)))[:rows]


def _two_levels(rows: int, rng: Random) -> Floats:
    return rng.normal(LEVEL_GAP * _visits(2, rows, rng))


def _moving_average(values: Floats, width: int) -> Floats:
    """The means of ``width`` neighbouring rows, of which there are ``width - 1`` fewer than rows."""
    return np.convolve(values, np.full(width, 1 / width), "valid")


def _outages(rows: int, rng: Random) -> Integers:
    """The rows that a logger kept, the first among them. It lost about a fifth, in stretches of 10 to 40."""
    is_kept = np.ones(rows, bool)
    for first in rng.integers(1, rows, rows // 110):
        is_kept[first : first + rng.integers(10, 41)] = False
    return np.flatnonzero(is_kept)


def coloured_noise(rows: int, rng: Random) -> list[Floats]:
    """Three levels, seven standard deviations apart, under autoregressive noise."""
    return [5.0 * _visits(3, rows, rng) + autoregression(0.7, rng.normal(0, 0.5, rows))]


def drifting_baseline(rows: int, rng: Random) -> list[Floats]:
    """The baseline rises and swings by more than the levels differ."""
    time = np.linspace(0, 1, rows)
    swing = np.sin(2 * np.pi * (rng.uniform(1, 2) * time + rng.random()))
    return [_two_levels(rows, rng) + LEVEL_GAP * (2 * time + swing)]


def spikes(rows: int, rng: Random) -> list[Floats]:
    """Five long stretches of three regimes in two columns of coloured noise, with three spikes in the first."""
    regimes = np.array([0, 1, 2, 0, 1])[np.arange(rows) * 5 // rows]
    first = np.array([0, 2, 4])[regimes] + autoregression(0.6, rng.normal(size=rows))
    second = np.array([1, 0, 1.5])[regimes] + autoregression(0.3, rng.normal(size=rows))
    first[rng.choice(rows, 3, replace=False)] += 30
    return [np.column_stack([first, second])]


def idle_column(rows: int, rng: Random) -> list[Floats]:
    """Three levels, beside a column of noise alone."""
    return [np.column_stack([rng.normal(LEVEL_GAP * _visits(3, rows, rng)), rng.normal(size=rows)])]


def held_values(rows: int, rng: Random) -> list[Floats]:
    """The logger writes four rows for each reading of the sensor."""
    readings = rng.normal(LEVEL_GAP * _visits(2, rows // 4 + 1, rng, shortest=15, longest=45))
    return [readings.repeat(4)[:rows]]


def carried_stretches(rows: int, rng: Random) -> list[Floats]:
    """Each outage is filled with the last reading before it."""
    kept = _outages(rows, rng)
    return [_two_levels(rows, rng)[kept].repeat(np.diff(kept, append=rows))]


def interpolated_stretches(rows: int, rng: Random) -> list[Floats]:
    """Each outage is filled with a straight line."""
    kept = _outages(rows, rng)
    return [np.interp(np.arange(rows), kept, _two_levels(rows, rng)[kept])]


def ramps(rows: int, rng: Random) -> list[Floats]:
    """A switch takes 15 rows, and the levels are ten standard deviations apart."""
    return [rng.normal(10 * _moving_average(_visits(2, rows + 14, rng).astype(float), 15))]


def averaged(rows: int, rng: Random) -> list[Floats]:
    """A moving average of 25 rows smooths the switches and the noise alike."""
    return [_moving_average(_two_levels(rows + 24, rng), 25)]


def noisy_walk(rows: int, rng: Random) -> list[Floats]:
    """A random walk under noise, with no regimes."""
    return [rng.normal(rng.normal(0, 0.1, rows).cumsum())]


def pink_noise(rows: int, rng: Random) -> list[Floats]:
    """1/f noise. It is the start of a longer signal, so that its ends do not meet."""
    frequencies = np.fft.rfftfreq(4 * rows)[1:]
    amplitudes = (rng.normal(size=len(frequencies)) + 1j * rng.normal(size=len(frequencies))) / np.sqrt(frequencies)
    return [np.fft.irfft(np.append(0, amplitudes))[:rows]]


def trend_in_counts(rows: int, rng: Random) -> list[Floats]:
    """Poisson counts whose rate rises steadily, with no regimes."""
    return [rng.poisson(np.linspace(1, 9, rows)).astype(float)]


SIGNALS = {
    draw.__name__: Misfit(regimes, draw)
    for regimes, draws in (
        (3, (coloured_noise, spikes, idle_column)),
        (2, (drifting_baseline, held_values, carried_stretches, interpolated_stretches, ramps, averaged)),
        (1, (noisy_walk, pink_noise, trend_in_counts)),
    )
    for draw in draws
}
