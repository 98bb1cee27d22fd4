"""Models with covariates beside depmixS4 and statsmodels, and in continuous time beside msm.

Each tool goes from one start of its own to its own rule of convergence, and they must reach the same log-likelihood.
Only the fits in continuous time work out intervals.
"""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from functools import partial
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.special import expit

from statewise.api import fit
from statewise_studies.benchmark.comparing import OURS, Row, TimedCall, compared, left_out
from statewise_studies.published.analyses import GRADES, transplants

LENGTHS = (500, 5000)  # a typical published series, and a longer one

# It prints the seconds of its fastest fit and the log-likelihood. Here a row's covariate governs the step out of it.
_DEPMIX = """
suppressMessages(library(depmixS4))
rows <- read.csv(file("stdin"))
rows$x <- c(rows$x[-1], 0)
times <- c()
while (sum(times) < 1.5) {
    set.seed(1)
    spent <- system.time(capture.output(
        fitted <- fit(depmix(y ~ 1, data = rows, nstates = 2, transition = ~x), verbose = FALSE)))
    times <- c(times, spent[["user.self"]] + spent[["sys.self"]])
}
cat(sprintf("%.10g", c(min(times), logLik(fitted))))
"""
_MSM = """
suppressMessages(library(msm))
rates <- rbind(c(0, 0.148, 0, 0.0171), c(0, 0, 0.202, 0.081), c(0, 0, 0, 0.126), 0)
misread <- rbind(c(0, 0.1, 0, 0), c(0.1, 0, 0.1, 0), c(0, 0.1, 0, 0), 0)
spent <- system.time(fitted <- msm(
    state ~ years, PTNUM, cav, qmatrix = rates, ematrix = misread, deathexact = 4, obstrue = firstobs))
cat(sprintf("%.10g", c(spent[["user.self"]] + spent[["sys.self"]], logLik(fitted))))
"""


def continuous_time() -> list[Row]:
    """The time of a fit to the heart transplants that come with msm, from the start values of its manual."""
    section = "continuous time"
    case = "cav (public data), with intervals"
    if not _has_r_package("msm"):
        return [left_out(section, case, "msm", "Rscript or the package is not installed")]
    data = transplants(pd.read_csv(StringIO(_rscript("write.csv(msm::cav)").stdout)))

    def with_intervals() -> float:
        result = fit(data, 4, smoothing=0, threads=1, **cast(Any, GRADES))
        result.summary()
        return result.log_likelihood

    return compared(section, case, {OURS: TimedCall(with_intervals, float), "msm": _in_r(_MSM)}, data.n_rows)


def covariate_transitions() -> list[Row]:
    section = "covariate transitions"
    if not _has_r_package("depmixS4"):
        return [left_out(section, "all", "depmixS4", "Rscript or the package is not installed")]
    rows = []
    for length in LENGTHS:
        frame = driven_switching(length)
        runs = {OURS: _ours(frame, transitions_on=["x"]), "depmixS4": _in_r(_DEPMIX, frame.to_csv(index=False))}
        rows += compared(section, f"{length:,} rows", runs, length)
    return rows


def regression() -> list[Row]:
    if not find_spec("statsmodels"):
        return [left_out("regression", "all", "statsmodels", "it is not installed")]
    rows = []
    for length in LENGTHS:
        frame = switching_regression(length)
        runs = {OURS: _ours(frame, means_on=["a", "b"], start="stationary"), "statsmodels": _by_statsmodels(frame)}
        rows += compared("regression", f"{length:,} rows", runs, length)
    return rows


def coloured_noise() -> list[Row]:
    """Hamilton's model of US output, whose series comes with statsmodels."""
    section = "autoregressive noise"
    case = "Hamilton's GNP (public data)"
    if not find_spec("statsmodels"):
        return [left_out(section, case, "statsmodels", "it is not installed")]
    from statsmodels.tsa.regime_switching.markov_autoregression import MarkovAutoregression
    from statsmodels.tsa.regime_switching.tests.test_markov_autoregression import rgnp

    peer = partial(MarkovAutoregression, np.array(rgnp), 2, order=4, switching_ar=False)
    runs = {
        OURS: _ours(pd.DataFrame({"rgnp": rgnp}), noise_lag=4, shared=["sd"], start="stationary"),
        "statsmodels": TimedCall(lambda: peer().fit(cov_type="none"), lambda result: result.llf),
    }
    return compared(section, case, runs, len(rgnp))


def driven_switching(length: int) -> pd.DataFrame:
    """Two states, between which ``x`` drives the switches."""
    rng = np.random.default_rng(length)
    x = rng.normal(size=length)
    states = _two_states(expit(np.column_stack([-2 + x, -2 - x])), rng)
    return pd.DataFrame({"y": rng.normal(2.5 * states, 1 - 0.3 * states), "x": x})


def switching_regression(length: int) -> pd.DataFrame:
    """Two states, each with its own intercept, slopes and noise."""
    rng = np.random.default_rng(length)
    a, b = rng.normal(size=(2, length))
    states = _two_states(np.tile([0.05, 0.1], (length, 1)), rng)
    y = rng.normal(np.where(states, 2 - 0.5 * a + b, a + 0.3 * b), 1 - 0.3 * states)
    return pd.DataFrame({"y": y, "a": a, "b": b})


def _two_states(leaving: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """``leaving`` is (rows, 2): the probability that the step into a row leaves each state."""
    states = [0]
    for chances in leaving[1:]:
        states.append(states[-1] ^ int(rng.random() < chances[states[-1]]))
    return np.array(states)


def _ours(frame: pd.DataFrame, **keywords: Any) -> TimedCall:
    call = partial(fit, frame, 2, restarts=1, smoothing=0, threads=1, **keywords)
    return TimedCall(call, lambda result: result.log_likelihood)


def _by_statsmodels(frame: pd.DataFrame) -> TimedCall:
    from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

    peer = partial(MarkovRegression, frame["y"].to_numpy(), 2, exog=frame[["a", "b"]].to_numpy())
    return TimedCall(lambda: peer(switching_variance=True).fit(cov_type="none"), lambda result: result.llf)


def _has_r_package(name: str) -> bool:
    return bool(shutil.which("Rscript")) and not _rscript(f"library({name})").returncode


def _in_r(program: str, given: str = "") -> TimedCall:
    """A call of an R program, which prints its seconds and its log-likelihood."""

    def run() -> list[float]:
        done = _rscript(program, given)
        if done.returncode:
            raise RuntimeError(f"R failed: {done.stderr}")
        return [float(word) for word in done.stdout.split()]

    return TimedCall(run, lambda printed: printed[1], lambda printed: printed[0])


def _rscript(program: str, given: str = "") -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "program.R")
        script.write_text(program, encoding="utf-8")
        return subprocess.run(["Rscript", script], input=given, capture_output=True, text=True)
