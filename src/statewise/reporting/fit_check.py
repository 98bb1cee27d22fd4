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

CHANCE = 2e-4  # that a right model puts one point or bar beyond one side of its band
LEAST_AUTOCORRELATION = 0.1  # smaller flaws do not matter, however many rows prove them
LEAST_GAP = 0.1  # between a quantile and the normal one, and as much again per standard deviation
_MOST_LAGS = 20
_MOST_QUANTILES = 160
_FARTHEST = 3.3  # standard deviations
_TAILS = 2.0
_EDGE = 4.5  # of the histogram


class Banded(NamedTuple):
    """Values along ``x``, and the band that a right model keeps them in."""

    x: np.ndarray
    values: Floats
    lower: Floats
    upper: Floats

    @property
    def excess(self) -> Floats:
        """Above 1 outside the band."""
        return np.abs(2 * self.values - self.lower - self.upper) / (self.upper - self.lower)

    @property
    def outside(self) -> np.ndarray:
        return self.excess > 1

    @property
    def colours(self) -> np.ndarray:
        return np.where(self.outside, ALARM, ACCENT)


class Check:
    """Of one column's pseudo-residuals, in packed order."""

    def __init__(self, column: str, residuals: Floats, offsets: Integers) -> None:
        self.column, self._known = column, np.sort(residuals[~np.isnan(residuals)])
        self.count = len(self._known)
        self.mean = float(self._known.mean()) if self.count else np.nan
        self.spread = float(self._known.std()) if self.count else np.nan
        self.quantiles, self.correlations = quantiles(self._known), autocorrelations(residuals, offsets)

    @property
    def misfit(self) -> float:
        return float(np.concatenate([[0], self.quantiles.excess, self.correlations.excess]).max())

    @property
    def is_lenient(self) -> bool:
        """Whether it has so few rows that a flaw of twice the size that matters would pass."""
        return not (self.correlations.upper < 2 * LEAST_AUTOCORRELATION).any()

    @property
    def findings(self) -> list[str]:
        normal, values, _, _ = self.quantiles
        extreme = (np.abs(normal) > _TAILS) & ((values - normal) * normal > 0)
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
        chart.marks += [Line(normal, normal, INK, 0.8), Points(normal, values, self.quantiles.colours, 4)]
        return chart

    def autocorrelation_chart(self) -> Chart:
        lags, values, lower, upper = self.correlations
        reach = 1.15 * max([0.2, *np.abs(values), *np.minimum(upper, 1)])
        x, y = (
            Axis("lag", 0.5, max(1, len(lags)) + 0.5, "whole"),
            Axis(f"{self.column}: autocorrelation", -reach, reach),
        )
        chart = Chart(x, y, [])
        chart.add(band((lags[:, None] + [-0.5, 0.5]).ravel(), lower.repeat(2), upper.repeat(2)), "allowed")
        chart.add(Boxes(lags - 0.22, lags + 0.22, 0, values, self.correlations.colours))
        return chart

    def histogram_chart(self) -> Chart:
        bins = int(np.clip(2 * np.sqrt(self.count), 12, 45))
        counts, edges = np.histogram(np.clip(self._known, -_EDGE, _EDGE), bins, (-_EDGE, _EDGE))
        density, grid = counts / max(1, self.count) / np.diff(edges), np.linspace(-_EDGE, _EDGE, 120)
        y = Axis("density", 0, 1.08 * max(0.4, density.max()))
        chart = Chart(Axis(f"pseudo-residual of {self.column}", -_EDGE, _EDGE), y, [])
        chart.add(Boxes(edges[:-1], edges[1:], 0, density, GREY, 0.4), "data")
        chart.add(Line(grid, np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi)), "perfect fit")
        return chart


def advice(checks: Sequence[Check], model: Model) -> list[str]:
    """Only what answers a finding, and what the model does not have yet."""
    if not model.is_plain:  # only a plain model takes the remedies
        return []
    lag, hidden = model.emission.lag, model.emission.hidden
    numeric = any(domain.alphabet is None for domain in model.emission.domains)
    flag = "--noise-lag" if model.emission.noise_lag else "--lag"
    for_memory = [f"a lag longer than {lag} ({flag})" if lag else "a lag (--lag)"] * (hidden and numeric)
    takes_order = model.n_states > 1 and not (model.schema.roles.timed or model.emission.noise_lag)
    for_memory.append("a higher order (--order)" if takes_order else "more states")
    for_shape = [] if model.emission.noise_lag else ["another family (--emission)"]
    if not outlier_share(model.emission):
        for_shape.append("a rare wide component (--outliers)")
    remedies = {
        "The autocorrelation": for_memory * any(check.correlations.outside.any() for check in checks),
        "The distribution's shape": for_shape * (hidden and numeric and any(c.quantiles.outside.any() for c in checks)),
    }
    return [f"{flaw} may call for {' or '.join(own)}." for flaw, own in remedies.items() if own]


def quantiles(ordered: Floats) -> Banded:
    """Sorted residuals against normal quantiles. The k-th of n uniform values has a beta distribution."""
    count, scipy = len(ordered), special()
    ranks = np.arange(1, count + 1)
    if count > _MOST_QUANTILES:
        ranks = np.unique(np.ceil(count * scipy.ndtr(np.linspace(-_FARTHEST, _FARTHEST, _MOST_QUANTILES))).astype(int))
    normal = scipy.ndtri((ranks - 0.5) / count)
    lower, upper = (scipy.ndtri(scipy.betaincinv(ranks, count + 1 - ranks, tail)) for tail in (CHANCE, 1 - CHANCE))
    least = LEAST_GAP * (1 + np.abs(normal))
    return Banded(normal, ordered[ranks - 1], np.minimum(lower, normal - least), np.maximum(upper, normal + least))


def autocorrelations(residuals: Floats, offsets: Integers) -> Banded:
    """From lag 1, with pairs within a sequence only."""
    known, age = ~np.isnan(residuals), ages(offsets)
    centred = np.where(known, residuals - (residuals[known].mean() if known.any() else 0), 0.0)
    variance, values, pairs = centred @ centred / max(1, known.sum()), [], []
    for lag in range(1, min(_MOST_LAGS, int(age.max() + 1) // 2) + 1):
        paired = (age[lag:] >= lag) & known[lag:] & known[:-lag]
        if not (count := np.count_nonzero(paired)) or variance == 0:
            break
        values.append((centred[lag:] * paired) @ centred[:-lag] / count / variance)
        pairs.append(count)
    limits = np.maximum(LEAST_AUTOCORRELATION, -special().ndtri(CHANCE) / np.sqrt(pairs))
    return Banded(np.arange(1, len(values) + 1), np.array(values), -limits, limits)
