"""What covariates and cycles do to the steps between states, and to each state's mean."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.cycle import DAYS
from statewise.basics.words import shortened
from statewise.data.inputs import Inputs
from statewise.data.roles import Factor, names_of
from statewise.data.timing import Phase
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.reporting.charts.chart import GREY, Axis, Boxes, Chart, Line, Points, band
from statewise.reporting.decoded import Decoded
from statewise.transitions.chain import Chain
from statewise.transitions.continuous import Continuous
from statewise.transitions.logit import Logit

_SWEEP_POINTS = 40
_RUG_MARKS = 150
_MOST_CHANGES_DRAWN = 8
_MOST_RESPONSES = 2
_DASHES = ((), (6, 3), (2, 3), (9, 3, 2, 3))
# By a cycle's days: the axis, its length, and its beginning in days after 1 January 1970, which was a Thursday.
_CALENDARS = {
    DAYS["D"]: ("hour of the day", 24.0, 0),
    DAYS["W"]: ("days since Monday began", 7.0, 4),
    DAYS["Y"]: ("day of the year", 365.0, 0),
}


class Sweep(NamedTuple):
    """One covariate over the range of its data, with the others at their means."""

    axis: Axis
    x: Floats
    settings: Floats  # (points, covariates)
    seen: Floats  # quantiles of the data

    @classmethod
    def of(cls, factor: Factor | Phase, factors: Sequence[Factor | Phase], design: Floats, means: Floats) -> Sweep:
        """The sweep of one of ``factors``, whose columns in the data are ``design``."""
        own = [names_of(factors).index(name) for name in factor.names]
        seen = np.empty(0)
        if isinstance(factor, Phase):
            plain = f"place in {factor.cycle.in_words}", factor.period, 0
            title, length, origin = _CALENDARS.get(factor.cycle.days or 0, plain)
            x = np.linspace(0, length, 2 * _SWEEP_POINTS)
            axis = Axis(title, 0, length)
            values = factor.at(origin + x / length * factor.period)
        elif factor.levels is None:
            seen = np.nanquantile(design[:, own], np.linspace(0, 1, _RUG_MARKS), method="nearest")
            x = np.linspace(seen[0], seen[-1], _SWEEP_POINTS)
            axis = Axis.around(factor.column, x, margin=0.01)
            values = x[:, None]
        else:
            x = np.arange(float(len(factor.levels)))
            values = np.eye(len(factor.levels))[:, 1:]
            axis = Axis(factor.column, -0.5, len(x) - 0.5, ticks=list(zip(x, map(str, factor.levels), strict=True)))
        settings = np.tile(means, (len(x), 1))
        settings[:, own] = values
        return cls(axis, x, settings, seen)

    def marked(self, chart: Chart) -> Chart:
        """The chart with ticks along its foot, where the data lies."""
        if len(self.seen):
            heights = [chart.y.low, chart.y.low + 0.05 * (chart.y.high - chart.y.low), np.nan]
            chart.add(Line(self.seen.repeat(3), np.tile(heights, len(self.seen)), GREY, width=0.8))
        return chart

    def add(self, chart: Chart, curves: Floats, colour: str, name: str | None, dashes: tuple[float, ...] = ()) -> None:
        """Draw the first of ``curves``, the estimate, in a 95% band of the others. Levels of text get points."""
        x = self.x
        is_text = self.axis.ticks is not None
        if len(curves) > 1:
            lower, upper = np.quantile(curves[1:], [0.025, 0.975], axis=0)
            area = Boxes(x - 0.05, x + 0.05, lower, upper, colour, opacity=0.3)
            chart.marks.insert(0, area if is_text else band(x, lower, upper)._replace(colour=colour, opacity=0.16))
        chart.add(Line(x, curves[0], colour, width=1 if is_text else 2, dashes=dashes), name)
        if is_text:
            chart.add(Points(x, curves[0], colour, size=8))


def transition_effects(decoded: Decoded, factor: Factor | Phase) -> Chart:
    """A chart of the chance of each change of state, over the range of a covariate."""
    sweep, chains, features = _transition_sweep(decoded, factor)
    steps = np.array([[chain.one_step(row) for row in features] for chain in chains])
    count = len(decoded.names)
    names = [shortened(name, 12) for name in decoded.names]
    episodes = decoded.episodes
    change = np.ptp(steps[0], axis=0) * ~np.eye(count, dtype=bool)
    largest = np.argsort(-change, axis=None)[:_MOST_CHANGES_DRAWN]
    pairs = sorted(divmod(int(n), count) for n in largest if change.flat[n] > 0)
    top = 1.08 * max((np.quantile(steps[:, :, a, b], 0.975, axis=0).max() for a, b in pairs), default=1)
    remark = f"the {len(pairs)} that the covariate moves most" if len(pairs) < np.count_nonzero(change) else ""
    chart = Chart(sweep.axis, Axis("chance of a transition", -0.07 * top, top, "percent"), [], remark=remark)
    taken = (count * episodes.states[:-1] + episodes.states[1:])[np.diff(episodes.sequences) == 0]
    for n, (source, target) in enumerate(pairs):
        dashes = _DASHES[sum(earlier == source for earlier, _ in pairs[:n]) % len(_DASHES)]
        name = f"{names[source]} → {names[target]} ({np.count_nonzero(taken == count * source + target):,} seen)"
        sweep.add(chart, steps[:, :, source, target], decoded.colours[source], name, dashes)
    return sweep.marked(chart)


def share_effects(decoded: Decoded, factor: Factor | Phase) -> Chart:
    """Each state's long-run share, if the covariate stayed at one value."""
    sweep, chains, features = _transition_sweep(decoded, factor)
    shares = np.array([[chain.state_shares(row) for row in features] for chain in chains])
    return _by_state(decoded, sweep, Axis("long-run share", -0.07, 1.03, "percent"), shares)


