"""States that are only bands of a signal that wanders: coloured noise or a drifting baseline explains them."""

from __future__ import annotations

from dataclasses import replace

from statewise.basics.arrays import Floats
from statewise.discovery.explanation import Explanation, Stage
from statewise.discovery.trial import LEAST_LEAD, Trial
from statewise.spec import ByColumn, ModelSpec

RELUCTANCE = 20.0  # nats. A few regimes in 100 rows pass for a drift by up to 15; generated drifts lead by 60 or more


class Wandering(Explanation):
    """A rival of all that the refinements have made of the plainest model."""

    stage = Stage.WANDERING

    def is_open(self, parent: Trial) -> bool:
        """Whether its keyword and the lag are both free. Whoever sets the lag has said how rows depend on the past."""
        return super().is_open(parent) and "lag" not in parent.problem.fixed


class NoiseLag(Wandering):
    """Autoregressive noise around each state's level. It follows no signal that a lag cannot, and costs far more."""

    keyword = "noise_lag"

    def values(self, parent: Trial) -> list[int]:
        return [1]

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        trial = Trial(parent.problem, spec, parent).inherit(posteriors, target).afresh(target)
        trial.favour = -RELUCTANCE
        return [trial]

    def label(self, spec: ModelSpec) -> str:
        return f"noise lag {spec.noise_lag}" if spec.noise_lag else ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        return ["noise that carries over from row to row"]


class LongerNoiseLag(Explanation):
    """A noise lag of 2, for a model that has one of 1."""

    keyword = "noise_lag"

    def values(self, parent: Trial) -> list[int]:
        """Each further lag multiplies the work by the number of states, so it ends at two."""
        return [2] if parent.spec.noise_lag == 1 else []

    def label(self, spec: ModelSpec) -> str:
        """`NoiseLag` names it."""
        return ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        return []


class Baseline(Wandering):
    """A slow drift under all states' levels."""

    keyword = "baseline"
    follows_a_signal = True

    def values(self, parent: Trial) -> list[bool]:
        return [True]

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        """Trials from fresh starts, as the parent's states are bands of the drift. Counts are tried as counts too."""
        choices = parent.problem.families
        counts = ByColumn(
            {name: "poisson" if "poisson" in choices[name] else own for name, own in spec.emission.items()}
        )
        specs = dict.fromkeys([spec, replace(spec, emission=counts)])
        trials = [Trial(parent.problem, own, parent).afresh(target) for own in specs]
        for trial in trials:
            # It also gives each sequence a level, more cheaply than `per_sequence` does. That alone is no drift.
            trial.favour = -RELUCTANCE - LEAST_LEAD * (len(trial.trainer.data) - 1)
        return trials

    def label(self, spec: ModelSpec) -> str:
        return "baseline" if spec.baseline else ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        return ["a baseline that drifts"]
