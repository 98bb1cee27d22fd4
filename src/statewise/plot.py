"""The report's plots, for your own figures.

Each function draws on ``ax``, or on a new figure, and returns the axis. ``data`` is anything that the model's
``decode`` takes, and a ``column`` is a name or a place, counted from 0.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from statewise.basics.checks import whole_number
from statewise.data.roles import Factor
from statewise.data.sequences import find_column
from statewise.data.timing import Phase
from statewise.errors import InputError
from statewise.model.description import state_labels
from statewise.model.model import Model
from statewise.reporting.charts import contexts, matrices, scores
from statewise.reporting.charts.chart import Chart
from statewise.reporting.charts.densities import density_chart
from statewise.reporting.charts.effects import share_effects, transition_effects
from statewise.reporting.charts.on_axes import draw
from statewise.reporting.charts.stays import busiest_states, stays_chart
from statewise.reporting.charts.timeline import Timeline
from statewise.reporting.decoded import Decoded
from statewise.reporting.fit_check import Check
from statewise.selection.results import Selection

__all__ = [
    "autocorrelation",
    "confusion",
    "context_graph",
    "context_tree",
    "criterion",
    "densities",
    "effects",
    "ladder",
    "qq",
    "residuals",
    "shares",
    "states",
    "stays",
    "steps",
    "timeline",
    "transitions",
]


def criterion(selection: Selection, *, ax: Axes | None = None) -> Axes:
    """Plot a selection's criterion against the number of states, with the chosen size marked.

    Draws on ``ax``, or on a new figure, and returns the axis.
    """
    _check_type(selection, Selection)
    return _drawn(scores.criterion_chart(selection), ax)


def steps(selection: Selection, *, ax: Axes | None = None) -> Axes:
    """Plot the score of each explanation that `discover` tried, in the order of the selection's ``steps``.

    Draws on ``ax``, or on a new figure, and returns the axis.
    """
    _check_type(selection, Selection)
    if not len(selection.steps):
        raise InputError("This selection has no steps. Only discover tries several explanations.")
    return _drawn(scores.steps_chart(selection.steps), ax)


def ladder(selection: Selection, *, ax: Axes | None = None) -> Axes:
    """Plot how much of the gain in held-out likelihood each number of states achieves.

    ``selection`` is a result of `discover` that has a ``ladder``, because no number of states was best.
    Draws on ``ax``, or on a new figure, and returns the axis.
    """
    _check_type(selection, Selection)
    if selection.ladder is None:
        raise InputError("This selection has no ladder. discover makes one only when no number of states is best.")
    return _drawn(scores.ladder_chart(selection.ladder), ax)


def states(model: Model, data: Any, *, column: str | int | None = None, ax: Axes | None = None) -> Axes:
    """Plot one column of the data, coloured by the state that the model decodes.

    ``column`` is a name or a place, by default the first. Draws on ``ax``, or on a new figure, and returns the axis.
    """
    decoded, index = _column(model, data, column)
    return _drawn(Timeline(decoded).column(index, legend=True), ax, width=9, height=2.8)


def timeline(model: Model, data: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the states that the model decodes in the data, as bands on the same x axis as `states`.

    Draws on ``ax``, or on a new figure, and returns the axis.
    """
    return _drawn(Timeline(_decoded(model, data)).states(), ax, width=9, height=1.8)


def densities(model: Model, data: Any, *, column: str | int | None = None, ax: Axes | None = None) -> Axes:
    """Plot each state's distribution over the histogram of a column of the data, which for angles is circular.

    ``column`` is a name or a place, by default the first. Draws on ``ax``, or on a new figure, and returns the axis.
    """
    return _drawn(density_chart(*_column(model, data, column)), ax)


def stays(model: Model, data: Any, *, state: Any = None, ax: Axes | None = None) -> Axes:
    """Plot the share of stays that last at least so long, as observed in the data and as the model expects.

    ``state`` is one of ``state_names``. By default, up to six states with the most episodes are drawn.
    Draws on ``ax``, or on a new figure, and returns the axis.
    """
    decoded = _decoded(model, data)
    if state is not None and state not in model.state_names:
        raise InputError(f"There is no state {state!r}. The states are {', '.join(map(repr, model.state_names))}.")
    chosen = busiest_states(decoded) if state is None else [model.state_names.index(state)]
    return _drawn(stays_chart(decoded, chosen), ax)


