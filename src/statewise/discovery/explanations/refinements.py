"""Explanations that turn one keyword on or off, and start from the states of the model before."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from statewise.basics.arrays import Floats
from statewise.basics.words import counted, in_a_list
from statewise.discovery.explanation import Explanation, Meaning
from statewise.discovery.trial import Trial
from statewise.emissions.combinators.outliers import outlier_share
from statewise.spec import TRANSITIONS, ModelSpec

MOST_LAG = 4
MOST_SEQUENCES = 500  # with a mean of their own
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
        count, size = len(parent.problem.data), parent.best.n_states
        affordable = {"mean": count <= MOST_SEQUENCES, TRANSITIONS: count**2 * size**3 <= MOST_CHAIN_WORK}
        return [sorted(set(parent.spec.per_sequence) ^ {name}) for name, can in affordable.items() if can and count > 1]

    def label(self, spec: ModelSpec) -> str:
        return f"{in_a_list(spec.per_sequence)} per sequence" if spec.per_sequence else ""

    def meanings(self, first: Trial, best: Trial) -> list[Meaning]:
        return [
            Meaning("served only some of the sequences", f"each sequence's own {in_a_list(best.spec.per_sequence)}")
        ]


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
