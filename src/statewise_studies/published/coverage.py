"""How often the intervals of `summary` cover the truth, on generated data.

The truths are drawn in plain NumPy, so that the check does not rest on the sampler of the model under test.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from statewise.api import fit
from statewise.basics.arrays import Floats, Integers
from statewise.basics.cycle import Cycle
from statewise.readers.tables import read_table

ROWS = 1000
STICKY_LEAVING = np.array([[0.05, 0.05]])  # the chance of leaving each state, in most designs
STEPS = {"transition to 1": (0.05, None), "transition to 0": (None, 0.05)}  # the same as true parameters


class Design(NamedTuple):
    """A way to generate data, the keywords of `fit` for it, and the true parameters."""

    draw: Callable[[np.random.Generator], Any]
    keywords: Mapping[str, Any]
    truth: Mapping[str, tuple[float | None, float | None]]  # by state; None where there is nothing of its own


def _path(leaving: Floats, rng: np.random.Generator) -> Integers:
    """A random path of two states. ``leaving`` (rows, 2) is the chance that the step into a row leaves each state."""
    leaves = (rng.random((ROWS, 1)) < leaving).tolist()
    states = np.empty(ROWS, np.int64)
    state = int(rng.integers(2))
    for t in range(ROWS):
        if leaves[t][state]:
            state = 1 - state
        states[t] = state
    return states


def _tracks(rng: np.random.Generator) -> pd.DataFrame:
    """An animal's steps and turning angles, with transitions that follow the temperature."""
    temp = rng.normal(size=ROWS)
    states = _path(1 / (1 + np.exp(2 - np.outer(temp, [0.8, -0.5]))), rng)
    mean, sd, direction, concentration = np.array([[1, 0.5, 3, 1], [5, 3, 0, 6]])[states].T
    step = rng.gamma((mean / sd) ** 2, sd**2 / mean)
    return pd.DataFrame({"step": step, "angle": rng.vonmises(direction, concentration), "temp": temp})


def _regression(rng: np.random.Generator) -> pd.DataFrame:
    """A regression on `x` and on the last value, whose coefficients switch."""
    states = _path(np.array([[0.08, 0.08]]), rng)
    x = rng.normal(size=ROWS)
    y = rng.normal(size=ROWS)
    for t in range(1, ROWS):
        intercept, slope, feedback = ((0, 1, 0.5), (3, -0.5, 0.2))[states[t]]
        y[t] += intercept + slope * x[t] + feedback * y[t - 1]
    return pd.DataFrame({"y": y, "x": x})


def _counts(rng: np.random.Generator) -> pd.DataFrame:
    mean, size = np.array([[3, 4], [25, 6]])[_path(np.array([[0.1, 0.1]]), rng)].T
    return pd.DataFrame({"count": rng.negative_binomial(size, size / (size + mean))})


def _visits(rng: np.random.Generator) -> Any:
    """Visits at uneven times, with rates that follow `z`. Rates are reported at its mean, so that is made 0."""
    spans = rng.gamma(2, 0.5, ROWS)
    z = rng.permutation(np.linspace(-1.7, 1.7, ROWS))
    rates = np.array([0.2, 0.3]) * np.exp(np.outer(z, [0.5, -0.4]))
    total = rates.sum(axis=1, keepdims=True)
    states = _path(rates / total * -np.expm1(-total * spans[:, None]), rng)
    return read_table(pd.DataFrame({"t": spans.cumsum(), "y": rng.normal(3 * states), "z": z}), time="t")


def _successes(rng: np.random.Generator) -> pd.DataFrame:
    trials = rng.integers(5, 30, ROWS)
    return pd.DataFrame({"hits": rng.binomial(trials, 0.2 + 0.4 * _path(STICKY_LEAVING, rng)), "n": trials})


def _choices(rng: np.random.Generator) -> pd.DataFrame:
    """Choices of a side, by a logistic regression on `x` in each state."""
    states = _path(STICKY_LEAVING, rng)
    x = rng.normal(size=ROWS)
    return pd.DataFrame(
        {"side": np.where(rng.random(ROWS) < expit(np.where(states, 2 + 0.3 * x, 2 * x - 2)), "r", "l"), "x": x}
    )


def _zeros(rng: np.random.Generator) -> pd.DataFrame:
    rate, zeros = np.array([[4, 0.3], [15, 0.2]])[_path(STICKY_LEAVING, rng)].T
    return pd.DataFrame({"count": rng.poisson(rate) * (rng.random(ROWS) > zeros)})


def _returns(rng: np.random.Generator) -> pd.DataFrame:
    """Two correlated columns of Student's t with 5 degrees of freedom."""
    noise = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], ROWS) * np.sqrt(5 / rng.chisquare(5, (ROWS, 1)))
    return pd.DataFrame(noise + 4 * _path(STICKY_LEAVING, rng)[:, None], columns=["a", "b"])


def _seasons(rng: np.random.Generator) -> pd.DataFrame:
    """Levels with a cycle of 12 rows that differs between the states."""
    states = _path(STICKY_LEAVING, rng)
    turns = 2 * np.pi * np.arange(ROWS) / 12
    return pd.DataFrame({"y": rng.normal(np.where(states, 5 + 0.5 * np.sin(turns), np.cos(turns)))})


def _coloured_noise(rng: np.random.Generator) -> pd.DataFrame:
    from scipy.signal import lfilter  # at the top, it would cost every job of the workflow half a second

    states = _path(STICKY_LEAVING, rng)
    y = 4 * states + lfilter([1], [1, -0.9, 0.3], rng.normal(0, np.where(states, 1, 0.7)))
    return pd.DataFrame({"y": y})


