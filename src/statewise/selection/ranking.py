"""Finished fits in the order of a criterion, and how clear the winner's lead is."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from statewise.basics.words import as_sentence, counted
from statewise.emissions import stored
from statewise.inference import ordering, uncertainty
from statewise.inference.baum_welch import Fit, Trainer
from statewise.model.model import Model
from statewise.model.names import with_unnamed
from statewise.selection import criteria
from statewise.selection.fitted import Fitted
from statewise.selection.soundness import lasts

# Kass and Raftery's scale for a log Bayes factor, which a difference in BIC approximates.
CLEAR = 5.0
MOST_ERROR_WORK = 5e9  # free values x rows x nodes: about half a minute of E-steps
MOST_ERROR_VALUES = 600  # free values, for standard errors to be worked out unasked
# The kind of fit that a result holds.
F = TypeVar("F", bound=Fitted)


class Work(NamedTuple):
    """What a search has spent, in Baum-Welch iterations and in passes over the data."""

    iterations: Counter[int]  # by number of states
    passes: int

    @classmethod
    def of(cls, trainers: Iterable[Trainer]) -> Work:
        trainers = set(trainers)
        iterations = sum((trainer.iterations for trainer in trainers), Counter[int]())
        return cls(iterations, sum(trainer.expectation.passes for trainer in trainers))


@dataclass(frozen=True, eq=False)
class Candidate(Fitted):
    """A fit, with the data that it was fitted to. Its scores are worked out when they are first asked for."""

    fit: Fit
    trainer: Trainer
    keep_order: bool = False
    initial: Model | None = None  # that it went on from
    separation: float = math.nan  # the score by which the chooser of `discover` weighed its count
    _scores: dict[str, float] = field(default_factory=dict)

    @property
    def n_states(self) -> int:
        return self.fit.n_states

    @property
    def n_parameters(self) -> int:
        return self.fit.n_parameters

    @property
    def emission_name(self) -> str:
        return self.fit.emission.name

    @property
    def log_likelihood(self) -> float:
        return self.fit.log_likelihood

    @property
    def history(self) -> list[float]:
        return self.fit.history

    @property
    def converged(self) -> bool:
        return self.fit.converged

    @property
    def keeps_stays(self) -> bool:
        return lasts(self.fit, self.trainer)

    def score(self, criterion: str) -> float:
        if criterion == criteria.SEPARATION:
            return self.separation
        if criterion not in self._scores:
            self._scores[criterion] = criteria.score(criterion, self.fit, self.trainer)
        return self._scores[criterion]

    @cached_property
    def model(self) -> Model:
        """The fit as users hold it, with its states in the usual order unless ``keep_order``."""
        chain = self.fit.chain
        emission = self.fit.emission
        prepared = self.trainer.prepared
        if self.keep_order:
            order = np.arange(chain.n_states)
        else:
            order = ordering.canonical(chain, emission)
            chain, emission = ordering.reordered(chain, emission, order)
        schema = self.initial.schema.continued(prepared.schema) if self.initial else prepared.schema
        spec = None if self.initial and not self.initial.spec else prepared.spec
        # Rebuilt as loading would, so that a saved model scores the same to the last bit.
        emission = stored.from_plain(emission.to_plain())
        occupancy = self.fit.occupancy
        shares = occupancy[order] / occupancy.sum()
        model = Model.of(chain, emission, schema, spec, shares, self.fit.n_held).trained_on(prepared.rows)
        return model.with_names(with_unnamed(self.initial.names, model.n_states)) if self.initial else model

    @property
    def notes(self) -> list[str]:
        return []

    def remarks_on_likelihood(self) -> list[str]:
        smoothing = self.trainer.settings.smoothing
        return [f"The fit has smoothing {smoothing:g}; with 0 it is plain maximum likelihood."] if smoothing else []

    def summary(self, method: str, level: float, replicates: int, seed: int, after: float | None) -> pd.DataFrame:
        if method == "information":
            return uncertainty.by_information(self._estimates(after), self.trainer, level)
        return uncertainty.by_bootstrap(self._estimates(after), self.trainer, level, replicates, seed)

    def estimates_if_errors_are_slow(self) -> pd.DataFrame | None:
        count = uncertainty.free_count(self.fit.chain, self.fit.emission)
        if count <= MOST_ERROR_VALUES and count * self.trainer.n_rows * len(self.fit.chain.emits) <= MOST_ERROR_WORK:
            return None
        return self._estimates().summary()

    def plausible_values(self, count: int) -> list[Any]:
        return list(uncertainty.plausible_values(self._estimates(), self.trainer, count).tolist())

    def _estimates(self, after: float | None = None) -> uncertainty.Estimates:
        model = self.model
        return uncertainty.Estimates(model.chain, model.emission, model.columns, model.state_names, after)


class Ranking(Generic[F]):
    """Candidates compared by a criterion: the best of each size (``by_size``), a ``winner`` and a ``runner_up``."""

    def __init__(self, candidates: Iterable[F], criterion: str, size: int | None = None) -> None:
        """The winner is the best candidate, or the best of the ``size`` that a search has decided on."""
        self.candidates = sorted(candidates, key=lambda c: c.n_states)
        self.criterion = criterion
        ranked = sorted(self.candidates, key=lambda c: (not c.keeps_stays, -c.score(criterion)))
        self.by_size = dict(sorted({c.n_states: c for c in reversed(ranked)}.items()))
        self.size = size or ranked[0].n_states
        self.winner = self.by_size[self.size]
        self.runner_up = next((c for c in ranked if c.n_states != self.size and c.keeps_stays), None)

    @property
    def margin(self) -> float:
        """The winner's lead over the runner-up, which is infinite if there is none."""
        second = self.runner_up.score(self.criterion) if self.runner_up else -math.inf
        return self.winner.score(self.criterion) - second

    @property
    def at_top(self) -> bool:
        """Whether the winner is the largest of several sizes."""
        return self.size == max(self.by_size) > min(self.by_size)

    def judged(
        self: Ranking[Candidate], stopped: bool, has_signs: bool, doubt: str | None = None, noun: str = "state"
    ) -> tuple[str, str]:
        """The verdict, and its reason in words. Only a lead that nothing casts doubt on is clear.

        ``noun`` is the word for what was counted.
        """
        doubt = self._first_doubt(stopped, has_signs, doubt, noun)
        verdict = self._verdict(stopped, doubt)
        return verdict, self._reason(verdict, doubt, noun)

    def _first_doubt(
        self: Ranking[Candidate], stopped: bool, has_signs: bool, given: str | None, noun: str
    ) -> str | None:
        """The weightiest reason to doubt the winner, as a clause."""
        if stopped:
            return "the search was stopped early"
        if self.at_top:
            return "that is the largest count tried, so more might fit better"
        if self.size == self.winner.trainer.settings.min_states > 1:
            return "that is the smallest count tried, so fewer might fit better"
        if given:
            return given
        return f"there are signs that some {noun}s are needless (see the notes)" if has_signs else None

    def _verdict(self: Ranking[Candidate], stopped: bool, doubt: str | None) -> str:
        if stopped:
            return "stopped"
        if self.at_top and self.runner_up:
            return "no peak"
        is_untested = not self.runner_up and not self.winner.fit.emission.state_names
        return "close" if doubt or self.margin < CLEAR or is_untested else "clear"

    def _reason(self: Ranking[Candidate], verdict: str, doubt: str | None, noun: str) -> str:
        size = counted(self.size, noun)
        if not self.winner.fit.emission.hidden:
            return f"The symbols are the {noun}s, so there are {size}."
        if self.runner_up is None:
            return f"Only {size} could be tried, so no other count was compared."
        sentences = [answer_in_words(self.size, noun, is_clear=verdict == "clear")]
        if doubt:
            sentences.append(as_sentence(doubt))
        side = "above" if self.margin >= 0 else "below"
        lead = (
            f"by {criteria.title_of(self.criterion)}, which weighs fit against size, the answer scores "
            f"{abs(self.margin):,.1f} {side} {counted(self.runner_up.fit.n_states, noun)}"
        )
        if verdict == "clear":
            lead += f", where a lead of {CLEAR:g} would be enough"
        elif 0 <= self.margin < CLEAR:
            lead += f", and a lead under {CLEAR:g} is a close call"
        return " ".join([*sentences, as_sentence(lead)])


def answer_in_words(count: int, noun: str, is_clear: bool) -> str:
    """The first sentence of every verdict on a count of things called ``noun``."""
    if not is_clear:
        return f"The best answer is {counted(count, noun)}, but it is not certain."
    if count == 1:
        return f"The data clearly has only one {noun}."
    return f"{counted(count, noun)} stand out clearly."
