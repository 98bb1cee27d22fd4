"""Inference for a model with a baseline, which is integrated out: each row is scored as the past predicts it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import Inputs
from statewise.data.sequences import Sequences
from statewise.emissions.baseline import OverBaseline, given_baseline
from statewise.emissions.distributions.poisson import log_factorials
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference import baseline_kernels as kernels
from statewise.inference.applied import Applied
from statewise.inference.exact import Filtered
from statewise.inference.expectation import Expectation, Expected
from statewise.inference.simulation import walk
from statewise.inference.wild_readings import filter_without_wild
from statewise.kernels.ascent import NO_ASCENT
from statewise.parameters.links import log_shares
from statewise.transitions.chain import Chain

POSTERIOR_SUM_ERROR = 1e-3  # a row's posteriors whose sum is further from 1 were spoiled by rounding


class Hindsight(NamedTuple):
    """What each whole sequence tells of its rows."""

    posteriors: Floats  # (emissions, rows)
    baseline: Floats  # (rows, columns)


def checked_beliefs(beliefs: Floats) -> Floats:
    """The beliefs that a saved filter ended with. It refuses any that no filter could have reached."""
    shares = beliefs[:, :, 0]
    variances = np.split(beliefs[:, :, 1:], 2, axis=2)[1]
    if not (np.isfinite(beliefs).all() and min(shares.min(), variances.min()) >= 0 and np.isclose(shares.sum(), 1)):
        raise InputError("log_nodes must hold probabilities that sum to 1, each with its baseline.")
    return beliefs


class BaselineFilter:
    """One pass forwards through the rows, and what follows from it."""

    def __init__(
        self,
        chain: Chain,
        emission: Emission,
        features: Floats,
        offsets: Integers,
        openings: Floats | None = None,
        first_state: int | None = None,
        wild_runs: Floats | None = None,
    ) -> None:
        """With ``openings``, each sequence goes on from the belief that an earlier one ended with.

        With a ``first_state``, only the paths that begin in it count. With ``wild_runs``, wild readings are left
        out, and `filter_without_wild` counts on in that array.
        """
        assert isinstance(emission, OverBaseline)
        self.chain = chain
        self.emission = emission
        self.offsets = offsets
        values, self._chain_features = np.hsplit(features, [emission.n_columns])
        self._model = self._switching(values, openings, first_state)
        shape = chain.table.shape
        columns = emission.n_columns
        self._work = tuple(
            kernels.Steps(
                weights=np.empty(shape),
                exponents=np.empty(shape),
                pulls=np.empty((*shape, columns)),
                narrowings=np.empty((*shape, columns)),
            )
        )
        self.beliefs = np.empty((len(values), *self._model.openings.shape[1:]))
        self.log_densities = np.empty(len(values))
        if wild_runs is None:
            kernels.filter_rows(tuple(self._model), self._work, self.beliefs, self.log_densities)
        else:
            filter_without_wild(tuple(self._model), self._work, wild_runs, self.beliefs, self.log_densities)
        if emission.counted.any():
            self.log_densities -= log_factorials(self._model.values[:, emission.counted]).sum(axis=1)

    def _switching(self, values: Floats, openings: Floats | None, first_state: int | None) -> kernels.Switching:
        """The model and its rows, as the kernels read them."""
        chain = self.chain
        emission = self.emission
        tables = chain.tables(self._chain_features)
        start = chain.table[-1] if first_state is None else chain.table[-1] * np.eye(chain.n_states)[first_state]
        starts = np.broadcast_to(start, (len(tables), 1, chain.n_states))
        if openings is None:
            openings = np.zeros((len(self.offsets) - 1, len(chain.table), 1 + 2 * emission.n_columns))
            openings[:, -1] = np.concatenate([[1], np.zeros(emission.n_columns), emission.opening_variances])
        return kernels.Switching(
            values=np.array(values, order="C"),
            offsets=np.array(self.offsets),
            tables=np.ascontiguousarray(np.concatenate([tables, starts], axis=1)),
            successors=np.array(chain.successors, np.int64, order="C"),
            emits=np.array(chain.emits, np.int64),
            counted=emission.counted.copy(),
            levels=emission.levels,
            precisions=np.exp(-emission.log_variances),
            normalisers=-(emission.log_variances + np.log(2 * np.pi)) / 2,
            step_variances=np.outer(np.append(np.ones(len(chain.emits)), 0), np.exp(emission.log_step_variances)),
            openings=openings,
        )

    @property
    def endings(self) -> Floats:
        """The belief after each sequence's last row."""
        return self.beliefs[self.offsets[1:] - 1]

    def by_emission(self, rows: Any) -> Floats:
        """(rows, emissions): the probabilities given each of these rows and those before."""
        return self.beliefs[rows, :-1, 0] @ np.eye(len(self.emission))[self.chain.emits]

    def _shares_and_means(self, rows: Any) -> tuple[Floats, Floats]:
        """Each node's probability after these rows, and the baseline's mean given that node."""
        return self.beliefs[rows, :, 0], self.beliefs[rows, :, 1 : 1 + self.emission.n_columns]

    def backwards(self) -> tuple[Expected, Hindsight]:
        """The sums of an E-step, and what each whole sequence tells of its rows.

        Slopes of an approximate likelihood can fall a little below 0, so counts and posteriors are cut off there.
        """
        model = self._model
        emission = self.emission
        steps = np.zeros(model.tables.shape)
        statistics = np.zeros((len(emission), 5, emission.n_columns))
        posteriors = np.zeros((len(emission), len(model.values)))
        baseline = np.zeros(model.values.shape)
        slopes = np.empty((2, *self.beliefs.shape[1:]))
        kernels.smooth_rows(tuple(model), self._work, self.beliefs, slopes, steps, statistics, posteriors, baseline)
        counts = np.zeros((len(self.chain.table), self.chain.n_statistics))
        counts[:-1] = self.chain.statistics(self._chain_features, model.tables[:, :-1], steps[:, :-1])
        counts[-1, : self.chain.n_states] = steps[:, -1].sum(axis=0)
        counts[:, : self.chain.n_states] = np.maximum(counts[:, : self.chain.n_states], 0)
        expected = Expected(float(self.log_densities.sum()), counts, statistics.reshape(len(emission), -1))
        # A wild value makes the slopes so steep that rounding spoils those before it. The filter stands in there.
        is_spoiled = ~(abs(posteriors.sum(axis=0) - 1) < POSTERIOR_SUM_ERROR)
        posteriors[:, is_spoiled] = self.by_emission(is_spoiled).T
        baseline[is_spoiled] = np.einsum("tk,tkc->tc", *self._shares_and_means(is_spoiled))
        posteriors = np.maximum(posteriors, 0)
        return expected, Hindsight(posteriors / posteriors.sum(axis=0), baseline)

    @property
    def log_likelihoods(self) -> Floats:
        return np.add.reduceat(self.log_densities, self.offsets[:-1])

    def best_path(self) -> tuple[Integers, Floats]:
        """The most probable states, and each sequence's score, by which its paths can be compared."""
        scores = np.zeros(len(self.offsets) - 1)
        nodes = np.empty(len(self.beliefs), np.int64)
        sources = np.zeros(self.beliefs.shape[:2], np.int64)
        kernels.best_steps(tuple(self._model), self._work, np.empty(self.beliefs.shape), sources, nodes, scores)
        return self.chain.node_states[nodes], scores

    def predicted(self, inputs: Inputs) -> tuple[Floats, Inputs]:
        """From the rows before each: the probability of each emission, and ``inputs`` with the baseline under each."""
        model = self._model
        before = np.roll(self.beliefs, 1, axis=0)
        before[self.offsets[:-1]] = model.openings
        means, variances = np.split(before[:, :, 1:], 2, axis=2)
        variances = variances + model.step_variances
        shape = len(before), len(self.emission), self.emission.n_columns
        weights = np.empty(shape[:2])
        centres = np.empty(shape)
        spreads = np.empty(shape)
        for own in range(len(self.emission)):
            sources = before[:, :, 0] * (model.tables * (model.emits[model.successors] == own)).sum(axis=2)
            weights[:, own] = sources.sum(axis=1)
            shares = (sources / np.maximum(weights[:, [own]], 1e-300))[:, :, None]
            centres[:, own] = (shares * means).sum(axis=1)
            spreads[:, own] = (shares * (variances + (means - centres[:, [own]]) ** 2)).sum(axis=1)
        return weights, given_baseline(inputs, centres, spreads)


