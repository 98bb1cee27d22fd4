"""The search of `discover`: offer each surplus state a cheaper explanation, and let the criterion choose."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from statewise.basics.clock import Clock
from statewise.basics.threads import parallel_map
from statewise.basics.words import shortened, states
from statewise.discovery.bands import has_only_bands, has_white_residuals, traces_a_signal
from statewise.discovery.conclusion import conclude, give_up
from statewise.discovery.explanation import Explanation, Stage
from statewise.discovery.explanations import EXPLANATIONS, name_of
from statewise.discovery.explanations.refinements import Outliers
from statewise.discovery.problem import Problem
from statewise.discovery.stages import select_observed
from statewise.discovery.trial import COMPARING, FRESH_STATES, LEAST_LEAD, Trial, of_emissions
from statewise.errors import InputError
from statewise.inference.baum_welch import Fit
from statewise.inference.breakdown import watched
from statewise.inference.preparation import PreparedData
from statewise.selection.merge import MOST_ROUNDS
from statewise.selection.ranking import Candidate
from statewise.selection.results import Selection
from statewise.selection.select import select_with
from statewise.spec import ModelSpec, SearchSettings

CROSSED_FAMILIES = 2  # with outliers, the true family is second at worst in the misfit suite
BUDGET = 8e9  # of `Trial.work`: about twenty seconds on one core
RESOLVING = 0.35  # nats per row from twice the states. Telling more levels apart gives twice that, or ln 2
PATIENCE = BUDGET / 40  # the work after which a search may give up: about half a second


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
    if prepared.spec.masked:  # which it refuses
        return select_with(prepared, settings, clock)
    problem = Problem(prepared, settings, fixed, clock or Clock(settings.time_limit))
    search = Discovery(problem, may_give_up and not problem.is_count_given)
    search.run()
    if search.gave_up:
        return give_up(search.best, search.trials)
    return conclude(search.best, search.trials, search.stopped)


class Discovery:
    """The trials of one search, and the best of them so far."""

    def __init__(self, problem: Problem, may_give_up: bool) -> None:
        self.problem = problem
        self.stopped = False
        self.gave_up = False
        self.best = Trial(problem, problem.plainest)
        self.trials = [self.best]
        self._may_give_up = may_give_up
        self._judged: tuple[Fit, bool] | None = None  # the last fit whose residuals were tested, and the outcome
        self._tried: set[tuple[ModelSpec, int]] = set()
        self._families_tried: set[tuple[ModelSpec, int]] = set()

    def run(self) -> None:
        plainest, problem = self.best, self.problem
        problem.wanted.report("Fitting the plainest model")
        plainest.path.descend_from_starts()
        plainest.path.try_slow_regimes()
        plainest.fit_towards(plainest.best[:2], COMPARING, -math.inf)
        problem.marginal = plainest.best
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
        self._adopt([trial for explanation in self._at(Stage.LAST) for trial in self._offer(self.best, [explanation])])

    def _keep_stable(self) -> None:
        """A trial's best fit can change after it was adopted. If that now runs away, an earlier trial is the answer."""
        while self.best.parent and self.best.runs_away():
            self.best = self.best.parent

    def _gives_up(self) -> bool:
        self.gave_up = self._would_be_set_aside()
        return self.gave_up

    def _would_be_set_aside(self) -> bool:
        return self._lags_behind() or self._is_hopeless()

    def _is_hopeless(self) -> bool:
        """Whether the best model so far would be set aside, and has had its time to become one that fits."""
        if not self._may_give_up or self._work() < PATIENCE:
            return False
        if traces_a_signal(self.best):
            return True
        if self._work() < 2 * PATIENCE:
            return False
        return not self._leaves_only_noise()

    def _lags_behind(self) -> bool:
        """Whether the best model so far traces a signal, and does not even predict it. Nothing else matters then."""
        n_states = self.best.best.n_states
        if not self._may_give_up or n_states == 1:
            return False
        has_many = n_states >= max(self.problem.first_most - 1, FRESH_STATES)  # a descent often loses one
        uses_the_past = self.best.spec.lag > 0 or self.best.spec.baseline
        return (has_many or uses_the_past or traces_a_signal(self.best)) and not self._leaves_only_noise()

    def _leaves_only_noise(self) -> bool:
        fit = self.best.best
        if self._judged is None or self._judged[0] is not fit:
            applied = Candidate(fit, self.best.trainer).model.applied_to(self.problem.sample)
            self._judged = fit, has_white_residuals(applied)
        return self._judged[1]

    def _at(self, stage: Stage) -> list[Explanation]:
        """The explanations of this stage that are worth trying now."""
        own = [explanation for explanation in EXPLANATIONS if explanation.stage is stage]
        if self._lags_behind():
            return [explanation for explanation in own if explanation.follows_a_signal]
        return own

    def _improve(self, with_families: bool) -> None:
        """Rounds of other families and then of refinements, until neither wins."""
        for _ in range(MOST_ROUNDS):
            changed = with_families and self._try_families()
            refinements = self._offer(self.best, self._at(Stage.REFINING))
            if not (self._adopt(refinements) or changed or self._replace_lone_states()):
                return
            if self._is_hopeless():
                return

    def _replace_lone_states(self) -> bool:
        """A state for a few lone rows is no regime, however well it scores, so outliers take its place."""
        best = self.best
        if best.spec.outliers or not best.has_lone_state(best.best):
            return False
        with_outliers = [trial for trial in self.trials if trial.spec.outliers and trial.parent is best]
        for trial in reversed(with_outliers):
            if not trial.has_lone_state(trial.best) and not trial.runs_away():
                self.best = trial
                return True
        return False

    def _widen(self, plainest: Trial) -> None:
        """While the plainest model is short of states, any explanation can beat it. So it gets more, until hopeless."""
        gain, size = math.inf, plainest.best.n_states
        while plainest.is_capped and self.best.score - plainest.score < 2 * gain and not self._is_spent():
            self.problem.wanted.report(f"Trying more than {states(plainest.path.most)}")
            before = plainest.score
            plainest.reach_higher()
            gain = plainest.score - before
            if gain < RESOLVING * plainest.trainer.n_rows and self._would_be_set_aside():
                break
        if plainest.best.n_states <= size:
            return
        if not plainest.is_capped and plainest.has_sharp_peak:
            plainest.look_around()
            self.best = plainest  # what beat it so far stood in for the missing states
        self._adopt([plainest])
        if not self._lags_behind() and (self.best is plainest or not self._is_hopeless()):
            self._improve(with_families=True)

    def _try_families(self) -> bool:
        """Alone, the family that wins is the one that best absorbs any outliers, so the leaders try both ways."""
        parent, size = self.best, self.best.best.n_states
        if (of_emissions(parent.spec), size) in self._families_tried:
            return False
        if self._lags_behind():
            return self._adopt(self._offer(parent, self._at(Stage.FAMILIES)))
        self._families_tried.add((of_emissions(parent.spec), size))
        trials = self._offer(parent, self._at(Stage.FAMILIES))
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
        """Whether one of them became the best: the first by score that wins and is stable."""
        for trial in sorted(trials, key=lambda trial: -(trial.score + trial.favour)):
            saves_parameters = trial.best.n_parameters < self.best.best.n_parameters
            to_beat = self.best.score if saves_parameters else self.best.score + LEAST_LEAD
            if trial.score + trial.favour > to_beat and not trial.objection and not trial.runs_away():
                self.best = trial
                return True
        return False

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

    def _work(self) -> float:
        return sum(trial.work for trial in self.trials)

    def _is_spent(self) -> bool:
        self.stopped = self.problem.clock.is_up() or self._work() > BUDGET
        return self.stopped
