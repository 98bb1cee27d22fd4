"""Why the answer is what it is. Every sentence follows from two rows of the table of steps."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import pairwise
from typing import Any

from statewise.basics.words import as_sentence, in_a_list, regimes
from statewise.discovery.explanations import EXPLANATIONS, name_of
from statewise.discovery.explanations.families import name_of_plainest
from statewise.discovery.trial import LEAST_LEAD, Trial

_NUMBERS = dict(enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine"), start=1))


def lineage(best: Trial) -> list[Trial]:
    """The trials that led to the best, from the plainest model to the best itself."""
    return [*(lineage(best.parent) if best.parent else []), best]


def steps(best: Trial, trials: list[Trial]) -> list[tuple[Any, ...]]:
    """The rows of the table of steps, one for each trial, in the order of `STEP_COLUMNS`.

    A trial's ``gain`` is over the one that it set out from, which is its ``parent``: a row, counted from 1.
    """
    kept = lineage(best)
    rows = []
    for trial in trials:
        fit = trial.fit
        gain = trial.score - trial.parent.score if trial.parent else 0.0
        parent_row = trials.index(trial.parent) + 1 if trial.parent else 0
        scores = fit.log_likelihood, fit.n_parameters, trial.score, gain
        rows.append((name_of(trial.spec), fit.n_states, *scores, trial in kept, parent_row, outcome(trial, best)))
    return rows


def outcome(trial: Trial, best: Trial) -> str:
    """What became of a trial, and why, as a clause."""
    if trial in lineage(best):
        return "it is the answer" if trial is best else "it led to the answer"
    lead = trial.score - best.score
    if lead <= 0:
        return "the answer scores higher"
    return f"it leads the answer by {lead:,.1f}, but {_rule_against(trial, best)}"


def _rule_against(trial: Trial, best: Trial) -> str:
    """The rule by which a trial that outscores the answer was not kept, as a clause."""
    lead = trial.score - best.score
    saves = trial.fit.n_parameters < best.fit.n_parameters
    needed = -trial.favour if saves else LEAST_LEAD - trial.favour
    if trial.objection:
        return trial.objection
    if best.has_only_bands:
        return "its regimes only cut one slowly moving signal into bands"
    if best.spec.outliers and trial.has_lone_state(trial.fit):
        return "one of its regimes holds only a few lone rows, which are outliers"
    if trial.favour < 0 and lead < needed:
        return f"true regimes are easily mistaken for a drift, so a drift must lead by {needed:g}"
    if trial.runs_away():
        return "its forecasts would explode"
    if best.spec.timed and not trial.spec.timed:
        return "the times are uneven, so a model that ignores them must lead by far more"
    if lead < LEAST_LEAD and not saves:
        return f"a model that saves no parameters must lead by {LEAST_LEAD:g}"
    return "it was tried while the search still had another number of regimes, and lost then"


def lead_in_words(lead: float) -> str:
    """How something compares with the answer, as the rest of a sentence that begins with its name."""
    if lead > 0:
        return f"scores {lead:,.1f} higher than the answer"
    return f"scores only {abs(lead):,.1f} lower than the answer"


def rival_in_words(rival: Trial, best: Trial) -> str:
    """A rival and its lead, as a clause. If it leads, a sentence with the rule that decided follows."""
    lead = rival.score - best.score
    clause = f"another explanation, with {regimes(rival.fit.n_states)}, {lead_in_words(lead)}"
    return f"{clause}. It was not kept: {_rule_against(rival, best)}" if lead > 0 else clause


def about_rival(rival: Trial, best: Trial, clarity: str) -> str:
    """A sentence on what the closest rival is, and on why it lost unless the verdict's ``clarity`` has said so."""
    first = lineage(best)[0]
    parts = [meaning for meaning in _meanings(first, rival).values() if meaning]
    described = in_a_list(parts, ", and ") or name_of_plainest(first.spec)
    if as_sentence(rival_in_words(rival, best)) in clarity:
        return f"The other explanation is {regimes(rival.fit.n_states)} with {described}."
    return f"{as_sentence(rival_in_words(rival, best))} It has {described}."


def reasons(best: Trial) -> list[str]:
    """What became of the regimes that the plainest model needs, and what else was worth adding."""
    kept = lineage(best)
    first = kept[0]
    plain = name_of_plainest(first.spec)
    if best.has_only_bands:
        return ["One regime, in which each row follows from those before it, predicts the rows better than several."]
    if best is first:
        return [f"No explanation that was tried did better than {plain}."]
    meanings = _meanings(first, best)
    saved, gains = _credits(kept, meanings)
    savings = [f"{_NUMBERS.get(count, count)} fewer with {meanings[key]}" for key, count in saved.items() if count]
    others = [f"{gain:,.1f} with {meanings[key]}" for key, gain in gains.items() if gain > 0 and not saved[key]]
    sentences = []
    if savings:
        needed = regimes(first.fit.n_states)
        if first.fit.n_states >= first.path.most:
            needed += " or more"
        sentences.append(f"With {plain}, the data would need {needed}. It needs {in_a_list(savings, ', and ')}.")
    if others:
        sentences.append(f"The model's score rises by {in_a_list(others, ', and by ')}.")
    return sentences


def _credits(kept: list[Trial], keywords: Collection[str]) -> tuple[dict[str, int], dict[str, float]]:
    """For each of the keywords that changed along a lineage, the states that this saved and the score that it won."""
    needed = kept[0].fit.n_states
    final_size = kept[-1].fit.n_states
    saved = Counter[str]()
    gains = defaultdict[str, float](float)
    for before, after in pairwise(kept):
        changed = [keyword for keyword in keywords if _differ(before, after, keyword)]
        if not changed:
            continue  # a change that a later one undid explains nothing, and leaves its states to the next
        fewer = max(needed - max(after.fit.n_states, final_size), 0)
        needed -= fewer
        saved[changed[0]] += fewer
        gains[changed[0]] += after.score - before.score
    return saved, gains


def _meanings(first: Trial, best: Trial) -> dict[str, str]:
    """For each keyword in which the two trials differ, what the best one's value means, in words."""
    found = defaultdict[str, list[str]](list)
    for explanation in EXPLANATIONS:
        if _differ(first, best, explanation.keyword):
            found[explanation.keyword] += explanation.meanings(first, best)
    return {keyword: " and ".join(own) for keyword, own in found.items()}


def _differ(one: Trial, other: Trial, keyword: str) -> bool:
    return bool(getattr(one.spec, keyword) != getattr(other.spec, keyword))
