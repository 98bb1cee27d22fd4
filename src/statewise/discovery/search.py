"""The search of `discover`: offer each surplus state a cheaper explanation, and let the criterion choose."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from statewise.basics.clock import Clock
from statewise.basics.threads import parallel_map
from statewise.basics.words import shortened, states
from statewise.discovery.conclusion import conclude
from statewise.discovery.explanation import Explanation, Stage
from statewise.discovery.explanations import EXPLANATIONS, name_of
from statewise.discovery.explanations.refinements import Outliers
from statewise.discovery.problem import Problem
from statewise.discovery.stages import select_observed
from statewise.discovery.trial import COMPARING, LEAST_LEAD, Trial, of_emissions
from statewise.errors import InputError
from statewise.inference.breakdown import watched
from statewise.inference.preparation import PreparedData
from statewise.selection.results import Selection
from statewise.selection.select import select_with
from statewise.spec import ModelSpec, SearchSettings

CROSSED_FAMILIES = 2
TRACING_LAG, TRACING_STATES = 2, 4
MOST_ROUNDS = 12
BUDGET = 8e9  # of `Trial.work`: about twenty seconds on one core


def discover_with(
    prepared: PreparedData, settings: SearchSettings, fixed: Collection[str], clock: Clock | None = None,
    sketch: bool = False,
) -> Selection:  # fmt: skip
    """``fixed`` names the keywords that must stay as they are. A ``sketch`` stops once its states trace a signal."""
    if prepared.spec.observed:
        return select_observed(prepared, settings, clock)
    if prepared.spec.masked:  # which it refuses
        return select_with(prepared, settings, clock)
    search = Discovery(Problem(prepared, settings, fixed, clock or Clock(settings.time_limit)), sketch)
    search.run()
    return conclude(search.best, search.trials, search.stopped, is_sketch=search.is_sketch)


class Discovery:
    def __init__(self, problem: Problem, may_sketch: bool) -> None:
        self.problem, self.stopped, self._may_sketch = problem, False, may_sketch
        self.best = Trial(problem, problem.plainest)
        self.trials = [self.best]
        self._tried: set[tuple[ModelSpec, int]] = set()
        self._families_tried: set[tuple[ModelSpec, int]] = set()

    @property
    def is_sketch(self) -> bool:
        return self._may_sketch and self.best.spec.lag >= TRACING_LAG and self.best.best.n_states >= TRACING_STATES

    def run(self) -> None:
        plainest, problem = self.best, self.problem
        problem.wanted.report("Fitting the plainest model")
        plainest.path.descend_from_starts()
        plainest.path.try_slow_regimes()
        plainest.fit_towards(plainest.best[:2], COMPARING, -math.inf)
        problem.marginal = plainest.best
        self._adopt(self._offer(plainest, _at(Stage.FIRST)))
        self._improve(with_families=True)
        self._widen(plainest)
        self._settle()
        if problem.plainest.left_right or self.best.has_no_peak or self._is_spent():
            return
        if self._adopt(self._offer(plainest, _at(Stage.REGROUPING))):
            self._improve(with_families=False)
        # One at a time, since each may use up the budget.
        self._adopt([trial for explanation in _at(Stage.LAST) for trial in self._offer(self.best, [explanation])])

    def _improve(self, with_families: bool) -> None:
        """Rounds of other families and then of refinements, until neither wins."""
        for _ in range(MOST_ROUNDS):
            changed = with_families and self._try_families()
            if not self._adopt(self._offer(self.best, _at(Stage.REFINING))) and not changed:
                return

    def _widen(self, plainest: Trial) -> None:
        """While the plainest model is short of states, any explanation can beat it. So it gets more, until hopeless."""
        gain, size = math.inf, plainest.best.n_states
        while plainest.is_capped and self.best.score - plainest.score < 2 * gain and not self._is_spent():
            self.problem.wanted.report(f"Trying more than {states(plainest.path.most)}")
            before = plainest.score
            plainest.reach_higher()
            gain = plainest.score - before
        if plainest.best.n_states <= size:
            return
        if not plainest.is_capped and plainest.has_sharp_peak:
            plainest.look_around()
            self.best = plainest  # what beat it so far stood in for the missing states
        self._adopt([plainest])
        self._improve(with_families=True)

    def _try_families(self) -> bool:
        """Alone, the family that wins is the one that best absorbs any outliers, so the leaders try both ways."""
        parent, size = self.best, self.best.best.n_states
        if (of_emissions(parent.spec), size) in self._families_tried:
            return False
        self._families_tried.add((of_emissions(parent.spec), size))
        trials = self._offer(parent, _at(Stage.FAMILIES))
        for leader in [] if parent.spec.outliers else sorted(trials, key=lambda trial: -trial.score)[:CROSSED_FAMILIES]:
            trials += self._offer(leader, [Outliers()])
        adopted = self._adopt(trials)
        if self.best.best.n_states == size:
            self._families_tried.add((of_emissions(self.best.spec), size))
        return adopted

    def _offer(self, parent: Trial, explanations: Iterable[Explanation]) -> list[Trial]:
        """The trials of each spec that these propose, and that has not yet been tried at the parent's size."""
        size, target, offers = parent.best.n_states, max(parent.score, self.best.score), dict[ModelSpec, Explanation]()
        self._tried.add((parent.spec, size))
        for explanation in explanations:
            for value in explanation.values(parent) if explanation.is_open(parent) else ():
                with suppress(InputError):  # a combination that has no meaning
                    offers[replace(parent.spec, **{explanation.keyword: value})] = explanation
        new = [spec for spec in offers if (spec, size) not in self._tried]
        if not new or self._is_spent():
            return []
        posteriors = parent.posteriors(parent.best)

        def attempt(spec: ModelSpec) -> list[Trial]:
            so_far = states(self.best.best.n_states)
            self.problem.wanted.report(f"Trying {shortened(name_of(spec), 60)}; the best so far has {so_far}")
            if self.problem.clock.is_up():
                return []
            try:
                with watched():
                    return offers[spec].trials(parent, spec, posteriors, target)
            except InputError as error:
                offers[spec].refused(parent, spec, error)
                return []

        trials = [trial for found in parallel_map(attempt, new, self.problem.wanted.threads) for trial in found]
        self._tried |= {(spec, size) for spec in new} | {(trial.spec, trial.best.n_states) for trial in trials}
        self.trials += trials
        return trials

    def _adopt(self, trials: list[Trial]) -> bool:
        leader = max((trial for trial in trials if not trial.objection), key=lambda trial: trial.score, default=None)
        if leader is None:
            return False
        if not leader.score + leader.favour > self.best.score + LEAST_LEAD * (
            leader.best.n_parameters >= self.best.best.n_parameters
        ):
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
            if trial.is_capped:
                trial.reach_higher()
            if trial.has_no_peak:
                return
            if trial.best.n_states != size:
                self._improve(with_families=True)
            if self.best is trial:
                return

    def _is_spent(self) -> bool:
        self.stopped = self.is_sketch or self.problem.clock.is_up() or sum(trial.work for trial in self.trials) > BUDGET
        return self.stopped


def _at(stage: Stage) -> list[Explanation]:
    return [explanation for explanation in EXPLANATIONS if explanation.stage is stage]
