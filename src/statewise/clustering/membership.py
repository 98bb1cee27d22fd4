"""How covariates bear on a sequence's type: a multinomial logit, fitted with the types' models held as they are.

This is the two-step estimator of Bakk and Kuha (2018). The covariates cannot change what a type means.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, ndtri, softmax

from statewise.basics.arrays import Floats
from statewise.data.roles import Factor, names_of
from statewise.data.sequences import Sequences
from statewise.errors import InputError

SLOPE_RIDGE = 0.01  # keeps a slope finite where a covariate tells the types apart without fail
EFFECT_COLUMNS = ["group", "covariate", "estimate", "se", "lower", "upper"]


class TypeCovariates(NamedTuple):
    """The covariates' values in each sequence's first row."""

    names: Sequence[str]
    values: Floats

    @classmethod
    def read(cls, factors: Sequence[Factor], data: Sequences) -> TypeCovariates:
        """The covariates of the data. One that is constant, or follows from the others, is refused."""
        is_first = np.zeros(data.n_rows, bool)
        is_first[data.offsets[:-1]] = True
        values = np.hstack([factor.design(data, is_first)[is_first] for factor in factors])
        design = np.column_stack([np.ones(len(values)), (values - values.mean(axis=0)) / _spreads(values)])
        if not values.size or np.linalg.matrix_rank(design) < design.shape[1]:
            raise InputError(
                "In the sequences' first rows, a covariate of start_on (--start-on) is constant or follows from the "
                "others. Leave it out."
            )
        return cls(names_of(tuple(factors)), values)


def fit_membership(log_likelihoods: Floats, covariates: TypeCovariates) -> tuple[Floats, pd.DataFrame]:
    """Each sequence's probabilities given its covariates too, and their effects on the log-odds against type 0."""
    n_others = log_likelihoods.shape[1] - 1
    if not n_others:
        return np.ones(log_likelihoods.shape), pd.DataFrame(columns=EFFECT_COLUMNS)
    spreads = _spreads(covariates.values)
    standardised = (covariates.values - covariates.values.mean(axis=0)) / spreads
    design = np.column_stack([np.ones(len(standardised)), standardised])
    evidence = log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)

    def log_priors(free: Floats) -> Floats:
        return log_softmax(np.pad(design @ free.reshape(n_others, -1).T, ((0, 0), (1, 0))), axis=1)

    def loss(free: Floats) -> tuple[float, Floats]:
        priors = log_priors(free)
        surplus = softmax(priors + evidence, axis=1) - np.exp(priors)
        value = SLOPE_RIDGE * (free @ free) / 2 - logsumexp(priors + evidence, axis=1).sum()
        return value, SLOPE_RIDGE * free - (surplus[:, 1:].T @ design).ravel()

    free = minimize(loss, np.zeros(n_others * design.shape[1]), jac=True, method="BFGS").x
    probabilities = softmax(log_priors(free) + evidence, axis=1)
    # What known types would tell, less what is lost because they are uncertain.
    information = _information(np.exp(log_priors(free)), design) - _information(probabilities, design)
    errors = np.sqrt(np.diag(np.linalg.inv(information + SLOPE_RIDGE * np.eye(len(free)))))
    estimate = (free.reshape(n_others, -1)[:, 1:] / spreads).ravel()
    se = (errors.reshape(n_others, -1)[:, 1:] / spreads).ravel()
    effects = {
        "group": np.arange(1, n_others + 1).repeat(len(spreads)),
        "covariate": np.tile(covariates.names, n_others),
        "estimate": estimate,
        "se": se,
        "lower": estimate - ndtri(0.975) * se,
        "upper": estimate + ndtri(0.975) * se,
    }
    return probabilities, pd.DataFrame(effects)


def _spreads(values: Floats) -> Floats:
    return np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1.0)


def _information(probabilities: Floats, design: Floats) -> Floats:
    """The information matrix of a multinomial logit at these probabilities, with type 0 as the reference."""
    others = probabilities[:, 1:]
    covariances = others[:, :, None] * (np.eye(others.shape[1]) - others[:, None, :])
    size = others.shape[1] * design.shape[1]
    return np.einsum("ngh,ni,nj->gihj", covariances, design, design).reshape(size, size)
