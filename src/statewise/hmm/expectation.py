"""The E-step: scaled recursions in vector lanes, and log space for the sequences they cannot vouch for."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from statewise.emissions.base import Emission
from statewise.hmm import exact
from statewise.hmm.lanes import Layout
from statewise.hmm.workspace import carve, new_sums, scratch_shapes
from statewise.kernels import scaled
from statewise.kernels.vectors import LANES
from statewise.sequences import Floats, Integers, offsets_of
from statewise.transitions.base import Chain

FIRST_MARGIN = 48
MARGIN_GROWTH = 4
MOST_SCRATCH_DOUBLES = 60_000_000
WORK_PER_THREAD = 100_000  # rows x nodes; less is done before another thread has woken
_NO_POSTERIORS = np.empty((0, 0))


class Expected(NamedTuple):
    """The arrays are reused by the next E-step."""

    log_likelihood: float
    counts: Floats  # (K + 1, S)
    statistics: Floats  # (emissions, q)


class _Part(NamedTuple):
    """Some of the sequences."""

    sequences: Any
    rows: Any
    features: Floats
    offsets: Integers


class Expectation:
    """E-steps on one data set, for any models that read the same features. Counts its passes over the data."""

    def __init__(self, features: Floats, offsets: Integers, threads: int) -> None:
        self._all = _Part(slice(None), slice(None), features, offsets)
        self._threads, self.passes, self._margin = threads, 0, FIRST_MARGIN
        self._layouts: dict[int, Layout] = {}
        self._buffers: dict[tuple[int, ...], tuple[list[scaled.Scratch], scaled.Sums]] = {}
        self._fast: _Part | None = self._all
        self._careful: _Part | None = None

    def relax(self) -> None:
        """A new model may not need the precautions that the last one did."""
        self._margin = max(self._margin // MARGIN_GROWTH, FIRST_MARGIN)
        if self._careful is not None:
            self._divide(np.zeros(len(self._all.offsets) - 1, bool))

    def expect(self, chain: Chain, emission: Emission) -> Expected:
        done = self._run_fast(chain, emission, counting=True)
        if done is not None:
            total, sums, _ = done
            expected = Expected(total, sums.counts[0], sums.statistics[0])
        if self._careful is not None:
            smoothed = exact.smooth(chain, emission, self._careful.features, self._careful.offsets)
            statistics = emission._gather(self._careful.features, smoothed.posteriors)
            rest = Expected(float(smoothed.log_likelihoods.sum()), smoothed.counts, statistics)
            expected = (
                rest if done is None else Expected(*(a + b for a, b in zip(expected, rest, strict=True)))
            )  # type: ignore[arg-type, operator]
        return expected

    def log_likelihood(self, chain: Chain, emission: Emission) -> float:
        done = self._run_fast(chain, emission)
        return (done[0] if done else 0.0) + (
            float(self._score_careful(chain, emission).sum()) if self._careful else 0.0
        )

    def log_likelihoods(self, chain: Chain, emission: Emission) -> Floats:
        done, out = self._run_fast(chain, emission, by_row=True), np.empty(len(self._all.offsets) - 1)
        if done is not None and self._fast is not None:
            by_row = done[1].row_logs.ravel()[self._layout(self._fast).places]
            out[self._fast.sequences] = np.add.reduceat(by_row, self._fast.offsets[:-1])
        if self._careful is not None:
            out[self._careful.sequences] = self._score_careful(chain, emission)
        return out

    def posteriors(self, chain: Chain, emission: Emission) -> tuple[Floats, float]:
        """(emissions, rows), and the log-likelihood."""
        done, out = self._run_fast(chain, emission, smoothing=True), _NO_POSTERIORS
        total = done[0] if done else 0.0
        if done is not None and self._fast is not None:
            out = done[2].take(self._layout(self._fast).places, axis=1)
        if self._careful is not None:
            fast, out = out, np.empty((len(emission), len(self._all.features)))
            if self._fast is not None:
                out[:, self._fast.rows] = fast
            smoothed = exact.smooth(chain, emission, self._careful.features, self._careful.offsets)
            out[:, self._careful.rows] = smoothed.posteriors[:, : len(self._careful.features)]
            total += float(smoothed.log_likelihoods.sum())
        return out, total

    def _score_careful(self, chain: Chain, emission: Emission) -> Floats:
        assert self._careful is not None
        return exact.filter_nodes(
            chain, emission._log_densities(self._careful.features), self._careful.offsets
        )[1]

    def _run_fast(
        self,
        chain: Chain,
        emission: Emission,
        counting: bool = False,
        by_row: bool = False,
        smoothing: bool = False,
    ) -> tuple[float, scaled.Sums, Floats] | None:
        """Run the lanes until they vouch for all that is left in them. None if nothing is."""
        self.passes += 1
        statistics_at = emission._statistics.address if counting else 0
        model = (
            emission._densities.address,
            statistics_at,
            emission._rows,
            chain.table,
            chain.successors,
            chain.emits,
        )
        while self._fast is not None:
            layout = self._layout(self._fast)
            if (buffers := self._buffers_for(layout, chain, emission)) is None:
                lengths = np.diff(self._fast.offsets)
                self._set_aside(self._fast, lengths >= min(layout.longest // 2, lengths.max()))
                self._margin = FIRST_MARGIN
                continue
            (scratches, sums), steps = buffers, len(layout.lanes.starts)
            sums = sums._replace(row_logs=np.empty((steps, LANES))) if by_row else sums
            posteriors = np.empty((len(emission), steps * LANES)) if smoothing else _NO_POSTERIORS
            shares, workers = len(sums.counts), len(scratches)
            others = [
                self._pool.submit(
                    scaled.expect, n * shares // workers, (n + 1) * shares // workers, layout.lanes, *model,
                    scratches[n], sums, posteriors,
                )
                for n in range(workers - 1)
            ]  # fmt: skip
            try:
                scaled.expect(
                    (workers - 1) * shares // workers,
                    shares,
                    layout.lanes,
                    *model,
                    scratches[-1],
                    sums,
                    posteriors,
                )
            finally:
                for other in others:
                    other.result()
            total, doubts, seams_hold = scaled.gather(sums, layout.seams)
            if seams_hold and not doubts:
                return total, sums, posteriors
            self.passes += 1
            if seams_hold:
                doubted = sums.suspects[layout.places // LANES] >> layout.places % LANES & 1
                self._set_aside(self._fast, np.logical_or.reduceat(doubted, self._fast.offsets[:-1]))
            else:
                self._margin *= MARGIN_GROWTH
        return None

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._threads - 1)

    def _layout(self, part: _Part) -> Layout:
        if self._margin not in self._layouts:
            self._layouts = {
                m: kept for m, kept in self._layouts.items() if m * MARGIN_GROWTH == self._margin
            }
            self._layouts[self._margin] = Layout(part.features, part.offsets, self._margin)
        return self._layouts[self._margin]

    def _buffers_for(
        self, layout: Layout, chain: Chain, emission: Emission
    ) -> tuple[list[scaled.Scratch], scaled.Sums] | None:
        """None if uncut sequences would make them too large."""
        key = (self._margin, *chain.table.shape, *emission._rows.shape)
        if key not in self._buffers:
            shapes = scratch_shapes(layout, len(chain.emits), chain.n_states, len(emission))
            room = MOST_SCRATCH_DOUBLES // sum(map(math.prod, shapes))
            if not room:
                return None
            worthwhile = layout.lanes.rows.shape[1] * len(chain.emits) // WORK_PER_THREAD
            workers = max(1, min(self._threads, len(layout.lanes.shares) - 1, worthwhile, room))
            if len(self._buffers) > (16 if room > 16 else 0):
                self._buffers.clear()
            sums = new_sums(layout, chain.table.shape, (len(emission), emission._n_statistics))
            self._buffers[key] = carve(shapes, workers), sums
        return self._buffers[key]

    def _set_aside(self, fast: _Part, doubted: np.ndarray) -> None:
        careful = np.ones(len(self._all.offsets) - 1, bool)
        careful[fast.sequences] = doubted
        self._divide(careful)

    def _divide(self, careful: np.ndarray) -> None:
        self._fast, self._careful = self._part(~careful), self._part(careful)
        self._layouts, self._buffers = {}, {}

    def _part(self, chosen: np.ndarray) -> _Part | None:
        if chosen.all() or not chosen.any():
            return self._all if chosen.any() else None
        lengths = np.diff(self._all.offsets)
        rows = np.repeat(chosen, lengths)
        return _Part(chosen, rows, self._all.features[rows], offsets_of(lengths[chosen]))
