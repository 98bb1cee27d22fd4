"""States that the same states follow, as the components of one regime."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.discovery.explanation import Explanation, Stage
from statewise.discovery.explanations.groups import grouped_chain, joined, members_of
from statewise.discovery.trial import COMPARING, LEAST_LEAD, Trial
from statewise.emissions.candidates import PLAIN, as_mixtures, regrouped
from statewise.emissions.choices import Mixture
from statewise.selection.criteria import aic
from statewise.selection.signs import row_losses
from statewise.spec import ByColumn, ModelSpec

SPARE_PIECES = 2  # a piece costs less than a state, so a mixture may afford more of them


class Mixtures(Explanation):
    """A mixture of Gaussians within a regime, in place of several states."""

    keyword = "emission"
    stage = Stage.REGROUPING

    def is_open(self, parent: Trial) -> bool:
        return any(
            parent.spec.emission[name] == PLAIN and len(own) > 2 for name, own in parent.problem.families.items()
        )

    def values(self, parent: Trial) -> list[ByColumn]:
        """One placeholder, since the trials find how many components there are."""
        return [_as_mixtures(parent.spec, np.zeros(2, np.int64))]

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        """The best grouping of the parent's states, and of those of its next larger fits."""
        fits = parent.path.fits
        size = parent.fit.n_states
        weights = {k: parent.posteriors(fits[k]) for k in range(size + 1, size + SPARE_PIECES + 1) if k in fits}
        found = (_best_grouping(parent, own, target) for own in (posteriors, *weights.values()))
        return [trial for trial in found if trial]

    def label(self, spec: ModelSpec) -> str:
        """A mixture is named among the families."""
        return ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        pairs = zip(first.spec.emission.values(), best.spec.emission.values(), strict=True)
        is_new = any(old != new and isinstance(new, Mixture) for old, new in pairs)
        return ["several bell curves within a regime"] if is_new else []


def _best_grouping(parent: Trial, posteriors: Floats, target: float) -> Trial | None:
    """The best trial from joining, a pair at a time, the states of the parent's fit that has these posteriors.

    BIC would also join states whose futures differ a little, and predict worse. So the grouping ends once it
    loses by AIC, which is when the rows differ by more than chance.
    """
    fit = parent.path.fits[len(posteriors)]
    best = None
    counts = fit.chain.state_counts(fit.counts)
    for groups in _groupings(counts, parent.problem.fewest):
        trial = Trial(parent.problem, replace(parent.spec, emission=_as_mixtures(parent.spec, groups)), parent)
        members = members_of(groups)
        emission = regrouped(fit.emission, groups, fit.occupancy, trial.seeded(members @ posteriors))
        found = trial.fit_towards((grouped_chain(counts, members), emission), COMPARING, target)
        if aic(found, trial.trainer) < aic(parent.fit, parent.trainer) - LEAST_LEAD:
            break
        if best is None or trial.score > best.score:
            best = trial
    return best


def _as_mixtures(spec: ModelSpec, groups: Integers) -> ByColumn:
    return ByColumn(zip(spec.emission, as_mixtures(tuple(spec.emission.values()), groups), strict=True))


def _groupings(counts: Floats, fewest: int) -> Iterator[Integers]:
    """Ever coarser groups of the states, down to ``fewest``. Each joins the two whose next states differ least."""
    groups = np.arange(counts.shape[1])
    while groups.max() >= fewest:
        losses = row_losses(members_of(groups) @ counts[:-1])
        np.fill_diagonal(losses, np.inf)
        one, other = divmod(int(losses.argmin()), len(losses))
        groups = joined(groups, one, other)
        yield groups