def effects(model: Model, data: Any, *, covariate: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot the chance of each change of state against a covariate, over its range in the data.

    ``covariate`` is one of the model's ``transitions_on``, by default the first. The others are at their means.
    Draws on ``ax``, or on a new figure, and returns the axis.
    """
    return _drawn(transition_effects(_decoded(model, data), _factor(model, covariate)), ax)


def shares(model: Model, data: Any, *, covariate: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot each state's long-run share against a covariate, over its range in the data.

    ``covariate`` is one of the model's ``transitions_on``, by default the first. The others are at their means.
    Draws on ``ax``, or on a new figure, and returns the axis.
    """
    return _drawn(share_effects(_decoded(model, data), _factor(model, covariate)), ax)


def transitions(model: Model, *, ax: Axes | None = None) -> Axes:
    """Plot the model's one-step transition matrix.

    Draws on ``ax``, or on a new figure, and returns the axis.
    """
    _check_type(model, Model)
    names = state_labels(model)
    side = matrices.matrix_inches(names)
    ax = _axis(ax, side, side)
    matrices.draw_transitions(ax, model.transitions, names)
    return ax


def context_tree(model: Model, *, ax: Axes | None = None, data: Any = None) -> Axes:
    """Plot the model's tree of contexts, each with its probabilities of the next state.

    With ``data``, it also shows how often each was seen. Draws on ``ax``, or on a new figure, and returns the axis.
    """
    _check_type(model, Model)
    seen = None if data is None else _decoded(model, data).context_counts
    ax = _axis(ax, *contexts.tree_inches(model.contexts))
    contexts.draw_context_tree(ax, model.contexts, state_labels(model), seen)
    return ax


def context_graph(model: Model, *, ax: Axes | None = None) -> Axes:
    """Plot which of the model's contexts follows which. At order 1 this is the graph of states.

    Draws on ``ax``, or on a new figure, and returns the axis.
    """
    _check_type(model, Model)
    names = state_labels(model)
    ax = _axis(ax, *contexts.graph_inches(model.contexts, names))
    contexts.draw_context_graph(ax, model.contexts, names)
    return ax


def residuals(model: Model, data: Any, *, column: str | int | None = None, ax: Axes | None = None) -> Axes:
    """Plot a histogram of one-step-ahead pseudo-residuals, against the normal curve that a right model gives.

    ``column`` is a name or a place, by default the first. Draws on ``ax``, or on a new figure, and returns the axis.
    """
    return _drawn(_residuals_of(model, data, column).histogram_chart(), ax)


def qq(model: Model, data: Any, *, column: str | int | None = None, ax: Axes | None = None) -> Axes:
    """Plot one-step-ahead pseudo-residuals against normal quantiles. A right model leaves them within the band.

    ``column`` is a name or a place, by default the first. Draws on ``ax``, or on a new figure, and returns the axis.
    """
    return _drawn(_residuals_of(model, data, column).qq_chart(), ax)


def autocorrelation(model: Model, data: Any, *, column: str | int | None = None, ax: Axes | None = None) -> Axes:
    """Plot the autocorrelation of one-step-ahead pseudo-residuals. A right model leaves it within the band.

    ``column`` is a name or a place, by default the first. Draws on ``ax``, or on a new figure, and returns the axis.
    """
    return _drawn(_residuals_of(model, data, column).autocorrelation_chart(), ax)


def confusion(labels: Sequence[Any], predicted: Sequence[Any], *, ax: Axes | None = None) -> Axes:
    """Plot the confusion matrix of the true ``labels`` and the ``predicted`` ones, which are as many.

    Draws on ``ax``, or on a new figure, and returns the axis.
    """
    if len(labels) != len(predicted) or len(labels) == 0:
        raise InputError(f"There are {len(labels):,} labels and {len(predicted):,} predictions.")
    counts = pd.crosstab(pd.Series(list(labels)), pd.Series(list(predicted)))
    classes = counts.index.union(counts.columns)
    side = matrices.matrix_inches(list(classes))
    ax = _axis(ax, side, side)
    matrices.draw_confusion(ax, counts.reindex(index=classes, columns=classes, fill_value=0))
    return ax


def _axis(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def _drawn(chart: Chart, ax: Axes | None, width: float = 5.6, height: float = 3.2) -> Axes:
    return draw(chart, _axis(ax, width, height))


def _decoded(model: Model, data: Any) -> Decoded:
    _check_type(model, Model)
    return Decoded(model, model.applied_to(data))


def _column(model: Model, data: Any, column: str | int | None) -> tuple[Decoded, int]:
    """The decoded data, and the place of the column in it."""
    decoded = _decoded(model, data)
    if isinstance(column, str):
        return decoded, find_column(column, decoded.data.columns)
    return decoded, whole_number("column", column or 0, 0, len(model.columns) - 1)


def _residuals_of(model: Model, data: Any, column: str | int | None) -> Check:
    decoded, index = _column(model, data, column)
    return decoded.checks[index]


def _factor(model: Model, covariate: str | None) -> Factor | Phase:
    """The covariate of the transitions that has this name, by default the first."""
    factors = model.schema.roles.transitions_on
    if not factors:
        raise InputError("The model's transitions depend on no covariate. Fit it with transitions_on.")
    return factors[0 if covariate is None else find_column(covariate, [factor.column for factor in factors])]


def _check_type(given: Any, kind: type) -> None:
    if not isinstance(given, kind):
        hint = " Pass its .model." if kind is Model and hasattr(given, "model") else ""
        raise InputError(f"This plot takes a {kind.__name__}, not a {type(given).__name__}.{hint}")
