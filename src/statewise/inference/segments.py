"""Episodes: the runs of one state in a path."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.data.inputs import ages
from statewise.inference.applied import Applied


def segments(applied: Applied, labels: np.ndarray) -> pd.DataFrame:
    """``labels`` is what to call each state."""
    data, path, probabilities = applied.data, applied.path, applied.by_state(applied.posteriors)
    firsts = np.union1d(np.flatnonzero(np.diff(path)) + 1, data.offsets[:-1])
    lengths, times = np.diff(firsts, append=data.n_rows), ages(data.offsets) if data.times is None else data.times
    names = np.array(data.names, object) if data.names else np.arange(len(data))
    return pd.DataFrame(
        {
            "sequence": names[np.searchsorted(data.offsets, firsts, side="right") - 1],
            "state": labels[path[firsts]],
            "start": times[firsts],
            "end": times[firsts + lengths - 1],
            "length": lengths,
            "probability": np.add.reduceat(probabilities[np.arange(len(path)), path], firsts) / lengths,
        }
    )