def responses(decoded: Decoded, factor: Factor | Phase) -> Iterator[Chart]:
    """Each state's mean, or its chance of the last symbol, in the first columns on which the covariate acts."""
    model = decoded.model
    inputs = decoded.applied.inputs
    sweep = Sweep.of(factor, model.schema.roles.means_on, inputs.mean_covariates, np.nanmean(inputs.mean_covariates, 0))
    count = len(sweep.x)
    medians = np.nanquantile(inputs.values, 0.5, axis=0, method="lower")
    rows = Inputs.plain(np.full((count, len(medians)), np.nan), np.tile(medians, (count, model.emission.lag, 1)))
    rows = rows._replace(mean_covariates=sweep.settings, known_values=model.emission.typical_known_values(count))
    acted_on = (c for c, own in enumerate(model.emission.domains) if not own.circular)
    acted_on = (c for c in acted_on if np.ptp(_response(model.emission, rows, c), axis=0).any())
    for column in islice(acted_on, _MOST_RESPONSES):
        curves = np.array([_response(emission, rows, column) for _, emission in decoded.plausible])
        name = model.columns[column]
        symbols = model.emission.domains[column].alphabet
        if symbols:
            y = Axis(f"chance that {name} is {symbols[-1]}", -0.07, 1.03, "percent")
        else:
            y = Axis.around(f"mean of {name}", np.quantile(curves, [0.025, 0.975], axis=0), margin=0.08)
        yield _by_state(decoded, sweep, y, curves)


def _response(emission: Emission, rows: Inputs, column: int) -> Floats:
    """The column's mean, or the chance of its last symbol, as (rows, states)."""
    symbols = emission.domains[column].alphabet
    if not symbols:
        return np.transpose(
            [emission.mean(np.full(rows.n_rows, s), rows)[:, column].real for s in range(len(emission))]
        )
    values = np.where(np.arange(emission.n_columns) == column, len(symbols) - 2, rows.values)
    return np.transpose([1 - emission.cdf(s, rows.with_values(values))[:, column] for s in range(len(emission))])


def _by_state(decoded: Decoded, sweep: Sweep, y: Axis, curves: Floats) -> Chart:
    """A chart with a curve for each state, from ``curves`` of (plausible models, points, states)."""
    chart = Chart(sweep.axis, y, [])
    for state, (title, colour) in enumerate(zip(decoded.titles, decoded.colours, strict=True)):
        sweep.add(chart, curves[:, :, state], colour, title)
    return sweep.marked(chart)


def _transition_sweep(decoded: Decoded, factor: Factor | Phase) -> tuple[Sweep, list[Chain], Floats]:
    """The sweep of a covariate of the transitions, the plausible chains, and their features along the sweep."""
    chain = decoded.model.chain.stepping
    design = decoded.applied.inputs.transition_covariates
    if not isinstance(chain, Logit | Continuous):
        raise InputError("A model of one state has no transitions for a covariate to act on.")
    means = (chain.covariates.regressors if isinstance(chain, Logit) else chain.regressors).centres
    sweep = Sweep.of(factor, decoded.model.schema.roles.transitions_on, design, means)
    features = chain.features(Inputs.plain(sweep.settings)._replace(transition_covariates=sweep.settings))
    return sweep, [own.stepping for own, _ in decoded.plausible], features
