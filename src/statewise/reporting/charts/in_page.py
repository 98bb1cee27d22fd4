"""Drawing a `Chart` as SVG inside a page, where it takes the page's width, fonts and theme.

The marks stretch with the page. Text keeps its size, and ticks that would collide on a narrow page are hidden there.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, num2date
from matplotlib.ticker import MaxNLocator

from statewise.basics.words import shortened
from statewise.reporting.charts.chart import INK, Axis, Boxes, Chart, Label, Line, Mark, Points, Polygon
from statewise.reporting.page import render

DRAWING_UNITS = 2000  # units across the drawing, either way
# Beside a chart's margins, at the widths that style.css tells apart. The labels of the y axis take some of them.
_CHARACTERS_ACROSS = {"tiny": 17, "slim": 24, "narrow": 38, "half": 54, "medium": 75, "wide": 112}
_TICKS_ACROSS = {"small": 4, "half": 6, "full": 12}
_DATE_FORMATS = ["%Y", "%b %Y", "%d %b %Y", "%d %b %H:%M", "%d %b %H:%M", "%H:%M:%S.%f"]
_LONGEST_TICK = 14
_MOST_LEGEND_KEYS = 40


def inline(chart: Chart, height: int = 170, *, size: str = "half") -> Markup:
    """One chart as part of a page. ``height`` is in pixels, and ``size`` is the width to expect."""
    return stacked([chart], [height], size=size)


def stacked(charts: Sequence[Chart], heights: Sequence[int], *, size: str = "full") -> Markup:
    """Charts one above the other, on the x axis of the first.

    Heights are pixels, and ``size`` is the width to expect.
    """
    x_axis = charts[0].x
    panels = [_panel(chart, height) for chart, height in zip(charts, heights, strict=True)]
    gutter = max((len(text) for panel in panels for _, text in panel["y_ticks"]), default=0)
    return render(
        "chart.html",
        panels=panels,
        x_title=x_axis.title,
        x_ticks=_spaced(_ticks(x_axis, _TICKS_ACROSS[size]), x_axis, gutter),
        gridded=x_axis.ticks is None,
        gutter=gutter,
        square=charts[0].square,
        grid=DRAWING_UNITS,
    )


def _panel(chart: Chart, height: int) -> dict[str, Any]:
    """What chart.html needs to draw one chart, with places as shares of its width and height."""
    x = chart.x
    y = chart.y
    spans = [(span, _share(span.left, x), _share(span.right, x)) for span in chart.spans]
    return {
        "title": y.title,
        "remark": chart.remark,
        "height": height,
        "legend": [(shortened(name, 44), _style(mark)) for name, mark in chart.legend[:_MOST_LEGEND_KEYS]],
        "y_ticks": [(1 - _share(place, y), text) for place, text in _ticks(y, max(2, height // 24))],
        "paths": [path for mark in chart.marks for path in _paths(mark, x, y)],
        "labels": [(_share(m.x, x), 1 - _share(m.y, y), m.text) for m in chart.marks if isinstance(m, Label)],
        "spans": [(left, right, span, _least_width(span.name, right - left)) for span, left, right in spans],
    }


def _share(values: Any, axis: Axis) -> Any:
    """How far along the axis the values lie, from 0 to 1."""
    return (np.asarray(values, float) - axis.low) / (axis.high - axis.low)


def _paths(mark: Mark, x_axis: Axis, y_axis: Axis) -> Iterator[dict[str, Any]]:
    """The attributes of the SVG paths that draw a mark, with one path for each colour."""

    def placed(*pairs: tuple[Any, Any]) -> np.ndarray:
        shares = [part for x, y in pairs for part in (_share(x, x_axis), 1 - _share(y, y_axis))]
        return np.round(DRAWING_UNITS * np.clip(np.column_stack(np.broadcast_arrays(*shares)), -50, 50))

    if isinstance(mark, Line | Polygon):
        places = placed((mark.x, mark.y))
        known = ~np.isnan(places).any(axis=1)
        moves = np.where(np.append(False, known[:-1]), "L", "M")[known]
        steps = (f"{move}{x:.0f} {y:.0f}" for move, (x, y) in zip(moves, places[known].tolist(), strict=True))
        yield _style(mark) | {"d": "".join(steps)}
    elif isinstance(mark, Points | Boxes):
        if isinstance(mark, Points):
            places = placed((mark.x, mark.y))
            shape = "M{:.0f} {:.0f}h.1"
        else:
            places = placed((mark.left, mark.bottom), (mark.right, mark.top))
            shape = "M{0:.0f} {1:.0f}V{3:.0f}H{2:.0f}V{1:.0f}z"
        colours = np.broadcast_to(mark.colours, len(places))
        known = ~np.isnan(places).any(axis=1)
        for colour in np.unique(colours):
            own = places[known & (colours == colour)].tolist()
            yield _style(mark._replace(colours=colour)) | {"d": "".join(shape.format(*place) for place in own)}


def _style(mark: Any) -> dict[str, Any]:
    """The attributes of an SVG path, whose class tells style.css its kind."""
    colour = mark.colours if isinstance(mark, Points | Boxes) else mark.colour
    colour = "currentColor" if colour == INK else str(colour)
    if isinstance(mark, Line):
        dashes = " ".join(map(str, mark.dashes)) or None
        return {"class": "line", "stroke": colour, "stroke-width": mark.width, "stroke-dasharray": dashes}
    if isinstance(mark, Points):
        return {"class": "points", "stroke": colour, "stroke-width": mark.size, "stroke-opacity": mark.opacity}
    return {"class": "area", "fill": colour, "fill-opacity": mark.opacity}


def _ticks(axis: Axis, count: int) -> list[tuple[float, str]]:
    if axis.ticks is not None or axis.kind == "none":
        return [(place, shortened(text, _LONGEST_TICK)) for place, text in axis.ticks or ()]
    return _date_ticks(axis, count) if axis.kind == "date" else _number_ticks(axis, count)


def _number_ticks(axis: Axis, count: int) -> list[tuple[float, str]]:
    whole = axis.kind == "whole"
    locator = MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)
    around = locator.tick_values(axis.low, axis.high)
    scale, unit = (100, "%") if axis.kind == "percent" else (1, "")
    decimals = -math.floor(math.log10(scale * (around[1] - around[0])) + 0.01)
    largest = scale * max(abs(axis.low), abs(axis.high))
    grouping = "," if largest >= 10_000 else ""
    form = f"z{grouping}.{max(0, decimals)}f"
    if not 1e-4 < largest < 1e11:
        form = f"z.{max(1, decimals + 1 + math.floor(math.log10(largest)))}g"
    return [(place, f"{scale * place:{form}}{unit}") for place in _within(around, axis)]


def _date_ticks(axis: Axis, count: int) -> list[tuple[float, str]]:
    """Ticks of dates, each of which can be read alone, since its neighbours may be hidden."""
    locator = AutoDateLocator(minticks=count // 3, maxticks=count + 2)
    places = _within(locator.tick_values(num2date(axis.low), num2date(axis.high)), axis)
    formatter = ConciseDateFormatter(locator, formats=_DATE_FORMATS, zero_formats=_DATE_FORMATS, show_offset=False)
    return list(zip(places, formatter.format_ticks(places) if places else (), strict=True))


def _within(places: Any, axis: Axis) -> list[float]:
    return [place for place in places if axis.low <= place <= axis.high]


def _spaced(ticks: Sequence[tuple[float, str]], axis: Axis, gutter: int) -> list[tuple[float, str, str]]:
    """Each tick's place across the chart, its text, and the least width of page at which it has room."""
    placed = [(float(_share(place, axis)), text) for place, text in ticks]
    widths: dict[tuple[float, str], str] = {}
    for width, whole in reversed(_CHARACTERS_ACROSS.items()):
        characters = max(1, whole - gutter)
        kept = []
        edge = -math.inf
        for share, text in placed:
            half = (len(text) + 1.5) / characters / 2
            is_inside = share - half >= -(gutter + 2) / characters and share + half <= 1 + 3 / characters
            if share - half >= edge and is_inside:
                kept.append((share, text))
                edge = share + half
        placed = kept
        widths = widths | dict.fromkeys(kept, width)
    return [(share, text, width) for (share, text), width in widths.items()]


def _least_width(text: str, share: float) -> str | None:
    """The narrowest page on which the text fits into this share of a chart, or None."""
    fitting = (width for width, characters in _CHARACTERS_ACROSS.items() if 1.2 * len(text) + 0.6 <= share * characters)
    return next(fitting, None) if text else None
