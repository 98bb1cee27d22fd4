"""The study that sums the paper up: its verdicts, the plot of effects, and the tables behind them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from statewise.reporting.charts.style import GREY, PALETTE
from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Picture, Row, Table, TableColumn, number, text
from statewise_studies.presentation.panels import panels
from statewise_studies.presentation.paper import verdicts
from statewise_studies.presentation.paper.claims import CLAIMS
from statewise_studies.presentation.paper.effects import ALL, EQUIVALENT, LEVEL, READING_LEVEL
from statewise_studies.presentation.paper.published import PAPER_TABLES
from statewise_studies.presentation.paper.tables import EXPERIMENT, TWO_STAND_INS, place
from statewise_studies.presentation.section import Section
from statewise_studies.presentation.verdicts import AGAINST, FOR, OPEN, signed

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.typing import HashableList

_COLOURS = {FOR: PALETTE[0], AGAINST: PALETTE[5], OPEN: GREY}
_COMPARISON = ["claim", "experiment", "variant", "comparison"]
_GRID: list[HashableList[str]] = [["size", "iterations"], ["accuracy", "iterations"], ["stability", "mmdl"]]
_MEASURES = {"accuracy": "accuracy", "accuracy_sd": "its SD", "iterations": "iterations"}
_NAMES = {"mmdl": "MMDL", "agreement": "MMDL", "size": "true size"}


def effects_figure(results: Results) -> Figure:
    """A panel per claim, with our effects beside the published ones."""
    from matplotlib.lines import Line2D

    table = verdicts.all_effects(results)
    figure, axes = panels("Our effects beside the paper's (Tables 1 and 2 use stand-in models)", 1, 1, (9.4, 6.4))
    axes[0, 0].remove()
    for key, ax in figure.subplot_mosaic(_GRID).items():
        _draw_effects(ax, table[table["claim"] == key])
        ax.set(title=CLAIMS[key].sentence, xlabel=CLAIMS[key].unit)
    marks = {
        "published": Line2D([], [], marker="D", color="black", fillstyle="none", linestyle=""),
        f"our mean, {LEVEL:.0%} interval": Line2D([], [], marker="o", color="black"),
        "one reading": Line2D([], [], marker="|", color="black", linestyle=""),
        **{
            label: Line2D([], [], marker="s", color=_COLOURS[side], linestyle="")
            for side, label in ((FOR, "for"), (AGAINST, "against"), (OPEN, "neither"))
        },
    }
    figure.legend(marks.values(), marks, loc="outside lower center", ncols=6, frameon=False, columnspacing=1.2)
    return figure


def _draw_effects(ax: Any, table: pd.DataFrame) -> None:
    """Draws a row per comparison: the mean with its interval, the single readings and the paper's effect."""
    labels = []
    for height, (_, rows) in enumerate(table.groupby(_COMPARISON, sort=False)):
        mean = rows.iloc[0]
        single = rows.iloc[1:]
        colour = _COLOURS[mean["side"]]
        ax.plot([mean["low"], mean["high"]], [height] * 2, color=colour, linewidth=2)
        ax.plot(mean["effect"], height, "o", color=colour, markersize=5)
        ax.scatter(
            single["effect"], [height + 0.27] * len(single), s=28, c=list(single["side"].map(_COLOURS)), marker="|"
        )
        ax.plot(mean["paper"], height, "D", color="black", fillstyle="none", markersize=5)
        strategy = f", {mean['comparison'].split()[0]}" if mean["claim"] == "mmdl" else ""
        labels.append(place(mean).removeprefix("Table ") + strategy)
    if not labels:
        ax.text(0.5, 0.5, "not in this run", ha="center", color=GREY, transform=ax.transAxes)
    ax.axvline(0, color="black", linewidth=0.6)
    ax.set_yticks(range(len(labels)), labels, fontsize=9)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)


def claim_effects(results: Results) -> pd.DataFrame:
    """The table of effects, without the tests that have no verdict."""
    table = verdicts.all_effects(results)
    return table[table["claim"].isin(CLAIMS)]


def mean_effects(results: Results) -> pd.DataFrame:
    """The means over the readings, with the names of the single readings on each side."""
    table = claim_effects(results)
    rows = []
    for _, own in table.groupby(_COMPARISON, sort=False):
        sides = own[own["reading"] != ALL].set_index("reading")["side"]
        named = {f"readings_{side}": "; ".join(sides.index[sides == side]) for side in (FOR, AGAINST)}
        rows.append({**own.iloc[0], **named, "readings": len(sides)})
    columns = [*table.columns.drop(["reading", "equivalence"]), "readings", "readings_for", "readings_against"]
    return pd.DataFrame(rows, columns=columns)


