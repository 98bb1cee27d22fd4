"""The tables that describe a fitted model on its page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from statewise.basics.arrays import Floats
from statewise.basics.words import in_a_list, shortened
from statewise.model import description
from statewise.model.description import OTHER, formatter
from statewise.model.model import Model
from statewise.parameters.quantities import Quantity
from statewise.reporting.charts.chart import colours_of_states
from statewise.reporting.commonest_symbols import commonest_symbols
from statewise.reporting.decoded import Decoded
from statewise.reporting.page import Cell, html_table, render

_MOST_PARAMETERS_SHOWN = 60
_RARELY_SEEN = 10  # times; the page marks a context that was seen less often
_MOST_ACROSS = 6  # columns of parameters or states in one table
_MOST_AVERAGES = 5
_MOST_ROWS_IN_VIEW = 12  # a longer table goes behind a click
_MOST_CONTEXTS_LISTED = 48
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


class ParameterCells:
    """The cells of a model's parameters, with their intervals from its ``summary``."""

    def __init__(self, summary: pd.DataFrame | None = None) -> None:
        self._summary = summary
        self._rows = {} if summary is None else summary.groupby("parameter", sort=False).indices

    def ends(self, quantity: Quantity) -> tuple[Floats, Floats]:
        """The lower and upper ends of the quantity's intervals, or NaN where it has none."""
        known = np.flatnonzero(~np.isnan(quantity.values))
        rows = self._rows.get(quantity.name, [])
        lowers, uppers = np.full((2, len(quantity.values)), np.nan)
        if self._summary is not None and len(rows) == len(known):
            lowers[known], uppers[known] = self._summary[["lower", "upper"]].to_numpy(float)[rows].T
        return lowers, uppers

    def cells(self, quantity: Quantity) -> list[Cell]:
        """A cell for each of the quantity's values, with its interval in small print."""
        known = np.flatnonzero(~np.isnan(quantity.values))
        rows = self._rows.get(quantity.name, [])
        if self._summary is None or len(rows) != len(known):
            return [Cell(text) for text in map(formatter(quantity), quantity.values)]
        lowers, uppers, boundaries = (self._summary[key].to_numpy()[rows] for key in ("lower", "upper", "boundary"))
        shown = formatter(quantity, np.fmin.reduce(uppers - lowers, initial=np.inf) / 4)
        cells = [Cell("")] * len(quantity.values)
        for place, lower, upper, boundary in zip(known, lowers, uppers, boundaries, strict=True):
            interval = "" if np.isnan([lower, upper]).any() else f"{shown(lower)} to {shown(upper)}"
            cells[place] = Cell(shown(quantity.values[place]), "at a limit" if boundary else interval)
        return cells


def state_cells(model: Model) -> list[Cell]:
    labels = description.state_labels(model)
    colours = colours_of_states(model.n_states)
    return [Cell(label, colour=colour) for label, colour in zip(labels, colours, strict=True)]


def states_tables(decoded: Decoded, estimates: ParameterCells) -> Folded:
    """The table of states with their shares, stays and parameters, and any tables of further parameters."""
    model = decoded.model
    columns: dict[str, Any] = {"state": state_cells(model)}
    if not model.emission.hidden and not model.names:
        symbols = [
            replace(cell, text=str(name)) for cell, name in zip(columns["state"], model.state_names, strict=True)
        ]
        columns = {"symbol": symbols, "state in states.csv": range(model.n_states)}
    columns["share of rows"] = [f"{share:.1%}" for share in decoded.shares]
    if model.n_states > 1:
        columns["episodes"] = np.bincount(decoded.episodes.states, minlength=model.n_states)
    if model.n_states > 1 and description.has_quick_long_run(model):
        columns["mean stay"], columns["observed stay"] = _stays(decoded, estimates)
    averages = _averages(decoded) if has_slopes(model) else []
    return _with_parameters(model, columns, estimates, averages + commonest_symbols(decoded))


def _stays(decoded: Decoded, estimates: ParameterCells) -> list[list[Cell]]:
    """Two columns of cells: the expected stay with its interval, and the episodes' mean with their range."""
    model = decoded.model
    calendar = decoded.calendar
    seen = pd.Series(decoded.stays).groupby(decoded.episodes.states).agg(["mean", "min", "max"])
    values = np.array([_expected_stays(decoded, estimates), seen.reindex(range(model.n_states))], float)
    means = slice(None, None, 3)  # each is followed by the two ends of its range
    in_words = calendar.spans if model.schema.roles.timed else calendar.durations
    words = np.reshape(in_words(values.ravel(), typical=means), values.shape).tolist()
    return [[Cell(mean, _range(low, high)) for mean, low, high in column] for column in words]


