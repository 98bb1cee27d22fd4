"""The search for the number of types and the size of each: split a type, drop one, or choose the sizes anew."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from statewise.basics.arrays import Floats, Integers
from statewise.basics.words import counted
from statewise.clustering.mixture import TypeMixture, bic
from statewise.clustering.profiles import main_directions, profiles
from statewise.clustering.settings import Shape
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.breakdown import may_lose
from statewise.inference.starts import k_means
from statewise.parameters.links import log_shares
from statewise.selection.merge import COARSE, PROGRESS, ROUGH, MergeSearch

SEARCHED_ROWS = 60_000  # with more, the search runs on a sample of the sequences
SAMPLED_SEQUENCES = 100  # the fewest in that sample
CONTENDING_COUNT = 25.0  # nats behind the best count, within which a count is fitted to the full tolerance
MORE_STATES = 2  # that a type may gain in one move
MOST_MOVES = 12  # for each type that is allowed
SAME_MEMBERS = 0.05  # the share of its sequences that may differ, before a type's size is sought again
Move = Callable[[TypeMixture], TypeMixture | None]


def best_mixtures(searches: Sequence[Search]) -> dict[int, TypeMixture]:
    """By rising number of types, the best mixture of any search. Each search has its own kind of covariance."""
    for search in searches:
        search.explore()
    leader = max((search.best for search in searches), key=lambda mixture: mixture.score)
    by_count: dict[int, TypeMixture] = {}
    for search in searches:
        # A search that trails with the leader's own number of types has nothing to add.
        if len(search.best) != len(leader) or search.best.score > leader.score - CONTENDING_COUNT:
            search.finish()
        for count, mixture in search.mixtures.items():
            if count not in by_count or mixture.score > by_count[count].score:
                by_count[count] = mixture
    return dict(sorted(by_count.items()))


class Search:
    """The best mixture so far with each number of types."""

    def __init__(self, trainer: Trainer, shape: Shape) -> None:
        self.whole = trainer  # of all the sequences, while ``trainer`` may be of a sample
        self.trainer = _on_sample(trainer)
        self.n_searched = len(self.trainer.data)  # sequences
        self.shape = shape
        self.most_groups = min(shape.most_groups, self.n_searched)
        self.mixtures: dict[int, TypeMixture] = {}
        self._tried: set[tuple[TypeMixture, Move]] = set()
        self._sought: dict[int, list[Integers]] = defaultdict(list)  # by size, the members of each type that kept it

    def explore(self) -> None:
        """Find the mixtures, on a sample if the sequences are many, and fit each roughly to all of them."""
        self.trainer.settings.report("Fitting one type")
        everyone = np.arange(len(self.trainer.data))
        pooled = self._sized(self._on(everyone))
        self._offer(TypeMixture.fitted(self.trainer, [pooled], np.ones(1), ROUGH))
        self._improve(may_grow=True)
        if self.trainer is not self.whole:
            self._move_to_whole()

    def finish(self) -> None:
        """Fit the contending mixtures in full. After a sample, first let the types grow, as more sequences allow."""
        if self.n_searched < len(self.whole.data):
            self._improve(may_grow=False)
        self.trainer.settings.report("Finishing")
        best = self.best
        for count, mixture in self.mixtures.items():
            if mixture is best or mixture.score > best.score - CONTENDING_COUNT:
                self.mixtures[count] = TypeMixture.fitted(self.whole, mixture.types, mixture.shares, rough=0.0)

    def _improve(self, may_grow: bool) -> None:
        """Make moves until none is untried. Only with ``may_grow`` do they add types."""
        for _ in range(MOST_MOVES * self.most_groups):
            step = self._next_step(may_grow)
            if step is None or self.trainer.clock.is_up():
                return
            self._tried.add(step)
            mixture, move = step
            self.trainer.settings.report(f"Trying to improve on {counted(len(mixture), 'type')}")
            with may_lose():
                self._offer(move(mixture))

    def _move_to_whole(self) -> None:
        """Leave the sample, and refit each mixture roughly to all the sequences."""
        self.trainer = self.whole
        self._sought.clear()
        self.trainer.settings.report("Fitting all the sequences")
        self.mixtures = {
            count: TypeMixture.fitted(self.whole, mixture.types, mixture.shares, ROUGH)
            for count, mixture in self.mixtures.items()
        }

    @property
    def best(self) -> TypeMixture:
        """The mixture with the best score or, if the number of types was given, with the most types so far."""
        if self.shape.n_groups:
            return self.mixtures[max(self.mixtures)]
        return max(self.mixtures.values(), key=lambda mixture: mixture.score)

    def larger_single_model(self) -> Fit | None:
        """One model with twice the states that a type may have, if it scores better than the best mixture."""
        most = self.trainer.prepared.most_states(min(2 * self.shape.most_states, self.whole.most_states))[0]
        path = MergeSearch(self._on(np.arange(len(self.trainer.data))), 1, most)
        path.explore()
        fit = path.fits[path.best_size()]
        return fit if bic(fit, self.trainer) > self.best.score else None

    def _next_step(self, may_grow: bool) -> tuple[TypeMixture, Move] | None:
        """The first move that has not been tried on the best mixture or on its neighbours."""
        best = self.best
        steps: list[tuple[TypeMixture, Move]] = [(best, self._larger), (best, self._resized), (best, self._smaller)]
        if len(best) + 1 in self.mixtures:
            above = self.mixtures[len(best) + 1]
            steps += [(above, self._resized), (above, self._smaller)]
        if len(best) - 1 in self.mixtures and self.shape.n_groups:
            steps.append((self.mixtures[len(best) - 1], self._larger))
        if not may_grow:
            steps = [(mixture, move) for mixture, move in steps if move != self._larger]
        return next((step for step in steps if step not in self._tried), None)

    def _offer(self, mixture: TypeMixture | None) -> None:
        """Keep the mixture if each of its types has members, and it is the best with that many types."""
        if mixture is None or not all(map(len, mixture.members)):
            return
        rival = self.mixtures.get(len(mixture))
        # One more iteration of a rough fit must not pass for a better optimum.
        least_gain = max(PROGRESS, 2 * _settled(self.trainer) * self.trainer.n_rows)
        if rival is None or mixture.score > rival.score + least_gain:
            self.mixtures[len(mixture)] = mixture

    # The moves

    def _larger(self, mixture: TypeMixture) -> TypeMixture | None:
        """The mixture with two types in place of the one that gains most from a split."""
        if len(mixture) >= self.most_groups:
            return None
        splits = {}
        for group, members in enumerate(mixture.members):
            if len(members) > 1 and not self.trainer.clock.is_up():
                trainer = self._on(members)
                with may_lose():
                    own = mixture.types[group]
                    parent = trainer.fit(own.chain, own.emission, rough=ROUGH)
                    pair = self._split(trainer, parent)
                    if pair is not None:
                        splits[group] = (pair.score - bic(parent, trainer), pair)
        if not splits:
            return None
        group = max(splits, key=lambda own: splits[own][0])
        pair = splits[group][1]
        types = [*mixture.types[:group], *mixture.types[group + 1 :], *pair.types]
        weights = np.append(np.delete(mixture.shares, group), mixture.shares[group] * pair.shares)
        return TypeMixture.fitted(self.trainer, types, weights, _settled(self.trainer))

    def _split(self, trainer: Trainer, parent: Fit) -> TypeMixture | None:
        """Two types for the trainer's sequences, each of the size that suits it."""
        pairs = []
        divisions = set()
        for attempt, points in enumerate(_views(trainer, parent)):
            labels = k_means(main_directions(points), 2, trainer.random(len(points), attempt))[0]
            is_with_first = labels == labels[0]
            if is_with_first.all() or is_with_first.tobytes() in divisions:
                continue
            divisions.add(is_with_first.tobytes())
            # The halves are sized first. Two copies of the whole would explain any division equally well.
            halves = [np.flatnonzero(is_with_first), np.flatnonzero(~is_with_first)]
            types = [self._sized(self._on(half, trainer), parent) for half in halves]
            pairs.append(TypeMixture.fitted(trainer, types, np.bincount(~is_with_first) / len(labels), ROUGH))
        pairs = [pair for pair in pairs if all(map(len, pair.members))]
        if not pairs:
            return None
        return self._resized(max(pairs, key=lambda pair: pair.score))

    def _smaller(self, mixture: TypeMixture) -> TypeMixture | None:
        """The mixture without the type whose sequences the others explain best."""
        if len(mixture) == 1:
            return None
        joint = mixture.log_likelihoods + log_shares(mixture.shares)
        remaining = [logsumexp(np.delete(joint, group, axis=1), axis=1).sum() for group in range(len(mixture))]
        dropped = int(np.argmax(remaining))
        types = [own for group, own in enumerate(mixture.types) if group != dropped]
        return self._resized(TypeMixture.fitted(self.trainer, types, np.delete(mixture.shares, dropped), COARSE))

    def _resized(self, mixture: TypeMixture) -> TypeMixture | None:
        """The mixture after each type's number of states is chosen anew on its own sequences."""
        if not all(map(len, mixture.members)):
            return None
        types = []
        for own, members in zip(mixture.types, mixture.members, strict=True):
            types.append(self._resized_type(own, members, mixture.trainer))
        return TypeMixture.fitted(mixture.trainer, types, mixture.shares, _settled(mixture.trainer))

    def _resized_type(self, fit: Fit, members: Integers, among: Trainer) -> Fit:
        """The type at its best size. Most moves leave most types alone, and those need no second search."""
        if among is not self.trainer:
            return self._sized(self._on(members, among), fit)
        for earlier in self._sought[fit.n_states]:
            if len(np.setxor1d(members, earlier, assume_unique=True)) <= SAME_MEMBERS * len(members):
                return fit
        sized = self._sized(self._on(members), fit)
        if sized.n_states == fit.n_states:
            self._sought[sized.n_states].append(members)
        return sized

    def _sized(self, trainer: Trainer, earlier: Fit | None = None) -> Fit:
        """The best single model of the trainer's sequences, by the search of `select`."""
        most = min(self.shape.most_states, self.whole.most_states)
        if earlier is not None and not self.shape.n_states:
            most = min(most, earlier.n_states + MORE_STATES)
        most = trainer.prepared.most_states(most)[0]
        path = MergeSearch(trainer, min(self.shape.n_states or 1, most), most)
        if earlier is not None:
            path.descend(trainer.fit(earlier.chain, earlier.emission, rough=ROUGH), ROUGH)
        path.explore()
        # A type pays for its parameters at the price of the whole mixture.
        return max(path.in_range().values(), key=lambda fit: bic(fit, self.trainer))

    def _on(self, sequences: Integers, among: Trainer | None = None) -> Trainer:
        """A silent trainer for some of the sequences."""
        trainer = among or self.trainer
        return trainer.on(trainer.data.take(sequences), settings=replace(trainer.settings, progress=None))


