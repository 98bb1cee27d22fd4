"""Tables in partitions: more rows than the memory holds, and more workers than one."""

from __future__ import annotations

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statewise.api import fit
from statewise.readers.tables import read_table
from statewise_studies.benchmark.comparing import OURS, Row, left_out

SECTION = "partitions"
PARTITION_ROWS = 1_000_000
STATES = 4
MANY_PARTITIONS = 200
MOST_BYTES = 2 * 10**9
CLUSTER_PARTITIONS = 16
CLUSTER_ITERATIONS = 20


def beyond_memory() -> list[Row]:
    """The wall times of reading, fitting and decoding a huge table. It needs about 8 GB of the temporary folder."""
    case = f"{MANY_PARTITIONS * PARTITION_ROWS:,} rows of 4 columns, under a cap of 2 GB"
    if not find_spec("dask") or sys.platform != "linux":
        return [left_out(SECTION, case, OURS, "it needs Dask and Linux")]
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
        table = Path(folder, "table.parquet")
        _generated(MANY_PARTITIONS).to_parquet(table, write_index=False)
        return [{"section": SECTION, "case": case} | row for row in process.submit(_under_a_cap, table).result()]


def _under_a_cap(table: Path) -> list[Row]:
    import dask

    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    dask.config.set(num_workers=2)
    times = [time.perf_counter()]
    data = read_table(table)
    times.append(time.perf_counter())
    model = fit(data, STATES, emission="gaussian-diag").model
    times.append(time.perf_counter())
    decoded: Any = model.decode(data)
    decoded.to_parquet(table.with_name("states"), write_index=False)
    times.append(time.perf_counter())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    steps = zip(("reading", "fitting", "decoding"), np.diff(times), strict=True)
    return [{"tool": f"{OURS}, {step}", "seconds": seconds, "peak_mb": peak} for step, seconds in steps]


def workers() -> list[Row]:
    """The passes of one fit after its first, by the clock on the wall. The ratio is the gain over one worker."""
    case = f"{CLUSTER_PARTITIONS * PARTITION_ROWS:,} rows on a local cluster"
    if not find_spec("distributed"):
        return [left_out(SECTION, case, OURS, "it needs Dask")]
    seconds = {"one worker": _seconds_a_pass(1), "two workers": _seconds_a_pass(2)}
    return [
        {"section": SECTION, "case": case, "tool": f"{OURS}, {n}", "seconds": own, "ratio": seconds["one worker"] / own}
        for n, own in seconds.items()
    ]


def _seconds_a_pass(n_workers: int) -> float:
    from distributed import Client

    began: list[float] = []
    with Client(n_workers=n_workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        fit(
            read_table(_generated(CLUSTER_PARTITIONS)),
            STATES,
            emission="gaussian-diag",
            tolerance=None,
            max_iterations=CLUSTER_ITERATIONS,
            progress=lambda said: began.append(time.perf_counter()),
        )
    return float(np.median(np.diff(began[-CLUSTER_ITERATIONS:])))


def _generated(n_partitions: int) -> Any:
    import dask.dataframe as dd

    return dd.from_map(_partition, range(n_partitions))


def _partition(seed: int) -> pd.DataFrame:
    """Each state raises one column, for a hundred rows at a time."""
    rng = np.random.default_rng(seed)
    means = 3 * np.eye(STATES, dtype=np.float32)[rng.integers(STATES, size=PARTITION_ROWS // 100).repeat(100)]
    return pd.DataFrame(means + rng.standard_normal(means.shape, np.float32), columns=[*"abcd"])
