"""Fits whose sequences have offsets of their own, and so have optima of their own.

A sequence can take one state for another, and make up for that with its offsets. EM never undoes it, and a fit that is
merged or split from such a one inherits the mistake.
"""

from __future__ import annotations

import numpy as np

from statewise.emissions.abilities import WithOffsets
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.starts import clustered_start

MOST_RESETS = 5
WORTHWHILE = 0.5  # nats
CENTRED, AS_THEY_ARE = 0, 2  # the attempts that cluster rows about their sequence's mean, and without regard to it


def fits_with_new_offsets(trainer: Trainer, fit: Fit, rough: float) -> list[Fit]:
    """Rivals of this fit at its size: from its own shared parameters, and from new clusters."""
    fits = [_reset(trainer, fit, rough)]
    for attempt in CENTRED, AS_THEY_ARE:
        if not trainer.clock.is_up():
            fresh = trainer.fit(*clustered_start(trainer, fit.n_states, attempt), rough=rough)
            fits.append(_reset(trainer, fresh, rough))
    return fits


def _reset(trainer: Trainer, fit: Fit, rough: float) -> Fit:
    """Fitted again from offsets of zero, for as long as that gains."""
    for _ in range(MOST_RESETS):
        if trainer.clock.is_up() or not isinstance(fit.emission, WithOffsets):
            break
        again = trainer.fit(fit.chain, fit.emission.with_offsets(np.zeros), rough=rough)
        if not again.log_likelihood > fit.log_likelihood + WORTHWHILE:
            break
        fit = again
    return fit
