"""A mixture of HMMs is one HMM whose transitions are block-diagonal, so the one EM loop fits it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.sequences import offsets_of
from statewise.inference.baum_welch import Fit, Trainer
from statewise.parameters.links import log_shares, softmax
from statewise.transitions.chain import normalised
from statewise.transitions.matrix import Dense


@dataclass(frozen=True, eq=False)
class TypeMixture:
    """A fit whose states come in blocks of ``sizes``, one for each type. No step leaves a block."""

    trainer: Trainer
    fit: Fit
    sizes: tuple[int, ...]

    @classmethod
    def fitted(cls, trainer: Trainer, types: Sequence[Fit], weights: Floats, rough: float) -> TypeMixture:
        """The mixture that EM reaches from a model of each type, and weights in proportion to their shares."""
        sizes = tuple(own.n_states for own in types)
        bounds = offsets_of(sizes)
        rows = np.zeros((bounds[-1] + 1, bounds[-1]))
        allowed = np.zeros(rows.shape, bool)
        allowed[-1] = True
        for own, weight, first, end in zip(types, weights, bounds[:-1], bounds[1:], strict=True):
            rows[first:end, first:end] = own.chain.rows[:-1]
            rows[-1, first:end] = weight * own.chain.rows[-1]
            allowed[first:end, first:end] = True
        emission = types[0].emission.with_parameters(np.vstack([own.emission.parameters for own in types]))
        return cls(trainer, trainer.fit(Dense(normalised(rows, allowed), allowed), emission, rough=rough), sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def score(self) -> float:
        return bic(self.fit, self.trainer)

    @cached_property
    def shares(self) -> Floats:
        """Each type's probability, before a sequence is seen."""
        return np.add.reduceat(self.fit.chain.rows[-1], offsets_of(self.sizes)[:-1])

    @cached_property
    def types(self) -> list[Fit]:
        """Each block as a model of its own. It has no likelihood, since no sequence is wholly its own."""
        bounds = offsets_of(self.sizes)
        types = []
        for first, end in pairwise(bounds):
            states = np.arange(first, end)
            block = np.ix_(np.append(states, -1), states)
            own = self.fit._replace(
                chain=Dense.from_counts(self.fit.chain.rows[block], left_right=False),
                emission=self.fit.emission.take(states),
                log_likelihood=math.nan,
                counts=self.fit.counts[block] + 1e-12,
                statistics=self.fit.statistics[states],
            )
            types.append(own)
        return types

    @cached_property
    def log_likelihoods(self) -> Floats:
        """Each sequence's log-likelihood under each type: (sequences, types)."""
        score = self.trainer.expectation.log_likelihoods
        return np.column_stack([score(own.chain, own.emission) for own in self.types])

    @cached_property
    def probabilities(self) -> Floats:
        """Each sequence's probability of belonging to each type: (sequences, types)."""
        return softmax(self.log_likelihoods + log_shares(self.shares))

    @cached_property
    def members(self) -> list[Integers]:
        """For each type, the sequences that most probably belong to it."""
        labels = self.probabilities.argmax(axis=1)
        return [np.flatnonzero(labels == group) for group in range(len(self))]


def bic(fit: Fit, trainer: Trainer) -> float:
    """The BIC of a fit to the trainer's rows, in nats. Larger is better."""
    return fit.log_likelihood - fit.n_parameters * math.log(max(trainer.n_scored, 2)) / 2
