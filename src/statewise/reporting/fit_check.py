"""The check of fit. A column has a finding exactly when a point or a bar leaves the band that its chart draws."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import ages
from statewise.emissions.combinators.outliers import outlier_share
from statewise.emissions.family import special
from statewise.model.model import Model
from statewise.reporting.charts.chart import ACCENT, ALARM, GREY, INK, Axis, Boxes, Chart, Line, Points, band

_CHANCE_BEYOND_BAND = 2e-4  # that a right model puts one point or bar beyond one side of its band
LEAST_REPORTED_AUTOCORRELATION = 0.1  # smaller flaws do not matter, however many rows prove them
LEAST_GAP = 0.1  # between a quantile and the normal one, and as much again per standard deviation
_MOST_LAGS_CHECKED = 20
_MOST_QUANTILES = 160
# These three are in standard deviations.
_FARTHEST_QUANTILE = 3.3
_TAILS_BEGIN = 2.0
_HISTOGRAM_EDGE = 4.5


class Banded(NamedTuple):
    """Values along ``x``, and the band that a right model keeps them in."""

    x: np.ndarray
    values: Floats
    lower: Floats
    upper: Floats

    @property
    def excess(self) -> Floats:
        """Each value's distance from the middle of the band, on a scale where its edge is 1."""
        return np.abs(2 * self.values - self.lower - self.upper) / (self.upper - self.lower)

    @property
    def outside(self) -> np.ndarray:
        return self.excess > 1

    @property
    def colours(self) -> np.ndarray:
        return np.where(self.outside, ALARM, ACCENT)


class Check:
    """Whether one column's pseudo-residuals are standard normal and independent. They come in packed order."""

    def __init__(self, column: str, residuals: Floats, offsets: Integers) -> None:
        self.column = column
        self._known = np.sort(residuals[~np.isnan(residuals)])
        self.count = len(self._known)
        self.mean = float(self._known.mean()) if self.count else np.nan
        self.spread = float(self._known.std()) if self.count else np.nan
        self.quantiles = quantiles(self._known)
        self.correlations = autocorrelations(residuals, offsets)

    @property
    def misfit(self) -> float:
        """The largest excess of any quantile or autocorrelation. It is above 1 if there is a finding."""
        return float(np.concatenate([[0], self.quantiles.excess, self.correlations.excess]).max())

    @property
    def is_lenient(self) -> bool:
        """Whether it has so few rows that a flaw of twice the size that matters would pass."""
        return not (self.correlations.upper < 2 * LEAST_REPORTED_AUTOCORRELATION).any()

    @property
    def findings(self) -> list[str]:
        normal, values, _, _ = self.quantiles
        extreme = (np.abs(normal) > _TAILS_BEGIN) & ((values - normal) * normal > 0)
        found = {
            "extreme values are too common": (self.quantiles.outside & extreme).any(),
            "the distribution has another shape": (self.quantiles.outside & ~extreme).any(),
            "autocorrelation remains": self.correlations.outside.any(),
        }
        return [text for text, present in found.items() if present]

    def qq_chart(self) -> Chart:
        normal, values, lower, upper = self.quantiles
        y = Axis.around(f"{self.column}: residual", np.concatenate([values, lower, upper]), margin=0.04)
        chart = Chart(Axis.around("normal quantile", normal, margin=0.03), y, [])
        chart.add(band(normal, lower, upper), "allowed")
        chart.marks += [Line(normal, normal, INK, width=0.8), Points(normal, values, self.quantiles.colours, size=4)]
        return chart

    def autocorrelation_chart(self) -> Chart:
        lags, values, lower, upper = self.correlations
        reach = 1.15 * max([0.2, *np.abs(values), *np.minimum(upper, 1)])
        x = Axis("lag", 0.5, max(1, len(lags)) + 0.5, "whole")
        y = Axis(f"{self.column}: autocorrelation", -reach, reach)
        chart = Chart(x, y, [])
        chart.add(band((lags[:, None] + [-0.5, 0.5]).ravel(), lower.repeat(2), upper.repeat(2)), "allowed")
        chart.add(Boxes(lags - 0.22, lags + 0.22, 0, values, self.correlations.colours))
        return chart

    def histogram_chart(self) -> Chart:
        bins = int(np.clip(2 * np.sqrt(self.count), 12, 45))
        counts, edges = np.histogram(
            np.clip(self._known, -_HISTOGRAM_EDGE, _HISTOGRAM_EDGE), bins, (-_HISTOGRAM_EDGE, _HISTOGRAM_EDGE)
        )
        density = counts / max(1, self.count) / np.diff(edges)
        grid = np.linspace(-_HISTOGRAM_EDGE, _HISTOGRAM_EDGE, 120)
        y = Axis("density", 0, 1.08 * max(0.4, density.max()))
        chart = Chart(Axis(f"pseudo-residual of {self.column}", -_HISTOGRAM_EDGE, _HISTOGRAM_EDGE), y, [])
        chart.add(Boxes(edges[:-1], edges[1:], 0, density, GREY, opacity=0.4), "data")
        chart.add(Line(grid, np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi)), "perfect fit")
        return chart


