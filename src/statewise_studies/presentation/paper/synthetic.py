"""Tables 1 and 2 at the base reading."""

from __future__ import annotations

from statewise_studies.presentation.exhibits import Picture, Table
from statewise_studies.presentation.paper import figures, tables
from statewise_studies.presentation.section import Section

_STAND_INS = "Our models are stand-ins for the paper's Fig. 1."


TABLE1 = Section(
    name="table1",
    title="Table 1 at the base reading",
    intro="Sequences are generated from models of four states, and each strategy picks a size. The "
    "models are stand-ins, built from the paper's description of its Fig. 1. Here model c has one fixed matrix, with "
    "uneven occupancy.",
    exhibits=[
        Picture("figure2", "How often each size was selected.", figures.sizes_figure, folded=True),
        Table(
            "table1",
            "Finding the true number of states on stand-in models, as in the paper's Table 1",
            f"{_STAND_INS} {tables.MEANS}",
            tables.methods,
            tables.SIZE_COLUMNS,
            leading=True,
        ),
        Picture("figure1", "Each stand-in model's densities and transitions.", figures.models_figure, folded=True),
        figures.criteria_picture("table1"),
    ],
)
TABLE2 = Section(
    name="table2",
    title="Table 2 at the base reading",
    intro="Two stand-in models generate one class each. Those of panel a differ in their transitions, and those of "
    "panel b in one variance.",
    exhibits=[
        Table(
            "table2",
            "Classifying sequences from stand-in models, as in the paper's Table 2",
            f"{_STAND_INS} Accuracy uses the fitted start probabilities; beside it, the same models score from their "
            f"stationary distribution. The ceiling is the accuracy of the true models. {tables.TWO_STAND_INS} "
            f"{tables.SPREAD}",
            tables.methods,
            [tables.PANEL, *tables.ACCURACY_COLUMNS],
            leading=True,
        ),
        Picture(
            "table2_confusion", "Test sequences, by true and predicted model.", figures.confusion_figure, folded=True
        ),
    ],
)
