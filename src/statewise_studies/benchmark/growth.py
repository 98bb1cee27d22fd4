"""How time and memory grow with ten times the rows, the columns or the sequences. In proportion, the ratio is 10."""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from statewise.api import discover, fit
from statewise.basics.arrays import Floats
from statewise.clustering.entry import cluster
from statewise_studies.benchmark.comparing import OURS, Row, TimedCall, compared

FACTOR = 10
SWITCH_RATES = (0.01, 0.1, 0.4)  # the chance of a change of state in each row, for each type of sequence


class Size(NamedTuple):
    sequences: int
    rows: int  # of each sequence
    columns: int


class GrowingTask(NamedTuple):
    usual: Size
    prepared: Callable[[list[Floats]], Callable[[], Any]]  # from the sequences to the call that is timed


def _calibrating(data: list[Floats]) -> Callable[[], Any]:
    model = fit(data, 2, emission="gaussian-diag", restarts=1, threads=1).model
    return partial(model.calibrated, data)


def _monitoring(data: list[Floats]) -> Callable[[], Any]:
    return partial(_calibrating(data)().monitor, data)


CASES = {
    "calibration": GrowingTask(Size(sequences=5, rows=1000, columns=6), _calibrating),
    "monitor": GrowingTask(Size(sequences=5, rows=1000, columns=6), _monitoring),
    "discover": GrowingTask(Size(sequences=2, rows=2000, columns=2), lambda data: partial(discover, data, threads=1)),
    "cluster": GrowingTask(Size(sequences=100, rows=50, columns=2), lambda data: partial(cluster, data, threads=1)),
}


def growth_of_tasks() -> list[Row]:
    """Each case at its usual size, and then larger in one way at a time."""
    rows = []
    for name, case in CASES.items():
        usual = case.usual
        sizes = {f"{usual.sequences} sequences, {usual.rows} rows each, {usual.columns} columns": usual}
        for part, count in usual._asdict().items():
            sizes[f"{FACTOR} times the {part}"] = usual._replace(**{part: FACTOR * count})
        runs = {f"{OURS}, {label}": TimedCall(case.prepared(_generated(size))) for label, size in sizes.items()}
        timed = compared("growth of a task", name, runs, usual.sequences * usual.rows, same=False)
        for row, run, size in zip(timed, runs.values(), sizes.values(), strict=True):
            row["ns_per_observation"] = row["seconds"] / (size.sequences * size.rows) * 1e9
            row["peak_mb"] = _peak_megabytes(run.call)
        rows += timed
    return rows


def _generated(size: Size) -> list[Floats]:
    """Sequences that switch between two levels, each at the pace of its type."""
    rng = np.random.default_rng(0)
    switches = rng.random((size.sequences, size.rows)) < np.resize(SWITCH_RATES, size.sequences)[:, None]
    states = switches.cumsum(axis=1) % 2
    return list(rng.normal(3.0 * states[:, :, None], size=size))


def _peak_megabytes(call: Callable[[], Any]) -> float:
    """The most that the call allocates at once, in Python and NumPy. Tracing is slow, so this call is not timed."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
