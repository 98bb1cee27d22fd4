"""Each state's distribution, over the histogram of a column."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from statewise.basics.arrays import Floats
from statewise.data.domains import RADIANS
from statewise.parameters.links import wrapped
from statewise.reporting.charts.chart import GREY, INK, Axis, Boxes, Chart, Label, Line, Polygon
from statewise.reporting.decoded import Decoded

_CURVE_STEPS_PER_BIN = 4
_ROWS_AVERAGED = 400
_USUAL_BINS = 50
_BINS_PER_STATE = 6
_MOST_BINS = 200
_MOST_SYMBOL_BARS = 12
_SKEWED = 12  # a 99th percentile of this many medians calls for a logarithmic axis
_SECTORS = 24
_STEPS_PER_SECTOR = 5
_DATA_OPACITY = 0.4


def density_chart(decoded: Decoded, column: int) -> Chart:
    """A column's histogram, under each state's distribution.

    Each state is weighted by its share of the rows, so together they should match the histogram.
    """
    domain = decoded.model.emission.domains[column]
    values = decoded.data.values[:, column]
    values = values[~np.isnan(values)]
    title = decoded.data.columns[column]
    continuous = values[~np.isin(values, domain.masses)]
    if not len(continuous):
        return Chart(Axis(title, 0, 1), Axis(title, 0, 1, "none"), [], remark="no values to draw")
    if domain.alphabet is not None:
        return _symbols(decoded, column, values)
    if domain.circular:
        return _rose(decoded, column, wrapped(values * RADIANS / domain.turn), domain.turn)
    return _histogram(decoded, column, values, continuous)


def _histogram(decoded: Decoded, column: int, values: Floats, continuous: Floats) -> Chart:
    """The chart of a column of numbers. Its bars hold the ``continuous`` values, those on no point mass."""
    domain = decoded.model.emission.domains[column]
    title = decoded.data.columns[column]
    logarithmic = domain.support == "positive" and np.quantile(continuous, 0.99) > _SKEWED * np.median(continuous)
    places = np.log10(continuous) if logarithmic else continuous
    edges = _edges(places, domain.discrete, decoded.model.n_states)
    steps = 1 if domain.discrete or _moves(decoded) else _CURVE_STEPS_PER_BIN
    grid = np.linspace(edges[0], edges[-1], steps * (len(edges) - 1) + 1)
    heights = np.histogram(places, len(edges) - 1, (edges[0], edges[-1]))[0] / len(values)
    by_state = np.diff(_cumulative(decoded, column, 10**grid if logarithmic else grid)) * steps
    top = 1.08 * max(heights.max(), min(by_state.sum(axis=0).max(), 1.6 * heights.max()))
    x = Axis(title, edges[0], edges[-1], "whole" if domain.discrete else "number")
    if logarithmic:
        powers = range(int(np.ceil(x.low)), int(np.floor(x.high)) + 1)
        x = x._replace(title=f"{title}, on a log scale", ticks=[(n, f"{10.0**n:g}") for n in powers])
    remarks = [f"{np.mean(values == end):.1%} are exactly {end:g}" for end in domain.masses]
    beyond = len(continuous) - round(heights.sum() * len(values))
    if beyond:
        remarks.append(f"{beyond:,} beyond the axis")
    chart = Chart(x, Axis("share of rows", 0, top, "percent"), [], remark="; ".join(remarks))
    chart.add(Boxes(edges[:-1], edges[1:], 0, heights, GREY, _DATA_OPACITY), "data")
    centres = (grid[1:] + grid[:-1]) / 2
    return _with_curves(chart, decoded, [(centres, curve) for curve in (*by_state, by_state.sum(axis=0))])


def _edges(values: Floats, whole: bool, n_states: int) -> Floats:
    """The edges of the bins, which leave out far values. For ``whole`` numbers they lie halfway between two."""
    least, low, high, most = np.quantile(values, [0, 0.005, 0.995, 1], method="closest_observation")
    if high > low:
        least, most = max(least, low - (high - low) / 3), min(most, high + (high - low) / 3)
    count = int(np.clip(1.6 * np.sqrt(len(values)), 10, np.clip(_BINS_PER_STATE * n_states, _USUAL_BINS, _MOST_BINS)))
    if whole:
        width = np.ceil((most - np.floor(least) + 1) / count)
        return np.floor(least) - 0.5 + width * np.arange(np.ceil((most - np.floor(least) + 1) / width) + 1)
    return np.histogram_bin_edges([least, most], count)


def _moves(decoded: Decoded) -> bool:
    """Whether a state's distribution changes with the past, with covariates, with the sequence or with a baseline."""
    if decoded.model.has_baseline:
        return True
    inputs = decoded.applied.inputs
    return bool(inputs.past.size or inputs.mean_covariates.size or not np.isnan(inputs.groups).all())


