"""Using a model that is already fitted."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from statewise.emissions.choices import Autoregressive, Gaussian
from statewise.emissions.distributions.gamma import Gamma
from statewise.inference.paths_ahead import PATHS
from statewise.model.model import Model
from statewise_studies.benchmark.comparing import OURS, Row, TimedCall, compared
from statewise_studies.benchmark.workloads import MAIN
from statewise_studies.recovery import drawn

FORECASTS = {"1 sequence, 200 steps": (1, 200), "100 sequences, 10 steps": (100, 10)}
START = [0.5, 0.5]
TRANSITION_MATRIX = [[0.95, 0.05], [0.1, 0.9]]
LAGGED = Autoregressive.from_parameters([[0.0], [2.0]], [[[[0.8]]], [[[0.3]]]], [[[1.0]], [[0.25]]])
CAUSAL_ROWS = 200_000


def viterbi() -> list[Row]:
    """The time of decoding one long sequence, beside hmmlearn."""
    (rows,), model = MAIN["long"].generate()
    peer = model.to_hmmlearn()
    if not np.array_equal(model.decode(rows), peer.predict(rows)):
        raise RuntimeError("statewise and hmmlearn decode different paths.")
    runs = {OURS: TimedCall(partial(model.decode, rows)), "hmmlearn": TimedCall(partial(peer.predict, rows))}
    return compared("viterbi", "long", runs, len(rows), same=False)


def forecasts() -> list[Row]:
    """The time of forecasts with a lag, per row ahead.

    No peer forecasts a switching autoregression, so the yardstick is to draw as many normal numbers as a simulation
    of the same precision would need.
    """
    model = Model(START, TRANSITION_MATRIX, LAGGED)
    rng = np.random.default_rng(0)
    rows = []
    for case, (sequences, steps) in FORECASTS.items():
        runs = {
            OURS: TimedCall(partial(model.forecast, drawn(model, sequences, 50, rng), steps)),
            f"NumPy, {PATHS:,} normal draws per row": TimedCall(partial(_draw, sequences * steps, rng)),
        }
        rows += compared("autoregressive forecast", case, runs, sequences * steps, same=False)
    return rows


def lagged_forecasts() -> list[Row]:
    """The time of forecasting many sequences with a lag, beside that without one."""
    emissions: dict[str, Any] = {"no lag": Gaussian([[0.0], [2.0]], [[1.0], [0.25]]), "lag 1": LAGGED}
    data = drawn(Model(START, TRANSITION_MATRIX, LAGGED), 300, 50, np.random.default_rng(0))
    runs = {
        f"{OURS}, {n}": TimedCall(partial(Model(START, TRANSITION_MATRIX, own).forecast, data, 10))
        for n, own in emissions.items()
    }
    return compared("forecast", "300 sequences, 10 steps", runs, 3000, same=False)


def causal_output() -> list[Row]:
    """Predictions with intervals, and updates row by row, beside the filter alone."""
    model = Model(START, TRANSITION_MATRIX, Gamma(mean=[1, 6], sd=[1.2, 2]))
    rows = model.sample(CAUSAL_ROWS)["x"].to_numpy()
    runs = {f"{OURS}, {call.__name__}": TimedCall(partial(call, rows)) for call in (model.filter, model.one_step)}
    update = Model(START, TRANSITION_MATRIX, Gaussian([[1.0], [6.0]], [[1.0], [4.0]])).online().update
    some = rows[:2000].tolist()
    online = {OURS: TimedCall(lambda: [*map(update, some)])}
    return [
        *compared("causal output", "a gamma column", runs, len(rows), same=False),
        *compared("causal output", "online, a Gaussian column", online, len(some), same=False),
    ]


def _draw(rows: int, rng: np.random.Generator) -> None:
    for _ in range(rows):
        rng.standard_normal(PATHS)
