"""What the workflow's figures share. Most jobs draw nothing, so studies import matplotlib only as they draw."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from statewise.basics.output import PathLike, atomic_path
from statewise.reporting.charts.style import tidy
from statewise.reporting.page import new_figure

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

DPI = 144
STRATEGY_COLOURS = {"standard": "#555555", "pruning": "#0072b2", "merge": "#e69f00", "climb": "#009e73"}
STRATEGY_MARKERS = {"standard": "s", "pruning": "o", "merge": "x", "climb": "+"}


def panels(title: str, rows: int, columns: int, size: tuple[float, float], **grid: Any) -> tuple[Figure, Any]:
    """A figure and its two-dimensional array of axes. `size` is one panel's, in inches.

    A figure may travel without its caption, so its title should say what the data is.
    """
    figure = new_figure(max(5.5, columns * size[0]), rows * size[1] + 0.4)
    figure.suptitle(title, fontweight="bold", fontsize=11)
    axes = figure.subplots(rows, columns, squeeze=False, **grid)
    for ax in axes.flat:
        tidy(ax)
    return figure, axes


def shared_legend(figure: Figure) -> None:
    """Puts the first panel's legend under the whole figure."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)


def plain_log_ticks(axis: Axis) -> None:
    """Labels a logarithmic axis with numbers such as 20, 50 and 100, in place of powers of ten."""
    from matplotlib.ticker import LogLocator, NullLocator

    low, high = axis.get_data_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
    axis.set_major_formatter("{x:,.10g}")
    axis.set_minor_locator(NullLocator())


def strategy_name(strategy: object) -> str:
    """A strategy's name, marked as ours unless it is the paper's."""
    return str(strategy) if strategy in ("standard", "pruning") else f"{strategy} (ours)"


def save_figure(figure: Figure, path: PathLike) -> None:
    """Writes the figure to `path`, after giving all its panels one size of title."""
    for ax in figure.axes:
        ax.title.set_fontsize(10)
    with atomic_path(path) as temporary:
        figure.savefig(temporary, dpi=DPI, metadata={"Software": None})
