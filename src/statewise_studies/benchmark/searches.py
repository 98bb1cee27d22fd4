"""Whole searches for a model."""

from __future__ import annotations

from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

from statewise.api import discover, fit, select
from statewise_studies import recovery
from statewise_studies.benchmark.comparing import OURS, Row, TimedCall, compared, left_out
from statewise_studies.benchmark.peers import by_hmmlearn
from statewise_studies.benchmark.workloads import GAPPED
from statewise_studies.memory import models as memory

SELECTION_PROBLEMS = 30
PEER_ITERATIONS_A_TREE_SEARCH = 25
MISSING_SHARE = 0.05
RECORDING_ROWS = 4000  # about the median of TSSB


def selection() -> list[Row]:
    """The mean time and the success of a whole selection, beside hmmlearn with five starts for each size."""
    recovery.run_problem(0, ["merge"])
    methods = {"merge": OURS, "hmmlearn-5": "hmmlearn scaling, five starts"}
    found = pd.DataFrame(row for seed in range(SELECTION_PROBLEMS) for row in recovery.run_problem(seed, methods))
    means = found.groupby("method")[["seconds", "success"]].mean()
    means["ratio"] = means["seconds"] / means["seconds"]["merge"]
    return [
        {"section": "selection", "case": "recovery suite", "tool": tool, **means.loc[m]} for m, tool in methods.items()
    ]


def recordings() -> list[Row]:
    """`discover` beside CLaP, on generated waves that change their period and their shape."""
    section = "lasting regimes"
    case = f"{RECORDING_ROWS:,} rows"
    if not find_spec("claspy"):
        return [left_out(section, case, "CLaP", "claspy is not installed")]
    from claspy.state_detection import AgglomerativeCLaPDetection

    regimes = np.repeat([0, 1, 0, 2], RECORDING_ROWS // 4)
    turns = np.cumsum(2 * np.pi / np.array([40, 40, 28])[regimes])
    wave = np.random.default_rng(0).normal(np.sin(turns) + 0.5 * (regimes == 1) * np.sin(3 * turns), 0.2)
    theirs = TimedCall(lambda: AgglomerativeCLaPDetection(n_jobs=1).fit_predict(wave))
    theirs.call()  # compiles
    return compared(
        section, case, {OURS: TimedCall(partial(discover, wave, threads=1)), "CLaP": theirs}, len(wave), same=False
    )


def missing_cells() -> list[Row]:
    """`select` with its defaults, so that full covariances compete, before and after cells are emptied at random."""
    rows = []
    for case, workload in GAPPED.items():
        complete = workload.generate()[0]
        rng = np.random.default_rng(0)
        gapped = [np.where(rng.random(part.shape) < MISSING_SHARE, np.nan, part) for part in complete]
        tables = {f"{OURS}, complete data": complete, f"{OURS}, {MISSING_SHARE:.0%} of cells missing": gapped}
        runs = {tool: TimedCall(partial(select, data, threads=1)) for tool, data in tables.items()}
        rows += compared("missing cells", case, runs, workload.rows, same=False)
    return rows


def tree_search() -> list[Row]:
    """One search with 3 states, beside 25 iterations of a 9-state HMM on the same data."""
    rows = []
    for sd in 0.4, 0.55:
        data = memory.generated("faq", sd, 10_000, seed=0)[1]
        runs = {
            OURS: TimedCall(partial(fit, data, 3, order="variable", threads=1), lambda result: result.log_likelihood),
            "hmmlearn log": by_hmmlearn(
                data, fit(data, 9, max_iterations=0).model, PEER_ITERATIONS_A_TREE_SEARCH, "log"
            ),
        }
        rows += compared("tree search", f"sd {sd}", runs, len(data[0]), same=False)
    return rows
