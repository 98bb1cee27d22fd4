"""From rows labelled with regimes to a model: a small HMM within each regime, and the weight of their evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.clock import Clock
from statewise.basics.threads import parallel_map
from statewise.data.inputs import ages
from statewise.data.scales import sampled_rows
from statewise.emissions.candidates import SYMBOLS, plain_families
from statewise.emissions.choices import Autoregressive, Mixture
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.breakdown import may_lose
from statewise.inference.nested import NestedApplied, Nesting, regime_path, regime_posteriors, weighted
from statewise.inference.preparation import PreparedData, asked_families
from statewise.inference.stability import stabilised
from statewise.inference.starts import clustered_start
from statewise.selection.criteria import bic
from statewise.selection.heldout import runs_of
from statewise.selection.merge import COARSE, ROUGH, MergeSearch
from statewise.selection.trainers import trainers_for
from statewise.spec import SearchSettings
from statewise.transitions.chain import normalised
from statewise.transitions.matrix import Dense

MOST_ROWS_PER_REGIME = 8192  # of a regime, to fit its states to
# The lag and the most states within a regime, in the order of trying.
INNER_SIZES = ((4, 4), (4, 8), (1, 4), (0, 4))
ROWS_PER_PARAMETER = 3  # at least, so that a short recording gets a small model
TOLD_APART = 0.95  # the share of the labels that a model must give back, for no other size to be tried
EVIDENCE_WEIGHTS = 2.0 ** -np.arange(7)  # that are tried for a row's evidence of its regime
WRONG_LABELS = 0.01  # the share of the labels that may be wrong
SURPLUS_EPISODES_PRICE = 0.1  # nats per row that a path loses by having twice the episodes of the labels
EDGE = 0.1  # the share of an episode, at either end, that may belong to its neighbour
CHALLENGES = 2  # rounds in which each regime also sets out from a rival's model


class Nested(NamedTuple):
    """The parts of a lasting model, and what it makes of its own rows."""

    trainer: Trainer
    upper: Dense
    nesting: Nesting
    emission: Emission
    path: Integers
    agreement: float  # the share of the rows that it labels as it was told


class Nester:
    """Fits models within the regimes of one data set. A row with the label -1 is only decoded."""

    def __init__(self, prepared: PreparedData, settings: SearchSettings, clock: Clock, lag_is_fixed: bool) -> None:
        self.prepared = prepared
        self.settings = settings
        self.clock = clock
        self.trainers: list[Trainer] = []  # of single regimes, which tally the work
        self._lag_is_fixed = lag_is_fixed
        self._by_lag: dict[int, Trainer] = {}

    def fitted(self, labels: Integers) -> Nested:
        """The first size of model that tells the regimes apart, or else the one that does best."""
        rows_per_regime = np.count_nonzero(labels >= 0) / (labels.max() + 1)
        found: list[Nested] = []
        tried = set()
        for lag, most_states in INNER_SIZES:
            trainer = self._trainer(lag)
            affordable = int(rows_per_regime / (ROWS_PER_PARAMETER * trainer.template.n_parameters))
            size = trainer.template.lag, min(most_states, affordable)
            if size in tried or (lag and not affordable):
                continue
            tried.add(size)
            trainers = self.of_regimes(trainer, labels)
            fits = parallel_map(partial(descended, most_states), trainers, self.settings.threads)
            found.append(self.joined(trainer, self._challenged(fits, trainers), labels))
            if found[-1].agreement >= TOLD_APART or self.clock.is_up():
                break
        return max(found, key=lambda nested: nested.agreement)

    def _trainer(self, lag: int) -> Trainer:
        """The trainer for all rows, with this lag unless the user or the families decide it."""
        data = self.prepared.rows
        spec = self.prepared.spec
        families = plain_families(data, asked_families(data, spec))
        takes_no_lag = all(own == SYMBOLS for own in families.values())
        has_own_form = any(isinstance(own, Autoregressive | Mixture) for own in families.values())
        if self._lag_is_fixed or takes_no_lag or has_own_form:
            lag = spec.lag
        else:
            lag = min(lag, int(data.lengths.max()) // 10)
        if lag not in self._by_lag:
            spec = replace(spec, emission=families, lag=lag, continuous_time=False)
            trainers = trainers_for(self.prepared.remodelled(spec), self.inner_settings, self.clock, selecting=True)
            self._by_lag[lag] = trainers[0]
        return self._by_lag[lag]

    @property
    def inner_settings(self) -> SearchSettings:
        """The settings for the states within a regime, to which what was asked of the regimes does not apply."""
        return replace(self.settings, min_stay=None, min_states=1, max_states=None, threads=1, progress=None)

    def of_regimes(self, trainer: Trainer, labels: Integers) -> list[Trainer]:
        """A trainer on each regime's rows."""
        return [self.of_rows(trainer, np.flatnonzero(labels == regime)) for regime in range(labels.max() + 1)]

    def of_rows(self, trainer: Trainer, rows: Integers) -> Trainer:
        """A trainer on these rows, or on a sample of them if they are many."""
        own = trainer.on(runs_of(trainer.data, rows[sampled_rows(len(rows), MOST_ROWS_PER_REGIME)]))
        self.trainers.append(own)
        return own

    def _challenged(self, fits: list[Fit], trainers: list[Trainer]) -> list[Fit]:
        """Each regime's fit, or a better one that set out from its closest rival's.

        From a poor optimum, a regime would lose its own rows.
        """
        for _ in range(CHALLENGES):
            if len(fits) == 1 or self.clock.is_up():
                break
            fits = parallel_map(partial(_against_rival, fits, trainers), range(len(fits)), self.settings.threads)
        return fits

    def joined(self, trainer: Trainer, fits: Sequence[Fit], labels: Integers) -> Nested:
        """One model of the regimes' own, with the weight of evidence that best gives back the labels."""
        offsets = trainer.data.offsets
        emission = _stacked([fit.emission for fit in fits])
        nesting = Nesting([_entered_anywhere(fit) for fit in fits], 1.0)
        upper = upper_chain(labels, offsets, len(fits), self.settings.min_stay or 0)
        evidence = NestedApplied(upper, nesting, emission, trainer.data, trainer.inputs).evidence
        weight = max(EVIDENCE_WEIGHTS, key=lambda weight: _recall(upper, weighted(evidence, weight), labels, offsets))
        path = regime_path(upper, weighted(evidence, weight), offsets)
        agreement = float(np.mean((path == labels)[labels >= 0]))
        return Nested(trainer, upper, replace(nesting, weight=float(weight)), emission, path, agreement)

    def ahead(self, trainer: Trainer, labels: Integers, n_regimes: int) -> Emission | None:
        """One stable autoregression for each regime. A regime without rows gets that of all rows."""
        if not trainer.template.lag:
            return None
        is_inner = _away_from_changes(labels, trainer.data.offsets)
        emissions = []
        for regime in range(n_regimes):
            is_own = (labels == regime) & is_inner
            own = self.of_rows(trainer, np.flatnonzero(is_own if is_own.any() else ~is_own))
            emissions.append(stabilised(own.fit(*clustered_start(own, 1, 0), rough=ROUGH), own))
        return _stacked(emissions)


