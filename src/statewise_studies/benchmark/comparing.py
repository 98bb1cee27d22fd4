"""Timing several calls in turns, and checking that they reach the same log-likelihood."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

OURS = "statewise"
AGREEMENT = 1e-4  # relative, between the log-likelihoods reached; dynamax keeps a weak prior on full covariances
REPEAT_SECONDS = 1.5
Row = dict[str, Any]


class TimedCall(NamedTuple):
    call: Callable[[], Any]
    log_likelihood: Callable[[Any], float] = lambda _: np.nan  # of what the call returned; not timed
    own_seconds: Callable[[Any], float] | None = None  # for a tool that times itself, to leave out its start


def cpu_seconds() -> float:
    """The processor time of this process and its finished children. Other work on the machine hardly disturbs it."""
    return time.process_time() + os.times().children_user + os.times().children_system


def compared(
    section: str,
    case: str,
    runs: dict[str, TimedCall],
    observations: int,
    same: bool = True,
    clock: Callable[[], float] = cpu_seconds,
) -> list[Row]:
    """A row for each run, with its time as a ratio to the first run's. With ``same``, their likelihoods must agree.

    The first run is called once beforehand, to leave compilation out as it is for the peers.
    """
    next(iter(runs.values())).call()
    rows: list[Row] = []
    for tool, (seconds, result) in _best_times(runs, clock).items():
        reached = runs[tool].log_likelihood(result)
        row = {"section": section, "case": case, "tool": tool, "seconds": seconds, "log_likelihood": reached}
        rows.append(row)
        row["ns_per_observation"] = seconds / observations * 1e9
        row["ratio"] = seconds / rows[0]["seconds"]
        if same and not np.isclose(reached, rows[0]["log_likelihood"], rtol=AGREEMENT, atol=0):
            raise RuntimeError(f"On {case}, {tool} reached {reached} and statewise {rows[0]['log_likelihood']}.")
    return rows


def left_out(section: str, case: str, tool: str, why: str) -> Row:
    return {"section": section, "case": case, "tool": f"{tool}: left out, as {why}"}


def _best_times(runs: dict[str, TimedCall], clock: Callable[[], float]) -> dict[str, tuple[float, Any]]:
    """Each run's fastest call in a few seconds, and its result. They take turns, since a machine's speed drifts."""
    spent = dict.fromkeys(runs, 0.0)
    fastest = dict.fromkeys(runs, np.inf)
    results = {}
    while min(spent.values()) < REPEAT_SECONDS:
        tool = min(spent, key=lambda name: spent[name])
        run = runs[tool]
        began = clock()
        results[tool] = run.call()
        seconds = clock() - began
        spent[tool] += seconds
        fastest[tool] = min(fastest[tool], run.own_seconds(results[tool]) if run.own_seconds else seconds)
    return {tool: (fastest[tool], results[tool]) for tool in runs}


@contextmanager
def one_core() -> Iterator[None]:
    """Pins this process, and the threads and processes that it starts, to one core. Only Linux offers that."""
    cores = os.sched_getaffinity(0) if sys.platform == "linux" else set()
    try:
        if cores:
            os.sched_setaffinity(0, {max(cores)})
        with threadpool_limits(1):
            yield
    finally:
        if cores:
            os.sched_setaffinity(0, cores)
