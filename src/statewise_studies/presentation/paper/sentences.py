"""A claim's comparisons in one plain sentence: the usual effect, and where it is otherwise."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.words import in_a_list
from statewise_studies.paper.readings import BASE
from statewise_studies.presentation.paper.effects import ALL
from statewise_studies.presentation.verdicts import AGAINST, FOR

BASE_TOLERANCE = 1e-4
_PLACES = {
    "1a": "on the easiest problem",
    "1b": "where two states share a mean",
    "2b": "on the hard generated task",
    "3": "on shapes",
    "4": "on faces",
}
_FACTORS = {
    "tolerance": "the stopping threshold",
    "start": "pruning's start",
    "max_states": "the largest size",
    "split": "the split of the faces",
}


class _Words(NamedTuple):
    subject: str
    gain: str  # with a place for its size
    loss: str
    neither: str
    unit: str = ""


_WORDS = {
    "size": _Words("Pruning", "finds the true size {} points more often", "finds it less often", "the size found"),
    "iterations": _Words("Pruning", "saves {} of the iterations", "costs more", "the iterations", "%"),
    "accuracy": _Words("Pruning", "gains {} points of accuracy", "loses accuracy", "accuracy"),
    "stability": _Words("Pruning", "lowers the SD of accuracy by {} points", "raises it", "stability"),
    "mmdl": _Words("MMDL", "gains {} points of accuracy", "loses accuracy", "accuracy"),
}


class Condition(NamedTuple):
    """Where an effect shows: in an experiment at large, or under one of its readings alone."""

    experiment: str
    variant: str
    reading: str
    effect: float

    @property
    def words(self) -> str:
        even = "with evenly used states" if self.variant.endswith(" 25%") else "with rare states"
        place = _PLACES.get(self.experiment, even)
        return place if self.reading == ALL else f"{place} {_reading_in_words(self.reading)}"


def conditions(table: pd.DataFrame, shows: pd.Series) -> Iterator[Condition]:
    """An effect is put down to its readings if few show it, and the others have less than half of its mean."""
    for _, cell in table.assign(shows=shows).groupby(["experiment", "variant", "comparison"], sort=False):
        mean, single = cell[(cell["reading"] == ALL) & cell["shows"]], cell[cell["reading"] != ALL]
        clear, others = mean[mean["low"] * mean["high"] > 0]["effect"], single["effect"][~single["shows"]].median()
        is_partial = 0 < single["shows"].mean() < 0.5 and (others / clear < 0.5).any()
        is_general = len(mean) and not is_partial
        for _, row in (mean if is_general else single[single["shows"]]).iterrows():
            yield Condition(*row[list(Condition._fields)])


def finding(claim: str, table: pd.DataFrame) -> str:
    words, cells = _WORDS[claim], int((table["reading"] == ALL).sum())
    gains = list(conditions(table, table["side"] == FOR))
    losses = list(conditions(table, (table["side"] == AGAINST) & (table["high"] < 0)))
    general = [gain for gain in gains if gain.reading == ALL]
    if 2 * len(general) > cells:
        means = table[(table["reading"] == ALL) & (table["side"] == FOR)]["effect"]
        where = "" if len(means) == cells else " in most experiments"
        clauses = [words.gain.format(_range(list(means), words.unit)) + where]
    elif shown := general or gains:
        clauses = [f"{words.gain.format(_range([gain.effect for gain in shown], words.unit))} {_where(shown)}"]
    else:
        clauses = []
    clauses += [f"{words.loss} {_where(losses)}"] * bool(losses)
    settled = {(c.experiment, c.variant) for c in (*general, *losses) if c.reading == ALL}
    if 2 * len(general) <= cells and len(settled) < len(table.groupby(["experiment", "variant"])):
        clauses.append(f"makes no clear difference to {words.neither}" + " elsewhere" * bool(clauses))
    return f"{words.subject} {'; it '.join(clauses)}."


def causes(table: pd.DataFrame) -> list[str]:
    """What differs between the comparisons for the claim and those against it."""
    sides = [list(conditions(table, table["side"] == side)) for side in (FOR, AGAINST)]
    helps, fails = ([one for one in side if one.reading == ALL] for side in sides)
    found = []
    for one, other in ((one, other) for one in helps for other in fails):
        if one.experiment == other.experiment:
            by_variant = "the classes" if one.experiment == "3" else "how evenly the states are used"
            found.append("the strategy" if one.variant == other.variant else by_variant)
    found = found or ["the data"] * bool(helps and fails)
    # Readings explain a side only where no experiment takes it at large.
    for side, general in zip(sides, (helps, fails), strict=True):
        changes = [change for one in side if not general and one.reading != BASE for change in one.reading.split(", ")]
        found += [_FACTORS.get(change.split()[0], "the features") for change in changes]
    return list(dict.fromkeys(found)) or ["the data"]


def _where(found: list[Condition]) -> str:
    places = list(dict.fromkeys(one.words for one in found))
    general = {one.words for one in found if one.reading == ALL}
    places = [place for place in places if place in general or not place.startswith(tuple(general))]
    return in_a_list(places, ", and " if any(one.reading != ALL for one in found) else " and ")


def _range(effects: list[float], unit: str) -> str:
    digits = int(min(effects) < 3)
    return " to ".join(dict.fromkeys(f"{end:.{digits}f}{unit}" for end in np.quantile(effects, [0, 1])))


def _reading_in_words(name: str) -> str:
    key, _, value = name.partition(" ")
    if key == "tolerance" and "," not in value:
        return f"at a {'loose' if float(value) > BASE_TOLERANCE else 'tight'} threshold"
    return {"start random": "from a random start", BASE: "at the base reading"}.get(name, f'under the reading "{name}"')