def _settled(trainer: Trainer) -> float:
    """The gain per row at which the fit of a mixture stops. Memberships move slowly where types overlap."""
    return min(ROUGH, PROGRESS / trainer.n_rows)


def _on_sample(trainer: Trainer) -> Trainer:
    """The trainer itself or, if the rows are many, one for a random sample of the sequences."""
    data = trainer.data
    count = max(len(data) * SEARCHED_ROWS // data.n_rows, SAMPLED_SEQUENCES)
    if count >= len(data):
        return trainer
    return trainer.on(data.take(np.sort(trainer.random(count).choice(len(data), count, replace=False))))


def _views(trainer: Trainer, fit: Fit) -> list[Floats]:
    """Four ways to describe each sequence, by which a type may be split.

    They are its profile, its steps among the fit's states, the states that it would reach in the long run, and how
    well it is fitted.
    """
    data = trainer.data
    lengths = data.lengths[:, None]
    posteriors = trainer.expectation.posteriors(fit.chain, fit.emission)[0].T
    before = np.roll(posteriors, 1, axis=0)
    steps = np.hstack([np.add.reduceat(state[:, None] * before, data.offsets[:-1]) for state in posteriors.T])
    visits = np.add.reduceat(posteriors, data.offsets[:-1]) / lengths
    return [
        profiles(data, data.offsets[:-1], data.lengths),
        np.sqrt(steps / lengths),
        visits @ np.linalg.matrix_power(fit.chain.rows[:-1], int(lengths.mean())),
        trainer.expectation.log_likelihoods(fit.chain, fit.emission)[:, None] / lengths,
    ]
