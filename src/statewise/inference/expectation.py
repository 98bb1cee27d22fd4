"""The E-step: scaled recursions in vector lanes, and log space for the sequences they cannot vouch for."""

from __future__ import annotations

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, NamedTuple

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

MOST_SCRATCH_DOUBLES = 60_000_000  # in the work buffers of all threads of one E-step
WORK_PER_THREAD = 100_000  # rows x nodes; less is done before another thread has woken
WORK_PER_CALL = 4_000_000  # rows x nodes x iterations, after which the clock is read again
MOST_KEPT_BUFFERS = 32
ROWS_TO_DROP_LAYOUTS = 100_000  # with fewer, the layout of every margin is kept
_NOTHING_BY_ROW = np.empty((0, 0))
_NO_CALLS = np.empty((0, 8), np.int64)


class Expected(NamedTuple):
    """The sums of an E-step. The thread's next E-step reuses the arrays, so `copy` what is to be kept."""

    log_likelihood: float
    counts: Floats  # (K + 1, statistics of a node)
    statistics: Floats  # (emissions, q)

    def copy(self) -> Expected:
        return Expected(self.log_likelihood, self.counts.copy(), self.statistics.copy())


class _Part(NamedTuple):
    """Some of the sequences: those that go through the lanes, or those that need log space."""

    sequences: Any  # a mask or a slice of all sequences
    rows: Any  # likewise of all rows
    features: Floats
    offsets: Integers


class _Buffers(NamedTuple):
    """The kernel and its memory, for one margin, one size of model and one calling thread."""

    layout: Layout
    arrays: list[tuple[Any, ...]]  # what each worker hands to the kernel
    kernel: Any
    calls: Integers | None  # None: the emission works on whole arrays, outside the kernel
    log_likelihoods: Floats  # by share; the sum ends up in the first, as in the next two
    counts: Floats
    statistics: Floats


