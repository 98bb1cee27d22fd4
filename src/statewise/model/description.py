"""A model or a result in sentences and small tables, for a terminal of 80 columns or a notebook."""

from __future__ import annotations

import html
import re
import textwrap
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd

from statewise.basics.durations import spoken, unit_named_by
from statewise.basics.words import counted, shortened
from statewise.model.parts import ModelParts
from statewise.parameters.quantities import Quantity
from statewise.transitions.chain import Context

Block: TypeAlias = str | pd.DataFrame  # a paragraph, or a table whose index names its rows
T = TypeVar("T")

WIDTH = 80
OTHER = 10**9  # in a branch of the context tree: any state that has no branch of its own. It sorts last.
MOST_IN_MATRIX = 12  # states; with more, only each one's likeliest steps are shown
_MOST_SHOWN_ROWS = 300
_MOST_SHOWN_CONTEXTS = 40
_MOST_NODES_SOLVED = 1100  # for the long-run shares
_LONGEST_LABEL = 56
_NEVER = 1e-9  # a chance per row


def number(value: float, digits: int = 4) -> str:
    """A value as text, to ``digits`` significant digits. A large one keeps all digits before the point."""
    if np.isnan(value):
        return ""
    if np.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def formatter(quantity: Quantity, finest: float = np.inf) -> Callable[[float], str]:
    """A function that writes a quantity's values with equal decimals.

    They are enough to tell the states apart, and to show a difference of ``finest``.
    """
    own = quantity.values[np.isfinite(quantity.values)]
    if quantity.link == "logit":
        places = int(np.ceil(-np.log10(np.clip(finest, 2e-6, 2e-3))))
        return lambda value: "" if np.isnan(value) else f"{value:.{places}f}"
    size = np.abs(own).max(initial=0)
    if not size:
        return partial(number, digits=3)
    least = max(np.abs(own[own != 0]).min(), size / 100)
    step = max(min(size / 100, least / 10, (np.ptp(own) or size) / max(10, 3 * len(own)), finest or size), 1e-12 * size)
    decimals = -int(np.floor(np.log10(step)))

    def shown(value: float) -> str:
        if not 1e-4 <= size <= 1e15:
            return number(value, 2 + int(np.log10(size / step)))
        if not abs(value) < 1e3 * max(1, size):
            return number(value, 2)
        # Beside far larger values, a small one would keep a single digit or read as zero.
        if (quantity.link == "log" or decimals <= 0) and abs(value) < 10.0 ** (1 - max(0, decimals)):
            return number(value + 0.0, 3 if abs(value) >= 1 else 2)
        return f"{value:z,.{max(0, decimals)}f}"

    return shown


def state_labels(model: ModelParts) -> list[str]:
    return [str(name) for name in model.state_names]


def branches(contexts: Collection[Context]) -> dict[Context, Context]:
    """Each context's way through the tree, newest state first, in the order in which the tree lists them."""
    inner = {context[:length] for context in contexts for length in range(len(context))} | {()}
    ways = {context: (*context, OTHER) if context in inner else context for context in contexts}
    return dict(sorted(ways.items(), key=lambda pair: pair[1]))


def branch_label(branch: Context, names: Sequence[str]) -> str:
    """A way through the context tree in the states' names, such as "run, other"."""
    return "any" if branch == (OTHER,) else ", ".join("other" if s == OTHER else names[s] for s in branch)


def context_labels(model: ModelParts) -> list[str]:
    """What owns each row of the transitions. At order 1 these are the states."""
    names = state_labels(model)
    ways = branches(model.chain.contexts)
    return names if model.order == 1 else [branch_label(ways[context], names) for context in model.chain.contexts]


def emission_labels(model: ModelParts) -> list[str]:
    """What owns each row of the emission's parameters: a state, or a context."""
    return context_labels(model) if model.chain.context_emissions else state_labels(model)


def has_quick_long_run(model: ModelParts) -> bool:
    """Whether the long-run shares are quick to work out. That takes time with the cube of the automaton's size."""
    return len(model.chain.emits) <= _MOST_NODES_SOLVED


