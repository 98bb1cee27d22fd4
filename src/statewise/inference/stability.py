"""Whether a model with a lag keeps to the range of its data when it runs on its own output.

A state may amplify the rows before it. In the data such a state ends in time, but in a forecast it may go on.
"""

from __future__ import annotations

import numpy as np

from statewise.data.inputs import shifted
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.simulation import walk

TRIAL_PATHS = 256
TRIAL_STEPS = 200
LEEWAY = 1.5  # how far past either end of a column's range a path may go, in widths of that range
SHRINKINGS = (0.0, 0.01, 0.03, 0.1, 0.3)  # the shares of the way towards no slopes that are tried


def stabilised(fit: Fit, trainer: Trainer) -> Emission:
    """The emission of a fit of one state, drawn towards the trainer's broad state until it is stable."""
    own = fit.emission.free()[0]
    broad = trainer.template.free()[0]
    for share in SHRINKINGS:
        emission = fit.emission.with_free(own + share * (broad - own))
        if is_stable(fit._replace(emission=emission), trainer):
            return emission
    return fit.emission.with_free(broad)


def is_stable(fit: Fit, trainer: Trainer, leeway: float = LEEWAY) -> bool:
    """Whether seeded paths, which set out from rows of the training data, all stay near its range."""
    chain = fit.chain
    emission = fit.emission
    complete = np.flatnonzero(~np.isnan(trainer.inputs.past).any(axis=(1, 2)))
    if not emission.lag or not len(complete):
        return True
    least = np.fmin.reduce(trainer.data.values)
    most = np.fmax.reduce(trainer.data.values)
    reach = (0.5 + leeway) * np.maximum(most - least, trainer.regularisation.scales.spreads)
    rng = trainer.random(0, 0, 9)
    inputs = trainer.inputs.take(rng.choice(complete, TRIAL_PATHS))
    firsts = rng.integers(len(chain.emits), size=TRIAL_PATHS)
    nodes = walk(chain, trainer.inputs.take(np.resize(complete, TRIAL_STEPS)), firsts, rng)
    for states in chain.emits[nodes.T]:
        rows = emission.sample(states, inputs, rng)
        if (abs(rows - (least + most) / 2) > reach).any():
            return False
        inputs = inputs._replace(past=shifted(inputs.past, rows))
    return True
