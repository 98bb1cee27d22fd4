"""M-steps between the E-steps of one kernel call. On small data, a return to Python costs as much as a pass.

The EM loop still decides when a fit ends: an E-step that could be its last is handed back to it.
"""

from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.kernels.buffers import ChainArrays, Sums
from statewise.kernels.chains import update_rows
from statewise.kernels.compiling import call_update, step

# The head of ``Ascent.trail``. After it comes the objective of each iteration that was taken.
TAKEN, LOG_PRIOR, PREVIOUS = range(3)


class Ascent(NamedTuple):
    """What a kernel needs to take M-steps itself, and where it records them."""

    update_at: int  # the address of the emission's M-step
    settings: Floats  # the last argument of that M-step
    rows: Floats  # of the chain
    pseudo_counts: Floats
    absolute: float  # the gain below which the fit ends
    relative: float  # the same, as a share of the objective
    trail: Floats


NO_ASCENT = tuple(
    Ascent(
        update_at=0,
        settings=np.empty(0),
        rows=np.empty((0, 0)),
        pseudo_counts=np.empty((0, 0)),
        absolute=0.0,
        relative=0.0,
        trail=np.empty(0),
    )
)


@step
def goes_on(ascent: Ascent, sums: Sums, automaton: ChainArrays, parameters: Floats) -> bool:
    """Note the iteration whose E-step gave these sums and take the next M-step, unless it may be the last."""
    trail = ascent.trail
    place = PREVIOUS + int(trail[TAKEN])
    objective = sums.log_likelihood[0] + trail[LOG_PRIOR]
    enough = max(ascent.absolute, ascent.relative * abs(trail[place]))
    if place + 1 == len(trail) or not abs(objective - trail[place]) >= enough:
        return False
    trail[TAKEN] = trail[TAKEN] + 1
    trail[place + 1] = objective
    trail[LOG_PRIOR] = update_rows(sums.counts[0], automaton.owners, ascent.pseudo_counts, ascent.rows, automaton.table)
    trail[LOG_PRIOR] += call_update(ascent.update_at, (parameters, sums.statistics[0], ascent.settings))
    return True
