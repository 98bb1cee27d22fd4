"""One whole selection: a strategy for each template to try, over a range of sizes that grows if it must."""

from __future__ import annotations

from collections import Counter

import numpy as np

from statewise.basics.limits import MAX_AUTOMATON_STATES, MAX_STATES
from statewise.basics.words import states
from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.inference.baum_welch import Fit, Trainer
from statewise.options import Options
from statewise.selection import criteria
from statewise.selection.fit_notes import fit_notes
from statewise.selection.merge import mend_dips
from statewise.selection.preparation import most_states
from statewise.selection.results import Candidate, Selection
from statewise.selection.signs import ADVICE, surplus_signs
from statewise.selection.strategies import AS_PUBLISHED, STRATEGIES, standard, strategy_of
from statewise.selection.trainers import trainers_for
from statewise.transitions.tree import ContextTree

FIRST_MOST_STATES = 10


def select_with(data: Sequences, options: Options, signs: bool = True) -> Selection:
    """The check for ``signs`` of surplus states takes a tenth of a small selection, and changes no model."""
    if options.masked:
        raise InputError("A topology mask fixes the number of states, so it is for fit, not select.")
    trainers = trainers_for(data, options, options.min_states, selecting=True)
    data, options = trainers[0].data, trainers[0].options
    strategy, notes = strategy_of(options), list[str]()
    if size := settled_size(trainers[0]):
        if not options.min_states <= size <= (options.max_states or size):
            raise InputError(f"The data names all {states(size)}, so the range must include {size}.")
        paths = [standard(trainer, size, size) for trainer in trainers]
    else:
        named = len(trainers[0].template.state_names)
        if (options.max_states or named) < named:
            raise InputError(f"The data names {states(named)}, so there cannot be fewer.")
        ceiling, cause = most_states(data, options, options.max_states or _largest_allowed(options))
        paths = [grown_path(trainer, strategy, ceiling) for trainer in trainers]
        if ceiling < (options.max_states or max(options.min_states, min(FIRST_MOST_STATES, _largest_allowed(options)))):
            notes.append(f"The data has only {cause}, so no more than {states(ceiling)} could be tried.")
        elif ceiling == 1 and options.max_states is None:
            order = options.memory.fixed_order
            notes.append(f"At order {order}, 2 states are past the limit on the automaton. Lower the order.")
    candidates = [
        Candidate(fit, trainer) for trainer, path in zip(trainers, paths, strict=True) for fit in path.values()
    ]
    selection = Selection(candidates, options.criterion, strategy, *tally(trainers))
    sizes, best = sorted(selection._by_size), selection.model.n_states
    if len(sizes) > 1 and best == sizes[-1] and not notes and not options.clock.cut_short:
        advice = "Raise max_states to see if more do better." if options.max_states else "More are past the limits."
        notes.append(f"The best size, {states(best)}, is the largest tried. {advice}")
    if signs and len(sizes) > 1:
        selection.signs = surplus_signs(selection._winner.fit, selection._winner.trainer)
    selection._judge(options.clock.cut_short)
    notes += [*selection.signs, ADVICE] if selection.signs else []
    for trainer in trainers:
        trainer.expectation.release()
    selection.notes = [*data.notes, *notes, *fit_notes(selection._winner)]
    return selection


def tally(trainers: list[Trainer]) -> tuple[dict[int, int], int]:
    """The iterations by size, and the passes."""
    iterations = sum((trainer.iterations for trainer in trainers), Counter[int]())
    return iterations, sum(trainer.expectation.passes for trainer in trainers)


def settled_size(trainer: Trainer) -> int | None:
    """The number of states, if the data names the state of every row."""
    named, hidden = len(trainer.template.state_names), trainer.template.hidden
    return named if named and not (hidden and np.isnan(trainer.inputs.known_state).any()) else None


def _largest_allowed(options: Options) -> int:
    order = options.memory.fixed_order or 1
    return max(min(int(MAX_AUTOMATON_STATES ** (1 / order) + 1e-9), MAX_STATES), options.min_states)


def grown_path(trainer: Trainer, strategy: str, ceiling: int) -> dict[int, Fit]:
    options, named = trainer.options, len(trainer.template.state_names)
    ceiling = max(min(ceiling, trainer.most_states), named)
    fewest, most = max(min(options.min_states, ceiling), named), ceiling
    if (order := options.memory.fixed_order or 1) > 1:
        ContextTree.full(min(options.max_states or fewest, ceiling), order)  # refuse before any work
    if options.max_states is None and strategy != "climb":
        most = min(max(FIRST_MOST_STATES, 2 * fewest), ceiling)
    path = STRATEGIES[strategy](trainer, fewest, most)
    while most < ceiling and _best_size(path, trainer) == most and not options.clock.is_up():
        # Standard fits sizes apart; the others may find better small models on their way down.
        low, most = most + 1 if strategy == "standard" else fewest, min(2 * most, ceiling)
        for size, fit in STRATEGIES[strategy](trainer, low, most).items():
            if size not in path or fit.log_likelihood > path[size].log_likelihood:
                path[size] = fit
    if options.order == 1 and strategy not in AS_PUBLISHED:
        mend_dips(trainer, path)
    return path


def _best_size(path: dict[int, Fit], trainer: Trainer) -> int:
    return max(path, key=lambda size: criteria.score(trainer.options.criterion, path[size], trainer))
