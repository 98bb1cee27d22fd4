"""Tables 1 and 2 under each reading."""

from __future__ import annotations

from statewise_studies.presentation.exhibits import Table
from statewise_studies.presentation.paper import tables
from statewise_studies.presentation.section import Section

SECTION = Section(
    name="model_readings",
    title="Tables 1 and 2 under each reading",
    intro="The transitions of the paper's Fig. 1c are unknown to us, so each repetition draws them at random, from "
    "even occupancy (each state takes 25% of the time) to uneven. The sequences are generated from stand-in models.",
    exhibits=[
        Table(
            "model_readings",
            "Tables 1 and 2 of the paper under each reading, on stand-in models",
            "In Table 1, accuracy is the share of selections with the true size. The ceiling is the accuracy of the "
            f"true models. {tables.SIDE_BY_SIDE}",
            lambda results: tables.side_by_side(results.read("repetitions")),
            [tables.EXPERIMENT, *tables.SIDE_BY_SIDE_COLUMNS],
            folded=True,
        )
    ],
)
