"""A filter over a baseline that leaves out wild readings, which would drag the baseline away from the rows after them.

A reading is wild if it lies far from what every state predicts. A long run of them is followed as a real change.
"""

import math
from typing import Any

from statewise.basics.arrays import Floats
from statewise.inference.baseline_kernels import Steps, Switching, pool, weigh
from statewise.kernels.compiling import kernel, step

REACH = 5.0  # standard deviations of a prediction
LONGEST_WILD_RUN = 5  # wild readings in a row that are left out


@step
def _is_wild(model: Switching, t: int, c: int, before: Floats) -> bool:
    """Whether a cell is out of reach of every step that the chain can take."""
    value = model.values[t, c]
    table = min(t, len(model.tables) - 1)
    for u in range(len(before)):
        variance = before[u, 1 + len(model.counted) + c] + model.step_variances[u, c]
        for s in range(model.tables.shape[2]):
            if not before[u, 0] * model.tables[table, u, s] > 0:
                continue
            own = model.emits[model.successors[u, s]]
            centre = model.levels[own, c] + before[u, 1 + c]
            if model.counted[c]:
                # The root of a count has a standard deviation of about a half, at any rate.
                margin = REACH * math.sqrt(variance)
                lowest = math.exp((centre - margin) / 2) - REACH / 2
                highest = math.exp((centre + margin) / 2) + REACH / 2
                is_in_reach = lowest <= math.sqrt(value) <= highest
            else:
                is_in_reach = abs(value - centre) <= REACH * math.sqrt(variance + 1 / model.precisions[own, c])
            if is_in_reach:
                return False
    return True


@kernel
def filter_without_wild(parts: Any, work: Any, runs: Floats, beliefs: Floats, log_densities: Floats) -> None:
    """As `filter_rows`, but it makes wild cells missing.

    ``runs`` (sequences, columns) counts the wild readings in a row before each sequence, and then at its end.
    """
    model = Switching(*parts)
    steps = Steps(*work)
    for n in range(len(model.openings)):
        before = model.openings[n]
        for t in range(model.offsets[n], model.offsets[n + 1]):
            for c in range(len(model.counted)):
                if math.isnan(model.values[t, c]):
                    continue
                if not _is_wild(model, t, c, before):
                    runs[n, c] = 0
                    continue
                runs[n, c] += 1
                if runs[n, c] <= LONGEST_WILD_RUN:
                    model.values[t, c] = math.nan
            log_densities[t] = weigh(model, t, before, steps)
            pool(model, before, steps, beliefs[t])
            before = beliefs[t]
