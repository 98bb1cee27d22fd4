"""A whole model as one vector of unconstrained values."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats
from statewise.emissions.protocols import Emission
from statewise.inference.expectation import Expectation
from statewise.parameters.regularisation import Regularisation
from statewise.transitions.chain import Chain


class FreeValues:
    """The free values of a chain, and then those of an emission.

    ``centre`` holds them, and ``units`` the size of a large change in each.
    """

    def __init__(self, chain: Chain, emission: Emission) -> None:
        self._chain = chain
        self._emission = emission
        of_chain = chain.free()
        of_emission, units = emission.free()
        self._n_of_chain = len(of_chain)
        self.centre = np.append(of_chain, of_emission)
        self.units = np.append(np.ones(len(of_chain)), units)

    def at(self, values: Floats) -> tuple[Chain, Emission]:
        """The model with these free values. A part whose values have not moved is the original, and no copy."""
        moved = values != self.centre
        edge = self._n_of_chain
        chain = self._chain.with_free(values[:edge]) if moved[:edge].any() else self._chain
        emission = self._emission.with_free(values[edge:]) if moved[edge:].any() else self._emission
        return chain, emission

    def gradient(
        self, chain: Chain, emission: Emission, expectation: Expectation, regularisation: Regularisation
    ) -> tuple[float, Floats]:
        """The log-likelihood, and the gradient per unit, which one E-step gives exactly (Fisher's identity)."""
        log_likelihood, counts, statistics = expectation.expect(chain, emission)
        parts = chain.gradient(counts, regularisation.smoothing), emission.gradient(statistics, regularisation)
        return log_likelihood, np.concatenate(parts) * self.units
