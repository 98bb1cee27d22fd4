"""How well `discover` finds the regimes that people labelled, on three public benchmarks."""

from __future__ import annotations

import time
from functools import partial

import numpy as np

from statewise.api import discover
from statewise_studies.frame.case import Case
from statewise_studies.frame.keys import COUNT, one_of
from statewise_studies.frame.study import Study
from statewise_studies.frame.trials import Replicate, Tables
from statewise_studies.recordings.benchmarks import BENCHMARKS, Recording
from statewise_studies.recordings.scores import agreement, least_squares_segments

HALVES = {"development": 0, "report": 1}  # the first of every second series


def trials(case: Case) -> list[Replicate]:
    first, most = HALVES[case.settings["half"]], case.settings["series"]
    return [
        partial(_solve, benchmark, recording)
        for benchmark, (data, read) in BENCHMARKS.items()
        for recording in read(case.file(data))[first::2][:most]
    ]


def _solve(benchmark: str, recording: Recording) -> Tables:
    rows, began = recording.rows, time.process_time()
    found = discover(rows, threads=1)
    answer = {"seconds": time.process_time() - began, "regimes": found.regimes, "verdict": found.verdict}
    paths = {"statewise": found.model.decode(rows), "No change": np.zeros(len(rows), np.int64)}
    paths |= {"PELT": least_squares_segments(rows)} if benchmark == "TCPD" else {}
    return {
        "scores": [
            {"benchmark": benchmark, "series": recording.name, "method": method, "n_states": len(np.unique(path))}
            | agreement(recording.labellings, path)
            | (answer if method == "statewise" else {})
            for method, path in paths.items()
        ]
    }


STUDIES = (
    Study(
        name="recordings",
        target="extended",
        needs=[data for data, _ in BENCHMARKS.values()],
        keys={"half": one_of(*HALVES), "series": COUNT},
        trials=trials,
        files=["scores.csv"],
    ),
)
