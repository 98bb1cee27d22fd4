"""The claims of the two texts, each judged from paired comparisons."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.experiments.intervals import Interval, mean_difference, share_difference, spread_difference
from statewise.experiments.published import published

HELD, FAILED, UNDECIDED = "held", "did not hold", "undecided"
COLUMNS = ["claim", "study", "experiment", "comparison", "pairs", "difference", "low", "high", "paper", "verdict"]
_ROUNDING = 1e-12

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


_PRUNING_TESTS = [
    _Test("size", ["table1"], "accuracy", share_difference, _PRUNING, _STANDARD),
    _Test("iterations", ["table1", *_CLASSIFYING], "iterations", mean_difference, _STANDARD, _PRUNING),
    _Test("accuracy", _CLASSIFYING, "accuracy", mean_difference, _PRUNING, _STANDARD),
    _Test("stability", _CLASSIFYING, "accuracy", spread_difference, _STANDARD, _PRUNING),
    _Test("mmdl", _REAL, "accuracy", mean_difference, ("standard", "mmdl"), _STANDARD),
    _Test("mmdl", _REAL, "accuracy", mean_difference, ("pruning", "mmdl"), _PRUNING),
]

# claim, measure, and the models, again first - second > 0
_MEMORY_TESTS = [
    ("beats_hmm", "held_out", "VLHMM", "HMM"),
    ("beats_larger_hmm", "held_out", "VLHMM", "HMM by BIC"),
    ("fewer_parameters", "n_parameters", "n-HMM", "VLHMM"),
    ("beats_fixed_order", "held_out", "VLHMM", "n-HMM"),
    ("beats_mtd", "held_out", "VLHMM", "MTD"),
    ("beats_clustering", "held_out", "VLHMM", "cluster+VLMM"),
    ("finds_tree", "exact_tree", "VLHMM", "cluster+VLMM"),
]


def verdict_of(interval: Interval) -> str:
    if interval.low > _ROUNDING:
        return HELD
    return FAILED if interval.high < -_ROUNDING else UNDECIDED


def overall_verdict(verdicts: Sequence[str]) -> str:
    """Held: at least half of the comparisons held and none failed. Did not hold: some failed, none held."""
    held, failed = verdicts.count(HELD), verdicts.count(FAILED)
    if held and not failed and 2 * held >= len(verdicts):
        return HELD
    return FAILED if failed and not held else UNDECIDED


def pruning_comparisons(repetitions: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """`repetitions` has, for each of Tables 1 to 4 that ran, a row a method and repetition."""
    return pd.DataFrame(list(_pruning_rows(repetitions)), columns=COLUMNS)


def memory_comparisons(comparison: pd.DataFrame, study: str, pair: str) -> pd.DataFrame:
    """The column `pair` tells which rows of one experiment saw the same data."""
    rows = []
    for claim, measure, first, second in _MEMORY_TESTS:
        if measure not in comparison:  # real data has no true tree
            continue
        estimator = share_difference if measure == "exact_tree" else mean_difference
        for experiment, results in comparison.groupby("experiment", sort=False):
            paired = results.pivot(index=pair, columns="model", values=measure)
            interval = estimator(paired[first], paired[second])
            rows.append(_row(claim, study, experiment, f"{first} - {second}", len(paired), interval, np.nan))
    return pd.DataFrame(rows, columns=COLUMNS)


def _pruning_rows(repetitions: Mapping[str, pd.DataFrame]) -> Iterator[list[Any]]:
    for claim, studies, measure, estimator, first, second in _PRUNING_TESTS:
        paper_column = f"paper_{measure}_sd" if estimator is spread_difference else f"paper_{measure}"
        name = " - ".join(f"{strategy} {criterion.upper()}" for strategy, criterion in (first, second))
        for study in (study for study in studies if study in repetitions):
            paper = published(study).set_index(["experiment", "strategy", "criterion"])[paper_column]
            for experiment, results in repetitions[study].groupby("experiment", sort=False):
                paired = results.pivot(index="repetition", columns=["strategy", "criterion"], values=measure)
                if first in paired and second in paired:
                    theirs = paper.get((experiment, *first), np.nan) - paper.get((experiment, *second), np.nan)
                    interval = estimator(paired[first], paired[second])
                    yield _row(claim, study, experiment, name, len(paired), interval, theirs)


def _row(
    claim: str, study: str, experiment: object, name: str, pairs: int, interval: Interval, paper: float
) -> list[Any]:
    return [claim, study, experiment, name, pairs, *interval, paper, verdict_of(interval)]
