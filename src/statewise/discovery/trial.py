"""One spec, fitted at the sizes where it could win. It starts from the states of an earlier trial."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.discovery.problem import Problem
from statewise.emissions.combinators.outliers import FIRST_WEIGHT
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit
from statewise.inference.breakdown import BreakdownError, may_lose
from statewise.inference.stability import is_stable
from statewise.inference.starts import clustered_start, slow_start
from statewise.selection.criteria import CRITERIA, score
from statewise.selection.merge import COARSE, Path
from statewise.selection.moves import split_start
from statewise.selection.ranking import CLEAR
from statewise.selection.soundness import FEW_ROWS_PER_PARAMETER, collapse, lasts
from statewise.spec import ModelSpec
from statewise.transitions.chain import Chain
from statewise.transitions.matrix import Dense

DESCENDING = 4e-4  # the gain per row at which a fit stops on the way down: enough to rank the sizes
COMPARING = 3e-5  # the same for a trial's best size: a fraction of a nat on the rows that are searched
LEAST_LEAD = 3.0  # nats by which a change must win, unless it saves parameters: "strong" for Kass and Raftery
SHARP = 0.6  # of their price. Past a true peak, more states gain about their number of parameters, which is less
UNFUSED_COST = 3  # of an emission that works on whole arrays, as timed
FILTER_COST = 12  # of each pair of states and column in the baseline's filter, as timed
ITERATIONS = 4  # before the first look at a fit's pace, which is steady by then. Twice as many lie between later looks
MOST_ITERATIONS = 80  # a trial that needs more is on a plateau, and the winner is finished later
CATCHING_UP = 12  # iterations at its last pace. EM's gains shrink by a tenth or more each, so they sum to less
OUTGROWING = 4  # times what its last state gained. A trial that is further behind gets no more fresh states
FRESH_STATES = 4  # the most that start from new clusters; splitting finds any more
LEEWAY = 20.0  # widths of the range. A stable but skewed model of interest rates strays by more than 5
SLACK = 2 * CLEAR  # nats behind its own best size, within which a descent goes on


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
        self.has_only_bands = False  # of one signal, so that its best fit is that of one state

    @cached_property
    def _correction(self) -> float:
        return self.problem.correction(self.trainer)

    @property
    def best(self) -> Fit:
        return self.path.fits[1 if self.has_only_bands else self.path.best_size()]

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
        cost = max(self._cost_of_a_row(fit) for fit in self.path.fits.values())
        return self.trainer.expectation.passes * self.trainer.data.n_rows * cost

    def _cost_of_a_row(self, fit: Fit) -> float:
        if self.spec.baseline:
            return FILTER_COST * fit.n_states**2 * len(self.trainer.data.columns)
        steps = len(fit.chain.emits) * fit.chain.n_statistics // fit.n_states
        cost = steps + len(fit.emission) * fit.emission.n_features
        if self.spec.noise_lag:  # each run of states is a node
            return cost * fit.n_states**self.spec.noise_lag
        return cost * UNFUSED_COST if self.trainer.template.calls() is None else cost

    def runs_away(self) -> bool:
        """Whether a lag that the search chose makes the best fit explode when it runs on its own output."""
        if not self.spec.lag or "lag" in self.problem.fixed:
            return False
        return not is_stable(self.best, self.trainer, LEEWAY)

    def lone_states(self, fit: Fit) -> np.ndarray:
        """Which unnamed states hold too few rows to describe, that mostly come one at a time."""
        rows = fit.occupancy
        few = np.minimum(FEW_ROWS_PER_PARAMETER * fit.emission.own_counts, FIRST_WEIGHT * rows.sum())
        repeats = fit.chain.state_counts(fit.counts)[:-1].diagonal()
        return (rows < few) & (repeats < rows / 2) & (fit.emission.labels < 0)

    def has_lone_state(self, fit: Fit) -> bool:
        """Whether it has some, and could do without them."""
        lone = self.lone_states(fit)
        return bool(lone.any() and np.count_nonzero(~lone) >= self.problem.fewest)

    def _forget_lone_states(self) -> None:
        """With outliers, lone rows have their place, so the sizes that give them a state do not count."""
        if not self.spec.outliers or not any(map(self.has_lone_state, self.path.fits.values())):
            return
        sound = [fit for fit in self.path.in_range().values() if not self.has_lone_state(fit)]
        if not sound:
            return
        self.path = Path(self.trainer, self.path.fewest, self.path.most)
        for fit in sound:
            self.path.offer(fit)
        fit = self.best
        if fit.n_states + 1 not in self.path.fits and fit.n_states < self.path.most:
            start = split_start(fit, int(fit.occupancy.argmax()), self.trainer.random(fit.n_states, 0, 2), 1)
            self.path.offer(self.trainer.fit(*start, most=ITERATIONS))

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
        emission = fit.emission if alike else self._seeded_as(fit.emission.labels, posteriors)
        start = Dense.approximating(fit.chain, fit.counts), emission
        found, first = self.fit_towards(start, DESCENDING, target), fit.n_states
        if must_gain:
            found = self.fit_towards(found[:2], COMPARING, to_beat)
            if not self.score_of(found) > to_beat:
                self.objection = "it gains too little at the same number of states, so it may only stand in for one"
        while found.n_states > self.path.fewest and (
            found.n_states == first or self.score_of(found) >= self.score - SLACK
        ):
            found = self.fit_towards(self.path.merged(found), DESCENDING, min(target, self.score))
        self._forget_lone_states()
        self.fit_towards(self.best[:2], COMPARING, target)
        return self

    def afresh(self, target: float) -> Trial:
        """Also from new clusters at the smallest sizes, for where the parent's states stand for something else."""
        start = slow_start if self.spec.baseline else partial(clustered_start, attempt=0)
        fewest = self.path.fewest
        scores: list[float] = []
        for size in range(fewest, max(min(FRESH_STATES, self.path.most), fewest) + 1):
            if self.path.fits and self.trainer.clock.is_up():
                break
            with may_lose():
                to_beat = max(self.score, target) if self.path.fits else target
                scores.append(self.score_of(self.fit_towards(start(self.trainer, size), DESCENDING, to_beat)))
            if len(scores) > 1 and scores[-2] + LEAST_LEAD < scores[-1] < target - OUTGROWING * (
                scores[-1] - scores[-2]
            ):
                break
        if not self.path.fits:
            raise BreakdownError("No start could be fitted.")
        self.fit_towards(self.best[:2], COMPARING, target)
        return self

    def without_lone_states(self, posteriors: Floats) -> Trial:
        """From the other states of the parent's best fit, so that no state learns from the lone rows."""
        assert self.parent is not None
        fit = self.parent.best
        kept = ~self.parent.lone_states(fit)
        counts = fit.chain.state_counts(fit.counts)[np.append(kept, True)][:, kept]
        start = Dense.from_counts(counts + 1, False), self._seeded_as(fit.emission.labels[kept], posteriors[kept])
        self.fit_towards(start, COMPARING, -np.inf)
        return self

    def _seeded_as(self, labels: Integers, weights: Floats) -> Emission:
        """A template gives the first states the names, so they are seeded in that order and then put back."""
        order = np.argsort(np.where(labels < 0, len(weights), labels), kind="stable")
        return self.seeded(weights[order]).take(np.argsort(order))

    def fit_towards(self, start: tuple[Chain, Emission], rough: float, target: float) -> Fit:
        """Fit until it settles, or is too slow to reach the target."""
        fit = self.trainer.fit(*start, rough=rough, most=ITERATIONS)
        while not fit.converged and 1 < len(fit.history) < MOST_ITERATIONS and not self.trainer.clock.is_up():
            if self.score_of(fit) + CATCHING_UP * (fit.history[-1] - fit.history[-2]) < target:
                break
            fit, before = self.trainer.resume(fit, rough=rough, most=2 * ITERATIONS), len(fit.history)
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
                self._forget_lone_states()
            if self.score < before + 1:
                return

    @may_lose()
    def reach_higher(self) -> None:
        """Descend once from twice as many states."""
        self.path.most = min(2 * self.path.most, self.problem.most)
        self.path.descend(self.trainer.fit(*clustered_start(self.trainer, self.path.most, 0), rough=COARSE), COARSE)

    @property
    def is_capped(self) -> bool:
        """Whether only the range that it has searched so far keeps it from more states. A descent often loses one."""
        return self.best.n_states >= self.path.most - 1 and self.path.most < self.problem.most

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
