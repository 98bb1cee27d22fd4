"""Analyses whose results others have printed, as calls of `fit`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statewise.api import fit
from statewise.readers.tables import read_table
from statewise.selection.results import FitResult
from statewise_studies.frame.archives import PublicData

LIKELIHOOD_TOLERANCE = 0.01
ERROR_TOLERANCE, ESTIMATE_TOLERANCE = 0.02, 0.05  # as shares of the standard error
REFIT = "an independent refit"  # of the same model, where nothing in print fits it

# Users make their own copies, so there is neither an address nor a checksum.
DATA = {
    name: PublicData(f"{name}.csv", None, None, credit)
    for name, credit in {
        "haggis": "Tracks simulated by the authors of the R package moveHMM",
        "elk": "Morales et al. 2004, as in the R package moveHMM",
        "speed": "Dutilh et al. 2011, as in the R package depmixS4",
        "earthquakes": "Zucchini & MacDonald, as in the R package astsa",
        "tinnitus": "Bacri et al. 2022",
        "fedfunds": "US quarterly series, as in the tests of statsmodels",
        "mvad": "McVicar & Anyadike-Danes 2002, as in the R package seqHMM",
        "occupancy_training": "Candanedo & Feldheim 2016",
        "occupancy_test": "Candanedo & Feldheim 2016",
    }.items()
}
Locate = Callable[[PublicData], Path]


@dataclass(frozen=True)
class Analysis:
    data: str
    model: str
    source: str
    log_likelihood: float
    read: Callable[[pd.DataFrame], Any]
    keywords: Mapping[str, Any]
    # By parameter and state: the estimate, and its standard error if one is printed.
    estimates: Mapping[tuple[str, int], tuple[float, float | None]] = field(default_factory=dict)
    n_states: int = 2

    def fitted(self, locate: Locate, seed: int = 0) -> FitResult:
        """By plain maximum likelihood, from the default starts."""
        data = self.read(pd.read_csv(locate(DATA[self.data])))
        return fit(data, self.n_states, smoothing=0, seed=seed, threads=1, **self.keywords)

    def compared(self, locate: Locate, seed: int = 0) -> list[dict[str, Any]]:
        result = self.fitted(locate, seed)
        rows = [_row("log-likelihood", self.log_likelihood, result.log_likelihood, LIKELIHOOD_TOLERANCE)]
        summary = result.summary().set_index(["parameter", "state"]) if self.estimates else pd.DataFrame()
        for (parameter, state), (estimate, error) in self.estimates.items():
            ours, title = summary.loc[parameter].loc[state], f"{parameter}, state {state}"
            rows.append(_row(title, estimate, ours["estimate"], ESTIMATE_TOLERANCE * ours["se"]))
            if error:
                rows.append(_row(f"{title}: standard error", error, ours["se"], ERROR_TOLERANCE * error))
        return [{"data": self.data, "model": self.model, "source": self.source} | row for row in rows]


def occupancy(locate: Locate) -> list[dict[str, Any]]:
    """The training file's labels are known states. The test file is decoded without its own."""
    training, test = (pd.read_csv(locate(DATA[f"occupancy_{part}"])) for part in ("training", "test"))
    model = fit(training.drop(columns="date"), known_states="Occupancy", smoothing=0, threads=1).model
    decoded = np.take(model.state_names, model.decode(test[list(model.columns)]))
    row = _row("test rows right, %", 97.7, 100 * (decoded == test["Occupancy"]).mean(), 0.05)
    return [{"data": "occupancy", "model": "Gaussian, known states", "source": REFIT} | row]


def _row(quantity: str, reference: float, ours: float, tolerance: float) -> dict[str, Any]:
    agrees = bool(abs(ours - reference) <= tolerance)
    return {"quantity": quantity, "reference": reference, "ours": float(ours), "agrees": agrees}


def _tracks(frame: pd.DataFrame) -> Any:
    return read_table(frame, sequence="ID", columns=["step", "angle"])


def _three_series(frame: pd.DataFrame) -> Any:
    """In depmixS4 a row's covariates govern the step out of it, and here the step into it."""
    frame = frame.assign(previous_Pacc=frame.groupby("series")["Pacc"].shift())
    return read_table(frame, sequence="series", columns=["rt", "corr"])


def _one_series(*columns: str) -> Callable[[pd.DataFrame], Any]:
    return lambda frame: read_table(frame.assign(previous_Pacc=frame["Pacc"].shift()), columns=list(columns))


