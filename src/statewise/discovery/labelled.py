"""Being told the regime of a few rows: every proposed path votes, by how well it predicts those labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.discovery.chooser import Proposal

PRIOR_ROWS = 0.5  # of labels, spread evenly, that each regime of a path starts with
TEMPER = 3.0  # nats of lead for which a path gets e times the vote; labels are too few to crown one path


class Vote(NamedTuple):
    path: Integers  # each row's place among the names
    leader: Proposal  # whose paths had the most weight
    accuracy: float  # the share of the labels that the best path gets right without having seen them


def voted(offered: Sequence[Proposal], labels: Floats, n_names: int) -> Vote:
    """``labels`` has each signal row's place among the names, or NaN."""
    known = np.flatnonzero(~np.isnan(labels))
    names = labels[known].astype(np.int64)
    rungs = [(proposal, path) for proposal in offered for path in proposal.ladder.paths.values()]
    tables = [_label_counts(path, known, names, n_names) for _, path in rungs]
    held_out = [_left_out(table, path[known], names) for table, (_, path) in zip(tables, rungs, strict=True)]
    scores = np.array([np.log(shares[np.arange(len(names)), names]).sum() for shares in held_out])
    weights = np.exp((scores - scores.max()) / TEMPER)
    votes = np.zeros((len(labels), n_names))
    for weight, table, (_, path) in zip(weights, tables, rungs, strict=True):
        votes += weight * (table / table.sum(axis=1, keepdims=True))[path]
    path = votes.argmax(axis=1)
    path[known] = names
    best = int(scores.argmax())
    return Vote(path, rungs[best][0], float(np.mean(held_out[best].argmax(axis=1) == names)))


def _label_counts(path: Integers, known: Integers, names: Integers, n_names: int) -> Floats:
    """(regimes of the path, names)."""
    counts = np.full((path.max() + 1, n_names), PRIOR_ROWS / n_names)
    np.add.at(counts, (path[known], names), 1)
    return counts


def _left_out(counts: Floats, regimes: Integers, names: Integers) -> Floats:
    """(labelled rows, names): each row's chances, from the other labelled rows of its regime."""
    others = counts[regimes] - np.eye(counts.shape[1])[names]
    return others / others.sum(axis=1, keepdims=True)
