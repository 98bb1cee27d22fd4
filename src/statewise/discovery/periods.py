"""The periods that are worth trying as cycles."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise.basics.cycle import NAMED, Cycle
from statewise.data.rhythm import FEWEST_CYCLES, MOST_ROWS, without_trend
from statewise.data.sequences import Sequences
from statewise.data.timing import typical_step

FEWEST_SPECTRUM_ROWS = 30  # with fewer, a spectrum has too few frequencies to show its background
ZERO_PADDING = 16  # of a spectrum, so that the frequency is right to a small part of one cycle
BACKGROUND_WIDTH = 41  # frequencies, whose median is the background of a spectrum, to within a quarter
MOST_SPECTRA = 12  # columns whose spectra are taken, which bounds the work
ROUNDING_SLIP = 0.15  # of a cycle over the whole sequence, that rounding a period to whole rows may cost; a convention


def periods_in(data: Sequences, beyond_chance: float) -> list[str]:
    """Days, weeks and years that show in dated rows, and the strongest other period of the longest sequence.

    ``beyond_chance`` is the logarithm of the odds against finding one in noise.
    """
    step = typical_step(data)
    named = _named_periods(data, step)
    if data.uneven:  # which has no spectrum
        span = np.ptp(data.clock) / step if data.clock is not None else 0
        return [name for name, rows in named.items() if 2 <= rows <= span / FEWEST_CYCLES]
    count = min(int(data.lengths.max()), MOST_ROWS)
    if count < FEWEST_SPECTRUM_ROWS:
        return []
    first = data.offsets[data.lengths.argmax()]
    spectrum = _Spectrum(data.values[first : first + count], beyond_chance)
    found = [name for name, rows in named.items() if spectrum.shows(rows)]
    period = spectrum.strongest_period()
    if period is None or any(_is_harmonic(period, named[name], count) for name in found):
        return found
    if abs(1 / period - 1 / round(period)) < ROUNDING_SLIP / count:
        period = round(period)
    return [*found, _spelled(period, step, data)]


def _named_periods(data: Sequences, step: float) -> dict[str, float]:
    """The rows in a day, a week and a year, if the rows have dates."""
    if not data.dated or data.clock is None:
        return {}
    return {name: (Cycle(name).days or 0) / step for name in NAMED}


def _is_harmonic(period: float, longer: float, n_rows: int) -> bool:
    """Whether a period goes a whole number of times into the longer one, as far as so many rows can tell."""
    return abs(longer / period - round(longer / period)) < longer / n_rows


def _spelled(period: float, step: float, data: Sequences) -> str:
    """A period of so many rows as `Cycle` takes it: in days, in the units of the time column, or in rows."""
    if data.clock is not None and data.dated:
        return f"{period * step:.7g}D"
    if data.clock is not None and data.time_column:
        return f"{period * step:.7g}"
    return f"{period:.7g}"


class _Spectrum:
    """The spectrum of the column with the most striking peak. Periods are in rows."""

    def __init__(self, values: Floats, beyond_chance: float) -> None:
        self.n_rows = len(values)
        spectra = [_power_and_ratios(column) for column in values.T[:MOST_SPECTRA]]
        self.power, ratios = max(spectra, key=lambda pair: pair[1].max())
        self.surprise = ratios - np.log(self.n_rows) - beyond_chance  # positive where noise would not reach

    def shows(self, period: float) -> bool:
        if not 1.9 < period <= self.n_rows / FEWEST_CYCLES:
            return False
        frequency = min(round(ZERO_PADDING * self.n_rows / period), len(self.power) - 1)
        return bool(self.surprise[frequency] > 0)

    def strongest_period(self) -> float | None:
        """The period of the highest peak, or the longer one of which that is a harmonic. None if there is no peak."""
        if not self.surprise.max() > 0:
            return None
        peak = int(np.where(self.surprise > 0, self.power, 0).argmax())
        period = ZERO_PADDING * self.n_rows / _summit(self.power, peak)
        for multiple in (3, 2):
            if self.shows(multiple * period):
                return multiple * period
        return period


def _summit(power: Floats, peak: int) -> float:
    """The top of a parabola through a peak. With a period that is slightly off, states would patch its phase."""
    if not 0 < peak < len(power) - 1:
        return peak
    before, top, after = power[peak - 1 : peak + 2]
    if top <= max(before, after):
        return peak
    return float(peak + (after - before) / (2 * (2 * top - before - after)))


def _power_and_ratios(values: Floats) -> tuple[np.ndarray, Floats]:
    """The power at each frequency, without wild values, and that in units of its background."""
    tamed = np.clip(values, *pd.Series(values).quantile([0.02, 0.98]))
    power = abs(np.fft.rfft(without_trend(tamed), ZERO_PADDING * len(values))) ** 2
    # A strong period leaks into the frequencies between the usual ones, so the background takes those in too.
    medians = [
        pd.Series(power[first::ZERO_PADDING]).rolling(BACKGROUND_WIDTH, min_periods=1, center=True).median()
        for first in (0, ZERO_PADDING // 2)
    ]
    background = pd.concat(medians, axis=1).max(axis=1) / np.log(2)
    ratios = power / np.maximum(background.to_numpy().repeat(ZERO_PADDING)[: len(power)], 1e-9 * power.max() + 1e-300)
    return power, ratios * (np.arange(len(power)) >= ZERO_PADDING * FEWEST_CYCLES)  # slower waves repeat too seldom
