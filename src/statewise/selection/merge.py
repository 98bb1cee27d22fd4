"""The merge strategy: descend by the step that loses least, then split and merge around the best size."""

from __future__ import annotations

import numpy as np

from statewise.basics.limits import MAX_STATES
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.breakdown import BreakdownError, may_lose
from statewise.inference.starts import clustered_start, slow_start, with_white_noise
from statewise.selection import criteria
from statewise.selection.moves import memory_split_starts, smaller_starts, split_start, twin_start
from statewise.selection.sequence_offsets import with_new_offsets
from statewise.selection.soundness import lasts, merit
from statewise.transitions.matrix import Dense

# The figures here are conventions that trade time against the chance of a better optimum.
COARSE = 1e-3  # the gain per row at which a fit stops, far from the best size
ROUGH = 1e-4  # the same near the best size
FEW_CELLS = 500  # data with no more cells gets a thorough search
HEADROOM = 3  # states above a narrow range, from which its descent begins
CHEAP_NOISE_LAG = 2  # with a longer one, each further state multiplies the work
SCORED_MERGES = 3  # the most promising merges, which are compared by their likelihood
SLOW_SIZES = (2, 3, 4)  # at which a start with long stays is tried
MOST_SPLIT_STATES = 8  # the busiest states, each of which is split by its emission
MEMORY_SPLITS = 2  # states that are split by their predecessor
PROBE_ITERATIONS = 2  # that a start gets to show its promise
PURSUED_SPLITS = 2  # the best probes, which are fitted further
MOST_ROUNDS = 12  # of splitting
PROGRESS = 0.5  # nats; a smaller improvement is the same optimum again
SETTLED_GAIN = 5.0  # nats per iteration; while the best fit gains more, any split of it looks like progress
CONTENDING = 5.0  # nats behind a winner, within which a size is fitted to the full tolerance
SMALLER_ITERATIONS = 50  # for the sizes below the winner, which users look at too


def merge(trainer: Trainer, fewest: int, most: int) -> dict[int, Fit]:
    """The best fit of each size from ``fewest`` to ``most`` states, by a whole `MergeSearch`."""
    search = MergeSearch(trainer, fewest, most)
    search.explore()
    search.finish()
    return search.in_range()


