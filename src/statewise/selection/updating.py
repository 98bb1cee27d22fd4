"""A search that sets out from a model of brief states. It keeps them in their places, and adds states after them."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.limits import MAX_STATES
from statewise.basics.notes import Note
from statewise.basics.words import states
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference import ordering
from statewise.inference.applied import Applied
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.breakdown import may_lose
from statewise.inference.segments import Episodes
from statewise.model.model import Model
from statewise.selection.fit import going_on
from statewise.selection.fit_notes import fit_notes
from statewise.selection.meanings import CHANGED, UNLIKE, gains_by_row
from statewise.selection.merge import MOST_SPLIT_STATES, ROUGH
from statewise.selection.moves import split_start
from statewise.selection.ranking import Candidate, Ranking, Work
from statewise.selection.results import Selection
from statewise.selection.select import AT_TOP, settled_size
from statewise.selection.soundness import merit
from statewise.spec import ModelSpec, SearchSettings
from statewise.transitions.matrix import Dense

SURPRISING_SHARES = 0.01, 0.05, 0.2  # of the rows, from which a new state sets out
FEWEST_SEED_ROWS = 10  # however small that share is
ENTERING = 0.01  # the chance of a step into a new state, at the start
STAYING = 0.9  # and that of staying in it
SHORTEST_STAY = 3.0  # rows on average, below which a state holds stray values and is no regime
FEWEST_REGIME_ROWS = 20  # fewer may be one burst of noise
NO_REGIME = "One more state scores better, but its rows are few, stray, or much like those of the known states."


def select_further(
    initial: Model, data: Any, asked: ModelSpec, settings: SearchSettings, *, only_regimes: bool
) -> Selection:
    """Adds states while the criterion gains. With ``only_regimes``, each must also last and be unlike the known."""
    trainer, chain = going_on(initial, data, asked, settings)
    most = _most_states(initial, trainer)
    before = initial.applied_to(trainer.data)
    known = trainer.fit(chain, initial.emission, most=0)
    best = Candidate(trainer.fit(chain, initial.emission), trainer, keep_order=True, initial=initial)
    candidates = [best]
    doubt = None
    while best.n_states < most and (best.n_states < settings.min_states or not trainer.clock.is_up()):
        settings.report(f"Adding a state to {best.n_states}")
        larger = Candidate(_larger(trainer, known, best.fit, before), trainer, keep_order=True, initial=initial)
        candidates.append(larger)
        if best.n_states >= settings.min_states:
            if not larger.keeps_stays or larger.score(settings.criterion) <= best.score(settings.criterion):
                break
            if only_regimes and not _adds_a_regime(best, larger, before):
                doubt = NO_REGIME
                break
        best = larger
        known = larger.fit
    allowed = [own for own in candidates if own.n_states >= settings.min_states]
    ranking = Ranking(allowed, settings.criterion, best.n_states)
    verdict, clarity = ranking.judged(trainer.clock.cut_short, has_signs=False)
    notes = [*trainer.data.notes, *fit_notes(best)]
    if ranking.at_top and not trainer.clock.cut_short:
        notes.append(Note(AT_TOP, size=states(best.n_states), advice="Raise max_states to see if more do better."))
    trainer.expectation.release()
    explanation = [f"The search set out from the {states(initial.n_states)} of the initial model."]
    if doubt:
        explanation.append(doubt)
    work = Work.of([trainer])
    return Selection(ranking, "initial", work, verdict, clarity, notes, signs=[], explanation=explanation)


def check_search_from(initial: Model, settings: SearchSettings) -> None:
    """Refuses what a search from an initial model cannot do."""
    if settings.strategy is not None:
        raise InputError("A search from an initial model adds one state at a time, so leave out strategy.")
    if settings.criterion == "heldout":
        raise InputError("The initial model may have seen the held-out rows, so choose another criterion.")
    if (settings.max_states or MAX_STATES) < initial.n_states:
        raise InputError(f"The initial model has {states(initial.n_states)}, and a search from it keeps them all.")


def _most_states(initial: Model, trainer: Trainer) -> int:
    """The most states that the search may reach. A model that can take no more states is refused."""
    chain = initial.chain
    settings = trainer.settings
    if initial.order > 1 or chain.left_right or trainer.spec.masked or settled_size(trainer):
        raise InputError(
            "No state can be added to a model with a higher order or a topology, or where the data names every "
            "row's state. Fit it further at its own size, with fit (statewise select --initial)."
        )
    most, cause = trainer.prepared.most_states(settings.max_states or MAX_STATES)
    if max(most, initial.n_states) < settings.min_states:
        raise InputError(f"{states(settings.min_states)} cannot be fitted: the data has only {cause}.")
    return most


def _larger(trainer: Trainer, known: Fit, fitted: Fit, before: Applied) -> Fit:
    """The best fit with one more state, which comes last.

    It sets out from the rows that the ``known`` states predict worst, or from half of a state of the ``fitted`` model.
    """
    rng = trainer.random(fitted.n_states, 0, 7)
    log_densities = _applied(trainer, known, before).filtered.log_densities
    fits = []
    for share in SURPRISING_SHARES:
        with may_lose():
            fits.append(trainer.fit(*_seeded_start(trainer, known, log_densities, share, rng), rough=ROUGH))
    for state in np.argsort(-fitted.occupancy, kind="stable")[:MOST_SPLIT_STATES].tolist():
        if fits and trainer.clock.is_up():
            break
        with may_lose():
            halves = trainer.fit(*split_start(fitted, state, rng, 0), rough=ROUGH)
            fits.append(_with_new_half_last(trainer, halves, state, before))
    if not fits:
        raise InputError(f"No model of {states(fitted.n_states + 1)} could be fitted. Lower max_states.")
    return trainer.resume(max(fits, key=partial(merit, trainer=trainer)))


def _applied(trainer: Trainer, fit: Fit, before: Applied) -> Applied:
    """A fit on the same rows as ``before``."""
    return Candidate(fit, trainer, keep_order=True).model.applied(before.data, before.inputs)


def _seeded_start(
    trainer: Trainer, known: Fit, log_densities: Floats, share: float, rng: np.random.Generator
) -> tuple[Dense, Emission]:
    """The known states as they are, and one more for this share of the rows with the lowest densities."""
    k = known.n_states
    surprising = np.argsort(log_densities, kind="stable")[: max(int(share * trainer.n_rows), FEWEST_SEED_ROWS)]
    weights = np.ones((k + 1, trainer.n_rows))
    weights[k] = np.isin(np.arange(trainer.n_rows), surprising)
    seeded = trainer.template.seeded(trainer.inputs, weights, trainer.regularisation, rng)
    emission = known.emission.with_parameters(np.vstack([known.emission.parameters, seeded.parameters[k]]))
    rows = np.column_stack([Dense.approximating(known.chain, known.counts).rows, np.full(k + 1, ENTERING)])
    own_row = np.append(np.full(k, (1 - STAYING) / k), STAYING)
    return Dense.from_counts(np.insert(rows, k, own_row, axis=0), left_right=False), emission


def _with_new_half_last(trainer: Trainer, fit: Fit, state: int, before: Applied) -> Fit:
    """The fit with one half of a split state moved to the end.

    The half whose rows the initial model predicts better keeps the place.
    """
    path = _applied(trainer, fit, before).path
    familiarity = []
    for half in state, state + 1:
        own = before.filtered.log_densities[path == half]
        familiarity.append(np.median(own) if len(own) else -np.inf)
    has_label = fit.emission.labels[state] >= 0
    new = state + 1 if has_label or familiarity[0] >= familiarity[1] else state
    order = np.append(np.delete(np.arange(fit.n_states), new), new)
    return trainer.fit(*ordering.reordered(fit.chain, fit.emission, order), most=0)


def _adds_a_regime(smaller: Candidate, larger: Candidate, before: Applied) -> bool:
    """Whether the last state lasts, and is unlike both the initial states and those that were added before it."""
    after = _applied(larger.trainer, larger.fit, before)
    is_new = after.path == smaller.n_states
    episodes = Episodes.of(after.path, after.data.offsets)
    stays = episodes.lengths[episodes.states == smaller.n_states]
    if is_new.sum() < FEWEST_REGIME_ROWS or stays.mean() < SHORTEST_STAY:
        return False
    if np.median(gains_by_row(before, after)[is_new]) <= UNLIKE:
        return False
    if smaller.initial and smaller.n_states == smaller.initial.n_states:
        return True
    # Half of a regime that was just added is as unlike the initial states as the whole.
    return bool(np.median(gains_by_row(_applied(smaller.trainer, smaller.fit, before), after)[is_new]) > CHANGED)