def advice(checks: Sequence[Check], model: Model) -> list[str]:
    """A sentence for each kind of finding, with the remedies that the model does not have yet."""
    if not model.is_plain:  # only a plain model takes the remedies
        return []
    emits_numbers = model.emission.hidden and any(domain.alphabet is None for domain in model.emission.domains)
    remedies = {}
    if any(check.correlations.outside.any() for check in checks):
        remedies["The autocorrelation"] = _remedies_for_memory(model, emits_numbers)
    if emits_numbers and any(check.quantiles.outside.any() for check in checks):
        remedies["The distribution's shape"] = _remedies_for_shape(model)
    return [f"{flaw} may call for {' or '.join(options)}." for flaw, options in remedies.items() if options]


def _remedies_for_memory(model: Model, emits_numbers: bool) -> list[str]:
    emission = model.emission
    remedies = []
    if emits_numbers:
        flag = "--noise-lag" if emission.noise_lag else "--lag"
        remedies.append(f"a lag longer than {emission.lag} ({flag})" if emission.lag else "a lag (--lag)")
    takes_order = model.n_states > 1 and not (model.schema.roles.timed or emission.noise_lag)
    remedies.append("a higher order (--order)" if takes_order else "more states")
    return remedies


def _remedies_for_shape(model: Model) -> list[str]:
    remedies = []
    if not model.emission.noise_lag:
        remedies.append("another family (--emission)")
    if not outlier_share(model.emission):
        remedies.append("a rare wide component (--outliers)")
    return remedies


def quantiles(ordered: Floats) -> Banded:
    """Sorted residuals against normal quantiles. The k-th of n uniform values has a beta distribution."""
    count = len(ordered)
    scipy = special()
    ranks = np.arange(1, count + 1)
    if count > _MOST_QUANTILES:
        grid = np.linspace(-_FARTHEST_QUANTILE, _FARTHEST_QUANTILE, _MOST_QUANTILES)
        ranks = np.unique(np.ceil(count * scipy.ndtr(grid)).astype(int))
    normal = scipy.ndtri((ranks - 0.5) / count)
    lower = scipy.ndtri(scipy.betaincinv(ranks, count + 1 - ranks, _CHANCE_BEYOND_BAND))
    upper = scipy.ndtri(scipy.betaincinv(ranks, count + 1 - ranks, 1 - _CHANCE_BEYOND_BAND))
    least = LEAST_GAP * (1 + np.abs(normal))
    return Banded(normal, ordered[ranks - 1], np.minimum(lower, normal - least), np.maximum(upper, normal + least))


def autocorrelations(residuals: Floats, offsets: Integers) -> Banded:
    """The residuals' autocorrelations from lag 1 on. Only pairs within a sequence count."""
    known = ~np.isnan(residuals)
    age = ages(offsets)
    centred = np.where(known, residuals - (residuals[known].mean() if known.any() else 0), 0.0)
    variance = centred @ centred / max(1, known.sum())
    values = []
    pairs = []
    for lag in range(1, min(_MOST_LAGS_CHECKED, int(age.max() + 1) // 2) + 1):
        paired = (age[lag:] >= lag) & known[lag:] & known[:-lag]
        count = np.count_nonzero(paired)
        if not count or variance == 0:
            break
        values.append((centred[lag:] * paired) @ centred[:-lag] / count / variance)
        pairs.append(count)
    limits = np.maximum(LEAST_REPORTED_AUTOCORRELATION, -special().ndtri(_CHANCE_BEYOND_BAND) / np.sqrt(pairs))
    return Banded(np.arange(1, len(values) + 1), np.array(values), -limits, limits)
