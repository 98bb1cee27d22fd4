"""Signs that a model has surplus states, which trace what its family cannot express.

A check of the winner's residuals misses them, since those very states have absorbed the misfit.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from statewise.basics.arrays import Floats
from statewise.data.inputs import ages
from statewise.emissions.candidates import looks_circular, looks_like_counts
from statewise.emissions.family import special
from statewise.inference import ordering
from statewise.inference.baseline import BaselineExpectation
from statewise.inference.baum_welch import Fit, Trainer
from statewise.selection.history_counts import log_likelihood

MOST_ROWS, MOST_CELLS = 50_000, 500_000
ENOUGH_ROWS = 30  # in a state, to say anything of it
SMOOTH, SKEWED = 0.2, 0.3  # the least autocorrelation and skewness that matter
BANDS, STEPWISE = 5, 0.9  # so many levels, with such a share of the switches going to the next one
WIDER, BRIEF = 1.7, 0.6  # a state's spread over that of one inside it, and its probability of staying
CHANCE = 4.0  # standard errors
IMPOSSIBLE_ROWS = 5.0  # expected below zero, in a column that has none there
ADVICE = "Try discover, which tests whether another family, a lag or outliers can replace some states."


def surplus_signs(fit: Fit, trainer: Trainer) -> list[str]:
    if fit.n_states == 1 or fit.emission.state_names:
        return []
    return [*_without_memory(fit), *_of_columns(fit, trainer)]


def row_losses(steps: Floats) -> Floats:
    """(S, S): the log-likelihood that is lost if two states share one row of transitions."""
    own = log_likelihood(steps)
    return own[:, None] + own - log_likelihood(steps[:, None] + steps)


def _is_plain(fit: Fit) -> bool:
    """Whether its counts are of free steps between states."""
    return not (fit.chain.left_right or len(fit.chain.emits) > fit.n_states or fit.chain.refined)


def _without_memory(fit: Fit) -> Iterator[str]:
    if not _is_plain(fit):
        return
    order = ordering.canonical(fit.chain, fit.emission)
    steps = fit.counts[np.ix_(order, order)]
    busy, freedom = steps.sum(axis=1) >= ENOUGH_ROWS, fit.n_states - 1
    alike = np.triu(row_losses(steps) < freedom + 4, 1) & busy & busy[:, None]
    if alike.any():
        first, second = np.argwhere(alike)[0]
        yield (
            f"States {first} and {second} lead to the next state with much the same probabilities, "
            "so they may be two pieces of one regime."
        )


def _of_columns(fit: Fit, trainer: Trainer) -> Iterator[str]:
    data, emission = trainer.data, fit.emission
    if not (real := [c for c, domain in enumerate(emission.domains) if domain.support == "real"]):
        return
    rows = slice(min(MOST_ROWS, MOST_CELLS // len(data.columns)))
    posteriors, inputs = trainer.expectation.posteriors(fit.chain, emission)[0][:, rows], trainer.inputs.take(rows)
    if isinstance(trainer.expectation, BaselineExpectation):
        baseline = trainer.expectation.smoothed(fit.chain, emission).baseline[rows]
        inputs = inputs.with_values(inputs.values - baseline)
    # States are drawn, since the most probable one would cut off the tails where states overlap.
    states = (posteriors.cumsum(axis=0)[:-1] < trainer.random(0, 0, 8).random(inputs.n_rows)).sum(axis=0)
    places, negative = np.empty((2, *inputs.values.shape))
    for state in np.unique(states):
        members = np.flatnonzero(states == state)
        own = inputs.take(members)
        places[members] = emission.cdf(state, own)
        negative[members] = emission.cdf(state, own.with_values(0 * own.values))
    residuals = np.clip(special().ndtri(places), -4, 4)
    same_stay = (np.diff(states) == 0) & (ages(data.offsets)[1 : len(states)] > 0)
    found: dict[str, list[str]] = {}
    for c in real:
        values = inputs.values[:, c]
        smooth = _is_smooth(residuals[:, c], same_stay) or _is_stepwise(values, posteriors, fit)
        tails = "has heavy tails, which a wide and brief state holds" * _has_tail_state(values, posteriors, fit)
        if sign := _of_column(values, residuals[:, c], np.nansum(negative[:, c]), smooth) or tails:
            found.setdefault(sign, []).append(repr(data.columns[c]))
    for sign, names in found.items():
        more = f" (and {len(names) - 1} more)" if len(names) > 1 else ""
        yield f"Column {names[0]}{more} {sign}."


def _is_smooth(residuals: Floats, same_stay: np.ndarray) -> bool:
    products = (residuals[1:] * residuals[:-1])[same_stay]
    products = products[~np.isnan(products)]
    return len(products) > 0 and products.mean() > max(SMOOTH, CHANCE / np.sqrt(len(products)))


def _has_tail_state(values: Floats, posteriors: Floats, fit: Fit) -> bool:
    if fit.chain.context_emissions:
        return False
    seen, steps = ~np.isnan(values), fit.chain.state_counts(fit.counts)[:-1]
    weights = posteriors[:, seen] / (posteriors[:, seen].sum(axis=1, keepdims=True) + 1e-12)
    means = weights @ values[seen]
    sds = np.sqrt((weights * (values[seen] - means[:, None]) ** 2).sum(axis=1))
    surrounds = (sds[:, None] > WIDER * sds) & (abs(means[:, None] - means) < sds[:, None])
    return bool((surrounds.any(axis=1) & (steps.diagonal() < BRIEF * steps.sum(axis=1))).any())


def _is_stepwise(values: Floats, posteriors: Floats, fit: Fit) -> bool:
    """Narrow bands leave little smoothness within a state, but the chain then climbs them one at a time."""
    if fit.n_states < BANDS or not _is_plain(fit):
        return False
    seen = ~np.isnan(values)
    order = np.argsort(posteriors[:, seen] @ values[seen] / (posteriors[:, seen].sum(axis=1) + 1e-12))
    steps = fit.counts[np.ix_(order, order)]
    up, down = np.trace(steps, 1), np.trace(steps, -1)
    return min(up, down) >= ENOUGH_ROWS and up + down > STEPWISE * (steps.sum() - np.trace(steps))


def _of_column(values: Floats, residuals: Floats, expected_negative: float, smooth: bool) -> str | None:
    seen = ~np.isnan(residuals)
    if (count := np.count_nonzero(seen)) < ENOUGH_ROWS:
        return None
    if looks_circular(values[seen]):
        return "looks like angles, whose peak a Gaussian cuts in two where they wrap round"
    if smooth:
        return "moves smoothly, so the states may be bands of one signal"
    if values[seen].min() >= 0 and expected_negative > IMPOSSIBLE_ROWS:
        kind = "holds counts" if looks_like_counts(values[seen]) else "is skewed and never negative"
        return f"{kind}, a shape that it takes several Gaussians to trace"
    cubes = residuals[seen] ** 2 * residuals[seen]  # NumPy takes a third power many times slower
    if abs(cubes.mean()) > max(SKEWED, CHANCE * np.sqrt(6 / count)):
        return "is skewed, a shape that it takes several Gaussians to trace"
    return None
