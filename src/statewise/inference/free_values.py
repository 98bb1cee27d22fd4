"""A whole model as one vector of unconstrained values."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.protocols import Emission
from statewise.inference.expectation import Expectation
from statewise.parameters.regularisation import Regularisation
from statewise.transitions.chain import Chain


class FreeValues:
    """Those of a chain, and then those of an emission. ``units`` is the size of a large change in each."""

    def __init__(self, chain: Chain, emission: Emission) -> None:
        self._chain, self._emission, self._edge, (own, units) = chain, emission, len(chain.free()), emission.free()
        self.centre, self.units = np.append(chain.free(), own), np.append(np.ones(self._edge), units)

    def at(self, values: Floats) -> tuple[Chain, Emission]:
        moved, edge = values != self.centre, self._edge
        chain = self._chain.with_free(values[:edge]) if moved[:edge].any() else self._chain
        return chain, self._emission.with_free(values[edge:]) if moved[edge:].any() else self._emission

    def gradient(
        self, chain: Chain, emission: Emission, expectation: Expectation, regularisation: Regularisation
    ) -> tuple[float, Floats]:
        """The log-likelihood, and the gradient per unit, which one E-step gives exactly (Fisher's identity)."""
        log_likelihood, counts, statistics = expectation.expect(chain, emission)
        parts = chain.gradient(counts, regularisation.smoothing), emission.gradient(statistics, regularisation)
        return log_likelihood, np.concatenate(parts) * self.units
