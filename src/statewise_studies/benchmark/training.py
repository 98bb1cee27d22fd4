"""Baum-Welch beside the peers, from the same start and for the same iterations."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Collection

import numpy as np

from statewise.basics.threads import thread_count
from statewise.basics.words import counted
from statewise.kernels.vectors import LANES
from statewise_studies.benchmark.comparing import OURS, Row, compared, left_out
from statewise_studies.benchmark.peers import PEERS, installed_peers, ours
from statewise_studies.benchmark.workloads import FAMILIES, GROWTH, MAIN, THREADED, Workload

SLOW_PEERS = ("hmmlearn log", "pomegranate")  # on some workloads these would take minutes
SLOW_PEERS_SHARE = 20  # they run one iteration in so many
_AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
_OURS_ALONE = """
import json
from statewise_studies.benchmark.training import training
from statewise_studies.benchmark.workloads import MAIN

print(json.dumps([training("workload, AVX2", name, workload, ())[0] for name, workload in MAIN.items()]))
"""


def training(section: str, case: str, workload: Workload, peers: Collection[str]) -> list[Row]:
    """The time of one workload in statewise and in each of these peers."""
    data, start = workload.generate()

    def timed(tools: list[str], iterations: int) -> list[Row]:
        runs = {OURS: ours(data, start, iterations)} | {tool: PEERS[tool](data, start, iterations) for tool in tools}
        return compared(section, case, runs, workload.rows * iterations)

    rows = timed([tool for tool in peers if tool not in SLOW_PEERS], workload.iterations)
    slow = [tool for tool in peers if tool in SLOW_PEERS]
    if slow:
        for row in timed(slow, max(1, workload.iterations // SLOW_PEERS_SHARE))[1:]:
            ratio = row["ns_per_observation"] / rows[0]["ns_per_observation"]
            rows.append(row | {"ratio": ratio, "seconds": ratio * rows[0]["seconds"], "log_likelihood": np.nan})
    return rows


def quick_workloads() -> list[Row]:
    peers = [tool for tool in installed_peers() if tool.startswith("hmmlearn")]
    cases = {name: MAIN[name]._replace(iterations=5) for name in ("paper", "faces")}
    return [row for name, workload in cases.items() for row in training("workload", name, workload, peers)]


def workloads() -> list[Row]:
    peers = installed_peers()
    rows = [row for name, workload in MAIN.items() for row in training("workload", name, workload, peers)]
    absent = [left_out("peers", "all", tool, "it is not installed") for tool in PEERS if tool not in peers]
    return rows + absent + _held_to_avx2(rows)


def _held_to_avx2(free: list[Row]) -> list[Row]:
    """Ours again in a new process, beside the fastest peer's time, for which the peer was not held back."""
    if LANES < 8:
        return [
            left_out("workload, AVX2", "all", OURS, "this processor lacks AVX-512, so the rows above do without it too")
        ]
    command = [sys.executable, "-c", _OURS_ALONE]
    rows = []
    for held in json.loads(subprocess.check_output(command, env=os.environ | _AVX2)):
        peers = [row for row in free if row["case"] == held["case"] and row["tool"] != OURS]
        peer = min(peers, key=lambda row: row["seconds"])
        rows += [held, peer | {"section": held["section"], "ratio": peer["seconds"] / held["seconds"]}]
    return rows


def families() -> list[Row]:
    return [row for name, workload in FAMILIES.items() for row in training("family", name, workload, installed_peers())]


def growth() -> list[Row]:
    cases = [(section, str(size), workload) for section, sizes in GROWTH.items() for size, workload in sizes.items()]
    return [row for case in cases for row in training(*case, ["hmmlearn scaling"])]


def threads() -> list[Row]:
    data, start = THREADED.generate()
    counts = [count for count in (1, 2, 4, 8) if count <= thread_count(None)]
    runs = {f"{OURS}, {counted(count, 'thread')}": ours(data, start, THREADED.iterations, count) for count in counts}
    rows = compared("threads", "many", runs, THREADED.rows * THREADED.iterations, clock=time.perf_counter)
    return [row | {"ratio": 1 / row["ratio"]} for row in rows]
