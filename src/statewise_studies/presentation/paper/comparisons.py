"""The paper's claims as paired comparisons, at the base reading alone. The verdicts come from `effects`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Row, TableColumn, text
from statewise_studies.presentation.intervals import Interval, mean_difference, share_difference, spread_difference
from statewise_studies.presentation.paper.published import PAPER_TABLES, published
from statewise_studies.presentation.verdicts import direction_of

_COLUMNS = ["claim", "study", "experiment", "comparison", "pairs", "difference", "low", "high", "paper", "verdict"]
_PRUNING, _STANDARD = ("pruning", "bic"), ("standard", "bic")
_REAL = ("table3", "table4")
_CLASSIFYING = ("table2", *_REAL)


class _Test(NamedTuple):
    """The claim is that the estimator finds `first` above `second`. Each is a strategy and a criterion."""

    claim: str
    studies: Sequence[str]
    measure: str
    estimator: Callable[[Any, Any], Interval]
    first: tuple[str, str]
    second: tuple[str, str]


_TESTS = [
    _Test("size", ["table1"], "accuracy", share_difference, _PRUNING, _STANDARD),
    _Test("iterations", ["table1", *_CLASSIFYING], "iterations", mean_difference, _STANDARD, _PRUNING),
    _Test("accuracy", _CLASSIFYING, "accuracy", mean_difference, _PRUNING, _STANDARD),
    _Test("stability", _CLASSIFYING, "accuracy", spread_difference, _STANDARD, _PRUNING),
    _Test("mmdl", _REAL, "accuracy", mean_difference, ("standard", "mmdl"), _STANDARD),
    _Test("mmdl", _REAL, "accuracy", mean_difference, ("pruning", "mmdl"), _PRUNING),
]


def at_one_reading(results: Results) -> pd.DataFrame:
    ran = [name for name in PAPER_TABLES if name in results.others]
    return pruning_comparisons({name: results.of(name).read("repetitions") for name in ran})


def pruning_comparisons(repetitions: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """`repetitions` has, for each of Tables 1 to 4 that ran, a row for each method and repetition."""
    return pd.DataFrame(list(_rows(repetitions)), columns=_COLUMNS)


def _rows(repetitions: Mapping[str, pd.DataFrame]) -> Iterator[list[Any]]:
    for claim, studies, measure, estimator, first, second in _TESTS:
        paper_column = f"paper_{measure}_sd" if estimator is spread_difference else f"paper_{measure}"
        name = " - ".join(f"{strategy} {criterion.upper()}" for strategy, criterion in (first, second))
        for study in (study for study in studies if study in repetitions):
            paper = published(study).set_index(["experiment", "strategy", "criterion"])[paper_column]
            for experiment, results in repetitions[study].groupby("experiment", sort=False):
                paired = results.pivot(index="repetition", columns=["strategy", "criterion"], values=measure)
                if first in paired and second in paired:
                    theirs = paper.get((experiment, *first), np.nan) - paper.get((experiment, *second), np.nan)
                    interval = estimator(paired[first], paired[second])
                    yield [claim, study, experiment, name, len(paired), *interval, theirs, direction_of(interval)]


def _signed(row: Row, column: str) -> str:
    factor = 1 if row["claim"] == "iterations" else 100
    return f"{factor * row[column]:+z.1f}".replace("-", "\N{MINUS SIGN}")


def _place(row: Row) -> str:
    return f"Table {row['study'][-1]}" + row["experiment"] * (row["study"] not in _REAL)


COLUMNS = [
    text("Measure", "claim"),
    text("Data", "study", _place),
    text("Comparison", "comparison", lambda row: row["comparison"].replace(" - ", " \N{MINUS SIGN} ")),
    TableColumn("Difference", "difference", lambda row: _signed(row, "difference")),
    TableColumn("95% interval", "low", lambda row: f"{_signed(row, 'low')} to {_signed(row, 'high')}"),
    TableColumn("Published", "paper", lambda row: _signed(row, "paper")),
    text("Direction", "verdict"),
]
