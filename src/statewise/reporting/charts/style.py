"""What all matplotlib figures share: colours, and labels that show a user's text as it is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from statewise.basics.arrays import Floats
from statewise.basics.words import shortened
from statewise.reporting.charts.chart import GREY, colours_of_states

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

__all__ = ["GREY", "PALETTE", "legend_beside", "plain", "state_colours", "state_legend", "tidy"]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555", "#c9bd1f")
_MOST_IN_LEGEND = 32


def plain(text: object, width: int = 40) -> str:
    """A label that matplotlib will not read as mathematics, shortened in the middle if it is long."""
    return shortened(text, width).replace("$", r"\$")


def state_colours(count: int) -> Floats:
    """The colours of `colours_of_states`, as rows of red, green, blue and opacity."""
    from matplotlib.colors import to_rgba_array

    return to_rgba_array(list(colours_of_states(count)))


def tidy(ax: Axes) -> Axes:
    """Remove the top and the right of the frame, and return the axes."""
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def state_legend(ax: Axes, names: Sequence[str], title: str = "state") -> None:
    from matplotlib.patches import Patch

    legend_beside(ax, [Patch(color=colour) for colour in state_colours(len(names))], names, title)


def legend_beside(ax: Axes, keys: Sequence[Artist], names: Sequence[str], title: str | None = None) -> None:
    """Put a legend to the right of the axes, unless it would be too long to read."""
    if len(names) > _MOST_IN_LEGEND:
        return
    ax.legend(
        keys,
        [plain(name, width=20) for name in names],
        title=title,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        ncols=1 + (len(names) - 1) // 11,
        frameon=False,
        fontsize=9,
        handlelength=1.4,
        labelspacing=0.2,
        columnspacing=0.8,
        handletextpad=0.4,
    )