def _away_from_changes(labels: Integers, offsets: Integers) -> np.ndarray:
    """Which rows lie well inside their episode. A few rows of another regime would widen every forecast."""
    changes = np.flatnonzero(np.diff(labels)) + 1
    bounds = np.union1d(offsets, changes)
    lengths = np.diff(bounds)
    edges = (EDGE * lengths).astype(np.int64)
    firsts = bounds[:-1] + np.where(np.isin(bounds[:-1], offsets), 0, edges)
    ends = bounds[1:] - np.where(np.isin(bounds[1:], offsets), 0, edges)
    rows = np.arange(len(labels))
    return (rows >= firsts.repeat(lengths)) & (rows < ends.repeat(lengths))


def _stacked(emissions: Sequence[Emission]) -> Emission:
    """One emission with the states of all of these in turn."""
    return emissions[0].with_parameters(np.vstack([emission.parameters for emission in emissions]))


def _affordable_states(trainer: Trainer) -> int:
    """How many states a regime has the rows for. It always gets one."""
    return max(trainer.data.n_rows // (ROWS_PER_PARAMETER * trainer.template.n_parameters), 1)


def descended(most_states: int, trainer: Trainer) -> Fit:
    """The best model of one regime's rows, by merging down from this many states."""
    most, _ = trainer.prepared.most_states(min(most_states, _affordable_states(trainer)))
    search = MergeSearch(trainer, 1, most)
    with may_lose():
        search.descend(trainer.fit(*clustered_start(trainer, most, 0), rough=COARSE), COARSE)
        return trainer.resume(search.fits[search.best_size()], rough=ROUGH)
    return trainer.fit(*clustered_start(trainer, 1, 0), rough=ROUGH)


def _against_rival(fits: list[Fit], trainers: list[Trainer], regime: int) -> Fit:
    """The better of a regime's fit and one from the other regime's model that best predicts its rows."""
    trainer = trainers[regime]
    most_states = _affordable_states(trainer)
    rivals = [fit for other, fit in enumerate(fits) if other != regime and fit.n_states <= most_states]
    if not rivals:
        return fits[regime]
    with may_lose():
        closest = max(rivals, key=lambda fit: trainer.expectation.log_likelihood(fit.chain, fit.emission))
        challenger = trainer.fit(closest.chain, closest.emission, rough=ROUGH)
        return max(fits[regime], challenger, key=partial(bic, trainer=trainer))
    return fits[regime]


def _recall(upper: Dense, evidence: Floats, labels: Integers, offsets: Integers) -> float:
    """The mean log-probability of the labels under this evidence, less a price for each episode too many."""
    known = np.flatnonzero(labels >= 0)
    right = regime_posteriors(upper, evidence, offsets)[known, labels[known]]
    found = int(np.count_nonzero(np.diff(regime_path(upper, evidence, offsets)[known])))
    given = int(np.count_nonzero(np.diff(labels[known])))
    return float(np.log(right + WRONG_LABELS).mean() - SURPLUS_EPISODES_PRICE * max(found / max(given, 1) - 1, 0))


def upper_chain(labels: Integers, offsets: Integers, count: int, least_stay: float) -> Dense:
    """The chain over the regimes. A mean stay is a regime's rows over its episodes that were seen to end, plus one."""
    known = labels >= 0
    before = np.roll(labels, 1)
    moves = (labels != before) & (ages(offsets) > 0) & known & (before >= 0)
    steps = np.zeros((count, count))
    np.add.at(steps, (before[moves], labels[moves]), 1)
    rows = np.maximum(np.bincount(labels[known], minlength=count), 1)
    is_cut_off = np.isin(np.arange(count), [*labels[offsets[1:] - 1], labels[known][-1]])
    stays = np.maximum(rows / np.maximum(steps.sum(axis=1) + is_cut_off, 1), max(least_stay, 2))
    matrix = np.ones((1, 1))
    if count > 1:
        targets = normalised(steps + 1 / count, ~np.eye(count, dtype=bool))
        matrix = np.diag(1 - 1 / stays) + targets / stays[:, None]
    return Dense(np.vstack([matrix, rows / rows.sum()]), np.ones((count + 1, count), bool))


def _entered_anywhere(fit: Fit) -> Dense:
    """The fit's chain, started from its states' shares, since an episode may begin at any phase of its regime."""
    chain = Dense.approximating(fit.chain, fit.counts)
    return chain.with_rows(np.vstack([chain.rows[:-1], normalised(fit.occupancy[None] + 1, chain.allowed[-1:])]))
