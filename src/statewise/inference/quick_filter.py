"""One row of a filter for plain numbers, with all that does not depend on the row made beforehand."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.limits import MAX_MAGNITUDE
from statewise.data.inputs import Inputs
from statewise.data.missing import CODES
from statewise.emissions.protocols import Emission
from statewise.inference.histories import unfolded
from statewise.kernels import log_space, terms
from statewise.kernels.vectors import WIDE
from statewise.transitions.chain import Chain

_RANGES = {"real": (-MAX_MAGNITUDE, MAX_MAGNITUDE), "positive": (0.0, MAX_MAGNITUDE), "unit": (0.0, 1.0)}


class QuickFilter:
    """Filters one row at a time, in buffers that it keeps. It declines any row that needs the general way."""

    def __init__(self, chain: Chain, emission: Emission, columns: Sequence[str]) -> None:
        self._n_states = chain.n_states
        chain, emission = unfolded(chain, emission)
        self._emission = emission
        self._calls = emission.calls()
        self._columns = columns
        self._ranges = [_RANGES[domain.support] for domain in emission.domains]
        self._inputs = Inputs.plain(np.empty((1, len(columns))), np.empty((1, emission.lag, len(columns))))
        self._block = np.empty((emission.n_features, WIDE))
        self._by_row = np.empty((len(emission), WIDE))
        self._tables = chain.table[None, :-1].copy()
        self._log_density = np.empty(1)
        self._predicted = np.zeros((1, len(emission)))  # the kernel fills it, and nothing reads it
        self._not_kept = np.empty((0, 0))
        # The arguments of `log_space.filter_rows` that are the same for every row.
        self._fixed = (
            0,  # first
            1,  # end
            np.zeros(1, np.int64),  # sequences
            np.arange(2),  # offsets
            chain.arrays,
            np.empty((5, len(chain.emits))),  # work
            True,  # resumed
        )

    @classmethod
    def of(cls, chain: Chain, emission: Emission, columns: Sequence[str]) -> QuickFilter | None:
        """A quick filter, or None unless the model has plain numbers and one compiled emission for each state."""
        is_plain = all(domain.support in _RANGES for domain in emission.domains) and emission.calls() is not None
        return cls(chain, emission, columns) if is_plain and len(emission) == chain.n_states else None

    @property
    def last_row(self) -> Floats:
        """The values that `update` last took."""
        return self._inputs.values[0].copy()

    def _plain(self, row: Any) -> list[float] | None:
        """The row's numbers, if they need no reading and lie inside their ranges."""
        if type(row) is dict:
            row = [row.get(name) for name in self._columns]
        cells = row.tolist() if type(row) is np.ndarray else row
        if type(cells) not in (list, tuple):
            cells = [cells]
        if len(cells) != len(self._ranges):
            return None
        for cell, (low, high) in zip(cells, self._ranges, strict=True):
            if not (isinstance(cell, float | int) and low < cell < high):
                return None
        return cells

    def update(self, row: Any, log_nodes: Floats, past: Floats) -> tuple[Floats, float, Floats] | None:
        """The next ``log_nodes``, the row's log-density and the states' probabilities, for a plain, possible row.

        ``past`` must be complete, and moves on in place.
        """
        values = self._plain(row)
        if not values or not CODES.isdisjoint(values):
            return None
        if math.isnan(past.sum()):
            return None
        inputs = self._inputs
        log_nodes = log_nodes.copy()
        filtered = np.zeros(self._predicted.shape)
        inputs.values[0] = values
        inputs.past[:] = past
        self._block[:] = self._emission.features(inputs).T
        has_gaps = False
        terms.fill_log_densities(self._calls, self._emission.parameters, self._block, has_gaps, self._by_row)
        log_space.filter_rows(
            self._by_row,
            self._tables,
            *self._fixed,
            log_nodes,
            self._log_density,
            self._predicted,
            filtered,
            self._not_kept,
        )
        log_density = self._log_density.item()
        if log_density == -math.inf:
            return None
        if past.size:
            past[0, 1:] = inputs.past[0, :-1]
            past[0, 0] = values
        if filtered.size > self._n_states:  # by histories of states, whose newest comes first
            return log_nodes, log_density, filtered.reshape(self._n_states, -1).sum(axis=1)
        return log_nodes, log_density, filtered[0]
