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

FIRST_MOST_STATES = 10  # the top of the first range, which doubles for as long as its top is the best size
AT_TOP = "The best size, {size}, is the largest tried. {advice}"
TOO_LITTLE = "The data has only {cause}, so no more than {most} could be tried."


def select_with(
    prepared: PreparedData, settings: SearchSettings, clock: Clock | None = None, signs: bool = True
) -> Selection:
    """The selection of a number of states for prepared data.

    The check for ``signs`` of surplus states takes a tenth of a small selection, and changes no model.
    """
    if prepared.spec.masked:
        raise InputError("A topology mask fixes the number of states, so it is for fit, not select.")
    trainers = trainers_for(prepared, settings, clock, settings.min_states, selecting=True)
    strategy = strategy_of(prepared.spec, settings)
    clock = trainers[0].clock
    searched, notes = _fits_by_trainer(trainers, strategy)
    candidates = [
        Candidate(fit, trainer) for trainer, fits in zip(trainers, searched, strict=True) for fit in fits.values()
    ]
    timed = rivals_in_time(candidates, settings.criterion)
    if timed:
        candidates = timed
        trainers = [*trainers, timed[0].trainer]
    work = Work.of(trainers)
    ranking = Ranking(candidates, settings.criterion)
    if ranking.at_top and not notes and not clock.cut_short:
        advice = "Raise max_states to see if more do better." if settings.max_states else "More are past the limits."
        notes.append(Note(AT_TOP, size=states(ranking.size), advice=advice))
    found_signs = []
    if signs and len(ranking.by_size) > 1:
        found_signs = surplus_signs(ranking.winner.fit, ranking.winner.trainer)
    for trainer in trainers:
        trainer.expectation.release()
    notes = [*prepared.rows.notes, *notes, *found_signs]
    if found_signs:
        notes.append(ADVICE)
    notes += fit_notes(ranking.winner)
    verdict, clarity = ranking.judged(clock.cut_short, has_signs=bool(found_signs))
    return Selection(ranking, strategy, work, verdict, clarity, notes, found_signs)


def _fits_by_trainer(trainers: list[Trainer], strategy: str) -> tuple[list[dict[int, Fit]], list[str]]:
    """Each trainer's fit of each size, and a note if the range had to be cut."""
    first = trainers[0]
    settings = trainers[0].settings
    size = settled_size(first)
    if size:
        if not settings.min_states <= size <= (settings.max_states or size):
            raise InputError(f"The data names all {states(size)}, so the range must include {size}.")
        return [standard(trainer, size, size) for trainer in trainers], []
    ceiling, notes = _ceiling(first)
    return [grown_path(trainer, strategy, ceiling) for trainer in trainers], notes


def _ceiling(trainer: Trainer) -> tuple[int, list[str]]:
    """The most states that the settings, the limits and the data allow, and a note if that cuts the range."""
    settings = trainer.settings
    named = len(trainer.template.state_names)
    order = trainer.spec.memory.fixed_order or 1
    if (settings.max_states or named) < named:
        raise InputError(f"The data names {states(named)}, so there cannot be fewer.")
    largest = max(min(int(MAX_AUTOMATON_STATES ** (1 / order) + 1e-9), MAX_STATES), settings.min_states)
    ceiling, cause = trainer.prepared.most_states(settings.max_states or largest)
    notes: list[str] = []
    if ceiling < (settings.max_states or max(settings.min_states, min(FIRST_MOST_STATES, largest))):
        notes.append(Note(TOO_LITTLE, cause=cause, most=states(ceiling)))
    elif ceiling == 1 and settings.max_states is None:
        notes.append(f"At order {order}, 2 states are past the limit on the automaton. Lower the order.")
    return ceiling, notes


def settled_size(trainer: Trainer) -> int | None:
    """The number of states, if the data names the state of every row."""
    named = len(trainer.template.state_names)
    hidden = trainer.template.hidden
    return named if named and not (hidden and np.isnan(trainer.inputs.known_state).any()) else None


def grown_path(trainer: Trainer, strategy: str, ceiling: int) -> dict[int, Fit]:
    """The strategy's fit of each size, over a range that doubles up to ``ceiling`` while its top is the best."""
    named = len(trainer.template.state_names)
    ceiling = max(min(ceiling, trainer.most_states), named)
    fewest = max(min(trainer.settings.min_states, ceiling), named)
    order = trainer.spec.memory.fixed_order or 1
    if order > 1:
        ContextTree.full(min(trainer.settings.max_states or fewest, ceiling), order)  # refuse before any work
    most = ceiling
    if trainer.settings.max_states is None and strategy != "climb":
        most = min(max(FIRST_MOST_STATES, 2 * fewest), ceiling)
    fits = STRATEGIES[strategy](trainer, fewest, most)
    while most < ceiling and _best_size(fits, trainer) == most and not trainer.clock.is_up():
        # Standard fits sizes apart; the others may find better small models on their way down.
        low = most + 1 if strategy == "standard" else fewest
        most = min(2 * most, ceiling)
        for size, fit in STRATEGIES[strategy](trainer, low, most).items():
            if size not in fits or fit.log_likelihood > fits[size].log_likelihood:
                fits[size] = fit
    if trainer.spec.order == 1 and strategy not in AS_PUBLISHED:
        mend_dips(trainer, fits)
    return fits


def _best_size(fits: dict[int, Fit], trainer: Trainer) -> int:
    return max(fits, key=lambda size: criteria.score(trainer.settings.criterion, fits[size], trainer))
