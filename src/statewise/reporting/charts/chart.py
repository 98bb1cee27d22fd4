"""A plot as data, so that one description serves matplotlib and a page."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

INK = "ink"  # the colour of text, in whichever theme
GREY = "#8a93a0"
# Each has a contrast of at least 3 on the light page and on the dark one. The first four follow Okabe and Ito's,
# for colour-blind readers.
_STATE_COLOURS = (
    *("#0f7fc4", "#c98500", "#009e73", "#cc79a7", "#d03a26", "#8260d0"),
    *("#97693c", "#84991a", "#14a0bc", "#c2309a", "#357a24", "#62708a"),
)
_LUMINANCES = (0.21, 0.28, 0.14)  # of further colours, which give that contrast too
_LUMINANCE_OF_PRIMARIES = np.array([0.2126, 0.7152, 0.0722])
ACCENT = _STATE_COLOURS[0]
ALARM = _STATE_COLOURS[4]


class Line(NamedTuple):
    """A line through the points, which NaN breaks."""

    x: Any
    y: Any
    colour: str = INK
    width: float = 1.6
    dashes: tuple[float, ...] = ()


class Points(NamedTuple):
    x: Any
    y: Any
    colours: Any = INK  # one, or one per point
    size: float = 5.0  # the diameter, in pixels
    opacity: float = 1.0


class Boxes(NamedTuple):
    left: Any
    right: Any
    bottom: Any
    top: Any
    colours: Any = GREY
    opacity: float = 1.0


class Polygon(NamedTuple):
    x: Any
    y: Any
    colour: str = GREY
    opacity: float = 0.25


class Label(NamedTuple):
    x: float
    y: float
    text: str


Mark: TypeAlias = Line | Points | Boxes | Polygon | Label


class Span(NamedTuple):
    """A stretch of the x axis. On a page it shows its ``tip`` on hover, and its ``name`` where that fits."""

    left: float
    right: float
    tip: str
    name: str = ""


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    kind: str = "number"  # or "whole", "percent", "date" (in days since 1970), "none"
    ticks: Sequence[tuple[float, str]] | None = None

    @classmethod
    def around(cls, title: str, values: Any, kind: str = "number", margin: float = 0.06) -> Axis:
        """An axis that holds the finite values, with a ``margin`` of their range on each side."""
        finite = np.asarray(values, float)[np.isfinite(values)]
        low, high = (finite.min(), finite.max()) if finite.size else (0.0, 1.0)
        room = margin * (high - low) or max(0.5, 1e-6 * abs(high))
        return cls(title, low - room, high + room, kind)


@dataclass
class Chart:
    x: Axis
    y: Axis
    marks: list[Mark]  # later ones lie on top
    legend: list[tuple[str, Mark]] = field(default_factory=list)
    spans: Sequence[Span] = ()
    remark: str = ""
    square: bool = False

    def add(self, mark: Mark, name: str | None = None) -> None:
        """Put a mark on top, and in the legend if it has a ``name``."""
        self.marks.append(mark)
        if name is not None:
            self.legend.append((name, mark))


def colours_of_states(count: int) -> np.ndarray:
    """A colour for each state, which does not depend on how many states there are."""
    return np.array([*_STATE_COLOURS[:count], *map(_further_colour, range(len(_STATE_COLOURS), count))])


def _further_colour(state: int) -> str:
    # Stepping by the golden ratio keeps states with neighbouring numbers far apart in hue.
    light = np.array(colorsys.hsv_to_rgb(0.618034 * state % 1, 0.95, 1))
    wanted = _LUMINANCES[state % len(_LUMINANCES)]
    own = light @ _LUMINANCE_OF_PRIMARIES
    if own > wanted:
        light *= wanted / own
    else:
        light += (1 - light) * (wanted - own) / (1 - own)
    return "#" + bytes(round(255 * part ** (1 / 2.2)) for part in light).hex()


def band(x: Any, lower: Any, upper: Any) -> Polygon:
    """The area between two curves."""
    return Polygon(np.append(x, x[::-1]), np.append(lower, upper[::-1]))


def rules(positions: Any, axis: Axis) -> Line:
    """Dotted lines across the whole of the y ``axis``."""
    heights = np.tile([axis.low, axis.high, np.nan], len(positions))
    return Line(np.repeat(positions, 3), heights, INK, width=0.8, dashes=(2, 3))
