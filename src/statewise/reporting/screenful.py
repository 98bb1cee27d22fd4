"""What `select` and `discover` print: the answer on one screen. The page has the rest."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.basics.words import counted, shortened
from statewise.model.description import WIDTH, Block, as_text, formatter, headline, model_blocks
from statewise.model.traits import by_size
from statewise.parameters.quantities import Quantity
from statewise.reporting.answer import telling_traits, verdict_in_words
from statewise.reporting.commands import TypedCommand
from statewise.reporting.decoded import Decoded
from statewise.tasks.selecting import ALTERNATIVES_FOLDER, Outcome

_MOST_STATES_LISTED = 8
_MOST_TRAITS_LISTED = 3
_LONGEST_NAME = 20  # characters of a state's or a column's name
_TRAIT_TITLES = {"mean": "mean {column}", "sd": "sd {column}", "period": "period {column}", "probability": "P({term})"}
_TELLING = {
    "states": "If you know the number of regimes, add --states N.",
    "known_states": (
        "If you know the regime of a few rows, name it in a column that is empty elsewhere, "
        "and add --known-states COLUMN."
    ),
}


def screenful(outcome: Outcome, typed: TypedCommand, lines: int) -> str:
    """The verdict, the states and what to do next, with as much of the reasons as fits in so many ``lines``."""
    findings = outcome.findings
    verdict = " ".join(verdict_in_words(findings))
    explanation = findings.choice.explanation if findings.choice else []
    decoded = Decoded(findings.model, outcome.applied, noun=findings.noun)
    if findings.noun == "regime":
        return _filled([verdict, *_overview(decoded)], explanation, _next_steps(outcome, typed), lines)
    # Whoever asks for states wants the model itself, if there is room for it.
    likelihood = outcome.result.likelihood_lines()
    whole = as_text([verdict, *explanation, *model_blocks(findings.model), *likelihood])
    if len(whole.splitlines()) <= lines:
        return whole
    first = [verdict, f"Model: {headline(findings.model)}", *_overview(decoded)]
    return _filled(first, [*likelihood, *explanation], ["The page and parameters.csv have every parameter."], lines)


def _filled(first: list[Block], optional: list[str], last: list[str], lines: int) -> str:
    """The text of the blocks, with as many of the optional sentences between them as there is room for."""
    for count in range(len(optional), 0, -1):
        text = as_text([*first, *optional[:count], *last])
        if len(text.splitlines()) <= lines:
            return text
    return as_text([*first, *last])


def _next_steps(outcome: Outcome, typed: TypedCommand) -> list[str]:
    steps = []
    if outcome.alternatives:
        others = counted(len(outcome.alternatives), "other answer")
        steps.append(f"The page compares this with {others}, saved in {ALTERNATIVES_FOLDER}/.")
    telling = [advice for name, advice in _TELLING.items() if name in typed.untold]
    if telling:
        steps.append(" ".join(telling))
    return steps


def _overview(decoded: Decoded) -> list[Block]:
    """A table with a row for each state: its share, its episodes, and the traits that differ most."""
    n_states = decoded.model.n_states
    noun = decoded.noun if decoded.model.emission.hidden else "symbol"
    columns = {
        "rows": [f"{share:.1%}" for share in decoded.shares],
        "episodes": [f"{count:,}" for count in np.bincount(decoded.episodes.states, minlength=n_states)],
        "median length": _median_lengths(decoded),
    }
    names = [shortened(name, _LONGEST_NAME) for name in decoded.names]
    table = pd.DataFrame(columns, pd.Index(names, name=noun))
    traits = [trait for _, trait in by_size(telling_traits(decoded)) if trait.parameter in _TRAIT_TITLES]
    for trait in sorted(traits[:_MOST_TRAITS_LISTED], key=lambda trait: trait.parameter != "mean"):
        wider = table.assign(**{_title(trait): [*map(formatter(trait), trait.values)]})
        if _width(wider) <= WIDTH:
            table = wider
    if n_states <= _MOST_STATES_LISTED:
        return [table]
    commonest = np.sort(np.argsort(-decoded.shares, kind="stable")[:_MOST_STATES_LISTED])
    return [table.iloc[commonest], f"These are the commonest {len(commonest)} of {counted(n_states, noun)}."]


def _median_lengths(decoded: Decoded) -> list[str]:
    """The median length of each state's episodes, in the data's unit of time."""
    medians = pd.Series(decoded.episodes.lengths).groupby(decoded.episodes.states).median()
    return decoded.calendar.durations(medians.reindex(range(decoded.model.n_states)).to_numpy())


def _title(trait: Quantity) -> str:
    column = shortened(trait.subject, _LONGEST_NAME)
    return _TRAIT_TITLES[trait.parameter].format(column=column, term=f"{column} = {shortened(trait.term, 12)}")


def _width(table: pd.DataFrame) -> int:
    """The characters that a table of text takes, with two spaces between its columns."""
    return sum(2 + max(map(len, [str(name), *cells])) for name, cells in table.reset_index().items()) - 2
