"""Being told the regime of a few rows: every proposed path votes, by how well it predicts those labels.

Users label rare regimes more often than their share. So a path is judged by where each label's rows lie, and the
shares of the regimes are estimated from all rows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.limits import MAX_STATES
from statewise.basics.words import counted
from statewise.discovery.answers import Modeller
from statewise.discovery.chooser import Proposal
from statewise.discovery.proposers.ladder import Ladder
from statewise.discovery.proposers.paths import agreement
from statewise.discovery.verdict import SAME, doubt_about
from statewise.errors import InputError

PRIOR_LABELS = 3.0  # of each label, spread over a path's regimes by their shares
TEMPER = 8.0  # nats of lead for e times the vote; few labels cannot crown one path. The fields score alike from 6 to 12
ROUNDS = 5  # of EM for the labels' shares; more change little


def labelled_proposal(modeller: Modeller, ranked: Sequence[Proposal], regimes: str) -> Proposal:
    """The path that the labelled rows vote for, in the kind of model that follows it best.

    A clear structure that agrees with the vote is taken as it is. Otherwise a regime of the leading proposal that has
    no labelled row stays apart, without a name, if that proposal is sure of it or the names are too few.
    """
    settings = modeller.settings
    known = modeller.prepared.roles.known_states
    assert known is not None and known.levels is not None
    n_names = len(known.levels)
    labels = known.read(modeller.signal.data).values[:, 0]
    path = voted(_all_paths(ranked, len(modeller.signal)), labels, n_names)
    leader = ranked[0]
    is_sure = _is_sure(leader)
    if leader.found and is_sure and leader.ladder.evidence:
        is_named = leader.path < n_names
        if np.mean((leader.path == path)[is_named]) >= SAME:
            return leader
    unlabelled = np.setdiff1d(leader.path, leader.path[~np.isnan(labels)])
    count = n_names
    if is_sure or n_names < max(settings.min_states, 2):
        for regime in unlabelled[: (settings.max_states or MAX_STATES) - n_names]:
            path[leader.path == regime] = count
            count += 1
    if count < settings.min_states:
        if leader.found:
            return leader
        raise InputError(f"The data names {counted(n_names, 'regime')}, so leave out the number, or label the others.")
    suggested = n_names + len(unlabelled)
    return _in_best_kind(modeller, path, count, regimes, unasked=suggested if suggested > count else None)


def overruled_notes(modeller: Modeller, path: Integers) -> list[str]:
    """A note if the fitted model's ``path`` puts labelled rows in other regimes, as it may with a lone row."""
    known = modeller.prepared.roles.known_states
    if not known:
        return []
    labels = known.read(modeller.signal.data).values[:, 0]
    is_labelled = ~np.isnan(labels)
    overruled = np.count_nonzero(labels[is_labelled] != path[is_labelled])
    if not overruled:
        return []
    return [
        f"The model puts {overruled:,} of {counted(int(is_labelled.sum()), 'labelled row')} in another regime than "
        "you named. Labels guide the search, and do not bind it."
    ]


def _all_paths(proposals: Sequence[Proposal], n_rows: int) -> list[Integers]:
    """The path of one regime, and every path that a proposer found."""
    paths = [np.zeros(n_rows, np.int64)]
    for proposal in proposals:
        paths += proposal.ladder.variants
    return paths


def _is_sure(proposal: Proposal) -> bool:
    if proposal.found:
        return proposal.found.verdict == "clear"
    return not doubt_about(proposal, proposal.n_regimes, proposal.path)


def _in_best_kind(modeller: Modeller, path: Integers, count: int, regimes: str, unasked: int | None) -> Proposal:
    """The proposal of a path, as brief states or lasting regimes: whichever is allowed and follows it best."""
    ladder = Ladder(paths={count: path}, scores={count: 0.0}, evidence=math.inf, basis="the rows that you labelled")
    kinds = ("brief", "lasting") if regimes == "auto" else (regimes,)
    offered = [Proposal("labels", ladder, kind, unasked=unasked) for kind in kinds]
    return max(offered, key=lambda own: agreement(path, modeller.path_of(modeller.ranking(own, count))))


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
    counts = np.outer(PRIOR_LABELS * shares, np.ones(n_names))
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