def _cumulative(decoded: Decoded, column: int, grid: Floats) -> Floats:
    """The share of all rows that the model puts in each state and at or below each value, as (states, grid).

    A distribution that moves is averaged over the state's own rows.
    """
    emission = decoded.applied.emission
    inputs = decoded.applied.inputs_in_hindsight
    posteriors = decoded.applied.posteriors
    known = ~np.isnan(inputs.values[:, column])
    count = _ROWS_AVERAGED if _moves(decoded) else 1
    out = np.zeros((decoded.model.n_states, len(grid)))
    for index, state in enumerate(decoded.applied.emission_states):
        weights = np.cumsum(posteriors[:, index] * known)
        rows = inputs.take(np.searchsorted(weights, (np.arange(count) + 0.5) / count * weights[-1]).repeat(len(grid)))
        rows.values[:] = np.nan
        rows.values[:, column] = np.tile(grid, count)
        below = emission.cdf(index, rows)[:, column].reshape(count, -1)
        out[state] += np.nan_to_num(below).mean(axis=0) * weights[-1] / known.sum()
    return out


def _with_curves(chart: Chart, decoded: Decoded, curves: list[tuple[Floats, Floats]]) -> Chart:
    """The chart with the ``curves`` added, of which there is one per state, and then their sum."""
    for title, colour, curve in zip(decoded.titles, decoded.colours, curves, strict=False):
        chart.add(Line(*curve, colour, width=2), title)
    if len(decoded.names) > 1:
        chart.add(Line(*curves[-1], INK, width=1.2, dashes=(4, 3)), f"all {decoded.noun}s")
    return chart


def _symbols(decoded: Decoded, column: int, values: Floats) -> Chart:
    """Two bars for each common symbol: its share of the data, and the states' expected shares stacked."""
    alphabet = decoded.model.emission.domains[column].alphabet or ()
    shares = np.bincount(values.astype(np.int64), minlength=len(alphabet)) / len(values)
    by_state = np.diff(_cumulative(decoded, column, np.arange(-1.0, len(alphabet))))
    # Each state's commonest symbols are kept, or a rare state would look empty.
    ranks = np.argsort(np.argsort(-by_state, axis=1, kind="stable"), axis=1).min(axis=0)
    shown = np.sort(np.lexsort([-shares, ranks])[:_MOST_SYMBOL_BARS])
    by_state = by_state[:, shown]
    places = -np.arange(len(shown))  # downwards, where each symbol has room for its name
    ends = by_state.cumsum(axis=0)
    ticks = [(float(place), str(alphabet[symbol])) for place, symbol in zip(places, shown, strict=True)]
    chart = Chart(
        Axis("share of rows", 0, 1.08 * max(shares[shown].max(), ends.max()), "percent"),
        Axis(decoded.data.columns[column], places[-1] - 0.6, 0.6, ticks=ticks),
        [],
    )
    if len(shown) < len(alphabet):
        chart.remark = f"{len(shown)} of {len(alphabet):,} symbols, with the commonest of each {decoded.noun}"
    chart.add(Boxes(0, shares[shown], places + 0.02, places + 0.38, GREY, _DATA_OPACITY), "data")
    for title, colour, width, end in zip(decoded.titles, decoded.colours, by_state, ends, strict=True):
        chart.add(Boxes(end - width, end, places - 0.38, places - 0.02, colour), title)
    return chart


def _rose(decoded: Decoded, column: int, angles: Floats, turn: float) -> Chart:
    """A rose diagram, with area in proportion to probability. Zero points right, and angles grow anticlockwise."""
    grid = np.linspace(-np.pi, np.pi, _STEPS_PER_SECTOR * _SECTORS + 1)
    heights = np.histogram(angles, _SECTORS, (-np.pi, np.pi))[0] / len(angles)
    by_state = np.maximum(np.diff(_cumulative(decoded, column, grid * turn / RADIANS)), 0) * _STEPS_PER_SECTOR
    top = max(heights.max(), by_state.sum(axis=0).max())

    def outline(shares: Floats, at: Floats) -> tuple[Floats, Floats]:
        radii = np.sqrt(np.append(shares, shares[0]) / top)
        closed = np.append(at, at[0])
        return radii * np.cos(closed), radii * np.sin(closed)

    unit, up, back = ("radians", "π/2", "π") if turn == RADIANS else ("degrees", "90", "180")
    title = f"{decoded.data.columns[column]}, in {unit}"
    chart = Chart(
        Axis(title, -1.25, 1.25, "none"), Axis("share of rows, as area", -1.25, 1.25, "none"), [], square=True
    )
    chart.add(Line(*outline(np.full(len(grid), top), grid), GREY, width=0.6))
    arcs = sliding_window_view(grid, _STEPS_PER_SECTOR + 1)[::_STEPS_PER_SECTOR].ravel()
    chart.add(Polygon(*outline(heights.repeat(_STEPS_PER_SECTOR + 1), arcs), GREY, _DATA_OPACITY), "data")
    chart.marks += [Label(1.14, 0, "0"), Label(0, 1.12, up), Label(-1.17, 0, f"±{back}"), Label(0, -1.12, f"-{up}")]
    centres = (grid[1:] + grid[:-1]) / 2
    return _with_curves(chart, decoded, [outline(curve, centres) for curve in (*by_state, by_state.sum(axis=0))])
