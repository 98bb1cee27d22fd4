"""Structural EM for a context tree over hidden states.

Expected counts favour the tree that made them, so on their own they stick when emissions overlap.
Here they only propose trees, and the score after refitting decides.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.limits import MAX_AUTOMATON_STATES
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit, Trainer
from statewise.parameters.links import log_shares
from statewise.selection.criteria import CRITERIA, bic_price
from statewise.selection.history_counts import HistoryCounts, Nodes
from statewise.selection.shrinkage import LEAST_EVIDENCE, log_evidence, shrunk, symbols_cost
from statewise.selection.tree_proposals import Proposals, tree_of
from statewise.transitions.chain import Context
from statewise.transitions.matrix import Dense
from statewise.transitions.tree import ContextTree, TooLarge

# The figures here are conventions that trade time against the chance of a better tree.
TREE_TOLERANCE = 2e-5  # the gain per row at which a fit stops during the search
LOOKAHEAD = 2  # levels by which contexts are extended, to see what longer ones would gain
HARSH = (1, 3)  # multiples of a context's cost that propose the first trees to try
MILD = (1 / 3, 1 / 9)  # and those that propose the last
SINGLE_MOVES = 3  # neighbouring trees that are tried, of smaller ones and again of others
TRIAL_ITERATIONS = 3  # that every proposed tree gets
PURSUIT_ITERATIONS = 25  # that it gets if it may still catch up
ROWS_PER_TREE_PARAMETER = 50  # which a full tree needs, to be fitted as a start
FULL_TREE_ITERATIONS = 20


class Climb(NamedTuple):
    """Where a climb over trees ended."""

    fit: Fit
    accepted: list[float]  # the score of each accepted tree on the way to it


def search(trainer: Trainer, starts: list[tuple[Dense, Emission]]) -> Fit:
    """Climb once from a first-order fit and once from a pruned full tree, and keep the better."""
    n_states = starts[0][0].n_states
    if n_states == 1:
        return trainer.fit(*starts[0])
    searcher = _Searcher(trainer, n_states)
    found = [searcher.climb(searcher.full_fit(starts, 1))]
    depth = searcher.supported_depth()
    if depth > 1:
        found.append(searcher.climb(searcher.cut_back(searcher.full_fit(starts, depth))))
    fit = trainer.resume(_shrunk(max(found, key=lambda climb: climb.accepted[-1]).fit, trainer))
    return search_untied(trainer, fit) if trainer.spec.memory.emissions == "context" else fit


def search_untied(trainer: Trainer, tied: Fit) -> Fit:
    """Give each context its own emission, and climb on: a context must now pay for that too, and may gain by it."""
    fit = _Searcher(trainer, tied.n_states).climb(trainer.fit(*_untied(tied), rough=TREE_TOLERANCE)).fit
    return trainer.resume(_shrunk(fit, trainer))


def full_fits(trainer: Trainer, n_states: int, starts: Iterable[tuple[Dense, Emission]]) -> list[Fit]:
    """The fixed-order model from each start. Its states are settled before rows are shrunk or emissions untied."""
    wanted = trainer.spec.memory
    tree = ContextTree.full(n_states, wanted.max_depth)
    if wanted.emissions == "state" and not wanted.shrink:
        return [trainer.fit(tree.inheriting(chain), emission) for chain, emission in starts]
    rough = (
        trainer.unrefined().fit(tree.inheriting(chain), emission, rough=TREE_TOLERANCE) for chain, emission in starts
    )
    settled = (_shrunk(fit, trainer) for fit in rough)
    return [trainer.fit(*_untied(fit)) if wanted.emissions == "context" else trainer.resume(fit) for fit in settled]


class _Searcher:
    """The search for a tree over a given number of states."""

    def __init__(self, trainer: Trainer, n_states: int) -> None:
        self.trainer = trainer
        self.n_states = n_states
        self.wanted = trainer.spec.memory
        self.criterion = CRITERIA[CRITERIA[trainer.settings.criterion].stand_in or trainer.settings.criterion]
        self.price = self.criterion.price(trainer.data.n_rows)
        self.context_price = (n_states - 1) * self.price
        # Cheap contexts make a bushy tree, whose states take other roles than those of a first-order fit.
        # So the search then also starts from a full tree that has converged, however few the rows.
        self.lenient = self.wanted.tree == "evidence" or self.price < bic_price(trainer.data.n_rows)
        self.exhausted: dict[Nodes, float] = {}  # trees whose proposals all failed, at this score

    def score(self, fit: Fit) -> float:
        """The criterion. For the evidence, the rows are integrated out instead of priced (Cheeseman and Stutz)."""
        score = self.criterion.score(fit, self.trainer)
        tree = tree_of(fit)
        if self.wanted.tree != "evidence":
            return score
        own = _by_context(fit)
        cost = (own * log_shares(tree.rows[:-1])).sum() - (log_evidence(own) - LEAST_EVIDENCE).sum()
        symbols = symbols_cost(fit.emission, tree, fit.statistics)
        if symbols is not None:
            cost += symbols.sum() - self.price * fit.emission.n_parameters
        return float(score + self.price * tree.n_parameters - cost)

    def supported_depth(self) -> int:
        """The depth of the deepest full tree that the data has the rows for."""
        supported = self.trainer.data.n_rows / ROWS_PER_TREE_PARAMETER / (self.n_states - 1)
        if self.lenient:
            supported = max(supported, self.n_states**2)
        contexts = min(supported, MAX_AUTOMATON_STATES / 16)
        return max((d for d in range(1, self.wanted.max_depth + 1) if self.n_states**d <= contexts), default=1)

    def full_fit(self, starts: list[tuple[Dense, Emission]], depth: int) -> Fit:
        """A rough fit of the full tree of this depth, from the best of the starts."""
        tree = ContextTree.full(self.n_states, depth)
        begun = [(tree.inheriting(chain), emission) for chain, emission in starts]
        if self.lenient and depth > 1:
            return max((self.trainer.fit(*start, rough=TREE_TOLERANCE) for start in begun), key=self.score)
        fits = [self.trainer.fit(*start, most=TRIAL_ITERATIONS) for start in begun]
        return self.trainer.resume(max(fits, key=self.score), rough=TREE_TOLERANCE, most=FULL_TREE_ITERATIONS)

    def cut_back(self, full: Fit) -> Fit:
        """The best pruning of a full tree, at several penalties, since its counts confirm the noise it fitted."""
        proposals = Proposals(full, self.trainer, self.price)
        trees = dict.fromkeys(map(proposals.best, (1, 3, 9)))
        fits = [self.trainer.fit(*proposals.start(nodes), most=TRIAL_ITERATIONS) for nodes in trees]
        return self.trainer.resume(max(fits, key=self.score), rough=TREE_TOLERANCE)

    def climb(self, fit: Fit) -> Climb:
        """Move to a better tree for as long as one is found."""
        trainer = self.trainer
        accepted = [self.score(fit)]
        while accepted[-1] > self.exhausted.get(tree_of(fit).nodes, -np.inf) + 1 and not trainer.clock.is_up():
            trainer.settings.report(f"Searching trees over {self.n_states} states: {len(fit.chain.contexts)} contexts")
            better = self._better(fit, accepted[-1])
            if better is None:
                self.exhausted[tree_of(fit).nodes] = accepted[-1]
            else:
                # Smoothing may trade a little likelihood away, so the further iterations need not score higher.
                fit = max(self.trainer.resume(better, rough=TREE_TOLERANCE), better, key=self.score)
                accepted.append(self.score(fit))
        return Climb(fit, accepted)

    def _better(self, fit: Fit, to_beat: float) -> Fit | None:
        """The first proposed tree that beats this score. Each gets a few iterations, and more if it has a chance."""
        for start in self._proposed(fit):
            trial = self.trainer.fit(*start, rough=TREE_TOLERANCE, most=TRIAL_ITERATIONS)
            score = self.score(trial)
            pace = trial.history[-1] - trial.history[-2] if len(trial.history) > 1 else 0
            if score <= to_beat < score + PURSUIT_ITERATIONS * pace:
                trial = self.trainer.resume(trial, rough=TREE_TOLERANCE, most=PURSUIT_ITERATIONS)
                score = self.score(trial)
            if score > to_beat:
                return trial
        return None

    def _proposed(self, fit: Fit) -> Iterator[tuple[ContextTree, Emission]]:
        """Start values for other trees than the fit's, the most promising first."""
        nodes = tree_of(fit).nodes
        proposals = Proposals(self._extended(fit), self.trainer, self.price)

        def in_order() -> Iterator[Nodes]:
            yield from map(proposals.best, HARSH)
            yield from proposals.neighbours(nodes, SINGLE_MOVES)
            yield from map(proposals.best, MILD)

        tried = {nodes}
        for proposal in in_order():
            if proposal not in tried:
                tried.add(proposal)
                with suppress(TooLarge):
                    yield proposals.start(proposal)

    def _extended(self, fit: Fit) -> Fit:
        """One E-step of the same model with its contexts extended, as far as the limits allow."""
        tree = tree_of(fit)
        n_states = self.n_states
        # A context whose rows are too few to pay for a child is left alone.
        busy = list(compress(tree.contexts, _by_context(fit).sum(axis=1) * np.log(n_states) > self.context_price))
        for levels in range(LOOKAHEAD, 0, -1):
            if len(busy) * n_states**levels <= MAX_AUTOMATON_STATES:
                added = self._extensions(tree, busy, levels)
                with suppress(TooLarge):
                    extended = ContextTree(n_states, [*tree.nodes, *added], tree.context_emissions).inheriting(tree)
                    emission = fit.emission.take(extended.sources(tree)) if tree.context_emissions else fit.emission
                    expected = self.trainer.expectation.expect(extended, emission).copy()
                    return Fit(extended, emission, *expected, history=[], converged=False)
        return fit

    def _extensions(self, tree: ContextTree, contexts: list[Context], levels: int) -> list[Context]:
        """The new nodes that lengthen these contexts by so many levels, up to the greatest depth."""
        added = []
        for context, end in product(contexts, product(range(self.n_states), repeat=levels)):
            if (*context, end[0]) not in tree.nodes:
                added.append((*context, *end)[: self.wanted.max_depth])
        return added


def _by_context(fit: Fit) -> Floats:
    """(contexts, S): the expected counts."""
    return np.add.reduceat(fit.counts, np.unique(fit.chain.owners, return_index=True)[1])[:-1]


def _shrunk(fit: Fit, trainer: Trainer) -> Fit:
    """The fit with the prior that its own counts give, if the spec asks for one."""
    if not trainer.spec.memory.shrink:
        return fit
    return fit._replace(chain=shrunk(tree_of(fit), HistoryCounts.expected(tree_of(fit), fit.counts)))


def _untied(fit: Fit) -> tuple[ContextTree, Emission]:
    """The same model, in which each context has a copy of its state's emission."""
    tree = tree_of(fit)
    untied = tree.changed(context_emissions=True, emits=tree.owners[:-1].copy())
    return untied, fit.emission.take(untied.emission_states)
