"""The page of `select` and `discover`: the answer first, and then the evidence."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from statewise.data.sequences import Sequences
from statewise.data.timing import Phase
from statewise.inference.applied import Applied
from statewise.model import description
from statewise.reporting import episode_tables, model_tables
from statewise.reporting.answer import answer_values
from statewise.reporting.answers import answers, crowding
from statewise.reporting.charts import effects
from statewise.reporting.charts.densities import density_chart
from statewise.reporting.charts.in_page import inline, stacked
from statewise.reporting.charts.stretches import typical_stretches
from statewise.reporting.charts.timeline import MOST_POINTS_DRAWN, Timeline
from statewise.reporting.commands import TypedCommand
from statewise.reporting.decoded import Decoded
from statewise.reporting.evidence import evidence
from statewise.reporting.fit_check import Check, advice
from statewise.reporting.levels import has_levels
from statewise.reporting.outlook import has_outlook, outlook_values
from statewise.reporting.page import Cell, html_table, render
from statewise.reporting.parameter_cells import ParameterCells
from statewise.reporting.transition_report import MOST_COVARIATES_DRAWN, transition_values
from statewise.reporting.zooming import packed_rows
from statewise.selection.criteria import SEPARATION
from statewise.tasks.findings import Findings
from statewise.tasks.selecting import ALTERNATIVES_FILE, RIVAL_FILE, RUNNER_UP_FILE

_MOST_COLUMNS_DRAWN = 6
_MOST_CHECKS_DRAWN = 2
_CHECK_WORK = 1.5e8  # steps of the filter: about a second
_STEPS_PER_CDF = 20  # the work of one cumulative probability, in steps of the filter
_FILES = {
    "states.csv": "each row with its state",
    "segments.csv": "every episode",
    "parameters.csv": "every parameter, with any standard error and interval",
    "selection.csv": "the scores of every count that was weighed",
    "steps.csv": "every explanation tried",
    "ladder.csv": "the held-out likelihood of each number of states",
    ALTERNATIVES_FILE: "the other answers, and how each differs",
    "model.json": "the model, for statewise decode, score, forecast and sample",
    RUNNER_UP_FILE: "the runner-up's model",
    RIVAL_FILE: "the model of the rival explanation",
}


def selection_section(
    findings: Findings,
    applied: Applied,
    data: Sequences,
    level: int = 2,
    files: Collection[str] = (),
    typed: TypedCommand | None = None,
) -> Markup:
    """The page's part on a model and its choice.

    ``data`` is the table as it was read, and ``level`` is that of the headings. ``files`` lie beside the page, which
    links to them. With the command that the user ``typed``, the page offers commands to copy.
    """
    decoded = Decoded(findings.model, applied, findings.draws, findings.noun)
    estimates = ParameterCells(findings.parameters)
    selection = findings.choice
    columns = range(min(len(decoded.data.columns), _MOST_COLUMNS_DRAWN))
    hidden = findings.model.emission.hidden
    return render(
        "selection.html",
        level=level,
        noun=findings.noun,
        model=findings.model,
        data=decoded.data,
        hidden=hidden,
        selection=selection,
        answer=answer_values(findings, decoded),
        states=model_tables.states_tables(decoded, estimates),
        has_levels=has_levels(decoded),
        has_cycle=any(isinstance(factor, Phase) for factor in findings.model.schema.roles.means_on),
        outlook=outlook_values(decoded) if has_outlook(decoded) else None,
        has_intervals=findings.parameters["lower"].notna().any(),
        stretches=[[inline(chart, height=90, size="small") for chart in row] for row in typical_stretches(decoded)],
        timeline=_timeline(decoded, columns),
        densities=_densities(decoded, columns) if hidden else [],
        structure=description.structure(findings.model),
        has_slopes=model_tables.has_slopes(findings.model),
        slopes=model_tables.slopes_in_words(findings.model),
        responses=_responses(decoded),
        has_bands=bool(findings.draws),
        steps=transition_values(decoded, estimates) if findings.model.n_states > 1 else None,
        choice=evidence(selection, files, findings.noun) if selection and hidden else None,
        by_separation=selection is not None and selection.criterion == SEPARATION,
        untold=typed.untold if typed else set(),
        answers=answers(findings, decoded, data, files, typed),
        crowded=crowding(decoded),
        written=files,
        fit=_fit_check(decoded),
        files={name: content for name, content in _FILES.items() if name in files},
    )


def _densities(decoded: Decoded, columns: range) -> list[Markup]:
    charts = [density_chart(decoded, column) for column in columns]
    return [inline(chart, height=250 if chart.square else 190) for chart in charts]


def _responses(decoded: Decoded) -> list[Markup]:
    """Charts of how each state's mean follows the covariates."""
    if not decoded.model.is_plain or decoded.model.chain.context_emissions:
        return []
    factors = decoded.model.schema.roles.means_on[:MOST_COVARIATES_DRAWN]
    return [inline(chart) for factor in factors for chart in effects.responses(decoded, factor)]