def absorbing_states(model: ModelParts) -> np.ndarray:
    """Whether each state is never left. Under covariates, only a ban on leaving shows that."""
    chain = model.chain
    is_change = chain.node_states[:, None] != np.arange(chain.n_states)
    exits = chain.allowed[chain.owners[:-1]] if model.schema.roles.transitions_on else chain.table[:-1] > _NEVER
    return np.bincount(chain.node_states, (exits & is_change).any(axis=1), chain.n_states) == 0


def effect_columns(model: ModelParts, cells: Callable[[Quantity], Sequence[T]]) -> dict[str, dict[tuple[int, int], T]]:
    """The transitions' intercepts, slopes and spreads between sequences, each by context and next state."""
    columns: dict[str, dict[tuple[int, int], T]] = {}
    targets = list(map(str, model.state_names))
    for quantity in model.chain.quantities(targets):
        if quantity.part == "transition" and (quantity.parameter != "probability" or quantity.between_sequences):
            title = f"on {quantity.term}" if quantity.parameter == "slope" else quantity.parameter
            column = columns.setdefault("sd between sequences" if quantity.between_sequences else title, {})
            known = ~np.isnan(quantity.values)
            target = targets.index(quantity.subject)
            column |= {(n, target): cell for n, cell in enumerate(cells(quantity)) if known[n]}
    return {title: dict(sorted(column.items())) for title, column in columns.items() if column}


def structure(model: ModelParts) -> list[str]:
    """The family, and all else that the model has beyond states and constant transitions."""
    chain = model.chain
    roles = model.schema.roles
    lag = model.emission.lag
    parts = [model.emission.name]
    if lag:
        parts.append(f"noise lag {lag}" if model.emission.noise_lag else f"lag {lag}")
    if model.order > 1:
        parts.append(f"{counted(len(chain.contexts), 'context')} up to order {model.order}")
    parts += model.own_structure()
    if chain.free_stays:
        parts.append("free stays")
    if roles.timed:
        parts.append("continuous time")
    for role, factors in ("means", roles.means_on), ("transitions", roles.transitions_on), ("start", roles.start_on):
        if factors:
            parts.append(f"{role} on {' + '.join(factor.column for factor in factors)}")
    if roles.sequences:
        parts.append("parameters per sequence")
    return parts


def headline(model: ModelParts) -> str:
    """The model in one line: its states, its structure and its number of parameters."""
    return ", ".join([counted(model.n_states, "state"), *structure(model), counted(model.n_parameters, "parameter")])


def model_blocks(model: ModelParts) -> list[Block]:
    """The paragraphs and tables that printing a model shows."""
    chain = model.chain
    names = state_labels(model)
    shares = [] if model.row_shares is None else [Quantity("expected share", model.row_shares, "logit")]
    if has_quick_long_run(model) and not absorbing_states(model).any():
        shares.append(Quantity("long-run share", model.stationary, "logit"))
    own = model.state_quantities()
    blocks: list[Block] = [f"Model: {headline(model)}"]
    if chain.context_emissions:
        blocks += [_table("state", names, shares), _table("context", emission_labels(model), own)]
    else:
        blocks.append(_table("state", names, shares + own + model.stay_quantities()))
    blocks += [*_transition_blocks(model), _effects_table(model), *model.remarks()]
    return [block for block in blocks if isinstance(block, str) or block.size]


def _effects_table(model: ModelParts) -> pd.DataFrame:
    """The `effect_columns` as text, with a row for each step."""
    columns = effect_columns(model, lambda quantity: [*map(formatter(quantity), quantity.values)])
    sources = context_labels(model)
    names = state_labels(model)
    steps = [f"{sources[n]} to {names[state]}" for n, state in next(iter(columns.values()), ())]
    cells = {title: list(column.values()) for title, column in columns.items()}
    title = "transition" if model.schema.roles.timed else "log-odds of"
    return pd.DataFrame(cells, pd.Index(steps, name=title))


