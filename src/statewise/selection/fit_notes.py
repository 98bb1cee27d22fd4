"""What a user should be told about a fit."""

from __future__ import annotations

import numpy as np

from statewise.kernels.caching import cache_notes
from statewise.selection.one_size import never_left
from statewise.selection.results import Candidate
from statewise.transitions.logit import Logit


def fit_notes(winner: Candidate) -> list[str]:
    fit, model, options = winner.fit, winner.model, winner.trainer.options
    notes = options.clock.notes()
    if not fit.converged and options.tolerance is not None and not notes:
        notes.append(
            f"The fit reached the cap of {options.max_iterations} iterations before it converged. "
            "Raise max_iterations to let it finish."
        )
    if not options.memory.fixed_order and model.order == options.memory.max_depth > 1:
        notes.append(f"The tree reaches the greatest depth allowed, {model.order}. A larger max_depth may find more.")
    for name in fit.chain.separated(fit.counts, options.smoothing) if isinstance(fit.chain, Logit) else ():
        notes.append(
            f"The covariate {name!r} separates some transitions perfectly, so its slope has no finite maximum. "
            "A weak prior keeps it finite: trust its sign, not its size."
        )
    for state in never_left(fit):
        notes.append(f"State {fit.emission.state_names[state]!r} is never left in the data, so it is absorbing.")
    if model.emission.lag or model._schema.roles.means_on:
        symbols = [
            repr(name) for name, domain in zip(model.columns, model.emission.domains, strict=True) if domain.alphabet
        ]
        notes += [f"Symbols have no mean, so means_on and lag do not act on {', '.join(symbols)}."] * bool(symbols)
    return [*notes, *_floor_notes(winner), *cache_notes()]


def _floor_notes(winner: Candidate) -> list[str]:
    model, trainer, notes = winner.model, winner.trainer, []
    scales = trainer.regularisation.scales
    floored = model.emission.at_floor(scales) & ~trainer.has_wanted_floor
    for c in np.flatnonzero(floored.any(axis=0)):
        column = trainer.data.values[:, c]
        if (
            np.isin(column[~np.isnan(column)], (np.fmin.reduce(column), np.fmax.reduce(column))).all()
            and scales.resolutions[c]
        ):
            notes.append(
                f"Column {model.columns[c]!r} has only two values, so it is categorical rather than a measurement. "
                f"Give it that family: emission={{{model.columns[c]!r}: 'categorical'}}."
            )
            continue
        holders = np.unique(model._chain.emission_states[floored[:, c]])
        which = f"state{'s' * (len(holders) > 1)} {', '.join(map(str, holders))}"
        rounded = scales.resolutions[c] ** 2 / 4 >= scales.floors[c]
        reason = f"the values come in steps of {scales.resolutions[c]:.3g}" if rounded else "the values hardly vary"
        notes.append(
            f"Column {model.columns[c]!r}: {which} would collapse onto a single value, so the standard deviation "
            f"is held at its floor of {np.sqrt(scales.floors[c]):.3g} ({reason})."
        )
    return notes
