"""The search of `discover`: offer each surplus state a cheaper explanation, and let the criterion choose."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from statewise.basics.clock import Clock
from statewise.basics.threads import parallel_map
from statewise.basics.words import shortened, states
from statewise.discovery import regrouping
from statewise.discovery.conclusion import conclude
from statewise.discovery.explanation import Explanation
from statewise.discovery.problem import Problem
from statewise.discovery.proposals import other_families
from statewise.discovery.trial import COMPARING, WORTH_IT, Trial
from statewise.errors import InputError
from statewise.inference.preparation import PreparedData
from statewise.selection.results import Selection
from statewise.selection.select import select_with
from statewise.spec import SearchSettings

CROSSED_FAMILIES = 2
MOST_ROUNDS = 12
BUDGET = 8e9  # of `Trial.work`: about twenty seconds on one core


def discover_with(
    prepared: PreparedData, settings: SearchSettings, fixed: Collection[str], clock: Clock | None = None
) -> Selection:
    """``fixed`` names the keywords that must stay as they are."""
    if prepared.spec.masked or prepared.spec.observed:  # which leave nothing to discover, or are refused
        return select_with(prepared, settings, clock)
    search = _Search(Problem(prepared, settings, fixed, clock or Clock(settings.time_limit)))
    search.run()
    return conclude(search.best, search.trials, search.stopped)


class _Search:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.stopped = problem, False
        self.best = Trial(problem, problem.first)
        self.trials = [self.best]
        self._tried: set[tuple[Explanation, int]] = set()
        self._families_tried: set[tuple[Explanation, int]] = set()

    def run(self) -> None:
        gaussian, problem = self.best, self.problem
        problem.wanted.report("Fitting the plainest model")
        gaussian.path.descend_from_starts()
        gaussian.path.try_slow_regimes()
        gaussian.race(gaussian.best[:2], COMPARING, -math.inf)
        problem.marginal = gaussian.best
        self._improve(with_families=True)
        self._settle()
        if problem.spec.left_right or self.best.has_no_peak or self._is_spent():
            return
        if self._adopt(self._attempt(lambda: regrouping.mixtures(gaussian, self.best.score))):
            self._improve(with_families=False)
        # These two cost most, and change what the others explain least, so they come last.
        plain, trials = self.best, []
        if "stays" not in problem.fixed and regrouping.may_have_phases(plain):
            trials += self._offspring(plain, [plain.explanation._replace(stays="free")])
        if "order" not in problem.fixed and plain.explanation.stays == "geometric" and not self._is_spent():
            trials += self._attempt(lambda: regrouping.memory(plain))
        self._adopt(trials)

    def _improve(self, with_families: bool) -> None:
        """Rounds of other families and then of refinements, until neither wins."""
        problem = self.problem
        for _ in range(MOST_ROUNDS):
            changed = with_families and self._try_families()
            refinements = self.best.explanation.refinements(
                problem.fixed, problem.covariates, len(problem.data), self.best.best.n_states
            )
            if not self._adopt(self._offspring(self.best, refinements)) and not changed:
                return

    def _try_families(self) -> bool:
        """Alone, the family that wins is the one that best absorbs any outliers, so the leaders try both ways."""
        parent = self.best
        if (setting := (parent.explanation.emissions, parent.best.n_states)) in self._families_tried:
            return False
        self._families_tried.add(setting)
        sizes = {parent.best.n_states, -(-parent.best.n_states // 2)} & parent.path.fits.keys()
        posteriors = [parent.posteriors(parent.path.fits[size]) for size in sorted(sizes, reverse=True)]
        trials = self._offspring(parent, other_families(self.problem, parent.explanation, posteriors))
        if "outliers" not in self.problem.fixed and not parent.explanation.outliers:
            for leader in sorted(trials, key=lambda trial: -trial.score)[:CROSSED_FAMILIES]:
                trials += self._offspring(leader, [leader.explanation._replace(outliers=True)])
        adopted = self._adopt(trials)
        if self.best.best.n_states == parent.best.n_states:
            self._families_tried.add((self.best.explanation.emissions, parent.best.n_states))
        return adopted

    def _offspring(self, parent: Trial, explanations: Iterable[Explanation]) -> list[Trial]:
        """A trial of each explanation that has not yet been tried at the parent's size."""
        fit, target = parent.best, max(parent.score, self.best.score)
        self._tried.add((parent.explanation, fit.n_states))
        new = [explanation for explanation in explanations if (explanation, fit.n_states) not in self._tried]
        if not new or self._is_spent():
            return []
        weights = parent.posteriors(fit)

        def inherit(explanation: Explanation) -> list[Trial]:
            words = shortened(explanation.words(self.problem.columns), 60)
            self.problem.wanted.report(f"Trying {words}; the best so far has {states(self.best.best.n_states)}")
            with suppress(InputError):  # a combination that has no meaning
                return (
                    []
                    if self.problem.clock.is_up()
                    else [Trial(self.problem, explanation, parent).inherit(fit, weights, target)]
                )
            return []

        trials = [trial for found in parallel_map(inherit, new, self.problem.wanted.threads) for trial in found]
        self._tried |= {(explanation, fit.n_states) for explanation in new}
        self._tried |= {(trial.explanation, trial.best.n_states) for trial in trials}
        self.trials += trials
        return trials

    def _attempt(self, make: Callable[[], list[Trial]]) -> list[Trial]:
        with suppress(InputError):
            self.trials += (trials := make())
            return trials
        return []

    def _adopt(self, trials: list[Trial]) -> bool:
        leader = max((trial for trial in trials if trial.eligible), key=lambda trial: trial.score, default=None)
        if leader is None:
            return False
        if not leader.score > self.best.score + WORTH_IT * (leader.best.n_parameters >= self.best.best.n_parameters):
            return False
        self.best = leader
        return True

    def _settle(self) -> None:
        """Look for regimes that the descents lost. If the size changes, the explanations get another chance."""
        for _ in range(MOST_ROUNDS):
            trial, size = self.best, self.best.best.n_states
            if self._is_spent():
                return
            self.problem.wanted.report(f"Checking the sizes around {states(size)}")
            trial.fill_in()
            trial.look_around()
            if trial.best.n_states == trial.path.most < self.problem.most:
                trial.reach_higher()
            if trial.has_no_peak:
                return
            if trial.best.n_states != size:
                self._improve(with_families=True)
            if self.best is trial:
                return

    def _is_spent(self) -> bool:
        self.stopped = self.problem.clock.is_up() or sum(trial.work for trial in self.trials) > BUDGET
        return self.stopped
