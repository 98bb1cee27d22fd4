"""States that stand for the phases of a cycle, on the means or on the transitions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.cycle import Cycle
from statewise.data.timing import Phase
from statewise.discovery.explanations.refinements import CovariatesOfMeans, CovariatesOfTransitions
from statewise.discovery.periods import periods_in
from statewise.discovery.trial import Trial
from statewise.spec import ModelSpec

HARMONICS = (1, 2, 3, 6)  # six give every month of a year a level of its own
BEYOND_CHANCE = 6.0  # log odds against a period in noise: one series in 400 gets a needless trial
BEYOND_CHANCE_IN_TRANSITIONS = 2.0  # the same for the transitions, whose cycle shows only faintly: one in 7


class CycleOfMeans(CovariatesOfMeans):
    """A cycle that moves the states' means."""

    most_harmonics = HARMONICS[-1]

    def values(self, parent: Trial) -> Iterator[list[str]]:
        """Each period that shows in the data. One that the model has gets a finer shape, or goes."""
        problem = parent.problem
        if self.keyword not in problem.periods:
            problem.periods[self.keyword] = self._periods(parent)
        for period in problem.periods[self.keyword]:
            n_rows = Phase.of(problem.data, Cycle(period)).rows_in(problem.data)
            if 2 * HARMONICS[-1] + 1 < n_rows <= parent.fit.n_states:
                continue  # each of its rows can have a state of its own, which is finer than any harmonics
            yield from self._with_period(parent.spec, period)

    def _with_period(self, spec: ModelSpec, period: str) -> list[list[str]]:
        """The covariates with a new period at its two coarsest shapes, or with a known one finer or left out."""
        own = [cycle for cycle in self._cycles(spec) if cycle.period == period]
        others = [name for name in self.used_in(spec) if name not in own]
        harmonics = own[0].harmonics if own else 0
        finer = [[*others, Cycle(period, n)] for n in HARMONICS if harmonics < n <= self.most_harmonics]
        if own:
            return [*finer[:1], others]
        return finer[:2]

    def _periods(self, parent: Trial) -> list[str]:
        return periods_in(parent.problem.data, BEYOND_CHANCE)

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        trial = Trial(parent.problem, spec, parent).inherit(posteriors, target)
        return [trial.afresh(target) if len(self._cycles(spec)) > len(self._cycles(parent.spec)) else trial]

    def label(self, spec: ModelSpec) -> str:
        """A cycle is named among the covariates."""
        return ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        cycles = [cycle.in_words for cycle in self._cycles(best.spec)]
        return [f"{words} in the {self.part}" for words in cycles]

    def _cycles(self, spec: ModelSpec) -> list[Cycle]:
        return [name for name in self.used_in(spec) if isinstance(name, Cycle)]


class CycleOfTransitions(CycleOfMeans):
    """A cycle that moves the chances of the transitions."""

    keyword = CovariatesOfTransitions.keyword
    part = CovariatesOfTransitions.part
    most_harmonics = 1
    follows_a_signal = False

    def _periods(self, parent: Trial) -> list[str]:
        """The periods of the surprises in the plainest model's states, or of the data if only a sample is searched."""
        while parent.parent:
            parent = parent.parent
        fit = parent.fit
        if fit.n_states == 1:
            return []
        if parent.problem.searched_rows is not None:
            return super()._periods(parent)
        data = parent.trainer.data
        posteriors = parent.posteriors(fit).T
        surprises = posteriors - np.roll(posteriors, 1, axis=0) @ fit.chain.one_step()
        values = np.column_stack([surprises, np.nan_to_num(data.values)])
        return periods_in(replace(data, values=values), BEYOND_CHANCE_IN_TRANSITIONS)
