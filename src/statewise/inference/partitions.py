"""Sums over a table in partitions. Dask does all the scheduling.

Each partition is taken on its own. Where a sequence goes on in the next one, a seam adds what the rows on both sides
give together, less what they give apart. That is exact once the chain has forgotten the far ends of those rows.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.clock import Clock
from statewise.basics.threads import thread_count
from statewise.data.domains import encoded
from statewise.data.model_clock import on_clock_of
from statewise.data.stale import without_stale
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference.applied import features_of
from statewise.inference.baum_welch import Trainer, scored_rows
from statewise.inference.expectation import Expected
from statewise.inference.preparation import PreparedData
from statewise.inference.repeated_rows import expectation_for
from statewise.readers.part_reading import Reading, Rowset
from statewise.readers.partitioned import Partitioned
from statewise.spec import SearchSettings
from statewise.transitions.chain import Chain

FIRST_SEAM_MARGIN = 1024  # rows on each side of a seam
WIDEST_MARGIN = 262_144
SEAM_ERROR = 1e-9  # per row of the margin, between it and half of it. Its own error is about the square of that
KEPT_CELLS = 25_000_000  # that are kept in this process between passes
Rows = tuple[Floats, Integers, int]  # the features, the offsets, and how many rows are scored


class PartitionSum:
    """Sums over all rows. ``prepare`` turns some rows into what a sum is taken of.

    With ``keep``, that stays ready between sums where there is room. ``threads`` counts only without a cluster.
    """

    def __init__(
        self, table: Partitioned, prepare: Callable[[Rowset], Any], keep: bool = False, threads: int | None = None
    ) -> None:
        self.table = table
        self.margin = FIRST_SEAM_MARGIN
        self._prepare = prepare
        self._keep = keep
        self._threads = thread_count(threads)
        self._parts: list[Any] = []
        self._scheduler: Any = None  # which holds the kept parts

    def of(self, function: Callable[[Any], Floats]) -> Floats:
        """The sum, added in the order of the partitions, so that any number of workers gives the same bits."""
        import dask

        with dask.config.set(num_workers=self._threads):
            sums = dask.compute(*map(dask.delayed(function), self._prepared()))
            return np.sum(sums, axis=0) + self.at_seams(function)

    def _prepared(self) -> list[Any]:
        """The prepared partitions. What a cluster kept is gone with its client, and is then prepared anew."""
        import dask
        from dask.base import get_scheduler

        scheduler = get_scheduler()
        if not self._parts or scheduler != self._scheduler:
            self._scheduler = scheduler
            self._parts = [*map(dask.delayed(self._prepare), self.table.parts)]
            has_cluster = dask.config.get("scheduler", None) == "dask.distributed"
            if self._keep and (has_cluster or self.table.n_rows * len(self.table.columns) <= KEPT_CELLS):
                self._parts = list(dask.persist(*self._parts))
        return self._parts

    def at_seams(self, function: Callable[[Any], Floats]) -> Any:
        """What the seams add to the sum. The margin widens until half of it gives the same."""
        while True:
            wide, narrow = (
                np.array([function(both) - function(left) - function(right) for both, left, right in seams])
                for seams in self._seams
            )
            if (np.isclose(wide, narrow, rtol=0, atol=SEAM_ERROR * self.margin) | ~np.isfinite(wide)).all():
                return wide.sum(axis=0)
            if self.margin >= WIDEST_MARGIN:
                raise InputError("The model never forgets, so its sequences cannot span partitions. Give each its own.")
            self.margin *= 4
            del self._seams, self.ends

    @cached_property
    def ends(self) -> list[tuple[Rowset, Rowset]]:
        """The first rows of each partition's first sequence, and the last rows of its last."""
        import dask

        return list(dask.compute(*map(dask.delayed(partial(_ends, self.table.reading, self.margin)), self.table.parts)))

    def before(self) -> list[Rowset | None]:
        """For each partition that goes on with a sequence, that sequence's latest rows."""
        found: list[Rowset | None] = []
        latest = None
        for goes_on, (_, tail) in zip(self.table.continues, self.ends, strict=True):
            earlier = latest if goes_on else None
            found.append(earlier)
            latest = _ends(self.table.reading, self.margin, Rowset.joined([earlier, tail]))[1]
        return found

    def after(self) -> list[Rowset | None]:
        """For each partition whose last sequence goes on, that sequence's next rows."""
        found: list[Rowset | None] = []
        coming = None
        for goes_on, (head, _) in zip(self.table.continues[::-1], self.ends[::-1], strict=True):
            found.insert(0, coming)
            coming = _ends(self.table.reading, self.margin, Rowset.joined([head, coming]))[0] if goes_on else None
        return found

    @cached_property
    def _seams(self) -> list[list[list[Any]]]:
        """At the margin and at half of it: the rows of both sides, of the left and of the right."""
        sides = [(left, head) for left, (head, _) in zip(self.before(), self.ends, strict=True) if left is not None]
        return [
            [self._seam(left.take(slice(-n, None)), right.take(slice(n))) for left, right in sides]
            for n in (self.margin, self.margin // 2)
        ]

    def _seam(self, left: Rowset, right: Rowset) -> list[Any]:
        """The prepared rows of both sides together, of the left and of the right."""
        return [self._prepare(rows) for rows in (Rowset.joined([left, right]), left, right)]


def _ends(reading: Reading, margin: int, rows: Rowset) -> tuple[Rowset, Rowset]:
    """Up to ``margin`` first rows of the first sequence, and as many last rows of the last."""
    head = _in_sequence_of(reading, rows.take(slice(margin)), row=0)
    tail = _in_sequence_of(reading, rows.take(slice(-margin, None)), row=-1)
    return head, tail


def _in_sequence_of(reading: Reading, rows: Rowset, row: int) -> Rowset:
    """Those of the rows that lie in the same sequence as this one."""
    keys = reading.keys(rows.frame)
    return rows.take(np.flatnonzero((keys == keys.iloc[row]).all(axis=1).to_numpy(dtype=bool)))


class PartitionedTrainer(Trainer):
    """A trainer whose E-steps go over all partitions. Its ``data`` is only the sample, which gave the scales."""

    def __init__(self, sampled: Trainer, table: Partitioned, settings: SearchSettings, clock: Clock) -> None:
        """It fits the kind of model that ``sampled`` fits to the table's sample."""
        scales = sampled.regularisation.scales
        super().__init__(
            sampled.prepared, settings, clock, sampled.template, scales, sampled.refinement, sampled.most_states
        )
        self.table = table
        self.n_rows = table.n_rows
        self.spec = sampled.spec
        self.regularisation = sampled.regularisation
        self.has_wanted_floor = sampled.has_wanted_floor
        self.held = sampled.held
        self.iterations = sampled.iterations

    @cached_property
    def expectation(self) -> Any:
        prepared = replace(self.prepared, rows=self.prepared.rows.take([0]))
        rows = partial(_rows, self.table.reading, prepared, self.template, self.refinement)
        total = PartitionSum(self.table, rows, keep=True, threads=self.settings.threads)
        return PartitionedExpectation(total, self.settings.report)

    @cached_property
    def n_scored(self) -> int:
        return int(self.expectation.total.of(_n_scored)[0])

    def on(self, *_: Any, **__: Any) -> Trainer:
        raise InputError("The bootstrap and cross-validation do not work on a table in partitions.")


class PartitionedExpectation:
    """E-steps as sums over all partitions, with as much of `Expectation` as a trainer needs."""

    ascends = False
    by_row = False

    def __init__(self, total: PartitionSum, report: Callable[[str], None]) -> None:
        self.total = total
        self.passes = 0
        self._report = report

    def expect(self, chain: Chain, emission: Emission) -> Expected:
        self.passes += 1
        self._report(f"Pass {self.passes} over all partitions, with {chain.n_states} states")
        sums = self.total.of(partial(_expected, chain, emission))
        n_counts = len(chain.table) * chain.n_statistics
        (log_likelihood,), counts, statistics = np.split(sums, [1, 1 + n_counts])
        return Expected(
            float(log_likelihood), counts.reshape(len(chain.table), -1), statistics.reshape(-1, emission.n_statistics)
        )

    def relax(self) -> None:
        """Nothing to do, as each pass begins afresh."""

    def release(self) -> None:
        """Nothing to do, as Dask frees the partitions along with the result."""


def _rows(reading: Reading, prepared: PreparedData, emission: Emission, chain: Chain | None, rows: Rowset) -> Rows:
    """Some rows of the table, read and encoded as the sample was, and ready for an E-step."""
    data = on_clock_of(prepared.schema, reading(*rows))
    data = encoded(data.with_named(prepared.rows.columns), emission.domains)
    data = without_stale(data, prepared.rows.stale)
    inputs = prepared.roles.inputs(data, emission.lag)
    return features_of(emission, chain, inputs), data.offsets, scored_rows(emission, inputs)


def _n_scored(rows: Rows) -> Floats:
    _, _, n_scored = rows
    return np.array([n_scored], float)


def _expected(chain: Chain, emission: Emission, rows: Rows) -> Floats:
    """The sums of an E-step on these rows, as one flat array."""
    features, offsets, _ = rows
    log_likelihood, counts, statistics = expectation_for(emission, features, offsets, threads=1).expect(chain, emission)
    return np.concatenate([[log_likelihood], counts.ravel(), statistics.ravel()])
