"""What the misfit suite shows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from statewise_studies.frame.case import Results
from statewise_studies.misfit.kinds import SCENARIOS
from statewise_studies.presentation.exhibits import Picture, Table, number, text
from statewise_studies.presentation.panels import panels
from statewise_studies.presentation.section import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


METHODS = {"discover": "discover", "bic": "select by BIC", "icl": "select by ICL"}
_USUAL = "over 85% in 10 of the 12 settings"


def summary(results: Results) -> pd.DataFrame:
    """A row per kind and length: how often each method is right, and how often `discover`'s verdict is clear."""
    problems = results.read("problems")
    right = {
        name: (problems[name] == problems["regimes"]).where(problems[name].notna()).astype(float) for name in METHODS
    }
    clear = problems["verdict"] == "clear"
    verdicts = {
        "clear": clear,
        "wrongly_clear": clear & (right["discover"] == 0),
        "right_if_clear": right["discover"].where(clear),
    }
    groups = problems.assign(**right, **verdicts).groupby(["kind", "rows", "regimes"], sort=False)
    table = groups[[*METHODS, *verdicts, "seconds"]].mean().assign(problems=groups.size())
    table["warned"] = groups["warned"].agg(lambda warned: warned.dropna().astype(float).mean())
    table = table.reset_index()
    return table.assign(published=list(map(_published, table["kind"], table["rows"])))


def _published(kind: str, rows: int) -> str:
    """What Dupont et al. report for this kind of problem, if it is one of theirs."""
    if (kind, rows) == ("own_means", 12_000):
        return "23 to 67%"
    return "see note" if kind in SCENARIOS else ""


def gaussian_summary(results: Results) -> pd.DataFrame:
    """One row on how far the held-out likelihood of `discover` lies above that of `select`."""
    scores = results.read("gaussian")
    gaps = scores["discover"] - scores["select"]
    row = {"problems": len(gaps), "outside_support": int(gaps.isna().sum()), "mean_difference": gaps.mean()}
    return pd.DataFrame([row | {"standard_error": gaps.sem(), "worst": gaps.min()}])


def success_figure(results: Results) -> Figure:
    table = summary(results)
    lengths = list(dict.fromkeys(table["rows"]))
    figure, axes = panels("The misfit suite (generated problems)", 1, len(lengths), (4.0, 8.0), sharey=True)
    for ax, rows in zip(axes.flat, lengths, strict=True):
        own = table[table["rows"] == rows]
        for (name, label), marker in zip(METHODS.items(), "ox+", strict=True):
            ax.plot(own[name], own["kind"].str.replace("_", " "), marker, label=label, markersize=7)
        ax.set(title=f"{rows:,} rows", xlabel="finds the true number", xlim=(-0.05, 1.05))
        ax.xaxis.set_major_formatter("{x:.0%}")
    axes[0, 0].invert_yaxis()
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=len(METHODS))
    return figure


SECTIONS = (
    Section(
        name="misfit",
        title="The misfit suite",
        intro="Each problem is generated from a known number of regimes that no Gaussian HMM describes: they are "
        "skewed, heavy-tailed or counts, have outliers or inertia, or differ between sequences. Others are "
        "levels under coloured noise, drift, spikes, an idle column, held or filled values or gradual switches, and "
        "some wander with no regimes at all. No method is told how.",
        exhibits=[
            Picture("misfit_success", "How often each method found the true number of regimes.", success_figure),
            Table(
                "misfit",
                "The misfit suite: how often the true number of regimes is found (generated problems)",
                "Six kinds are the scenarios of Dupont, Marcoux, Hussey and Auger-Méthé (2025). Their best method, "
                f"which is told the family and that there are at most four states, is right {_USUAL}. BIC and ICL "
                "choose among the Gaussian fits of select, on the first problems only. Warned is how often select "
                "noted signs of surplus states.",
                summary,
                [
                    text("Kind", "kind", lambda row: row["kind"].replace("_", " ")),
                    number("Rows", "rows", ",.0f"),
                    number("Regimes", "regimes", ".0f"),
                    *(
                        number(title, name, ".0%")
                        for name, title in zip(METHODS, ("discover", "BIC", "ICL"), strict=True)
                    ),
                    number("Clear", "clear", ".0%"),
                    number("Right if clear", "right_if_clear", ".0%"),
                    number("Warned", "warned", ".0%"),
                    text("Published", "published"),
                    number("Seconds", "seconds", ".2f"),
                ],
                folded=True,
                timed_by=["kind", "rows"],
            ),
            Table(
                "misfit_gaussian",
                "discover against select on the Gaussian problems of the recovery suite (generated)",
                "The difference is in held-out log-likelihood, in nats per row; above 0, discover predicts better. "
                "A problem is outside if a held-out value lies outside the support that discover chose.",
                gaussian_summary,
                [
                    number("Problems", "problems", ".0f"),
                    number("Outside", "outside_support", ".0f"),
                    number("Mean difference", "mean_difference", ".4f"),
                    number("Standard error", "standard_error", ".4f"),
                    number("Worst", "worst", ".4f"),
                ],
                folded=True,
            ),
        ],
    ),
)
