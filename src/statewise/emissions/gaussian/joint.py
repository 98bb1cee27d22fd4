"""The joint Gaussian of what is given and of a row: its regression, and its M-step under the floors.

The first ``n_given`` features are the given ones. `joint_kernels` has the layout of parameters and statistics.
"""

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.limits import MAX_COVARIANCE_WIDTH
from statewise.emissions.gaussian import joint_kernels as kernels
from statewise.errors import InputError

LAG_RIDGE = 1e-6  # of the floor: only keeps the lags of a collapsed state invertible
VAST_VARIANCE = 1e9  # a variance over its floor, past which rounding can spoil a floored update
LARGEST_SETTLING_ROOT = 0.9999  # the largest root of a state that has a long-run level
DOUBLINGS = 20  # of the length of a stay, after which even such a state has settled
UNSETTLED_VARIANCE = 1e4  # that of the lags of a state that never settles, over the noise's


def checked_width(width: int) -> int:
    """``width``, if a full covariance may have so many features. Otherwise this raises an InputError."""
    if width > MAX_COVARIANCE_WIDTH:
        raise InputError(
            f"A full covariance over {width:,} columns, lags included, is past the limit of {MAX_COVARIANCE_WIDTH}."
        )
    return width


def parameter_rows(centres: Floats, covariances: Floats, n_given: int) -> Floats:
    """A row of parameters for each state, from the centre and covariance of its joint Gaussian."""
    states, width = centres.shape
    derived = np.zeros((states, (width - n_given) * width + 2))
    derived[:, -1] = width - n_given
    rows = np.concatenate((centres, covariances.reshape(states, -1), derived), axis=1)
    if not kernels.derive(rows, np.empty((width, width))):
        raise InputError("covariances must be positive definite.")
    return rows


def covariances_in(parameters: Floats, width: int) -> Floats:
    """A view (states, width, width) of the joint covariances in the parameters."""
    return parameters[:, width : width * (width + 1)].reshape(-1, width, width)


def second_moments(statistics: Floats, width: int) -> Floats:
    """The second moments in the statistics, as whole symmetric matrices."""
    lower = statistics[..., 1 + width :].reshape(*statistics.shape[:-1], width, width)
    return np.tril(lower) + np.tril(lower, -1).mT


def regression(covariances: Floats, n_given: int) -> tuple[Floats, Floats]:
    """The slopes (states, columns, n_given) and the covariances of what they leave."""
    slopes: Any = np.linalg.solve(covariances[:, :n_given, :n_given], covariances[:, :n_given, n_given:]).mT
    return slopes, covariances[:, n_given:, n_given:] - slopes @ covariances[:, :n_given, n_given:]


def given_seen(centre: Floats, covariance: Floats, given: Floats) -> tuple[Floats, Floats]:
    """One state's means and variances (rows, columns), given those cells of each row of ``given`` that are not NaN."""
    n_given = given.shape[1]
    means, variances = np.empty((2, len(given), len(centre) - n_given))
    patterns, pattern_of_row = np.unique(~np.isnan(given), axis=0, return_inverse=True)
    for number, pattern in enumerate(patterns):
        rows = np.flatnonzero(pattern_of_row.ravel() == number)
        seen = np.flatnonzero(pattern)
        kept = np.append(seen, np.arange(n_given, len(centre)))
        (slopes,), (residual,) = regression(covariance[np.ix_(kept, kept)][None], len(seen))
        means[rows] = centre[n_given:] + (given[np.ix_(rows, seen)] - centre[seen]) @ slopes.T
        variances[rows] = residual.diagonal()
    return means, variances


