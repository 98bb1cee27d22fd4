"""A page's part on the transitions: their chances or rates, their covariates, and the stays."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from markupsafe import Markup

from statewise.basics.words import counted
from statewise.model import description
from statewise.reporting import model_tables
from statewise.reporting.charts import effects
from statewise.reporting.charts.in_page import inline
from statewise.reporting.charts.stays import busiest_states, stays_chart
from statewise.reporting.decoded import Decoded
from statewise.reporting.page import embed, new_figure

MOST_COVARIATES_DRAWN = 6
_MOST_CONTEXTS_FOR_A_GRAPH = 12
_BRIEF_STAY = 1.5  # rows, on average. Briefer stays have no distribution to look at.


def transition_values(decoded: Decoded, estimates: model_tables.ParameterCells) -> dict[str, Any]:
    """The page's values on the steps between states: their matrix or tree, their covariates, and the stays."""
    model = decoded.model
    factors = decoded.model.schema.roles.transitions_on
    timed = model.schema.roles.timed
    has_long_run = model.n_states > 1 and model.transitions.diagonal().max() < 1 - 1e-9
    charts = [effects.transition_effects]
    if has_long_run:
        charts.append(effects.share_effects)
    curves = [[inline(chart(decoded, factor)) for chart in charts] for factor in factors[:MOST_COVARIATES_DRAWN]]
    found: dict[str, Any] = {
        "tree": None,
        "graph": None,
        "matrix": None,
        "effects": curves,
        "rates": model_tables.rates_table(model, estimates) if timed else None,
        "unit": decoded.calendar.clock_unit,
        "usual": decoded.calendar.spans(np.array([model.schema.roles.step]))[0],
        "covariates": len(factors),
        "logits": model_tables.effects_tables(model, estimates),
    }
    if model.order > 1:
        found["tree"] = model_tables.context_tree(decoded)
        found["graph"] = _context_graph(decoded) if len(model.contexts) <= _MOST_CONTEXTS_FOR_A_GRAPH else None
    elif model.n_states <= description.MOST_IN_MATRIX:
        found["matrix"] = model_tables.transitions_table(model, estimates)
    else:
        found["matrix"] = _large_matrix(decoded)
    busiest = busiest_states(decoded) if description.has_quick_long_run(model) and not timed else []
    lengths = decoded.episodes.lengths
    states = decoded.episodes.states
    stays = [_stays_of_one(decoded, state) for state in busiest if lengths[states == state].mean() > _BRIEF_STAY]
    return found | {"stays": stays, "free_stays": model_tables.free_stays_table(model, estimates)}


def _stays_of_one(decoded: Decoded, state: int) -> Markup:
    chart = stays_chart(decoded, [state])
    seen = counted(int((decoded.episodes.states == state).sum()), "episode")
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
    matrices.draw_transitions(figure.subplots(), decoded.model.transitions, decoded.names)
    return embed(figure, "The probability of each step from a state to a state")
