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
FAINT = 2.0  # the same for the transitions, whose cycle shows only faintly: one in 7


class CycleOfMeans(CovariatesOfMeans):
    most_harmonics = HARMONICS[-1]

    def values(self, parent: Trial) -> Iterator[list[str]]:
        """Each period that shows in the data. One that the model has gets a finer shape, or goes."""
        used, data = list(self.used_in(parent.spec)), parent.problem.data
        if self.keyword not in (known := parent.problem.periods):
            known[self.keyword] = self._periods(parent)
        for period in known[self.keyword]:
            if 2 * HARMONICS[-1] + 1 < Phase.of(data, Cycle(period)).rows_in(data) <= parent.best.n_states:
                continue  # each of its rows can have a state of its own, which is finer than any harmonics
            own = [cycle for cycle in self._cycles(parent.spec) if cycle.period == period]
            others, harmonics = [name for name in used if name not in own], own[0].harmonics if own else 0
            finer = [n for n in HARMONICS if harmonics < n <= self.most_harmonics][: 1 if own else 2]
            yield from ([*others, Cycle(period, n)] for n in finer)
            if own:
                yield others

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
    keyword, part, most_harmonics = CovariatesOfTransitions.keyword, CovariatesOfTransitions.part, 1
    follows_a_signal = False

    def _periods(self, parent: Trial) -> list[str]:
        """Of the surprises in the plainest model's states. This cycle costs more, so a fainter one may be tried."""
        while parent.parent:
            parent = parent.parent
        fit, data = parent.best, parent.trainer.data
        if parent.problem.searched_rows is not None or fit.n_states == 1:
            return super()._periods(parent) if fit.n_states > 1 else []
        posteriors = parent.posteriors(fit).T
        surprises = posteriors - np.roll(posteriors, 1, axis=0) @ fit.chain.one_step()
        return periods_in(replace(data, values=np.column_stack([surprises, np.nan_to_num(data.values)])), FAINT)
