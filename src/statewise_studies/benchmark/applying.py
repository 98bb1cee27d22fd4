"""Using a model that is already fitted."""

from __future__ import annotations

from functools import partial

import numpy as np

from statewise.emissions.choices import Autoregressive
from statewise.inference.paths_ahead import PATHS
from statewise.model.model import Model
from statewise_studies.benchmark.comparing import OURS, Row, TimedCall, compared
from statewise_studies.benchmark.workloads import MAIN
from statewise_studies.recovery import drawn

FORECASTS = {"1 sequence, 200 steps": (1, 200), "100 sequences, 10 steps": (100, 10)}


def viterbi() -> list[Row]:
    (rows,), model = MAIN["long"].generate()
    peer = model.to_hmmlearn()
    if not np.array_equal(model.decode(rows), peer.predict(rows)):
        raise RuntimeError("statewise and hmmlearn decode different paths.")
    runs = {OURS: TimedCall(partial(model.decode, rows)), "hmmlearn": TimedCall(partial(peer.predict, rows))}
    return compared("viterbi", "long", runs, len(rows), same=False)


def forecasts() -> list[Row]:
    """Per row ahead. No peer forecasts a switching autoregression, so the yardstick is to draw as many normal numbers
    as the simulation has paths."""
    emission = Autoregressive.from_parameters([[0.0], [2.0]], [[[[0.8]]], [[[0.3]]]], [[[1.0]], [[0.25]]])
    model, rng, rows = Model([0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], emission), np.random.default_rng(0), []
    for case, (sequences, steps) in FORECASTS.items():
        runs = {
            OURS: TimedCall(partial(model.forecast, drawn(model, sequences, 50, rng), steps)),
            f"NumPy, {PATHS:,} normal draws per row": TimedCall(partial(_draw, sequences * steps, rng)),
        }
        rows += compared("autoregressive forecast", case, runs, sequences * steps, same=False)
    return rows


def _draw(rows: int, rng: np.random.Generator) -> None:
    for _ in range(rows):
        rng.standard_normal(PATHS)
