"""A page's part on the transitions: their chances or rates, their covariates, and the stays."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from markupsafe import Markup

from statewise.basics.durations import spoken
from statewise.basics.words import counted
from statewise.data.roles import Factor
from statewise.data.timing import Phase
from statewise.model import description
from statewise.reporting import transition_tables
from statewise.reporting.charts import effects
from statewise.reporting.charts.in_page import inline
from statewise.reporting.charts.stays import busiest_states, stays_chart
from statewise.reporting.decoded import Decoded
from statewise.reporting.mean_transitions import follows_a_cycle
from statewise.reporting.page import embed, new_figure
from statewise.reporting.parameter_cells import ParameterCells
from statewise.reporting.stay_table import has_expected_stays

MOST_COVARIATES_DRAWN = 6
_MOST_CONTEXTS_FOR_A_GRAPH = 12
_BRIEF_STAY = 1.5  # rows, on average. Briefer stays have no distribution to look at.


def transition_values(decoded: Decoded, estimates: ParameterCells) -> dict[str, Any]:
    """The page's values on the transitions: their matrix, rates or tree, their covariates, and the stays."""
    model = decoded.model
    factors = model.schema.roles.transitions_on
    found: dict[str, Any] = {
        "tree": None,
        "graph": None,
        "matrix": None,
        "rates": None,
        "setting": _setting(decoded),
        "effects": [_effects(decoded, factor) for factor in factors[:MOST_COVARIATES_DRAWN]],
        "covariates": len(factors),
        "usual": _usual_time(decoded),
        "logits": transition_tables.effects_tables(decoded, estimates),
        "has_expected_stays": has_expected_stays(decoded),
        "stays": _stays(decoded),
        "free_stays": transition_tables.free_stays_table(decoded, estimates),
    }
    if model.schema.roles.timed:
        found["rates"] = transition_tables.rates_table(decoded, estimates)
        found["unit"] = transition_tables.unit_of_rates(decoded)
    elif model.order > 1:
        found["tree"] = transition_tables.context_tree(decoded)
        found["graph"] = _context_graph(decoded) if len(model.contexts) <= _MOST_CONTEXTS_FOR_A_GRAPH else None
    elif model.n_states <= description.MOST_IN_MATRIX:
        found["matrix"] = transition_tables.transitions_table(decoded, estimates)
    else:
        found["matrix"] = _large_matrix(decoded)
    return found


def _setting(decoded: Decoded) -> str:
    """Words for the values of the covariates at which the page's transitions and stays hold."""
    if follows_a_cycle(decoded.model):
        return "as a mean over the cycle"
    return "with the covariates at their means" if decoded.model.schema.roles.transitions_on else ""


def _usual_time(decoded: Decoded) -> str:
    """The time from one row to the next, or "" if rows can only be counted."""
    roles = decoded.model.schema.roles
    if roles.timed:
        return spoken(roles.step, decoded.calendar.clock_unit)
    per_row, unit = decoded.calendar.scale
    return "" if unit == "row" else spoken(per_row, unit)


def _effects(decoded: Decoded, factor: Factor | Phase) -> list[Markup]:
    """Charts of a covariate. Long-run shares say nothing if the chain ends in one state, or if the covariate cycles."""
    charts = [effects.transition_effects(decoded, factor)]
    if not decoded.absorbing.any() and not isinstance(factor, Phase):
        charts.append(effects.share_effects(decoded, factor))
    return [inline(chart) for chart in charts]


def _stays(decoded: Decoded) -> list[Markup]:
    """Charts of the stays, for a model that gives them one distribution in rows."""
    model = decoded.model
    if model.schema.roles.timed or follows_a_cycle(model) or not description.has_quick_long_run(model):
        return []
    episodes = decoded.episodes
    begun = episodes.states[decoded.seen_to_begin]
    ending = [state for state in busiest_states(decoded) if state in begun and not decoded.absorbing[state]]
    lasting = [state for state in ending if episodes.lengths[episodes.states == state].mean() > _BRIEF_STAY]
    return [_stays_of_one(decoded, state) for state in lasting]


def _stays_of_one(decoded: Decoded, state: int) -> Markup:
    chart = stays_chart(decoded, [state])
    seen = counted(int(((decoded.episodes.states == state) & decoded.seen_to_begin).sum()), "episode")
    chart = replace(chart, y=chart.y._replace(title=decoded.titles[state]), legend=[], remark=seen)
    return inline(chart, height=90, size="small")


def _context_graph(decoded: Decoded) -> Markup:
    from statewise.reporting.charts import contexts  # matplotlib's figures are slow to import

    figure = new_figure(*contexts.graph_inches(decoded.model.contexts, decoded.names))
    contexts.draw_context_graph(figure.subplots(), decoded.model.contexts, decoded.names)
    return embed(figure, "Which context follows which")


def _large_matrix(decoded: Decoded) -> Markup:
    from statewise.reporting.charts import matrices

    side = matrices.matrix_inches(decoded.names)
    figure = new_figure(side + 0.8, side)
    matrices.draw_transitions(figure.subplots(), decoded.mean_transitions[0], decoded.names)
    return embed(figure, "The chance of each transition")
