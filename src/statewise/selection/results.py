"""What `fit` and `select` return."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise.basics.checks import one_of, whole_number
from statewise.basics.words import counted, states
from statewise.emissions import stored
from statewise.inference import ordering, uncertainty
from statewise.inference.baum_welch import Fit, Trainer
from statewise.model.description import Block, as_html, as_text, model_blocks
from statewise.model.model import Model
from statewise.selection import criteria
from statewise.selection.soundness import lasts

STEP_COLUMNS = ["explanation", "n_states", "log_likelihood", "n_parameters", "score", "gain", "kept"]
TABULATED = ("bic", "mmdl", "aic", "icl")
# Kass and Raftery's scale for a log Bayes factor, which a difference in BIC approximates.
CLEAR = 5.0
_VERDICTS = ((CLEAR, "a clear winner"), (3.0, "a strong favourite"), (1.0, "a slight favourite"))


@dataclass(frozen=True, eq=False)
class Candidate:
    """A fit, with the data that it was fitted to. Its scores are worked out when they are first asked for."""

    fit: Fit
    trainer: Trainer
    keep_order: bool = False
    _scores: dict[str, float] = field(default_factory=dict)

    def score(self, criterion: str) -> float:
        if criterion not in self._scores:
            self._scores[criterion] = criteria.score(criterion, self.fit, self.trainer)
        return self._scores[criterion]

    @cached_property
    def model(self) -> Model:
        return finished_model(self.fit, self.trainer, self.keep_order)

    @property
    def usual_scores(self) -> dict[str, float]:
        """AIC and BIC as R and statsmodels give them, where smaller is better."""
        return {f"usual_{name}": -2 * self.score(name) for name in ("aic", "bic")}


class _Result:
    _winner: Candidate

    def _blocks(self) -> list[Block]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return as_html(self._blocks())

    def summary(
        self, method: str = "information", *, level: float = 0.95, replicates: int = 200, seed: int = 0
    ) -> pd.DataFrame:
        """Each ``parameter`` of each ``state``: its ``estimate``, standard error ``se``, ``lower`` and ``upper``.

        ``method`` is "information" (the observed information) or "bootstrap" (parametric, on all cores).
        An estimate at a limit of its range is marked as ``boundary``, and has no error. The intervals take the
        chosen structure as given.
        """
        estimates, trainer = self._estimates(), self._winner.trainer
        if one_of("method", method, ("information", "bootstrap")) == "information":
            return uncertainty.by_information(estimates, trainer, level)
        replicates, seed = whole_number("replicates", replicates, 2), whole_number("seed", seed, 0)
        return uncertainty.by_bootstrap(estimates, trainer, level, replicates, seed)

    def _estimates(self) -> uncertainty.Estimates:
        model = self._winner.model
        return uncertainty.Estimates(model._chain, model.emission, model.columns, model.state_names)

    @property
    def usual_aic(self) -> float:
        """-2 log L + 2 parameters, as R and statsmodels give it. Smaller is better."""
        return self._winner.usual_scores["usual_aic"]

    @property
    def usual_bic(self) -> float:
        """-2 log L + parameters * log(rows), as R and statsmodels give it. Smaller is better."""
        return self._winner.usual_scores["usual_bic"]

    def _likelihood_lines(self) -> list[str]:
        scores = f"AIC {self.usual_aic:,.1f}, BIC {self.usual_bic:,.1f} (lower is better)"
        lines = [f"Log-likelihood {self._winner.fit.log_likelihood:,.2f}; {scores}."]
        if smoothing := self._winner.trainer.options.smoothing:
            lines.append(f"The fit has smoothing {smoothing:g}; with 0 it is plain maximum likelihood.")
        return lines


@dataclass(frozen=True, eq=False, repr=False)
class FitResult(_Result):
    """``history`` is the objective, smoothing included, after each of the ``iterations``.

    ``passes`` counts every pass over the data, those of other starts included. Of the ``starts`` that were
    tried, ``agreeing_starts`` reached the same likelihood.
    """

    model: Model
    log_likelihood: float
    history: Floats
    iterations: int
    passes: int
    converged: bool
    notes: list[str]
    starts: int = 1
    agreeing_starts: int = 1
    _winner: Candidate = field(default=None, kw_only=True)  # type: ignore[assignment]

    def _blocks(self) -> list[Block]:
        head = f"Fit: {'converged' if self.converged else 'stopped'} after {counted(self.iterations, 'iteration')}"
        head += f"; {self.agreeing_starts} of {self.starts} starts agreed." if self.starts > 1 else "."
        return [head, *self._likelihood_lines(), *model_blocks(self.model), *_noted(self.notes)]


class Selection(_Result):
    """The outcome of `select` or `discover`: the best ``model``, a ``table`` of the sizes tried, and their ``models``.

    ``verdict`` is "clear", "close", "no peak" or "stopped", and ``clarity`` says why. ``notes`` include the ``signs``
    of surplus states. `discover` adds its ``explanation``, the ``steps`` that it tried and, with no peak, a ``ladder``.
    ``iterations`` counts Baum-Welch iterations, and ``passes`` every pass over the data, trials included.
    """

    def __init__(
        self, candidates: list[Candidate], criterion: str, strategy: str, iterations: dict[int, int], passes: int
    ) -> None:
        self._candidates, self._iterations = sorted(candidates, key=lambda c: c.fit.n_states), iterations
        self.criterion, self.strategy, self.passes = criterion, strategy, passes
        self.iterations = sum(iterations.values())
        self.notes, self.signs, self.explanation = list[str](), list[str](), list[str]()
        self.ladder: pd.DataFrame | None = None
        self._ranked = sorted(self._candidates, key=lambda c: (not lasts(c.fit, c.trainer), -c.score(criterion)))
        self._by_size = {c.fit.n_states: c for c in reversed(self._ranked)}
        self._choose(self._ranked[0].fit.n_states)
        self._judge(stopped=False)

    def _choose(self, size: int) -> None:
        self._winner = self._by_size[size]
        self._runner_up = next((c for c in self._ranked if c.fit.n_states != size and lasts(c.fit, c.trainer)), None)

    def _judge(self, stopped: bool, doubt: str | None = None) -> None:
        """Set the ``verdict`` and its ``clarity``. Only a lead that nothing casts doubt on is clear."""
        count, options = self._winner.fit.n_states, self._winner.trainer.options
        size, at_top = states(count), count == max(self._by_size) > min(self._by_size)
        doubts = {
            "the search was stopped early": stopped,
            "it is the largest size tried": at_top,
            "it is the smallest size tried": count == options.min_states > 1,
            doubt: doubt,
            "there are signs of surplus states": self.signs,
        }
        doubt = doubt if self.ladder is not None else next((words for words, holds in doubts.items() if holds), None)
        close = "close" if doubt or self.margin < CLEAR else "clear"
        self.verdict = "stopped" if stopped else "no peak" if at_top or self.ladder is not None else close
        if self.ladder is not None:
            self.clarity = f"No size is best, since more states keep fitting better. {doubt}."
        elif not self._winner.fit.emission.hidden:
            self.clarity = f"The symbols are the states, so there are {size}."
        elif self._runner_up is None:
            self.clarity = f"Only {size} could be tried, so no other size was compared."
            self.verdict = self.verdict if stopped or self._winner.fit.emission.state_names else "close"
        else:
            title, second = criteria.CRITERIA[self.criterion].title, states(self._runner_up.fit.n_states)
            lead = f"{title} puts it {abs(self.margin):,.1f} {'ahead of' if self.margin >= 0 else 'behind'} {second}"
            words = next((words for least, words in _VERDICTS if self.margin >= least), "a close call")
            doubted = f"{size} is the choice, but {doubt}. {lead[0].upper()}{lead[1:]}."
            self.clarity = doubted if doubt else f"{size} is {words}: {lead}."

    @property
    def model(self) -> Model:
        return self._winner.model

    @property
    def log_likelihood(self) -> float:
        return self._winner.fit.log_likelihood

    @property
    def models(self) -> dict[int, Model]:
        return {size: candidate.model for size, candidate in sorted(self._by_size.items())}

    @cached_property
    def steps(self) -> pd.DataFrame:
        return pd.DataFrame(columns=STEP_COLUMNS)

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "n_states": size,
                "emission": candidate.fit.emission.name,
                "log_likelihood": candidate.fit.log_likelihood,
                "n_parameters": candidate.fit.n_parameters,
                **{name: candidate.score(name) for name in TABULATED},
                "iterations": self._iterations.get(size, 0),
                "converged": candidate.fit.converged,
                **candidate.usual_scores,
                self.criterion: candidate.score(self.criterion),
            }
            for size, candidate in sorted(self._by_size.items())
        )

    @property
    def margin(self) -> float:
        """The winner's lead over the best other size, in the criterion's units; infinite if there is none."""
        second = self._runner_up.score(self.criterion) if self._runner_up else -math.inf
        return self._winner.score(self.criterion) - second

    def best(self, criterion: str) -> Model:
        """The model that another criterion picks from the same fits."""
        one_of("criterion", criterion, criteria.CRITERIA)
        return max(self._candidates, key=lambda candidate: candidate.score(criterion)).model

    def _blocks(self) -> list[Block]:
        table = self.table.set_index("n_states").drop(columns=[*self._winner.usual_scores, "iterations", "converged"])
        scores = table.select_dtypes(float).map("{:.1f}".format)
        sizes = table.assign(**scores).rename(columns={"log_likelihood": "log L", "n_parameters": "parameters"})
        head = f"Selection by {self.strategy}. {self.clarity}"
        return [head, *self.explanation, sizes, *model_blocks(self.model), *_noted(self.notes)]


def finished_model(fit: Fit, trainer: Trainer, keep_order: bool = False) -> Model:
    order = np.arange(fit.n_states) if keep_order else ordering.canonical(fit.chain, fit.emission)
    chain, emission = (fit.chain, fit.emission) if keep_order else ordering.reordered(fit.chain, fit.emission, order)
    # Rebuilt as loading would, so that a saved model scores the same to the last bit.
    emission = stored.from_plain(emission.to_plain())
    return Model._of(chain, emission, trainer.schema, fit.occupancy[order] / fit.occupancy.sum())


def _noted(notes: list[str]) -> list[str]:
    return [f"Note: {note}" for note in notes]
