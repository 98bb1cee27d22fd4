"""The tables of episodes, whose times lead into the timeline."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from statewise.basics.arrays import Floats, Integers
from statewise.reporting.decoded import Decoded
from statewise.reporting.model_tables import Folded, named_table, state_cells
from statewise.reporting.page import Cell

MOST_LISTED, MOST_EPISODES = 20, 100
AROUND = 30  # rows on each side of a change that a click shows
WINDOWS, MOVED = 50, 0.7  # a main change moves this share of the rows to other states, between two windows


def listed_episodes(decoded: Decoded) -> Integers:
    """All of a few, and of many the longest of each state."""
    episodes = decoded.episodes
    if len(episodes.firsts) <= MOST_LISTED:
        return np.arange(len(episodes.firsts))
    by_length = np.argsort(-episodes.lengths, kind="stable")
    ranks = pd.Series(by_length).groupby(episodes.states[by_length]).cumcount().to_numpy()
    lasting = episodes.lengths[by_length] >= min(2, episodes.lengths.max())
    return np.sort(by_length[lasting & (ranks < max(1, MOST_LISTED // 2 // decoded.model.n_states))][:MOST_LISTED])


def episodes_tables(decoded: Decoded) -> Folded:
    count, listed = len(decoded.episodes.firsts), listed_episodes(decoded)
    everything = [_episodes_table(decoded, np.arange(count))] if len(listed) < count <= MOST_EPISODES else []
    return Folded([_episodes_table(decoded, listed)], everything, count - len(listed))


def _episodes_table(decoded: Decoded, chosen: Integers) -> Markup:
    firsts, lasts, states, sequences = decoded.episodes.take(chosen)
    applied, cells = decoded.applied, state_cells(decoded.model)
    columns: list[tuple[str, Any]] = [("state", [cells[state] for state in states])]
    columns += [("sequence", map(decoded.sequence_name, sequences))] * (len(decoded.data) > 1)
    columns += [("from", _moments(decoded, firsts)), ("to", _moments(decoded, lasts))]
    lengths = zip(decoded.lengths_in_words(chosen), firsts, lasts, strict=True)
    columns.append(("length", [Cell(length, rows=(first, last)) for length, first, last in lengths]))
    if decoded.model.emission.hidden:
        spans = zip(firsts, lasts, states, strict=True)
        chances = [applied.by_state(applied.posteriors[a : b + 1].mean(axis=0))[state] for a, b, state in spans]
        columns.append(("probability", [f"{chance:.2f}" for chance in chances]))
    return named_table(columns)


def _moments(decoded: Decoded, rows: Integers) -> list[Cell]:
    moments = zip(decoded.calendar.moments(rows), rows, strict=True)
    return [Cell(moment, rows=(row - AROUND, row + AROUND)) for moment, row in moments]


def main_changes(decoded: Decoded) -> Integers:
    """Among very many episodes, the rows at which the mix of states changes most."""
    firsts, data, window = decoded.episodes.firsts, decoded.data, _window(decoded)
    if len(firsts) <= MOST_EPISODES or window < AROUND:
        return firsts[:0]
    owners = decoded.episodes.sequences
    firsts = firsts[(firsts - window >= data.offsets[owners]) & (firsts + window <= data.offsets[owners + 1])]
    moved, found = abs(_shares(decoded, firsts - window) - _shares(decoded, firsts)).sum(axis=1) / 2, list[int]()
    while len(found) < MOST_LISTED and moved.max(initial=0) > MOVED:
        found.append(firsts[moved.argmax()])
        moved[abs(firsts - found[-1]) < window] = 0
    return np.sort(np.array(found, np.int64))


def changes_table(decoded: Decoded, rows: Integers) -> Markup:
    def commonest(shares: Floats) -> list[Cell]:
        cells = state_cells(decoded.model)
        return [
            Cell(cells[own.argmax()].text, f"{own.max():.0%} of rows", cells[own.argmax()].colour) for own in shares
        ]

    owners, window = np.searchsorted(decoded.data.offsets, rows, side="right") - 1, _window(decoded)
    columns: list[tuple[str, Any]] = [("sequence", map(decoded.sequence_name, owners))] * (len(decoded.data) > 1)
    before, after = (commonest(_shares(decoded, firsts)) for firsts in (rows - window, rows))
    return named_table(
        [*columns, ("when", _moments(decoded, rows)), ("mostly before", before), ("mostly after", after)]
    )


def _window(decoded: Decoded) -> int:
    return decoded.data.n_rows // WINDOWS


def _shares(decoded: Decoded, firsts: Integers) -> Floats:
    """(firsts, states), in the window that begins at each."""
    window = _window(decoded)
    rows = (np.flatnonzero(decoded.applied.path == state) for state in range(decoded.model.n_states))
    return np.transpose([own.searchsorted(firsts + window) - own.searchsorted(firsts) for own in rows]) / window
