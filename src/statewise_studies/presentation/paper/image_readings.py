"""Tables 3 and 4 under each reading."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from statewise.reporting.charts.style import GREY
from statewise_studies.frame.case import Results
from statewise_studies.paper import readings
from statewise_studies.presentation.exhibits import Picture, Table, text
from statewise_studies.presentation.panels import STRATEGY_COLOURS, panels, shared_legend, strategy_name
from statewise_studies.presentation.paper import images, tables
from statewise_studies.presentation.paper.published import published
from statewise_studies.presentation.section import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def sets_figure(results: Results) -> Figure:
    """Histograms, over the sets of four classes, of the accuracy and of pruning's gain."""
    sets = results.read("sets")
    criterion = sets["criterion"].iloc[0]
    by_set = sets[sets["criterion"] == criterion].pivot_table(index="classes", columns="strategy", values="accuracy")
    theirs = published("table3").query("criterion == @criterion").set_index("strategy")["paper_accuracy"]
    title = f"Each of the {len(by_set):,} sets of four classes (Kimia-216, {criterion.upper()})"
    figure, ((left, right),) = panels(title, 1, 2, (4.3, 2.8))
    bins = np.histogram_bin_edges(by_set, bins=30)
    for strategy, accuracies in by_set.items():
        colour = STRATEGY_COLOURS[str(strategy)]
        left.hist(accuracies, bins, histtype="step", color=colour, linewidth=1.4, label=strategy_name(strategy))
        left.axvline(theirs.get(strategy, np.nan), color=colour, linestyle="--", linewidth=1)
    left.plot([], color="black", linestyle="--", linewidth=1, label="published")
    left.set(xlabel="accuracy", ylabel="sets")
    left.xaxis.set_major_formatter("{x:.0%}")
    if {"standard", "pruning"} <= set(by_set) & set(theirs.index):
        right.hist(100 * (by_set["pruning"] - by_set["standard"]), bins=30, color=GREY)
        right.axvline(100 * (theirs["pruning"] - theirs["standard"]), color="black", linestyle="--", linewidth=1)
        right.axvline(0, color="black", linewidth=0.6)
    right.set(xlabel="pruning's gain, in percentage points", ylabel="sets")
    shared_legend(figure)
    return figure


def face_repetitions(results: Results) -> pd.DataFrame:
    """The repetitions of Table 4, which is the base reading, and then those of `results`' own cases."""
    own = [results.read("repetitions")] if results.cases else []
    if "table4" not in results.others:
        return pd.concat(own)
    base = results.of("table4").read("repetitions").query("strategy in ['standard', 'pruning']")
    base = base.drop(columns="passes").assign(experiment="4", variant="", reading=readings.BASE)
    return pd.concat([base, *own], ignore_index=True)


KIMIA = Section(
    name="kimia",
    title="Table 3: shapes from Kimia-216",
    intro="The paper uses four classes of 12 shapes from this set, and does not say which. We classify all 18 classes "
    "by leave-one-out, and work out from the same fits what each set of four would give.",
    exhibits=[
        Picture("kimia_sets", "Each set's accuracy is its mean over the readings and repetitions.", sets_figure),
        Table(
            "kimia",
            "Shapes from Kimia-216 by leave-one-out under each reading, as in the paper's Table 3",
            f"The accuracy of sets of four is the mean over all such sets. {tables.SIDE_BY_SIDE}",
            lambda results: tables.side_by_side(results.read("repetitions")),
            [text("Classes", "variant"), *tables.SIDE_BY_SIDE_COLUMNS],
            folded=True,
        ),
        *images.pictures("kimia", "shapes", ["examples", "features"]),
    ],
)
FACES = Section(
    name="face_readings",
    title="Table 4 under each reading",
    intro="The paper does not say which five faces of a person train. They may be drawn anew each time (the base "
    "reading), be the alternate ones (1, 3, 5, 7 and 9) or be the first five. Its window of 16% may be 16 pixels, or "
    "16% of a face's height, which is 18.",
    reads=["table4"],
    exhibits=[
        Table(
            "face_readings",
            "ORL faces under each reading of the paper's Table 4",
            f"The paper reports 97.5% ± 0.8 for standard and 97.6% ± 0.5 for pruning. {tables.SIDE_BY_SIDE}",
            lambda results: tables.side_by_side(face_repetitions(results)),
            tables.SIDE_BY_SIDE_COLUMNS,
        )
    ],
)
