"""Analyses whose results others have printed, as calls of `fit`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statewise.api import fit
from statewise.emissions.categorical import Categorical
from statewise.model.model import Model
from statewise.readers.tables import read_table
from statewise.selection.results import FitResult
from statewise.transitions.continuous import Rates
from statewise_studies.frame.archives import PublicData

LIKELIHOOD_TOLERANCE = 0.01
ERROR_TOLERANCE = 0.02  # as a share of the standard error
ESTIMATE_TOLERANCE = 0.05  # likewise
REFIT = "an independent refit"  # of the same model, where nothing in print fits it

# Users make their own copies, so there is neither an address nor a checksum.
DATA = {
    name: PublicData(f"{name}.csv", url=None, sha256=None, credit=credit)
    for name, credit in {
        "haggis": "Tracks simulated by the authors of the R package moveHMM",
        "elk": "Morales et al. 2004, as in the R package moveHMM",
        "speed": "Dutilh et al. 2011, as in the R package depmixS4",
        "earthquakes": "Zucchini & MacDonald, as in the R package astsa",
        "tinnitus": "Bacri et al. 2022",
        "fedfunds": "US quarterly series, as in the tests of statsmodels",
        "hamilton_gnp": "Hamilton 1989, as in the tests of statsmodels",
        "mvad": "McVicar & Anyadike-Danes 2002, as in the R package seqHMM",
        "cav": "Sharples et al. 2003, as in the R package msm",
        "fev": "Jackson & Sharples 2002, as in the R package msm",
        "psid": "Panel Study of Income Dynamics, as in the R package LMest",
        "mouse_choices": "Bolkan, Stone et al. 2022",
        "occupancy_training": "Candanedo & Feldheim 2016",
        "occupancy_test": "Candanedo & Feldheim 2016",
    }.items()
}
Locate = Callable[[PublicData], Path]  # finds the local copy of a data set


@dataclass(frozen=True)
class Analysis:
    """A model of public data, with the results that somebody else has for it."""

    data: str  # a key of DATA
    model: str  # in words
    source: str  # of the reference values
    log_likelihood: float
    read: Callable[[pd.DataFrame], Any]
    keywords: Mapping[str, Any]  # of `fit`
    # By parameter and state: the estimate, and its standard error if one is printed.
    estimates: Mapping[tuple[str, Any], tuple[float, float | None]] = field(default_factory=dict)
    n_states: int = 2
    intervals: Mapping[tuple[str, Any], tuple[float, float]] = field(default_factory=dict)
    after: float | None = None  # the span of time over which `summary` gives transition probabilities

    def fitted(self, locate: Locate, seed: int = 0) -> FitResult:
        """Our fit, by plain maximum likelihood. It has the default starts unless the keywords give a model."""
        data = self.read(pd.read_csv(locate(DATA[self.data])))
        return fit(data, self.n_states, smoothing=0, seed=seed, threads=1, **self.keywords)

    def compared(self, locate: Locate, seed: int = 0) -> list[dict[str, Any]]:
        """A row for each reference value, with ours beside it."""
        result = self.fitted(locate, seed)
        rows = [_compared("log-likelihood", self.log_likelihood, result.log_likelihood, LIKELIHOOD_TOLERANCE)]
        summary = pd.DataFrame()
        if self.estimates:
            summary = result.summary(after=self.after).set_index(["parameter", "state"])
        for (parameter, state), (estimate, error) in self.estimates.items():
            ours = summary.loc[parameter].loc[state]
            title = f"{parameter}, state {state}"
            rows.append(_compared(title, estimate, ours["estimate"], ESTIMATE_TOLERANCE * ours["se"]))
            if error:
                rows.append(_compared(f"{title}: standard error", error, ours["se"], ERROR_TOLERANCE * error))
        for (parameter, state), ends in self.intervals.items():
            for end, value in zip(("lower", "upper"), ends, strict=True):
                ours = summary.loc[parameter].loc[state, end]
                rows.append(
                    _compared(f"{parameter}, state {state}: {end} end", value, ours, ERROR_TOLERANCE * abs(value))
                )
        return [{"data": self.data, "model": self.model, "source": self.source} | row for row in rows]


def occupancy(locate: Locate) -> list[dict[str, Any]]:
    """A comparison row for the share of a test file that is decoded right, after training on known states."""
    training, test = (pd.read_csv(locate(DATA[f"occupancy_{part}"])) for part in ("training", "test"))
    model = fit(training.drop(columns="date"), known_states="Occupancy", smoothing=0, threads=1).model
    decoded = np.take(model.state_names, model.decode(test[list(model.columns)]))
    row = _compared(
        "test rows right, %", reference=97.7, ours=100 * (decoded == test["Occupancy"]).mean(), tolerance=0.05
    )
    return [{"data": "occupancy", "model": "Gaussian, known states", "source": REFIT} | row]


def _compared(quantity: str, reference: float, ours: float, tolerance: float) -> dict[str, Any]:
    """A table row with a reference value, ours, and whether they agree within the tolerance."""
    agrees = bool(abs(ours - reference) <= tolerance)
    return {"quantity": quantity, "reference": reference, "ours": float(ours), "agrees": agrees}


def _tracks(frame: pd.DataFrame) -> Any:
    """The step lengths and turning angles of each animal's track."""
    return read_table(frame, sequence="ID", columns=["step", "angle"])


