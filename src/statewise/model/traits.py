"""How lasting regimes differ, in the user's columns and units: level, spread, pace and period."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.words import in_a_list
from statewise.data.inputs import ages
from statewise.data.rhythm import period_of
from statewise.data.sequences import Sequences
from statewise.inference.segments import Episodes
from statewise.model.description import number
from statewise.parameters.quantities import Quantity

REPEATING = 0.3  # the correlation one period on, from which a regime has a period
NOTICEABLE = 0.2  # by convention, the `_size` from which a difference is worth a word
MOST_TRAIT_SYMBOLS = 8  # the commonest of a column, whose shares are traits
MOST_NAMED_TRAITS = 3  # traits in one sentence
_TRAIT_WORDS = {
    "mean": "level",
    "sd": "spread",
    "step": "row-to-row change",
    "period": "period",
    "probability": "share",
}


def traits_of(data: Sequences, path: Integers, n_regimes: int) -> list[Quantity]:
    """Each regime's traits. ``step`` is the mean distance from one row to the next, and ``period`` counts rows.

    They are NaN for a regime without rows.
    """
    traits = []
    for c in range(len(data.columns)):
        for trait in _of_column(data, path, c):
            values = np.full(n_regimes, np.nan)
            values[np.unique(path)] = trait.values
            traits.append(trait._replace(values=values))
    return traits


def longest_episodes(data: Sequences, path: Integers) -> list[slice]:
    """The rows of each regime's longest episode, for the regimes that have one."""
    episodes = Episodes.of(path, data.offsets)
    by_length = episodes.take(np.argsort(episodes.lengths, kind="stable"))
    longest = {regime: slice(first, last + 1) for first, last, regime, _ in zip(*by_length, strict=True)}
    return [longest[regime] for regime in sorted(longest)]


def _of_column(data: Sequences, path: Integers, c: int) -> Iterator[Quantity]:
    """One column's traits, with a value for each regime that has rows."""
    name = data.columns[c]
    alphabet = data.alphabets[c]
    values = pd.Series(data.values[:, c])
    follows = (ages(data.offsets) > 0) & (np.diff(path, prepend=0) == 0)
    steps = values.diff().abs().where(follows)
    if alphabet is not None:
        for code in sorted(values.value_counts().index[:MOST_TRAIT_SYMBOLS]):
            shares = (values == code).astype(float).where(values.notna()).groupby(path).mean()
            yield Quantity("probability", shares.to_numpy(), "logit", subject=name, term=str(alphabet[int(code)]))
        yield Quantity("changes", steps.clip(upper=1).groupby(path).mean().to_numpy(), "logit", subject=name)
        return
    yield Quantity("mean", values.groupby(path).mean().to_numpy(), subject=name)
    yield Quantity("sd", values.groupby(path).std().to_numpy(), "log", subject=name)
    yield Quantity("step", steps.groupby(path).mean().to_numpy(), "log", subject=name)
    lags, strengths = np.transpose([period_of(data.values[rows, c]) for rows in longest_episodes(data, path)])
    if (strengths > REPEATING).any():
        yield Quantity("period", np.where(strengths > REPEATING, lags, np.nan), "log", subject=name)


def by_size(traits: Sequence[Quantity]) -> list[tuple[float, Quantity]]:
    """Each trait after the size of its difference between the regimes, the largest first."""
    spreads = {trait.subject: trait.values for trait in traits if trait.parameter == "sd"}
    sized = [(_size(trait, spreads.get(trait.subject, np.ones(1))), trait) for trait in traits]
    return sorted(sized, key=lambda pair: -pair[0])


def differences(traits: Sequence[Quantity], titles: Sequence[str], noun: str = "state") -> str:
    """A sentence on the traits in which the regimes differ most, or "" if they hardly do. ``noun`` names them."""
    sized = by_size(traits)
    kinds: dict[tuple[str, str], Quantity] = {}
    for size, trait in sized:
        if size > max(sized[0][0] / 5, NOTICEABLE):
            # Pace and spread mostly go together, so only the larger of them is named.
            kinds.setdefault((trait.subject, trait.parameter.replace("step", "sd")), trait)
    named = [_in_words(trait, titles) for trait in [*kinds.values()][:MOST_NAMED_TRAITS]]
    return f"The {noun}s differ most in {in_a_list(named, ', and ')}." if named else ""


def _size(trait: Quantity, spreads: Floats) -> float:
    """The widest gap between two regimes: in standard deviations, or as the logarithm of a ratio."""
    values = trait.values[~np.isnan(trait.values)]
    if len(values) < 2:
        return 0.0
    if trait.link == "log":
        return float(np.log((values.max() + 1e-300) / (values.min() + values.max() / 100 + 1e-300)))
    return float(np.ptp(values) / (0.4 if trait.link == "logit" else 2 * np.nanmean(spreads) + 1e-300))


def _in_words(trait: Quantity, titles: Sequence[str]) -> str:
    """A trait with its lowest and its highest value, and the regimes that have them."""
    low = int(np.nanargmin(trait.values))
    high = int(np.nanargmax(trait.values))
    what = f"{trait.term!r} in {trait.subject!r}" if trait.term else repr(trait.subject)
    unit = {"period": " rows"}.get(trait.parameter, "")
    moods = ("calm at ", "volatile at ") if trait.parameter in ("sd", "step") else ("", "")
    ends = (
        f"{mood}{number(trait.values[n], 3)}{unit} in {titles[n]}" for mood, n in zip(moods, (low, high), strict=True)
    )
    return f"the {_TRAIT_WORDS.get(trait.parameter, 'rate of change')} of {what} ({', '.join(ends)})"