def _expected_stays(decoded: Decoded, estimates: ParameterCells) -> Floats:
    """Each state's mean stay and the ends of its interval, as (states, 3).

    Unless the chain reports them, they follow from its diagonal.
    """
    model = decoded.model
    quantities = model.chain.quantities(model.state_names)
    for quantity in model.stay_quantities():
        if quantity.part == "stay" and quantity.parameter == "mean":
            return np.column_stack([np.nan_to_num(quantity.values, nan=np.inf), *estimates.ends(quantity)])
    ends = [np.array(estimates.ends(quantity))[:, state] for state, quantity in enumerate(quantities[: model.n_states])]
    staying = np.column_stack([model.transitions.diagonal(), np.where(model.order == 1, ends, np.nan)])
    return np.where(staying > 1 - 1e-12, np.inf, 1 / np.maximum(1 - staying, 1e-12))


def _range(low: str, high: str) -> str:
    """Text such as "2 to 9", from "2 days" and "9 days". It is blank if either is, or if they are the same."""
    return f"{low.split()[0]} to {high.split()[0].replace('never', '∞')}" if low and high and low != high else ""


def slopes_in_words(model: Model) -> list[str]:
    """How to work out a mean from the intercept and the slopes, for each kind of column that has a link."""
    names = defaultdict(list)
    for name, domain in zip(model.columns, model.emission.domains, strict=True):
        names["angle" if domain.circular else domain.support].append(repr(name))
    sentences = []
    for support, (result, earlier) in _LINKED.items():
        if support in names:
            ending = f", and an earlier value enters as {earlier}." if model.emission.lag and earlier else "."
            sentences.append(f"For {in_a_list(names[support][:_MOST_ACROSS])}, that sum is {result}{ending}")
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


def rival_tables(model: Model) -> Folded:
    """The states of a model that has not been decoded, so that winner and runner-up compare like for like."""
    columns: dict[str, Any] = {"state": description.state_labels(model)}
    if model.row_shares is not None:
        columns["expected share"] = [f"{share:.1%}" for share in model.row_shares]
    return _with_parameters(model, columns, ParameterCells())


def _with_parameters(
    model: Model, columns: dict[str, Any], estimates: ParameterCells, averages: Sequence[tuple[str, Any]] = ()
) -> Folded:
    """The table of states that has these ``columns``, with the parameters.

    A few parameters join that table. Many get tables of their own, with the longer side running down.
    """
    quantities = model.state_quantities()
    by_context = model.chain.context_emissions
    cells = [(quantity.name, estimates.cells(quantity)) for quantity in quantities[:_MOST_PARAMETERS_SHOWN]]
    label, *counts = columns.items()  # the counts come last, so that a phone first shows what a state is
    if len(cells) + len(averages) <= _MOST_ACROSS and not by_context:
        return Folded([named_table([label, *averages, *cells, *counts])], [])
    owners = description.emission_labels(model)
    title = "context" if by_context else "state"
    if len(owners) <= min(_MOST_ACROSS, len(cells)):
        tables = _parameters_down([f"{title} {owner}" for owner in owners], cells)
    else:
        first = (title, owners if by_context else columns["state"])
        tables = [named_table([first, *cells[n : n + _MOST_ACROSS]]) for n in range(0, len(cells), _MOST_ACROSS)]
    overview = named_table([label, *averages, *counts])
    omitted = len(quantities) - len(cells)
    if len(owners) > _MOST_ROWS_IN_VIEW or (averages and len(cells) > _MOST_ROWS_IN_VIEW):
        return Folded([overview], tables, omitted)
    return Folded([overview, *tables[:1]], tables[1:], omitted)


def _parameters_down(headings: Sequence[str], parameters: Sequence[tuple[str, list[Cell]]]) -> list[Markup]:
    """A table with a row per parameter and a column per heading. A long one is cut in two."""
    tables = []
    for part in (parameters[:_MOST_ROWS_IN_VIEW], parameters[_MOST_ROWS_IN_VIEW:]):
        if part:
            across = [(heading, [cells[n] for _, cells in part]) for n, heading in enumerate(headings)]
            tables.append(named_table([("parameter", [Cell(name) for name, _ in part]), *across]))
    return tables


