"""Drawing a `Chart` with matplotlib."""

from __future__ import annotations

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.collections import PolyCollection
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter, ScalarFormatter, StrMethodFormatter

from statewise.reporting.charts.chart import INK, Axis, Boxes, Chart, Label, Line, Mark, Points, Polygon
from statewise.reporting.charts.style import legend_beside, plain, tidy

_POINTS_PER_PIXEL = 0.8
_MOST_TICKS = 12


def draw(chart: Chart, ax: Axes) -> Axes:
    # Points are added first, so that `ax.collections[0]` is the data.
    for layer, mark in sorted(enumerate(chart.marks), key=lambda pair: not isinstance(pair[1], Points)):
        _draw_mark(ax, mark, zorder=1 + layer / len(chart.marks))
    tidy(ax).set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high))
    _lay_out(ax.xaxis, chart.x)
    _lay_out(ax.yaxis, chart.y)
    if chart.square:
        ax.set_aspect("equal")
        ax.spines[:].set_visible(False)
    if chart.remark:
        ax.set_title(plain(chart.remark, width=90), loc="right", size=9)
    if chart.legend:
        legend_beside(ax, [_legend_key(mark) for _, mark in chart.legend], [name for name, _ in chart.legend])
    return ax


def _draw_mark(ax: Axes, mark: Mark, zorder: float) -> None:
    match mark:
        case Line(x, y):
            ax.plot(x, y, zorder=zorder, **_line_style(mark))
        case Points(x, y, colours, size, opacity):
            area = (_POINTS_PER_PIXEL * size) ** 2
            dense = np.size(x) > 500
            ax.scatter(x, y, area, _themed(colours), alpha=opacity, linewidths=0, rasterized=dense, zorder=zorder)
        case Boxes(left, right, bottom, top, colours, opacity):
            corners = np.column_stack(np.broadcast_arrays(left, bottom, left, top, right, top, right, bottom))
            look = {"facecolors": _themed(colours), "alpha": opacity, "linewidths": 0, "zorder": zorder}
            ax.add_collection(PolyCollection(list(corners.reshape(-1, 4, 2)), **look))
        case Polygon(x, y, colour, opacity):
            ax.fill(x, y, color=colour, alpha=opacity, linewidth=0, zorder=zorder)
        case Label(x, y, text):
            ax.text(x, y, plain(text), ha="center", va="center", size=9)


def _line_style(line: Line) -> dict[str, Any]:
    style = (0, tuple(dash / line.width for dash in line.dashes)) if line.dashes else "-"
    return {"color": _themed(line.colour), "linewidth": _POINTS_PER_PIXEL * line.width, "linestyle": style}


def _legend_key(mark: Any) -> Artist:
    if isinstance(mark, Line):
        return Line2D([], [], **_line_style(mark))
    if isinstance(mark, Points):
        return Line2D([], [], color=_themed(mark.colours), alpha=mark.opacity, marker="o", linestyle="", mew=0)
    return Patch(facecolor=mark.colours if isinstance(mark, Boxes) else mark.colour, alpha=mark.opacity)


def _themed(colours: Any) -> Any:
    """The colours, with the theme's colour of text in place of INK."""
    return mpl.rcParams["text.color"] if isinstance(colours, str) and colours == INK else colours


def _lay_out(drawn: DrawnAxis, axis: Axis) -> None:
    """Give matplotlib's axis the title and the ticks that ``axis`` describes."""
    drawn.set_label_text(plain(axis.title, width=60))
    if axis.ticks is not None or axis.kind == "none":
        ticks = list(axis.ticks or ())
        ticks = ticks[:: 1 + (len(ticks) - 1) // _MOST_TICKS] if ticks else ticks
        drawn.set_ticks([place for place, _ in ticks], [plain(text, width=20) for _, text in ticks])
    elif axis.kind == "date":
        drawn.axis_date()
        locator = AutoDateLocator()
        drawn.set_major_locator(locator)
        drawn.set_major_formatter(ConciseDateFormatter(locator))
    elif axis.kind == "whole":
        drawn.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
        drawn.set_major_formatter(StrMethodFormatter("{x:,.0f}" if axis.high >= 10_000 else "{x:.0f}"))
    else:
        drawn.set_major_formatter(PercentFormatter(1) if axis.kind == "percent" else ScalarFormatter(useOffset=False))
