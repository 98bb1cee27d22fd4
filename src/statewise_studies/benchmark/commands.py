"""Tables in files, and whole commands in a new process, imports included."""

from __future__ import annotations

import os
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
_LONG_SEQUENCE = """
import resource, sys, numpy as np, statewise as sw
rng = np.random.default_rng(0)
rows = np.repeat(3.0 * rng.integers(8, size=500_000), 20) + rng.normal(size=10_000_000)
sw.fit(rows, 8, max_iterations=10, restarts=1, threads=1)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def large_table() -> list[Row]:
    """Reading it beside pandas, and `statewise select` beside the fit within it."""
    size, case = LARGE_TABLE.states, f"{LARGE_TABLE.rows:,} rows"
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
    """By the clock on the wall."""
    with tempfile.TemporaryDirectory() as folder:
        table, rows = write_table(SMALL_TABLE, folder), []
        for case, cache, arguments in [
            ("first selection, empty cache", "library", ["-c", _FIRST_SELECTION]),
            ("first selection, new process", "library", ["-c", _FIRST_SELECTION]),
            ("10 million steps, 8 states", "library", ["-c", _LONG_SEQUENCE]),
            ("small discover command, empty cache", "command", _command("discover", table)),
            ("small discover command, new process", "command", _command("discover", table)),
            ("small select command, new process", "command", _command("select", table)),
        ]:
            began = time.perf_counter()
            printed = _python(arguments, NUMBA_CACHE_DIR=str(Path(folder, cache)))
            seconds, peak = time.perf_counter() - began, float(printed) if _LONG_SEQUENCE in arguments else np.nan
            rows.append({"section": "fresh process", "case": case, "tool": OURS, "seconds": seconds, "peak_mb": peak})
        return rows


def write_table(workload: Workload, folder: str) -> Path:
    """A CSV file with a name for each sequence, a step, and values of four decimals."""
    values = pd.DataFrame(np.concatenate(workload.generate()[0]).round(4)).add_prefix("sensor ")
    values.insert(0, "unit", np.repeat([f"unit {n}" for n in range(workload.sequences)], workload.length))
    values.insert(1, "step", np.tile(np.arange(workload.length), workload.sequences))
    write_csv(path := Path(folder, f"generated-{workload.rows}.csv"), values)
    return path


def _command(name: str, table: Path, *flags: str) -> list[str]:
    keys = "--sequence", "unit", "--time", "step"
    return ["-m", "statewise", name, str(table), *keys, "--out", str(table.with_name(name)), *flags]


def _python(arguments: list[str], **environment: str) -> bytes:
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, check=True, capture_output=True).stdout
