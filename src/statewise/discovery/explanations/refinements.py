"""Explanations that turn one keyword on or off, and start from the states of the model before."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from statewise.basics.arrays import Floats
from statewise.basics.cycle import Cycle
from statewise.basics.limits import MAX_OWN_CHAINS
from statewise.basics.words import counted, in_a_list
from statewise.discovery.explanation import Explanation
from statewise.discovery.explanations.timing import twins
from statewise.discovery.trial import Trial
from statewise.emissions.combinators.outliers import outlier_share
from statewise.errors import InputError
from statewise.spec import TRANSITIONS, ModelSpec

LONGEST_TRIED_LAG = 4  # enough for two waves. A signal that needs more is not clear
MANY_SEQUENCES = 20  # with fewer, their starts say little
MOST_CHAIN_WORK = 30_000  # sequences^2 x states^3, with which the cost of own transitions grows: seconds here


class Outliers(Explanation):
    """A broad, rare component that all states share, in place of a state for wild rows."""

    keyword = "outliers"

    def values(self, parent: Trial) -> list[bool]:
        return [not parent.spec.outliers]

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        if spec.outliers and not spec.left_right and parent.has_lone_state(parent.fit):
            return [Trial(parent.problem, spec, parent).without_lone_states(posteriors)]
        return super().trials(parent, spec, posteriors, target)

    def label(self, spec: ModelSpec) -> str:
        return "outliers" if spec.outliers else ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        expected = outlier_share(best.fit.emission) * best.problem.data.n_rows
        outliers = counted(round(float(f"{expected:.2g}")), "outlier")
        return [f"an allowance for about {outliers}"]


class Lag(Explanation):
    """A mean that depends on one more, or one fewer, of the rows before."""

    keyword = "lag"
    follows_a_signal = True

    def values(self, parent: Trial) -> list[int]:
        return [lag for lag in (parent.spec.lag + 1, parent.spec.lag - 1) if 0 <= lag <= LONGEST_TRIED_LAG]

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        """Trials in which a longer lag must gain at the same size. In a short series it can pass for two regimes."""
        is_longer = spec.lag > parent.spec.lag
        specs = [spec]
        if spec.lag == 1 and is_longer and CovariatesOfStart().is_open(parent):
            with suppress(InputError):  # without this, first rows would say nothing of the states
                specs.append(replace(spec, start_on=[*spec.start_on, *_numbers(parent)]))
        return [Trial(parent.problem, own, parent).inherit(posteriors, target, must_gain=is_longer) for own in specs]

    def label(self, spec: ModelSpec) -> str:
        return f"lag {spec.lag}" if spec.lag else ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        earlier = "row" if best.spec.lag == 1 else f"{best.spec.lag} rows"
        return [f"values that depend on the {earlier} before"]

    def doubt(self, best: Trial) -> str | None:
        at_most = best.spec.lag == LONGEST_TRIED_LAG and self.is_open(best)
        return "the signal remembers at least as far back as the longest lag tried" if at_most else None


def _numbers(trial: Trial) -> list[str]:
    """The names of the columns that hold numbers."""
    data = trial.trainer.data
    return [name for name, text in zip(data.columns, data.alphabets, strict=True) if not text]


class OwnParameters(Explanation):
    """A mean, a spread or transitions of each sequence's own, in place of states for groups of sequences."""

    keyword = "per_sequence"
    follows_a_signal = True

    def values(self, parent: Trial) -> list[list[str]]:
        """The parent's list, with each parameter in turn added or taken out."""
        if len(parent.problem.data) <= 1:
            return []
        names = ["mean", "spread"]
        if _affords_own_chains(parent):
            names.append(TRANSITIONS)
        return [sorted(set(parent.spec.per_sequence) ^ {name}) for name in names]

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        """A trial that also starts afresh. Where sequences lie far apart, the parent's states are groups of them."""
        (trial,) = super().trials(parent, spec, posteriors, target)
        return [trial.afresh(target) if set(spec.varying_parameters) > set(parent.spec.varying_parameters) else trial]

    def doubt(self, best: Trial) -> str | None:
        untried = self.is_open(best) and len(best.problem.data) > 1 and not _affords_own_chains(best)
        if untried and not best.spec.own_transitions and twins(best).max() + 1 < best.fit.n_states:
            return "two regimes look alike, and there are too many sequences to try transitions of their own"
        return None

    def label(self, spec: ModelSpec) -> str:
        return f"{in_a_list(spec.per_sequence)} per sequence" if spec.per_sequence else ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        return [f"each sequence's own {in_a_list(best.spec.per_sequence)}"]


def _affords_own_chains(trial: Trial) -> bool:
    count = len(trial.problem.data)
    return count <= MAX_OWN_CHAINS and count**2 * trial.fit.n_states**3 <= MOST_CHAIN_WORK


class CovariatesOfTransitions(Explanation):
    """One more, or one fewer, of the covariates on offer. Its subclasses do this for other parts of the model."""

    keyword = "transitions_on"
    part = "transitions"  # of the model, in words

    def values(self, parent: Trial) -> Iterator[list[str]]:
        offered = parent.problem.prepared.offered
        used = self.used_in(parent.spec)
        others = [name for name in used if name not in offered]
        for changed in offered:
            chosen = set(used) ^ {changed}
            yield [name for name in offered if name in chosen] + others

    def refused(self, parent: Trial, spec: ModelSpec, error: InputError) -> None:
        for name in set(self.used_in(spec)) & set(parent.problem.prepared.offered) - set(self.used_in(parent.spec)):
            parent.problem.refusals.setdefault(name, f"{name!r} could not be tried on the {self.part}. {error}")

    def label(self, spec: ModelSpec) -> str:
        return f"{self.part} on {', '.join(self.used_in(spec))}" if self.used_in(spec) else ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        names = [repr(name) for name in self.used_in(best.spec) if not isinstance(name, Cycle)]
        return [f"{self.part} that depend on {in_a_list(names)}"] if names else []

    def used_in(self, spec: ModelSpec) -> Sequence[str]:
        """The covariates that the spec has on this part of the model."""
        return spec.mean_covariates if self.keyword == "means_on" else getattr(spec, self.keyword)


class CovariatesOfMeans(CovariatesOfTransitions):
    keyword = "means_on"
    part = "means"
    follows_a_signal = True

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        (trial,) = super().trials(parent, spec, posteriors, target)
        return [trial.afresh(target) if len(spec.means_on) > len(parent.spec.means_on) else trial]


class CovariatesOfStart(CovariatesOfTransitions):
    keyword = "start_on"
    part = "start"

    def is_open(self, parent: Trial) -> bool:
        return super().is_open(parent) and len(parent.problem.data) >= MANY_SEQUENCES and parent.fit.n_states > 1

    def refused(self, parent: Trial, spec: ModelSpec, error: InputError) -> None:
        """Say nothing, since many a covariate has no meaning for the start."""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        names = in_a_list([*map(repr, best.spec.start_on)])
        return [f"a start that depends on the first {names}"]
