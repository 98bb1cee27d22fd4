"""Whether estimates and intervals can be trusted: other people's results, and coverage on generated data."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from statewise_studies.frame.case import Case, Results
from statewise_studies.frame.exhibits import Row, Table, number, text
from statewise_studies.frame.keys import COUNT
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Study
from statewise_studies.frame.units import Tables, Unit, tagged
from statewise_studies.published.analyses import ANALYSES, DATA, Locate, occupancy
from statewise_studies.published.coverage import DESIGNS, trial


def analysis_units(case: Case) -> list[Unit]:
    return [partial(_compare, case, compare) for compare in (*(a.compared for a in ANALYSES.values()), occupancy)]


def _compare(case: Case, compare: Callable[[Locate], list[dict[str, Any]]]) -> Tables:
    return {"values": compare(case.file)}


def values(results: Results) -> pd.DataFrame:
    return results.read("values")


def likelihoods(results: Results) -> pd.DataFrame:
    """Each analysis has its main result first."""
    return values(results).drop_duplicates(["data", "model"])


def coverage_units(case: Case) -> list[Unit]:
    indices = range(case.settings["simulations"])
    return [partial(_simulate, case.settings["seed"], name, index) for name in DESIGNS for index in indices]


def _simulate(seed: str, name: str, index: int) -> Tables:
    return {"intervals": tagged(trial(name, derive_seed(seed, name, index)), simulation=index)}


def coverage_by_parameter(results: Results) -> pd.DataFrame:
    groups = results.read("intervals").groupby(["design", "parameter", "state"], sort=False)["covered"]
    return groups.agg(simulations="size", coverage="mean").reset_index()


def coverage(results: Results) -> pd.DataFrame:
    groups = coverage_by_parameter(results).groupby(["design", "simulations"], sort=False)["coverage"]
    return groups.agg(parameters="size", coverage="mean", lowest="min", highest="max").reset_index()


def _agreement(row: Row) -> str:
    return "yes" if row["agrees"] else "no"


_COMPARED = [
    text("Data", "data"),
    text("Model", "model"),
    text("Quantity", "quantity"),
    number("Reference", "reference", ".4f"),
    number("Ours", "ours", ".4f"),
    text("Agrees", "agrees", _agreement),
]
_COVERED = [number("Simulations", "simulations", ".0f"), number("Coverage", "coverage", ".1%")]

STUDIES = (
    Study(
        name="published",
        title="Published analyses",
        intro="Models from ecology, psychology and economics, fitted to public data by plain maximum likelihood from "
        "the default starts. The reference is another package's result or, where it says so, an independent refit.",
        target="extended",
        needs=tuple(DATA.values()),
        units=analysis_units,
        files=["values.csv"],
        exhibits=[
            Table(
                "published",
                "Our fits beside the reference values",
                "A log-likelihood agrees if it is within 0.01.",
                likelihoods,
                [*_COMPARED, text("Reference from", "source")],
            ),
            Table(
                "published_estimates",
                "With the estimates and standard errors",
                "An estimate agrees if it is within a twentieth of its standard error, and a standard error if it is "
                "within 2%.",
                values,
                _COMPARED,
                folded=True,
            ),
        ],
    ),
    Study(
        name="coverage",
        title="Coverage of the intervals",
        intro="Each simulation generates 1,000 rows from a known model of two states, fits that model with the "
        "defaults, and asks whether each 95% interval from the observed information holds the true value.",
        target="extended",
        keys={"simulations": COUNT},
        units=coverage_units,
        files=["intervals.csv"],
        exhibits=[
            Table(
                "coverage",
                "How often 95% intervals cover the truth (generated data)",
                "Coverage is the mean over a design's parameters. The extremes are those of single parameters.",
                coverage,
                [
                    text("Design", "design"),
                    number("Parameters", "parameters", ".0f"),
                    *_COVERED,
                    number("Lowest", "lowest", ".1%"),
                    number("Highest", "highest", ".1%"),
                ],
            ),
            Table(
                "coverage_by_parameter",
                "Coverage of each parameter (generated data)",
                "With 500 simulations, chance alone moves a coverage by about 1 point.",
                coverage_by_parameter,
                [text("Design", "design"), text("Parameter", "parameter"), number("State", "state", ".0f"), *_COVERED],
                folded=True,
            ),
        ],
    ),
)