def _three_series(frame: pd.DataFrame) -> Any:
    """The speed data with the previous row's Pacc, which is the pay-off for accuracy.

    In depmixS4 a row's covariates govern the step out of it, and here the step into it.
    """
    frame = frame.assign(previous_Pacc=frame.groupby("series")["Pacc"].shift())
    return read_table(frame, sequence="series", columns=["rt", "corr"])


def _one_series(*columns: str) -> Callable[[pd.DataFrame], Any]:
    """A reader of these columns of the speed data, as one sequence."""
    return lambda frame: read_table(frame.assign(previous_Pacc=frame["Pacc"].shift()), columns=list(columns))


def _column(name: str, first_row: int = 0) -> Callable[[pd.DataFrame], Any]:
    """A reader of one column."""
    return lambda frame: read_table(frame.iloc[first_row:], columns=[name])


def _by_state(parameter: str, *values: float | tuple[float, float]) -> dict[tuple[str, int], Any]:
    """A parameter's entries of `Analysis.estimates`, from each state's estimate or its estimate and error."""
    return {(parameter, s): value if isinstance(value, tuple) else (value, None) for s, value in enumerate(values)}


def transplants(frame: pd.DataFrame) -> Any:
    """The grades of heart transplants. Everybody is known to start in the first, so that visit's is left out."""
    return read_table(
        frame.assign(grade=frame["state"].mask(frame["firstobs"] == 1)),
        sequence="PTNUM",
        time="years",
        columns=["grade"],
    )


def _lungs(frame: pd.DataFrame) -> Any:
    """The lung function of transplant patients, in which 999 marks a death."""
    dead = frame["fev"] == 999
    first = ~frame["ptnum"].duplicated()
    frame = frame.assign(fev=frame["fev"].mask(dead), state=np.select([dead, first], ["dead", "clear"], ""))
    return read_table(frame.replace({"state": {"": None}}), sequence="ptnum", time="days", columns=["fev"])


def _psid_panel(frame: pd.DataFrame) -> Any:
    """Each woman's fertility and employment over time."""
    return read_table(frame, sequence="id", time="time", columns=["Y1Fertility", "Y2Employment"])


def _mouse_choices(frame: pd.DataFrame) -> Any:
    """The choices of mice, with one sequence for each session of each mouse."""
    return read_table(frame, sequence=["mouse", "session"], columns=["choice"])


# The keywords of `fit` for the transplant data. State 3 is death, whose time is known exactly.
GRADES = {
    "initial": Model(
        [1, 0, 0, 0],
        Rates([[0, 0.148, 0, 0.0171], [0, 0, 0.202, 0.081], [0, 0, 0, 0.126], [0, 0, 0, 0]]),
        Categorical([[0.9, 0.1, 0, 0], [0.1, 0.8, 0.1, 0], [0, 0.1, 0.9, 0], [0, 0, 0, 1]], symbols=[1, 2, 3, 4]),
    ),
    "exact_entry": [3],
}
_PSID_COVARIATES = [
    "X1Race",
    "X2Age",
    "X3Age2",
    "X4Education",
    "X5Child1_2",
    "X6Child3_5",
    "X7Child6_13",
    "X8Child14",
    "X9Income",
]
_MICE_KEYWORDS = {
    "emission": "categorical",
    "means_on": ["cues", "laser", *(f"prev{n}" for n in range(1, 7)), "prevrew"],
}
_MOVEMENT_KEYWORDS = {"emission": {"step": "gamma", "angle": "von-mises"}}
_PAY_OFF_KEYWORDS = {"transitions_on": ["previous_Pacc"]}
_POISSON_KEYWORDS = {"emission": "poisson", "start": "stationary"}
_SWITCHING_KEYWORDS = {"shared": ["sd"], "start": "stationary"}
_STATA = "Stata's manual, through statsmodels"

