"""The answer of `select` and `discover` in words, as the page's box and the terminal share it."""

from __future__ import annotations

from typing import Any

from statewise.basics.notes import doubt_of, folded
from statewise.basics.words import counted
from statewise.model.traits import differences, traits_of
from statewise.parameters.quantities import Quantity
from statewise.reporting.decoded import Decoded
from statewise.selection.criteria import SEPARATION
from statewise.tasks.findings import Findings

_MOST_EPISODES_FOR_A_LAST_CHANGE = 30  # among more, the last is only one more flicker


def answer_values(findings: Findings, decoded: Decoded) -> dict[str, Any]:
    """The page's values for the box with the answer, and for the notes below it."""
    headline, grounds = verdict_in_words(findings)
    choice = findings.choice
    is_chosen = findings.model.emission.hidden and _was_compared(findings)
    traits = [] if findings.model.traits else telling_traits(decoded)  # the explanation has those of lasting regimes
    notes = leading_notes(findings)
    return {
        "headline": headline,
        "grounds": grounds,
        "is_chosen": is_chosen,
        "is_doubtful": choice is not None and is_chosen and (choice.verdict != "clear" or bool(choice.signs)),
        "differences": differences(traits, decoded.titles, findings.noun) if traits else "",
        "last_change": _last_change(decoded),
        "notes": notes,
        "folded_notes": [note for note in dict.fromkeys(findings.notes) if not _is_among(note, notes)],
    }


def verdict_in_words(findings: Findings) -> tuple[str, str]:
    """The answer in one sentence, and the sentences on how sure it is."""
    model = findings.model
    if not model.emission.hidden:
        chain = f"A chain of {counted(model.n_states, 'symbol')}"
        grounds = "Each symbol is taken as it stands, so nothing is hidden and no count was chosen."
        if model.schema.roles.timed:
            return f"{chain} in continuous time.", grounds
        if model.order == 1:
            return f"{chain}, in which each depends on the one before.", grounds
        return f"{chain}, in which each depends on up to {model.order} before it.", grounds
    if findings.choice is None or not _was_compared(findings):
        return f"{counted(model.n_states, findings.noun)}.", "No other number was tried."
    headline, _, grounds = findings.choice.clarity.partition(". ")
    return headline.removesuffix(".") + ".", grounds


def _was_compared(findings: Findings) -> bool:
    """Whether a search weighed the model against anything else."""
    choice = findings.choice
    if choice is None:
        return False
    return choice.criterion == SEPARATION or choice.runner_up is not None or len(choice.steps) > 0


def leading_notes(findings: Findings) -> list[str]:
    """The notes, with many of a kind folded into one. Those that put the answer in doubt come first."""
    signs = findings.choice.signs if findings.choice else []
    doubts = [note for note in findings.notes if doubt_of(note)]
    return folded([*doubts, *signs, *findings.notes])


def _is_among(note: str, shown: list[str]) -> bool:
    """Whether the note is shown, alone or as the first of its kind."""
    return any(own.startswith(note) for own in shown)


def telling_traits(decoded: Decoded) -> list[Quantity]:
    """The traits that can tell the states apart, such as each column's mean in their rows."""
    model = decoded.model
    if model.traits:
        return list(model.traits)
    if not model.is_plain or not model.emission.hidden or model.n_states == 1 or not decoded.shares.all():
        return []
    if model.schema.roles.known_values:  # successes would follow the number of trials, not only the state
        return []
    circular = {name for name, domain in zip(model.columns, model.emission.domains, strict=True) if domain.circular}
    traits = traits_of(decoded.data, decoded.applied.path, model.n_states)
    return [trait for trait in traits if trait.parameter != "period" and trait.subject not in circular]


def _last_change(decoded: Decoded) -> tuple[str, str] | None:
    """The state that a single sequence ends in and since when, if it changes seldom enough for that to matter."""
    episodes = decoded.episodes
    if len(decoded.data) > 1 or not 1 < len(episodes.firsts) <= _MOST_EPISODES_FOR_A_LAST_CHANGE:
        return None
    return decoded.titles[episodes.states[-1]], decoded.calendar.moments(episodes.firsts[-1:])[0]
