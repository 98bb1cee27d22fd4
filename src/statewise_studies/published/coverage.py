"""How often the intervals of `summary` cover the truth, on generated data.

The truths are drawn in plain NumPy, so that the check does not rest on the sampler of the model under test.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.api import fit
from statewise.basics.arrays import Floats, Integers

ROWS = 1000


class Design(NamedTuple):
    draw: Callable[[np.random.Generator], pd.DataFrame]
    keywords: Mapping[str, Any]
    truth: Mapping[str, tuple[float | None, float | None]]  # by state; None where there is nothing of its own


def _path(leaving: Floats, rng: np.random.Generator) -> Integers:
    """``leaving`` is (rows, 2): the probability that the step into a row leaves each state."""
    leaves, states = (rng.random((ROWS, 1)) < leaving).tolist(), np.empty(ROWS, np.int64)
    state = int(rng.integers(2))
    for t in range(ROWS):
        states[t] = state = state ^ leaves[t][state]
    return states


def _tracks(rng: np.random.Generator) -> pd.DataFrame:
    temp = rng.normal(size=ROWS)
    states = _path(1 / (1 + np.exp(2 - np.outer(temp, [0.8, -0.5]))), rng)
    mean, sd, direction, concentration = np.array([[1, 0.5, 3, 1], [5, 3, 0, 6]])[states].T
    step = rng.gamma((mean / sd) ** 2, sd**2 / mean)
    return pd.DataFrame({"step": step, "angle": rng.vonmises(direction, concentration), "temp": temp})


def _regression(rng: np.random.Generator) -> pd.DataFrame:
    states, x, y = _path(np.array([[0.08, 0.08]]), rng), rng.normal(size=ROWS), rng.normal(size=ROWS)
    for t in range(1, ROWS):
        intercept, slope, feedback = ((0, 1, 0.5), (3, -0.5, 0.2))[states[t]]
        y[t] += intercept + slope * x[t] + feedback * y[t - 1]
    return pd.DataFrame({"y": y, "x": x})


def _counts(rng: np.random.Generator) -> pd.DataFrame:
    mean, size = np.array([[3, 4], [25, 6]])[_path(np.array([[0.1, 0.1]]), rng)].T
    return pd.DataFrame({"count": rng.negative_binomial(size, size / (size + mean))})


DESIGNS = {
    "tracks": Design(
        _tracks,
        {"emission": {"step": "gamma", "angle": "von-mises"}, "transitions_on": ["temp"]},
        {
            **{"step mean": (1, 5), "step sd": (0.5, 3), "angle mean": (3, 0), "angle concentration": (1, 6)},
            **{"transition to 1 intercept": (-2, None), "transition to 1 on temp": (0.8, None)},
            **{"transition to 0 intercept": (None, -2), "transition to 0 on temp": (None, -0.5)},
        },
    ),
    "switching regression": Design(
        _regression,
        {"means_on": ["x"], "lag": 1, "shared": ["sd"], "start": "stationary"},
        {
            **{"y intercept": (0, 3), "y on x": (1, -0.5), "y on y lag 1": (0.5, 0.2), "y sd": (1, None)},
            **{"transition to 1": (0.08, None), "transition to 0": (None, 0.08)},
        },
    ),
    "counts": Design(
        _counts,
        {"emission": "negative-binomial"},
        {"count mean": (3, 25), "count size": (4, 6), "transition to 1": (0.1, None), "transition to 0": (None, 0.1)},
    ),
}


def trial(name: str, seed: int) -> list[dict[str, Any]]:
    """One data set and one fit with the defaults. A parameter without an interval counts as missed."""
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