def settled_lags(intercept: Floats, slopes: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of one state's lags after a long stay. They are broad if the state never settles."""
    n_columns, n_given = slopes.shape
    companion = np.vstack([slopes, np.eye(n_given)])[:n_given]
    if not n_given or abs(np.linalg.eigvals(companion)).max() > LARGEST_SETTLING_ROOT:
        return np.zeros(n_given), np.diag(np.tile(noise.diagonal(), n_given // n_columns)) * UNSETTLED_VARIANCE
    covariance = np.pad(noise, (0, n_given - n_columns))
    power = companion
    for _ in range(DOUBLINGS):
        covariance = covariance + power @ covariance @ power.T
        power = power @ power
    return np.linalg.solve(np.eye(n_given) - companion, np.pad(intercept, (0, n_given - n_columns))), symmetric(
        covariance
    )


def joined(given: Floats, slopes: Floats, residual: Floats) -> Floats:
    """The joint covariances, from those of what is given and a regression on it. This undoes `regression`."""
    cross = slopes @ given
    return symmetric(np.block([[given, cross.mT], [cross, cross @ slopes.mT + residual]]))


def symmetric(matrices: Floats) -> Floats:
    return (matrices + matrices.mT) / 2


def update(parameters: Floats, statistics: Floats, plain_floors: Floats, n_given: int) -> None:
    """The M-step, in place. There is a floor for each feature."""
    width = len(plain_floors)
    floors = plain_floors.copy()
    before = parameters.copy()
    floors[:n_given] *= LAG_RIDGE
    factor = np.empty((width, width))
    below = np.empty(len(parameters), np.int64)
    count = kernels.update(parameters, statistics, floors, factor, below)
    if count:  # so many states lie below the floors
        states = below[:count]
        covariances = covariances_in(parameters, width)
        covariances[states] = _floored(covariances[states], floors, n_given)
        ranges = np.diagonal(covariances[states], axis1=1, axis2=2) / plain_floors
        for state in states[ranges.max(axis=1) > VAST_VARIANCE]:
            if not _surely_gains(parameters[state], before[state], statistics[state], width):
                parameters[state] = before[state]
    kernels.derive(parameters, factor)


def _floored(covariances: Floats, floors: Floats, n_given: int) -> Floats:
    """The most likely covariances that exceed the floors in every direction, so EM still never falls."""
    floors = np.maximum(floors, kernels.RESOLVED * np.diagonal(covariances, axis1=1, axis2=2))
    if not n_given:
        return _raised(covariances, floors)
    covariances[:, :n_given, :n_given] = _raised(covariances[:, :n_given, :n_given], floors[:, :n_given])
    slopes, residual = regression(covariances, n_given)
    return joined(covariances[:, :n_given, :n_given], slopes, _raised(residual, floors[:, n_given:]))


def _raised(covariances: Floats, floors: Floats) -> Floats:
    """The covariances, with each eigenvalue raised to at least 1 in the units of the floors."""
    units = np.sqrt(floors)[:, :, None] * np.sqrt(floors)[:, None, :]
    values, vectors = np.linalg.eigh(covariances / units)
    return symmetric((vectors * np.maximum(values, 1.0)[:, None, :]) @ vectors.mT) * units


def _surely_gains(after: Floats, before: Floats, statistics: Floats, width: int) -> bool:
    """Whether a state's new parameters are sound, and beat those ``before`` by more than rounding."""
    (covariance,) = covariances_in(after[None], width)
    deviations = np.sqrt(covariance.diagonal())
    if np.linalg.eigvalsh(covariance / np.outer(deviations, deviations))[0] < kernels.RESOLVED / 10:
        return False
    kernels.derive(after[None], np.empty((width, width)))
    weight = statistics[0]
    sums = statistics[1 : 1 + width]
    moments = second_moments(statistics, width)
    gain = rounding = 0.0
    for sign, row in ((1, after), (-1, before)):
        whitening = row[width * (width + 1) : -2].reshape(-1, width)
        shift = whitening @ (row[:width] - before[:width])
        distance = (whitening @ moments * whitening).sum() + shift @ (weight * shift - 2 * whitening @ sums)
        gain += sign * (weight * row[-2] - distance / 2)
        rounding += 1e-15 * ((abs(whitening) @ np.sqrt(moments.diagonal())) ** 2).sum()
    return gain > rounding
