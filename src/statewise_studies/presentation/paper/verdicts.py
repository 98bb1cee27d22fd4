"""The verdict on each of the paper's claims, and a finding for each of its published figures."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.words import in_a_list
from statewise_studies.frame.case import Results
from statewise_studies.presentation.paper.causes import causes
from statewise_studies.presentation.paper.claims import CLAIMS
from statewise_studies.presentation.paper.effects import ALL, all_repetitions, effects
from statewise_studies.presentation.paper.published import published_cells
from statewise_studies.presentation.paper.tables import means_by_reading
from statewise_studies.presentation.verdicts import AGAINST, DEPENDS, FOR, Verdict, signed, verdict_from

_DATA = {"1": "generated sequences", "2": "generated sequences", "3": "shapes", "4": "faces"}
_CELL = ["experiment", "strategy", "criterion"]


@cache
def all_effects(results: Results) -> pd.DataFrame:
    return effects(all_repetitions(results))


def judge(results: Results) -> dict[str, Verdict]:
    return verdicts(all_effects(results))


def verdicts(table: pd.DataFrame) -> dict[str, Verdict]:
    """The verdict on each claim, from the table of effects.

    The main comparisons are the means over the readings, in the experiments where the paper reports a gain.
    """
    judged = {}
    for key, own in table[table["claim"].isin(CLAIMS)].groupby("claim", sort=False):
        claim = CLAIMS[str(key)]
        means = own[own["reading"] == ALL]
        verdict = verdict_from(
            list(means["side"][means["equivalence"] == ""]),
            lesser=list(own["side"]),
            complete=set(claim.experiments) <= set(own["experiment"]),
        )
        depends_on = in_a_list(causes(own)) if verdict == DEPENDS else ""
        finding = _finding(means, claim.unit, depends_on)
        judged[str(key)] = Verdict(verdict, _evidence(own, claim.unit), depends_on, "paper_effects", finding)
    return judged


def _finding(table: pd.DataFrame, unit: str, depends_on: str) -> str:
    """A sentence on the size of the effect, and one on what it depends on."""
    if table["effect"].isna().all():
        return "One repetition cannot measure the effect."
    finding = f"In {unit}, the experiments give {_span(table['effect'])}."
    if depends_on:
        finding += f" It depends on {depends_on}."
    return finding


def _span(values: pd.Series) -> str:
    lowest = signed(values.min())
    highest = signed(values.max())
    return lowest if lowest == highest else f"{lowest} to {highest}"


def _evidence(table: pd.DataFrame, unit: str) -> str:
    """The range of the effects on each side: of the means over the readings, or else of single readings."""
    if not {FOR, AGAINST} & set(table["side"]):
        return "No comparison is clearly for the claim or against it."
    parts = []
    for side in (FOR, AGAINST):
        found = []
        rows = table[table["side"] == side]
        for data, own in rows.groupby(rows["experiment"].str[0].map(_DATA), sort=False):
            means = own[own["reading"] == ALL]
            when = "" if len(means) else f" under {_readings_in_words(own)}"
            shown = means if len(means) else own
            found.append(f"{data}{when} (Table {'/'.join(shown['experiment'].unique())}: {_span(shown['effect'])})")
        parts.append(f"The evidence is {side} it on {in_a_list(found)}." if found else f"No comparison is {side} it.")
    return " ".join([*parts, f"Effects are in {unit}."])


def _readings_in_words(rows: pd.DataFrame) -> str:
    names = rows["reading"].unique()
    if len(names) == 1:
        return f"the reading \N{LEFT DOUBLE QUOTATION MARK}{names[0]}\N{RIGHT DOUBLE QUOTATION MARK}"
    return f"{len(names)} readings"


def findings(results: Results) -> pd.DataFrame:
    """Where each published figure lies among our means. For Table 3, ours are those of every set of four classes."""
    ours = means_by_reading(all_repetitions(results))
    if "kimia" in results.others:
        ours = pd.concat([ours[ours["experiment"] != "3"], results.of("kimia").read("sets").assign(experiment="3")])
    columns = ["measure", "paper", "lowest", "median", "highest", "values", "share_below", "finding"]
    return pd.DataFrame(_findings(ours), columns=[*_CELL, *columns])


def how_many_among_ours(results: Results) -> str:
    """The headline: how many of the paper's figures lie within the range of ours."""
    found = findings(results)["finding"]
    if found.empty:
        return ""
    published = int(published_cells().count().sum())
    if len(found) == published:
        opening = f"Of the paper's {published} figures"
    else:
        opening = f"The paper publishes {published} figures. Of the {len(found)} that this run could check"
    return f"{opening}, {(found == 'among ours').sum()} lie within the range that our readings of it give."


def _findings(ours: pd.DataFrame) -> Iterator[list[Any]]:
    """A row for each published figure that this run has values for."""
    by_cell = dict(list(ours.groupby(_CELL)))
    for cell, figures in published_cells().iterrows():
        for measure, theirs in figures.dropna().items():
            values = by_cell[cell][measure].dropna().to_numpy() if cell in by_cell else np.empty(0)
            if len(values):
                below = np.mean(values < theirs) + np.mean(values == theirs) / 2
                finding = _position_among(values, theirs)
                yield [*cell, measure, theirs, *np.quantile(values, [0, 0.5, 1]), len(values), below, finding]


def _position_among(ours: np.ndarray, theirs: float) -> str:
    if theirs > ours.max():
        return "above ours"
    if theirs < ours.min():
        return "below ours"
    return "among ours"
