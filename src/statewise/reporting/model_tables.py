"""The tables that describe a fitted model on its page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from statewise.basics.durations import spoken
from statewise.basics.words import in_a_list
from statewise.model import description
from statewise.model.model import Model
from statewise.parameters.quantities import Quantity
from statewise.reporting.calendar import Calendar
from statewise.reporting.charts.chart import colours_of_states
from statewise.reporting.commonest_symbols import commonest_symbols
from statewise.reporting.decoded import Decoded
from statewise.reporting.levels import level_columns
from statewise.reporting.page import Cell, html_table
from statewise.reporting.parameter_cells import ParameterCells
from statewise.reporting.stay_table import stay_columns

_MOST_PARAMETERS_SHOWN = 60
MOST_ACROSS = 6  # columns of parameters or states in one table
_MOST_AVERAGES = 5
MOST_ROWS_IN_VIEW = 12  # a longer table goes behind a click
_MOST_TABLE_ROWS = 256
# By kind of column: what the intercept and slopes add up to, and how an earlier value enters.
_LINKED = {
    "positive": ("the natural logarithm of the location (the mean, median or scale)", "its logarithm"),
    "count": ("the natural logarithm of the mean (for a binomial, the log-odds)", "the logarithm of one more"),
    "unit": ("the log-odds of the mean", "its log-odds"),
    "angle": ("the mean direction", "its sine"),
    "symbol": ("the log-odds of a symbol against the first", ""),
}


class Folded(NamedTuple):
    """Tables in view, tables behind a click, and a count of what only the files hold."""

    shown: list[Markup]
    folded: list[Markup]
    omitted: int = 0


def state_cells(model: Model) -> list[Cell]:
    labels = description.state_labels(model)
    colours = colours_of_states(model.n_states)
    return [Cell(label, colour=colour) for label, colour in zip(labels, colours, strict=True)]


def states_tables(decoded: Decoded, estimates: ParameterCells) -> Folded:
    """The table of states with their shares, stays and parameters, and any tables of further parameters."""
    model = decoded.model
    columns: dict[str, Any] = {decoded.noun: state_cells(model)}
    if not model.emission.hidden and not model.names:
        symbols = [
            replace(cell, text=str(name)) for cell, name in zip(state_cells(model), model.state_names, strict=True)
        ]
        columns = {"symbol": symbols, "state in states.csv": range(model.n_states)}
    columns["share of rows"] = [f"{share:.1%}" for share in decoded.shares]
    if model.n_states > 1:
        columns |= stay_columns(decoded, estimates)
    levels = level_columns(decoded, _MOST_AVERAGES)
    averages = (_averages(decoded) if has_slopes(model) else []) + commonest_symbols(decoded)
    parameters = _parameter_columns(model, estimates, decoded.calendar)
    if model.chain.context_emissions:
        return _with_parameters(model, columns, levels + parameters, averages)
    if len(levels) + len(averages) <= _MOST_AVERAGES or not levels:
        return _with_parameters(model, columns, parameters, levels + averages)
    tables = _with_parameters(model, columns, parameters, averages)
    tables.shown.insert(1, named_table([(decoded.noun, state_cells(model)), *levels]))
    return tables


def _parameter_columns(
    model: Model, estimates: ParameterCells, calendar: Calendar | None = None
) -> list[tuple[str, list[Cell]]]:
    """The heading and the cells of each parameter. A cycle's sines and cosines are left to its curve."""
    of_cycles = {name for phase in model.schema.roles.phases for name in phase.names}
    columns = []
    for quantity in model.state_quantities():
        if quantity.parameter == "slope" and quantity.term in of_cycles:
            continue
        if model.traits and quantity.parameter == "period":
            per_row, unit = calendar.scale if calendar else (1.0, "row")
            columns.append((quantity.name, [Cell(spoken(rows * per_row, unit)) for rows in quantity.values]))
        else:
            columns.append((quantity.name, estimates.cells(quantity)))
    return columns


