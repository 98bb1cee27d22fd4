"""How long states last, and what covariates do to the steps between them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.words import shortened
from statewise.data.inputs import Inputs
from statewise.data.roles import Factor
from statewise.data.timing import Phase
from statewise.errors import InputError
from statewise.reporting.charts.chart import GREY, Axis, Chart, Line, Points
from statewise.reporting.decoded import Decoded
from statewise.transitions.continuous import Continuous
from statewise.transitions.logit import Logit

_MOST_STAYS = 6
_LONGEST_STAY = 5000
_STAY_POINTS = 30
_MOST_STEPS = 8
_MOST_IN_LEGEND = 8
_DASHES = ((), (6, 3), (2, 3), (9, 3, 2, 3))


def busiest_states(decoded: Decoded) -> list[int]:
    """Those with the most episodes, in order."""
    counts = np.bincount(decoded.episodes.states)
    return sorted(int(state) for state in np.argsort(-counts, kind="stable")[:_MOST_STAYS] if counts[state])


def stays_chart(decoded: Decoded, states: Sequence[int]) -> Chart:
    """The share of stays that last at least so long: expected as lines, and observed as points."""
    episodes, (per_row, unit) = decoded.episodes, decoded.calendar.scale
    lengths, ended = episodes.lengths, np.append(np.diff(episodes.sequences) == 0, False)
    by_state = {state: episodes.states == state for state in states}
    reach = max((np.quantile(lengths[own], 0.98) for own in by_state.values() if own.any()), default=1)
    longest = int(np.clip(reach + 2, 4, _LONGEST_STAY))
    x = per_row * np.arange(1, longest + 1)
    axis = Axis(f"stay, in {unit}s", 0, 1.03 * x[-1], "number" if per_row % 1 else "whole")
    chart = Chart(axis, Axis("stays at least this long", -0.04, 1.06, "percent"), [])
    chances = decoded.model.chain.stay_probabilities(longest)
    expected = 1 - (chances.cumsum(axis=1) - chances)
    fine, coarse = (np.arange(0, longest, 1 + longest // count) for count in (300, _STAY_POINTS))
    for state, own in by_state.items():
        colour = decoded.colours[state]
        chart.add(Line(x[fine], expected[state, fine], colour), decoded.titles[state])
        chart.add(Points(x[coarse], surviving(lengths[own], ended[own], longest)[coarse], colour, 4.5))
    chart.legend += [("expected", Line([], [], GREY)), ("observed", Points([], [], GREY))]
    return chart


def surviving(lengths: np.ndarray, ended: np.ndarray, longest: int) -> Floats:
    """Kaplan and Meier's estimate of P(stay >= 1, 2, ...). A stay that has not ``ended`` was cut off by the data."""
    finished, cut = (
        np.bincount(np.minimum(lengths[own], longest + 1), minlength=longest + 2) for own in (ended, ~ended)
    )
    reached = (finished + cut)[::-1].cumsum()[::-1]
    hazards = (finished / np.maximum(reached - cut, 1))[:longest]
    return np.where(reached[1:-1] > 0, np.cumprod(1 - hazards), np.nan)


def transition_effects(decoded: Decoded, factor: Factor | Phase) -> Chart:
    """The chance of each change of state against one covariate, with the others at their means."""
    axis, x, settings = _settings(decoded, factor)
    steps = np.array([decoded.applied.chain.stepping.one_step(row) for row in settings])
    count, names = len(decoded.names), [shortened(name, 12) for name in decoded.names]
    change = np.ptp(steps, axis=0) * ~np.eye(count, dtype=bool)
    pairs = sorted(divmod(int(n), count) for n in np.argsort(-change, axis=None)[:_MOST_STEPS] if change.flat[n] > 0)
    top = 1.08 * max((steps[:, a, b].max() for a, b in pairs), default=1)
    remark = f"the {len(pairs)} that the covariate moves most" if len(pairs) < np.count_nonzero(change) else ""
    chart = Chart(axis, Axis("chance of a change", -0.02 * top, top, "percent"), [], remark=remark)
    for n, (source, target) in enumerate(pairs):
        dashes = _DASHES[sum(earlier == source for earlier, _ in pairs[:n]) % len(_DASHES)]
        line = Line(x, steps[:, source, target], decoded.colours[source], 2, dashes)
        _add_effect(chart, line, f"{names[source]} → {names[target]}")
    return chart


def share_effects(decoded: Decoded, factor: Factor | Phase) -> Chart:
    """Each state's long-run share, if the covariate stayed at one value."""
    axis, x, settings = _settings(decoded, factor)
    shares = np.array([decoded.applied.chain.stepping.state_shares(row) for row in settings])
    chart = Chart(axis, Axis("long-run share", -0.03, 1.03, "percent"), [])
    for title, colour, curve in zip(decoded.titles, decoded.colours, shares.T, strict=True):
        _add_effect(chart, Line(x, curve, colour, 2), title if len(decoded.names) <= _MOST_IN_LEGEND else None)
    return chart


def _add_effect(chart: Chart, line: Line, name: str | None) -> None:
    """Between the levels of a text column there is nothing, so each level gets a point."""
    chart.add(line if chart.x.ticks is None else line._replace(width=1), name)
    if chart.x.ticks is not None:
        chart.add(Points(line.x, line.y, line.colour, 8))


def _settings(decoded: Decoded, factor: Factor | Phase) -> tuple[Axis, Floats, Floats]:
    """The axis, places along it, and the chain's features at each. The range is that of the data."""
    chain = decoded.applied.chain.stepping
    if not isinstance(chain, Logit | Continuous):
        raise InputError("A model of one state has no transitions for a covariate to act on.")
    covariates = chain.covariates.regressors if isinstance(chain, Logit) else chain.regressors
    own = [covariates.names.index(name) for name in factor.names]
    if isinstance(factor, Phase):
        x = np.linspace(0, 1, 60)
        axis, values = Axis(f"share of {factor.cycle.in_words}", 0, 1, "percent"), factor.at(x * factor.period)
    elif factor.levels is None:
        seen = decoded.applied.inputs.transition_covariates[:, own]
        x = np.linspace(np.nanmin(seen), np.nanmax(seen), 60)
        axis, values = Axis.around(factor.column, x, margin=0.01), x[:, None]
    else:
        x, values = np.arange(float(len(factor.levels))), np.eye(len(factor.levels))[:, 1:]
        axis = Axis(factor.column, -0.5, len(x) - 0.5, ticks=list(zip(x, map(str, factor.levels), strict=True)))
    settings = np.tile(covariates.centres, (len(x), 1))
    settings[:, own] = values
    return axis, x, chain.features(Inputs.plain(settings)._replace(transition_covariates=settings))
