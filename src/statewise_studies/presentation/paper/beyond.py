"""BIC against MMDL on harder problems, and pruning with other emissions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.paper.beyond import (
    PROBLEM,
    SEQUENCES,
)
from statewise_studies.presentation.exhibits import Picture, Table, TableColumn, number, text
from statewise_studies.presentation.intervals import share_difference
from statewise_studies.presentation.panels import STRATEGY_COLOURS, panels, shared_legend, strategy_name
from statewise_studies.presentation.section import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_GAIN = ("gain", "low", "high")


def _against_first(selections: pd.DataFrame, keys: list[str], rivals: str) -> pd.DataFrame:
    """Means for each value of `rivals`, and its gain in true sizes over the first value, on the same problems."""
    rows = []
    for values, runs in selections.groupby(keys, sort=False):
        right = runs.pivot(index="repetition", columns=rivals, values="true_size")
        for rival, own in runs.groupby(rivals, sort=False):
            row = {**dict(zip(keys, values, strict=True)), rivals: rival, "repetitions": len(own)}
            row |= own[["true_size", "n_states", "iterations"]].mean().to_dict()
            first = runs[rivals].iloc[0]
            if rival != first:
                row |= dict(zip(_GAIN, share_difference(right[rival], right[first]), strict=True))
            rows.append(row)
    return pd.DataFrame(rows)


def criteria_table(results: Results) -> pd.DataFrame:
    return _against_first(results.read("selections"), [*PROBLEM, "strategy"], "criterion")


def emissions_table(results: Results) -> pd.DataFrame:
    return _against_first(results.read("selections"), ["emission_kind", "criterion"], "strategy")


def criteria_figure(results: Results) -> Figure:
    problems = criteria_table(results).groupby(["columns", "rarest_share"], sort=False)
    title = "BIC and MMDL on hard problems (generated sequences)"
    figure, axes = panels(title, 1, len(problems), (2.3, 2.9), sharey=True)
    for ax, ((columns, rarest), rows) in zip(axes.flat, problems, strict=True):
        for (strategy, criterion), own in rows.groupby(["strategy", "criterion"], sort=False):
            line = {"color": STRATEGY_COLOURS[strategy], "label": f"{strategy_name(strategy)} {criterion.upper()}"}
            ax.plot(SEQUENCES * own["length"], own["true_size"], "o-" if criterion == "bic" else "x--", **line)
        noun = "columns" if columns > 1 else "column"
        ax.set(xscale="log", xlabel="rows", title=f"{columns} {noun}, rare states {rarest:.0%}")
        ax.set_xticks(SEQUENCES * rows["length"].unique(), SEQUENCES * rows["length"].unique())
        ax.minorticks_off()
    axes[0, 0].set(ylabel="picks the true size", ylim=(-0.03, 1.03))
    axes[0, 0].yaxis.set_major_formatter("{x:.0%}")
    shared_legend(figure)
    return figure


def _points(value: float) -> str:
    """A difference of shares in whole percentage points."""
    return f"{100 * value:+z.0f}".replace("-", "\N{MINUS SIGN}")


_METHOD = text("Method", "strategy", lambda row: f"{strategy_name(row['strategy'])} {row['criterion'].upper()}")
_OUTCOMES = [
    number("True size", "true_size", ".0%"),
    TableColumn("Gain (95% interval)", "low", lambda row: "{} ({} to {})".format(*(_points(row[k]) for k in _GAIN))),
    number("States", "n_states"),
]


HARD_CRITERIA = Section(
    name="hard_criteria",
    title="BIC against MMDL on harder problems",
    intro="The paper's section 5.3 leaves this for later. MMDL charges a state's own parameters only for the rows that "
    "the state explains, so it should differ most from BIC when data is scarce, states are rare and each has many "
    "parameters. The generated models have four states, whose means lie three SDs apart along a line.",
    exhibits=[
        Picture("hard_criteria", "How often each method picked four states. Dashed lines are MMDL.", criteria_figure),
        Table(
            "hard_criteria",
            "BIC against MMDL on harder generated problems",
            "There are five sequences of each length. The gain is over BIC on the same fits, in percentage points.",
            criteria_table,
            [
                number("Columns", "columns", ".0f"),
                number("Rare states' share", "rarest_share", ".0%"),
                number("Length", "length", ".0f"),
                _METHOD,
                *_OUTCOMES,
            ],
            linked=True,
        ),
    ],
)
OTHER_EMISSIONS = Section(
    name="other_emissions",
    title="Pruning with discrete and autoregressive emissions",
    intro="The paper says that pruning applies to all types of HMM, and tries Gaussians only. Each repetition "
    "generates five sequences from a new random model of four evenly used states: over eight symbols, or "
    "autoregressive with one lag. A mixture of single rows cannot tell such states apart, so fits start from "
    "clusters of neighbouring rows.",
    exhibits=[
        Table(
            "other_emissions",
            "Finding four states with other emissions, on generated sequences",
            "The gain is over the first strategy on the same data, in percentage points.",
            emissions_table,
            [text("Emissions", "emission_kind"), _METHOD, *_OUTCOMES, number("Iterations", "iterations", ".0f")],
        )
    ],
)
