"""One study's methods side by side: their results, their paired differences, and the paper's claims."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

import pandas as pd

from statewise.basics.output import write_csv, write_text
from statewise_studies.frame.case import Case
from statewise_studies.frame.study import strategies_of
from statewise_studies.presentation.exhibits import Row, TableColumn, lay_out, number, text
from statewise_studies.presentation.intervals import MIN_PAIRS, mean_difference
from statewise_studies.presentation.markup import TextTable
from statewise_studies.presentation.paper.claims import CLAIMS, Method, pair_name
from statewise_studies.presentation.paper.effects import LEVEL, own_effects
from statewise_studies.presentation.verdicts import AGAINST, FOR, OPEN, signed, verdict_from

_METHOD = ["strategy", "criterion"]
_SCALES = {"accuracy": 100, "iterations": 1, "n_states": 1}
_MEASURES = {"accuracy": "accuracy, in points", "iterations": "iterations", "n_states": "states"}
_CHANGES = {
    "iterations": "the saving is {}% of the iterations",
    "accuracy": "accuracy changes by {} percentage points",
    "stability": "the gain is {} points, as a fall in the standard deviation of accuracy",
    "mmdl": "accuracy changes by {} percentage points",
}
_SAME_DATA = (
    "Repetitions use the same data with other seeds, so the intervals describe the methods on this data, "
    f"and not on other data. An interval needs at least {MIN_PAIRS} repetitions."
)


def comparison(case: Case) -> tuple[pd.DataFrame, TextTable]:
    """A row for each strategy and criterion."""
    runs = case.read("repetitions").groupby(_METHOD, sort=False)
    sizes = case.read("selections").groupby(_METHOD, sort=False)["n_states"]
    table = runs[["iterations", "passes", "n_states", "largest_size"]].mean()
    note = (
        "Iterations of training, passes over the data and states are means for one model. A size is a number of states."
    )
    if "accuracy" in runs.obj:
        table.insert(0, "accuracy", runs["accuracy"].mean())
        table.insert(1, "sd", runs["accuracy"].std())
        note = f"Accuracy is the mean ± the standard deviation over repetitions. {note}"
    table = table.assign(fewest_states=sizes.min(), most_states=sizes.max(), repetitions=runs.size()).reset_index()
    if "protocol" not in case.settings:  # the library sets no largest size in advance
        table = table.drop(columns="largest_size")
    columns = [
        text("Strategy", "strategy"),
        text("Criterion", "criterion", lambda row: row["criterion"].upper()),
        TableColumn("Accuracy", "accuracy", _accuracy),
        number("Iterations", "iterations"),
        number("Passes", "passes"),
        number("States", "n_states"),
        TableColumn("Sizes chosen", "fewest_states", _sizes),
        number("Largest size won", "largest_size", ".0%"),
    ]
    return table, lay_out(table, f"The methods on {case.path.name}", note, columns)


def differences(case: Case) -> tuple[pd.DataFrame, TextTable]:
    """A row for each measure and each two methods that differ in their strategy or their criterion alone."""
    table = pd.DataFrame(_difference_rows(case.read("repetitions")))
    columns = [
        text("Measure", "measure", lambda row: _MEASURES[row["measure"]]),
        text("Method", "method"),
        text("Against", "against"),
        TableColumn("Difference", "difference", lambda row: _shown(row, "difference")),
        TableColumn("95% interval", "low", lambda row: f"{_shown(row, 'low')} to {_shown(row, 'high')}"),
    ]
    note = f"Both methods of a pair had the same folds and seeds. {_SAME_DATA}"
    return table, lay_out(table, f"Paired differences on {case.path.name}", note, columns)


def claims(case: Case) -> tuple[pd.DataFrame, TextTable]:
    """A row for each of the paper's claims, with its verdict on this data."""
    runs = case.read("repetitions")
    effects = own_effects(runs)
    rows = []
    for key, claim in CLAIMS.items():
        own = effects[effects["claim"] == key]
        if own.empty:
            verdict = "not tested"
            finding = _why_not_tested(key, runs)
        else:
            verdict = verdict_from(list(own["side"]))
            finding = " ".join(map(_sentence, own.to_dict("records")))
        rows.append({"key": key, "claim": claim.sentence, "verdict": verdict, "finding": finding})
    table = pd.DataFrame(rows)
    columns = [text("Claim", "claim"), text("Verdict", "verdict"), text("Finding", "finding")]
    note = (
        "A comparison is for a claim if its interval rules out that there is no gain. It is against the claim if its "
        f"interval rules out half of the smallest gain that the paper reports. {_SAME_DATA}"
    )
    return table, lay_out(table, f"The paper's claims on {case.path.name}", note, columns)


