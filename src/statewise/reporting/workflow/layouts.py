"""How each table reads: its title, its note and its columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from statewise.experiments.summaries import TIMES
from statewise.reporting.workflow.claims import MEMORY_CLAIMS, PRUNING_CLAIMS, place, signed, truth_name, unit
from statewise.reporting.workflow.markup import TextTable

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    header: str
    source: str  # the column is left out of a table without this one
    show: Callable[[Row], str]
    numeric: bool = True


def text(header: str, source: str, show: Callable[[Row], str] | None = None) -> Column:
    return Column(header, source, show or (lambda row: str(row[source])), numeric=False)


def number(header: str, source: str, spec: str = ".1f") -> Column:
    return Column(header, source, lambda row: format(row[source], f"z{spec}").replace("-", "\N{MINUS SIGN}"))


def accuracy(header: str, source: str) -> Column:
    def show(row: Row) -> str:
        sd = row[f"{source}_sd"]
        return f"{row[source]:.1%}" + ("" if pd.isna(sd) else f" ± {100 * sd:.1f}")

    return Column(header, source, show)


def method_name(row: Row) -> str:
    return f"{row['strategy']} {row['criterion'].upper()}" + (" (ours)" if row["origin"] == "ours" else "")


def lay_out(table: pd.DataFrame, title: str, note: str, columns: Sequence[Column]) -> TextTable:
    shown = [column for column in columns if column.source in table]
    records: list[Any] = table.to_dict("records")
    rows = [["" if pd.isna(row[c.source]) else c.show(row) for c in shown] for row in records]
    if "settings" in table:
        note = f"{note} Settings: {table['settings'].iloc[0]}."
    if "repetitions" in table and len(table):
        note = f"{note} Repetitions: {table['repetitions'].max()}."
    return TextTable(title, note, [c.header for c in shown], rows, [c.numeric for c in shown])


def text_table(name: str, table: pd.DataFrame) -> TextTable:
    title, note, columns = _LAYOUTS[name.removesuffix(TIMES)]
    return lay_out(table, title, "Mean seconds on one core." if name.endswith(TIMES) else note, columns)


_EXPERIMENT, _METHOD = text("Experiment", "experiment"), text("Method", "strategy", method_name)
_TRUTH = text("Truth", "truth", lambda row: truth_name(row["truth"]))
_COSTS = [
    number("Iterations", "iterations"),
    number("Paper's", "paper_iterations", "g"),
    number("Passes", "passes"),
    number("States", "n_states"),
]
_ACCURACY = [
    _METHOD,
    accuracy("Accuracy", "accuracy"),
    number("Stationary start", "accuracy_stationary", ".1%"),
    accuracy("Paper's", "paper_accuracy"),
    *_COSTS,
]
_MODELS = [
    _TRUTH,
    text("Model", "model"),
    number("Held-out log L", "held_out", ".4f"),
    number("Loss", "loss", ".4f"),
    number("Best in", "best", ".0f"),
    number("States", "n_states"),
    number("Parameters", "n_parameters"),
    number("BIC", "bic"),
    number("Exact tree", "exact_tree", ".0%"),
    number("Seconds", "seconds", ".3f"),
]
_COMPARISONS = [
    text("Claim", "claim", lambda row: (PRUNING_CLAIMS | MEMORY_CLAIMS)[row["claim"]]),
    text("Data", "study", place),
    text("Comparison", "comparison", lambda row: row["comparison"].replace(" - ", " \N{MINUS SIGN} ")),
    Column("Difference", "difference", lambda row: signed(row["claim"], row["difference"])),
    Column("95% interval", "low", lambda row: " to ".join(signed(row["claim"], row[e]) for e in ("low", "high"))),
    text("Unit", "claim", lambda row: unit(row["claim"])),
    text("Verdict", "verdict"),
]
_PAPERS_DIFFERENCE = Column("Paper's", "paper", lambda row: signed(row["claim"], row["paper"]))

_MEANS = "Iterations, passes over the data and states are means a selection."
_SPREAD = f"Accuracy is the mean ± SD over repetitions. {_MEANS}"
_GENERATED = f"The images are generated, so these figures cannot be compared with the paper's. {_SPREAD}"
_TUNED = "The settings were picked on these same images, so the accuracy is optimistic."
_SIGN = "Differences are paired, and positive where they favour the claim."

_LAYOUTS: dict[str, tuple[str, str, Sequence[Column]]] = {
    "table1": (
        "Table 1: finding the true number of states (stand-in models)",
        f"Our models are stand-ins for the paper's Fig. 1. {_MEANS}",
        [
            _EXPERIMENT,
            _METHOD,
            number("True size", "accuracy", ".0%"),
            number("Paper's", "paper_accuracy", ".0%"),
            *_COSTS,
        ],
    ),
    "table2": (
        "Table 2: classifying synthetic sequences (stand-in models)",
        "Our models are stand-ins for the paper's Fig. 1. Accuracy uses the fitted start probabilities; "
        f"beside it, the same models score from their stationary distribution. {_SPREAD}",
        [_EXPERIMENT, *_ACCURACY],
    ),
    "table3": (
        "Table 3: shapes, leave-one-out (stand-in classes from MPEG-7)",
        "The paper names neither its classes nor its curvature recipe, so ours are stand-ins. Repetitions "
        f"use the same shapes with other start values. {_SPREAD}",
        _ACCURACY,
    ),
    "table4": (
        "Table 4: ORL faces, random splits",
        f"Each repetition draws each person's training faces anew. {_SPREAD}",
        _ACCURACY,
    ),
    "generated_shapes": ("Generated shapes, leave-one-out", _GENERATED, _ACCURACY),
    "generated_faces": ("Generated faces, random splits", _GENERATED, _ACCURACY),
    "paper_verdicts": (
        "The comparisons behind the verdicts",
        f"{_SIGN} Tables 1 to 3 rest on stand-in data. The intervals of Tables 3 and 4 cover start values "
        "and splits of these images, and not other images.",
        [*_COMPARISONS[:5], _PAPERS_DIFFERENCE, *_COMPARISONS[5:]],
    ),
    "memory_models": (
        "Models of memory, on sequences generated from known trees",
        "Log-likelihood is in nats a step on held-out data, and loss is how far it lies below the true "
        "model's. A larger BIC is better. All but HMM by BIC are told the true number of states, and the "
        "n-HMM and MTD the true order. All values are means.",
        _MODELS,
    ),
    "memory_trees": (
        "Finding the exact tree, on generated sequences",
        "Noise is the emissions' SD; their means are 1 apart. The search is not told the true depth.",
        [_TRUTH, number("Noise", "sd", "g"), number("Length", "length", ",.0f"), _MODELS[-2]],
    ),
    "memory_orders": (
        "Parameters against order, on a generated sequence",
        "For the VLHMM, the order is the greatest depth allowed.",
        [_TRUTH, text("Model", "model"), number("Order", "order", ".0f"), number("Parameters", "n_parameters", ".0f")],
    ),
    "memory_verdicts": ("The comparisons behind the verdicts on memory", _SIGN, _COMPARISONS),
    "recovery": (
        "The recovery suite: random generated problems",
        "A selection succeeds if its BIC is within 2 of, or above, that of Baum-Welch started at the truth. "
        "hmmlearn, with one or five starts a size, gets the first problems only. Costs are means a problem.",
        [
            text("Method", "method"),
            number("Problems", "problems", ".0f"),
            number("Succeeds", "success", ".1%"),
            number("True size", "true_size", ".1%"),
            *_COSTS,
            _MODELS[-1],
        ],
    ),
    "rich_faces": ("ORL faces with richer features, random splits", f"{_TUNED} {_SPREAD}", _ACCURACY),
    "rich_shapes": (
        "MPEG-7 shapes with richer features, leave-one-out",
        f"{_TUNED} Three pairs of images in the set are identical (device3-11 and -20, device3-4 and "
        f"-12, spring-1 and -5), so those six are scored by a model that saw their twin. {_MEANS}",
        _ACCURACY,
    ),
    "sensitivity": (
        "How Table 4 depends on the reading of the paper",
        f"The paper reports 97.5% (standard) and 97.6% (pruning). Readings share their splits. {_SPREAD}",
        [
            number("Window", "window", ".0f"),
            number("Overlap", "overlap", ".0%"),
            number("Coefficients", "coefficients", ".0f"),
            Column("Sizes", "min_states", lambda row: f"{row['min_states']} to {row['max_states']}"),
            *_ACCURACY,
        ],
    ),
    "contours": (
        "Models of memory, on the outlines of MPEG-7 shapes",
        "A model a class; all but HMM by BIC are given the same number of states. "
        "Log-likelihood is in nats a step on the class's held-out shapes. Best in counts "
        "the classes where the model had the highest; the other values are means over classes.",
        _MODELS,
    ),
    "contours_verdicts": ("The claims on memory, on real outlines", f"{_SIGN} A pair is a class.", _COMPARISONS),
}
