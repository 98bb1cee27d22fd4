"""One spec, fitted at the sizes where it could win. It starts from the states of an earlier trial."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.words import counted
from statewise.discovery.problem import Problem
from statewise.emissions.combinators.outliers import FIRST_WEIGHT
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit
from statewise.inference.breakdown import BreakdownError, may_lose
from statewise.inference.stability import is_stable
from statewise.inference.starts import clustered_start, slow_start
from statewise.selection.criteria import CRITERIA, score
from statewise.selection.merge import COARSE, MergeSearch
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
FIRST_ITERATIONS = 4  # before the first look at a fit's pace, which is steady by then. Twice as many follow each look
MOST_TRIAL_ITERATIONS = 80  # a trial that needs more is on a plateau, and the winner is finished later
CATCHING_UP = 12  # iterations at its last pace. EM's gains shrink by a tenth or more each, so they sum to less
OUTGROWING = 4  # times what its last state gained. A trial that is further behind gets no more fresh states
FRESH_STATES = 4  # the most that start from new clusters; splitting finds any more
MOST_STRAY_WIDTHS = 20.0  # widths of the range. A stable but skewed model of interest rates strays by more than 5
DESCENT_SLACK = 2 * CLEAR  # nats behind its own best size, within which a descent goes on


def of_emissions(spec: ModelSpec) -> ModelSpec:
    """The spec without what concerns only the chain."""
    return replace(
        spec,
        stays="geometric",
        order=1,
        per_sequence=spec.varying_parameters,
        transitions_on=(),
        start_on=(),
        continuous_time=None,
        exact_entry=(),
    )


def total_work(trials: Iterable[Trial]) -> float:
    return sum(trial.work for trial in trials)


class Trial:
    """The fits of one spec, by number of states, in ``path``. It set out from the trial that is its ``parent``."""

    def __init__(self, problem: Problem, spec: ModelSpec, parent: Trial | None = None) -> None:
        self.problem = problem
        self.spec = spec
        self.parent = parent
        self.trainer = problem.searcher(spec)
        self.path: MergeSearch = MergeSearch(
            self.trainer, problem.fewest, parent.path.most if parent else problem.first_most
        )
        self.objection = ""  # why it cannot be adopted
        self.favour = 0.0  # nats that count for it when it is offered
        self.has_only_bands = False  # of one signal, so that its best fit is that of one state

    @cached_property
    def _correction(self) -> float:
        return self.problem.correction(self.trainer)

    @property
    def fit(self) -> Fit:
        """The fit at the best number of states."""
        return self.path.fits[1 if self.has_only_bands else self.path.best_size()]

    @property
    def score(self) -> float:
        return self.score_of(self.fit)

    def score_of(self, fit: Fit) -> float:
        """The fit's score, on a scale that all trials share. What a collapsed state won does not count."""
        own = score(self.trainer.settings.criterion, fit, self.trainer) - collapse(fit, self.trainer)
        return own + self._correction if lasts(fit, self.trainer) else -np.inf

    @property
    def work(self) -> float:
        """The work done so far, in passes times rows times states times columns."""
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
        return not is_stable(self.fit, self.trainer, MOST_STRAY_WIDTHS)

    def lone_states(self, fit: Fit) -> np.ndarray:
        """Which unnamed states hold too few rows to describe, that mostly come one at a time."""
        rows = fit.occupancy
        few = np.minimum(FEW_ROWS_PER_PARAMETER * fit.emission.own_counts, FIRST_WEIGHT * rows.sum())
        repeats = fit.chain.state_counts(fit.counts)[:-1].diagonal()
        return (rows < few) & (repeats < rows / 2) & (fit.emission.labels < 0)

    def has_lone_state(self, fit: Fit) -> bool:
        """Whether the fit has some of the `lone_states`, and could do without them."""
        lone = self.lone_states(fit)
        return bool(lone.any() and np.count_nonzero(~lone) >= self.problem.fewest)

    def _forget_lone_states(self) -> None:
        """Drop the sizes that give lone rows a state, if the spec has outliers to hold those rows."""
        if not self.spec.outliers or not any(map(self.has_lone_state, self.path.fits.values())):
            return
        sound = [fit for fit in self.path.in_range().values() if not self.has_lone_state(fit)]
        if not sound:
            return
        self.path = MergeSearch(self.trainer, self.path.fewest, self.path.most)
        for fit in sound:
            self.path.offer(fit)
        fit = self.fit
        if fit.n_states + 1 not in self.path.fits and fit.n_states < self.path.most:
            start = split_start(fit, int(fit.occupancy.argmax()), self.trainer.random(fit.n_states, 0, 2), attempt=1)
            self.path.offer(self.trainer.fit(*start, most=FIRST_ITERATIONS))

    def posteriors(self, fit: Fit) -> Floats:
        """The probability of each state in each searched row: (states, rows)."""
        return self.trainer.expectation.posteriors(fit.chain, fit.emission)[0]

    def seeded(self, weights: Floats) -> Emission:
        """This spec's emission, estimated from each state's weight on each row."""
        trainer = self.trainer
        return trainer.template.seeded(
            trainer.inputs, weights, trainer.regularisation, trainer.random(len(weights), 0, 5)
        )

    def inherit(self, posteriors: Floats, target: float, must_gain: bool = False) -> Trial:
        """From the parent's best fit and its posteriors, merge down while that pays. Then try to reach the target.

        With ``must_gain``, it can be adopted only if it beats the parent at the parent's own size.
        """
        assert self.parent is not None
        inherited = self.parent.fit
        to_beat = self.parent.score + LEAST_LEAD
        if of_emissions(self.spec) == of_emissions(self.parent.spec):
            emission = inherited.emission
        else:
            emission = self._seeded_as(inherited.emission.labels, posteriors)
        chain = Dense.approximating(inherited.chain, inherited.counts)
        found = self.fit_towards((chain, emission), DESCENDING, target)
        if must_gain:
            found = self.fit_towards((found.chain, found.emission), COMPARING, to_beat)
            if not self.score_of(found) > to_beat:
                gain = self.score_of(found) - self.parent.score
                self.objection = (
                    f"a lag can mimic regimes, so it must gain {LEAST_LEAD:g} while keeping "
                    f"{counted(found.n_states, 'regime')}, and there it gains {gain:z,.1f}"
                )
        while found.n_states > self.path.fewest:
            is_worth_merging = (
                found.n_states == inherited.n_states or self.score_of(found) >= self.score - DESCENT_SLACK
            )
            if not is_worth_merging:
                break
            found = self.fit_towards(self.path.merged(found), DESCENDING, min(target, self.score))
        self._forget_lone_states()
        self.polish(target)
        return self

    def afresh(self, target: float) -> Trial:
        """Fit the smallest sizes from new clusters, for where the parent's states stand for something else."""
        start = slow_start if self.spec.baseline else partial(clustered_start, attempt=0)
        fewest = self.path.fewest
        scores: list[float] = []
        for size in range(fewest, max(min(FRESH_STATES, self.path.most), fewest) + 1):
            if self.path.fits and self.trainer.clock.is_up():
                break
            with may_lose():
                to_beat = max(self.score, target) if self.path.fits else target
                scores.append(self.score_of(self.fit_towards(start(self.trainer, size), DESCENDING, to_beat)))
            if len(scores) > 1:
                previous, latest = scores[-2:]
                if latest > previous + LEAST_LEAD and latest < target - OUTGROWING * (latest - previous):
                    break  # it still gains, and far too slowly to reach the target
        if not self.path.fits:
            raise BreakdownError("No start could be fitted.")
        self.polish(target)
        return self

    def without_lone_states(self, posteriors: Floats) -> Trial:
        """Fit from the parent's states that are not lone, so that no state learns from the lone rows."""
        assert self.parent is not None
        fit = self.parent.fit
        kept = ~self.parent.lone_states(fit)
        counts = fit.chain.state_counts(fit.counts)[np.append(kept, True)][:, kept]
        chain = Dense.from_counts(counts + 1, left_right=False)
        emission = self._seeded_as(fit.emission.labels[kept], posteriors[kept])
        self.fit_towards((chain, emission), COMPARING, target=-np.inf)
        return self

    def _seeded_as(self, labels: Integers, weights: Floats) -> Emission:
        """A seeded emission whose states have these labels. A template names its first states, hence the order."""
        order = np.argsort(np.where(labels < 0, len(weights), labels), kind="stable")
        return self.seeded(weights[order]).take(np.argsort(order))

    def polish(self, target: float) -> None:
        """Fit the best size further, until its score can be compared with those of other trials."""
        fit = self.fit
        self.fit_towards((fit.chain, fit.emission), COMPARING, target)

    def fit_towards(self, start: tuple[Chain, Emission], rough: float, target: float) -> Fit:
        """Fit until it settles, or is too slow to reach the target."""
        fit = self.trainer.fit(*start, rough=rough, most=FIRST_ITERATIONS)
        while not fit.converged and 1 < len(fit.history) < MOST_TRIAL_ITERATIONS and not self.trainer.clock.is_up():
            if self.score_of(fit) + CATCHING_UP * (fit.history[-1] - fit.history[-2]) < target:
                break
            before = len(fit.history)
            fit = self.trainer.resume(fit, rough=rough, most=2 * FIRST_ITERATIONS)
            if len(fit.history) == before:
                break
        self.path.offer(fit)
        return fit

    def look_around(self) -> None:
        """Split the best size, for as long as that finds a better fit."""
        for round_ in range(self.path.most):
            before = self.score
            if self.fit.n_states < self.path.most:
                self.path.split(self.fit, round_, fully=True)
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
        return self.fit.n_states >= self.path.most - 1 and self.path.most < self.problem.most

    @property
    def has_sharp_peak(self) -> bool:
        """Whether further states fit only noise, as past a true number of regimes. Otherwise their gains tail off."""
        fit = self.fit
        price = CRITERIA[self.trainer.settings.criterion].price(self.trainer.data.n_rows)
        shares_of_price = []
        for size, larger in self.path.fits.items():
            if size > fit.n_states:
                gain = larger.log_likelihood - fit.log_likelihood
                shares_of_price.append(gain / max(larger.n_parameters - fit.n_parameters, 1) / price)
        return max(shares_of_price, default=0.0) < SHARP

    @property
    def has_no_peak(self) -> bool:
        """Whether the criterion rises to the end of the range, or so far and slowly that its top is an accident."""
        problem = self.problem
        size = self.fit.n_states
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
        if self.fit.n_states == max(self.path.fits) < self.path.most:
            self.path.split(self.fit, round_=0, fully=True)
