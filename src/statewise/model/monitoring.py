"""Watching new rows: which state each is in, and whether it is like none of them."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import unscored
from statewise.data.sequences import Sequences, offsets_of
from statewise.errors import InputError
from statewise.inference.applied import Applied
from statewise.inference.baseline import BaselineApplied
from statewise.inference.calibration import FEWEST_TO_CALIBRATE, Calibration, calibrate
from statewise.inference.normal_rows import Readings, deviations
from statewise.model.deferred import Deferred
from statewise.model.parts import ModelParts
from statewise.readers.partitioned import Partitioned

FALSE_ALARMS = 0.001
MOST_CALIBRATION_ROWS = 50_000
CALIBRATION_STRETCHES = 25  # longer data is calibrated on so many stretches, spread evenly over it
NOT_CALIBRATED = (
    "This model is not calibrated for monitoring: it was saved by statewise 1.2.0 or earlier, made by hand, "
    f"or fitted to fewer than {FEWEST_TO_CALIBRATE} rows. Give it rows of normal running, such as its training data, "
    "with model = model.calibrated(normal) (statewise monitor --calibrate NORMAL)."
)


def calibration_on(model: ModelParts, normal: Any) -> Calibration | None:
    """The calibration on rows of normal running, or None if they are too few."""
    applied = model.applied_to(_stretches(model.read(normal)))
    # A lasting regime may hold several levels, and what lies between those is not normal.
    states = applied.posteriors.argmax(axis=1) if model.regimes == "lasting" else applied.path
    domains = model.emission.domains
    rows = Readings.of(watched(model, steadied(model, applied)), domains)
    return calibrate(rows, applied.data.offsets, states, domains)


def _stretches(rows: Sequences) -> Sequences:
    """The rows or, if they are too many, evenly spread stretches of them."""
    if rows.n_rows <= MOST_CALIBRATION_ROWS:
        return rows
    length = MOST_CALIBRATION_ROWS // CALIBRATION_STRETCHES
    starts = np.linspace(0, rows.n_rows - length, CALIBRATION_STRETCHES).astype(np.int64)
    kept = (starts[:, None] + np.arange(length)).ravel()
    sequences = np.searchsorted(rows.offsets, kept, side="right") - 1
    present, lengths = np.unique(sequences, return_counts=True)
    names = tuple(rows.names[own] for own in present) if rows.names else rows.names
    return rows.with_rows(kept, offsets_of(lengths), names)


def required(model: ModelParts) -> Calibration:
    """The model's calibration, or an error that says how to get one."""
    if model.calibration is None:
        raise InputError(NOT_CALIBRATED)
    return model.calibration


def least_surprise(false_alarms: float) -> float:
    """The surprise above which a row is unusual."""
    if not isinstance(false_alarms, Real) or not 0 < false_alarms < 1:
        raise InputError(
            f"false_alarms (--false-alarms) is a share of rows between 0 and 1, such as 0.001, not {false_alarms!r}."
        )
    return float(-np.log10(float(false_alarms)))


def steadied(model: ModelParts, applied: Applied) -> Applied:
    """The model on the same rows, with any baseline kept clear of wild readings."""
    if not model.has_baseline:
        return applied
    runs = np.zeros((len(applied.data), len(model.columns)))
    return BaselineApplied(model.chain, model.emission, applied.data, applied.inputs, wild_runs=runs)


def watched(model: ModelParts, applied: Applied) -> Floats:
    """(rows, columns and terms): each row's values, and then all that their means may depend on."""
    inputs = applied.inputs
    if model.has_baseline:
        known = [(applied.filtered.predicted[:, :, None] * inputs.known_values["means"]).sum(axis=1)]
    else:
        known = [inputs.known_values[name] for name in inputs.known_values.dtype.names or ()]
    return np.column_stack([inputs.values, inputs.mean_covariates, *known])


def judged(model: ModelParts, table: Floats, offsets: Integers) -> tuple[Floats, Integers]:
    """The surprise of each row of a `watched` table, and the column that is most to blame."""
    calibration = required(model)
    domains = model.emission.domains
    return calibration.judged(deviations(calibration.groups, Readings.of(table, domains), domains), offsets)


def verdicts(
    model: ModelParts, cells: Sequences, shares: Floats, surprise: Floats, columns: Integers, threshold: float
) -> dict[str, Any]:
    """The columns of the result. ``cells`` comes from `read_cells`, and ``shares`` is (rows, states)."""
    # A symbol or a sign that training never met has no distance, and is as surprising as can be.
    is_foreign = unscored(cells)
    has_foreign = is_foreign.any(axis=1)
    surprise = np.where(np.isnan(cells.values).all(axis=1), np.nan, surprise)
    surprise = np.where(has_foreign, np.inf, surprise)
    columns = np.where(has_foreign, is_foreign.argmax(axis=1), columns)
    unusual = surprise > threshold
    return {
        "state": model.labels[shares.argmax(axis=1)],
        "probability": shares.max(axis=1),
        "surprise": surprise,
        "unusual": unusual,
        "cause": np.where(unusual, np.array(model.columns, object)[columns], ""),
    }


def monitored(model: ModelParts, data: Any, false_alarms: float) -> pd.DataFrame:
    """The table of `Model.monitor`."""
    threshold = least_surprise(false_alarms)
    required(model)
    applied = steadied(model, model.applied_with_warnings(data, causal=True))
    surprise, columns = judged(model, watched(model, applied), applied.data.offsets)
    cells = model.read_cells(data) if model.schema.stale else applied.data
    table = verdicts(model, cells, applied.by_state(applied.filtered.filtered), surprise, columns, threshold)
    return pd.DataFrame({name: applied.data.in_input_order(column) for name, column in table.items()})


def calibration_now(model: ModelParts, normal: Any) -> Deferred:
    """The calibration on a user's rows of normal running."""
    calibration = calibration_on(model, normal.sample if isinstance(normal, Partitioned) else normal)
    if calibration is None:
        raise InputError(f"Calibration needs at least {FEWEST_TO_CALIBRATE} rows with values.")
    return Deferred(calibration)
