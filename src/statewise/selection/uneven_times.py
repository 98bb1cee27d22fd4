"""Where the times are uneven and the user has not chosen, rates compete with "a row is a step"."""

from __future__ import annotations

from dataclasses import replace

from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Trainer
from statewise.selection.one_size import observed_chain
from statewise.selection.ranking import Candidate
from statewise.selection.trainers import trainers_for
from statewise.transitions.chain import Chain
from statewise.transitions.matrix import Dense

FAVOUR = 3.0  # nats. A few gaps can hardly show which is right, and time did pass in them


def rivals_in_time(candidates: list[Candidate], criterion: str) -> list[Candidate]:
    """The fits up to one state past the best, fitted again in continuous time. None of them, if steps do better."""
    first = candidates[0].trainer
    if not first.prepared.may_be_timed or first.clock.is_up():
        return []
    best = max(candidates, key=lambda candidate: candidate.score(criterion))
    in_steps = best.trainer
    trainer = _timed_trainer(in_steps)
    starts: list[tuple[Chain, Emission]]
    if trainer.template.hidden:
        fits = [own.fit for own in candidates if own.trainer is in_steps and own.n_states <= best.n_states + 1]
        starts = [(Dense(fit.chain.rows, fit.chain.allowed, fit.chain.left_right), fit.emission) for fit in fits]
    else:
        starts = [(observed_chain(trainer), trainer.template)]
    rivals = [Candidate(trainer.fit(*start), trainer, best.keep_order) for start in starts]
    return rivals if max(rival.score(criterion) for rival in rivals) > best.score(criterion) - FAVOUR else []


def _timed_trainer(in_steps: Trainer) -> Trainer:
    """The trainer of the same template and data in continuous time."""
    prepared = in_steps.prepared.remodelled(replace(in_steps.prepared.spec, continuous_time=True))
    trainers = trainers_for(prepared, in_steps.settings, in_steps.clock)
    trainer = next(own for own in trainers if own.template.name == in_steps.template.name)
    trainer.regularisation = in_steps.regularisation
    return trainer
