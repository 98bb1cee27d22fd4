"""`discover` on public recordings, beside the usual way: a loop over sizes in hmmlearn."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from statewise.api import discover
from statewise.basics.arrays import Floats
from statewise_studies.benchmark.comparing import OURS, Row, TimedCall, compared, left_out
from statewise_studies.frame.archives import find_archive
from statewise_studies.published.analyses import DATA
from statewise_studies.recordings.fields import FIELDS, PREPARED, read_prepared

SECTION = "discover"
LOOP = "hmmlearn's defaults, 2 to 10 states, 30 iterations each"
ROOM_COLUMNS = ["Temperature", "Humidity", "Light", "CO2", "HumidityRatio"]
ACCELEROMETER_ROWS = 32_000


def against_a_loop(data_dir: Path) -> list[Row]:
    """A row for each set of recordings that ``data_dir`` holds, with the time of all its series."""
    rows = []
    for case, series in _cases(data_dir):
        runs = {OURS: TimedCall(partial(_discover_each, series)), LOOP: TimedCall(partial(_loop_over_sizes, series))}
        rows += compared(SECTION, case, runs, sum(map(len, series)), same=False)
    return rows or [left_out(SECTION, "public data", LOOP, "data_dir holds no recordings")]


def _cases(data_dir: Path) -> Iterator[tuple[str, list[Floats]]]:
    room = find_archive(DATA["occupancy_training"], data_dir)
    if room:
        yield "the room (public data)", [pd.read_csv(room)[ROOM_COLUMNS].to_numpy()]
    for name in FIELDS:
        path = find_archive(PREPARED[name], data_dir)
        if path is None:
            continue
        series = [recording.rows for recording in read_prepared(path)]
        yield f"{name} (public data)", series
        if name == "hapt":
            yield "ten accelerometer columns (a stand-in, made from hapt)", [_ten_columns(series)]


def _ten_columns(sessions: list[Floats]) -> Floats:
    """Three real axes, and seven noisy blends of them as two other sensors might give a moment later."""
    axes = np.concatenate(sessions)[:ACCELEROMETER_ROWS]
    rng = np.random.default_rng(0)
    second = np.roll(axes, 3, axis=0) @ rng.normal(size=(3, 3))
    third = np.roll(axes, 7, axis=0) @ rng.normal(size=(3, 4))
    return rng.normal(np.hstack([axes, second, third]), 0.02)


def _discover_each(series: list[Floats]) -> None:
    for rows in series:
        discover(rows, threads=1)


def _loop_over_sizes(series: list[Floats]) -> None:
    from hmmlearn.hmm import GaussianHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    for rows in series:
        complete = pd.DataFrame(rows).ffill().bfill().to_numpy()  # hmmlearn takes no missing cells
        for n_states in range(2, 11):
            with suppress(ValueError):  # a fit that loses a state ends in NaN
                GaussianHMM(n_states, n_iter=30, random_state=0).fit(complete)
