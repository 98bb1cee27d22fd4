"""What the labelled recordings show."""

from __future__ import annotations

import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Table, number, text
from statewise_studies.presentation.section import Section

# The means over the report half of the scores of Ermshaus, Schäfer & Leser (2025): AMI and covering.
PUBLISHED = {
    "TSSB": {
        "CLaP": (0.780, 0.866), "ClaSP2Feat": (0.522, 0.871), "Time2State": (0.421, 0.402), "E2USD": (0.345, 0.450),
        "TICC": (0.267, 0.635), "HDP-HSMM": (0.150, 0.420), "AutoPlait": (0.133, 0.429),
    },
    "SKAB": {
        "HDP-HSMM": (0.574, 0.822), "CLaP": (0.381, 0.657), "Time2State": (0.342, 0.489), "ClaSP2Feat": (0.183, 0.661),
        "TICC": (0.033, 0.563), "E2USD": (0.012, 0.418), "AutoPlait": (0.000, 0.420),
    },
}  # fmt: skip
REPORTED_SERIES = {"TSSB": 37, "SKAB": 17}


def summary(results: Results) -> pd.DataFrame:
    """The published scores stand only beside a run on the very same series."""
    groups = results.read("scores").groupby(["benchmark", "method"], sort=False)
    ours = groups[["ami", "covering", "seconds"]].mean().assign(series=groups.size(), source="this run").reset_index()
    counts = dict(zip(ours["benchmark"], ours["series"], strict=True))
    peers = [
        {"benchmark": name, "method": method, "ami": ami, "covering": covering, "series": count, "source": "published"}
        for name, count in REPORTED_SERIES.items()
        if results.settings["half"] == "report" and counts[name] == count
        for method, (ami, covering) in PUBLISHED[name].items()
    ]
    return pd.DataFrame([*ours.to_dict("records"), *peers]).sort_values(["benchmark", "covering"], ascending=False)


SECTION = Section(
    name="recordings",
    title="Regimes that people labelled",
    intro="discover gets each series with no options. Its path is compared with the labels by adjusted mutual "
    "information (AMI) and by covering, which is each labelled segment's best overlap with a found one. Both are 1 "
    "for a perfect path.",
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
        )
    ],
)
