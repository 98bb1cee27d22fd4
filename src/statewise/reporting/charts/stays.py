"""How long states last."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.durations import how_many, suited_unit
from statewise.reporting.charts.chart import GREY, Axis, Chart, Line, Points
from statewise.reporting.decoded import Decoded

_MOST_STATES_DRAWN = 6
_LONGEST_STAY_DRAWN = 5000
_EXPECTED_POINTS = 300
_OBSERVED_POINTS = 30


def busiest_states(decoded: Decoded) -> list[int]:
    """The states with the most episodes, in the order of their numbers."""
    counts = np.bincount(decoded.episodes.states)
    return sorted(int(state) for state in np.argsort(-counts, kind="stable")[:_MOST_STATES_DRAWN] if counts[state])


def stays_chart(decoded: Decoded, states: Sequence[int]) -> Chart:
    """The share of stays that last at least so long: expected as lines, and observed as points."""
    episodes = decoded.episodes
    per_row, unit = decoded.calendar.scale
    lengths = episodes.lengths
    ended = decoded.seen_to_end
    by_state = {state: (episodes.states == state) & decoded.seen_to_begin for state in states}
    reach = max((np.quantile(lengths[own], 0.98) for own in by_state.values() if own.any()), default=1)
    longest = int(np.clip(reach + 2, 4, _LONGEST_STAY_DRAWN))
    suited = suited_unit(longest * per_row, unit)
    x = per_row * how_many(suited, unit) * np.arange(1, longest + 1)
    axis = Axis(f"stay, in {suited}s", 0, 1.03 * x[-1], "number" if x[0] % 1 else "whole")
    chart = Chart(axis, Axis("stays at least this long", -0.04, 1.06, "percent"), [])
    chances = decoded.model.chain.stay_probabilities(longest)
    expected = 1 - (chances.cumsum(axis=1) - chances)
    fine = np.arange(0, longest, 1 + longest // _EXPECTED_POINTS)
    coarse = np.arange(0, longest, 1 + longest // _OBSERVED_POINTS)
    for state, own in by_state.items():
        colour = decoded.colours[state]
        chart.add(Line(x[fine], expected[state, fine], colour), decoded.titles[state])
        chart.add(Points(x[coarse], surviving(lengths[own], ended[own], longest)[coarse], colour, size=4.5))
    chart.legend += [("expected", Line([], [], GREY)), ("observed", Points([], [], GREY))]
    return chart


def surviving(lengths: np.ndarray, ended: np.ndarray, longest: int) -> Floats:
    """Kaplan and Meier's estimate of P(stay >= 1, 2, ...). A stay that has not ``ended`` was cut off by the data."""
    capped = np.minimum(lengths, longest + 1)
    finished = np.bincount(capped[ended], minlength=longest + 2)
    cut = np.bincount(capped[~ended], minlength=longest + 2)
    reached = (finished + cut)[::-1].cumsum()[::-1]
    hazards = (finished / np.maximum(reached - cut, 1))[:longest]
    return np.where(reached[1:-1] > 0, np.cumprod(1 - hazards), np.nan)
