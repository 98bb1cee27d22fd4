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

# These thresholds are conventions. A sign adds a note and a doubt, and changes no model.
MOST_CHECKED_ROWS = 50_000
MOST_CHECKED_CELLS = 500_000
ENOUGH_ROWS = 30  # in a state, to say anything of it
LEAST_AUTOCORRELATION = 0.2
LEAST_SKEWNESS = 0.3
FEWEST_BANDS = 5  # levels, for a chain to be seen climbing them
STEPWISE_SHARE = 0.9  # of the switches, which go to the next level
TAIL_WIDTH = 1.7  # the spread of a state that holds tails, over that of one inside it
TAIL_STAYING = 0.6  # such a state's probability of staying is below this
CHANCE_ERRORS = 4.0  # standard errors, within which a statistic may be chance
IMPOSSIBLE_ROWS = 5.0  # expected below zero, in a column that has none there
ADVICE = "Try discover, which tests whether another distribution, a lag or outliers can replace some states."


def surplus_signs(fit: Fit, trainer: Trainer, noun: str = "state") -> list[str]:
    """A sentence for each sign that some of the fit's states are needless. ``noun`` is what it calls them."""
    if fit.n_states == 1 or fit.emission.state_names:
        return []
    return [*_without_memory(fit, noun), *_signs_in_columns(fit, trainer, noun)]


def row_losses(steps: Floats) -> Floats:
    """(S, S): the log-likelihood that is lost if two states share one row of transitions."""
    own = log_likelihood(steps)
    return own[:, None] + own - log_likelihood(steps[:, None] + steps)


def _is_plain(fit: Fit) -> bool:
    """Whether its counts are of free steps between states."""
    return not (fit.chain.left_right or len(fit.chain.emits) > fit.n_states or fit.chain.refined)


def _without_memory(fit: Fit, noun: str) -> Iterator[str]:
    """A sign if two states lead on alike, as the pieces of one mixture would."""
    if not _is_plain(fit):
        return
    order = ordering.canonical(fit.chain, fit.emission)
    steps = fit.counts[np.ix_(order, order)]
    busy = steps.sum(axis=1) >= ENOUGH_ROWS
    freedom = fit.n_states - 1
    alike = np.triu(row_losses(steps) < freedom + 4, 1) & busy & busy[:, None]
    if alike.any():
        first, second = np.argwhere(alike)[0]
        yield (
            f"{noun.capitalize()}s {first} and {second} have much the same chances of what comes next, "
            "so they may be two pieces of one regime."
        )


