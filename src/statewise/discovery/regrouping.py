"""Explanations in which several states are one regime: the pieces of a mixture, or the memory of a context tree."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.discovery.trial import COMPARING, WORTH_IT, Trial
from statewise.emissions.candidates import PLAIN, as_mixtures, regrouped
from statewise.inference.baum_welch import Fit
from statewise.selection.criteria import aic
from statewise.selection.one_size import fit_size
from statewise.selection.signs import row_losses
from statewise.spec import Variable
from statewise.transitions.matrix import Dense
from statewise.transitions.stays import Stays

SPARE_PIECES = 2  # a piece costs less than a state, so a mixture may afford more of them
TWINS = 0.05  # nats per row that two states lose by sharing an emission
DEEPEST = 4
FEW_AGES = 250


def mixtures(gaussian: Trial, target: float) -> list[Trial]:
    """States that the same states follow become the components of one regime, a pair at a time.

    BIC would also join states whose futures differ a little, and predict worse. So the grouping ends once it
    loses by AIC, which is when the rows differ by more than chance.
    """
    problem, explanation, trials = gaussian.problem, gaussian.explanation, []
    if not any(
        spec == PLAIN and len(choices) > 2 for spec, choices in zip(explanation.families, problem.families, strict=True)
    ):
        return []
    first = gaussian.best.n_states
    for fit in (gaussian.path.fits[k] for k in range(first, first + SPARE_PIECES + 1) if k in gaussian.path.fits):
        counts, weights, best = fit.chain.state_counts(fit.counts), gaussian.posteriors(fit), None
        for groups in _groupings(counts, problem.fewest):
            trial = Trial(problem, explanation._replace(families=as_mixtures(explanation.families, groups)), gaussian)
            members = _members(groups)
            emission = regrouped(fit.emission, groups, fit.occupancy, trial.seeded(members @ weights))
            found = trial.race((_grouped_chain(counts, members), emission), COMPARING, target)
            if aic(found, trial.trainer) < aic(gaussian.best, gaussian.trainer) - WORTH_IT:
                break
            best = trial if best is None or trial.score > best.score else best
        trials += [best] if best else []
    return trials


def may_have_phases(trial: Trial) -> bool:
    """Free stays count every age, so long ones are only worth trying where two states emit alike."""
    fit = trial.best
    ages = Stays.geometric(Dense.approximating(fit.chain, fit.counts), int(trial.trainer.data.lengths.max())).longest
    return fit.n_states > 1 and (ages.sum() <= FEW_AGES or _twins(fit, trial).max() + 1 < fit.n_states)


def memory(parent: Trial) -> list[Trial]:
    """States that emit alike become one, and a context tree remembers what set them apart."""
    fit = parent.best
    groups = _twins(fit, parent)
    if (size := int(groups.max()) + 1) == fit.n_states or size < max(parent.problem.fewest, 2):
        return []
    members = _members(groups)
    trial = Trial(parent.problem, parent.explanation._replace(order=Variable(DEEPEST)), parent)
    start = _grouped_chain(fit.chain.state_counts(fit.counts), members), trial.seeded(members @ parent.posteriors(fit))
    trial.path.offer(fit_size(trial.trainer, size, 1, lambda *_: start))
    return [trial]


def _groupings(counts: Floats, fewest: int) -> Iterator[Integers]:
    groups = np.arange(counts.shape[1])
    while groups.max() >= fewest:
        losses = row_losses(_members(groups) @ counts[:-1])
        np.fill_diagonal(losses, np.inf)
        yield (groups := _joined(groups, *divmod(int(losses.argmin()), len(losses))))


def _twins(fit: Fit, trial: Trial) -> Integers:
    first, second = np.triu_indices(fit.n_states, 1)
    groups = np.arange(fit.n_states)
    if len(first):
        gains = fit.emission.merge(fit.statistics, first, second, trial.trainer.regularisation)[1]
        alike = -gains < TWINS * 2 * np.minimum(fit.occupancy[first], fit.occupancy[second])
        for one, other in zip(first[alike], second[alike], strict=True):
            groups = _joined(groups, groups[one], groups[other])
    return groups


def _joined(groups: Integers, one: int, other: int) -> Integers:
    return np.unique(np.where(groups == other, one, groups), return_inverse=True)[1]


def _members(groups: Integers) -> Floats:
    """(groups, states)."""
    return (groups == np.arange(groups.max() + 1)[:, None]).astype(np.float64)


def _grouped_chain(counts: Floats, members: Floats) -> Dense:
    return Dense.from_counts(np.vstack([members @ counts[:-1], counts[-1]]) @ members.T + 0.01, False)
