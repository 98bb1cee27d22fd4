"""Tables 1 and 2 as studies."""

from __future__ import annotations

from dataclasses import replace

from statewise_studies.frame.exhibits import Picture, Table
from statewise_studies.frame.keys import COUNT, PROTOCOL, TEXT, one_of, set_of
from statewise_studies.frame.study import Study
from statewise_studies.paper import figures, synthetic, tables

SELECTED = ("repetitions.csv", "selections.csv", "paths.csv", "example_model.json")
_PANELS = {"type": "object", "propertyNames": one_of("a", "b", "c"), "additionalProperties": set_of(TEXT)}
_STAND_INS = "Our models are stand-ins for the paper's Fig. 1."

TABLE1 = Study(
    name="table1",
    title="Table 1 at the base reading",
    intro="Sequences are generated from models of four states, and each strategy picks a size. The "
    "models are stand-ins, built from the paper's description of its Fig. 1. Here model c has one fixed matrix, with "
    "uneven occupancy.",
    keys={"experiments": _PANELS, "repetitions": COUNT, "sequences": COUNT, "length": COUNT, "protocol": PROTOCOL},
    cases=synthetic.synthetic_cases,
    generate_sequences=synthetic.generate_sequences,
    units=synthetic.selection_units,
    gather=synthetic.outcomes,
    files=SELECTED,
    minutes=10,
    exhibits=[
        Picture("figure2", "How often each size was selected.", figures.sizes_figure, folded=True),
        Table(
            "table1",
            "Finding the true number of states on stand-in models, as in the paper's Table 1",
            f"{_STAND_INS} {tables.MEANS}",
            tables.methods,
            tables.SIZE_COLUMNS,
            folded=True,
        ),
        Picture("figure1", "Each stand-in model's densities and transitions.", figures.models_figure, folded=True),
        figures.criteria_picture("table1"),
    ],
)

TABLE2 = replace(
    TABLE1,
    name="table2",
    title="Table 2 at the base reading",
    intro="Two stand-in models generate one class each. Those of panel a differ in their transitions, and those of "
    "panel b in one variance.",
    keys={**TABLE1.keys, "test_sequences": COUNT},
    files=(*SELECTED, "predictions.csv"),
    exhibits=[
        Table(
            "table2",
            "Classifying sequences from stand-in models, as in the paper's Table 2",
            f"{_STAND_INS} Accuracy uses the fitted start probabilities; beside it, the same models score from their "
            f"stationary distribution. The ceiling is the accuracy of the true models. {tables.SPREAD}",
            tables.methods,
            [tables.PANEL, *tables.ACCURACY_COLUMNS],
            folded=True,
        ),
        Picture("table2_confusion", "Test sequences, by true and predicted model.", figures.confusion_figure, True),
    ],
)
