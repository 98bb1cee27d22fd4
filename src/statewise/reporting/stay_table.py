"""The columns on episodes and stays, in the table of states."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from statewise.basics.arrays import Floats
from statewise.model import description
from statewise.reporting.charts.stays import surviving
from statewise.reporting.decoded import Decoded
from statewise.reporting.mean_transitions import follows_a_cycle, with_ends
from statewise.reporting.page import Cell
from statewise.reporting.parameter_cells import ParameterCells


def has_expected_stays(decoded: Decoded) -> bool:
    """Whether to show the model's stays.

    Those of lasting regimes only restate the episodes, cut-off ones included. Free stays under a cycle have no mean.
    """
    model = decoded.model
    if model.regimes == "lasting" or (model.chain.free_stays and follows_a_cycle(model)):
        return False
    return description.has_quick_long_run(model)


def stay_columns(decoded: Decoded, estimates: ParameterCells) -> dict[str, list[Cell]]:
    """The count of episodes, the model's mean stay and, where every row's state lasts until the next, the data's."""
    states = range(decoded.model.n_states)
    columns = {"episodes": [_count(decoded, state) for state in states]}
    is_timed = decoded.model.schema.roles.timed
    expected = np.full((len(states), 3), np.nan)
    if has_expected_stays(decoded):
        expected = _expected_stays(decoded, estimates)
        expected[decoded.absorbing] = [np.inf, np.nan, np.nan]
        in_words = decoded.calendar.spans if is_timed else decoded.calendar.durations
        columns["mean stay in the model"] = [length_cell(in_words(own)) for own in expected]
    if not is_timed:
        columns["mean stay in the data"] = [_observed_stay(decoded, state, expected[state, 0]) for state in states]
    return columns


def _count(decoded: Decoded, state: int) -> Cell:
    own = decoded.episodes.states == state
    cut = np.count_nonzero(own & ~(decoded.seen_to_begin & decoded.seen_to_end))
    has_cuts = cut and not decoded.absorbing[state]
    return Cell(f"{own.sum():,}", f"{cut:,} cut off" if has_cuts else "")


def _observed_stay(decoded: Decoded, state: int, expected: float) -> Cell:
    """Kaplan and Meier's mean of the episodes that were seen to begin, with the range of the whole ones.

    It is in the unit of the ``expected`` stay, if there is one.
    """
    own = decoded.episodes.states == state
    if not own.any() or decoded.absorbing[state]:
        return Cell("")
    in_words = decoded.calendar.durations
    lengths = decoded.episodes.lengths[own & decoded.seen_to_begin]
    ended = decoded.seen_to_end[own & decoded.seen_to_begin]
    if not ended.any():
        _, least = in_words(np.array([expected, decoded.episodes.lengths[own].mean()]))
        return Cell(f"{least} or more", "none is whole")
    mean = surviving(lengths, ended, lengths.max()).sum()
    _, text, shortest, longest = in_words(np.array([expected, mean, lengths[ended].min(), lengths[ended].max()]))
    if not ended[lengths == lengths.max()].all():
        text += " or more"
    whole = _range(shortest, longest) or shortest.split()[0]
    return Cell(text, f"whole: {whole}")


def _expected_stays(decoded: Decoded, estimates: ParameterCells) -> Floats:
    """Each state's mean stay and the ends of its interval, as (states, 3).

    Unless the chain reports them, they follow from its diagonal.
    """
    model = decoded.model
    if follows_a_cycle(model):
        diagonals = decoded.mean_transitions.diagonal(axis1=1, axis2=2)
        leaving, least, most = with_ends(-diagonals if model.schema.roles.timed else 1 - diagonals, "log")
        return _stays_from(np.column_stack([leaving, most, least]))
    for quantity in model.stay_quantities():
        if quantity.part == "stay" and quantity.parameter == "mean":
            means = np.where(np.isnan(quantity.values), np.inf, quantity.values)
            return np.column_stack([means, *estimates.ends(quantity)])
    quantities = model.chain.quantities(model.state_names)
    ends = [np.array(estimates.ends(quantity))[:, state] for state, quantity in enumerate(quantities[: model.n_states])]
    return _stays_from(1 - np.column_stack([model.transitions.diagonal(), np.where(model.order == 1, ends, np.nan)]))


def _stays_from(leaving: Floats) -> Floats:
    """The mean stays, from the chances or rates of leaving."""
    return np.where(leaving < 1e-12, np.inf, 1 / np.maximum(leaving, 1e-12))


def length_cell(words: Sequence[str]) -> Cell:
    """The cell of a length and the two ends of its interval, which are in one unit."""
    length, lower, upper = words
    return Cell(length, _range(lower, upper))


def _range(low: str, high: str) -> str:
    """Text such as "2 to 9", from "2 days" and "9 days". It is blank if either is, or if they are the same."""
    return f"{low.split()[0]} to {high.split()[0].replace('never', '∞')}" if low and high and low != high else ""