class BaselineExpectation(Expectation):
    """E-steps by the filter and its derivatives."""

    ascends = False
    by_row = False  # no row has a density on its own

    def _filter(self, chain: Chain, emission: Emission) -> BaselineFilter:
        self.passes += 1
        return BaselineFilter(chain, emission, self.features, self.offsets)

    def expect(self, chain: Chain, emission: Emission, ascent: Any = NO_ASCENT) -> Expected:
        return self._filter(chain, emission).backwards()[0]

    def smoothed(self, chain: Chain, emission: Emission) -> Hindsight:
        return self._filter(chain, emission).backwards()[1]

    def log_likelihood(self, chain: Chain, emission: Emission) -> float:
        return float(self._filter(chain, emission).log_densities.sum())

    def log_likelihoods(self, chain: Chain, emission: Emission) -> Floats:
        return self._filter(chain, emission).log_likelihoods

    def posteriors(self, chain: Chain, emission: Emission) -> tuple[Floats, float]:
        expected, smoothed = self._filter(chain, emission).backwards()
        return smoothed.posteriors, expected.log_likelihood


class BaselineApplied(Applied):
    """A model with a baseline, applied to some rows.

    Its ``inputs`` hold the baseline as predicted from the past. It goes on from beliefs, in place of log_nodes.
    """

    emission: OverBaseline

    def __init__(
        self,
        chain: Chain,
        emission: Emission,
        data: Sequences,
        inputs: Inputs,
        openings: Floats | None = None,
        wild_runs: Floats | None = None,
    ) -> None:
        super().__init__(chain, emission, data, inputs)
        self._filter = BaselineFilter(chain, emission, self.features, data.offsets, openings, wild_runs=wild_runs)
        self._predicted, self.inputs = self._filter.predicted(inputs)

    def on(self, data: Sequences, inputs: Inputs) -> Applied:
        return BaselineApplied(self.chain, self.emission, data, inputs)

    def log_likelihood(self) -> float:
        return float(self._filter.log_densities.sum())

    def log_likelihoods(self) -> Floats:
        return self._filter.log_likelihoods

    def _by_first_state(self) -> Iterator[BaselineFilter]:
        """A filter for each state that a sequence may begin in.

        Until the first switch, each state fits with a baseline of its own. One filter would blur those together.
        """
        for state in np.flatnonzero(self.chain.table[-1] > kernels.NEGLIGIBLE):
            yield BaselineFilter(self.chain, self.emission, self.features, self.data.offsets, first_state=int(state))

    @cached_property
    def path(self) -> Integers:
        paths, scores = zip(*(own.best_path() for own in self._by_first_state()), strict=True)
        best_by_row = np.argmax(scores, axis=0).repeat(self.data.lengths)
        return np.array(paths)[best_by_row, np.arange(self.data.n_rows)]

    @cached_property
    def smoothed(self) -> Hindsight:
        """The posteriors and the baseline, averaged over the first states by their probabilities."""
        total = np.full(len(self.data), -np.inf)
        mean = np.zeros((self.data.n_rows, len(self.emission) + self.emission.n_columns))
        for own in self._by_first_state():
            found = own.backwards()[1]
            total = np.logaddexp(total, own.log_likelihoods)
            share = np.exp(own.log_likelihoods - total).repeat(self.data.lengths)[:, None]
            mean = (1 - share) * mean + share * np.hstack([found.posteriors.T, found.baseline])
        posteriors, baseline = np.hsplit(mean, [len(self.emission)])
        return Hindsight(posteriors.T, baseline)

    @cached_property
    def posteriors(self) -> Floats:
        return self.smoothed.posteriors.T

    @property
    def endings(self) -> Floats:
        return self._filter.endings

    @property
    def inputs_in_hindsight(self) -> Inputs:
        return given_baseline(self.inputs, self.smoothed.baseline[:, None], np.zeros(1))

    def unchecked_filter(self) -> Filtered:
        by_emission = self._filter.by_emission(slice(None))
        return Filtered(self._filter.log_densities, self._predicted, by_emission, log_shares(self.endings[:, :-1, 0]))

    def ahead(self, future: Inputs) -> Inputs:
        """``future``, which holds equally many empty rows for each sequence, with the baseline as it is forecast."""
        offsets = future.n_rows // len(self.data) * np.arange(len(self.data) + 1)
        features = np.hstack([future.values, self.chain.features(future)])
        return BaselineFilter(self.chain, self.emission, features, offsets, self.endings).predicted(future)[1]

    def futures(self, future: Inputs, count: int, rng: np.random.Generator) -> Iterator[tuple[Integers, Floats]]:
        """The states and rows of ``count`` paths, for each step of each sequence in turn."""
        steps = future.n_rows // len(self.data)
        step_sds = np.exp(self.emission.log_step_variances / 2)
        empty = Inputs.plain(np.full((count, self.emission.n_columns), np.nan))
        for index, belief in enumerate(self.endings):
            nodes = rng.choice(len(belief), count, p=belief[:, 0] / belief[:, 0].sum())
            means, variances = np.hsplit(belief[nodes, 1:], 2)
            baseline = rng.normal(means, np.sqrt(variances))
            for row in range(index * steps, (index + 1) * steps):
                nodes = walk(self.chain, future.take([row]), nodes, rng)[:, 0]
                baseline = rng.normal(baseline, step_sds)
                inputs = given_baseline(empty, baseline[:, None], np.zeros(1))
                yield self.chain.node_states[nodes], self.emission.sample(self.chain.emits[nodes], inputs, rng)

    def drawn(self, future: Inputs, count: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
        """``count`` futures of each sequence: the states (sequences, paths, steps), and the rows."""
        states, rows = zip(*self.futures(future, count, rng), strict=True)
        shape = len(self.data), future.n_rows // len(self.data), count
        return np.reshape(states, shape).swapaxes(1, 2), np.reshape(rows, (*shape, -1)).swapaxes(1, 2)
