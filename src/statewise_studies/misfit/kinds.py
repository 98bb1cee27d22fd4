"""Generators of data that no Gaussian HMM describes. SCENARIOS are those of Dupont et al. (2025).

The base is three gamma regimes with means 1, 3 and 5.5 and shapes 1.5, 4 and 12, which stay with 0.8.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers

MEANS = np.array([1, 3, 5.5])
SHAPES = np.array([1.5, 4, 12])
SEQUENCES = 10
Random = np.random.Generator


class Misfit(NamedTuple):
    """A kind of generated problem, with its true number of regimes."""

    regimes: int
    draw: Callable[[int, Random], list[Floats]]  # sequences with this many rows in all


def sticky(states: int, stay: float) -> Floats:
    """A transition matrix that stays with this probability, and otherwise moves to any other state alike."""
    return np.where(np.eye(states, dtype=bool), stay, (1 - stay) / (states - 1))


def path(matrices: Floats, rows: int, rng: Random) -> Integers:
    """A random path of states. ``matrices`` is one transition matrix, or one per row."""
    edges = np.broadcast_to(matrices.cumsum(axis=-1)[..., :-1], (rows, matrices.shape[-1], matrices.shape[-1] - 1))
    following = (edges < rng.random((rows, 1, 1))).sum(axis=2).tolist()  # by row: where each state would lead
    states = [int(rng.integers(edges.shape[1]))]
    for row in following[1:]:
        states.append(row[states[-1]])
    return np.array(states)


def _gamma(states: Integers, rng: Random, means: Floats | None = None) -> Floats:
    """A value from each row's gamma regime. ``means`` replaces the regimes' means, row by row."""
    return rng.gamma(SHAPES[states], (MEANS[states] if means is None else means) / SHAPES[states])


def autoregression(slope: float, pushes: Floats) -> Floats:
    """The series in which each value is ``slope`` times the last one, plus its push."""
    from scipy.signal import lfilter

    return lfilter([1], [1, -slope], pushes)


def plain(rows: int, rng: Random) -> list[Floats]:
    """The base, unchanged."""
    return [_gamma(path(sticky(3, 0.8), rows, rng), rng)]


def outliers(rows: int, rng: Random) -> list[Floats]:
    """One row in 200 is raised by 10 to 20."""
    (values,) = plain(rows, rng)
    values[rng.choice(rows, rows // 200, replace=False)] += rng.uniform(10, 20, rows // 200)
    return [values]


def two_chains(rows: int, rng: Random) -> list[Floats]:
    """Each sequence follows one of two transition matrices."""
    chains = np.array([sticky(3, 0.8)] * 2)
    chains[1, 0] = 0.1, 0.1, 0.8
    return [_gamma(path(chains[rng.integers(2)], rows // SEQUENCES, rng), rng) for _ in range(SEQUENCES)]


def own_means(rows: int, rng: Random) -> list[Floats]:
    """The third regime's mean differs between sequences."""
    paths = [path(sticky(3, 0.8), rows // SEQUENCES, rng) for _ in range(SEQUENCES)]
    return [_gamma(states, rng, (MEANS * [1, 1, rng.lognormal(0, 0.15)])[states]) for states in paths]


def wandering_mean(rows: int, rng: Random) -> list[Floats]:
    """The logarithm of the first regime's mean is an autoregression."""
    paths = [path(sticky(3, 0.8), rows // SEQUENCES, rng) for _ in range(SEQUENCES)]
    levels = np.exp(autoregression(0.85, rng.normal(0, 0.25, (SEQUENCES, rows // SEQUENCES))))
    return [_gamma(s, rng, np.where(s == 0, level, MEANS[s])) for s, level in zip(paths, levels, strict=True)]


def time_of_day(rows: int, rng: Random) -> list[Floats]:
    """The transitions follow a cycle of 96 rows, which is not offered as a covariate."""
    shares = np.array([[0.5, 0.187, 0.2], [0.3, 0.5, 0.2], [0.1, 0.1, 0.5]])
    odds = np.tile(shares / (1 - shares), (rows, 1, 1))
    cycle = np.cos(2 * np.pi * np.arange(rows) / 96)
    odds[:, 0, 1] *= 0.25**-cycle
    odds[:, 1, 0] *= 0.25**cycle
    return [_gamma(path(odds / odds.sum(axis=2, keepdims=True), rows, rng), rng)]


def long_stays(rows: int, rng: Random) -> list[Floats]:
    """The lengths of stays are Poisson, and not geometric."""
    visits = path(sticky(3, 0.0), rows, rng)
    return [_gamma(visits.repeat(1 + rng.poisson(np.array([9, 4, 14])[visits]))[:rows], rng)]


def heavy_tails(rows: int, rng: Random) -> list[Floats]:
    """Two regimes of Student's t that differ only in their spread."""
    return [rng.standard_t(4, rows) * np.array([0.7, 2])[path(sticky(2, 0.985), rows, rng)]]


def inertia(rows: int, rng: Random) -> list[Floats]:
    """Two regimes push an autoregression, which takes a while to follow them."""
    return [autoregression(0.8, rng.normal(1.5 * path(sticky(2, 0.985), rows, rng)))]


def counts(rows: int, rng: Random) -> list[Floats]:
    """Three regimes of negative binomial counts."""
    means = np.array([2, 12, 50])[path(sticky(3, 0.8), rows, rng)]
    return [rng.negative_binomial(4, 4 / (4 + means)).astype(float)]


def five(rows: int, rng: Random) -> list[Floats]:
    """Five gamma regimes, each with twice the mean of the last."""
    return [rng.gamma(10, 2.0 ** path(sticky(5, 0.88), rows, rng) / 10)]


def one(rows: int, rng: Random) -> list[Floats]:
    """One skewed regime."""
    return [rng.lognormal(0, 0.8, rows)]


def many_levels(rows: int, rng: Random) -> list[Floats]:
    """Fourteen Gaussian levels, far apart."""
    return [rng.normal(8 * path(sticky(14, 0.9), rows, rng))]


def far_means(rows: int, rng: Random) -> list[Floats]:
    """The sequences lie about as far apart as the regimes."""
    return [rng.normal(3 * path(sticky(2, 0.95), rows // 20, rng) + rng.normal(0, 2), 0.7) for _ in range(20)]


def own_spreads(rows: int, rng: Random) -> list[Floats]:
    """One regime, with another spread in each sequence."""
    return [rng.normal(0, rng.lognormal(0, 0.5), rows // 20) for _ in range(20)]


def short_panels(rows: int, rng: Random) -> list[Floats]:
    """One autoregression, cut into pieces of eight rows."""
    return list(autoregression(0.6, rng.normal(3 * path(sticky(2, 0.95), rows // 8 * 8, rng))).reshape(-1, 8))


def many_subjects(rows: int, rng: Random) -> list[Floats]:
    """One regime, in sequences of six rows that each have a mean of their own."""
    return list(rng.normal(rng.normal(size=(rows // 6, 1)), 1, (rows // 6, 6)))


def surplus_zeros(rows: int, rng: Random) -> list[Floats]:
    """Two regimes of Poisson counts, of which 30% are set to zero."""
    counts = rng.poisson(np.array([4.0, 15.0])[path(sticky(2, 0.95), rows, rng)])
    return [np.where(rng.random(rows) > 0.3, counts, 0).astype(float)]


def codes(rows: int, rng: Random) -> list[Floats]:
    """Each regime prefers half of twelve arbitrary numbers."""
    halves = path(sticky(2, 0.95), rows, rng) ^ (rng.random(rows) < 0.1)
    return [rng.choice(np.arange(1000.0, 10_000), 12, replace=False)[6 * halves + rng.integers(6, size=rows)]]


SCENARIOS = ("plain", "outliers", "two_chains", "own_means", "wandering_mean", "time_of_day")
KINDS = {
    draw.__name__: Misfit(regimes, draw)
    for regimes, draws in (
        (3, (plain, outliers, two_chains, own_means, wandering_mean, time_of_day, long_stays, counts)),
        (2, (heavy_tails, inertia, far_means, short_panels, surplus_zeros, codes)),
        (5, (five,)),
        (14, (many_levels,)),
        (1, (one, own_spreads, many_subjects)),
    )
    for draw in draws
}
