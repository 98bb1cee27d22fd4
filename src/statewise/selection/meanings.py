"""Whether the states of a model that was fitted further still mean what they did."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.notes import Note
from statewise.inference.applied import Applied
from statewise.model.model import Model

CHANGED = 1.0  # nats per row, which is what a level gains by moving 1.4 standard deviations
UNLIKE = 2.0  # nats per row, which is what a level gains by moving two standard deviations
NOTABLE_SHARE = 0.1  # of a state's rows
ANOTHER_MEANING = (
    "State {state!r} has another meaning than in the initial model: {change}. "
    "If the data has a new regime, let discover add it (statewise discover --initial)."
)
NO_ROWS = (
    "State {state!r} has no rows in this data, so the fit may have forgotten what it meant. "
    "To keep it, give the earlier data as well."
)
ADDED = "State {state!r} is new, and holds {share:.1%} of the rows."


def gains_by_row(before: Applied, after: Applied) -> Floats:
    """How much better the second model predicts each row than the first, in nats."""
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(after.filtered.log_densities - before.filtered.log_densities, posinf=1e100, neginf=-1e100)


def meaning_notes(initial: Model, model: Model, data: Any) -> list[str]:
    """A note for each state that was added, has no rows, or has changed. Start values by hand mean nothing yet."""
    if initial.row_shares is None and not initial.names and model.n_states == initial.n_states:
        return []
    before = initial.applied_to(data)
    after = model.applied_to(data)
    gains = gains_by_row(before, after)
    notes: list[str] = []
    for state, name in enumerate(model.state_names):
        is_own = after.path == state
        if state >= initial.n_states:
            notes.append(Note(ADDED, state=name, share=is_own.mean()))
        elif not is_own.any():
            notes.append(Note(NO_ROWS, state=name))
        elif np.mean(before.path[is_own] == state) < 0.5:
            change = "that model gives most of its rows to other states"
            notes.append(Note(ANOTHER_MEANING, state=name, change=change))
        elif gains[is_own].mean() > CHANGED or np.mean(gains[is_own] > UNLIKE) > NOTABLE_SHARE:
            notes.append(Note(ANOTHER_MEANING, state=name, change=_change_in_words(initial, model, state)))
    return notes


def _change_in_words(initial: Model, model: Model, state: int) -> str:
    """The largest change of a column's level or spread, if one is plain to see."""
    old_centres, old_spreads = (part[state] for part in initial.centres_and_spreads())
    centres, spreads = (part[state] for part in model.centres_and_spreads())
    is_linear = [domain.alphabet is None and not domain.circular for domain in model.emission.domains]
    with np.errstate(all="ignore"):
        moves = np.nan_to_num(np.abs(centres - old_centres) / old_spreads) * is_linear
        widenings = np.nan_to_num(np.abs(np.log2(spreads / old_spreads))) * is_linear
    if moves.max() > 1:
        c = int(moves.argmax())
        return f"its typical {model.columns[c]!r} went from {old_centres[c]:.4g} to {centres[c]:.4g}"
    if widenings.max() > 1:
        c = int(widenings.argmax())
        return f"its spread in {model.columns[c]!r} went from {old_spreads[c]:.3g} to {spreads[c]:.3g}"
    return "it has taken in rows that are unlike those it had"
