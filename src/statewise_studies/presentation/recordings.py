"""What the labelled recordings show."""

from __future__ import annotations

from typing import Any

import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Table, number, text
from statewise_studies.presentation.section import Section
from statewise_studies.recordings import PROPOSERS, ROBUSTNESS, SCORES
from statewise_studies.recordings.benchmarks import BENCHMARKS
from statewise_studies.recordings.fields import FIELDS, PREPARED
from statewise_studies.recordings.methods import UNTOLD

# The means over the report half of the scores of Ermshaus, Schäfer & Leser (2025): AMI and covering.
PUBLISHED = {
    "TSSB": {
        "CLaP": (0.780, 0.866),
        "ClaSP2Feat": (0.522, 0.871),
        "Time2State": (0.421, 0.402),
        "E2USD": (0.345, 0.450),
        "TICC": (0.267, 0.635),
        "HDP-HSMM": (0.150, 0.420),
        "AutoPlait": (0.133, 0.429),
    },
    "SKAB": {
        "HDP-HSMM": (0.574, 0.822),
        "CLaP": (0.381, 0.657),
        "Time2State": (0.342, 0.489),
        "ClaSP2Feat": (0.183, 0.661),
        "TICC": (0.033, 0.563),
        "E2USD": (0.012, 0.418),
        "AutoPlait": (0.000, 0.420),
    },
}
REPORTED_SERIES = {"TSSB": 37, "SKAB": 17}
ALL_FIELDS = "Six fields"
GOOD_AMI = 0.8


def _part(results: Results, name: str) -> pd.DataFrame:
    """The rows of scores.csv from one part of the study."""
    scores = results.read("scores")
    return scores[scores["part"] == name]


def summary(results: Results) -> pd.DataFrame:
    """The mean scores on each benchmark, with the published ones where this run had the very same series."""
    scores = _part(results, SCORES)
    groups = scores[scores["benchmark"].isin(BENCHMARKS)].groupby(["benchmark", "method"], sort=False)
    ours = groups[["ami", "covering", "seconds"]].mean().assign(series=groups.size(), source="this run").reset_index()
    counts = dict(zip(ours["benchmark"], ours["series"], strict=True))
    rows: list[Any] = ours.to_dict("records")
    for name, count in REPORTED_SERIES.items():
        if results.settings["half"] == "report" and counts.get(name) == count:
            about = {"benchmark": name, "series": count, "source": "published"}
            for method, (ami, covering) in PUBLISHED[name].items():
                rows.append(about | {"method": method, "ami": ami, "covering": covering})
    table = pd.DataFrame(rows, columns=ours.columns)
    return table.sort_values(["benchmark", "covering"], ascending=False)


def mean_ami(scores: pd.DataFrame) -> pd.DataFrame:
    """A row per method and a column per set. The six fields' mean weighs each alike, and needs them all."""
    table = scores.pivot_table("ami", index="method", columns="benchmark", sort=False)
    if set(FIELDS) <= set(table.columns):
        table[ALL_FIELDS] = table[list(FIELDS)].mean(axis=1, skipna=False)
    return table.reset_index()


def fields_summary(results: Results) -> pd.DataFrame:
    scores = _part(results, SCORES)
    return mean_ami(scores[scores["benchmark"].isin(PREPARED)])


def proposers_summary(results: Results) -> pd.DataFrame:
    return mean_ami(_part(results, PROPOSERS))


def verdicts_summary(results: Results) -> pd.DataFrame:
    """For each set and for all together: how many answers are clear, and how many of those are good."""
    scores = _part(results, SCORES)
    answers = scores[scores["method"] == UNTOLD]
    rows = []
    for name, own in [*answers.groupby("benchmark", sort=False), ("All", answers)]:
        clear = own[own["verdict"] == "clear"]
        counted = own.dropna(subset="labelled")
        rows.append(
            {
                "benchmark": name,
                "series": len(own),
                "right_count": (counted["n_states"] == counted["labelled"]).mean(),
                "clear": len(clear),
                "good_if_clear": (clear["ami"] >= GOOD_AMI).mean(),
                "seconds": own["seconds"].mean(),
            }
        )
    return pd.DataFrame(rows)


