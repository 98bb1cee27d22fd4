"""One whole fit: of a given size, or onwards from a given model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from statewise.basics.checks import whole_number
from statewise.basics.clock import Clock
from statewise.basics.limits import MAX_STATES
from statewise.basics.words import states
from statewise.data.scales import measure
from statewise.data.timing import typical_step
from statewise.errors import InputError
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.holding import HoldingTrainer
from statewise.inference.preparation import PreparedData, with_numbered_entries
from statewise.inference.starts import masked_start
from statewise.inference.uncertainty import Estimates
from statewise.model.model import Model
from statewise.selection.agreement import check_agreement
from statewise.selection.fit_notes import fit_notes
from statewise.selection.merge import ROUGH, MergeSearch
from statewise.selection.one_size import fits_of_size
from statewise.selection.ranking import Candidate, Work
from statewise.selection.results import FitResult
from statewise.selection.select import settled_size
from statewise.selection.soundness import merit
from statewise.selection.trainers import trainers_for
from statewise.selection.uneven_times import rivals_in_time
from statewise.spec import ModelSpec, SearchSettings
from statewise.transitions.chain import Chain
from statewise.transitions.continuous import Continuous, exact_states
from statewise.transitions.refined import Refined

FIT_STARTS = 4  # unless `restarts` says otherwise
MASK_NAMINGS = 8  # ways to assign the states of a free fit to the places of a topology mask
AGREEING = 0.1  # nats within which two starts count as having reached the same optimum, by convention


def fit_with(
    prepared: PreparedData, n_states: int | None, settings: SearchSettings, clock: Clock | None = None
) -> FitResult:
    """The best fit of one size, over all templates and starts. With no ``n_states``, the data or a mask gives it."""
    if n_states is not None:
        whole_number("n_states", n_states, 1, MAX_STATES)
    trainers = trainers_for(prepared, settings, clock, n_states or 1)
    size = _size(trainers[0], n_states)
    found = [_fits(trainer, size) for trainer in trainers]
    bests = [
        Candidate(max(fits, key=partial(merit, trainer=trainer)), trainer, keep_order=trainer.spec.masked)
        for trainer, fits in zip(trainers, found, strict=True)
    ]
    winner = max(bests, key=lambda candidate: candidate.score("bic"))
    timed = rivals_in_time([winner], "bic")
    if timed:
        return _result(timed[0], [timed[0].fit], [*trainers, timed[0].trainer])
    return _result(winner, found[bests.index(winner)], trainers)


def _fits(trainer: Trainer, size: int) -> list[Fit]:
    """A fit for each start. Unless a single start is asked for, the search of `select` may add a better one."""
    fits = fits_of_size(trainer, size, trainer.settings.restarts or FIT_STARTS)
    if 1 in (size, trainer.settings.restarts) or trainer.spec.order != 1 or settled_size(trainer):
        return fits
    if trainer.clock.is_up() or not any(fit.converged for fit in fits):  # a limit on the work holds for the search too
        return fits
    searcher = trainer.changed(settings=replace(trainer.settings, restarts=None))
    if trainer.spec.masked:
        return fits + _searched_under_mask(trainer, searcher, size)
    return fits + _searched_beyond(fits, trainer, searcher, size)


def _searched_beyond(fits: list[Fit], trainer: Trainer, searcher: Trainer, size: int) -> list[Fit]:
    """The fit that merging and splitting finds, if it beats all of these."""
    search = MergeSearch(searcher, size, size)
    for fit in fits:
        search.offer(fit)
    search.explore()
    lead = merit(search.fits[size], trainer) - max(merit(fit, trainer) for fit in fits)
    return [trainer.resume(search.fits[size])] if lead > AGREEING / 10 else []


def _searched_under_mask(trainer: Trainer, searcher: Trainer, size: int) -> list[Fit]:
    """The fit whose states are found without the topology mask, and then given their best places in it."""
    unmasked = searcher.changed(spec=replace(trainer.spec, topology="ergodic")).unrefined()
    search = MergeSearch(unmasked, size, size)
    search.explore()
    if trainer.template.state_names:  # whose places in the mask are fixed
        return []
    named = [trainer.fit(*masked_start(trainer, search.fits[size], n), rough=ROUGH) for n in range(MASK_NAMINGS)]
    best = max(named, key=partial(merit, trainer=trainer))
    return [trainer.fit(best.chain, best.emission)]


def fit_further(
    initial: Model,
    data: Any,
    n_states: int | None,
    asked: ModelSpec,
    settings: SearchSettings,
    fixed: Sequence[str] = (),
) -> FitResult:
    """The fit that sets out from an initial model, with the ``fixed`` parameters held.

    That model decides the structure, though a stationary start, free stays and exact entries can be added.
    """
    if fixed and settings.min_stay:
        raise InputError("min_stay does not go with fixed.")
    trainer, chain = going_on(initial, data, asked, settings, n_states, HoldingTrainer if fixed else Trainer)
    if isinstance(trainer, HoldingTrainer):
        chain, emission, *_ = Trainer.fit(trainer, chain, initial.emission, most=0)  # with what was added
        trainer.hold(Estimates(chain, emission, initial.columns, initial.state_names), fixed)
    fit = trainer.fit(chain, initial.emission)
    return _result(Candidate(fit, trainer, keep_order=True, initial=initial), [fit], [trainer])


def going_on(
    initial: Model,
    data: Any,
    asked: ModelSpec,
    settings: SearchSettings,
    n_states: int | None = None,
    kind: type[Trainer] = Trainer,
) -> tuple[Trainer, Chain]:
    """A trainer for models like the initial one on this data, and the chain to set out from."""
    numbered = asked if initial.emission.hidden else with_numbered_entries(asked, initial.names_in_data)
    check_agreement(numbered, initial, n_states, settings.restarts)
    added = {name: getattr(asked, name) for name in asked.chosen() & {"start", "stays", "exact_entry"}}
    if "stays" in added:  # a variable order may have come out as 1
        added["order"] = 1
    spec = replace(initial.spec or asked, **added)
    rows = initial.read(data)
    schema = initial.schema
    chain = initial.chain
    rows = replace(rows, values=rows.values.copy())
    roles = replace(schema.roles, needs_whole_past=False)
    if isinstance(chain, Continuous):
        roles = replace(roles, step=typical_step(rows))
        chain = chain.timed_as(roles.step, exact_states(numbered, roles) or chain.exact)
    prepared = PreparedData(rows, spec, roles, dict(zip(rows.columns, initial.emission.domains, strict=True)))
    clock = Clock(settings.time_limit)
    refinement = chain if isinstance(chain, Refined) else None
    return kind(prepared, settings, clock, initial.emission, measure(rows.values), refinement), chain


def _size(trainer: Trainer, n_states: int | None) -> int:
    """The number of states to fit, on which the keyword, the mask and the data must agree."""
    named = len(trainer.template.state_names)
    source_in_data = "the known states" if trainer.template.hidden else "the observed symbols"
    sizes = {
        "n_states": n_states,
        "the topology mask": len(trainer.spec.topology) if trainer.spec.masked else None,
        source_in_data: settled_size(trainer),
    }
    given = {source: size for source, size in sizes.items() if size is not None}
    if not given and not named:
        raise InputError("Give n_states or an initial model, or let select find the number of states.")
    if len(set(given.values())) > 1:
        raise InputError(" but ".join(f"{states(size)} follow from {source}" for source, size in given.items()) + ".")
    size = whole_number("The number of states", given.popitem()[1] if given else named, 1, MAX_STATES)
    if size < named:
        raise InputError(f"The data names {states(named)}, so there cannot be fewer.")
    trainer.prepared.check_room_for(size, named)
    return size


def _result(winner: Candidate, fits: list[Fit], trainers: list[Trainer]) -> FitResult:
    best = winner.fit
    winner.trainer.expectation.release()
    agreeing = sum(abs(fit.log_likelihood - best.log_likelihood) < AGREEING for fit in fits)
    work = Work.of(trainers)
    notes = [*winner.trainer.data.notes, *fit_notes(winner)]
    return FitResult(winner, work, notes, starts=len(fits), agreeing_starts=agreeing)
