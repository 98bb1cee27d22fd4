"""What a claim of the paper depends on: how the comparisons for it differ from those against it."""

from __future__ import annotations

from itertools import product

import pandas as pd

from statewise_studies.paper.readings import BASE
from statewise_studies.presentation.paper.effects import ALL
from statewise_studies.presentation.verdicts import AGAINST, FOR

_FACTORS = {
    "tolerance": "the stopping threshold",
    "start": "pruning's start",
    "max_states": "the largest size",
    "split": "the split of the faces",
}


def causes(effects: pd.DataFrame) -> list[str]:
    """The factors that turn a claim, from its rows of the table of effects."""
    helps, readings_for = _where(effects, FOR)
    fails, readings_against = _where(effects, AGAINST)
    found = []
    for (experiment, variant), (other_experiment, other_variant) in product(helps, fails):
        if experiment != other_experiment:
            continue
        if variant == other_variant:
            found.append("the strategy")
        elif experiment == "3":
            found.append("the classes")
        else:
            found.append("how evenly the states are used")
    if helps and fails and not found:
        found.append("the data")
    # Readings explain a side only where no experiment takes it at large.
    if not helps:
        found += _factors(readings_for)
    if not fails:
        found += _factors(readings_against)
    return list(dict.fromkeys(found)) or ["the data"]


def _where(effects: pd.DataFrame, side: str) -> tuple[list[tuple[object, object]], list[str]]:
    """The experiments and variants that take a side at large, and the single readings that take it elsewhere."""
    experiments: list[tuple[object, object]] = []
    readings: list[str] = []
    for (experiment, variant, _), rows in effects.groupby(["experiment", "variant", "comparison"], sort=False):
        mean = rows[rows["reading"] == ALL].iloc[0]
        single = rows[rows["reading"] != ALL]
        if mean["side"] == side and not _rests_on_few(mean, single):
            experiments.append((experiment, variant))
        else:
            readings += list(single["reading"][single["side"] == side])
    return experiments, readings


def _rests_on_few(mean: pd.Series, single: pd.DataFrame) -> bool:
    """Whether a clear mean effect shows in under half of the readings, and the others have less than half of it."""
    agrees = single["side"] == mean["side"]
    is_clear = mean["low"] * mean["high"] > 0
    return bool(is_clear and 0 < agrees.mean() < 0.5 and single["effect"][~agrees].median() / mean["effect"] < 0.5)


def _factors(readings: list[str]) -> list[str]:
    """In words, the things that these readings change."""
    changes = [change for reading in readings if reading != BASE for change in reading.split(", ")]
    return [_FACTORS.get(change.split()[0], "the features") for change in changes]
