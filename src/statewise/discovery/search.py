"""The search of `discover`: offer each surplus state a cheaper explanation, and let the criterion choose."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from statewise.basics.clock import Clock
from statewise.basics.threads import parallel_map
from statewise.basics.words import regimes, shortened
from statewise.discovery.bands import has_only_bands
from statewise.discovery.conclusion import conclude, give_up
from statewise.discovery.explanation import Explanation, Stage
from statewise.discovery.explanations import EXPLANATIONS, name_of
from statewise.discovery.explanations.refinements import Outliers
from statewise.discovery.giving_up import Prospects
from statewise.discovery.observed import select_observed
from statewise.discovery.problem import Problem
from statewise.discovery.trial import LEAST_LEAD, Trial, of_emissions, total_work
from statewise.errors import InputError
from statewise.inference.breakdown import watched
from statewise.inference.preparation import PreparedData
from statewise.selection.merge import MOST_ROUNDS
from statewise.selection.results import Selection
from statewise.selection.select import select_with
from statewise.spec import ModelSpec, SearchSettings

CROSSED_FAMILIES = 2  # with outliers, the true family is second at worst in the misfit suite
BUDGET = 8e9  # of `Trial.work`: about twenty seconds on one core
RESOLVING = 0.35  # nats per row from twice the states. Telling more levels apart gives twice that, or ln 2


def discover_with(
    prepared: PreparedData,
    settings: SearchSettings,
    fixed: Collection[str],
    clock: Clock | None = None,
    may_give_up: bool = False,
) -> Selection:
    """The best family, structure and size. ``fixed`` names the keywords that must stay as they are.

    With ``may_give_up``, it ends with "no peak" and a rough model once its states plainly only trace a signal.
    """
    if prepared.spec.observed:
        return select_observed(prepared, settings, clock)
    if prepared.spec.masked:  # `select_with` refuses a topology mask, and says why
        return select_with(prepared, settings, clock)
    problem = Problem(prepared, settings, fixed, clock or Clock(settings.time_limit))
    search = Discovery(problem, may_give_up=may_give_up and not problem.is_count_given)
    search.run()
    if search.gave_up:
        return give_up(search.best, search.trials)
    return conclude(search.best, search.trials, search.stopped)


class Discovery:
    """The trials of one search, and the best of them so far."""

    def __init__(self, problem: Problem, may_give_up: bool) -> None:
        self.problem = problem
        self.stopped = False  # by the time limit or the budget of work
        self.gave_up = False
        self.best = Trial(problem, problem.plainest)
        self.trials = [self.best]
        self._prospects = Prospects(may_give_up)
        # Each spec is tried once at each number of states.
        self._tried: set[tuple[ModelSpec, int]] = set()
        self._families_tried: set[tuple[ModelSpec, int]] = set()

    def run(self) -> None:
        """Fit the plainest model, and then go through the stages of explanations in their order."""
        problem = self.problem
        plainest = self.best
        problem.wanted.report("Fitting the plainest model")
        plainest.path.descend_from_starts()
        plainest.path.try_slow_regimes()
        plainest.polish(target=-math.inf)
        problem.marginal = plainest.fit
        self._adopt(self._offer(plainest, self._at(Stage.FIRST)))
        self._improve(with_families=True)
        if self._adopt(self._offer(plainest, self._at(Stage.WANDERING))) and not self._is_hopeless():
            self._improve(with_families=False)
        self._widen(plainest)
        if self._gives_up():
            return
        self._settle()
        if self._gives_up():
            return
        if not (problem.plainest.left_right or self.best.has_no_peak or self._is_spent()):
            self._try_last_stages(plainest)
        self._keep_stable()
        self.best.has_only_bands = has_only_bands(self.best)

    def _try_last_stages(self, plainest: Trial) -> None:
        if self._adopt(self._offer(plainest, self._at(Stage.REGROUPING))):
            self._improve(with_families=False)
        # One at a time, since each may use up the budget.
        trials = []
        for explanation in self._at(Stage.LAST):
            trials += self._offer(self.best, [explanation])
        self._adopt(trials)

    def _keep_stable(self) -> None:
        """Go back to an earlier trial if the best one runs away. Its fit can have changed since it was adopted."""
        while self.best.parent and self.best.runs_away():
            self.best = self.best.parent

    def _gives_up(self) -> bool:
        """Decide whether to give up now, and record it."""
        self.gave_up = self._prospects.would_be_set_aside(self.best, self.trials)
        return self.gave_up

    def _is_hopeless(self) -> bool:
        return self._prospects.is_hopeless(self.best, self.trials)

    def _lags_behind(self) -> bool:
        return self._prospects.lags_behind(self.best)

    def _at(self, stage: Stage) -> list[Explanation]:
        """The explanations of this stage that are worth trying now."""
        own = [explanation for explanation in EXPLANATIONS if explanation.stage is stage]
        if self._lags_behind():
            return [explanation for explanation in own if explanation.follows_a_signal]
        return own

    def _improve(self, with_families: bool) -> None:
        """Try other families and then the refinements, in rounds, until neither wins."""
        for _ in range(MOST_ROUNDS):
            has_new_families = self._try_families() if with_families else False
            is_refined = self._adopt(self._offer(self.best, self._at(Stage.REFINING)))
            if not (has_new_families or is_refined):
                has_new_outliers = self._replace_lone_states()
                if not has_new_outliers:
                    return
            if self._is_hopeless():
                return

    def _replace_lone_states(self) -> bool:
        """Adopt outliers in place of a state for a few lone rows, which is no regime. Returns whether it did."""
        best = self.best
        if best.spec.outliers or not best.has_lone_state(best.fit):
            return False
        with_outliers = [trial for trial in self.trials if trial.spec.outliers and trial.parent is best]
        for trial in reversed(with_outliers):
            if not trial.has_lone_state(trial.fit) and not trial.runs_away():
                self.best = trial
                return True
        return False

    def _widen(self, plainest: Trial) -> None:
        """Give the plainest model more states while that pays. As long as it lacks some, any explanation beats it."""
        size = plainest.fit.n_states
        gain = math.inf
        while plainest.is_capped and self.best.score - plainest.score < 2 * gain and not self._is_spent():
            self.problem.wanted.report(f"Trying more than {regimes(plainest.path.most)}")
            before = plainest.score
            plainest.reach_higher()
            gain = plainest.score - before
            if gain < RESOLVING * plainest.trainer.n_rows and self._prospects.would_be_set_aside(
                self.best, self.trials
            ):
                break
        if plainest.fit.n_states <= size:
            return
        if not plainest.is_capped and plainest.has_sharp_peak:
            plainest.look_around()
            self.best = plainest  # what beat it so far stood in for the missing states
        self._adopt([plainest])
        if not self._lags_behind() and (self.best is plainest or not self._is_hopeless()):
            self._improve(with_families=True)

    def _try_families(self) -> bool:
        """Offer other families to the best trial. Returns whether one was adopted."""
        parent = self.best
        size = parent.fit.n_states
        if (of_emissions(parent.spec), size) in self._families_tried:
            return False
        if self._lags_behind():
            return self._adopt(self._offer(parent, self._at(Stage.FAMILIES)))
        self._families_tried.add((of_emissions(parent.spec), size))
        trials = self._offer(parent, self._at(Stage.FAMILIES))
        if not parent.spec.outliers:
            # Alone, the family that wins is the one that best absorbs any outliers, so the leaders try both ways.
            for leader in sorted(trials, key=lambda trial: -trial.score)[:CROSSED_FAMILIES]:
                trials += self._offer(leader, [Outliers()])
        adopted = self._adopt(trials)
        if self.best.fit.n_states == size:
            self._families_tried.add((of_emissions(self.best.spec), size))
        return adopted

    def _offer(self, parent: Trial, explanations: Iterable[Explanation]) -> list[Trial]:
        """The trials of each spec that these propose, and that has not yet been tried at the parent's size."""
        size = parent.fit.n_states
        target = max(parent.score, self.best.score)
        self._tried.add((parent.spec, size))
        offers = _offered_specs(parent, explanations)
        new = [spec for spec in offers if (spec, size) not in self._tried]
        if not new or self._is_spent():
            return []
        posteriors = parent.posteriors(parent.fit)

        def attempt(spec: ModelSpec) -> list[Trial]:
            so_far = regimes(self.best.fit.n_states)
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
        self._tried |= {(spec, size) for spec in new} | {(trial.spec, trial.fit.n_states) for trial in trials}
        self.trials += trials
        return trials

    def _adopt(self, trials: list[Trial]) -> bool:
        """Whether one of them became the best: the first by score that wins and is stable."""
        for trial in sorted(trials, key=lambda trial: -(trial.score + trial.favour)):
            saves_parameters = trial.fit.n_parameters < self.best.fit.n_parameters
            to_beat = self.best.score if saves_parameters else self.best.score + LEAST_LEAD
            if trial.score + trial.favour > to_beat and not trial.objection and not trial.runs_away():
                self.best = trial
                return True
        return False

    def _settle(self) -> None:
        """Look for regimes that the descents lost. If the size changes, the explanations get another chance."""
        for _ in range(MOST_ROUNDS):
            trial = self.best
            size = trial.fit.n_states
            if self._is_spent():
                return
            self.problem.wanted.report(f"Checking the counts around {regimes(size)}")
            trial.fill_in()
            trial.look_around()
            if trial.is_capped:
                trial.reach_higher()
            if trial.has_no_peak:
                return
            if trial.fit.n_states != size:
                self._improve(with_families=True)
            if self.best is trial:
                return

    def _is_spent(self) -> bool:
        """Whether the time or the budget of work is used up, which it records as ``stopped``."""
        self.stopped = self.problem.clock.is_up() or total_work(self.trials) > BUDGET
        return self.stopped


def _offered_specs(parent: Trial, explanations: Iterable[Explanation]) -> dict[ModelSpec, Explanation]:
    """Each spec that the explanations would try after the parent's, with the one that offers it."""
    offers = {}
    for explanation in explanations:
        if not explanation.is_open(parent):
            continue
        for value in explanation.values(parent):
            with suppress(InputError):  # a combination that has no meaning
                offers[replace(parent.spec, **{explanation.keyword: value})] = explanation
    return offers