def equivalences(results: Results) -> pd.DataFrame:
    """The mean effects where the paper reports no difference, and how many readings find equivalence."""
    table = verdicts.all_effects(results).query("equivalence != ''")
    single = table[table["reading"] != ALL].assign(equivalent=table["equivalence"] == EQUIVALENT)
    counts = single.groupby(_COMPARISON)["equivalent"].agg(readings="size", readings_equivalent="sum").reset_index()
    return table[table["reading"] == ALL].drop(columns=["reading", "side"]).merge(counts, on=_COMPARISON)


def _measure(row: Row) -> str:
    """A claim's short name, with the strategy if it compares criteria."""
    name = str(_NAMES.get(row["claim"], row["claim"]))
    return f"{name}, {row['comparison'].split()[0]}" if name == "MMDL" else name


def _count(column: str) -> TableColumn:
    """A column that says how many of the readings are named in `column`, as in "2 of 7"."""

    def show(row: Row) -> str:
        return f"{len(row[column].split('; ')) if row[column] else 0} of {row['readings']}"

    return TableColumn(column.replace("_", " ").capitalize(), column, show)


def _figure(header: str, column: str) -> TableColumn:
    """A column of iterations or of shares, by each row's measure."""
    return TableColumn(
        header, column, lambda row: format(row[column], ".0f" if row["measure"] == "iterations" else ".1%")
    )


_EFFECT = [
    TableColumn("Effect", "effect", lambda row: signed(row["effect"])),
    TableColumn("Interval", "low", lambda row: f"{signed(row['low'])} to {signed(row['high'])}"),
]
_PLACE = [text("Claim", "claim", _measure), EXPERIMENT]
_PUBLISHED = TableColumn("Published", "paper", lambda row: signed(row["paper"]))
_UNITS = (
    "Effects are positive where they favour the claim. They are in percentage points, or for iterations the percentage "
    f"saved. Intervals are at {LEVEL:.0%} for a mean over the readings and {READING_LEVEL:.1%} for a single reading. "
    "Tables 1 and 2 use stand-in models."
)

SECTION = Section(
    name="paper",
    title="The evidence on pruning",
    intro="The paper's Table 1 picks the size of generated models, Table 2 classifies generated sequences, Table 3 "
    "shapes and Table 4 faces. A reading is one way to fill in what the paper leaves open. Our base reading stops a "
    "fit at a relative gain (its tolerance) of 0.0001 and starts pruning from a Gaussian mixture; each other reading "
    "changes one thing. The main comparisons are the means over the readings, wherever the paper reports a gain. The "
    "smallest gain that matters is half of the smallest that the paper reports for the claim.",
    reads=(*PAPER_TABLES, "model_readings", "kimia", "face_readings"),
    claims_of="Bicego, Murino and Figueiredo's claims for pruning",
    claims_intro="Their paper picks an HMM's number of states by pruning: fit a large model, drop its least probable "
    "state and refit. The standard way is a fresh fit at every size. BIC and MMDL are criteria that score each size. "
    "We judge each claim over the plausible readings of what the paper leaves open.",
    claims={key: claim.sentence for key, claim in CLAIMS.items()},
    judge=verdicts.judge,
    headline=verdicts.how_many_among_ours,
    exhibits=[
        Picture(
            "paper_effects",
            "Each row is one of the paper's tables, and right of zero favours the claim. Where the paper reports no "
            "difference, only a difference takes a side.",
            effects_figure,
        ),
        Table(
            "paper_effects",
            "Each effect as a mean over the readings",
            f"{_UNITS} The CSV file names the readings on each side.",
            mean_effects,
            [*_PLACE, *_EFFECT, _PUBLISHED, text("Side", "side"), _count("readings_for"), _count("readings_against")],
            folded=True,
        ),
        Table(
            "paper_equivalence",
            "Tests for equivalence, where the paper reports no difference",
            f"{_UNITS} Two methods are equivalent if the interval rules out a gap as large as the margin, and "
            "different if it rules out zero. If it rules out both, the nearer decides.",
            equivalences,
            [*_PLACE, *_EFFECT, number("Margin", "margin", ".2f"), text("Finding", "equivalence")],
            folded=True,
        ),
        Table(
            "paper_findings",
            "Where each published figure lies among ours",
            "Ours are the means under each reading, and for Table 3 those of each set of four classes under each "
            f"reading. The rank is the share of ours that lie below the paper's. {TWO_STAND_INS}",
            verdicts.findings,
            [
                EXPERIMENT,
                text("Method", "strategy", lambda row: f"{row['strategy']} {row['criterion'].upper()}"),
                text("Measure", "measure", lambda row: _MEASURES[row["measure"]]),
                _figure("Published", "paper"),
                _figure("Our lowest", "lowest"),
                _figure("Our median", "median"),
                _figure("Our highest", "highest"),
                number("Rank", "share_below", ".0%"),
                text("Finding", "finding"),
            ],
            folded=True,
        ),
        Table(
            "paper_readings",
            "Each effect under each reading",
            f"{_UNITS} An interval needs five repetitions.",
            claim_effects,
            [*_PLACE, text("Reading", "reading"), *_EFFECT, text("Side", "side")],
            linked=True,
        ),
    ],
)