def named_table(columns: Sequence[tuple[str, Any]], kind: str = "") -> Markup:
    """A table from pairs of a heading and its cells. Headings may repeat, since users choose some of them."""
    frame = pd.DataFrame({n: list(cells) for n, (_, cells) in enumerate(columns)})
    return html_table(frame.set_axis([name for name, _ in columns], axis=1), max_rows=_MOST_TABLE_ROWS, kind=kind)


def transitions_table(model: Model, estimates: ParameterCells) -> Markup:
    columns: list[tuple[str, Any]] = [("from", state_cells(model))]
    steps = zip(description.state_labels(model), model.chain.quantities(model.state_names), strict=False)
    for label, quantity in steps:
        cells = map(_transition_cell, estimates.cells(quantity), quantity.values)
        columns.append((f"to {shortened(label, 16)}", cells))
    return named_table(columns, kind="matrix")


def _transition_cell(cell: Cell, probability: float) -> Cell:
    """The cell shaded by its probability. It is blank if it rounds to 0, and has no interval if it is certain."""
    if not float(cell.text):
        return Cell("")
    interval = cell.below if probability < 1 - 1e-9 else ""
    return Cell(cell.text, below=interval, shade=np.sqrt(probability))


def rates_table(model: Model, estimates: ParameterCells) -> Markup:
    rates = [quantity for quantity in model.chain.quantities(model.state_names) if quantity.parameter == "rate"]
    columns = [(f"to {shortened(quantity.subject, 16)}", estimates.cells(quantity)) for quantity in rates]
    return named_table([("from", state_cells(model)), *columns], kind="matrix")


def effects_tables(model: Model, estimates: ParameterCells) -> Folded:
    """One row per change of state, with its intercept and slopes."""
    effects = list(description.effect_columns(model, estimates.cells).items())
    if not effects:
        return Folded([], [])
    states = state_cells(model)
    steps = list(effects[0][1])
    sources = states if model.order == 1 else [*map(Cell, description.context_labels(model))]
    ends = [
        ("from" if model.order == 1 else "after (newest first)", [sources[n] for n, _ in steps]),
        ("to", [states[state] for _, state in steps]),
    ]
    columns = [(title, column.values()) for title, column in effects]
    across = _MOST_ACROSS - 1
    tables = [named_table([*ends, *columns[n : n + across]]) for n in range(0, len(columns), across)]
    if len(steps) > _MOST_ROWS_IN_VIEW:
        return Folded([], tables)
    return Folded(tables[:1], tables[1:])


def free_stays_table(model: Model, estimates: ParameterCells) -> Markup | None:
    """The parameters of each state's stays, if the model has any apart from its transitions."""
    columns = [(quantity.name, estimates.cells(quantity)) for quantity in model.stay_quantities()]
    return named_table([("state", state_cells(model)), *columns]) if columns else None


def context_tree(decoded: Decoded) -> Markup:
    """The tree and its table in one: a row per context, which leaves blank what it shares with the row above."""
    contexts = decoded.model.contexts
    seen = decoded.context_counts
    kept = set(sorted(contexts, key=lambda context: -seen[context])[:_MOST_CONTEXTS_LISTED])
    ways = {context: branch for context, branch in description.branches(contexts).items() if context in kept}
    states = dict(enumerate(state_cells(decoded.model))) | {OTHER: Cell("other")}
    rows = []
    above: tuple[int, ...] = ()
    for context, branch in ways.items():
        steps = [None if branch[: n + 1] == above[: n + 1] else states[state] for n, state in enumerate(branch)]
        following = [(states[state], chance) for state, chance in enumerate(contexts[context]) if chance >= 0.002]
        rows.append({"steps": steps, "seen": seen[context], "next": following, "all": contexts[context]})
        above = branch
    return render(
        "contexts.html",
        rows=rows,
        depth=max(map(len, ways.values())),
        states=state_cells(decoded.model),
        in_columns=decoded.model.n_states <= _MOST_ACROSS,
        rarely=_RARELY_SEEN,
        omitted=len(contexts) - len(rows),
    )