def _panel(rng: np.random.Generator) -> Any:
    """Five rows of each person, whose first state follows ``z``."""
    z = rng.normal(size=(ROWS // 5, 1))
    states = np.hstack([rng.random(z.shape) < expit(1.2 * z), rng.random((len(z), 4)) < 0.05]).cumsum(axis=1) % 2
    rows = {"id": np.arange(ROWS) // 5, "y": rng.normal(3 * states.ravel()), "z": z.repeat(5)}
    return read_table(pd.DataFrame(rows), sequence="id", columns=["y"])


def _drifting(rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame({"y": rng.normal(4 * _path(STICKY_LEAVING, rng) + rng.normal(0, 0.1, ROWS).cumsum())})


def _drifting_counts(rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(
        {"count": rng.poisson(20 * 3 ** _path(STICKY_LEAVING, rng) * np.exp(rng.normal(0, 0.02, ROWS).cumsum()))}
    )


DESIGNS = {
    "tracks": Design(
        draw=_tracks,
        keywords={"emission": {"step": "gamma", "angle": "von-mises"}, "transitions_on": ["temp"]},
        truth={
            "step mean": (1, 5),
            "step sd": (0.5, 3),
            "angle mean": (3, 0),
            "angle concentration": (1, 6),
            "transition to 1 intercept": (-2, None),
            "transition to 1 on temp": (0.8, None),
            "transition to 0 intercept": (None, -2),
            "transition to 0 on temp": (None, -0.5),
        },
    ),
    "switching regression": Design(
        draw=_regression,
        keywords={"means_on": ["x"], "lag": 1, "shared": ["sd"], "start": "stationary"},
        truth={
            "y intercept": (0, 3),
            "y on x": (1, -0.5),
            "y on y lag 1": (0.5, 0.2),
            "y sd": (1, None),
            "transition to 1": (0.08, None),
            "transition to 0": (None, 0.08),
        },
    ),
    "counts": Design(
        draw=_counts,
        keywords={"emission": "negative-binomial"},
        truth={
            "count mean": (3, 25),
            "count size": (4, 6),
            "transition to 1": (0.1, None),
            "transition to 0": (None, 0.1),
        },
    ),
    "continuous time": Design(
        draw=_visits,
        keywords={"continuous_time": True, "transitions_on": ["z"]},
        truth={
            "transition to 1 rate": (0.2, None),
            "transition to 1 on z": (0.5, None),
            "y mean": (0, 3),
            "transition to 0 rate": (None, 0.3),
            "transition to 0 on z": (None, -0.4),
            "stay mean": (5, 1 / 0.3),
        },
    ),
    "binomial": Design(
        draw=_successes, keywords={"emission": "binomial", "trials": "n"}, truth={"hits p": (0.2, 0.6), **STEPS}
    ),
    "choices": Design(
        draw=_choices,
        keywords={"means_on": ["x"]},
        truth={"side = r intercept": (-2, 2), "side = r on x": (2, 0.3), **STEPS},
    ),
    "surplus zeros": Design(
        draw=_zeros,
        keywords={"emission": "zero-inflated-poisson"},
        truth={"count rate": (4, 15), "count zeros": (0.3, 0.2), **STEPS},
    ),
    "joint t": Design(
        draw=_returns,
        keywords={"emission": "student-t-full"},
        truth={"a mean": (0, 4), "b scale": (1, 1), "a, b correlation": (0.6, 0.6), "df": (5, 5), **STEPS},
    ),
    "cycle": Design(
        draw=_seasons,
        keywords={"means_on": [Cycle(12, 1)]},
        truth={"y intercept": (0, 5), "y on cos 1/12": (1, 0), "y on sin 1/12": (0, 0.5), **STEPS},
    ),
    "coloured noise": Design(
        draw=_coloured_noise,
        keywords={"noise_lag": 2},
        truth={"y mean": (0, 4), "y sd": (0.7, 1), "y on noise lag 1": (0.9, None), "y on noise lag 2": (-0.3, None)}
        | STEPS,
    ),
    "start": Design(
        draw=_panel, keywords={"start_on": ["z"]}, truth={"start on z": (None, 1.2), "y mean": (0, 3), **STEPS}
    ),
    "baseline": Design(
        draw=_drifting,
        keywords={"baseline": True},
        truth={"y mean above state 0": (None, 4), "y sd": (1, 1), "y baseline step": (0.1, None), **STEPS},
    ),
    "baseline under counts": Design(
        draw=_drifting_counts,
        keywords={"baseline": True, "emission": "poisson"},
        truth={"count rate over state 0": (None, 3), "count baseline step": (0.02, None), **STEPS},
    ),
}


def trial(name: str, seed: int) -> list[dict[str, Any]]:
    """Whether each true parameter is covered, in one data set and its fit. One without an interval counts as missed."""
    design = DESIGNS[name]
    result = fit(design.draw(np.random.default_rng(seed)), 2, threads=1, **design.keywords)
    intervals = {(row[0], row[1]): row[2:] for row in result.summary()[["parameter", "state", "lower", "upper"]].values}
    rows = []
    for parameter, values in design.truth.items():
        turns = (-2 * np.pi, 0, 2 * np.pi) if parameter == "angle mean" else (0,)
        for state, value in enumerate(values):
            if value is not None:
                lower, upper = intervals[parameter, state]
                covered = any(lower <= value + turn <= upper for turn in turns)
                rows.append({"design": name, "parameter": parameter, "state": state, "covered": covered})
    return rows
