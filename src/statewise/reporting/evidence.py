"""The page's evidence for a choice: the explanations that were tried, and the score of each count."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.words import counted
from statewise.discovery.explanations.wandering import RELUCTANCE
from statewise.discovery.trial import LEAST_LEAD
from statewise.discovery.verdict import DECISIVE
from statewise.model import description
from statewise.model.model import Model
from statewise.reporting import choice_tables, model_tables
from statewise.reporting.charts import scores
from statewise.reporting.charts.in_page import inline
from statewise.selection.criteria import SEPARATION, title_of
from statewise.selection.ranking import CLEAR
from statewise.selection.uneven_times import FAVOUR
from statewise.tasks.findings import Choice
from statewise.tasks.selecting import RIVAL_FILE, RUNNER_UP_FILE


def evidence(choice: Choice, files: Collection[str], noun: str) -> dict[str, Any] | None:
    """The values of evidence.html, or None if nothing else was tried."""
    second = choice.runner_up
    if second is None and not len(choice.steps):
        return None
    rivals = [
        ("The answer", choice.model, "model.json"),
        ("The rival", choice.rival, RIVAL_FILE),
        ("The runner-up", second, RUNNER_UP_FILE),
    ]
    ladder = None
    if choice.ladder is not None:
        ladder = (
            inline(scores.ladder_chart(choice.ladder, noun)),
            choice_tables.ladder_table(choice.ladder, files, noun),
        )
    return {
        "criterion": title_of(choice.criterion),
        "clear_lead": _clear_lead(choice),
        "chart": inline(scores.criterion_chart(choice, noun)),
        "picks": choice_tables.picks(choice),
        "sizes": choice_tables.sizes_table(choice, noun),
        "rivals": [
            (title, _headline(model, noun), saved, model_tables.rival_tables(model, noun))
            for title, model, saved in rivals
            if model and second
        ],
        "steps": _explanations(choice.steps) if len(choice.steps) else None,
        "ladder": ladder,
    }


def against_the_answer(choice: Choice, model: Model) -> str:
    """A sentence with the scores of this model and of the answer, or "" if they were not weighed on one scale."""
    if is_same(model, choice.rival):
        return _rival_in_figures(choice.steps, model)
    if not is_same(model, choice.runner_up):
        return ""
    by_count = choice.table.set_index("n_states")[choice.criterion]
    own = by_count[model.n_states]
    best = by_count[choice.model.n_states]
    decimals = 2 if choice.criterion == SEPARATION else 1
    sentence = (
        f"It is the best other count: it scores {own:,.{decimals}f} by {title_of(choice.criterion)}, "
        f"and the answer {best:,.{decimals}f}."
    )
    if 0 <= best - own < _clear_lead(choice):
        sentence += f" The answer would need a lead of {_clear_lead(choice):g} to be clear."
    if own > best:
        sentence += " Here the score alone did not decide, as the answer above explains."
    return sentence


def is_same(model: Model, other: Model | None) -> bool:
    """Whether the two have the same emissions. They may have been read back from a file."""
    return other is not None and np.array_equal(model.emission.parameters, other.emission.parameters)


def _clear_lead(choice: Choice) -> float:
    return DECISIVE if choice.criterion == SEPARATION else CLEAR


def _headline(model: Model, noun: str) -> str:
    parts = [counted(model.n_states, noun), *description.structure(model), counted(model.n_parameters, "parameter")]
    return ", ".join(parts)


def _rival_in_figures(steps: pd.DataFrame, rival: Model) -> str:
    """The rival's lead over the answer. It is the best explanation with its count."""
    answer = steps[steps["kept"]].iloc[-1]
    alike = steps[(steps["n_states"] == rival.n_states) & (steps["n_parameters"] == rival.n_parameters)]
    if alike.empty or answer["n_states"] == rival.n_states:  # the search's own best, before faint regimes were joined
        return ""
    row = alike.loc[alike["score"].idxmax()]
    lead = row["score"] - answer["score"]
    return (
        f"It explains the data as {row['explanation']}, and scores {abs(lead):,.1f} {'above' if lead > 0 else 'below'} "
        f"the answer, with {counted(row['n_parameters'], 'parameter')} against {answer['n_parameters']:,}."
    )


def _explanations(steps: pd.DataFrame) -> dict[str, Any]:
    """The values on the explanations that `discover` tried, with the figures of the rule that chose among them."""
    is_ahead = ~steps["kept"] & (steps["score"] > steps["score"][steps["kept"]].iloc[-1])
    return {
        "chart": inline(scores.steps_chart(steps)),
        "kept": choice_tables.steps_table(steps, steps["kept"]),
        "ahead": choice_tables.passed_over_table(steps, is_ahead) if is_ahead.any() else None,
        "all": choice_tables.steps_table(steps),
        "count": len(steps),
        "least_lead": LEAST_LEAD,
        "reluctance": RELUCTANCE,
        "favour": FAVOUR,
    }
