"""Why the answer is what it is. Every sentence follows from two rows of the table of steps."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import pairwise
from typing import Any

from statewise.basics.words import counted, in_a_list
from statewise.discovery.explanation import Explanation
from statewise.discovery.trial import Trial
from statewise.emissions.candidates import CORRELATED, PLAIN
from statewise.emissions.choices import Mixture, spelled

_NUMBERS = dict(enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine"), start=1))


def lineage(best: Trial) -> list[Trial]:
    """From the plainest model to the best."""
    return [*(lineage(best.parent) if best.parent else []), best]


def steps(best: Trial, trials: list[Trial]) -> list[tuple[Any, ...]]:
    """``gain`` is over the explanation that a trial set out from."""
    kept, rows = lineage(best), []
    for trial in trials:
        fit, gain = trial.best, trial.score - trial.parent.score if trial.parent else 0.0
        words = trial.explanation.words(trial.problem.columns)
        rows.append((words, fit.n_states, fit.log_likelihood, fit.n_parameters, trial.score, gain, trial in kept))
    return rows


def reasons(best: Trial) -> list[str]:
    """What became of the states that the plainest model needs, and what else was worth adding."""
    first, *_ = kept = lineage(best)
    plain = "Gaussians" if PLAIN in first.explanation.families else "the plainest model"
    if best is first:
        return [f"No explanation that was tried beat {plain}."]
    meanings, needed = _meanings(first, best), first.best.n_states
    saved, gains = Counter[str](), defaultdict[str, float](float)
    for before, after in pairwise(kept):
        changed = zip(Explanation._fields, before.explanation, after.explanation, strict=True)
        # A change that a later one undid explains nothing, and leaves its states to the next.
        if field := next((name for name, old, new in changed if old != new and name in meanings), None):
            fewer = max(needed - max(after.best.n_states, best.best.n_states), 0)
            saved[field], needed = saved[field] + fewer, needed - fewer
            gains[field] += after.score - before.score
    sentences = []
    if roles := [f"{_NUMBERS.get(count, count)} {meanings[field][0]}" for field, count in saved.items() if count]:
        count = counted(first.best.n_states, "state") + " or more" * (first.best.n_states >= first.path.most)
        sentences.append(f"{plain[0].upper()}{plain[1:]} would need {count}: {in_a_list(roles, ', and ')}.")
    if others := [
        f"{meanings[field][1]} (by {gain:,.0f})" for field, gain in gains.items() if gain > 0 and not saved[field]
    ]:
        sentences.append(f"The score is higher with {in_a_list(others)}.")
    return [*sentences, f"The model is {best.explanation.words(best.problem.columns)}."]


def _meanings(first: Trial, best: Trial) -> dict[str, tuple[str, str]]:
    """For each field in which the two differ: what the states that it saved had done, and what it adds."""
    old, new = first.explanation, best.explanation
    changed = {
        name: now for name, was, now in zip(best.problem.columns, old.families, new.families, strict=True) if was != now
    }
    shaped = {
        name: spelled(spec) for name, spec in changed.items() if spec != CORRELATED and not isinstance(spec, Mixture)
    }
    names, families = in_a_list([*map(repr, shaped)]), in_a_list(list(dict.fromkeys(shaped.values())))
    shapes = [(f"traced the shape of {names} ({families})", f"{families} for {names}")] * bool(shaped)
    shapes += [("traced the correlation between columns", "correlation between columns")] * (
        CORRELATED in changed.values()
    )
    shapes += [("made up the pieces of a mixture", "a mixture within a regime")] * any(
        isinstance(s, Mixture) for s in changed.values()
    )
    expected = best.best.emission.outlier_share * best.problem.data.n_rows
    outliers = counted(round(float(f"{expected:.2g}")), "outlier")
    on_steps, on_means = (in_a_list([*map(repr, covariates)]) for covariates in (new.transitions_on, new.means_on))
    meanings = {
        "families": (" or ".join(role for role, _ in shapes), " and ".join(added for _, added in shapes)),
        "outliers": (f"held about {outliers}", f"a rare component for about {outliers}"),
        "lag": ("marked bands of a smooth signal", f"a lag of {new.lag}"),
        "stays": ("timed the length of a stay", "stays that are not geometric"),
        "per_sequence": (
            "served only some of the sequences",
            f"each sequence's own {in_a_list(new.per_sequence)}",
        ),
        "transitions_on": (
            f"stood in for the effect of {on_steps} on switching",
            f"transitions that depend on {on_steps}",
        ),
        "means_on": (f"stood in for the effect of {on_means} on the means", f"means that depend on {on_means}"),
        "order": ("remembered earlier states", "a memory of earlier states"),
    }
    return {field: words for field, words in meanings.items() if getattr(old, field) != getattr(new, field)}
