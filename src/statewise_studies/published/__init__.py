"""Whether estimates and intervals can be trusted: other people's results, and coverage on generated data."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from statewise_studies.frame.case import Case
from statewise_studies.frame.keys import COUNT
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Study
from statewise_studies.frame.trials import Tables, Trial, tagged
from statewise_studies.published.analyses import ANALYSES, DATA, Locate, occupancy
from statewise_studies.published.coverage import DESIGNS, trial


def analysis_trials(case: Case) -> list[Trial]:
    """A trial for each published analysis."""
    comparisons = [analysis.compared for analysis in ANALYSES.values()]
    return [partial(_compare, case, compare) for compare in (*comparisons, occupancy)]


def _compare(case: Case, compare: Callable[[Locate], list[dict[str, Any]]]) -> Tables:
    return {"values": compare(case.file)}


def coverage_trials(case: Case) -> list[Trial]:
    indices = range(case.settings["simulations"])
    return [partial(_simulate, case.settings["seed"], name, index) for name in DESIGNS for index in indices]


def _simulate(seed: str, name: str, index: int) -> Tables:
    return {"intervals": tagged(trial(name, derive_seed(seed, name, index)), simulation=index)}


STUDIES = (
    Study(
        name="published", target="extended", needs=tuple(DATA.values()), trials=analysis_trials, files=["values.csv"]
    ),
    Study(
        name="coverage", target="extended", keys={"simulations": COUNT}, trials=coverage_trials, files=["intervals.csv"]
    ),
)
