"""The page of `cluster`, which draws the sequences as rows aligned in time, by type."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from markupsafe import Markup

from statewise.basics.arrays import Floats, Integers
from statewise.basics.words import counted
from statewise.clustering.result import Clustering
from statewise.data.sequences import Alphabet, Sequences
from statewise.model.description import as_text, model_blocks
from statewise.reporting.charts.style import plain, state_colours
from statewise.reporting.page import embed, new_figure, page, render

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DRAWN_COLUMNS = 3
DRAWN_SEQUENCES = 200  # of each type
DRAWN_STEPS = 800
COLOURED_SYMBOLS = 12  # the rarer ones share a colour
SORTING_STEPS = 8  # the times at which sequences are compared, to sort them
TICKS = 7


class TimeAxis(NamedTuple):
    """Each row's place along the axis, a label for each place, and the axis's name."""

    places: Integers
    labels: np.ndarray
    name: str

    @classmethod
    def of(cls, data: Sequences) -> TimeAxis:
        """The axis of the data: its times if the sequences share most of them, else the rows since each began."""
        if data.clock is not None and data.times is not None and not data.uneven:
            _, firsts, places = np.unique(data.clock, return_index=True, return_inverse=True)
            if len(firsts) <= 2 * data.lengths.max():
                return cls(places, data.times[firsts], ", ".join(data.time_labels()))
        places = np.arange(data.n_rows) - np.repeat(data.offsets[:-1], data.lengths)
        return cls(places, np.arange(data.lengths.max()), "rows since the sequence began")


def types_page(groups: Clustering, source: str) -> str:
    """The whole page. ``source`` names the table in its title."""
    drawn = groups.data.columns[:DRAWN_COLUMNS]
    body = render(
        "types.html",
        groups=groups,
        summary=groups.summary().round(3).rename(columns={"group": "type", "n_states": "states"}),
        figures=[_figure(groups, column) for column in drawn],
        n_undrawn=len(groups.data.columns) - len(drawn),
        drawn_sequences=DRAWN_SEQUENCES,
        effects=groups.effects.rename(columns={"group": "type"}),
        counts=groups.table.set_axis(["types", "states", "log-likelihood", "parameters", "BIC"], axis=1),
        chosen=groups.table["n_groups"].tolist().index(groups.n_groups),
        models=[as_text(model_blocks(model)) for model in groups.models],
    )
    return page(f"The types of sequence in {source}", body)


def _figure(groups: Clustering, column: str) -> Markup:
    """A panel for each type, with a row of coloured cells for each of its sequences."""
    from matplotlib.colors import ListedColormap

    data = groups.data
    axis = TimeAxis.of(data)
    values, alphabet = data.cells(column)
    names: list[str] = []
    if alphabet is None:
        low, high = np.nanquantile(values, [0.01, 0.99])
        style = {"cmap": "viridis", "vmin": low, "vmax": high}
    else:
        values, names = _ranked_symbols(values, alphabet)
        style = {"cmap": ListedColormap(state_colours(len(names))), "vmin": -0.5, "vmax": len(names) - 0.5}
    sizes = np.bincount(groups.labels, minlength=groups.n_groups)
    heights = 0.45 + 1.3 * sizes / sizes.max()  # in inches
    figure = new_figure(9.6, heights.sum() + 0.3 * len(sizes) + 0.9)
    panels = figure.subplots(len(sizes), 1, sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for group, panel in enumerate(panels):
        cells = _cells(data, values, axis, np.flatnonzero(groups.labels == group))
        extent = (-0.5, len(axis.labels) - 0.5, 0, 1)
        image = panel.imshow(cells, aspect="auto", interpolation="nearest", extent=extent, **style)
        panel.set_title(f"Type {group}: {counted(int(sizes[group]), 'sequence')}", loc="left", fontsize=10)
        panel.set_yticks([])
        panel.spines[:].set_visible(False)
    _label_time(panels[-1], axis)
    if alphabet is None:
        figure.colorbar(image, ax=panels, label=plain(column), shrink=0.6)
    else:
        _add_legend(figure, names, column)
    return embed(figure, f"The column {column} in each sequence over time, by type")


def _ranked_symbols(codes: Floats, alphabet: Alphabet) -> tuple[Floats, list[str]]:
    """Each row's place among the names, which begin with the commonest symbol."""
    is_seen = ~np.isnan(codes)
    seen = codes[is_seen].astype(np.int64)
    order = np.argsort(-np.bincount(seen, minlength=len(alphabet)), kind="stable")
    names = [str(alphabet[code]) for code in order]
    if len(names) > COLOURED_SYMBOLS:
        names = [*names[: COLOURED_SYMBOLS - 1], "(all others)"]
    ranks = np.full(len(codes), np.nan)
    ranks[is_seen] = np.minimum(np.argsort(order)[seen], len(names) - 1)
    return ranks, names


def _cells(data: Sequences, values: Floats, axis: TimeAxis, members: Integers) -> Floats:
    """The values of an even sample of the members, as (sequences, times), sorted so that like ones lie together."""
    members = members[_evenly(len(members), DRAWN_SEQUENCES)]
    shown = _evenly(len(axis.labels), DRAWN_STEPS)
    cells = np.full((max(len(members), 1), len(shown)), np.nan)
    for line, sequence in enumerate(members):
        rows = slice(data.offsets[sequence], data.offsets[sequence + 1])
        whole = np.full(len(axis.labels), np.nan)
        whole[axis.places[rows]] = values[rows]
        cells[line] = whole[shown]
    keys = cells[:, _evenly(len(shown), SORTING_STEPS)]
    return cells[np.lexsort(keys.T[::-1])]


def _evenly(count: int, most: int) -> Integers:
    """Up to ``most`` evenly spaced positions among ``count``."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def _label_time(panel: Axes, axis: TimeAxis) -> None:
    """Put a few time labels and the name of the axis under the panel."""
    ticks = _evenly(len(axis.labels), TICKS)
    panel.set_xticks(ticks, [plain(axis.labels[tick], width=19) for tick in ticks], fontsize=9)
    panel.set_xlabel(plain(axis.name))


def _add_legend(figure: Figure, names: list[str], column: str) -> None:
    """Put the colour of each of the column's symbols above the figure."""
    from matplotlib.patches import Patch

    keys = [Patch(color=colour) for colour in state_colours(len(names))]
    labels = [plain(name, width=18) for name in names]
    figure.legend(keys, labels, title=plain(column), loc="outside upper center", ncols=6, frameon=False)