class MergeSearch:
    """A search over the sizes from ``fewest`` to ``most``. ``fits`` holds the best fit so far of each size."""

    def __init__(self, trainer: Trainer, fewest: int, most: int) -> None:
        self.trainer = trainer
        self.fewest = fewest
        self.most = most
        self.fits: dict[int, Fit] = {}
        self._merits: dict[int, float] = {}
        self._scores: dict[int, dict[str, float]] = {}  # by size and criterion
        self._n_parameters: dict[int, int] = {}
        self._renewed: set[int] = set()  # the sizes that have had new offsets
        self._clock = trainer.clock
        # Little data has many optima and costs little. Some families need both kinds of start values.
        self.thorough = trainer.data.values.size <= FEW_CELLS
        if self.thorough:
            self.descents = 4
            self.coarse = self.rough = ROUGH / 10
        else:
            self.descents = 1 if trainer.template.rows_tell_states else 2
            self.coarse = COARSE
            self.rough = ROUGH
        # With many rows, one more iteration of a rough fit would pass for a better optimum.
        self._progress = max(PROGRESS, self.rough * trainer.data.n_rows / 10)
        self._settled = min(self.rough, SETTLED_GAIN / trainer.data.n_rows)

    def explore(self) -> None:
        """Find a rough fit of each size, by every kind of move."""
        self.descend_from_starts()
        self.try_slow_regimes()
        self.split_around_best()

    def in_range(self) -> dict[int, Fit]:
        """The fits of the sizes that were asked for. A descent may have begun above them."""
        return {k: fit for k, fit in self.fits.items() if self.fewest <= k <= self.most}

    def score(self, size: int, criterion: str | None = None) -> float:
        """The score of a size's fit, by the chosen criterion unless another is named."""
        criterion = criterion or self.trainer.settings.criterion
        known = self._scores[size]
        if criterion not in known:
            known[criterion] = criteria.score(criterion, self.fits[size], self.trainer)
        return known[criterion]

    def best_size(self) -> int:
        """The size with the best score, among those that keep ``min_stay`` if any does."""
        sizes = self.in_range() or self.fits
        if len(sizes) <= 1:
            return min(sizes)
        return max(sizes, key=lambda k: (lasts(self.fits[k], self.trainer), self.score(k)))

    def offer(self, fit: Fit, surely: bool = False) -> float:
        """Keep a fit if it is the best of its size, or ``surely`` in any case. Returns its lead over the last."""
        size = fit.n_states
        own = merit(fit, self.trainer)
        lead = own - self._merits.get(size, -np.inf)
        if lead > 0 or surely:
            self.fits[size] = fit
            self._merits[size] = own
            self._n_parameters[size] = fit.n_parameters
            self._scores[size] = {}
        return lead

    def descend_from_starts(self) -> None:
        """Fit the largest size from each of several starts, and merge down from each."""
        trainer = self.trainer
        top = self.most
        if self.most < self.fewest + HEADROOM and self.most > 1:
            headroom = 1 if trainer.spec.noise_lag > CHEAP_NOISE_LAG else HEADROOM
            top = max(trainer.prepared.most_states(min(self.fewest + headroom, MAX_STATES))[0], top)
        attempts = trainer.settings.restarts or self.descents
        for attempt in range(attempts):
            if self.fits and self._clock.is_up():
                return
            self._report(f"Fitting {top} states")
            try:
                first = trainer.fit(*self._start(top, attempt), rough=self.coarse)
            except BreakdownError:
                if not self.fits and attempt + 1 == attempts:
                    raise
            else:
                self.descend(first, self.coarse)

    def _start(self, size: int, attempt: int) -> tuple[Dense, Emission]:
        """The start values of a descent.

        Noise with a lag would absorb the jumps to a level that clusters missed, so white noise finds them first.
        """
        trainer = self.trainer
        if attempt or not trainer.spec.noise_lag:
            return clustered_start(trainer, size, attempt)
        white = MergeSearch(with_white_noise(trainer), size, size)
        white.explore()
        fit = white.fits[size]
        weights = white.trainer.expectation.posteriors(fit.chain, fit.emission)[0]
        emission = trainer.template.seeded(trainer.inputs, weights, trainer.regularisation, trainer.random(size, 0, 5))
        return Dense.approximating(fit.chain, fit.counts), emission

    @may_lose()
    def descend(self, fit: Fit, rough: float) -> None:
        """Merge down from a fit, until the range ends or the descent has nothing new below the best size."""
        lead = self.offer(fit)
        while fit.n_states > self.fewest and (
            lead > self._progress or (abs(lead) > self._progress and fit.n_states > min(self.best_size(), self.most))
        ):
            self._report(f"Merging down to {fit.n_states - 1} states")
            fit = self.trainer.fit(*self.merged(fit), rough=rough)
            lead = self.offer(fit)

    def merged(self, fit: Fit) -> tuple[Dense, Emission]:
        """The best start that is one state smaller."""
        starts = smaller_starts(self.trainer, fit, SCORED_MERGES)
        if self._clock.is_up():
            return starts[0]
        return max(starts, key=lambda start: self.trainer.expectation.log_likelihood(*start))

    def try_slow_regimes(self) -> None:
        """Try starts with long stays, since the usual ones miss states that differ little but last long."""
        trainer = self.trainer
        if trainer.spec.left_right or trainer.template.state_names or self._clock.is_up():
            return
        for size in sorted({*SLOW_SIZES, self.best_size()} & self.in_range().keys() - {1}):
            with may_lose():
                probe = trainer.fit(*slow_start(trainer, size), most=PROBE_ITERATIONS)
                pace = probe.history[-1] - probe.history[0] if probe.history else 0.0
                if merit(probe, trainer) + 5 * pace > self._merits[size] or trainer.settings.min_stay:
                    self._pursue(probe)

    @may_lose()
    def _pursue(self, probe: Fit) -> None:
        """Fit a promising probe further, and merge down from it."""
        self.descend(self.trainer.resume(probe, rough=self.rough), self.rough)

    def split_around_best(self) -> None:
        """Split states at the best size and near it, since a descent can lose a real state or never have had it."""
        tried: dict[int, float] = {}  # the merit that each size had when it was last split
        for round_ in range(MOST_ROUNDS):
            best = self.best_size()
            sizes = self._sizes_to_split(best, tried)
            if not sizes or self._clock.is_up():
                return
            size = sizes[0]
            if size not in tried:
                self.offer(self.trainer.resume(self.fits[size], rough=self._settled if size == best else self.rough))
            tried[size] = self._merits[size]
            self.split(self.fits[size], round_, fully=self.thorough or self._deficit(size, best) <= 0.5)

    def _sizes_to_split(self, best: int, tried: dict[int, float]) -> list[int]:
        """The sizes near the best that have not been split, or have gained since. The most urgent is first."""
        # Beyond the neighbours, a plateau may end in a peak: some structures pay only once they are whole.
        plateau = [k for k in range(best + 2, self.most) if k in self.fits and self._deficit(k, best) <= 1]
        sizes = [k for k in (best, best - 1, best + 1, *plateau) if k in self.in_range() and k < MAX_STATES]
        return [k for k in sizes if k not in tried or self._merits[k] > tried[k] + self._progress]

    def _deficit(self, size: int, best: int) -> float:
        """How far a size is behind the best, in the criterion's mean price for a state between them."""
        if size == best:
            return 0.0
        parameters = max((self._n_parameters[size] - self._n_parameters[best]) / (size - best), 1)
        price = criteria.CRITERIA[self.trainer.settings.criterion].price(max(self.trainer.data.n_rows, 2))
        return (self.score(best) - self.score(size)) / (parameters * price)

    @may_lose()
    def split(self, fit: Fit, round_: int, fully: bool) -> None:
        """Probe splits of a fit's states, and pursue the best. Only ``fully`` are states split by their emission.

        Splits by predecessor are always tried: states that emit alike may pay only in pairs.
        """
        trainer = self.trainer
        rng = self.trainer.random(fit.n_states, round_, 1)
        self._report(f"Splitting from {fit.n_states} states")
        busiest = (-fit.occupancy).argsort(kind="stable")[:MOST_SPLIT_STATES].tolist() if fully else []
        starts = [split_start(fit, state, rng, attempt) for state in busiest for attempt in range(2)]
        starts += memory_split_starts(trainer, fit, MEMORY_SPLITS)
        plain = trainer.unrefined() if fit.chain.refined else trainer
        probes = []
        for start in starts:
            if not self._clock.is_up():
                with may_lose():
                    probes.append(plain.fit(*start, most=PROBE_ITERATIONS))
        probes.sort(key=lambda probe: -probe.log_likelihood)
        if not self.thorough:
            probes = probes[: PURSUED_SPLITS if fully else 1]
        for probe in probes:
            self._pursue(probe)
        if trainer.spec.varying_parameters:
            self._renew_offsets(fit.n_states)

    def _renew_offsets(self, around: int) -> None:
        """Give a size and its neighbours new offsets of the sequences, once each."""
        for size in sorted({around - 1, around, around + 1} & self.fits.keys() - self._renewed - {1}):
            self._renewed.add(size)
            with may_lose():
                self.offer(with_new_offsets(self.trainer, self.fits[size], self.rough))

    def finish(self) -> None:
        """Fit to the full tolerance the sizes that could win, and nearly so those below."""
        trainer = self.trainer
        finished: set[int] = set()
        while not self._clock.is_up():
            contenders = sorted(self._contenders() - finished)
            if not contenders:
                break
            for size in contenders:
                self._report(f"Finishing {size} states")
                self.offer(trainer.resume(self.fits[size]), surely=True)
            finished.update(contenders)
        for size in set(range(self.fewest, self.best_size())) & self.fits.keys() - finished:
            if not self._clock.is_up():
                self.offer(trainer.resume(self.fits[size], most=SMALLER_ITERATIONS), surely=True)

    def _contenders(self) -> set[int]:
        """The sizes that could still win, by the chosen criterion or by the paper's BIC and MMDL."""
        fits = self.in_range()
        scores = np.array([[self.score(k, "bic"), self.score(k, "mmdl"), self.score(k)] for k in fits])
        near = (scores > scores.max(axis=0) - CONTENDING).any(axis=1)
        return {self.best_size(), *(size for size, is_near in zip(fits, near, strict=True) if is_near)}

    def _report(self, doing: str) -> None:
        if self.trainer.settings.progress:
            self.trainer.settings.report(f"{doing}; the best size so far is {self.best_size()}" if self.fits else doing)


def mend_dips(trainer: Trainer, fits: dict[int, Fit]) -> None:
    """Refit, in place, each size whose likelihood is below that of the size before it.

    A larger model can always match a smaller one, so such a dip is a poor fit.
    """
    has_offsets = bool(trainer.spec.varying_parameters)
    for size in sorted(fits):
        fit = fits[size]
        busiest = int(fits[size].occupancy.argmax())
        if size + 1 in fits and fits[size + 1].log_likelihood < fit.log_likelihood:
            with may_lose():
                larger = trainer.fit(*split_start(fit, busiest, trainer.random(size, 0, 2), 1), rough=COARSE)
                is_worse = merit(larger, trainer) < merit(fits[size + 1], trainer)
                if is_worse or larger.log_likelihood < fit.log_likelihood:
                    # A twin has a plain chain, so whatever else the chain had must be fitted again.
                    most = None if fit.chain.refined and trainer.spec.per_sequence else 0
                    larger = trainer.fit(*twin_start(fit, busiest, has_offsets), most=most)
                fits[size + 1] = max(larger, fits[size + 1], key=lambda found: found.log_likelihood)
