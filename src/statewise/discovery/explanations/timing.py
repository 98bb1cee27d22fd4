"""States that emit alike, and only keep time: free stays or a context tree can do that for them."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.discovery.explanation import Explanation, Stage
from statewise.discovery.explanations.groups import grouped_chain, joined, members_of
from statewise.discovery.problem import MOST_SEARCHED_ROWS
from statewise.discovery.trial import LEAST_LEAD, Trial
from statewise.selection.one_size import fit_size
from statewise.selection.uneven_times import FAVOUR
from statewise.spec import ModelSpec, Variable
from statewise.transitions.matrix import Dense
from statewise.transitions.stays import Stays

TWINS = 0.05  # nats per row that two states lose by sharing an emission: means half a deviation apart
DEEPEST = 4  # earlier states in a context tree; deeper contexts are too rare to fit
FEW_AGES = 250  # nodes of free stays, which cost about as much as the 16 states of a wide search


class ContinuousTime(Explanation):
    """Rates in place of steps, which are favoured where the times are uneven."""

    keyword = "continuous_time"
    stage = Stage.FIRST
    follows_a_signal = True

    def values(self, parent: Trial) -> list[bool]:
        return [True] if parent.problem.prepared.may_be_timed else []

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        (trial,) = super().trials(parent, spec, posteriors, target - FAVOUR)
        trial.favour = FAVOUR + LEAST_LEAD
        return [trial]

    def label(self, spec: ModelSpec) -> str:
        return "continuous time" if spec.timed else ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        return ["rates in continuous time"]


class FreeStays(Explanation):
    """Stays of any distribution, in place of a series of states that count the time."""

    keyword = "stays"
    stage = Stage.LAST

    def values(self, parent: Trial) -> list[str]:
        """Free stays count every age, so long ones are only worth trying where two states emit alike."""
        fit = parent.fit
        longest = int(parent.trainer.data.lengths.max())
        ages = Stays.geometric(Dense.approximating(fit.chain, fit.counts), longest).longest.sum()
        if fit.n_states == 1 or ages * parent.trainer.data.n_rows > FEW_AGES * MOST_SEARCHED_ROWS:
            return []  # or a single pass would take seconds, which no time limit could cut short
        return ["free"] if ages <= FEW_AGES or twins(parent).max() + 1 < fit.n_states else []

    def label(self, spec: ModelSpec) -> str:
        return "free stays" if spec.stays == "free" else ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        return ["stays that have a typical length"]


class Memory(Explanation):
    """A context tree, in place of states that differ only in what came before them."""

    keyword = "order"
    stage = Stage.LAST

    def values(self, parent: Trial) -> list[Variable]:
        is_smaller = max(parent.problem.fewest, 2) <= twins(parent).max() + 1 < parent.fit.n_states
        return [Variable(DEEPEST)] if is_smaller else []

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        """States that emit alike become one, and a context tree remembers what set them apart."""
        fit = parent.fit
        members = members_of(twins(parent))
        trial = Trial(parent.problem, spec, parent)
        start = grouped_chain(fit.chain.state_counts(fit.counts), members), trial.seeded(members @ posteriors)
        trial.path.offer(fit_size(trial.trainer, len(members), attempts=1, start=lambda *_: start))
        return [trial]

    def label(self, spec: ModelSpec) -> str:
        return "memory" if spec.order != 1 else ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        return ["a memory of earlier regimes"]


def twins(trial: Trial) -> Integers:
    """Each state's group, among those that emit alike."""
    fit = trial.fit
    first, second = np.triu_indices(fit.n_states, 1)
    groups = np.arange(fit.n_states)
    if len(first):
        gains = fit.emission.merge(fit.statistics, first, second, trial.trainer.regularisation)[1]
        alike = -gains < TWINS * 2 * np.minimum(fit.occupancy[first], fit.occupancy[second])
        for one, other in zip(first[alike], second[alike], strict=True):
            groups = joined(groups, groups[one], groups[other])
    return groups
