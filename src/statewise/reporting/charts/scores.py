"""The evidence for a choice: the score of each size, the explanations tried, and the ladder."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from statewise.reporting.charts.chart import ACCENT, ALARM, GREY, Axis, Chart, Line, Points
from statewise.selection.criteria import title_of
from statewise.selection.results import Selection
from statewise.tasks.findings import Choice


def criterion_chart(selection: Selection | Choice, noun: str = "state") -> Chart:
    curve = selection.table.set_index("n_states")[selection.criterion].sort_index()
    curve = curve[np.isfinite(curve)]
    y = Axis.around(f"{title_of(selection.criterion)} (higher is better)", curve.to_numpy(), margin=0.1)
    return _by_size(curve.index.to_numpy(), curve.to_numpy(), curve.index == selection.model.n_states, y, noun)


def ladder_chart(ladder: pd.DataFrame, noun: str = "state") -> Chart:
    shares = ladder["share_of_gain"].to_numpy(float)
    y = Axis.around("share of the held-out gain", np.append(shares, [0, 1]), "percent")
    return _by_size(ladder["n_states"].to_numpy(), shares, ladder["chosen"].to_numpy(bool), y, noun)


def steps_chart(steps: pd.DataFrame) -> Chart:
    """The score of each explanation, numbered from 1 in the order tried. A line joins those that were kept."""
    numbers = np.arange(1, len(steps) + 1)
    scores = steps["score"].to_numpy(float)
    kept = steps["kept"].to_numpy(bool)
    floor = scores[kept].min() - np.ptp(scores[kept]) / 4 if kept.sum() > 1 else -np.inf
    remark = "far lower scores are drawn at the edge" if (scores < floor).any() else ""
    scores = np.maximum(scores, floor)
    x = Axis("explanation tried", 0.5, len(steps) + 0.5, "whole")
    y = Axis.around("score (higher is better)", scores)
    chart = Chart(x, y, [Line(numbers[kept], scores[kept], ACCENT)], remark=remark)
    chart.add(Points(numbers[kept], scores[kept], ACCENT, size=8), "kept")
    chart.add(Points(numbers[~kept], scores[~kept], GREY, size=6), "not kept")
    return chart


def _by_size(sizes: Any, values: Any, chosen: Any, y: Axis, noun: str) -> Chart:
    """A chart of values against the number of states, with a large point where ``chosen`` is true."""
    x = Axis(f"number of {noun}s", sizes.min() - 0.5, sizes.max() + 0.5, "whole")
    chart = Chart(x, y, [Line(sizes, values, ACCENT), Points(sizes, values, ACCENT, size=6)])
    chart.add(Points(sizes[chosen], values[chosen], ALARM, size=11), "chosen")
    return chart
