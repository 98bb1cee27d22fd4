"""Where the times are uneven and the user has not chosen, rates compete with "a row is a step"."""

from __future__ import annotations

from dataclasses import replace

from statewise.emissions.protocols import Emission
from statewise.selection.one_size import observed_chain
from statewise.selection.ranking import Candidate
from statewise.selection.trainers import trainers_for
from statewise.transitions.chain import Chain
from statewise.transitions.matrix import Dense

FAVOUR = 3.0  # nats. A few gaps can hardly show which is right, and time did pass in them


def rivals_in_time(candidates: list[Candidate], criterion: str) -> list[Candidate]:
    """The fits up to one state past the best, fitted again in continuous time. None of them, if steps do better."""
    plain = candidates[0].trainer
    if not plain.prepared.may_be_timed or plain.clock.is_up():
        return []
    best = max(candidates, key=lambda candidate: candidate.score(criterion))
    prepared, plain = best.trainer.prepared, best.trainer
    trainers = trainers_for(
        prepared.remodelled(replace(prepared.spec, continuous_time=True)), plain.settings, plain.clock
    )
    trainer = next(own for own in trainers if own.template.name == plain.template.name)
    trainer.regularisation = plain.regularisation
    fits = [own.fit for own in candidates if own.trainer is plain and own.fit.n_states <= best.fit.n_states + 1]
    starts: list[tuple[Chain, Emission]] = [
        (Dense(fit.chain.rows, fit.chain.allowed, fit.chain.left_right), fit.emission) for fit in fits
    ]
    starts = starts if trainer.template.hidden else [(observed_chain(trainer), trainer.template)]
    rivals = [Candidate(trainer.fit(*start), trainer, best.keep_order) for start in starts]
    return rivals if max(rival.score(criterion) for rival in rivals) > best.score(criterion) - FAVOUR else []
