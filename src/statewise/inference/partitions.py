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
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import encoded
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference.applied import features_of
from statewise.inference.baum_welch import Trainer, scored_rows
from statewise.inference.expectation import Expected
from statewise.inference.preparation import PreparedData
from statewise.inference.repeated_rows import expectation_for
from statewise.readers.partitioned import Partitioned, Reading
from statewise.transitions.chain import Chain

FIRST_MARGIN, WIDEST_MARGIN = 1024, 262_144  # rows on each side of a seam
SEAM_ERROR = 1e-9  # per row of the margin, between it and half of it. Its own error is about the square of that
KEPT_CELLS = 25_000_000  # that are kept in this process between passes
Rows = tuple[Floats, Integers, int]  # the features, the offsets, and how many rows are scored


class PartitionSum:
    """``prepare`` turns a frame into what a sum is taken of. A cluster keeps that between sums."""

    def __init__(self, table: Partitioned, prepare: Callable[[pd.DataFrame], Any], keep: bool = False) -> None:
        import dask

        self.table, self._prepare, self.margin = table, prepare, FIRST_MARGIN
        self._parts = [*map(dask.delayed(prepare), table.parts)]
        has_cluster = dask.config.get("scheduler", None) == "dask.distributed"
        if keep and (has_cluster or table.n_rows * len(table.columns) <= KEPT_CELLS):
            self._parts = list(dask.persist(*self._parts))

    def of(self, function: Callable[[Any], Floats]) -> Floats:
        """Added in the order of the partitions, so any number of workers gives the same bits."""
        import dask

        return np.sum(dask.compute(*map(dask.delayed(function), self._parts)), axis=0) + self.at_seams(function)

    def at_seams(self, function: Callable[[Any], Floats]) -> Any:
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
    def ends(self) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
        """The first rows of each partition's first sequence, and the last rows of its last."""
        import dask

        return list(dask.compute(*map(dask.delayed(partial(_ends, self.table.reading, self.margin)), self.table.parts)))

    def before(self) -> list[pd.DataFrame | None]:
        """For each partition that goes on with a sequence, that sequence's latest rows."""
        found, latest = list[pd.DataFrame | None](), pd.DataFrame()
        for goes_on, (_, tail) in zip(self.table.continues, self.ends, strict=True):
            found.append(latest if goes_on else None)
            latest = _ends(self.table.reading, self.margin, pd.concat([latest, tail]) if goes_on else tail)[1]
        return found

    def after(self) -> list[pd.DataFrame | None]:
        """Likewise the next rows, for each partition whose last sequence goes on."""
        found, coming = list[pd.DataFrame | None](), None
        for goes_on, (head, _) in zip(self.table.continues[::-1], self.ends[::-1], strict=True):
            found.insert(0, coming)
            coming = _ends(self.table.reading, self.margin, pd.concat([head, coming]))[0] if goes_on else None
        return found

    @cached_property
    def _seams(self) -> list[list[list[Any]]]:
        """At the margin and at half of it: the rows of both sides, of the left and of the right."""
        sides = [(left, head) for left, (head, _) in zip(self.before(), self.ends, strict=True) if left is not None]
        for left, right in sides:
            if (order := self.table.reading(pd.concat([left[-1:], right[:1]])).input_rows) is not None and order[0]:
                raise InputError("The time runs backwards from one partition to the next. Sort the table.")
        cut = ([(left[-n:], right[:n]) for left, right in sides] for n in (self.margin, self.margin // 2))
        return [[[*map(self._prepare, (pd.concat(pair), *pair))] for pair in pairs] for pairs in cut]


def _ends(reading: Reading, margin: int, frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    head, tail, keys = frame.iloc[:margin], frame.iloc[-margin:], reading.sequence
    return head[(head[keys] == head[keys].iloc[0]).all(axis=1)].copy(), tail[
        (tail[keys] == tail[keys].iloc[-1]).all(axis=1)
    ].copy()


class PartitionedTrainer(Trainer):
    """Its ``data`` is only the sample, which gave the scales."""

    table: Partitioned

    @classmethod
    def like(cls, trainer: Trainer, table: Partitioned) -> PartitionedTrainer:
        other = object.__new__(cls)
        vars(other).update(trainer.__getstate__(), settings=trainer.settings, table=table, n_rows=table.n_rows)
        vars(other).pop("n_scored", None)
        return other

    @cached_property
    def expectation(self) -> Any:
        prepared = replace(self.prepared, rows=self.prepared.rows.take([0]))
        rows = partial(_rows, self.table.reading, prepared, self.template, self.refinement)
        return PartitionedExpectation(PartitionSum(self.table, rows, keep=True), self.settings.report)

    @cached_property
    def n_scored(self) -> int:
        return int(self.expectation.total.of(_n_scored)[0])

    def on(self, *_: Any, **__: Any) -> Trainer:
        raise InputError("The bootstrap and cross-validation do not work on a table in partitions.")


class PartitionedExpectation:
    ascends, by_row = False, False

    def __init__(self, total: PartitionSum, report: Callable[[str], None]) -> None:
        self.total, self.passes, self._report = total, 0, report

    def expect(self, chain: Chain, emission: Emission) -> Expected:
        self.passes += 1
        self._report(f"Pass {self.passes} over all partitions, with {chain.n_states} states")
        (log_likelihood,), counts, statistics = np.split(
            self.total.of(partial(_expected, chain, emission)), [1, 1 + len(chain.table) * chain.n_statistics]
        )
        return Expected(
            float(log_likelihood), counts.reshape(len(chain.table), -1), statistics.reshape(len(emission), -1)
        )

    def relax(self) -> None:
        """Each pass begins afresh."""

    def release(self) -> None:
        """Dask frees the partitions along with the result."""


def _rows(
    reading: Reading, prepared: PreparedData, emission: Emission, chain: Chain | None, frame: pd.DataFrame
) -> Rows:
    data = encoded(reading(frame).with_named(prepared.rows.columns), emission.domains)
    inputs = prepared.roles.inputs(data, emission.lag)
    return features_of(emission, chain, inputs), data.offsets, scored_rows(emission, inputs)


def _n_scored(rows: Rows) -> Floats:
    return np.array(rows[2:], float)


def _expected(chain: Chain, emission: Emission, rows: Rows) -> Floats:
    log_likelihood, counts, statistics = expectation_for(emission, *rows[:2], threads=1).expect(chain, emission)
    return np.concatenate([[log_likelihood], counts.ravel(), statistics.ravel()])
