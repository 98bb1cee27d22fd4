"""When the search for a structure may give up, because its states only trace a signal and are no regimes."""

from __future__ import annotations

from collections.abc import Sequence

from statewise.discovery.bands import has_white_residuals, traces_a_signal
from statewise.discovery.trial import FRESH_STATES, Trial, total_work
from statewise.inference.baum_welch import Fit
from statewise.selection.ranking import Candidate

PATIENCE = 2e8  # of `Trial.work`, after which a search may give up: about half a second


class Prospects:
    """Judges whether a search can still reach a model that leaves only noise. The chooser sets any other aside."""

    def __init__(self, may_give_up: bool) -> None:
        self._may_give_up = may_give_up
        self._judged_fit: Fit | None = None  # the last one whose residuals were tested, which is slow
        self._is_white = False

    def would_be_set_aside(self, best: Trial, trials: Sequence[Trial]) -> bool:
        """Whether the search may give up at this point."""
        return self.lags_behind(best) or self.is_hopeless(best, trials)

    def is_hopeless(self, best: Trial, trials: Sequence[Trial]) -> bool:
        """Whether the best model so far does not fit, though the search has had its time to find one that does."""
        if not self._may_give_up:
            return False
        work = total_work(trials)
        if work < PATIENCE:
            return False
        if traces_a_signal(best):
            return True
        return work >= 2 * PATIENCE and not self._leaves_only_noise(best)

    def lags_behind(self, best: Trial) -> bool:
        """Whether the best model so far traces a signal, and does not even predict it. Nothing else matters then."""
        n_states = best.fit.n_states
        if not self._may_give_up or n_states == 1:
            return False
        has_many = n_states >= max(best.problem.first_most - 1, FRESH_STATES)  # a descent often loses one
        uses_the_past = best.spec.lag > 0 or best.spec.baseline
        return (has_many or uses_the_past or traces_a_signal(best)) and not self._leaves_only_noise(best)

    def _leaves_only_noise(self, trial: Trial) -> bool:
        fit = trial.fit
        if fit is not self._judged_fit:
            applied = Candidate(fit, trial.trainer).model.applied_to(trial.problem.sample)
            self._is_white = has_white_residuals(applied)
            self._judged_fit = fit
        return self._is_white
