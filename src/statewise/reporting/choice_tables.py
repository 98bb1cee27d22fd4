"""The tables that show why a model was chosen."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pandas as pd
from markupsafe import Markup

from statewise.model.description import number
from statewise.reporting.page import Cell, html_table
from statewise.selection.criteria import CRITERIA, SEPARATION
from statewise.tasks.findings import Choice
from statewise.tasks.selecting import rung_file


def picks(selection: Choice) -> dict[int, list[str]]:
    """The criteria that pick each size."""
    table = selection.table.set_index("n_states")
    found: dict[int, list[str]] = {}
    for key, criterion in CRITERIA.items():
        if key in table and table[key].notna().any():
            found.setdefault(int(table[key].idxmax()), []).append(criterion.title)
    return dict(sorted(found.items()))


def sizes_table(selection: Choice, noun: str) -> Markup:
    """A row per number of states, with its score by each criterion. The chosen size is marked."""
    table = selection.table
    shown = {
        f"{noun}s": table["n_states"],
        "family": table["emission"].fillna(""),
        "parameters": table["n_parameters"].map(lambda count: "" if pd.isna(count) else count),
    }
    if selection.criterion == SEPARATION:
        shown[SEPARATION] = _with_best_shaded(table[SEPARATION], decimals=2)
    shown["log-likelihood"] = table["log_likelihood"].map(_score_text)
    for key, criterion in CRITERIA.items():
        if key in table and table[key].notna().any():
            shown[criterion.title] = _with_best_shaded(table[key])
    if selection.criterion != SEPARATION and not table["converged"].all():  # a path's model stops early on purpose
        shown["converged"] = table["converged"]
    return html_table(pd.DataFrame(shown), marked=list(table["n_states"]).index(selection.model.n_states), max_rows=256)


def _with_best_shaded(scores: pd.Series, decimals: int = 1) -> pd.Series:
    best = scores.max()
    return pd.Series(
        [Cell(_score_text(score, decimals), shade=score == best) for score in scores], scores.index, object
    )


def steps_table(steps: pd.DataFrame, only: pd.Series | None = None) -> Markup:
    """A row per explanation that `discover` tried, with its outcome, or ``only`` these rows without."""
    table = pd.DataFrame(
        {
            "no.": np.arange(1, len(steps) + 1),
            "explanation": steps["explanation"],
            "regimes": steps["n_states"],
            "parameters": steps["n_parameters"],
            "score": steps["score"].map(_score_text),
            "gain": [
                Cell(f"{gain:+,.1f}", f"over no. {parent}") if parent and np.isfinite(gain) else Cell("")
                for gain, parent in zip(steps["gain"], steps["parent"], strict=True)
            ],
            "outcome": steps["outcome"],
        }
    )
    return html_table(table if only is None else table[only].drop(columns="outcome"), max_rows=200)


def passed_over_table(steps: pd.DataFrame, is_ahead: pd.Series) -> Markup:
    """A row per explanation that scores above the answer, with its lead and the rule that kept it out."""
    table = pd.DataFrame(
        {
            "explanation": steps["explanation"],
            "regimes": steps["n_states"],
            "parameters": steps["n_parameters"],
            "why not": steps["outcome"],
        }
    )
    return html_table(table[is_ahead])


def ladder_table(ladder: pd.DataFrame, files: Collection[str], noun: str) -> Markup:
    """A row per number of states, with its held-out gain and a link to its model if that is among ``files``."""
    table = pd.DataFrame(
        {
            f"{noun}s": ladder["n_states"],
            "held-out log-likelihood per row": ladder["heldout_per_row"].map("{:,.3f}".format),
            "share of the gain": ladder["share_of_gain"].map("{:.0%}".format),
        }
    )
    rungs = [rung_file(size) for size in ladder["n_states"]]
    if any(name in files for name in rungs):
        table["model"] = [Cell(name, link=name) if name in files else "" for name in rungs]
    return html_table(table, marked=int(ladder["chosen"].to_numpy().argmax()) if ladder["chosen"].any() else None)


def _score_text(value: float, decimals: int = 1) -> str:
    if np.isnan(value):
        return ""
    return f"{value:z,.{decimals}f}" if np.isfinite(value) else number(value)