def slopes_in_words(model: Model) -> list[str]:
    """How to work out a mean from the intercept and the slopes, for each kind of column that has a link."""
    names = defaultdict(list)
    for name, domain in zip(model.columns, model.emission.domains, strict=True):
        names["angle" if domain.circular else domain.support].append(repr(name))
    sentences = []
    for support, (result, earlier) in _LINKED.items():
        if support in names:
            ending = f", and an earlier value enters as {earlier}." if model.emission.lag and earlier else "."
            sentences.append(f"For {in_a_list(names[support][:MOST_ACROSS])}, that sum is {result}{ending}")
    return sentences


def has_slopes(model: Model) -> bool:
    return any(quantity.parameter == "intercept" for quantity in model.state_quantities())


def _averages(decoded: Decoded) -> list[tuple[str, Any]]:
    """The first columns' averages in each state, since intercepts and slopes do not say where a state lies."""
    domains = decoded.model.emission.domains
    data = decoded.data
    linear = [c for c, domain in enumerate(domains) if domain.alphabet is None and not domain.circular]
    averages = []
    for column in linear[:_MOST_AVERAGES]:
        means = pd.Series(data.values[:, column]).groupby(decoded.applied.path).mean()
        quantity = Quantity(f"average {data.columns[column]}", means.reindex(range(decoded.model.n_states)).to_numpy())
        averages.append((quantity.name, ParameterCells().cells(quantity)))
    return averages


def rival_tables(model: Model, noun: str = "state") -> Folded:
    """The states of a model that has not been decoded, so that winner and runner-up compare like for like."""
    columns: dict[str, Any] = {noun: description.state_labels(model)}
    if model.row_shares is not None:
        columns["expected share"] = [f"{share:.1%}" for share in model.row_shares]
    return _with_parameters(model, columns, _parameter_columns(model, ParameterCells()))


def _with_parameters(
    model: Model,
    columns: dict[str, Any],
    parameters: list[tuple[str, list[Cell]]],
    averages: Sequence[tuple[str, Any]] = (),
) -> Folded:
    """The table of states that has these ``columns``, with the parameters.

    A few parameters join that table. Many get tables of their own, with the longer side running down.
    """
    by_context = model.chain.context_emissions
    cells = parameters[:_MOST_PARAMETERS_SHOWN]
    label, *counts = columns.items()  # the counts come last, so that a phone first shows what a state is
    if len(cells) + len(averages) <= MOST_ACROSS and not by_context:
        return Folded([named_table([label, *averages, *cells, *counts])], [])
    owners = description.emission_labels(model)
    title = "context" if by_context else label[0]
    if len(owners) <= min(MOST_ACROSS, len(cells)):
        tables = _parameters_down([f"{title} {owner}" for owner in owners], cells)
    else:
        first = (title, owners if by_context else label[1])
        tables = [named_table([first, *cells[n : n + MOST_ACROSS]]) for n in range(0, len(cells), MOST_ACROSS)]
    overview = named_table([label, *averages, *counts])
    omitted = len(parameters) - len(cells)
    if len(owners) > MOST_ROWS_IN_VIEW or (averages and len(cells) > MOST_ROWS_IN_VIEW):
        return Folded([overview], tables, omitted)
    return Folded([overview, *tables[:1]], tables[1:], omitted)


def _parameters_down(headings: Sequence[str], parameters: Sequence[tuple[str, list[Cell]]]) -> list[Markup]:
    """A table with a row per parameter and a column per heading. A long one is cut in two."""
    tables = []
    for part in (parameters[:MOST_ROWS_IN_VIEW], parameters[MOST_ROWS_IN_VIEW:]):
        if part:
            across = [(heading, [cells[n] for _, cells in part]) for n, heading in enumerate(headings)]
            tables.append(named_table([("parameter", [Cell(name) for name, _ in part]), *across]))
    return tables


def named_table(columns: Sequence[tuple[str, Any]], kind: str = "") -> Markup:
    """A table from pairs of a heading and its cells. Headings may repeat, since users choose some of them."""
    frame = pd.DataFrame({n: list(cells) for n, (_, cells) in enumerate(columns)})
    return html_table(frame.set_axis([name for name, _ in columns], axis=1), max_rows=_MOST_TABLE_ROWS, kind=kind)
