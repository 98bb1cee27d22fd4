"""One whole fit: of a given size, or onwards from a given model."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from statewise.basics.checks import whole_number
from statewise.basics.limits import MAX_STATES
from statewise.basics.words import states
from statewise.data.scales import measure
from statewise.data.schema import Schema
from statewise.data.sequences import Sequences
from statewise.emissions.choices import spelled
from statewise.errors import InputError
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.starts import masked_start
from statewise.model.model import Model
from statewise.options import Options
from statewise.selection.fit_notes import fit_notes
from statewise.selection.merge import ROUGH, Path
from statewise.selection.one_size import fits_of_size
from statewise.selection.preparation import most_states
from statewise.selection.results import Candidate, FitResult
from statewise.selection.select import settled_size, tally
from statewise.selection.soundness import merit
from statewise.selection.trainers import trainers_for

FIT_STARTS = 4
MASK_NAMINGS = 8
AGREEING = 0.1  # nats


def fit_with(data: Sequences, n_states: int | None, options: Options) -> FitResult:
    if n_states is not None:
        whole_number("n_states", n_states, 1, MAX_STATES)
    trainers = trainers_for(data, options, n_states or 1)
    size = _size(trainers[0], n_states)
    found = [_fits(trainer, size) for trainer in trainers]
    bests = [
        Candidate(max(fits, key=partial(merit, trainer=trainer)), trainer, keep_order=options.masked)
        for trainer, fits in zip(trainers, found, strict=True)
    ]
    winner = max(bests, key=lambda candidate: candidate.score("bic"))
    return _result(winner, found[bests.index(winner)], trainers)


def _fits(trainer: Trainer, size: int) -> list[Fit]:
    """One per start. Unless a single start is asked for, the search of `select` adds one if it does better."""
    options = trainer.options
    fits = fits_of_size(trainer, size, options.restarts or FIT_STARTS)
    if 1 in (size, options.restarts) or options.order != 1 or settled_size(trainer):
        return fits
    if options.clock.is_up() or not any(fit.converged for fit in fits):  # a limit on the work holds for the search too
        return fits
    searcher = trainer.unrefined() if options.masked else copy.copy(trainer)
    searcher.options = replace(
        searcher.options, restarts=None, topology="ergodic" if options.masked else options.topology
    )
    path = Path(searcher, size, size)
    for fit in () if options.masked else fits:
        path.offer(fit)
    path.explore()
    if not options.masked:
        lead = merit(path.fits[size], trainer) - max(merit(fit, trainer) for fit in fits)
        return [*fits, trainer.resume(path.fits[size])] if lead > AGREEING / 10 else fits
    if trainer.template.state_names:  # whose places in the mask are fixed
        return fits
    named = [trainer.fit(*masked_start(trainer, path.fits[size], n), rough=ROUGH) for n in range(MASK_NAMINGS)]
    return [*fits, trainer.fit(*max(named, key=partial(merit, trainer=trainer))[:2])]


def fit_further(initial: Model, data: Any, n_states: int | None, options: Options) -> FitResult:
    _check_agreement(initial, n_states, options)
    packed, schema = initial._conform(data), initial._schema
    packed, schema = (
        replace(packed, values=packed.values.copy()),
        schema if schema.named or not packed.named else Schema.of(packed, schema.roles),
    )
    trainer = Trainer(packed, schema, initial.emission, measure(packed.values), options, initial._chain.covariates)
    fit = trainer.fit(initial._chain, initial.emission)
    return _result(Candidate(fit, trainer, keep_order=True), [fit], [trainer])


def _size(trainer: Trainer, n_states: int | None) -> int:
    options, named = trainer.options, len(trainer.template.state_names)
    sizes = {"n_states": n_states, "the topology mask": len(options.topology) if options.masked else None}
    sizes["the known states" if trainer.template.hidden else "the observed symbols"] = settled_size(trainer)
    given = {source: size for source, size in sizes.items() if size is not None}
    if not given and not named:
        raise InputError("Give n_states or an initial model, or let select find the number of states.")
    if len(set(given.values())) > 1:
        raise InputError(" but ".join(f"{states(size)} follow from {source}" for source, size in given.items()) + ".")
    size = whole_number("The number of states", given.popitem()[1] if given else named, 1, MAX_STATES)
    if size < named:
        raise InputError(f"The data names {states(named)}, so there cannot be fewer.")
    most, cause = most_states(trainer.data, options, size)
    if max(most, named) < size:
        raise InputError(f"{states(size)} cannot be fitted: the data has only {cause}.")
    return size


def _check_agreement(initial: Model, n_states: int | None, options: Options) -> None:
    """The initial model decides its structure, though a stationary start and free stays can be added to it."""
    chain, roles, name = initial._chain, initial._schema.roles, initial.emission.name
    specs = options.emission.values() if isinstance(options.emission, Mapping) else [options.emission]
    disagreements = {
        "n_states": n_states not in (None, initial.n_states),
        "emission": any(spelled(spec) != "auto" and spelled(spec) not in name for spec in specs),
        "topology": options.masked or (options.left_right and not chain.left_right),
        "order": options.order not in (1, initial.order),
        "restarts": options.restarts not in (None, 1),
        "transitions_on": set(options.transitions_on) not in (set(), {f.column for f in roles.transitions_on}),
        "means_on": set(options.means_on) not in (set(), {f.column for f in roles.means_on}),
        "lag": options.lag not in (0, initial.emission.lag),
        "known_states": options.known_states not in (None, roles.known_states and roles.known_states.column),
        "shared": options.shared and not initial.emission.shared_count,
        "outliers": options.outliers and "outliers" not in name,
        "per_sequence": options.per_sequence and not roles.sequences,
        "start": options.start == "stationary" and (chain.left_right or roles.transitions_on),
        "stays": options.stays == "free"
        and (initial.order > 1 or (chain.logits and len(chain.emits) == chain.n_states)),
    }
    for keyword in (keyword for keyword, differs in disagreements.items() if differs):
        raise InputError(f"{keyword} disagrees with the initial model, which decides it. Leave {keyword} out.")


def _result(winner: Candidate, fits: list[Fit], trainers: list[Trainer]) -> FitResult:
    best = winner.fit
    winner.trainer.expectation.release()
    return FitResult(
        model=winner.model,
        log_likelihood=best.log_likelihood,
        history=np.array(best.history),
        iterations=len(best.history),
        passes=tally(trainers)[1],
        converged=best.converged,
        notes=[*winner.trainer.data.notes, *fit_notes(winner)],
        starts=len(fits),
        agreeing_starts=sum(abs(fit.log_likelihood - best.log_likelihood) < AGREEING for fit in fits),
        _winner=winner,
    )
