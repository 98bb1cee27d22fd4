"""The joint Gaussian of what is given and of a row: its regression, and its M-step under the floors.

The first ``p`` features are the given ones. `joint_kernels` has the layout of parameters and statistics.
"""

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.limits import MAX_COVARIANCE_WIDTH
from statewise.emissions.gaussian import joint_kernels as kernels
from statewise.errors import InputError

LAG_RIDGE = 1e-6  # of the floor: only keeps the lags of a collapsed state invertible
VAST = 1e9  # a variance over its floor, past which rounding can spoil a floored update
SETTLING = 0.9999  # the largest root of a state that has a long-run level
DOUBLINGS = 20  # of the length of a stay, after which even such a state has settled
UNSETTLED = 1e4  # times the noise's variance


def checked_width(width: int) -> int:
    if width > MAX_COVARIANCE_WIDTH:
        raise InputError(
            f"A full covariance over {width:,} columns, lags included, is past the limit of {MAX_COVARIANCE_WIDTH}."
        )
    return width


def parameter_rows(centres: Floats, covariances: Floats, p: int) -> Floats:
    states, width = centres.shape
    derived = np.zeros((states, (width - p) * width + 2))
    derived[:, -1] = width - p
    rows = np.concatenate((centres, covariances.reshape(states, -1), derived), axis=1)
    if not kernels.derive(rows, np.empty((width, width))):
        raise InputError("covariances must be positive definite.")
    return rows


def covariances_in(parameters: Floats, width: int) -> Floats:
    """A view: (states, width, width)."""
    return parameters[:, width : width * (width + 1)].reshape(-1, width, width)


def second_moments(statistics: Floats, width: int) -> Floats:
    lower = statistics[..., 1 + width :].reshape(*statistics.shape[:-1], width, width)
    return np.tril(lower) + np.tril(lower, -1).mT


def regression(covariances: Floats, p: int) -> tuple[Floats, Floats]:
    """The slopes (states, columns, p) and the covariances of what they leave."""
    slopes: Any = np.linalg.solve(covariances[:, :p, :p], covariances[:, :p, p:]).mT
    return slopes, covariances[:, p:, p:] - slopes @ covariances[:, :p, p:]


def given_seen(centre: Floats, covariance: Floats, given: Floats) -> tuple[Floats, Floats]:
    """One state's means and variances (rows, columns), given those cells of ``given`` (rows, p) that are not NaN."""
    p = given.shape[1]
    means, variances = np.empty((2, len(given), len(centre) - p))
    patterns, pattern_of_row = np.unique(~np.isnan(given), axis=0, return_inverse=True)
    for number, pattern in enumerate(patterns):
        rows = np.flatnonzero(pattern_of_row.ravel() == number)
        seen = np.flatnonzero(pattern)
        kept = np.append(seen, np.arange(p, len(centre)))
        (slopes,), (residual,) = regression(covariance[np.ix_(kept, kept)][None], len(seen))
        means[rows] = centre[p:] + (given[np.ix_(rows, seen)] - centre[seen]) @ slopes.T
        variances[rows] = residual.diagonal()
    return means, variances


def settled_lags(intercept: Floats, slopes: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of one state's lags after a long stay. They are broad if the state never settles."""
    d, p = slopes.shape
    companion = np.vstack([slopes, np.eye(p)])[:p]
    if not p or abs(np.linalg.eigvals(companion)).max() > SETTLING:
        return np.zeros(p), np.diag(np.tile(noise.diagonal(), p // d)) * UNSETTLED
    covariance = np.pad(noise, (0, p - d))
    power = companion
    for _ in range(DOUBLINGS):
        covariance = covariance + power @ covariance @ power.T
        power = power @ power
    return np.linalg.solve(np.eye(p) - companion, np.pad(intercept, (0, p - d))), symmetric(covariance)


def joined(given: Floats, slopes: Floats, residual: Floats) -> Floats:
    """The inverse of `regression`, from the covariances of what is given."""
    cross = slopes @ given
    return symmetric(np.block([[given, cross.mT], [cross, cross @ slopes.mT + residual]]))


def symmetric(matrices: Floats) -> Floats:
    return (matrices + matrices.mT) / 2


def update(parameters: Floats, statistics: Floats, plain_floors: Floats, p: int) -> None:
    """The M-step, in place. There is a floor for each feature."""
    width, floors, before = len(plain_floors), plain_floors.copy(), parameters.copy()
    floors[:p] *= LAG_RIDGE
    factor, below = np.empty((width, width)), np.empty(len(parameters), np.int64)
    if count := kernels.update(parameters, statistics, floors, factor, below):
        states, covariances = below[:count], covariances_in(parameters, width)
        covariances[states] = _floored(covariances[states], floors, p)
        ranges = np.diagonal(covariances[states], axis1=1, axis2=2) / plain_floors
        for state in states[ranges.max(axis=1) > VAST]:
            if not _surely_gains(parameters[state], before[state], statistics[state], width):
                parameters[state] = before[state]
    kernels.derive(parameters, factor)


def _floored(covariances: Floats, floors: Floats, p: int) -> Floats:
    """The most likely covariances that exceed the floors in every direction, so EM still never falls."""
    floors = np.maximum(floors, kernels.RESOLVED * np.diagonal(covariances, axis1=1, axis2=2))
    if not p:
        return _raised(covariances, floors)
    covariances[:, :p, :p] = _raised(covariances[:, :p, :p], floors[:, :p])
    slopes, residual = regression(covariances, p)
    return joined(covariances[:, :p, :p], slopes, _raised(residual, floors[:, p:]))


def _raised(covariances: Floats, floors: Floats) -> Floats:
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
    weight, sums, moments = statistics[0], statistics[1 : 1 + width], second_moments(statistics, width)
    gain = rounding = 0.0
    for sign, row in (1, after), (-1, before):
        whitening = row[width * (width + 1) : -2].reshape(-1, width)
        shift = whitening @ (row[:width] - before[:width])
        distance = (whitening @ moments * whitening).sum() + shift @ (weight * shift - 2 * whitening @ sums)
        gain += sign * (weight * row[-2] - distance / 2)
        rounding += 1e-15 * ((abs(whitening) @ np.sqrt(moments.diagonal())) ** 2).sum()
    return gain > rounding