def _signs_in_columns(fit: Fit, trainer: Trainer, noun: str) -> Iterator[str]:
    """A sentence for each way in which columns of real numbers do not suit their family."""
    data = trainer.data
    emission = fit.emission
    real = [c for c, domain in enumerate(emission.domains) if domain.support == "real"]
    if not real:
        return
    rows = slice(min(MOST_CHECKED_ROWS, MOST_CHECKED_CELLS // len(data.columns)))
    posteriors = trainer.expectation.posteriors(fit.chain, emission)[0][:, rows]
    inputs = trainer.inputs.take(rows)
    if isinstance(trainer.expectation, BaselineExpectation):
        baseline = trainer.expectation.smoothed(fit.chain, emission).baseline[rows]
        inputs = inputs.with_values(inputs.values - baseline)
    # States are drawn, since the most probable one would cut off the tails where states overlap.
    states = (posteriors.cumsum(axis=0)[:-1] < trainer.random(0, 0, 8).random(inputs.n_rows)).sum(axis=0)
    quantiles, negative = np.empty((2, *inputs.values.shape))
    for state in np.unique(states):
        members = np.flatnonzero(states == state)
        own = inputs.take(members)
        quantiles[members] = emission.cdf(state, own)
        negative[members] = emission.cdf(state, own.with_values(0 * own.values))
    residuals = np.clip(special().ndtri(quantiles), -4, 4)
    same_stay = (np.diff(states) == 0) & (ages(data.offsets)[1 : len(states)] > 0)
    found: dict[str, list[str]] = {}
    for c in real:
        values = inputs.values[:, c]
        smooth = _is_smooth(residuals[:, c], same_stay) or _is_stepwise(values, posteriors, fit)
        sign = _sign_in_column(values, residuals[:, c], np.nansum(negative[:, c]), smooth, noun)
        if not sign and _has_tail_state(values, posteriors, fit):
            sign = f"has heavy tails, so one {noun} may only collect its extreme values"
        if sign:
            found.setdefault(sign, []).append(repr(data.columns[c]))
    for sign, names in found.items():
        more = f" (and {len(names) - 1} more)" if len(names) > 1 else ""
        yield f"Column {names[0]}{more} {sign}."


def _is_smooth(residuals: Floats, same_stay: np.ndarray) -> bool:
    """Whether successive residuals within a stay are correlated."""
    products = (residuals[1:] * residuals[:-1])[same_stay]
    products = products[~np.isnan(products)]
    return len(products) > 0 and products.mean() > max(LEAST_AUTOCORRELATION, CHANCE_ERRORS / np.sqrt(len(products)))


def _has_tail_state(values: Floats, posteriors: Floats, fit: Fit) -> bool:
    """Whether a wide state with short stays surrounds a narrower one."""
    if fit.chain.context_emissions:
        return False
    seen = ~np.isnan(values)
    steps = fit.chain.state_counts(fit.counts)[:-1]
    weights = posteriors[:, seen] / (posteriors[:, seen].sum(axis=1, keepdims=True) + 1e-12)
    means = weights @ values[seen]
    sds = np.sqrt((weights * (values[seen] - means[:, None]) ** 2).sum(axis=1))
    surrounds = (sds[:, None] > TAIL_WIDTH * sds) & (abs(means[:, None] - means) < sds[:, None])
    return bool((surrounds.any(axis=1) & (steps.diagonal() < TAIL_STAYING * steps.sum(axis=1))).any())


def _is_stepwise(values: Floats, posteriors: Floats, fit: Fit) -> bool:
    """Whether the chain climbs the levels one at a time, as it does narrow bands of a smooth signal."""
    if fit.n_states < FEWEST_BANDS or not _is_plain(fit):
        return False
    seen = ~np.isnan(values)
    order = np.argsort(posteriors[:, seen] @ values[seen] / (posteriors[:, seen].sum(axis=1) + 1e-12))
    steps = fit.counts[np.ix_(order, order)]
    up = np.trace(steps, 1)
    down = np.trace(steps, -1)
    return min(up, down) >= ENOUGH_ROWS and up + down > STEPWISE_SHARE * (steps.sum() - np.trace(steps))


def _sign_in_column(values: Floats, residuals: Floats, expected_negative: float, smooth: bool, noun: str) -> str | None:
    """What is amiss with one column, as the rest of a sentence that begins with its name."""
    seen = ~np.isnan(residuals)
    count = np.count_nonzero(seen)
    if count < ENOUGH_ROWS:
        return None
    if looks_circular(values[seen]):
        return "looks like angles, whose peak a Gaussian cuts in two where they wrap round"
    if smooth:
        return f"moves smoothly, so the {noun}s may be bands of one signal"
    if values[seen].min() >= 0 and expected_negative > IMPOSSIBLE_ROWS:
        kind = "holds counts" if looks_like_counts(values[seen]) else "is skewed and never negative"
        return f"{kind}, a shape that it takes several Gaussians to trace"
    cubes = residuals[seen] ** 2 * residuals[seen]  # NumPy takes a third power many times slower
    if abs(cubes.mean()) > max(LEAST_SKEWNESS, CHANCE_ERRORS * np.sqrt(6 / count)):
        return "is skewed, a shape that it takes several Gaussians to trace"
    return None
