"""How pruning loses rare states."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from statewise.reporting.charts.style import GREY, PALETTE
from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Picture, Table, number, text
from statewise_studies.presentation.intervals import share_interval
from statewise_studies.presentation.panels import (
    STRATEGY_COLOURS,
    STRATEGY_MARKERS,
    panels,
    shared_legend,
    strategy_name,
)
from statewise_studies.presentation.section import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def summary(results: Results) -> pd.DataFrame:
    """A row for each share of the rare states and each strategy."""
    groups = results.read("selections").groupby(["rarest_share", "strategy"], sort=False)
    return groups[["true_size", "below_truth", "n_states"]].mean().assign(repetitions=groups.size()).reset_index()


def occupancy_figure(results: Results) -> Figure:
    figure, axes = panels("Pruning loses rare states (generated sequences)", 1, 2, (4.3, 3.0), sharey=True)
    titles = {"true_size": "picks the true size", "below_truth": "its fit of the true size is worse than the truth"}
    for ax, (measure, title) in zip(axes.flat, titles.items(), strict=True):
        for strategy, rows in summary(results).groupby("strategy", sort=False):
            colour = STRATEGY_COLOURS[str(strategy)]
            shares = rows["rarest_share"]
            low, high = share_interval(rows[measure], rows["repetitions"])
            ax.fill_between(shares, low, high, color=colour, alpha=0.13, linewidth=0)
            line = {"marker": STRATEGY_MARKERS[str(strategy)], "fillstyle": "none", "label": strategy_name(strategy)}
            ax.plot(shares, rows[measure], color=colour, **line)
        ax.set(title=title, xlabel="time in each rare state (25% is even)", xticks=shares, ylim=(-0.03, 1.03))
        ax.invert_xaxis()
        ax.xaxis.set_major_formatter("{x:.0%}")
        ax.yaxis.set_major_formatter("{x:.0%}")
    axes[0, 0].set_ylabel("selections")
    shared_legend(figure)
    return figure


def trace_figure(results: Results) -> Figure:
    """What pruning dropped on an even chain where it kept every state, and on an uneven one where it did not."""
    runs = results.read("selections").query("strategy == 'pruning'")
    uneven = runs[runs["rarest_share"] == runs["rarest_share"].min()]
    even = runs[runs["rarest_share"] == runs["rarest_share"].max()]
    shown = [
        even.sort_values("below_truth", kind="stable"),
        uneven.sort_values("below_truth", ascending=False, kind="stable"),
    ]
    figure, axes = panels("What pruning dropped at each step (generated sequences)", 1, 2, (4.3, 3.6), sharey=True)
    for ax, candidates in zip(axes.flat, shown, strict=True):
        if candidates.empty:  # pruning did not run
            continue
        run = candidates.iloc[0]
        same = f"rarest_share == {run['rarest_share']} and repetition == {run['repetition']}"
        _draw_trace(ax, results.read("trace").query(same), results.read("true_states").query(same))
        ax.set_title(f"rare states take {run['rarest_share']:.0%}: it picks {run['n_states']} states")
    axes[0, 0].set_ylabel("a state's mean ± SD")
    shared_legend(figure)
    return figure


def _draw_trace(ax: Any, trace: pd.DataFrame, truth: pd.DataFrame) -> None:
    places = trace["n_states"] + 0.09 * (trace["state"] % 4 - 1.5)  # so that states with one mean stand side by side
    for dropped, colour, label in ((False, PALETTE[0], "kept"), (True, PALETTE[5], "dropped next")):
        own = trace[trace["dropped"] == dropped]
        ax.errorbar(places[own.index], own["mean"], own["sd"], fmt="none", ecolor=colour, elinewidth=0.8)
        ax.scatter(
            places[own.index], own["mean"], s=8 + 260 * own["share"], c=colour, linewidths=0, label=label, zorder=3
        )
    for mean in truth["mean"].unique():
        ax.axhline(mean, color=GREY, linewidth=0.6, linestyle=":")
    ax.set(xlabel="states, as pruning goes on", xticks=trace["n_states"].unique())
    ax.invert_xaxis()


SECTION = Section(
    name="occupancy",
    title="Our finding: pruning loses rare states",
    intro="Pruning drops the state in which the chain spends least time. If the true chain has rare states, one of "
    "them can go before the spare copies of common states do, and refitting may not bring it back. Merge, the default "
    "of statewise, instead pools the two states that lose the least likelihood together. Each repetition draws new "
    "transitions for the stand-in model b.",
    exhibits=[
        Picture(
            "occupancy",
            "A fit that has kept all four states is nearly always more likely than the true model, so the right panel "
            "counts the fits that have lost one. Bands are 95% intervals.",
            occupancy_figure,
        ),
        Picture(
            "pruning_trace",
            "A dot's area grows with the time spent in its state, and dotted lines are the true means; two true states "
            "share the middle one. On the left is the first even chain on which pruning kept all four states, and on "
            "the right the first of the most uneven on which it lost one.",
            trace_figure,
            folded=True,
        ),
        Table(
            "occupancy",
            "Finding four states when two of them are rare, on generated sequences",
            "A fit of the true size that is less likely than the true model has lost a state.",
            summary,
            [
                number("Rare states' share", "rarest_share", ".0%"),
                text("Strategy", "strategy", lambda row: strategy_name(row["strategy"])),
                number("True size", "true_size", ".0%"),
                number("Lost a state", "below_truth", ".0%"),
                number("States", "n_states"),
            ],
            folded=True,
        ),
    ],
)
