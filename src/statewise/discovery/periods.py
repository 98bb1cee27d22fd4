"""The periods that are worth trying as cycles."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise.basics.cycle import NAMED, Cycle
from statewise.data.rhythm import FEWEST_CYCLES, MOST_ROWS, without_trend
from statewise.data.sequences import Sequences
from statewise.data.timing import typical_step

SHORTEST = 30  # rows; with fewer, a spectrum has too few frequencies to show its background
PADDING = 16  # of a spectrum, so that the frequency is right to a small part of one cycle
NEIGHBOURS = 41  # frequencies, whose median is the background of a spectrum, to within a quarter
MOST_COLUMNS = 12  # whose spectra are taken, which bounds the work


def periods_in(data: Sequences, beyond_chance: float) -> list[str]:
    """Days, weeks and years that show in dated rows, and the strongest other period of the longest sequence.

    ``beyond_chance`` is the logarithm of the odds against finding one in noise.
    """
    first = data.offsets[data.lengths.argmax()]
    count, step = min(int(data.lengths.max()), MOST_ROWS), typical_step(data)
    named = {name: (Cycle(name).days or 0) / step for name in (NAMED if data.dated and data.clock is not None else ())}
    if data.uneven:  # which has no spectrum
        span = np.ptp(data.clock) / step if data.clock is not None else 0
        return [name for name, rows in named.items() if 2 <= rows <= span / FEWEST_CYCLES]
    if count < SHORTEST:
        return []
    spectra = [_spectrum(values) for values in data.values[first : first + count].T[:MOST_COLUMNS]]
    power, surprise = max(spectra, key=lambda pair: pair[1].max())
    surprise = surprise - np.log(count) - beyond_chance

    def shows(rows: float) -> bool:
        return 1.9 < rows <= count / FEWEST_CYCLES and surprise[min(round(PADDING * count / rows), len(power) - 1)] > 0

    found = [name for name, rows in named.items() if shows(rows)]
    if not surprise.max() > 0:
        return found
    strongest = PADDING * count / _summit(power, int(np.where(surprise > 0, power, 0).argmax()))
    rows = max(n * strongest for n in (1, 2, 3) if n == 1 or shows(n * strongest))  # it may be a harmonic
    if any(abs(named[name] / rows - round(named[name] / rows)) < named[name] / count for name in found):
        return found
    rows = round(rows) if abs(1 / rows - 1 / round(rows)) < 0.15 / count else rows
    is_clocked = data.clock is not None and (data.dated or data.time_column)
    return [*found, f"{rows * step:.7g}" + "D" * data.dated if is_clocked else f"{rows:.7g}"]


def _summit(power: Floats, peak: int) -> float:
    """The top of a parabola through a peak. With a period that is slightly off, states would patch its phase."""
    if not 0 < peak < len(power) - 1:
        return peak
    before, top, after = power[peak - 1 : peak + 2]
    if top <= max(before, after):
        return peak
    return float(peak + (after - before) / (2 * (2 * top - before - after)))


def _spectrum(values: Floats) -> tuple[np.ndarray, Floats]:
    """The power at each frequency, without wild values, and that in units of its background."""
    tamed = np.clip(values, *pd.Series(values).quantile([0.02, 0.98]))
    power = abs(np.fft.rfft(without_trend(tamed), PADDING * len(values))) ** 2
    # A strong period leaks into the frequencies between the usual ones, so the background takes those in too.
    medians = (pd.Series(power[first::PADDING]).rolling(NEIGHBOURS, 1, True).median() for first in (0, PADDING // 2))
    background = pd.concat(medians, axis=1).max(axis=1) / np.log(2)
    ratios = power / np.maximum(background.to_numpy().repeat(PADDING)[: len(power)], 1e-9 * power.max() + 1e-300)
    return power, ratios * (np.arange(len(power)) >= PADDING * FEWEST_CYCLES)
