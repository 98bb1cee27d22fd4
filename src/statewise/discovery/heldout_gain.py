"""Where no size is best: how much of the held-out gain each number of regimes gives."""

from __future__ import annotations

import numpy as np
import pandas as pd

from statewise.basics.threads import parallel_map
from statewise.inference.baum_welch import Trainer
from statewise.inference.starts import clustered_start
from statewise.selection.heldout import Split, folds
from statewise.selection.merge import COARSE, MergeSearch

ENOUGH_GAIN = 0.9  # of the gain: the usual share, as for principal components


def gains_by_size(trainer: Trainer, fewest: int, most: int, threads: int | None) -> pd.DataFrame:
    """The table that a result shows as its ``ladder``: each size's held-out score and its share of the gain.

    The gain counts from the fewest regimes to the best number. The first size with enough of it is ``chosen``.
    """

    def scores(fold: Split) -> list[float]:
        path = MergeSearch(fold.training, fewest, most)
        path.descend(fold.training.fit(*clustered_start(fold.training, most, 0), rough=COARSE), COARSE)
        return [fold.score(path.fits[size]) for size in range(fewest, most + 1)]

    per_row = np.sum(parallel_map(scores, folds(trainer), threads), axis=0) / trainer.data.n_rows
    base = per_row[np.isfinite(per_row).argmax()]
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = np.nan_to_num((per_row - base) / (per_row.max() - base), nan=1.0, neginf=-np.inf)
    chosen = np.arange(len(shares)) == (shares >= ENOUGH_GAIN).argmax()
    return pd.DataFrame(
        {"n_states": range(fewest, most + 1), "heldout_per_row": per_row, "share_of_gain": shares, "chosen": chosen}
    )
