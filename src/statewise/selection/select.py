"""One whole selection: a strategy for each template to try, over a range of sizes that grows if it must."""

from __future__ import annotations

import numpy as np

from statewise.basics.clock import Clock
from statewise.basics.limits import MAX_AUTOMATON_STATES, MAX_STATES
from statewise.basics.notes import Note
from statewise.basics.words import states
from statewise.errors import InputError
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.preparation import PreparedData
from statewise.selection import criteria
from statewise.selection.fit_notes import fit_notes
from statewise.selection.merge import mend_dips
from statewise.selection.ranking import Candidate, Ranking, Work
from statewise.selection.results import Selection
from statewise.selection.signs import ADVICE, surplus_signs
from statewise.selection.strategies import AS_PUBLISHED, STRATEGIES, standard, strategy_of
from statewise.selection.trainers import trainers_for
from statewise.selection.uneven_times import rivals_in_time
from statewise.spec import SearchSettings
from statewise.transitions.tree import ContextTree

FIRST_MOST_STATES = 10
AT_TOP = "The best size, {size}, is the largest tried. {advice}"
TOO_LITTLE = "The data has only {cause}, so no more than {most} could be tried."


def select_with(
    prepared: PreparedData, settings: SearchSettings, clock: Clock | None = None, signs: bool = True
) -> Selection:
    """The check for ``signs`` of surplus states takes a tenth of a small selection, and changes no model."""
    if prepared.spec.masked:
        raise InputError("A topology mask fixes the number of states, so it is for fit, not select.")
    trainers = trainers_for(prepared, settings, clock, settings.min_states, selecting=True)
    strategy, clock = strategy_of(prepared.spec, settings), trainers[0].clock
    paths, notes = _paths(trainers, strategy)
    candidates = [
        Candidate(fit, trainer) for trainer, path in zip(trainers, paths, strict=True) for fit in path.values()
    ]
    if timed := rivals_in_time(candidates, settings.criterion):
        candidates, trainers = timed, [*trainers, timed[0].trainer]
    work, ranking = Work.of(trainers), Ranking(candidates, settings.criterion)
    if ranking.at_top and not notes and not clock.cut_short:
        advice = "Raise max_states to see if more do better." if settings.max_states else "More are past the limits."
        notes.append(Note(AT_TOP, size=states(ranking.size), advice=advice))
    found = surplus_signs(ranking.winner.fit, ranking.winner.trainer) if signs and len(ranking.by_size) > 1 else []
    for trainer in trainers:
        trainer.expectation.release()
    notes = [*prepared.rows.notes, *notes, *found, *[ADVICE] * bool(found), *fit_notes(ranking.winner)]
    return Selection(ranking, strategy, work, *ranking.judged(clock.cut_short, bool(found)), notes, found)


def _paths(trainers: list[Trainer], strategy: str) -> tuple[list[dict[int, Fit]], list[str]]:
    """Each trainer's fit of each size, and a note if the range had to be cut."""
    first, settings = trainers[0], trainers[0].settings
    if size := settled_size(first):
        if not settings.min_states <= size <= (settings.max_states or size):
            raise InputError(f"The data names all {states(size)}, so the range must include {size}.")
        return [standard(trainer, size, size) for trainer in trainers], []
    named, order = len(first.template.state_names), first.spec.memory.fixed_order or 1
    if (settings.max_states or named) < named:
        raise InputError(f"The data names {states(named)}, so there cannot be fewer.")
    largest = max(min(int(MAX_AUTOMATON_STATES ** (1 / order) + 1e-9), MAX_STATES), settings.min_states)
    (ceiling, cause), notes = first.prepared.most_states(settings.max_states or largest), list[str]()
    if ceiling < (settings.max_states or max(settings.min_states, min(FIRST_MOST_STATES, largest))):
        notes.append(Note(TOO_LITTLE, cause=cause, most=states(ceiling)))
    elif ceiling == 1 and settings.max_states is None:
        notes.append(f"At order {order}, 2 states are past the limit on the automaton. Lower the order.")
    return [grown_path(trainer, strategy, ceiling) for trainer in trainers], notes


def settled_size(trainer: Trainer) -> int | None:
    """The number of states, if the data names the state of every row."""
    named, hidden = len(trainer.template.state_names), trainer.template.hidden
    return named if named and not (hidden and np.isnan(trainer.inputs.known_state).any()) else None


def grown_path(trainer: Trainer, strategy: str, ceiling: int) -> dict[int, Fit]:
    named = len(trainer.template.state_names)
    ceiling = max(min(ceiling, trainer.most_states), named)
    fewest, most = max(min(trainer.settings.min_states, ceiling), named), ceiling
    if (order := trainer.spec.memory.fixed_order or 1) > 1:
        ContextTree.full(min(trainer.settings.max_states or fewest, ceiling), order)  # refuse before any work
    if trainer.settings.max_states is None and strategy != "climb":
        most = min(max(FIRST_MOST_STATES, 2 * fewest), ceiling)
    path = STRATEGIES[strategy](trainer, fewest, most)
    while most < ceiling and _best_size(path, trainer) == most and not trainer.clock.is_up():
        # Standard fits sizes apart; the others may find better small models on their way down.
        low, most = most + 1 if strategy == "standard" else fewest, min(2 * most, ceiling)
        for size, fit in STRATEGIES[strategy](trainer, low, most).items():
            if size not in path or fit.log_likelihood > path[size].log_likelihood:
                path[size] = fit
    if trainer.spec.order == 1 and strategy not in AS_PUBLISHED:
        mend_dips(trainer, path)
    return path


def _best_size(path: dict[int, Fit], trainer: Trainer) -> int:
    return max(path, key=lambda size: criteria.score(trainer.settings.criterion, path[size], trainer))