def _column(name: str, first_row: int = 0) -> Callable[[pd.DataFrame], Any]:
    return lambda frame: read_table(frame.iloc[first_row:], columns=[name])


def _by_state(parameter: str, *values: float | tuple[float, float]) -> dict[tuple[str, int], Any]:
    return {(parameter, s): value if isinstance(value, tuple) else (value, None) for s, value in enumerate(values)}


_MOVEMENT = {"emission": {"step": "gamma", "angle": "von-mises"}}
_PAY_OFF = {"transitions_on": ["previous_Pacc"]}
_COUNTS = {"emission": "poisson", "start": "stationary"}
_SWITCHING = {"shared": ["sd"], "start": "stationary"}
_STATA = "Stata's manual, through statsmodels"

# fmt: off
ANALYSES = {
    "haggis": Analysis(
        "haggis", "gamma step, von Mises angle", "moveHMM's example", -3462.487, _tracks, _MOVEMENT,
        _by_state("step mean", 0.99778, 5.00998) | _by_state("step sd", 0.49515, 3.04471)
        | _by_state("angle mean", -3.10985, -0.30827) | _by_state("angle concentration", 1.03583, 8.76824),
    ),
    "elk": Analysis("elk", "the same, with a mass at zero", REFIT, -1895.669, _tracks, _MOVEMENT),
    "elk-water": Analysis(
        "elk", "transitions on distance to water", REFIT, -1887.446, _tracks,
        _MOVEMENT | {"transitions_on": ["dist_water_z"]},
        {
            ("transition to 1 on dist_water_z", 0): (-0.366, 0.256),
            ("transition to 0 on dist_water_z", 1): (1.059, 0.462),
        },
    ),
    "speed": Analysis("speed", "Gaussian rt, categorical corr", REFIT, -296.1078, _three_series, {}),
    "speed-previous": Analysis(
        "speed", "transitions on the previous Pacc", "depmixS4", -248.9722, _three_series, _PAY_OFF,
        {
            ("transition to 1 on previous_Pacc", 0): (9.134, 2.624),
            ("transition to 0 on previous_Pacc", 1): (-15.804, 3.154),
        },
    ),
    "speed-same": Analysis(
        "speed", "transitions on the same row's Pacc", REFIT, -247.892, _three_series, {"transitions_on": ["Pacc"]}
    ),
    "rt": Analysis("speed", "one series, rt alone", "depmixS4's vignette", -88.7306, _one_series("rt"), {}),
    "rt-previous": Analysis(
        "speed", "one series, rt on the previous Pacc", "depmixS4's vignette", -44.1995, _one_series("rt"), _PAY_OFF
    ),
    "rt-corr": Analysis(
        "speed", "one series, with corr too", "depmixS4's vignette", -255.5337, _one_series("rt", "corr"), _PAY_OFF
    ),
    "earthquakes": Analysis(
        "earthquakes", "3 Poisson states, stationary", "Zucchini, MacDonald & Langrock", -329.4603, _column("count"),
        _COUNTS, _by_state("count rate", 13.14573, 19.72101, 29.71437), n_states=3,
    ),
    "tinnitus": Analysis(
        "tinnitus", "Poisson, stationary", "Bacri et al.", -168.5361, _column("arousal"), _COUNTS,
        _by_state("arousal rate", (1.636411, 0.277583), (5.533096, 0.318761))
        | {("transition to 1", 0): (0.050198, 0.043747), ("transition to 0", 1): (0.025922, 0.020887)},
    ),
    "fedfunds": Analysis(
        "fedfunds", "switching mean, shared sd, stationary", _STATA, -508.63592, _column("fedfunds"), _SWITCHING,
        _by_state("fedfunds mean", (3.70877, 0.1767), (9.556793, 0.3000)) | _by_state("fedfunds sd", 2.107562),
    ),
    "fedfunds-lag": Analysis(
        "fedfunds", "the same, with lag 1", _STATA, -264.71069, _column("fedfunds"), _SWITCHING | {"lag": 1}
    ),
    "fedfunds-taylor": Analysis(
        "fedfunds", "the same, also on ogap and inf", _STATA, -229.25614, _column("fedfunds", first_row=3),
        _SWITCHING | {"lag": 1, "means_on": ["ogap", "inf"]},
        _by_state("fedfunds on ogap", (0.1355, 0.0294), (0.0343, 0.0240)),
    ),
    "mvad": Analysis(
        "mvad", "5 categorical states", "seqHMM's stored fit", -16250.03,
        lambda frame: read_table(frame, sequence="id", columns=["activity"]), {}, n_states=5,
    ),
}
# fmt: on