def robustness_summary(results: Results) -> pd.DataFrame:
    """A row per change of the data: how often it changed the count, in all and in clear answers."""
    rows = []
    for change, own in _part(results, ROBUSTNESS).groupby("method", sort=False):
        changed = own["n_states"] != own["n_states_before"]
        was_clear = own["verdict_before"] == "clear"
        rows.append((change, len(own), changed.mean(), was_clear.sum(), changed[was_clear].mean()))
    return pd.DataFrame(rows, columns=["change", "series", "changed", "clear", "changed_if_clear"])


_BY_SET = [
    text("Method", "method"),
    *(number(name, name, ".2f") for name in (*FIELDS, ALL_FIELDS, "utsa", *BENCHMARKS)),
]


SECTION = Section(
    name="recordings",
    title="Regimes that people labelled",
    intro="discover gets each series with no options. Its path is compared with the labels by adjusted mutual "
    "information (AMI) and by covering, which is each labelled segment's best overlap with a found one. Both are 1 "
    "for a perfect path. The best of the answer and its alternatives is picked by the labels, so it is a bound. "
    "discover is also told the count, or the labels of ten random rows of each regime. A table is empty if its data "
    "is absent or its part of the study is switched off.",
    exhibits=[
        Table(
            "recordings",
            "Agreement with the labels of three public benchmarks",
            "TSSB is by Ermshaus, Schäfer & Leser (2023), who also published the peers' scores (2025). SKAB is by "
            "Katser & Kozitsin (2020). TCPD is by van den Burg & Williams (2020), and five people marked its changes.",
            summary,
            [
                text("Benchmark", "benchmark"),
                text("Method", "method"),
                number("Series", "series", ".0f"),
                number("AMI", "ami", ".2f"),
                number("Covering", "covering", ".2f"),
                text("From", "source"),
                number("Seconds", "seconds"),
            ],
            timed_by=["benchmark", "method"],
        ),
        Table(
            "recordings_fields",
            "Mean AMI on labelled recordings from six fields, and on UTSA",
            "The fields are heart rhythm (af), copy number (cgh), activity (hapt), ion channels, sleep and wells. "
            "Only labelled rows are scored. discover was developed on all these series. They are prepared copies "
            "with no address of their own, so a set is scored only if the data folder has it.",
            fields_summary,
            _BY_SET,
        ),
        Table(
            "recordings_verdicts",
            "What a clear verdict is worth",
            f"discover is told nothing. A good answer has an AMI of {GOOD_AMI} or more.",
            verdicts_summary,
            [
                text("Set", "benchmark"),
                number("Series", "series", ".0f"),
                number("Labelled count found", "right_count", ".0%"),
                number("Clear", "clear", ".0f"),
                number("Good if clear", "good_if_clear", ".0%"),
                number("Seconds", "seconds"),
            ],
            timed_by=["benchmark"],
        ),
        Table(
            "recordings_robustness",
            "How often a small change of the data changes the count",
            "On development series only. A spike is 20 standard deviations high. Clear counts the series whose "
            "answer was clear before the change.",
            robustness_summary,
            [
                text("Change", "change"),
                number("Series", "series", ".0f"),
                number("Count changed", "changed", ".0%"),
                number("Clear", "clear", ".0f"),
                number("Changed if clear", "changed_if_clear", ".0%"),
            ],
            folded=True,
        ),
        Table(
            "recordings_proposers",
            "Mean AMI without each proposer",
            "On development series only. The search for families and structure always takes part.",
            proposers_summary,
            _BY_SET,
            folded=True,
        ),
    ],
)
