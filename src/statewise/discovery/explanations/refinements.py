"""Explanations that turn one keyword on or off, and start from the states of the model before."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from statewise.basics.arrays import Floats
from statewise.basics.limits import MAX_OWN_CHAINS
from statewise.basics.words import counted, in_a_list
from statewise.discovery.explanation import Explanation, Meaning
from statewise.discovery.explanations.timing import twins
from statewise.discovery.trial import COMPARING, DESCENDING, SLACK, Trial
from statewise.emissions.combinators.outliers import outlier_share
from statewise.inference.starts import clustered_start
from statewise.selection.merge import COARSE
from statewise.spec import TRANSITIONS, ModelSpec

MOST_LAG = 4
FRESH_STATES = 4
MOST_CHAIN_WORK = 30_000  # sequences^2 x states^3, with which the cost of their own transitions grows


class Outliers(Explanation):
    keyword = "outliers"

    def values(self, parent: Trial) -> list[bool]:
        return [not parent.spec.outliers]

    def label(self, spec: ModelSpec) -> str:
        return "outliers" * spec.outliers

    def meanings(self, first: Trial, best: Trial) -> list[Meaning]:
        expected = outlier_share(best.best.emission) * best.problem.data.n_rows
        outliers = counted(round(float(f"{expected:.2g}")), "outlier")
        return [Meaning(f"held about {outliers}", f"a rare component for about {outliers}")]


class Lag(Explanation):
    keyword = "lag"

    def values(self, parent: Trial) -> list[int]:
        return [lag for lag in (parent.spec.lag + 1, parent.spec.lag - 1) if 0 <= lag <= MOST_LAG]

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        """In a short series a lag and a pair of regimes can pass for each other. A lag must show within them."""
        return [Trial(parent.problem, spec, parent).inherit(posteriors, target, must_gain=spec.lag > parent.spec.lag)]

    def label(self, spec: ModelSpec) -> str:
        return f"lag {spec.lag}" if spec.lag else ""

    def meanings(self, first: Trial, best: Trial) -> list[Meaning]:
        return [Meaning("marked bands of a smooth signal", f"a lag of {best.spec.lag}")]

    def doubt(self, best: Trial) -> str | None:
        at_most = best.spec.lag == MOST_LAG and self.is_open(best)
        return "the signal remembers at least as far back as the longest lag tried" if at_most else None


class OwnParameters(Explanation):
    keyword = "per_sequence"

    def values(self, parent: Trial) -> list[list[str]]:
        names = ["mean", "spread", *[TRANSITIONS] * _affords_own_chains(parent)] if len(parent.problem.data) > 1 else []
        return [sorted(set(parent.spec.per_sequence) ^ {name}) for name in names]

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        """Where sequences lie far apart, the parent's states are groups of them. So it also starts afresh."""
        (trial,) = super().trials(parent, spec, posteriors, target)
        if set(spec.varying_parameters) > set(parent.spec.varying_parameters):
            for size in range(trial.path.fewest, min(FRESH_STATES, trial.path.most) + 1):
                trial.fit_towards(clustered_start(trial.trainer, size, 0), DESCENDING, max(trial.score, target))
            trial.fit_towards(trial.best[:2], COMPARING, target)
        return [trial]

    def doubt(self, best: Trial) -> str | None:
        untried = self.is_open(best) and len(best.problem.data) > 1 and not _affords_own_chains(best)
        if untried and not best.spec.own_transitions and twins(best).max() + 1 < best.best.n_states:
            return "two states emit alike, and there are too many sequences to try transitions of their own"
        return None

    def label(self, spec: ModelSpec) -> str:
        return f"{in_a_list(spec.per_sequence)} per sequence" if spec.per_sequence else ""

    def meanings(self, first: Trial, best: Trial) -> list[Meaning]:
        return [
            Meaning("served only some of the sequences", f"each sequence's own {in_a_list(best.spec.per_sequence)}")
        ]


def _affords_own_chains(trial: Trial) -> bool:
    count = len(trial.problem.data)
    return count <= MAX_OWN_CHAINS and count**2 * trial.best.n_states**3 <= MOST_CHAIN_WORK


class CovariatesOfTransitions(Explanation):
    keyword, part, effect = "transitions_on", "transitions", "switching"

    def values(self, parent: Trial) -> Iterator[list[str]]:
        offered, used = parent.problem.prepared.offered, set(self._used(parent.spec))
        return ([name for name in offered if name in used ^ {changed}] for changed in offered)

    def label(self, spec: ModelSpec) -> str:
        return f"{self.part} on {', '.join(self._used(spec))}" if self._used(spec) else ""

    def meanings(self, first: Trial, best: Trial) -> list[Meaning]:
        names = in_a_list([*map(repr, self._used(best.spec))])
        return [Meaning(f"stood in for the effect of {names} on {self.effect}", f"{self.part} that depend on {names}")]

    def _used(self, spec: ModelSpec) -> Sequence[str]:
        return getattr(spec, self.keyword)


class CovariatesOfMeans(CovariatesOfTransitions):
    keyword, part, effect = "means_on", "means", "the means"
