"""Why the answer is what it is. Every sentence follows from two rows of the table of steps."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import pairwise
from typing import Any

from statewise.basics.words import counted, in_a_list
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
    lead = trial.score - best.score
    saves = trial.fit.n_parameters < best.fit.n_parameters
    if trial in lineage(best):
        return "it is the answer" if trial is best else "it led to the answer"
    if lead <= 0:
        return "the answer scores higher"
    if trial.objection:
        return trial.objection
    if best.has_only_bands:
        return "its states are only slow bands of one signal"
    if best.spec.outliers and trial.has_lone_state(trial.fit):
        return "one of its states holds only a few lone rows, which are outliers"
    if lead + trial.favour < LEAST_LEAD and trial.favour < 0:
        needed = -trial.favour if saves else LEAST_LEAD - trial.favour
        return f"regimes can pass for a signal that wanders, so that must lead by {needed:g}"
    if trial.runs_away():
        return "its forecasts would explode"
    if best.spec.timed and not trial.spec.timed:
        return "uneven times favour rates, unless steps fit clearly better"
    if lead < LEAST_LEAD and not saves:
        return f"it leads by less than {LEAST_LEAD:g}, without saving parameters"
    return "it was passed over while the search still had another number of states"


def reasons(best: Trial) -> list[str]:
    """What became of the states that the plainest model needs, and what else was worth adding."""
    kept = lineage(best)
    first = kept[0]
    plain = name_of_plainest(first.spec)
    if best.has_only_bands:
        return [
            "One regime with a long memory predicts the rows better than any states.",
            f"The model is {name_of(best.spec)}.",
        ]
    if best is first:
        return [f"No explanation that was tried beat {plain}."]
    meanings = _meanings(first, best)
    saved, gains = _credits(kept, meanings)
    savings = [f"{_NUMBERS.get(count, count)} with {meanings[keyword]}" for keyword, count in saved.items() if count]
    others = [
        f"{meanings[keyword]} (by {gain:,.0f})" for keyword, gain in gains.items() if gain > 0 and not saved[keyword]
    ]
    sentences = []
    if savings:
        needed = counted(first.fit.n_states, "state")
        if first.fit.n_states >= first.path.most:
            needed += " or more"
        sentences.append(
            f"With {plain} alone, the data would need {needed}. The search saved {in_a_list(savings, ', and ')}."
        )
    if others:
        sentences.append(f"The score is higher with {in_a_list(others)}.")
    return [*sentences, f"The model is {name_of(best.spec)}."]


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
