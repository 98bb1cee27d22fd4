"""Held-out likelihood on real sequences, against the model's size and against the amount of training data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from statewise.reporting.charts.style import GREY
from statewise_studies.frame.case import Results
from statewise_studies.memory.corpora import CORPORA
from statewise_studies.memory.rivals import AS_LARGE, FIXED, HMM, PER_CONTEXT, VLHMM
from statewise_studies.presentation.memory.evidence import means, of_all
from statewise_studies.presentation.panels import panels, plain_log_ticks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FIXED_COLOUR = "#0072b2"
_VARIABLE_COLOUR = "#d55e00"
_STYLES: dict[str, dict[str, Any]] = {
    FIXED: {"color": _FIXED_COLOUR, "marker": "s"},
    PER_CONTEXT.format(FIXED): {"color": _FIXED_COLOUR, "marker": "s", "fillstyle": "none", "linestyle": "--"},
    VLHMM: {"color": _VARIABLE_COLOUR, "marker": "o"},
    PER_CONTEXT.format(VLHMM): {"color": _VARIABLE_COLOUR, "marker": "o", "fillstyle": "none", "linestyle": "--"},
    "VLHMM, tree by BIC": {"color": "#e69f00", "marker": "D"},
    "MTD": {"color": "#009e73", "marker": "^"},
    AS_LARGE: {"color": GREY, "marker": "."},
}


def size_figure(results: Results) -> Figure:
    models = means(of_all(results, "comparison"), "model")
    ladders = means(of_all(results, "ladder"), "n_states")
    figure, axes = _panels("Held-out likelihood against the number of parameters", models)
    for ax, (data, rows) in zip(axes, models.groupby("data", sort=False), strict=True):
        ladder = ladders[ladders["data"] == data].sort_values("n_states")
        ax.plot(ladder["n_parameters"], ladder["held_out"], ".-", color=GREY, label="HMM, by number of states")
        for size, x, y in ladder[["n_states", "n_parameters", "held_out"]].to_numpy():
            ax.annotate(f"{size:.0f}", (x, y), (-3, 3), textcoords="offset points", ha="right", color=GREY, size=8)
        for model, own in rows[rows["model"].isin(_STYLES.keys() - {AS_LARGE})].groupby("model", sort=False):
            ax.plot(own["n_parameters"], own["held_out"], label=model, **_STYLES[str(model)] | {"linestyle": ""})
        ax.set(xscale="log", xlabel="parameters")
        ax.margins(0.1)
        plain_log_ticks(ax.xaxis)
    return _finished(figure, "nats per step")


def growth_figure(results: Results) -> Figure:
    table = means(results.read("growth"), "train", "model")
    figure, axes = _panels("Held-out likelihood against the amount of training data", table)
    for ax, (data, rows) in zip(axes, table.groupby("data", sort=False), strict=True):
        curves = rows.pivot(index="train", columns="model", values="held_out")
        for model, style in _STYLES.items():
            if model in curves:
                ax.plot(curves[model] - curves[HMM], label=model, **style)
        ax.axhline(0, color="black", linewidth=0.6)
        ax.set(xscale="log", xlabel=f"{CORPORA[str(data)].sequences} trained on")
        ax.set_xticks(curves.index, list(map(str, curves.index)))
        ax.minorticks_off()
    return _finished(figure, "nats per step above the HMM")


def _panels(title: str, table: pd.DataFrame) -> tuple[Figure, Any]:
    """A figure with a titled panel for each set of data in the table."""
    names = table["data"].unique()
    figure, (axes,) = panels(title, 1, len(names), (3.15, 3.6))
    for ax, name in zip(axes, names, strict=True):
        ax.set_title(CORPORA[name].title)
    return figure, axes


def _finished(figure: Figure, measure: str) -> Figure:
    """The figure, with its measure on the y axis and a legend below."""
    figure.axes[0].set_ylabel(measure)
    legend = figure.axes[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=len(figure.axes) + 1, frameon=False)
    return figure
