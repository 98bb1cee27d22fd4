"""The pictures of the variable-length study."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from statewise.basics.arrays import Floats
from statewise.reporting.charts.style import GREY, PALETTE
from statewise_studies.frame.case import Results
from statewise_studies.presentation.memory.claims import data_name
from statewise_studies.presentation.panels import panels, plain_log_ticks, shared_legend

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MODEL_COLOURS = dict(zip(("HMM", "HMM by BIC", "n-HMM", "MTD", "cluster+VLMM", "VLHMM"), PALETTE, strict=False))


def loss_figure(results: Results) -> Figure:
    truths = results.read("comparison").groupby("truth", sort=False)
    figure, axes = panels("Held-out loss against size (generated sequences)", 1, len(truths), (4.6, 3.4))
    for ax, (truth, rows) in zip(axes.flat, truths, strict=True):
        for model, own in rows.groupby("model", sort=False):
            colour = _MODEL_COLOURS[str(model)]
            ax.plot(own["n_parameters"], own["loss"], ".", color=colour, alpha=0.35)
            centre = own[["n_parameters", "loss"]].mean()
            ax.plot(*centre, "o", color=colour, markersize=9, markeredgecolor="white", label=model, zorder=3)
        ax.axhline(0, color=GREY, linewidth=0.6)
        ax.set(title=data_name(str(truth)), xlabel="parameters", ylabel="nats per step below the truth")
    shared_legend(figure)
    return figure


def tree_recovery_figure(results: Results) -> Figure:
    truths = results.read("tree_recovery").groupby("truth", sort=False)
    figure, axes = panels("Finding the exact tree (generated sequences)", 1, len(truths), (4.2, 3.1))
    for ax, (truth, rows) in zip(axes.flat, truths, strict=True):
        shares = rows.pivot_table(index="length", columns="sd", values="exact_tree")
        for (sd, share), colour, marker in zip(shares.items(), PALETTE, "os^vD<>p", strict=False):
            ax.plot(share, marker=marker, fillstyle="none", color=colour, label=f"noise {sd:g}")
        ax.set(title=data_name(str(truth)), xscale="log", xlabel="length", ylabel="found", ylim=(-0.05, 1.05))
        ax.set_xticks(shares.index, [f"{length:,}" for length in shares.index])
        ax.minorticks_off()
        ax.yaxis.set_major_formatter("{x:.0%}")
    shared_legend(figure)
    return figure


def orders_figure(results: Results) -> Figure:
    truths = results.read("orders").groupby("truth", sort=False)
    figure, axes = panels("Parameters against order (generated sequences)", 1, len(truths), (4.2, 3.1))
    for ax, (truth, rows) in zip(axes.flat, truths, strict=True):
        for model, own in rows.groupby("model", sort=False):
            colour = _MODEL_COLOURS[str(model)]
            ax.plot(own["order"], own["n_parameters"], "o-", color=colour, label=model)
        ax.set(title=data_name(str(truth)), yscale="log", xlabel="order", ylabel="parameters")
        ax.locator_params("x", integer=True)
        plain_log_ticks(ax.yaxis)
    shared_legend(figure)
    return figure


def trees_figure(results: Results) -> Figure:
    from statewise.reporting.charts.contexts import draw_context_tree

    return _true_and_learned(results, "Context trees", draw_context_tree, (4.9, 2.8))


def graphs_figure(results: Results) -> Figure:
    from statewise.reporting.charts.contexts import draw_context_graph

    return _true_and_learned(results, "Graphs of contexts", draw_context_graph, (4.6, 3.8))


def _true_and_learned(results: Results, title: str, draw: Callable[..., None], size: tuple[float, float]) -> Figure:
    """A row for each truth, with its true tree and the learned one as `draw` draws them."""
    trees = results.read("trees").groupby(["truth", "which"], sort=False)
    figure, axes = panels(f"{title}, true and learned from one generated sequence", len(trees) // 2, 2, size)
    for ax, ((truth, which), rows) in zip(axes.flat, trees, strict=True):
        draw(ax, _contexts(rows), [str(state) for state in rows["next_state"].unique()])
        ax.set_title(f"{data_name(str(truth))}, {which}")
    return figure


def _contexts(rows: pd.DataFrame) -> dict[tuple[int, ...], Floats]:
    """The next-state probabilities by context, from the rows of trees.csv."""
    return {tuple(json.loads(str(key))): own["probability"].to_numpy() for key, own in rows.groupby("context")}
