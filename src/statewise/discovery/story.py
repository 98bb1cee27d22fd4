"""Why the answer is what it is. Every sentence follows from two rows of the table of steps."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import pairwise
from typing import Any

from statewise.basics.words import counted, in_a_list
from statewise.discovery.explanations import EXPLANATIONS, name_of
from statewise.discovery.explanations.families import name_of_plainest
from statewise.discovery.trial import LEAST_LEAD, Trial

_NUMBERS = dict(enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine"), start=1))


def lineage(best: Trial) -> list[Trial]:
    """From the plainest model to the best."""
    return [*(lineage(best.parent) if best.parent else []), best]


def steps(best: Trial, trials: list[Trial]) -> list[tuple[Any, ...]]:
    """``gain`` is over the trial that it set out from, which is its ``parent``: a row, counted from 1."""
    kept, rows = lineage(best), []
    for trial in trials:
        fit, parent = trial.best, trial.parent
        gain, row = (trial.score - parent.score, trials.index(parent) + 1) if parent else (0.0, 0)
        scores = fit.log_likelihood, fit.n_parameters, trial.score, gain
        rows.append((name_of(trial.spec), fit.n_states, *scores, trial in kept, row, outcome(trial, best)))
    return rows


def outcome(trial: Trial, best: Trial) -> str:
    lead, saves = trial.score - best.score, trial.best.n_parameters < best.best.n_parameters
    if trial in lineage(best):
        return "it is the answer" if trial is best else "it led to the answer"
    if lead <= 0:
        return "the answer scores higher"
    if trial.objection:
        return trial.objection
    if best.has_only_bands:
        return "its states are only slow bands of one signal"
    if best.spec.outliers and trial.has_lone_state(trial.best):
        return "one of its states holds only a few lone rows, which are outliers"
    if lead + trial.favour < LEAST_LEAD and trial.favour < 0:
        return f"regimes can pass for a signal that wanders, so that must lead by {-trial.favour:g}"
    if trial.runs_away():
        return "its forecasts would explode"
    if best.spec.timed and not trial.spec.timed:
        return "uneven times favour rates, unless steps fit clearly better"
    if lead < LEAST_LEAD and not saves:
        return f"it leads by less than {LEAST_LEAD:g}, without saving parameters"
    return "it was passed over while the search still had another number of states"


def reasons(best: Trial) -> list[str]:
    """What became of the states that the plainest model needs, and what else was worth adding."""
    first, *_ = kept = lineage(best)
    plain = name_of_plainest(first.spec)
    if best.has_only_bands:
        return [
            "One regime with a long memory predicts the rows better than any states.",
            f"The model is {name_of(best.spec)}.",
        ]
    if best is first:
        return [f"No explanation that was tried beat {plain}."]
    meanings, needed = _meanings(first, best), first.best.n_states
    saved, gains = Counter[str](), defaultdict[str, float](float)
    for before, after in pairwise(kept):
        # A change that a later one undid explains nothing, and leaves its states to the next.
        if field := next((keyword for keyword in meanings if _differ(before, after, keyword)), None):
            fewer = max(needed - max(after.best.n_states, best.best.n_states), 0)
            saved[field], needed = saved[field] + fewer, needed - fewer
            gains[field] += after.score - before.score
    sentences = []
    if savings := [f"{_NUMBERS.get(count, count)} with {meanings[field]}" for field, count in saved.items() if count]:
        count = counted(first.best.n_states, "state") + " or more" * (first.best.n_states >= first.path.most)
        sentences.append(
            f"With {plain} alone, the data would need {count}. The search saved {in_a_list(savings, ', and ')}."
        )
    if others := [
        f"{meanings[field]} (by {gain:,.0f})" for field, gain in gains.items() if gain > 0 and not saved[field]
    ]:
        sentences.append(f"The score is higher with {in_a_list(others)}.")
    return [*sentences, f"The model is {name_of(best.spec)}."]


def _meanings(first: Trial, best: Trial) -> dict[str, str]:
    """For each keyword in which the two differ."""
    found = defaultdict[str, list[str]](list)
    for explanation in EXPLANATIONS:
        if _differ(first, best, explanation.keyword):
            found[explanation.keyword] += explanation.meanings(first, best)
    return {keyword: " and ".join(own) for keyword, own in found.items()}


def _differ(one: Trial, other: Trial, keyword: str) -> bool:
    return bool(getattr(one.spec, keyword) != getattr(other.spec, keyword))