def _timeline(decoded: Decoded, columns: range) -> dict[str, Any]:
    """The page's values for the timeline of these columns, and for the lists of episodes below it."""
    whole = Timeline(decoded)
    aligned = whole.aligned()
    episodes = decoded.episodes
    drawn = columns if decoded.model.emission.hidden else ()
    changes = episode_tables.main_changes(decoded)
    listed = episodes.take(episode_tables.listed_episodes(decoded))
    return {
        "whole": _panels(whole, drawn),
        "packed": packed_rows(decoded, whole.x, drawn, np.concatenate([changes, listed.firsts, listed.lasts])),
        "example": whole.example(listed.firsts[-1]),
        "aligned": inline(aligned, height=300, size="full") if aligned else None,
        "banded": whole.banded,
        "thinned": decoded.data.n_rows > MOST_POINTS_DRAWN and decoded.model.emission.hidden,
        "columns": len(columns),
        "count": len(episodes.firsts),
        "changes": episode_tables.changes_table(decoded, changes) if len(changes) else None,
        "episodes": episode_tables.episodes_tables(decoded) if decoded.model.n_states > 1 else None,
    }


def _panels(timeline: Timeline, columns: Collection[int]) -> Markup:
    column_pixels = 150 if len(columns) == 1 else 100
    heights = [timeline.strip_pixels] + [column_pixels] * len(columns)
    return stacked([timeline.states(), *map(timeline.column, columns)], heights)


def _fit_check(decoded: Decoded) -> dict[str, Any] | None:
    """The page's values on the check of fit, over as many of the first rows as can be checked quickly."""
    chain = decoded.applied.chain
    emission = decoded.applied.emission
    work_per_row = chain.table.size + _STEPS_PER_CDF * len(emission) * emission.n_columns
    checked = decoded.beginning(int(float(f"{_CHECK_WORK / work_per_row:.2g}")))  # a round number of rows
    checks = [check for check in checked.checks if check.count > 1]
    if not checks:
        return None
    worst = sorted(checks, key=lambda check: -check.misfit)[:_MOST_CHECKS_DRAWN]
    return {
        "rows": checked.data.n_rows,
        "charts": [
            inline(chart, height=150) for check in worst for chart in (check.qq_chart(), check.autocorrelation_chart())
        ],
        "drawn": len(worst),
        "table": html_table(pd.DataFrame(map(_check_row, checks))),
        "misfits": [check.column for check in checks if check.findings],
        "advice": advice(checks, decoded.model),
        "lenient": any(check.is_lenient for check in checks),
    }


def _check_row(check: Check) -> dict[str, str | Cell]:
    lags, values, _, limits = check.correlations
    correlation = Cell("")
    if len(lags):
        worst = check.correlations.excess.argmax()
        correlation = Cell(f"{values[worst]:z.2f} at lag {lags[worst]}", f"allowed: ±{limits[worst]:.2f}")
    return {
        "column": check.column,
        "finding": "; ".join(check.findings) or "inside both bands",
        "worst autocorrelation": correlation,
        "mean": f"{check.mean:z.2f}",
        "sd": f"{check.spread:.2f}",
    }
