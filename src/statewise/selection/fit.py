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
from statewise.selection.merge import ROUGH, Path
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

FIT_STARTS = 4
MASK_NAMINGS = 8
AGREEING = 0.1  # nats


def fit_with(
    prepared: PreparedData, n_states: int | None, settings: SearchSettings, clock: Clock | None = None
) -> FitResult:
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
    if timed := rivals_in_time([winner], "bic"):
        return _result(timed[0], [timed[0].fit], [*trainers, timed[0].trainer])
    return _result(winner, found[bests.index(winner)], trainers)


def _fits(trainer: Trainer, size: int) -> list[Fit]:
    """One per start. Unless a single start is asked for, the search of `select` adds one if it does better."""
    fits = fits_of_size(trainer, size, trainer.settings.restarts or FIT_STARTS)
    if 1 in (size, trainer.settings.restarts) or trainer.spec.order != 1 or settled_size(trainer):
        return fits
    if trainer.clock.is_up() or not any(fit.converged for fit in fits):  # a limit on the work holds for the search too
        return fits
    searcher = trainer.changed(settings=replace(trainer.settings, restarts=None))
    if trainer.spec.masked:
        searcher = searcher.changed(spec=replace(trainer.spec, topology="ergodic")).unrefined()
    path = Path(searcher, size, size)
    for fit in () if trainer.spec.masked else fits:
        path.offer(fit)
    path.explore()
    if not trainer.spec.masked:
        lead = merit(path.fits[size], trainer) - max(merit(fit, trainer) for fit in fits)
        return [*fits, trainer.resume(path.fits[size])] if lead > AGREEING / 10 else fits
    if trainer.template.state_names:  # whose places in the mask are fixed
        return fits
    named = [trainer.fit(*masked_start(trainer, path.fits[size], n), rough=ROUGH) for n in range(MASK_NAMINGS)]
    return [*fits, trainer.fit(*max(named, key=partial(merit, trainer=trainer))[:2])]


def fit_further(
    initial: Model,
    data: Any,
    n_states: int | None,
    asked: ModelSpec,
    settings: SearchSettings,
    fixed: Sequence[str] = (),
) -> FitResult:
    """The initial model decides its structure, though a stationary start, free stays and exact entries can be added."""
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
    rows, schema, chain = initial.read(data), initial.schema, initial.chain
    rows = replace(rows, values=rows.values.copy())
    roles = replace(schema.roles, needs_whole_past=False)
    if isinstance(chain, Continuous):
        roles = replace(roles, step=typical_step(rows))
        chain = chain.timed_as(roles.step, exact_states(numbered, roles) or chain.exact)
    prepared = PreparedData(rows, spec, roles, dict(zip(rows.columns, initial.emission.domains, strict=True)))
    clock, refinement = Clock(settings.time_limit), chain if isinstance(chain, Refined) else None
    return kind(prepared, settings, clock, initial.emission, measure(rows.values), refinement), chain


def _size(trainer: Trainer, n_states: int | None) -> int:
    named = len(trainer.template.state_names)
    sizes = {"n_states": n_states, "the topology mask": len(trainer.spec.topology) if trainer.spec.masked else None}
    sizes["the known states" if trainer.template.hidden else "the observed symbols"] = settled_size(trainer)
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
    return FitResult(winner, Work.of(trainers), [*winner.trainer.data.notes, *fit_notes(winner)], len(fits), agreeing)
