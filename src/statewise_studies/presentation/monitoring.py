"""What the study of monitoring shows."""

from __future__ import annotations

import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Table, number, text
from statewise_studies.presentation.section import Section


def pooled(alarms: pd.DataFrame) -> pd.DataFrame:
    """A row per asked rate and method, with the rows of all runs counted together, as SKAB's authors count them."""
    groups = alarms.groupby(["asked", "method"], sort=False)
    sums = groups[["faulty", "normal", "caught", "false_alarms"]].sum()
    table = pd.DataFrame(
        {
            "runs": groups.size(),
            "f1": 2 * sums["caught"] / (sums["faulty"] + sums["caught"] + sums["false_alarms"]),
            "caught": sums["caught"] / sums["faulty"],
            "false_alarms": sums["false_alarms"] / sums["normal"],
            "auc": groups["auc"].mean(),
        }
    )
    return table.reset_index().sort_values("asked", kind="stable")


def summary(results: Results) -> pd.DataFrame:
    return pooled(results.read("alarms"))


SECTION = Section(
    name="monitoring",
    title="Faults of a water pump",
    intro="Each method learns the first rows of a run of SKAB (Katser & Kozitsin 2020), which are normal, and judges "
    "each later row. statewise is discover with no options, and then monitor. Hotelling's T² and scikit-learn's "
    "isolation forest get the same rows and are asked for the same rate of false alarms. Each has its usual limit, "
    "and also a limit from held-out blocks of the training rows.",
    exhibits=[
        Table(
            "monitoring",
            "Faults caught and false alarms on SKAB",
            "Caught is the share of faulty rows with an alarm, and false alarms is the share of normal rows with one. "
            "Over half of the rows are faulty, so an alarm that is always on has a high F1. The area under the ROC "
            "curve (AUC) needs no limit, and is a mean over the runs.",
            summary,
            [
                number("Rate asked", "asked", ".1%"),
                text("Method", "method"),
                number("Runs", "runs", ".0f"),
                number("F1", "f1", ".2f"),
                number("Caught", "caught", ".1%"),
                number("False alarms", "false_alarms", ".1%"),
                number("AUC", "auc", ".2f"),
            ],
        )
    ],
)
