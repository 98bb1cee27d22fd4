"""What the models that `discover` fits cost, beside the simplest work of their kind."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from scipy.signal import lfilter

from statewise.api import fit
from statewise_studies.benchmark.comparing import OURS, Row, TimedCall, compared
from statewise_studies.misfit.kinds import path, sticky

TIMED_ROWS = 200_000
STATES = 4
TIMED_ITERATIONS = 30
LAGGED_CASES: dict[str, dict[str, Any]] = {
    "Gaussian": {},
    "Student-t": {"emission": "student-t"},
    "with outliers": {"outliers": True},
}


def binary_columns() -> list[Row]:
    """The time of an iteration on ten 0/1 columns, beside the same rows as one symbol."""
    rng = np.random.default_rng(0)
    marks = rng.random((TIMED_ROWS, 10)) < rng.beta(0.3, 2, (STATES, 10))[path(sticky(STATES, 0.95), TIMED_ROWS, rng)]
    forms = {"as one symbol": marks @ 2 ** np.arange(10), "as ten columns": marks.astype(int)}
    runs = {f"{OURS}, {form}": _iterating(rows, emission="categorical") for form, rows in forms.items()}
    return compared("cost of an iteration", "ten 0/1 columns", runs, TIMED_ROWS * TIMED_ITERATIONS, same=False)


def lags() -> list[Row]:
    """The time of an iteration with a lag, beside plain Gaussians."""
    rng = np.random.default_rng(0)
    rows = lfilter([1], [1, -0.5], rng.normal(3 * path(sticky(STATES, 0.95), TIMED_ROWS, rng)))
    runs = {f"{OURS}, plain Gaussians": _iterating(rows)}
    runs |= {f"{OURS}, {name}": _iterating(rows, lag=4, **keywords) for name, keywords in LAGGED_CASES.items()}
    return compared("cost of an iteration", "lag 4", runs, TIMED_ROWS * TIMED_ITERATIONS, same=False)


def _iterating(rows: np.ndarray, **keywords: Any) -> TimedCall:
    """The iterations alone, without preparing the rows."""
    begun = fit(rows, STATES, restarts=1, max_iterations=3, threads=1, **keywords)
    more = fit(rows, initial=begun.model, max_iterations=TIMED_ITERATIONS, tolerance=None, threads=1).winner.trainer
    return TimedCall(partial(more.fit, *begun.winner.fit[:2]))
