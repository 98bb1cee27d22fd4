"""The field's two measures of a path against labels, and the usual baseline for change points."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers


def agreement(labellings: list[Integers], path: Integers) -> dict[str, float]:
    """The adjusted mutual information and the covering, on the labelled rows, as means over the labellings."""
    from sklearn.metrics import adjusted_mutual_info_score

    measures = {"ami": adjusted_mutual_info_score, "covering": covering}
    pairs = [(labels[labels >= 0], path[labels >= 0]) for labels in labellings]
    return {name: float(np.mean([measure(*pair) for pair in pairs])) for name, measure in measures.items()}


def covering(labels: Integers, path: Integers) -> float:
    """Each labelled segment's best Jaccard overlap with a found one, weighted by its length."""
    # The edges of the segments.
    true, found = (np.flatnonzero(np.diff(own, prepend=np.nan, append=np.nan)) for own in (labels, path))
    shared = np.maximum(np.minimum(true[1:, None], found[1:]) - np.maximum(true[:-1, None], found[:-1]), 0)
    overlaps = shared / (np.diff(true)[:, None] + np.diff(found) - shared)
    return float(np.diff(true) @ overlaps.max(axis=1) / len(labels))


def least_squares_segments(rows: Floats) -> Integers:
    """What PELT finds in standardised columns, with a squared loss and a price of 3 log n per change."""
    filled = pd.DataFrame(rows).interpolate(limit_direction="both").to_numpy()
    sums = np.pad(((filled - filled.mean(axis=0)) / filled.std(axis=0)).cumsum(axis=0), ((1, 0), (0, 0)))
    costs = [0.0]
    paths = [np.empty(0, np.int64)]
    for end in range(1, len(sums)):
        options = np.array(costs) - ((sums[end] - sums[:end]) ** 2).sum(axis=1) / (end - np.arange(end))
        first = int(options.argmin())
        costs.append(options[first] + 3 * np.log(len(rows)))
        paths.append(np.append(paths[first], np.full(end - first, first)))
    return paths[-1]
