"""One whole fit: of a given size, or onwards from a given model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from statewise.basics.checks import whole_number
from statewise.basics.clock import Clock
from statewise.basics.limits import MAX_STATES
from statewise.basics.words import states
from statewise.data.scales import measure
from statewise.data.timing import typical_step
from statewise.emissions.choices import checked_specs, spelled
from statewise.emissions.combinators.outliers import outlier_share
from statewise.errors import InputError
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.holding import HoldingTrainer
from statewise.inference.preparation import PreparedData
from statewise.inference.starts import masked_start
from statewise.inference.uncertainty import Estimates
from statewise.model.model import Model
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
    if initial.nesting:
        raise InputError(
            "Lasting regimes cannot be fitted further. Go on from one of them, with initial=model.within(0)."
        )
    if fixed and settings.min_stay:
        raise InputError("min_stay does not go with fixed.")
    agrees = _agreement(asked, initial)
    disagreeing = [name for name in sorted(asked.chosen()) if not agrees.get(name, _as_asked(name, asked, initial))]
    disagreeing += ["n_states"] * (n_states not in (None, initial.n_states))
    for keyword in disagreeing + ["restarts"] * (settings.restarts not in (None, 1)):
        raise InputError(f"{keyword} disagrees with the initial model, which decides it. Leave {keyword} out.")
    added = {name: getattr(asked, name) for name in asked.chosen() & {"start", "stays", "exact_entry"}}
    if "stays" in added:  # a variable order may have come out as 1
        added["order"] = 1
    spec = replace(initial.spec or asked, **added)
    rows, schema, chain = initial.read(data), initial.schema, initial.chain
    rows = replace(rows, values=rows.values.copy())
    roles = schema.roles
    if isinstance(chain, Continuous):
        roles = replace(roles, step=typical_step(rows))
        chain = chain.timed_as(roles.step, exact_states(asked, roles) or chain.exact)
    prepared = PreparedData(rows, spec, roles, dict(zip(rows.columns, initial.emission.domains, strict=True)))
    clock, refinement = Clock(settings.time_limit), chain if isinstance(chain, Refined) else None
    trainer = (HoldingTrainer if fixed else Trainer)(
        prepared, settings, clock, initial.emission, measure(rows.values), refinement
    )
    if isinstance(trainer, HoldingTrainer):
        chain, emission, *_ = Trainer.fit(trainer, chain, initial.emission, most=0)  # with what was added
        trainer.hold(Estimates(chain, emission, initial.columns, initial.state_names), fixed)
    fit = trainer.fit(chain, initial.emission)
    return _result(Candidate(fit, trainer, keep_order=True, initial=initial), [fit], [trainer])


def _as_asked(keyword: str, asked: ModelSpec, initial: Model) -> bool:
    return bool(getattr(asked, keyword) == getattr(initial.spec, keyword, None))


def _agreement(asked: ModelSpec, initial: Model) -> dict[str, Any]:
    """For the keywords that a model's parts show, since one that was made by hand or saved by 1.1.0 has no spec."""
    chain, emission, roles = initial.chain, initial.emission, initial.schema.roles
    families = checked_specs(asked.emission)
    names = {spelled(own) for own in (families.values() if isinstance(families, Mapping) else [families])}
    return {
        "emission": all(name in emission.name for name in names - {"auto"}) or _as_asked("emission", asked, initial),
        "topology": asked.left_right and chain.left_right,
        "order": asked.order == initial.order,
        "transitions_on": set(asked.transitions_on) == {factor.column for factor in roles.transitions_on},
        "means_on": set(asked.means_on) == {factor.column for factor in roles.means_on}
        or _as_asked("means_on", asked, initial),
        "start_on": set(asked.start_on) == {factor.column for factor in roles.start_on},
        "continuous_time": asked.continuous_time == roles.timed,
        "exact_entry": isinstance(chain, Continuous),
        "lag": asked.lag == emission.lag,
        "known_states": roles.known_states and roles.known_states.column == asked.known_states,
        "shared": emission.shared_count,
        "outliers": outlier_share(emission),
        "per_sequence": roles.sequences,
        "start": not (chain.left_right or roles.transitions_on or roles.timed or roles.start_on),
        "stays": initial.order == 1 and (chain.free_stays or not chain.refined),
    }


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
    most, cause = trainer.prepared.most_states(size)
    if max(most, named) < size:
        raise InputError(f"{states(size)} cannot be fitted: the data has only {cause}.")
    return size


def _result(winner: Candidate, fits: list[Fit], trainers: list[Trainer]) -> FitResult:
    best = winner.fit
    winner.trainer.expectation.release()
    agreeing = sum(abs(fit.log_likelihood - best.log_likelihood) < AGREEING for fit in fits)
    return FitResult(winner, Work.of(trainers), [*winner.trainer.data.notes, *fit_notes(winner)], len(fits), agreeing)
