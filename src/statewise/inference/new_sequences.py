"""The offsets of sequences that a model was not trained on, estimated from their applied rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.emissions.abilities import WithOffsets
from statewise.inference.applied import Applied, features_of
from statewise.inference.expectation import Expectation

# In spreads. From far off, all rows of a sequence would settle in one state.
OFFSET_STARTS = (0.0, -1.0, 1.0, -2.0, 2.0)
OFFSET_ITERATIONS = 8  # steps of the offsets from each start


class OwnOffsets(Applied):
    """A model applied to rows among which each new sequence gets offsets of its applied.

    The path and the posteriors see each whole sequence, so they may use it for offsets. The filter does not.
    """

    def __init__(self, n_slots: int, *parts: Any) -> None:
        """The emission has offsets for ``n_slots`` sequences. The ``parts`` are those of `Applied`."""
        super().__init__(*parts)
        self.n_slots = n_slots

    @cached_property
    def path(self) -> Integers:
        path = super().path.copy()
        for rows, applied in self._new:
            path[rows] = applied.path
        return path

    @cached_property
    def posteriors(self) -> Floats:
        posteriors = super().posteriors.copy()
        for rows, applied in self._new:
            posteriors[rows] = applied.posteriors
        return posteriors

    @cached_property
    def _new(self) -> list[tuple[Integers, Applied]]:
        """The rows of the new sequences in parts, each with the model that has their offsets."""
        new = np.flatnonzero(np.isnan(self.inputs.groups[self.data.offsets[:-1]]))
        parts: list[tuple[Integers, Applied]] = []
        for first in range(0, len(new), self.n_slots):
            parts.extend(self._fitted(new[first : first + self.n_slots]))
        return parts

    def _fitted(self, sequences: Integers) -> Iterator[tuple[Integers, Applied]]:
        """The parts of `_new` for these sequences, each of which gets the offsets of its best start.

        They borrow the slots of the training sequences.
        """
        assert isinstance(self.emission, WithOffsets)
        data = self.data.take(sequences)
        rows = self._rows_of(sequences)
        chain = self.chain.for_new_sequences()
        places = np.arange(len(data)).repeat(data.lengths)
        inputs = self.inputs.take(rows)._replace(groups=places.astype(float))
        expectation = Expectation(features_of(self.emission, chain, inputs), data.offsets, threads=1)
        emissions = [self.emission.with_offsets(partial(np.full, fill_value=start)) for start in OFFSET_STARTS]
        scores = []
        for emission in emissions:
            for _ in range(OFFSET_ITERATIONS):
                log_priors = emission.step_offsets(expectation.expect(chain, emission).statistics)
            scores.append(expectation.log_likelihoods(chain, emission) + log_priors[: len(data)])
        best = np.argmax(scores, axis=0)
        for start in np.unique(best):
            members = np.flatnonzero(best == start)
            is_member_row = best[places] == start
            applied = Applied(chain, emissions[start], data.take(members), inputs.take(is_member_row))
            yield rows[is_member_row], applied

    def _rows_of(self, sequences: Integers) -> Integers:
        return np.concatenate([np.arange(*self.data.offsets[index : index + 2]) for index in sequences])