STUDY_TABLES: dict[str, Callable[[Case], tuple[pd.DataFrame, TextTable]]] = {
    "comparison": comparison,
    "claims": claims,
    "differences": differences,
}


def tables_of(case: Case) -> list[str]:
    """The names of a study's tables. One method has no differences, and tests no claim."""
    criteria = case.settings.get("protocol", {}).get("criteria", ())
    if len(strategies_of(case.settings)) * len(criteria) > 1:
        return list(STUDY_TABLES)
    return ["comparison"]


def write_study_table(case: Case, name: str) -> None:
    """Writes one of a study's tables to its folder, as CSV, Markdown and LaTeX."""
    numbers, shown = STUDY_TABLES[name](case)
    write_csv(case.path / f"{name}.csv", numbers, float_format="%.10g")
    write_text(case.path / f"{name}.md", shown.markdown())
    write_text(case.path / f"{name}.tex", shown.latex(f"{case.path.name}-{name}"))


def _paired(runs: pd.DataFrame, measure: str) -> dict[Any, Any]:
    """Each method's values, in the order of the repetitions."""
    methods = runs.sort_values("repetition", kind="stable").groupby(_METHOD, sort=False)
    return {method: values.to_numpy(float) for method, values in methods[measure]}


def _difference_rows(runs: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for measure in _MEASURES:
        if measure not in runs:
            continue
        values = _paired(runs, measure)
        if measure == "iterations":  # the criteria of one strategy choose among the same fits
            values = {method: own for method, own in values.items() if method[1] == runs["criterion"].iloc[0]}
        for old, new in combinations(values, 2):
            old_strategy, old_criterion = old
            new_strategy, new_criterion = new
            if old_strategy == new_strategy or old_criterion == new_criterion:
                difference, low, high = mean_difference(values[new], values[old])
                pair = {"measure": measure, "method": _name(new), "against": _name(old)}
                yield pair | {"difference": difference, "low": low, "high": high, "repetitions": len(values[new])}


def _why_not_tested(key: str, runs: pd.DataFrame) -> str:
    if key == "size":
        return "The true size of this data is not known. The comparison has the sizes chosen."
    if CLAIMS[key].measure not in runs:
        return "The data has no classes."
    new, old = CLAIMS[key].pairs[0]
    return f"It needs both {_name(new)} and {_name(old)} in the protocol."


def _sentence(effect: Any) -> str:
    """One comparison of `own_effects` in words."""
    claim = CLAIMS[effect["claim"]]
    new, old = next(pair for pair in claim.pairs if pair_name(pair) == effect["comparison"])
    if pd.isna(effect["effect"]):
        return "One repetition has no standard deviation."
    change = _CHANGES[effect["claim"]].format(signed(effect["effect"]))
    opening = f"With {_name(new)} in place of {_name(old)}, {change}"
    if pd.isna(effect["low"]):
        return f"{opening}. There are too few repetitions for an interval."
    side = {FOR: "supports the claim", AGAINST: "is against the claim", OPEN: "leaves the claim open"}[effect["side"]]
    return f"{opening}. Its {LEVEL:.0%} interval, {signed(effect['low'])} to {signed(effect['high'])}, {side}."


def _name(method: Method) -> str:
    strategy, criterion = method
    return f"{strategy} {criterion.upper()}"


def _accuracy(row: Row) -> str:
    if pd.isna(row["sd"]):
        return f"{row['accuracy']:.1%}"
    return f"{row['accuracy']:.1%} ± {100 * row['sd']:.1f}"


def _sizes(row: Row) -> str:
    if row["fewest_states"] == row["most_states"]:
        return str(row["most_states"])
    return f"{row['fewest_states']} to {row['most_states']}"


def _shown(row: Row, column: str) -> str:
    """A difference, or an end of its interval, in the measure's unit."""
    return signed(_SCALES[row["measure"]] * row[column])
