"""Which states' shares and levels in new data have moved from those of training."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import turns_of
from statewise.data.sequences import Sequences
from statewise.model.model import Model
from statewise.parameters.links import wrapped

# These bounds are conventions, which keep small or chance differences off the page.
STANDARD_ERRORS = 3.0  # by which a share must move
LEAST_SHARE_CHANGE = 0.05
LEAST_LEVEL_CHANGE = 1.0  # in standard deviations
FEWEST_FOR_A_LEVEL = 30  # rows
STRETCHES_PER_STATE = 5  # into which a state's rows are cut, to find its typical level


class Share(NamedTuple):
    """A state's share of the rows, in training and in the new data."""

    state: int
    training: float
    new: float
    has_moved: bool


class Level(NamedTuple):
    """A column's mean in one state, in training and in the new data."""

    state: int
    column: str
    training: float
    new: float
    change: float  # in standard deviations

    @property
    def has_moved(self) -> bool:
        return abs(self.change) > LEAST_LEVEL_CHANGE


def shares_of(model: Model, new: Floats, n_rows: int) -> list[Share]:
    """The ``new`` shares beside those of training. Long stays leave more to chance, as they give few episodes."""
    training = model.stationary if model.row_shares is None else model.row_shares
    # The correlation from one row to the next of being in a state, were all other states one.
    carried = (model.transitions.diagonal() - training) / np.maximum(1 - training, 1e-9)
    carried = carried.clip(0, 1 - 1e-9)
    errors = np.sqrt(np.maximum(training * (1 - training), 0) / n_rows * (1 + carried) / (1 - carried))
    has_moved = np.abs(new - training) > np.maximum(STANDARD_ERRORS * errors, LEAST_SHARE_CHANGE)
    return [Share(state, training[state], new[state], bool(has_moved[state])) for state in range(model.n_states)]


def levels_of(model: Model, data: Sequences, states: Integers) -> list[Level]:
    """The level of each column of numbers, in each state that has enough rows.

    Over a baseline, a state has no fixed level, so there are none.
    """
    if model.has_baseline or not model.emission.hidden:
        return []
    centres, spreads = _in_training(model)
    turns = turns_of(model.emission.domains)
    found = []
    for column, domain in enumerate(model.emission.domains):
        if domain.alphabet is not None:
            continue
        for state in range(model.n_states):
            values = data.values[states == state, column]
            values = values[~np.isnan(values)]
            if len(values) < FEWEST_FOR_A_LEVEL:
                continue
            centre = centres[state, column]
            gap, spread = _mean_and_spread(_gaps(values, centre, turns[column]))
            spread = max(spread, spreads[state, column], 0.5 if domain.discrete else 1e-100)
            new = float(wrapped(centre + gap, turns[column]))
            found.append(Level(state, model.columns[column], centre, new, gap / spread))
    return found


def _in_training(model: Model) -> tuple[Floats, Floats]:
    """The levels and the spreads of training, each (states, columns).

    A lasting regime has kept those of its own rows.
    """
    centres, spreads = (part.copy() for part in model.centres_and_spreads())
    kept = {"mean": centres, "sd": spreads}
    for trait in model.traits:
        column = model.columns.index(trait.subject)
        if trait.parameter in kept and not model.emission.domains[column].circular:
            kept[trait.parameter][:, column] = trait.values
    return centres, spreads


def _gaps(values: Floats, centre: float, turn: float) -> Floats:
    """Each value's distance from the centre.

    Angles are measured around their own mean, so that their cluster is not cut in two.
    """
    if np.isnan(turn):
        return values - centre
    mean_angle = np.angle(np.exp(2j * np.pi * values / turn).mean()) * turn / (2 * np.pi)
    return wrapped(mean_angle - centre, turn) + wrapped(values - mean_angle, turn)


def _mean_and_spread(values: Floats) -> tuple[float, float]:
    """The mean and the sd of a typical stretch of time, so that a spike or a passing fault moves neither."""
    stretches = np.array_split(values, STRETCHES_PER_STATE)
    return float(np.median([part.mean() for part in stretches])), float(np.median([part.std() for part in stretches]))
