"""The paper's tables and their relatives: ours beside the published figures."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Row, TableColumn, number, text
from statewise_studies.presentation.paper.published import PAPER_TABLES, published

METHOD_KEYS = ["experiment", "strategy", "criterion"]
_DATA = {  # in a table's column, and in a figure's title
    "table1": ("stand-in models", "stand-in models"),
    "table2": ("stand-in models", "stand-in models"),
    "table3": ("stand-in shapes from MPEG-7", "stand-in classes from MPEG-7"),
    "kimia": ("Kimia-216", "Kimia-216"),
    "table4": ("ORL", "ORL faces"),
    "generated_shapes": ("generated", "generated shapes"),
    "generated_faces": ("generated", "generated faces"),
    "rich_faces": ("ORL", "ORL faces, richer features"),
    "rich_shapes": ("MPEG-7", "MPEG-7, richer features"),
    "sensitivity": ("ORL", "ORL faces"),
}


def name_of(results: Results) -> str:
    """The name of the study that the results are of."""
    return results.cases[0].folder.split("/")[1]


def data_name(results: Results) -> str:
    """What a figure's title calls the study's data."""
    return _DATA[name_of(results)][1]


def methods(results: Results) -> pd.DataFrame:
    """A row per experiment and method, with our means and, for the paper's tables, its figures."""
    name = name_of(results)
    groups = results.read("repetitions").drop(columns="repetition").groupby(METHOD_KEYS, sort=False)
    table = groups.mean()
    table.insert(1, "accuracy_sd", groups["accuracy"].std())
    table = table.assign(repetitions=groups.size(), data=_DATA[name][0]).reset_index()
    table["origin"] = np.where(table["strategy"].isin(["standard", "pruning"]), "paper", "ours")
    if name in PAPER_TABLES:
        table = table.merge(published(name), on=METHOD_KEYS, how="left")
    return table


def methods_with_settings(results: Results) -> pd.DataFrame:
    """The table of `methods`, with the study's features and sizes in words."""
    features = results.source["features"]
    protocol = results.settings["protocol"]
    words = ", ".join(f"{key} {value}" for key, value in features.items() if key != "kind")
    sizes = f"{protocol['min_states']} to {protocol['max_states']} states"
    return methods(results).assign(settings=f"{words}, {sizes}")


def methods_by_reading(results: Results) -> pd.DataFrame:
    """The table of `methods` for each case, after the settings that set the cases apart."""
    tables = []
    for case in results.cases:
        reading = {key: case.source["features"][key] for key in ("window", "overlap", "coefficients")}
        reading |= {key: case.settings["protocol"][key] for key in ("min_states", "max_states")}
        table = methods(Results([case]))
        tables.append(table.assign(**reading)[[*reading, *table.columns]])
    return pd.concat(tables, ignore_index=True)


def means_by_reading(repetitions: pd.DataFrame) -> pd.DataFrame:
    """The means over repetitions, for each experiment, reading and method."""
    keys = [key for key in ("experiment", "variant", "reading", "strategy", "criterion") if key in repetitions]
    groups = repetitions.drop(columns="repetition").groupby(keys, sort=False, dropna=False)
    table = groups.mean()
    table.insert(1, "accuracy_sd", groups["accuracy"].std())
    return table.assign(repetitions=groups.size()).reset_index()


def side_by_side(repetitions: pd.DataFrame) -> pd.DataFrame:
    """A row for each experiment and reading, and a column for each measure and method, as in accuracy_pruning_bic."""
    means = means_by_reading(
        repetitions.assign(experiment=repetitions["experiment"].astype(str)).fillna({"variant": ""})
    )
    means["method"] = means["strategy"] + "_" + means["criterion"]
    keys = ["experiment", "variant", "reading"]
    measures = ["accuracy", "accuracy_sd", "iterations", "n_states", "largest_size"]
    table = means.groupby(keys, sort=False).first().filter(["repetitions", "ceiling"])
    for method, own in means.set_index(keys).groupby("method", sort=False):
        for measure in measures:
            table[f"accuracy_{method}_sd" if measure == "accuracy_sd" else f"{measure}_{method}"] = own[measure]
    return table.reset_index().sort_values("experiment", kind="stable")


def place(row: Row) -> str:
    """A row's place in the paper, as in "Table 1c, rare states 10%"."""
    return f"Table {row['experiment']}" + (f", {row['variant']}" if row.get("variant") else "")


def accuracy(header: str, source: str) -> TableColumn:
    """A column of accuracies with their SD. In Table 1 an accuracy is a share of selections, and shows none."""

    def show(row: Row) -> str:
        sd = row[f"{source}_sd"]
        is_share = str(row["experiment"]).startswith("1")
        return f"{row[source]:.1%}" + ("" if pd.isna(sd) or is_share else f" ± {100 * sd:.1f}")

    return TableColumn(header, source, show)


def _method_name(row: Row) -> str:
    return f"{row['strategy']} {row['criterion'].upper()}" + (" (ours)" if row["origin"] == "ours" else "")


PANEL = text("Panel", "experiment")
METHOD = text("Method", "strategy", _method_name)
_COSTS = [
    number("Iterations", "iterations"),
    number("Published iterations", "paper_iterations", "g"),
    number("Passes", "passes"),
    number("States", "n_states"),
    number("Largest size won", "largest_size", ".0%"),
]
SIZE_COLUMNS = [
    PANEL,
    METHOD,
    number("True size", "accuracy", ".0%"),
    number("Published true size", "paper_accuracy", ".0%"),
    *_COSTS,
]
ACCURACY_COLUMNS = [
    METHOD,
    accuracy("Accuracy", "accuracy"),
    number("Stationary start", "accuracy_stationary", ".1%"),
    number("Ceiling", "ceiling", ".1%"),
    accuracy("Published accuracy", "paper_accuracy"),
    *_COSTS,
]
READING_COLUMNS = [
    number("Window", "window", ".0f"),
    number("Overlap", "overlap", ".0%"),
    number("Coefficients", "coefficients", ".0f"),
    TableColumn("Sizes", "min_states", lambda row: f"{row['min_states']} to {row['max_states']}"),
    *ACCURACY_COLUMNS,
]
MEANS = "Iterations, passes over the data and states are means per selection."
SPREAD = f"Accuracy is the mean ± SD over repetitions. {MEANS}"
EXPERIMENT = text("Experiment", "experiment", place)
SIDE_BY_SIDE_COLUMNS = [
    text("Reading", "reading"),
    accuracy("Standard's accuracy", "accuracy_standard_bic"),
    accuracy("Pruning's accuracy", "accuracy_pruning_bic"),
    number("Ceiling", "ceiling", ".1%"),
    number("Standard's iterations", "iterations_standard_bic", ".0f"),
    number("Pruning's iterations", "iterations_pruning_bic", ".0f"),
    number("Standard picks the largest size", "largest_size_standard_bic", ".0%"),
    number("Pruning picks the largest size", "largest_size_pruning_bic", ".0%"),
]
SIDE_BY_SIDE = "Sizes are picked by BIC, and the CSV file has MMDL too. Values are means, ± the SD over repetitions."
TWO_STAND_INS = (
    "Table 2a has two stand-ins. At the base reading its second model has one fixed matrix, and the classes are easy "
    "to tell apart. Under the readings, among which the published figures are placed, that matrix is drawn at random "
    "in each repetition, so the accuracy is lower."
)
