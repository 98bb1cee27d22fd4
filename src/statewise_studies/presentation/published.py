"""Our fits beside other people's, and the coverage of intervals."""

from __future__ import annotations

import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.presentation.exhibits import Row, Table, number, text
from statewise_studies.presentation.section import Section


def values(results: Results) -> pd.DataFrame:
    return results.read("values")


def likelihoods(results: Results) -> pd.DataFrame:
    """The main result of each analysis, which is its first row."""
    return values(results).drop_duplicates(["data", "model"])


def coverage_by_parameter(results: Results) -> pd.DataFrame:
    groups = results.read("intervals").groupby(["design", "parameter", "state"], sort=False)["covered"]
    return groups.agg(simulations="size", coverage="mean").reset_index()


def coverage(results: Results) -> pd.DataFrame:
    """A row per design: the mean, lowest and highest coverage of its parameters."""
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


SECTIONS = (
    Section(
        name="published",
        title="Published analyses",
        intro="Models from ecology, psychology and economics, fitted to public data by plain maximum likelihood from "
        "the default starts. The reference is another package's result or, where it says so, an independent refit.",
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
    Section(
        name="coverage",
        title="Coverage of the intervals",
        intro="Each simulation generates 1,000 rows from a known model of two states, fits that model with the "
        "defaults, and asks whether each 95% interval from the observed information holds the true value.",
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
