"""One spec, fitted at the sizes where it could win. It starts from the states of an earlier trial."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.discovery.problem import Problem
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit
from statewise.inference.breakdown import may_lose
from statewise.inference.starts import clustered_start
from statewise.selection.criteria import CRITERIA, score
from statewise.selection.merge import COARSE, Path
from statewise.selection.soundness import collapse, lasts
from statewise.spec import ModelSpec
from statewise.transitions.chain import Chain
from statewise.transitions.matrix import Dense

DESCENDING, COMPARING = 4e-4, 3e-5  # the gains per row at which a fit stops
LEAST_LEAD = 3.0  # nats by which a change must win, unless it saves parameters
SHARP = 0.6  # of their price: past a true peak, more states gain less than this
UNFUSED_COST = 3  # of an emission that works on whole arrays
FIRST_ITERATIONS, LATER_ITERATIONS, MOST_ITERATIONS = 4, 8, 80  # the first two lie between looks at its pace
CATCHING_UP = 12  # a fit goes on while this many iterations at its last pace would catch up
NEAR_THE_TOP = 1  # states; a descent has often lost a real one by then
FRESH_STATES = 4
ONLY_IN_PLACE = "it gains too little at the same number of states, so it may only stand in for one"
SLACK = 10.0  # nats behind its own best size, within which a descent goes on


def of_emissions(spec: ModelSpec) -> ModelSpec:
    """Without what concerns only the chain."""
    plain: dict[str, Any] = {"transitions_on": (), "start_on": (), "continuous_time": None, "exact_entry": ()}
    return replace(spec, stays="geometric", order=1, per_sequence=spec.varying_parameters, **plain)


class Trial:
    def __init__(self, problem: Problem, spec: ModelSpec, parent: Trial | None = None) -> None:
        self.problem, self.spec, self.parent = problem, spec, parent
        self.trainer = problem.searcher(spec)
        self.path: Path = Path(self.trainer, problem.fewest, parent.path.most if parent else problem.first_most)
        self.objection = ""  # why it cannot be adopted
        self.favour = 0.0  # nats that count for it when it is offered

    @cached_property
    def _correction(self) -> float:
        return self.problem.correction(self.trainer)

    @property
    def best(self) -> Fit:
        return self.path.fits[self.path.best_size()]

    @property
    def score(self) -> float:
        return self.score_of(self.best)

    def score_of(self, fit: Fit) -> float:
        """Comparable with every other trial's. What a collapsed state won does not count."""
        own = score(self.trainer.settings.criterion, fit, self.trainer) - collapse(fit, self.trainer)
        return own + self._correction if lasts(fit, self.trainer) else -np.inf

    @property
    def work(self) -> float:
        """In rows times states times columns."""
        nodes = max(
            len(fit.chain.emits) * fit.chain.n_statistics // fit.n_states + len(fit.emission) * fit.emission.n_features
            for fit in self.path.fits.values()
        )
        return (
            self.trainer.expectation.passes
            * self.trainer.data.n_rows
            * nodes
            * (UNFUSED_COST if self.trainer.template.calls() is None else 1)
        )

    def posteriors(self, fit: Fit) -> Floats:
        return self.trainer.expectation.posteriors(fit.chain, fit.emission)[0]

    def seeded(self, weights: Floats) -> Emission:
        trainer = self.trainer
        return trainer.template.seeded(
            trainer.inputs, weights, trainer.regularisation, trainer.random(len(weights), 0, 5)
        )

    def inherit(self, posteriors: Floats, target: float, must_gain: bool = False) -> Trial:
        """From the parent's best fit and its posteriors, merge down while that pays. Then try to reach the target.

        With ``must_gain``, it can be adopted only if it beats the parent at the parent's own size.
        """
        assert self.parent is not None
        fit, to_beat = self.parent.best, self.parent.score + LEAST_LEAD
        alike = of_emissions(self.spec) == of_emissions(self.parent.spec)
        start = Dense.approximating(fit.chain, fit.counts), fit.emission if alike else self._seeded_as(fit, posteriors)
        found, first = self.fit_towards(start, DESCENDING, target), fit.n_states
        if must_gain:
            found = self.fit_towards(found[:2], COMPARING, to_beat)
            self.objection = "" if self.score_of(found) > to_beat else ONLY_IN_PLACE
        while found.n_states > self.path.fewest and (
            found.n_states == first or self.score_of(found) >= self.score - SLACK
        ):
            found = self.fit_towards(self.path.merged(found), DESCENDING, min(target, self.score))
        self.fit_towards(self.best[:2], COMPARING, target)
        return self

    def afresh(self, target: float) -> Trial:
        """Also from new clusters at the smallest sizes, for where the parent's states stand for something else."""
        for size in range(self.path.fewest, min(FRESH_STATES, self.path.most) + 1):
            with may_lose():
                self.fit_towards(clustered_start(self.trainer, size, 0), DESCENDING, max(self.score, target))
        self.fit_towards(self.best[:2], COMPARING, target)
        return self

    def _seeded_as(self, fit: Fit, weights: Floats) -> Emission:
        """A template gives the first states the names, so they are seeded in that order and then put back."""
        order = np.argsort(np.where(fit.emission.labels < 0, len(weights), fit.emission.labels), kind="stable")
        return self.seeded(weights[order]).take(np.argsort(order))

    def fit_towards(self, start: tuple[Chain, Emission], rough: float, target: float) -> Fit:
        """Fit until it settles, or is too slow to reach the target."""
        fit = self.trainer.fit(*start, rough=rough, most=FIRST_ITERATIONS)
        while not fit.converged and 1 < len(fit.history) < MOST_ITERATIONS and not self.trainer.clock.is_up():
            if self.score_of(fit) + CATCHING_UP * (fit.history[-1] - fit.history[-2]) < target:
                break
            fit, before = self.trainer.resume(fit, rough=rough, most=LATER_ITERATIONS), len(fit.history)
            if len(fit.history) == before:
                break
        self.path.offer(fit)
        return fit

    def look_around(self) -> None:
        """Split the best size, for as long as that finds a better fit."""
        for round_ in range(self.path.most):
            before = self.score
            if self.best.n_states < self.path.most:
                self.path.split(self.best, round_, fully=True)
            if self.score < before + 1:
                return

    @may_lose()
    def reach_higher(self) -> None:
        """Descend once from twice as many states."""
        self.path.most = min(2 * self.path.most, self.problem.most)
        self.path.descend(self.trainer.fit(*clustered_start(self.trainer, self.path.most, 0), rough=COARSE), COARSE)

    @property
    def is_capped(self) -> bool:
        """Whether only the range that it has searched so far keeps it from more states."""
        return self.best.n_states >= self.path.most - NEAR_THE_TOP and self.path.most < self.problem.most

    @property
    def has_sharp_peak(self) -> bool:
        """Past a true number of regimes, further states fit only noise. Otherwise their gains just tail off."""
        fit, price = self.best, CRITERIA[self.trainer.settings.criterion].price(self.trainer.data.n_rows)
        larger = [other for size, other in self.path.fits.items() if size > fit.n_states]
        shares = [
            (f.log_likelihood - fit.log_likelihood) / max(f.n_parameters - fit.n_parameters, 1) / price for f in larger
        ]
        return max(shares, default=0.0) < SHARP

    @property
    def has_no_peak(self) -> bool:
        """The criterion rises to the end of the range, or so far and so slowly that where it stops is an accident."""
        size, problem = self.best.n_states, self.problem
        if size == problem.fewest or self.spec.order != 1:
            return False
        return size == self.path.most or (size >= problem.first_most and not self.has_sharp_peak)

    @may_lose()
    def fill_in(self) -> None:
        """Fit every size below the best, where the descent may have given up too soon, and the one above."""
        if self.spec.order != 1:
            return
        for smaller in range(max(self.path.fits) - 1, self.path.fewest - 1, -1):
            if smaller not in self.path.fits:
                self.path.offer(self.trainer.fit(*self.path.merged(self.path.fits[smaller + 1]), rough=DESCENDING))
        if self.best.n_states == max(self.path.fits) < self.path.most:
            self.path.split(self.best, 0, fully=True)
