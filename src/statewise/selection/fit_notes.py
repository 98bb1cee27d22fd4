"""What a user should be told about a fit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from statewise.basics.notes import Note
from statewise.inference import ordering
from statewise.kernels.caching import cache_notes
from statewise.selection.one_size import never_left
from statewise.selection.ranking import Candidate

AT_CAP = (
    "The fit reached the cap of {cap} iterations before it converged. "
    "Raise max_iterations (--max-iterations) to let it finish."
)
AT_DEPTH = "The tree reaches the greatest depth allowed, {depth}. A larger max_depth (--max-depth) may find more."
ABSORBING = "{noun} {state!r} is never left in the data, so it is absorbing."
IN_TIME = "The times are uneven, so the model has rates in continuous time."
IN_ROWS = (
    "The times are uneven, yet the model takes the rows as evenly spaced: rates fit worse, or do not go with it. "
    "continuous_time=True (--continuous-time) asks for them."
)
NO_MEAN = "Symbols have no mean, so lag does not act on {columns}."
TWO_VALUES = (
    "Column {column!r} has only two values, so it is categorical rather than a measurement. "
    "Give it that family: emission={{{column!r}: 'categorical'}}."
)
AT_FLOOR = (
    "Column {column!r}: {states} would collapse onto a single value, so the standard deviation "
    "is held at its floor of {floor:.3g} ({reason})."
)


def fit_notes(winner: Candidate, noun: str = "state") -> list[str]:
    """The notes on a fit: limits that it met, absorbing states, how time was taken, and spreads at their floor."""
    fit = winner.fit
    model = winner.model
    settings = winner.trainer.settings
    memory = winner.trainer.spec.memory
    notes = winner.trainer.clock.notes()
    if not fit.converged and settings.tolerance is not None and not notes:
        notes.append(Note(AT_CAP, cap=settings.max_iterations))
    if not memory.fixed_order and model.order == memory.max_depth > 1:
        notes.append(Note(AT_DEPTH, depth=model.order))
    names = _names_in_model(winner)
    notes += fit.chain.notes(fit.counts, settings.smoothing, names)
    notes += [Note(ABSORBING, noun=noun.capitalize(), state=names[state]) for state in never_left(fit)]
    return [*notes, *_lag_notes(winner), *_time_notes(winner), *_floor_notes(winner, noun), *cache_notes()]


def _lag_notes(winner: Candidate) -> Iterator[Note]:
    """A note if the model has a lag, and columns of symbols on which it cannot act."""
    model = winner.model
    symbols = [name for name, domain in zip(model.columns, model.emission.domains, strict=True) if domain.alphabet]
    if symbols and model.emission.lag:
        yield Note(NO_MEAN, columns=", ".join(map(repr, symbols)))


def _time_notes(winner: Candidate) -> Iterator[str]:
    """A note on how uneven times were taken, unless the user turned continuous time off."""
    model = winner.model
    if winner.trainer.data.uneven and winner.trainer.spec.continuous_time is not False and model.n_states > 1:
        yield IN_TIME if model.schema.roles.timed else IN_ROWS


def _names_in_model(winner: Candidate) -> list[Any]:
    """What the model calls each state of the fit, since it may have put them in another order."""
    names = list(winner.model.state_names)
    if winner.keep_order:
        return names
    order = ordering.canonical(winner.fit.chain, winner.fit.emission)
    return [names[place] for place in np.argsort(order)]


def _floor_notes(winner: Candidate, noun: str) -> Iterator[Note]:
    """A note for each column in which some state's standard deviation is held at its floor."""
    model = winner.model
    trainer = winner.trainer
    scales = trainer.regularisation.scales
    floored = model.emission.at_floor(scales) & ~trainer.has_wanted_floor
    for c in np.flatnonzero(floored.any(axis=0)):
        values = trainer.data.values[:, c]
        step = scales.resolutions[c]
        if step and np.isin(values[~np.isnan(values)], (np.fmin.reduce(values), np.fmax.reduce(values))).all():
            yield Note(TWO_VALUES, column=model.columns[c])
            continue
        holders = np.unique(model.chain.emission_states[floored[:, c]])
        plural = "s" if len(holders) > 1 else ""
        which = f"{noun}{plural} {', '.join(str(model.headings[state]) for state in holders)}"
        rounded = step**2 / 4 >= scales.floors[c]
        reason = f"the values come in steps of {step:.3g}" if rounded else "the values hardly vary"
        yield Note(AT_FLOOR, column=model.columns[c], states=which, floor=np.sqrt(scales.floors[c]), reason=reason)