class Expectation:
    """E-steps on one data set, for models with one kind of emission. Counts its passes over the data.

    Threads take turns at it, and each has buffers of its own.
    """

    ascends = True  # whole iterations can run in its kernel
    by_row = True  # it can give each row's posteriors

    def __init__(self, features: Floats, offsets: Integers, threads: int) -> None:
        self.features = features
        self.passes = 0
        self._lock = threading.RLock()
        self._threads = threads
        self._margin = Margin()
        self._layouts: dict[int, Layout] = {}  # by margin
        self._buffers: dict[tuple[Any, ...], _Buffers] = {}
        self._all = _Part(sequences=slice(None), rows=slice(None), features=features, offsets=offsets)
        self._in_lanes: _Part | None = self._all
        self._in_log_space: _Part | None = None

    @property
    def offsets(self) -> Integers:
        return self._all.offsets

    def relax(self) -> None:
        """Get ready for a new model, which may not need log space or a wide margin where the last one did."""
        with self._lock:
            if layout := self._layouts.get(self._margin.rows):
                self._margin.renew(layout.padding)
            if self._in_log_space is not None:
                self._divide(needs_log_space=np.zeros(len(self._all.offsets) - 1, bool))

    def release(self) -> None:
        """Give back the memory that only makes the next pass quicker."""
        with self._lock:
            self._layouts = {}
            self._buffers = {}

    def expect(self, chain: Chain, emission: Emission, ascent: Any = NO_ASCENT) -> Expected:
        """One E-step. With an ``ascent``, whole iterations may come first, which change the model and the trail."""
        with self._lock:
            total, buffers, by_row = self._run_lanes(chain, emission, counting=True, ascent=ascent)
            if buffers and buffers.calls is None:
                buffers.statistics[:] = exact.statistics(emission, buffers.layout.block, by_row[1:])
            rest = self._in_log_space
            if rest is None and buffers:
                return Expected(total, buffers.counts, buffers.statistics)
            assert rest is not None
            smoothed = exact.smooth(chain, emission, rest.features, rest.offsets)
            counts = smoothed.counts
            statistics = exact.statistics(emission, as_block(rest.features), smoothed.posteriors)
            if buffers:
                counts = counts + buffers.counts
                statistics = statistics + buffers.statistics
            return Expected(total + smoothed.log_likelihood, counts, statistics)

    def log_likelihood(self, chain: Chain, emission: Emission) -> float:
        with self._lock:
            total, _, _ = self._run_lanes(chain, emission)
            if self._in_log_space:
                total += float(_exact_log_likelihoods(chain, emission, self._in_log_space).sum())
            return total

    def log_likelihoods(self, chain: Chain, emission: Emission) -> Floats:
        """The log-likelihood of each sequence."""
        with self._lock:
            _, buffers, by_row = self._run_lanes(chain, emission, outputs=1)
            out = np.empty(len(self._all.offsets) - 1)
            if buffers and self._in_lanes:
                log_densities = by_row[0, buffers.layout.places]
                out[self._in_lanes.sequences] = np.add.reduceat(log_densities, self._in_lanes.offsets[:-1])
            if self._in_log_space:
                out[self._in_log_space.sequences] = _exact_log_likelihoods(chain, emission, self._in_log_space)
            return out

    def posteriors(self, chain: Chain, emission: Emission) -> tuple[Floats, float]:
        """The posteriors (emissions, rows), and the log-likelihood."""
        with self._lock:
            total, buffers, by_row = self._run_lanes(chain, emission, outputs=1 + len(emission))
            from_lanes = by_row[1:].take(buffers.layout.places, axis=1) if buffers else by_row
            rest = self._in_log_space
            if rest is None:
                return from_lanes, total
            out = np.empty((len(emission), len(self.features)))
            if self._in_lanes:
                out[:, self._in_lanes.rows] = from_lanes
            smoothed = exact.smooth(chain, emission, rest.features, rest.offsets)
            out[:, rest.rows] = smoothed.posteriors[:, : len(rest.features)]
            return out, total + smoothed.log_likelihood

    def _run_lanes(
        self, chain: Chain, emission: Emission, counting: bool = False, outputs: int = 0, ascent: Any = NO_ASCENT
    ) -> tuple[float, _Buffers | None, Floats]:
        """Run the lanes until they vouch for all sequences that are left in them, which may be none.

        Returns those sequences' log-likelihood, the buffers, which hold their sums if ``counting``, and ``outputs``
        lines with a value for each row in the lanes' order: its log-density, and then each emission's posterior.
        """
        self.passes += 1
        if chain.n_features and not ChainArrays(*chain.arrays).slopes.size:  # the lanes have no kernel for its tables
            self._divide(needs_log_space=np.ones(len(self._all.offsets) - 1, bool))
        while self._in_lanes is not None:
            key = (
                self._margin.rows,
                chain.table.shape,
                chain.n_features,
                emission.parameters.shape,
                threading.get_ident(),
            )
            buffers = self._buffers.get(key) or self._allocate(key, self._in_lanes, chain, emission)
            if buffers is None:
                continue
            layout = buffers.layout
            calls = buffers.calls
            log_densities = _NOTHING_BY_ROW
            if calls is None:  # the kernel gets the log-densities, and hands back posteriors for the statistics
                calls = _NO_CALLS
                log_densities = exact.log_densities(emission, layout.block)
                if counting:
                    outputs = 1 + len(emission)
            by_row = np.empty((outputs, len(layout.lanes.marks) * LANES)) if outputs else _NOTHING_BY_ROW
            has_one_worker = len(buffers.arrays) == 1
            most_repeats = 0  # whole iterations that the kernel may take first
            if ascent is not NO_ASCENT and has_one_worker and self._in_log_space is None:
                affordable = WORK_PER_CALL / len(chain.table) / len(self.features)
                most_repeats = int(min(self._margin.steady_passes(layout.padding), affordable))
            progress = new_progress()
            model = chain.arrays, calls, emission.parameters, counting, log_densities, by_row, ascent, most_repeats
            if has_one_worker:
                buffers.kernel(progress, buffers.arrays[0], *model)
            else:
                self._share_out(progress, buffers, model)
            suspects, broken_seams, repeats = progress[SUSPECTS:].tolist()
            self.passes += repeats
            if not (suspects or broken_seams):
                self._margin.held(layout.padding, passes=repeats + 1)
                return buffers.log_likelihoods.item(0), buffers, by_row
            self._prepare_retry(self._in_lanes, layout, repeats, broken_seams)
        return 0.0, None, _NOTHING_BY_ROW

    def _prepare_retry(self, in_lanes: _Part, layout: Layout, repeats: int, broken_seams: int) -> None:
        """Widen the margin if a seam broke. Otherwise send the sequences that may have underflowed to log space."""
        if repeats:  # the passes before the last one held
            self._margin.held(layout.padding, passes=repeats)
        self.passes += 1
        if broken_seams:
            self._margin.failed()
            return
        steps, lane = np.divmod(layout.places, LANES)
        is_suspect = (layout.lanes.marks[steps, SUSPECT] >> lane) & 1
        self._send_to_log_space(in_lanes, np.logical_or.reduceat(is_suspect, in_lanes.offsets[:-1]))

    def _share_out(self, progress: Integers, buffers: _Buffers, model: tuple[Any, ...]) -> None:
        """Run the kernel in this thread and in the pool's, which take shares of the blocks until all are done."""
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

    def _layout(self, in_lanes: _Part, margin: int) -> Layout:
        """The rows dealt out to lanes with this margin. Of much data, only the layouts of near margins are kept."""
        if margin not in self._layouts:
            if len(in_lanes.features) >= ROWS_TO_DROP_LAYOUTS:
                self._layouts = {m: kept for m, kept in self._layouts.items() if margin / 4 <= m <= margin * 4}
            self._layouts[margin] = Layout(in_lanes.features, in_lanes.offsets, margin)
        return self._layouts[margin]

    def _allocate(self, key: tuple[Any, ...], in_lanes: _Part, chain: Chain, emission: Emission) -> _Buffers | None:
        """New buffers, which are kept under ``key``.

        Returns None if the longest sequences would need too much memory uncut, and went to log space instead.
        """
        nodes = len(chain.table)
        layout = self._layout(in_lanes, self._margin.rows)
        shapes = scratch_shapes(layout, chain, emission)
        room = MOST_SCRATCH_DOUBLES // sum(map(math.prod, shapes))  # for so many workers
        if not room:
            lengths = np.diff(in_lanes.offsets)
            self._margin = Margin()
            self._send_to_log_space(in_lanes, lengths >= min(layout.longest // 2, lengths.max()))
            return None
        if len(self._buffers) >= MOST_KEPT_BUFFERS or room < MOST_KEPT_BUFFERS:
            self._buffers.clear()
        sums = new_sums(layout, (nodes, chain.n_statistics), (len(emission), emission.n_statistics))
        workers = min(self._threads, len(sums.counts), len(in_lanes.features) * nodes // WORK_PER_THREAD, room)
        scratches = carve(shapes, max(workers, 1))
        arrays = [(tuple(layout.lanes), tuple(scratch), tuple(sums)) for scratch in scratches]
        kernel = scaled.expect_for(ChainArrays(*chain.arrays))
        self._buffers[key] = _Buffers(
            layout=layout,
            arrays=arrays,
            kernel=kernel,
            calls=emission.calls(),
            log_likelihoods=sums.log_likelihood,
            counts=sums.counts[0],
            statistics=sums.statistics[0],
        )
        return self._buffers[key]

    def _send_to_log_space(self, in_lanes: _Part, chosen: np.ndarray) -> None:
        """Take the ``chosen`` ones among the sequences ``in_lanes`` out of the lanes."""
        needs_log_space = np.ones(len(self._all.offsets) - 1, bool)
        needs_log_space[in_lanes.sequences] = chosen
        self._divide(needs_log_space)

    def _divide(self, needs_log_space: np.ndarray) -> None:
        """Divide all sequences between the lanes and log space."""
        self._in_lanes = self._part(~needs_log_space)
        self._in_log_space = self._part(needs_log_space)
        self.release()

    def _part(self, chosen: np.ndarray) -> _Part | None:
        if not chosen.any():
            return None
        if chosen.all():
            return self._all
        lengths = np.diff(self._all.offsets)
        rows = np.repeat(chosen, lengths)
        return _Part(chosen, rows, self._all.features[rows], offsets_of(lengths[chosen]))


def _exact_log_likelihoods(chain: Chain, emission: Emission, part: _Part) -> Floats:
    """The log-likelihood of each sequence, by the filter in log space."""
    by_row = exact.log_densities(emission, as_block(part.features))
    filtered = exact.filter_rows(chain, by_row, part.features, part.offsets)
    return np.add.reduceat(filtered.log_densities, part.offsets[:-1])
