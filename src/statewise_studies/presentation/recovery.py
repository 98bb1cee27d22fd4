"""What the recovery suite shows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from statewise.reporting.charts.style import GREY
from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Picture, Table, number, text
from statewise_studies.presentation.panels import STRATEGY_COLOURS, panels
from statewise_studies.presentation.section import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def summary(results: Results) -> pd.DataFrame:
    """A row per method: how often it succeeds, and its mean costs."""
    problems = results.read("problems")
    groups = problems.assign(true_size=problems["n_states"] == problems["true_states"]).groupby("method", sort=False)
    table = groups[["success", "true_size", "iterations", "passes", "seconds"]].mean()
    table.insert(0, "problems", groups.size())
    return table.reset_index()


def success_figure(results: Results) -> Figure:
    methods = summary(results).set_index("method")[["success", "seconds"]]
    figure, axes = panels("The recovery suite (generated problems)", 1, 2, (4.2, 2.8), sharey=True)
    colours = [STRATEGY_COLOURS.get(method, GREY) for method in methods.index]
    for ax, measure, label in zip(axes.flat, methods, ("{:.1%}", "{:.3g}"), strict=True):
        ax.bar_label(ax.barh(methods.index, methods[measure], color=colours), fmt=label, padding=3)
        ax.margins(x=0.2)
    axes[0, 0].set(xlabel="reaches the best model", xticks=[0, 0.5, 1])
    axes[0, 0].xaxis.set_major_formatter("{x:.0%}")
    axes[0, 0].invert_yaxis()
    axes[0, 1].set_xlabel("seconds per problem")
    return figure


SECTIONS = (
    Section(
        name="recovery",
        title="The recovery suite",
        intro="Each problem is generated from a random model of 3 to 8 states in 1 to 3 columns, and each method has "
        "to find a model as good as the true one. hmmlearn-1 and hmmlearn-5 are hmmlearn with 1 and 5 starts per size.",
        exhibits=[
            Table(
                "recovery",
                "The recovery suite: random generated problems",
                "A selection succeeds if its BIC is within 2 of, or above, that of Baum-Welch started at the truth. "
                "hmmlearn gets the first problems only. Costs are means per problem.",
                summary,
                [
                    text("Method", "method"),
                    number("Problems", "problems", ".0f"),
                    number("Succeeds", "success", ".1%"),
                    number("True size", "true_size", ".1%"),
                    number("Iterations", "iterations"),
                    number("Passes", "passes"),
                    number("Seconds", "seconds", ".3f"),
                ],
                timed_by=["method"],
            ),
            Picture(
                "recovery_success",
                "How often each method reached the best model, and its time on one core.",
                success_figure,
                folded=True,
            ),
        ],
    ),
)
