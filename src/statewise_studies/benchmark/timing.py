"""The benchmark: statewise beside its peers in one run, each pinned to one core unless threads are the subject."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pandas as pd

from statewise_studies.benchmark import applying, commands, costs, covariates, growth, partitions, searches, training
from statewise_studies.benchmark.comparing import Row, one_core
from statewise_studies.benchmark.discovering import against_a_loop

COLUMNS = ["section", "case", "tool", "seconds", "ns_per_observation", "log_likelihood", "ratio", "success", "peak_mb"]
Part = Callable[[], list[Row]]
_ON_ALL_CORES: list[Part] = [training.threads, commands.fresh_processes, partitions.workers, partitions.beyond_memory]
PARTS: list[Part] = [
    *_ON_ALL_CORES,
    *(training.workloads, training.families, training.growth),
    *(applying.viterbi, searches.tree_search, searches.selection, searches.missing_cells),
    *(covariates.covariate_transitions, covariates.regression, applying.forecasts, commands.large_table),
    *(covariates.continuous_time, searches.recordings, costs.binary_columns, costs.lags),
    *(applying.lagged_forecasts, applying.causal_output, covariates.coloured_noise),
    growth.growth_of_tasks,
]


def run_benchmark(quick: bool, data_dir: Path) -> pd.DataFrame:
    """One row per section, case and tool. ``ratio`` is the row's time over ours (for threads, one thread's over it)."""
    if quick:
        return run_parts([training.quick_workloads])
    return run_parts([*PARTS, partial(against_a_loop, data_dir)])


def run_parts(parts: Iterable[Part]) -> pd.DataFrame:
    """The rows of all parts. Each is also printed as it ends, so that a later failure does not lose it."""
    rows = []
    for part in parts:
        with nullcontext() if part in _ON_ALL_CORES else one_core():
            own = part()
        print(pd.DataFrame(own).to_string(index=False), flush=True)
        rows += own
    return pd.DataFrame(rows, columns=COLUMNS)
