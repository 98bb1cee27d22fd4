"""The page of `cluster`, which draws the sequences as rows aligned in time, by type."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pandas as pd
from markupsafe import Markup

from statewise.basics.arrays import Floats, Integers
from statewise.basics.words import counted
from statewise.clustering.result import Clustering
from statewise.data.sequences import Alphabet
from statewise.model.description import as_text, model_blocks, number
from statewise.reporting.charts.aligned import BLANK, MOST_SEQUENCES_DRAWN, Aligned, evenly, swatches
from statewise.reporting.charts.chart import Axis, Chart, colours_of_states
from statewise.reporting.charts.in_page import stacked
from statewise.reporting.page import page, render

DRAWN_COLUMNS = 3
COLOURED_SYMBOLS = 12  # the rarer ones share a colour
_FEWEST_DRAWN = 15  # sequences of a type, if it has them
_PIXELS_PER_SEQUENCE = 3
_LOW_TO_HIGH = np.array(["#46327e", "#365c8d", "#1f918c", "#5ec962", "#e5d21f"])  # from viridis


def types_page(groups: Clustering, source: str) -> str:
    """The whole page. ``source`` names the table in its title."""
    drawn = groups.data.columns[:DRAWN_COLUMNS]
    body = render(
        "types.html",
        groups=groups,
        types=groups.summary().to_dict("records"),
        figures=[_figure(groups, column) for column in drawn],
        n_undrawn=len(groups.data.columns) - len(drawn),
        effects=groups.effects.rename(columns={"group": "type"}),
        counts=_counts_table(groups),
        chosen=groups.table["n_groups"].tolist().index(groups.n_groups),
        models=[as_text(model_blocks(model)) for model in groups.models],
    )
    return page(f"The types of sequence in {source}", body)


def _counts_table(groups: Clustering) -> pd.DataFrame:
    """The best mixture of each number of types, with the score first, where a phone shows it."""
    table = groups.table.set_axis(["types", "states of each", "log-likelihood", "parameters", "score (BIC)"], axis=1)
    return table[["types", "score (BIC)", "log-likelihood", "parameters", "states of each"]]


def _figure(groups: Clustering, column: str) -> Markup:
    """A panel for each type, with a row of coloured cells for each of a sample of its sequences."""
    values, alphabet = groups.data.cells(column)
    if alphabet is None:
        codes, names = _binned_numbers(values)
        colours = _LOW_TO_HIGH[evenly(len(_LOW_TO_HIGH), len(names))]
    else:
        codes, names = _ranked_symbols(values, alphabet)
        colours = colours_of_states(len(names))
    aligned = Aligned(groups.data)
    charts = []
    heights = []
    for group in range(groups.n_groups):
        members = np.flatnonzero(groups.labels == group)
        most = max(_FEWEST_DRAWN, MOST_SEQUENCES_DRAWN * len(members) // len(groups.data))
        drawn = members[evenly(len(members), most)]
        chart = aligned.chart(f"Type {group}: {counted(len(members), 'sequence')}", drawn, codes, colours)
        if len(drawn) < len(members):
            chart.remark = f"{len(drawn)} are drawn"
        charts.append(chart)
        heights.append(_PIXELS_PER_SEQUENCE * max(len(drawn), _FEWEST_DRAWN))
    key = Chart(charts[0].x, Axis(column, 0, 1, "none"), [], swatches(names, colours))
    return stacked([key, *charts], [0, *heights])


def _ranked_symbols(codes: Floats, alphabet: Alphabet) -> tuple[Integers, list[str]]:
    """Each row's place among the names, which begin with the commonest symbol."""
    is_seen = ~np.isnan(codes)
    seen = codes[is_seen].astype(np.int64)
    order = np.argsort(-np.bincount(seen, minlength=len(alphabet)), kind="stable")
    names = [str(alphabet[code]) for code in order]
    if len(names) > COLOURED_SYMBOLS:
        names = [*names[: COLOURED_SYMBOLS - 1], "(all others)"]
    ranks = np.full(len(codes), BLANK)
    ranks[is_seen] = np.minimum(np.argsort(order)[seen], len(names) - 1)
    return ranks, names


def _binned_numbers(values: Floats) -> tuple[Integers, list[str]]:
    """Each row's place among a few ranges that hold about as many values each, and the ranges in words."""
    shares = np.linspace(0, 1, len(_LOW_TO_HIGH) + 1)[1:-1]
    cuts = np.unique(np.nanquantile(values, shares, method="lower"))
    ends = [number(cut) for cut in cuts]
    names = [f"up to {ends[0]}", *(f"{low} to {high}" for low, high in pairwise(ends)), f"over {ends[-1]}"]
    return np.where(np.isnan(values), BLANK, np.searchsorted(cuts, values)), names
