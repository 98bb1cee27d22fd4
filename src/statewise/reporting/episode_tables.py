"""The tables of episodes, whose times lead into the timeline."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from statewise.basics.arrays import Floats, Integers
from statewise.reporting.decoded import Decoded
from statewise.reporting.model_tables import Folded, named_table, state_cells
from statewise.reporting.page import Cell

_MOST_IN_VIEW = 20  # episodes or changes that the page lists
_MOST_FOLDED = 100  # episodes that it lists behind a click
ROWS_AROUND = 30  # rows on each side of a change that a click shows
_N_MIX_WINDOWS = 50  # into which the rows are cut, to compare the mix of states before and after a change
_LEAST_MOVED = 0.7  # by convention, a main change moves over this share of a window's rows to other states


def listed_episodes(decoded: Decoded) -> Integers:
    """The numbers of the episodes to list: all if they are few, and otherwise the longest of each state."""
    episodes = decoded.episodes
    if len(episodes.firsts) <= _MOST_IN_VIEW:
        return np.arange(len(episodes.firsts))
    by_length = np.argsort(-decoded.calendar.extents(episodes.firsts, episodes.lasts), kind="stable")
    ranks = pd.Series(by_length).groupby(episodes.states[by_length]).cumcount().to_numpy()
    lasting = episodes.lengths[by_length] >= min(2, episodes.lengths.max())
    per_state = max(1, _MOST_IN_VIEW // 2 // decoded.model.n_states)
    return np.sort(by_length[lasting & (ranks < per_state)][:_MOST_IN_VIEW])


def episodes_tables(decoded: Decoded) -> Folded:
    count = len(decoded.episodes.firsts)
    listed = listed_episodes(decoded)
    everything = [_episodes_table(decoded, np.arange(count))] if len(listed) < count <= _MOST_FOLDED else []
    return Folded([_episodes_table(decoded, listed)], everything, count - len(listed))


def _episodes_table(decoded: Decoded, chosen: Integers) -> Markup:
    firsts, lasts, states, sequences = decoded.episodes.take(chosen)
    applied = decoded.applied
    cells = state_cells(decoded.model)
    columns: list[tuple[str, Any]] = [(decoded.noun, [cells[state] for state in states])]
    if len(decoded.data) > 1:
        columns.append(("sequence", map(decoded.sequence_name, sequences)))
    are_visits = decoded.calendar.are_visits
    columns.append(("first seen" if are_visits else "from", _moments(decoded, firsts)))
    columns.append(("last seen" if are_visits else "to", _moments(decoded, lasts)))
    lengths = zip(decoded.lengths_in_words(chosen), firsts, lasts, strict=True)
    columns.append(
        (
            "time between" if are_visits else "length",
            [Cell(length, rows=(first, last)) for length, first, last in lengths],
        )
    )
    if decoded.model.emission.hidden:
        spans = zip(firsts, lasts, states, strict=True)
        chances = [applied.by_state(applied.posteriors[a : b + 1].mean(axis=0))[state] for a, b, state in spans]
        columns.append(("probability", [f"{chance:.2f}" for chance in chances]))
    return named_table(columns)


def _moments(decoded: Decoded, rows: Integers) -> list[Cell]:
    """A cell with each row's time, which shows the rows around it when it is clicked."""
    moments = zip(decoded.calendar.moments(rows), rows, strict=True)
    return [Cell(moment, rows=(row - ROWS_AROUND, row + ROWS_AROUND)) for moment, row in moments]


def main_changes(decoded: Decoded) -> Integers:
    """Among very many episodes, the rows at which the mix of states changes most."""
    firsts = decoded.episodes.firsts
    data = decoded.data
    window = _window(decoded)
    if len(firsts) <= _MOST_FOLDED or window < ROWS_AROUND:
        return firsts[:0]
    owners = decoded.episodes.sequences
    firsts = firsts[(firsts - window >= data.offsets[owners]) & (firsts + window <= data.offsets[owners + 1])]
    moved = abs(_shares(decoded, firsts - window) - _shares(decoded, firsts)).sum(axis=1) / 2
    found: list[int] = []
    while len(found) < _MOST_IN_VIEW and moved.max(initial=0) > _LEAST_MOVED:
        found.append(firsts[moved.argmax()])
        moved[abs(firsts - found[-1]) < window] = 0
    return np.sort(np.array(found, np.int64))


def changes_table(decoded: Decoded, rows: Integers) -> Markup:
    """A row for each of the main changes at ``rows``, with the commonest state before and after it."""
    columns: list[tuple[str, Any]] = []
    if len(decoded.data) > 1:
        sequences = np.searchsorted(decoded.data.offsets, rows, side="right") - 1
        columns.append(("sequence", map(decoded.sequence_name, sequences)))
    columns += [
        ("when", _moments(decoded, rows)),
        ("mostly before", _commonest_states(decoded, rows - _window(decoded))),
        ("mostly after", _commonest_states(decoded, rows)),
    ]
    return named_table(columns)


def _commonest_states(decoded: Decoded, firsts: Integers) -> list[Cell]:
    """A cell for the window that begins at each of ``firsts``, with its commonest state and that state's share."""
    states = state_cells(decoded.model)
    return [replace(states[row.argmax()], below=f"{row.max():.0%} of rows") for row in _shares(decoded, firsts)]


def _window(decoded: Decoded) -> int:
    return decoded.data.n_rows // _N_MIX_WINDOWS


def _shares(decoded: Decoded, firsts: Integers) -> Floats:
    """Each state's share of the window that begins at each of ``firsts``, as (firsts, states)."""
    window = _window(decoded)
    rows = (np.flatnonzero(decoded.applied.path == state) for state in range(decoded.model.n_states))
    return np.transpose([own.searchsorted(firsts + window) - own.searchsorted(firsts) for own in rows]) / window