def _transition_blocks(model: ModelParts) -> list[Block]:
    """The table of transitions, and the sentences that say how to read it."""
    if model.n_states == 1:
        return []
    names = state_labels(model)
    contexts = model.contexts
    ways = branches(contexts)
    if model.order > 1:
        ways = dict(list(ways.items())[:_MOST_SHOWN_CONTEXTS])
    columns = _transition_columns(np.array([contexts[context] for context in ways]), names)
    title = "from state" if model.order == 1 else "after (newest first)"
    blocks: list[Block] = [pd.DataFrame(columns, pd.Index([branch_label(b, names) for b in ways.values()], name=title))]
    if len(ways) < len(contexts):
        blocks.append(f"{len(contexts) - len(ways):,} more contexts are not shown.")
    roles = model.schema.roles
    if roles.timed:
        unit = _clock_unit(model)
        blocks.append(f"These are the chances after {spoken(roles.step, unit)}, the usual time between rows.")
        blocks.append(f"Stays are in {unit}s, and rates are per {unit}.")
    if roles.transitions_on:
        blocks.append("Transitions, stays and long-run shares are for the covariates at their means.")
    if any(phase in roles.transitions_on for phase in roles.phases):
        blocks.append("That is no moment of a cycle. The page, report.html, gives the mean over the cycle.")
    return blocks


def _clock_unit(model: ModelParts) -> str:
    """The unit in which the model's times count."""
    timekeeping = model.schema.timekeeping
    return "day" if timekeeping and timekeeping.kind != "numbers" else unit_named_by(model.time_column)


def _transition_columns(rows: np.ndarray, names: Sequence[str]) -> dict[str, list[str]]:
    """A column for each next state or, if they are many, for each row's three likeliest."""
    if len(names) <= MOST_IN_MATRIX:
        return {f"to {name}": [f"{p:.3f}" for p in column] for name, column in zip(names, rows.T, strict=True)}
    likeliest = np.argsort(-rows, axis=1, kind="stable")[:, :3]
    return {
        rank: [f"to {shortened(names[s], 12)}: {row[s]:.3f}" for row, s in zip(rows, states, strict=True)]
        for rank, states in zip(("likeliest", "second", "third"), likeliest.T, strict=True)
    }


def _table(title: str, owners: Sequence[str], quantities: Sequence[Quantity]) -> pd.DataFrame:
    """The quantities with a row per owner, unless that is too wide and the other way round is narrower."""
    cells = np.array([[*map(formatter(q), q.values)] for q in quantities], object).reshape(-1, len(owners))
    names = [quantity.name for quantity in quantities]
    if len(names) > len(owners) and len("  ".join([title, *names])) > WIDTH:
        return pd.DataFrame(cells, pd.Index(names, name=title), list(owners))
    return pd.DataFrame(cells.T, pd.Index(owners, name=title), names)


def as_text(blocks: Sequence[Block]) -> str:
    """The blocks as a terminal shows them."""
    parts = []
    for block in blocks:
        if isinstance(block, str):
            parts.append(_wrapped(block))
        else:
            parts.extend(_text_tables(block))
    return re.sub("\n{3,}", "\n\n", "\n".join(parts)).strip("\n")


def _wrapped(paragraph: str) -> str:
    return textwrap.fill(paragraph, WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _text_tables(table: pd.DataFrame) -> Iterator[str]:
    """A table as text. Columns that do not fit go on in another table below."""
    shown = table.head(_MOST_SHOWN_ROWS)
    lines = [shortened(label, _LONGEST_LABEL) for label in (table.index.name, *shown.index)]
    labels = lines = [line.ljust(max(map(len, lines))) for line in lines]
    for name, values in shown.items():
        cells = [shortened(cell, WIDTH - 2 - len(labels[0])) for cell in (name, *values)]
        width = 2 + max(map(len, cells))
        if len(lines[0]) + width > WIDTH:
            yield "\n".join(["", *map(str.rstrip, lines)])
            lines = labels
        lines = [line + cell.rjust(width) for line, cell in zip(lines, cells, strict=True)]
    omitted = [f"{len(table) - len(shown):,} more rows are not shown."] if len(shown) < len(table) else []
    yield "\n".join(["", *map(str.rstrip, lines), *omitted, ""])


def as_html(blocks: Sequence[Block]) -> str:
    """The blocks as a notebook shows them, in its own theme. The classes keep MathJax off a user's dollar signs."""
    parts = [
        f"<p>{html.escape(block)}</p>"
        if isinstance(block, str)
        else block.rename_axis(index=None, columns=block.index.name).to_html(border=0, max_rows=_MOST_SHOWN_ROWS)
        for block in blocks
    ]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
