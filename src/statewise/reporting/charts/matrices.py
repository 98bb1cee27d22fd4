"""Transition and confusion matrices."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.image import AxesImage

from statewise.basics.arrays import Floats
from statewise.reporting.charts.style import GREY, plain

MOST_LABELS = 80
_MOST_WITH_NUMBERS = 12


def matrix_inches(names: Sequence[object]) -> float:
    """The side of a figure in which the labels of such a matrix stay legible."""
    count = min(len(names), MOST_LABELS)
    longest = min(20, max(len(str(name)) for name in names))
    return float(max(3.2, min(0.42 * count, 4.6), 0.125 * count) + 0.07 * longest + 0.5)


def draw_transitions(ax: Axes, transitions: Floats, names: Sequence[str]) -> None:
    image = _draw_matrix(ax, transitions, names)
    if len(names) <= _MOST_WITH_NUMBERS:
        for row, column in zip(*np.nonzero(transitions >= 0.005), strict=True):
            _write_in_cell(ax, row, column, f"{transitions[row, column]:.2f}", transitions[row, column], len(names))
    else:
        ax.figure.colorbar(image, ax=ax, shrink=0.6, label="probability")
    ax.set(xlabel="to state", ylabel="from state")


def draw_confusion(ax: Axes, counts: pd.DataFrame) -> None:
    """Draw ``counts`` of true classes by predicted ones. Of very many classes, the most confused are shown."""
    cells = counts.to_numpy()
    totals = np.maximum(cells.sum(axis=1, keepdims=True), 1)
    errors = cells.sum(axis=0) + cells.sum(axis=1) - 2 * cells.diagonal()
    kept = np.sort(np.argsort(-errors, kind="stable")[:MOST_LABELS])
    shares = (cells / totals)[np.ix_(kept, kept)]
    cells = cells[np.ix_(kept, kept)]
    _draw_matrix(ax, shares, list(counts.index[kept]))
    if np.count_nonzero(cells) <= 1000:
        for row, column in zip(*np.nonzero(cells), strict=True):
            _write_in_cell(ax, row, column, str(cells[row, column]), shares[row, column], len(kept))
    part = f" (the {len(kept)} most confused of {len(counts):,})" if len(kept) < len(counts) else ""
    ax.set(xlabel="predicted class", ylabel=f"true class{part}")


def _draw_matrix(ax: Axes, shares: Floats, names: Sequence[object]) -> AxesImage:
    # The square root keeps small shares visible.
    image = ax.imshow(shares, cmap="Blues", norm=PowerNorm(gamma=0.5, vmin=0, vmax=1), interpolation="none")
    ticks = range(0, len(names), 1 if len(names) <= MOST_LABELS else len(names) // 20)
    labels = [plain(names[i], width=20) for i in ticks]
    size = 9 if len(names) <= 20 else 7.5
    upright = sum(map(len, labels)) <= 30 and max(map(len, labels)) <= 6
    ax.set_xticks(ticks, labels, fontsize=size, rotation=0 if upright else 90)
    ax.set_yticks(ticks, labels, fontsize=size)
    ax.tick_params(length=0)
    if 20 < len(names) <= MOST_LABELS:  # guides for the eye, from a cell to its labels
        for edge in np.arange(4.5, len(names) - 1, 5):
            ax.axhline(edge, color=GREY, linewidth=0.3)
            ax.axvline(edge, color=GREY, linewidth=0.3)
    return image


def _write_in_cell(ax: Axes, row: int, column: int, text: str, share: float, count: int) -> None:
    """Write the text so that it shows on a cell shaded by ``share``, in a matrix of ``count`` rows."""
    size = 9 if count <= 20 else min(6.5, 14 / len(text))  # small cells hold two digits
    colour = "white" if share > 0.4 else "black"
    ax.text(column, row, text, ha="center", va="center", fontsize=size, color=colour, in_layout=False)
