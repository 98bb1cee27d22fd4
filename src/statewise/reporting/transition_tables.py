"""The tables of a model's transitions: their chances or rates, the slopes on them, and the contexts."""

from __future__ import annotations

from typing import Any

import numpy as np
from markupsafe import Markup

from statewise.basics.durations import how_many, suited_unit
from statewise.basics.words import shortened
from statewise.model import description
from statewise.model.description import OTHER
from statewise.parameters.quantities import Quantity
from statewise.reporting.decoded import Decoded
from statewise.reporting.mean_transitions import follows_a_cycle, with_ends
from statewise.reporting.model_tables import MOST_ACROSS, MOST_ROWS_IN_VIEW, Folded, named_table, state_cells
from statewise.reporting.page import Cell, render
from statewise.reporting.parameter_cells import ParameterCells, interval_cells
from statewise.reporting.stay_table import length_cell

_RARELY_SEEN = 10  # times; the page marks a context that was seen less often
_MOST_CONTEXTS_LISTED = 48


def transitions_table(decoded: Decoded, estimates: ParameterCells) -> Markup:
    """The chance of each transition from one row to the next."""
    model = decoded.model
    columns: list[tuple[str, Any]] = [("from", state_cells(model))]
    for state, quantity in enumerate(model.chain.quantities(model.state_names)[: model.n_states]):
        cells = _cells_into(decoded, state, quantity, estimates)
        shaded = map(_transition_cell, cells, decoded.mean_transitions[0, :, state])
        columns.append((f"to {shortened(decoded.names[state], 16)}", shaded))
    return named_table(columns, kind="matrix")


def _cells_into(
    decoded: Decoded, state: int, quantity: Quantity, estimates: ParameterCells, factor: float = 1.0
) -> list[Cell]:
    """The cells of the ``quantity`` of transitions into a state or, under a cycle, those of its mean."""
    if not follows_a_cycle(decoded.model):
        return estimates.cells(quantity, factor)
    figures = factor * with_ends(decoded.mean_transitions[:, :, state], quantity.link)
    means, lowers, uppers = np.where(np.isnan(quantity.values), np.nan, figures)
    return interval_cells(quantity._replace(values=means), lowers, uppers)


def _transition_cell(cell: Cell, probability: float) -> Cell:
    """The cell shaded by its probability. It is blank if it rounds to 0, and has no interval if it is certain."""
    if not float(cell.text):
        return Cell("")
    interval = cell.below if probability < 1 - 1e-9 else ""
    return Cell(cell.text, below=interval, shade=np.sqrt(probability))


def unit_of_rates(decoded: Decoded) -> str:
    """The unit of time that suits the shortest mean stay."""
    fastest = -decoded.mean_transitions[0].diagonal().min()
    return suited_unit(1 / fastest if fastest > 0 else np.inf, decoded.calendar.clock_unit)


def rates_table(decoded: Decoded, estimates: ParameterCells) -> Markup:
    """The rate of each transition, per `unit_of_rates`."""
    model = decoded.model
    factor = how_many(decoded.calendar.clock_unit, unit_of_rates(decoded))
    rates = [quantity for quantity in model.chain.quantities(model.state_names) if quantity.parameter == "rate"]
    columns: list[tuple[str, Any]] = [("from", state_cells(model))]
    for state, quantity in enumerate(rates):
        columns.append(
            (f"to {shortened(quantity.subject, 16)}", _cells_into(decoded, state, quantity, estimates, factor))
        )
    return named_table(columns, kind="matrix")


def effects_tables(decoded: Decoded, estimates: ParameterCells) -> Folded:
    """One row per transition, with its slopes. Rates have their own table, and a cycle has its curves."""
    model = decoded.model
    of_cycles = {f"on {name}" for phase in model.schema.roles.phases for name in phase.names}
    effects = description.effect_columns(model, estimates.cells)
    effects = {title: column for title, column in effects.items() if title != "rate" and title not in of_cycles}
    if set(effects) <= {"intercept"}:
        return Folded([], [])
    states = state_cells(model)
    pairs = list(next(iter(effects.values())))
    sources = states if model.order == 1 else [*map(Cell, description.context_labels(model))]
    ends = [
        ("from" if model.order == 1 else "after (newest first)", [sources[n] for n, _ in pairs]),
        ("to", [states[state] for _, state in pairs]),
    ]
    columns = [(title, column.values()) for title, column in effects.items()]
    across = MOST_ACROSS - 1
    tables = [named_table([*ends, *columns[n : n + across]]) for n in range(0, len(columns), across)]
    if len(pairs) > MOST_ROWS_IN_VIEW:
        return Folded([], tables)
    return Folded(tables[:1], tables[1:])


def free_stays_table(decoded: Decoded, estimates: ParameterCells) -> Markup | None:
    """The spread of each state's stays and the slopes of the start, if the model has any."""
    columns = []
    for quantity in decoded.model.stay_quantities():
        if quantity.part == "start":
            columns.append((quantity.name, estimates.cells(quantity)))
        elif quantity.parameter == "sd" and not follows_a_cycle(decoded.model):
            by_state = np.column_stack([quantity.values, *estimates.ends(quantity)])
            columns.append(("sd of the stays", [length_cell(decoded.calendar.durations(own)) for own in by_state]))
    return named_table([(decoded.noun, state_cells(decoded.model)), *columns]) if columns else None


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
        noun=decoded.noun,
        depth=max(map(len, ways.values())),
        states=state_cells(decoded.model),
        in_columns=decoded.model.n_states <= MOST_ACROSS,
        rarely=_RARELY_SEEN,
        omitted=len(contexts) - len(rows),
    )
