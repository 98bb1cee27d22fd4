"""The E-step: scaled recursions in vector lanes, and log space for the sequences they cannot vouch for."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.sequences import offsets_of
from statewise.emissions.protocols import Emission, as_block
from statewise.inference import exact
from statewise.inference.lanes import Layout
from statewise.inference.margin import Margin
from statewise.inference.workspace import carve, new_sums, scratch_shapes
from statewise.kernels import scaled
from statewise.kernels.ascent import NO_ASCENT
from statewise.kernels.buffers import SUSPECT, ChainArrays
from statewise.kernels.sharing import SUSPECTS, finished_soon, new_progress
from statewise.kernels.vectors import LANES
from statewise.transitions.chain import Chain

MOST_SCRATCH_DOUBLES = 60_000_000
WORK_PER_THREAD = 100_000  # rows x nodes; less is done before another thread has woken
WORK_PER_CALL = 4_000_000  # rows x nodes x iterations, after which the clock is read again
KEPT_BUFFERS = 32
KEPT_ROWS = 100_000  # with fewer, the layout of every margin is kept
P = ParamSpec("P")
R = TypeVar("R")
_NOTHING_BY_ROW = np.empty((0, 0))
_NO_CALLS = np.empty((0, 8), np.int64)


class Expected(NamedTuple):
    """The arrays are reused by the thread's next E-step."""

    log_likelihood: float
    counts: Floats  # (K + 1, statistics of a node)
    statistics: Floats  # (emissions, q)

    def copy(self) -> Expected:
        return Expected(self.log_likelihood, self.counts.copy(), self.statistics.copy())


class _Part(NamedTuple):
    """Some of the sequences."""

    sequences: Any
    rows: Any
    features: Floats
    offsets: Integers


class _Buffers(NamedTuple):
    layout: Layout
    arrays: list[tuple[Any, ...]]  # what each worker hands to the kernel
    kernel: Any
    calls: Integers | None  # None: the emission works on whole arrays, outside the kernel
    log_likelihoods: Floats  # by share; the sum ends up in the first, as in the next two
    counts: Floats
    statistics: Floats


def _locked(method: Callable[P, R]) -> Callable[P, R]:
    @wraps(method)
    def in_turn(*arguments: P.args, **keywords: P.kwargs) -> R:
        with arguments[0].lock:  # type: ignore[attr-defined]
            return method(*arguments, **keywords)

    return in_turn