ANALYSES = {
    "haggis": Analysis(
        data="haggis",
        model="gamma step, von Mises angle",
        source="moveHMM's example",
        log_likelihood=-3462.487,
        read=_tracks,
        keywords=_MOVEMENT_KEYWORDS,
        estimates=_by_state("step mean", 0.99778, 5.00998)
        | _by_state("step sd", 0.49515, 3.04471)
        | _by_state("angle mean", -3.10985, -0.30827)
        | _by_state("angle concentration", 1.03583, 8.76824),
    ),
    "elk": Analysis(
        data="elk",
        model="the same, with a mass at zero",
        source=REFIT,
        log_likelihood=-1895.669,
        read=_tracks,
        keywords=_MOVEMENT_KEYWORDS,
    ),
    "elk-water": Analysis(
        data="elk",
        model="transitions on distance to water",
        source=REFIT,
        log_likelihood=-1887.446,
        read=_tracks,
        keywords=_MOVEMENT_KEYWORDS | {"transitions_on": ["dist_water_z"]},
        estimates={
            ("transition to 1 on dist_water_z", 0): (-0.366, 0.256),
            ("transition to 0 on dist_water_z", 1): (1.059, 0.462),
        },
    ),
    "speed": Analysis(
        data="speed",
        model="Gaussian rt, categorical corr",
        source=REFIT,
        log_likelihood=-296.1078,
        read=_three_series,
        keywords={},
    ),
    "speed-previous": Analysis(
        data="speed",
        model="transitions on the previous Pacc",
        source="depmixS4",
        log_likelihood=-248.9722,
        read=_three_series,
        keywords=_PAY_OFF_KEYWORDS,
        estimates={
            ("transition to 1 on previous_Pacc", 0): (9.134, 2.624),
            ("transition to 0 on previous_Pacc", 1): (-15.804, 3.154),
        },
    ),
    "speed-same": Analysis(
        data="speed",
        model="transitions on the same row's Pacc",
        source=REFIT,
        log_likelihood=-247.892,
        read=_three_series,
        keywords={"transitions_on": ["Pacc"]},
    ),
    "rt": Analysis(
        data="speed",
        model="one series, rt alone",
        source="depmixS4's vignette",
        log_likelihood=-88.7306,
        read=_one_series("rt"),
        keywords={},
    ),
    "rt-previous": Analysis(
        data="speed",
        model="one series, rt on the previous Pacc",
        source="depmixS4's vignette",
        log_likelihood=-44.1995,
        read=_one_series("rt"),
        keywords=_PAY_OFF_KEYWORDS,
    ),
    "rt-corr": Analysis(
        data="speed",
        model="one series, with corr too",
        source="depmixS4's vignette",
        log_likelihood=-255.5337,
        read=_one_series("rt", "corr"),
        keywords=_PAY_OFF_KEYWORDS,
    ),
    "earthquakes": Analysis(
        data="earthquakes",
        model="3 Poisson states, stationary",
        source="Zucchini, MacDonald & Langrock",
        log_likelihood=-329.4603,
        read=_column("count"),
        keywords=_POISSON_KEYWORDS,
        estimates=_by_state("count rate", 13.14573, 19.72101, 29.71437),
        n_states=3,
    ),
    "tinnitus": Analysis(
        data="tinnitus",
        model="Poisson, stationary",
        source="Bacri et al.",
        log_likelihood=-168.5361,
        read=_column("arousal"),
        keywords=_POISSON_KEYWORDS,
        estimates=_by_state("arousal rate", (1.636411, 0.277583), (5.533096, 0.318761))
        | {("transition to 1", 0): (0.050198, 0.043747), ("transition to 0", 1): (0.025922, 0.020887)},
    ),
    "fedfunds": Analysis(
        data="fedfunds",
        model="switching mean, shared sd, stationary",
        source=_STATA,
        log_likelihood=-508.63592,
        read=_column("fedfunds"),
        keywords=_SWITCHING_KEYWORDS,
        estimates=_by_state("fedfunds mean", (3.70877, 0.1767), (9.556793, 0.3000))
        | _by_state("fedfunds sd", 2.107562),
    ),
    "fedfunds-lag": Analysis(
        data="fedfunds",
        model="the same, with lag 1",
        source=_STATA,
        log_likelihood=-264.71069,
        read=_column("fedfunds"),
        keywords=_SWITCHING_KEYWORDS | {"lag": 1},
    ),
    "fedfunds-taylor": Analysis(
        data="fedfunds",
        model="the same, also on ogap and inf",
        source=_STATA,
        log_likelihood=-229.25614,
        read=_column("fedfunds", first_row=3),
        keywords=_SWITCHING_KEYWORDS | {"lag": 1, "means_on": ["ogap", "inf"]},
        estimates=_by_state("fedfunds on ogap", (0.1355, 0.0294), (0.0343, 0.0240)),
    ),
    "hamilton": Analysis(
        data="hamilton_gnp",
        model="noise with 4 lags, shared sd, stationary",
        source="Hamilton, through statsmodels",
        log_likelihood=-181.26339,
        read=_column("rgnp"),
        keywords=_SWITCHING_KEYWORDS | {"noise_lag": 4},
        estimates=_by_state("rgnp mean", (-0.3588, 0.2645), (1.1635, 0.0745))
        | _by_state("rgnp sd", 0.5914**0.5)
        | _by_state("rgnp on noise lag 1", (0.0135, 0.1200))
        | _by_state("rgnp on noise lag 2", (-0.0575, 0.1377))
        | _by_state("rgnp on noise lag 3", (-0.2470, 0.1069))
        | _by_state("rgnp on noise lag 4", (-0.2129, 0.1105))
        | {("transition to 0", 0): (0.7547, 0.0965), ("transition to 0", 1): (0.0959, 0.0377)},
    ),
    "mvad": Analysis(
        data="mvad",
        model="5 categorical states",
        source="seqHMM's stored fit",
        log_likelihood=-16250.03,
        read=lambda frame: read_table(frame, sequence="id", columns=["activity"]),
        keywords={},
        n_states=5,
    ),
    "cav": Analysis(
        data="cav",
        model="continuous time, misread grades, exact deaths",
        source="msm",
        log_likelihood=-3933.7379 / 2,
        read=transplants,
        keywords=GRADES,
        estimates=_by_state("stay mean", 7.634, 3.425, 3.251)
        | _by_state("transition to 1 rate", 0.08963)
        | _by_state("transition to 3 after 5", 0.2331),
        n_states=4,
        intervals={("transition to 1 rate", 0): (0.07576, 0.10604)},
        after=5,
    ),
    "cav-held": Analysis(
        data="cav",
        model="the same, held at its start values",
        source="msm's tests",
        log_likelihood=-4165.84712 / 2,
        read=transplants,
        keywords=GRADES | {"fixed": ["emission", "transitions"]},
        n_states=4,
    ),
    "fev": Analysis(
        data="fev",
        model="continuous time, a shared slope, exact deaths",
        source="msm",
        log_likelihood=-51597.891 / 2,
        read=_lungs,
        keywords={
            "topology": [[1, 1, 1], [0, 1, 0], [0, 1, 1]],
            "known_states": "state",
            "exact_entry": ["dead"],
            "means_on": ["acute"],
            "shared": ["acute"],
        },
        estimates={
            ("fev on acute", "clear"): (-8.792, None),
            ("fev sd", "clear"): (16.185, None),
            ("fev sd", "unnamed 2"): (17.677, None),
        },
        n_states=3,
        intervals={("fev on acute", "clear"): (-9.952, -7.632)},
    ),
    "psid": Analysis(
        data="psid",
        model="covariates of the start and the transitions",
        source="LMest's vignette",
        log_likelihood=-6782.13,
        read=_psid_panel,
        keywords={"emission": "categorical", "start_on": _PSID_COVARIATES, "transitions_on": _PSID_COVARIATES},
        estimates={("start on X4Education", 1): (-0.2170, 0.0376)},  # LMest has the states the other way round
    ),
    "mice": Analysis(
        data="mouse_choices",
        model="a logistic regression per state",
        source=REFIT,
        log_likelihood=-30401.33,
        read=_mouse_choices,
        keywords=_MICE_KEYWORDS,
    ),
    "mice-3": Analysis(
        data="mouse_choices",
        model="the same, with 3 states",
        source=REFIT,
        log_likelihood=-30053.635,
        read=_mouse_choices,
        keywords=_MICE_KEYWORDS,
        estimates=_by_state("choice = 1 on cues", 0.684, 0.361, 1.305),
        n_states=3,
    ),
}
