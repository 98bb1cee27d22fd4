"""Whether a trial's states are regimes, or only bands and phases of one signal."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from statewise.discovery.proposers.whiteness import are_white
from statewise.discovery.trial import FRESH_STATES, Trial
from statewise.emissions.candidates import PLAIN
from statewise.inference.applied import Applied
from statewise.inference.forecast import residuals
from statewise.selection.criteria import CRITERIA

SERIAL_CORRELATION = 0.3  # of residuals, from which it counts. A true model leaves under 0.1 in a few hundred rows


def has_white_residuals(applied: Applied) -> bool:
    """Whether the model leaves nothing to predict."""
    return are_white(residuals(applied))


def traces_a_signal(trial: Trial) -> bool:
    """Whether it has many states, and still needs the rows before each to describe it."""
    if trial.fit.n_states < FRESH_STATES:
        return False
    if trial.has_no_peak and not trial.is_capped:
        return True
    return bool(trial.spec.lag) or trial.spec.noise_lag > 1 or has_correlated_residuals(trial)


def has_correlated_residuals(trial: Trial) -> bool:
    """Whether, in a column of numbers, what the likeliest state leaves of one row says much about the next."""
    trainer = trial.trainer
    if trial.spec.baseline:  # whose means do not follow from the states
        return False
    path = trial.posteriors(trial.fit).argmax(axis=0)
    residuals = np.real(trainer.data.values - trial.fit.emission.mean(path, trainer.inputs))
    is_number = [alphabet is None for alphabet in trainer.data.alphabets]
    signs = np.sign(np.nan_to_num(residuals[:, is_number]))  # so that wild rows do not count
    signs -= signs.mean(axis=0)
    return bool(np.any((signs[1:] * signs[:-1]).sum(axis=0) > SERIAL_CORRELATION * (signs**2).sum(axis=0)))


def has_only_bands(trial: Trial) -> bool:
    """Whether its states only lend a longer memory to a signal that wanders, so that one regime with that wins."""
    spec = trial.spec
    problem = trial.problem
    if not (spec.lag or spec.noise_lag or spec.baseline) or "lag" in problem.fixed:
        return False
    if trial.fit.n_states == 1 or 1 not in trial.path.in_range():
        return False
    if any(family != PLAIN for family in problem.plainest.emission.values()):
        return False
    data = trial.trainer.data
    price = CRITERIA[problem.settings.criterion].price(data.n_rows)
    sequences = np.arange(len(data)).repeat(data.lengths)
    return sum(_long_memory_score(pd.Series(x, sequences).dropna(), price) for x in data.values.T) > trial.score


def _long_memory_score(values: pd.Series, price: float) -> float:
    """The score of the best regression on running means of the past, over 1, 4, 16 and more rows (Corsi, 2009).

    The index of ``values`` names their sequences. The first row of each has no past, and is scored without one.
    """
    centred = values - values.mean()
    past = centred.groupby(level=0).shift().dropna().groupby(level=0)
    is_first = ~centred.index.duplicated()
    later = centred.to_numpy()[~is_first]
    predictors = [np.ones(len(later))]
    best = -np.inf
    span = 1
    while 4 * span * is_first.sum() < len(later):
        predictors.append(past.ewm(alpha=1 / span).mean().to_numpy())
        design = np.column_stack(predictors)
        variance = np.var(later - design @ np.linalg.lstsq(design, later, rcond=None)[0])
        if variance > 0:
            log_likelihood = _expected_log_density(variance) * len(later)
            log_likelihood += _expected_log_density(centred.var()) * is_first.sum()
            best = max(best, log_likelihood - price * (len(predictors) + 1))
        span *= 4
    return float(best)


def _expected_log_density(variance: float) -> float:
    """The mean log-density of Gaussian errors under their own variance."""
    return -math.log(2 * math.pi * math.e * variance) / 2
