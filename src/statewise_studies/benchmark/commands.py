"""Tables in files, and whole commands in a new process, imports included."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from statewise.api import select
from statewise.basics.output import write_csv
from statewise.readers.tables import read_table
from statewise_studies.benchmark.comparing import OURS, Row, TimedCall, compared
from statewise_studies.benchmark.workloads import LARGE_TABLE, SMALL_TABLE, Workload

_FIRST_SELECTION = """
import numpy as np, statewise as sw
sw.select(np.repeat([0, 4, 0, 4], 100) + np.random.default_rng(0).normal(size=400))
"""
_FIRST_FIT = """
import numpy as np, pandas as pd, statewise as sw
rng = np.random.default_rng(0)
level = np.repeat([0, 4, 0, 4], 100)
frame = pd.DataFrame(level[:, None] + rng.normal(size=(400, 2)), columns=["x", "y"])
frame = frame.assign(n=rng.poisson(1 + level), t=rng.uniform(1, 2, 400).cumsum())
table = sw.read_table(frame, time="t", columns={columns})
sw.fit(table, 2, **({{"continuous_time": False}} | dict({keywords}))).model.decode(table)
"""
# The columns and the keywords.
_OTHER_KINDS = {
    "symbols": (["n"], "emission='categorical'"),
    "counts": (["n"], "emission='negative-binomial'"),
    "joint Gaussians": (["x", "y"], "emission='gaussian-full'"),
    "covariates": (["x"], "transitions_on=['y']"),
    "continuous time": (["x"], "continuous_time=True"),
    "coloured noise": (["x"], "noise_lag=1"),
    "a baseline": (["x"], "baseline=True"),
}
_LONG_SEQUENCE = """
import resource, sys, numpy as np, statewise as sw
rng = np.random.default_rng(0)
rows = np.repeat(3.0 * rng.integers(8, size=500_000), 20) + rng.normal(size=10_000_000)
sw.fit(rows, 8, max_iterations=10, restarts=1, threads=1)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def large_table() -> list[Row]:
    """The time of reading a large table beside pandas, and of `statewise select` beside the fit within it."""
    size = LARGE_TABLE.states
    case = f"{LARGE_TABLE.rows:,} rows"
    with tempfile.TemporaryDirectory() as folder:
        table = write_table(LARGE_TABLE, folder)
        read = partial(read_table, table, sequence="unit", time="step")
        readers = {OURS: TimedCall(read), "pandas.read_csv": TimedCall(partial(pd.read_csv, table))}
        fitting = partial(select, read(), min_states=size, max_states=size, threads=1)
        command = partial(_python, _command("select", table, "--states", str(size), "--threads", "1"))
        parts = {f"{OURS}, the fit alone": TimedCall(fitting), f"{OURS}, the whole command": TimedCall(command)}
        _python(_command("select", write_table(SMALL_TABLE, folder), "--states", str(size)))  # compiles
        return [
            *compared("reading", case, readers, LARGE_TABLE.rows, same=False),
            *compared("command", f"{case}, {size} states", parts, LARGE_TABLE.rows, same=False),
        ]


def fresh_processes() -> list[Row]:
    """The waits of first runs by the clock on the wall, each against the same run with a full cache."""
    with tempfile.TemporaryDirectory() as folder:
        table = write_table(SMALL_TABLE, folder)
        full = Path(folder, "full")
        plain = Path(folder, "plain")
        discover = _command("discover", table)
        return [
            _timed("statewise compile", OURS, ["-m", "statewise", "compile"], full),
            *_with_and_without("first selection", ["-c", _FIRST_SELECTION], full, plain, "with an empty cache"),
            *_with_and_without("small discover command", discover, full, Path(folder, "empty"), "with an empty cache"),
            *_other_kinds(full, plain),
            _timed("small select command", OURS, _command("select", table), full),
            _timed("10 million steps, 8 states", OURS, ["-c", _LONG_SEQUENCE], full),
        ]


def _other_kinds(full: Path, plain: Path) -> list[Row]:
    """The first fit of each other kind, from its own copy of the cache that a plain selection has left."""
    rows = []
    for kind, (columns, keywords) in _OTHER_KINDS.items():
        arguments = ["-c", _FIRST_FIT.format(columns=columns, keywords=keywords)]
        cache = shutil.copytree(plain, plain.with_name(kind))
        rows += _with_and_without(f"first fit with {kind}", arguments, full, cache, "after one plain selection")
    return rows


def _with_and_without(case: str, arguments: list[str], full: Path, lacking: Path, when: str) -> list[Row]:
    rows = [
        _timed(case, f"{OURS}, after statewise compile", arguments, full),
        _timed(case, f"{OURS}, {when}", arguments, lacking),
    ]
    return [row | {"ratio": row["seconds"] / rows[0]["seconds"]} for row in rows]


def _timed(case: str, tool: str, arguments: list[str], cache: Path) -> Row:
    began = time.perf_counter()
    printed = _python(arguments, NUMBA_CACHE_DIR=str(cache))
    seconds = time.perf_counter() - began
    peak = float(printed) if _LONG_SEQUENCE in arguments else np.nan
    return {"section": "fresh process", "case": case, "tool": tool, "seconds": seconds, "peak_mb": peak}


def write_table(workload: Workload, folder: str) -> Path:
    """A CSV file with a name for each sequence, a step, and values of four decimals."""
    values = pd.DataFrame(np.concatenate(workload.generate()[0]).round(4)).add_prefix("sensor ")
    values.insert(0, "unit", np.repeat([f"unit {n}" for n in range(workload.sequences)], workload.length))
    values.insert(1, "step", np.tile(np.arange(workload.length), workload.sequences))
    path = Path(folder, f"generated-{workload.rows}.csv")
    write_csv(path, values)
    return path


def _command(name: str, table: Path, *flags: str) -> list[str]:
    keys = "--sequence", "unit", "--time", "step"
    return ["-m", "statewise", name, str(table), *keys, "--out", str(table.with_name(name)), *flags]


def _python(arguments: list[str], **environment: str) -> bytes:
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, check=True, capture_output=True).stdout
