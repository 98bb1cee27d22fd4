"""Filtering a stream, one row at a time."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, OwnsItsArrays
from statewise.basics.checks import field, non_negative, whole_number
from statewise.basics.output import PathLike
from statewise.data.inputs import Inputs, last_seen_after, shifted
from statewise.data.roles import Roles
from statewise.data.sequences import Sequences
from statewise.data.stale import without_stale
from statewise.data.stale_rule import LOOKS_BACK
from statewise.errors import InputError
from statewise.inference.baseline import BaselineApplied, checked_beliefs
from statewise.inference.calibration import WINDOWS
from statewise.inference.histories import unfolded
from statewise.inference.quick_filter import QuickFilter
from statewise.model import monitoring
from statewise.model.files import write_document
from statewise.model.parts import ModelParts
from statewise.readers.columns import as_name
from statewise.readers.packing import are_frames, pack


class Online(OwnsItsArrays):
    """A filter that takes one row at a time, as `Model.online` returns it. Every row costs the same.

    ``n_rows`` counts the rows so far, and ``log_likelihood`` is theirs.
    """

    def __init__(self, model: ModelParts, sequence: str | None = None) -> None:
        self.model = model
        self.sequence = None if sequence is None else as_name(sequence)
        self.n_rows = 0
        self.log_likelihood = 0.0
        self._log_nodes: Floats | None = None
        self._time = np.full(1, np.nan)
        self._past = np.full((1, model.emission.lag, len(model.columns)), np.nan)
        self._last_seen = np.full((1, len(model.columns)), np.nan)
        self._given = np.full((LOOKS_BACK, len(model.schema.stale)), np.nan)  # in the columns that may go stale
        self._recent: deque[Floats] = deque(maxlen=max(WINDOWS))  # the last rows, as `monitoring.watched` gives them
        # Over a baseline, monitoring has a filter of its own, which leaves out wild readings.
        self._steady_beliefs: Floats | None = None
        self._wild_runs = np.zeros((1, len(model.columns)))

    def update(self, row: Any) -> Floats:
        """The probability of each state, given this row and those before. A refused row changes nothing.

        ``row`` is a value, a list of values, or a dict, Series or one-row frame that names them.
        """
        return self._take(row)[0]

    def _take(self, row: Any) -> tuple[Floats, Floats]:
        """The probability of each state after this row: as `update` gives it, and as `monitor` does."""
        if self._log_nodes is not None and self._quick:
            step = self._quick.update(row, self._log_nodes, self._past)
            if step:
                self._log_nodes, log_density, shares = step
                self.n_rows += 1
                self.log_likelihood += log_density
                self._recent.append(self._quick.last_row)
                return shares, shares
        model = self.model
        data = without_stale(self._packed(row), model.schema.stale_rules, self._given)
        if model.schema.roles.timed and data.clock is not None and data.clock[0] < self._time[0]:
            raise InputError("This row's time lies before that of the last one.")
        inputs = model.schema.roles.inputs(data, model.emission.lag, first_age=self.n_rows, earlier=self._time)
        inputs = inputs._replace(past=self._past, last_seen=self._last_seen)
        applied = model.applied(data, inputs, self._log_nodes)
        found = applied.filtered
        steady = self._steadied(data, inputs) if model.has_baseline else applied
        self._last_seen = last_seen_after(self._past, self._last_seen)
        self._log_nodes = applied.endings
        self._past = shifted(self._past, data.values)
        self.n_rows += 1
        self.log_likelihood += float(found.log_densities[0])
        if data.clock is not None:
            self._time = data.clock
        self._given = np.vstack([self._given[1:], [data.as_given[name][0][0] for name in data.stale]])
        self._recent.append(monitoring.watched(model, steady)[0])
        return applied.by_state(found.filtered)[0], steady.by_state(steady.filtered.filtered)[0]

    def _steadied(self, data: Sequences, inputs: Inputs) -> BaselineApplied:
        """The next step of the filter that `monitoring.steadied` runs."""
        model = self.model
        steady = BaselineApplied(model.chain, model.emission, data, inputs, self._steady_beliefs, self._wild_runs)
        self._steady_beliefs = steady.endings
        return steady

    def monitor(self, row: Any, false_alarms: float = monitoring.FALSE_ALARMS) -> dict[str, Any]:
        """Take a row, as `update` does, and return what `Model.monitor` says of it."""
        threshold = monitoring.least_surprise(false_alarms)
        monitoring.required(self.model)
        cells = self._packed(row)
        shares = self._take(row)[1]
        surprise, columns = monitoring.judged(self.model, np.array(self._recent), np.array([0, len(self._recent)]))
        table = monitoring.verdicts(self.model, cells, shares[None], surprise[-1:], columns[-1:], threshold)
        return {name: column.tolist()[0] for name, column in table.items()}

    @cached_property
    def _quick(self) -> QuickFilter | None:
        """The shortcut for a model that needs nothing but each row's values, or None."""
        model = self.model
        schema = model.schema
        if schema.stale or schema.missing or not model.is_plain:
            return None
        if schema.roles != Roles() or schema.columns != schema.given_columns:
            return None
        return QuickFilter.of(model.chain, model.emission, model.columns)

    def __getstate__(self) -> dict[str, Any]:
        """All but the quick filter, which holds addresses in this process."""
        state = cast(dict[str, Any], super().__getstate__())
        return {name: value for name, value in state.items() if name != "_quick"}

    def _packed(self, row: Any) -> Sequences:
        """One row in any of the forms that `update` takes, read as the model's columns."""
        if isinstance(row, Mapping | pd.Series) and all(isinstance(name, str) for name in dict(row)):
            named = {name: cell for name, cell in dict(row).items() if np.ndim(cell) == 0}
            if self.model.schema.roles.reads_the_clock:
                row = pd.DataFrame([named])
            else:
                row = replace(pack(np.array([list(named.values())], object)), columns=tuple(named), named=True)
        elif not are_frames(row):
            row = np.array(row, object).reshape(1, -1)
        data = self.model.read_cells(row)
        if data.n_rows != 1:
            raise InputError(f"update takes one row at a time, not {data.n_rows:,}.")
        return replace(
            data, names=(self.sequence or "",), sequence_column="sequence", positions=np.full(1, float(self.n_rows))
        )

    def save(self, path: PathLike) -> None:
        """Write the model with the filter's state. `load` gives back a filter that goes on where this one is."""
        state = {name: getattr(self, name) for name in ("sequence", "n_rows", "log_likelihood")}
        state["past"] = _listed(self._past)
        state["log_nodes"] = [] if self._log_nodes is None else _listed(self._log_nodes)
        state["time"] = _listed(self._time)
        state["last_seen"] = _listed(self._last_seen)
        state["given"] = _listed(self._given)
        state["recent"] = _listed(np.array(self._recent))
        if self._steady_beliefs is not None:
            state["steady_beliefs"] = _listed(self._steady_beliefs)
            state["wild_runs"] = _listed(self._wild_runs)
        write_document(path, "online", {"model": self.model.to_plain(), **state})

    @classmethod
    def from_plain(cls, plain: dict[str, Any], model: ModelParts) -> Online:
        """The filter that `save` wrote these fields for, with its ``model`` already read."""
        online = cls(model, None if field(plain, "sequence") is None else field(plain, "sequence", str))
        online.n_rows = whole_number("n_rows", field(plain, "n_rows"), 0, sys.maxsize)
        non_negative("The size of log_likelihood", abs(field(plain, "log_likelihood", float)))
        online.log_likelihood = plain["log_likelihood"]
        online._past = _array(plain, "past", online._past.shape, np.nan)
        online._time = _array({"time": [None]} | plain, "time", (1,), np.nan)
        if "last_seen" in plain:  # from format 4 on
            online._last_seen = _array(plain, "last_seen", online._last_seen.shape, np.nan)
        if "recent" in plain:  # from format 4 on
            width = len(model.columns) + model.n_mean_terms
            online._recent.extend(_array(plain, "recent", (len(field(plain, "recent", list)) // width, width), np.nan))
        if model.schema.stale:
            online._given = _array(plain, "given", online._given.shape, np.nan)
        if online.n_rows and model.has_baseline:
            shape = (1, len(model.chain.table), 1 + 2 * len(model.columns))
            online._log_nodes = checked_beliefs(_array(plain, "log_nodes", shape, np.nan))
            online._steady_beliefs = checked_beliefs(_array(plain, "steady_beliefs", shape, np.nan))
            online._wild_runs = _array(plain, "wild_runs", online._wild_runs.shape, 0.0)
        elif online.n_rows:
            nodes = unfolded(model.flat_chain, model.emission)[0].emits
            online._log_nodes = _array(plain, "log_nodes", (1, len(nodes)), -np.inf)
            if not np.isclose(np.exp(np.minimum(online._log_nodes, 1)).sum(), 1):
                raise InputError("log_nodes must hold the logarithms of probabilities that sum to 1.")
        return online


def _listed(array: Floats) -> list[float | None]:
    """An array as a flat list. NaN and infinity, for which JSON has no word, become None."""
    return [value if np.isfinite(value) else None for value in array.ravel().tolist()]


def _array(plain: dict[str, Any], name: str, shape: tuple[int, ...], absent: float) -> Floats:
    """The array that `_listed` stored in a field, with ``absent`` in place of None."""
    cells = field(plain, name, list)
    if len(cells) != np.prod(shape) or not all(cell is None or isinstance(cell, float) for cell in cells):
        raise InputError(f"{name} must hold {np.prod(shape)} numbers.")
    return np.array([absent if cell is None else cell for cell in cells]).reshape(shape)
