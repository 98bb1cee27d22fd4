"""Honest probabilities: one temperature, fitted to the scores of items that their models never saw.

An HMM takes rows as more independent than they are, so its log-likelihoods exaggerate the evidence.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.classification.classes import log_posteriors

_OCTAVES = 24  # temperatures run from 1 to 2 to this power
_HALVINGS = 16


class HeldOut(NamedTuple):
    log_likelihoods: Floats  # (predictions, classes)
    truth: Integers
    priors: Floats
    n_items: int  # distinct ones

    def probabilities(self, temperature: float) -> Floats:
        return np.exp(log_posteriors(self.log_likelihoods / temperature, self.priors))

    def accuracy(self, temperature: float) -> float:
        return float((self.probabilities(temperature).argmax(axis=1) == self.truth).mean())

    def temperature(self) -> float:
        """The one at which the mean confidence equals the accuracy.

        Maximum likelihood would instead let one wild item make every other answer timid.
        """
        # By the rule of succession, since n right answers do not prove that the next will be right.
        expected = (self.accuracy(1.0) * self.n_items + 1) / (self.n_items + 2)
        low, high = 0.0, float(_OCTAVES)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            too_sure = self.probabilities(2**middle).max(axis=1).mean() > expected
            low, high = (middle, high) if too_sure else (low, middle)
        return 2**low

    def brier(self, temperature: float) -> float:
        """The mean squared error of the probabilities. Unlike the accuracy, it also rewards a wide margin."""
        errors = self.probabilities(temperature)
        errors[np.arange(len(errors)), self.truth] -= 1
        return float((errors**2).sum(axis=1).mean())
