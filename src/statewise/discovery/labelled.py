"""Being told the regime of a few rows: every proposed path votes, by how well it predicts those labels.

Users label rare regimes more often than their share. So a path is judged by where each label's rows lie, and the
shares of the regimes are estimated from all rows.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from statewise.basics.arrays import Floats, Integers

PRIOR_ROWS = 3.0  # of each label, spread over a path's regimes by their shares
TEMPER = 8.0  # nats of lead for e times the vote; few labels cannot crown one path. The fields score alike from 6 to 12
ROUNDS = 5  # of EM for the labels' shares; more change little


def voted(paths: Sequence[Integers], labels: Floats, n_names: int) -> Integers:
    """Each row's place among the names. ``labels`` has that for some rows, and NaN for the others."""
    known = np.flatnonzero(~np.isnan(labels))
    names = labels[known].astype(np.int64)
    ballots = [_ballot(path, known, names, n_names) for path in paths]
    best = max(score for score, _ in ballots)
    votes = np.zeros((len(labels), n_names))
    for path, (score, chances) in zip(paths, ballots, strict=True):
        votes += np.exp((score - best) / TEMPER) * chances[path]
    winners = votes.argmax(axis=1)
    winners[known] = names
    return winners


def _ballot(path: Integers, known: Integers, names: Integers, n_names: int) -> tuple[float, Floats]:
    """The nats that a path tells of labels that it has not seen, and each name's chance in each of its regimes."""
    shares = (np.bincount(path) + 1e-9) / len(path)
    counts = np.outer(PRIOR_ROWS * shares, np.ones(n_names))
    np.add.at(counts, (path[known], names), 1)
    totals = counts.sum(axis=0)
    left_out = (counts[path[known], names] - 1) / (totals[names] - 1)
    score = float(np.log(left_out / shares[path[known]]).sum())
    name_shares = totals / totals.sum()
    for _ in range(ROUNDS):
        chances = counts / totals * name_shares
        chances /= chances.sum(axis=1, keepdims=True)
        name_shares = shares @ chances
    return score, chances
