"""The effect behind each of the paper's claims and the side that it takes, in its experiments or in one of your own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.paper.image_readings import FOUR_CLASSES
from statewise_studies.presentation.intervals import Estimate, Interval, pooled
from statewise_studies.presentation.paper.claims import (
    CLAIMS,
    SIZING,
    TESTS,
    Claim,
    Pair,
    margin,
    pair_name,
    published_effect,
    reports_a_gain,
)
from statewise_studies.presentation.paper.image_readings import face_repetitions
from statewise_studies.presentation.verdicts import AGAINST, FOR, OPEN, side_of

LEVEL = 0.99  # a claim has dozens of comparisons, and one on the wrong side changes its verdict
READING_LEVEL = 0.999  # single readings outnumber the means over them, so each is held to more
ALL = "all"  # as a reading: the mean over the readings
EQUIVALENT = "equivalent"
DIFFERENT = "different"
_ESTIMATE = ["pairs", "effect", "low", "high"]


def all_repetitions(results: Results) -> pd.DataFrame:
    """A row for each experiment, variant, reading, method and repetition, of the studies that ran."""
    tables = [results.of(name).read("repetitions") for name in ("model_readings", "kimia") if name in results.others]
    if {"table4", "face_readings"} & set(results.others):
        tables.append(face_repetitions(Results(results.others.get("face_readings", []), results.others)))
    columns = ["experiment", "variant", "reading", "strategy", "criterion", "repetition", "accuracy", "iterations"]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
    return table.assign(experiment=table["experiment"].astype(str), variant=table["variant"].fillna("").astype(str))


def own_effects(repetitions: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim and pair of methods that one study can test, with its interval and its side.

    `repetitions` has a row per `strategy`, `criterion` and `repetition`. Its other columns are `iterations` and, if
    the data has classes, `accuracy`.
    """
    rows = []
    for key, claim in CLAIMS.items():
        # Only generated data has a true size.
        if key == "size" or claim.measure not in repetitions:
            continue
        for pair in claim.pairs:
            estimate = claim.estimate(repetitions, pair)
            if estimate is not None:
                interval = estimate.interval(LEVEL)
                side = side_of(interval, margin(key))
                rows.append([key, pair_name(pair), estimate.pairs, *interval, margin(key), side])
    return pd.DataFrame(rows, columns=["claim", "comparison", *_ESTIMATE, "margin", "side"])


def effects(repetitions: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim, experiment of the paper, pair of methods and reading, and one for the readings' mean."""
    rows: list[list[Any]] = []
    for key, claim in TESTS.items():
        for (experiment, variant), runs in repetitions.groupby(["experiment", "variant"]):
            # The sets of four share the fits of all classes, and the SD of their mean is no set's SD.
            is_repeat = variant == FOUR_CLASSES and key in ("iterations", "stability")
            if experiment in claim.experiments and not is_repeat:
                rows += _rows(key, str(experiment), str(variant), runs)
    names = ["claim", "experiment", "variant", "comparison", "reading"]
    return pd.DataFrame(rows, columns=[*names, *_ESTIMATE, "paper", "margin", "side", "equivalence"])


def _rows(key: str, experiment: str, variant: str, runs: pd.DataFrame) -> Iterator[list[Any]]:
    """The rows of `effects` for one claim in one experiment."""
    least = _margin_in(key, experiment)
    for pair in TESTS[key].pairs:
        theirs = published_effect(key, experiment, pair)
        for reading, estimate in _by_reading(TESTS[key], runs, pair, yes_or_no=experiment in SIZING).items():
            interval = estimate.interval(LEVEL if reading == ALL else READING_LEVEL)
            if reports_a_gain(key, experiment, pair):
                sides = (side_of(interval, least), "")
            else:
                sides = _side_and_equivalence(interval, least)
            yield [key, experiment, variant, pair_name(pair), reading, estimate.pairs, *interval, theirs, least, *sides]


def _margin_in(key: str, experiment: str) -> float:
    """The smallest gain that matters. The criteria's agreement has none, and borrows that of a like claim."""
    if key != "agreement":
        return margin(key)
    return margin("size" if experiment in SIZING else "mmdl")


def _by_reading(claim: Claim, runs: pd.DataFrame, pair: Pair, yes_or_no: bool) -> dict[str, Estimate]:
    """The mean over the readings in which both methods ran, and then each of them."""
    estimates = {}
    for reading, own in runs.groupby("reading", sort=False):
        estimate = claim.estimate(own, pair, yes_or_no)
        if estimate is not None:
            estimates[str(reading)] = estimate
    if not estimates:
        return {}
    return {ALL: pooled(list(estimates.values())), **estimates}


def _side_and_equivalence(interval: Interval, least: float) -> tuple[str, str]:
    """A comparison's side and finding where the paper reports no difference.

    To find none agrees with the paper, so only a difference takes a side.
    """
    upright = interval if interval.estimate >= 0 else Interval(-interval.estimate, -interval.high, -interval.low)
    found = side_of(upright, least)
    if found == OPEN:
        return OPEN, OPEN
    if found == AGAINST:
        return OPEN, EQUIVALENT
    return (FOR if interval.estimate > 0 else AGAINST), DIFFERENT