class Expectation:
    """E-steps on one data set, for models with one kind of emission. Counts its passes over the data.

    Threads take turns at it, and each has buffers of its own.
    """

    ascends = True  # whole iterations can run in its kernel
    by_row = True  # it can give each row's posteriors

    def __init__(self, features: Floats, offsets: Integers, threads: int) -> None:
        self.features, self.lock = features, threading.RLock()
        self._all = _Part(slice(None), slice(None), features, offsets)
        self._threads, self.passes, self._margin = threads, 0, Margin()
        self._layouts: dict[int, Layout] = {}
        self._buffers: dict[tuple[Any, ...], _Buffers] = {}
        self._fast: _Part | None = self._all
        self._careful: _Part | None = None

    @property
    def offsets(self) -> Integers:
        return self._all.offsets

    @_locked
    def relax(self) -> None:
        """A new model may not need log space or a wide margin where the last one did."""
        if layout := self._layouts.get(self._margin.rows):
            self._margin.renew(layout.padding)
        if self._careful is not None:
            self._divide(np.zeros(len(self._all.offsets) - 1, bool))

    @_locked
    def release(self) -> None:
        """Give back the memory that only makes the next pass quicker."""
        self._layouts, self._buffers = {}, {}

    @_locked
    def expect(self, chain: Chain, emission: Emission, ascent: Any = NO_ASCENT) -> Expected:
        """With an ``ascent``, whole iterations may come first, which change the model and the trail."""
        total, buffers, by_row = self._run_lanes(chain, emission, True, 0, ascent)
        if buffers and buffers.calls is None:
            buffers.statistics[:] = exact.statistics(emission, buffers.layout.block, by_row[1:])
        if self._careful is None and buffers:
            return Expected(total, buffers.counts, buffers.statistics)
        assert self._careful is not None
        smoothed = exact.smooth(chain, emission, self._careful.features, self._careful.offsets)
        counts, statistics = (
            smoothed.counts,
            exact.statistics(emission, as_block(self._careful.features), smoothed.posteriors),
        )
        if buffers:
            counts, statistics = counts + buffers.counts, statistics + buffers.statistics
        return Expected(total + smoothed.log_likelihood, counts, statistics)

    @_locked
    def log_likelihood(self, chain: Chain, emission: Emission) -> float:
        total = self._run_lanes(chain, emission, False, 0)[0]
        return total + float(_scores(chain, emission, self._careful).sum()) if self._careful else total

    @_locked
    def log_likelihoods(self, chain: Chain, emission: Emission) -> Floats:
        (_, buffers, by_row), out = (self._run_lanes(chain, emission, False, 1), np.empty(len(self._all.offsets) - 1))
        if buffers and self._fast:
            out[self._fast.sequences] = np.add.reduceat(by_row[0, buffers.layout.places], self._fast.offsets[:-1])
        if self._careful:
            out[self._careful.sequences] = _scores(chain, emission, self._careful)
        return out

    @_locked
    def posteriors(self, chain: Chain, emission: Emission) -> tuple[Floats, float]:
        """(emissions, rows), and the log-likelihood."""
        total, buffers, by_row = self._run_lanes(chain, emission, False, 1 + len(emission))
        in_lanes = by_row[1:].take(buffers.layout.places, axis=1) if buffers else by_row
        if self._careful is None:
            return in_lanes, total
        out = np.empty((len(emission), len(self.features)))
        if self._fast:
            out[:, self._fast.rows] = in_lanes
        smoothed = exact.smooth(chain, emission, self._careful.features, self._careful.offsets)
        out[:, self._careful.rows] = smoothed.posteriors[:, : len(self._careful.features)]
        return out, total + smoothed.log_likelihood

    def _run_lanes(
        self, chain: Chain, emission: Emission, counting: bool, outputs: int, ascent: Any = NO_ASCENT
    ) -> tuple[float, _Buffers | None, Floats]:
        """Run the lanes until they vouch for all that is left in them, which may be nothing."""
        self.passes += 1
        if chain.n_features and not ChainArrays(*chain.arrays).slopes.size:  # the lanes have no kernel for its tables
            self._divide(np.ones(len(self._all.offsets) - 1, bool))
        while self._fast is not None:
            key = (
                self._margin.rows,
                chain.table.shape,
                chain.n_features,
                emission.parameters.shape,
                threading.get_ident(),
            )
            buffers = self._buffers.get(key) or self._allocate(key, self._fast, chain, emission)
            if buffers is None:
                continue
            lanes, arrays, calls, given = buffers.layout.lanes, buffers.arrays, buffers.calls, _NOTHING_BY_ROW
            if calls is None:
                calls, given = _NO_CALLS, exact.log_densities(emission, buffers.layout.block)
                outputs = 1 + len(emission) if counting else outputs
            by_row = np.empty((outputs, len(lanes.marks) * LANES)) if outputs else _NOTHING_BY_ROW
            progress, padding, repeats = new_progress(), buffers.layout.padding, 0
            if ascent is not NO_ASCENT and len(arrays) == 1 and self._careful is None:
                repeats = int(
                    min(self._margin.steady_passes(padding), WORK_PER_CALL / len(chain.table) / len(self.features))
                )
            model = chain.arrays, calls, emission.parameters, counting, given, by_row, ascent, repeats
            if len(arrays) == 1:
                buffers.kernel(progress, arrays[0], *model)
            else:
                self._share_out(progress, buffers, model)
            suspects, broken_seams, repeated = progress[SUSPECTS:].tolist()
            self.passes += repeated
            if held := repeated + (not (suspects or broken_seams)):
                self._margin.held(padding, held)
            if held > repeated:
                return buffers.log_likelihoods.item(0), buffers, by_row
            self.passes += 1
            if not broken_seams:
                steps, lane = np.divmod(buffers.layout.places, LANES)
                doubted = lanes.marks[steps, SUSPECT] >> lane & 1
                self._set_aside(self._fast, np.logical_or.reduceat(doubted, self._fast.offsets[:-1]))
            else:
                self._margin.failed()
        return 0.0, None, _NOTHING_BY_ROW

    def _share_out(self, progress: Integers, buffers: _Buffers, model: tuple[Any, ...]) -> None:
        own, *others = buffers.arrays
        helping = [self._pool.submit(buffers.kernel, progress, arrays, *model) for arrays in others]
        try:
            buffers.kernel(progress, own, *model)
        finally:
            if not finished_soon(progress, len(buffers.log_likelihoods) + 1):  # the shares, then their sum
                for helper in helping:
                    helper.result()

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._threads - 1)

    def _allocate(self, key: tuple[Any, ...], fast: _Part, chain: Chain, emission: Emission) -> _Buffers | None:
        """None if the longest sequences would need too much memory uncut, and went to log space instead."""
        margin, nodes = key[0], len(chain.table)
        if margin not in self._layouts:
            self._layouts = {
                m: kept
                for m, kept in self._layouts.items()
                if len(fast.features) < KEPT_ROWS or margin / 4 <= m <= margin * 4
            }
            self._layouts[margin] = Layout(fast.features, fast.offsets, margin)
        layout = self._layouts[margin]
        shapes = scratch_shapes(layout, chain, emission)
        room = MOST_SCRATCH_DOUBLES // sum(map(math.prod, shapes))
        if not room:
            lengths, self._margin = np.diff(fast.offsets), Margin()
            self._set_aside(fast, lengths >= min(layout.longest // 2, lengths.max()))
            return None
        if len(self._buffers) >= KEPT_BUFFERS or room < KEPT_BUFFERS:
            self._buffers.clear()
        sums = new_sums(layout, (nodes, chain.n_statistics), (len(emission), emission.n_statistics))
        workers = min(self._threads, len(sums.counts), len(fast.features) * nodes // WORK_PER_THREAD, room)
        scratches = carve(shapes, max(workers, 1))
        arrays = [(tuple(layout.lanes), tuple(scratch), tuple(sums)) for scratch in scratches]
        kernel = scaled.expect_for(ChainArrays(*chain.arrays))
        self._buffers[key] = _Buffers(
            layout, arrays, kernel, emission.calls(), sums.log_likelihood, sums.counts[0], sums.statistics[0]
        )
        return self._buffers[key]

    def _set_aside(self, fast: _Part, doubted: np.ndarray) -> None:
        careful = np.ones(len(self._all.offsets) - 1, bool)
        careful[fast.sequences] = doubted
        self._divide(careful)

    def _divide(self, careful: np.ndarray) -> None:
        self._fast, self._careful = self._part(~careful), self._part(careful)
        self.release()

    def _part(self, chosen: np.ndarray) -> _Part | None:
        if chosen.all() or not chosen.any():
            return self._all if chosen.any() else None
        lengths = np.diff(self._all.offsets)
        rows = np.repeat(chosen, lengths)
        return _Part(chosen, rows, self._all.features[rows], offsets_of(lengths[chosen]))


def _scores(chain: Chain, emission: Emission, part: _Part) -> Floats:
    by_row = exact.log_densities(emission, as_block(part.features))
    return np.add.reduceat(
        exact.filter_rows(chain, by_row, part.features, part.offsets).log_densities, part.offsets[:-1]
    )
