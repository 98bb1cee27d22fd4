"""A model's answers as tables, with the user's own names beside them."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statewise.data.inputs import ages
from statewise.data.sequences import Sequences
from statewise.data.symbols import spelled
from statewise.errors import InputError
from statewise.inference import forecast
from statewise.inference.applied import Applied
from statewise.inference.segments import segments
from statewise.readers.raw_table import listed

if TYPE_CHECKING:
    from statewise.model.model import Model

_ADDED_BY_DECODE = "step", "state", "probability"
SEES_THE_FUTURE = "The column 'state' still uses later rows. For a backtest, add --causal."


def decoded_table(
    model: Model, applied: Applied, probabilities: str | None = None, causal: bool = False
) -> pd.DataFrame:
    """One row per input row. ``probabilities`` is "smooth" or "filter". If ``causal``, no later row is used."""
    if causal and probabilities == "smooth":
        raise InputError("Smoothed probabilities use later rows, so they are not causal. Ask for 'filter'.")
    filtered = causal or probabilities == "filter"
    posterior = applied.by_state(applied.filtered.filtered if filtered else applied.posteriors)
    states = posterior.argmax(axis=1) if causal else applied.path
    answers = {"state": model.labels[states], "probability": posterior[np.arange(len(states)), states].round(6)}
    if probabilities:
        prefix = "p_" if model.names else "p"
        answers |= {f"{prefix}{name}": posterior[:, state].round(6) for state, name in enumerate(model.headings)}
    return beside_inputs(model, applied.data, {name: applied.data.in_input_order(v) for name, v in answers.items()})


def row_scores_table(model: Model, applied: Applied) -> pd.DataFrame:
    """A row per input row, with its score, 95% interval and residual given the rows before it."""
    answers = forecast.one_step(applied, model.columns, model.headings, level=0.95)
    return beside_inputs(model, applied.data, {name: values.to_numpy() for name, values in answers.items()})


def scores_table(applied: Applied) -> pd.DataFrame:
    """A row per sequence, with its log-likelihood."""
    scores = applied.log_likelihoods()
    lengths = applied.data.lengths
    answers = {"rows": lengths, "log_likelihood": scores, "log_likelihood_per_row": scores / lengths}
    return _side_by_side(list(applied.data.sequence_labels().items()), answers)


def segments_table(model: Model, applied: Applied) -> pd.DataFrame:
    return segments(applied, model.labels).round({"probability": 6})


def known_state_notes(model: Model, applied: Applied) -> list[str]:
    """A warning, if the data has a column that gives some of the states away."""
    known = model.schema.roles.known_states
    count = np.count_nonzero(applied.inputs.known_state >= 0) if known else 0
    if not known or not count:
        return []
    return [f"Column {known.column!r} names the state of {count:,} rows, which is taken as known. Remove it to test."]


def beside_inputs(model: Model, data: Sequences, answers: dict[str, Any]) -> pd.DataFrame:
    """A table of the ``answers`` and the input's columns, in the input's order.

    What the model reads comes before the answers, and the other columns after them.
    """
    before: list[tuple[str, Any]] = []
    if data.names is not None:
        before += [(name, cells.repeat(data.lengths)) for name, cells in data.sequence_labels().items()]
    times = data.time_labels()
    if data.time_column:
        before += times.items()
    else:
        before.append(("step_" if "step" in data.columns else "step", ages(data.offsets)))
    read = [name for name in (*data.columns, *model.schema.roles.covariates) if name not in times]
    before += [(name, _as_written(spelled(data, name))) for name in read]
    after = [] if data.time_column else list(times.items())
    after += _other_columns(data, {*read, *times, *listed(data.sequence_column)})
    return _side_by_side(
        [(name, data.in_input_order(cells)) for name, cells in before],
        answers,
        [(name, data.in_input_order(cells)) for name, cells in after],
    )


def _other_columns(data: Sequences, shown: Collection[str]) -> list[tuple[str, Any]]:
    """The input's columns that are not ``shown``. Those that were never parsed keep their spelling."""
    if {"state", "probability"} <= {*data.unparsed}:  # the table was decoded before, and gets new answers
        shown = {*shown, *_ADDED_BY_DECODE}
    cells = {name: _as_written(spelled(data, name)) for name in data.spare if name not in {*shown, *data.unparsed}}
    for name in data.unparsed:
        if name not in shown:
            cells[name] = _as_written(data.unparsed[name][0])
    return list(cells.items())


def _as_written(values: np.ndarray) -> np.ndarray:
    """The values as integers if all are whole, so that 3 is not written back as 3.0."""
    whole = values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and not (values % 1).any()
    return values.astype(np.int64) if whole else values


def _side_by_side(
    before: list[tuple[str, Any]], answers: dict[str, Any], after: list[tuple[str, Any]] | None = None
) -> pd.DataFrame:
    """One table of all three. An input column whose name is taken gets the prefix ``input_``."""
    first: dict[str, Any] = {}
    last: dict[str, Any] = {}
    for part, inputs in ((first, before), (last, after or [])):
        for name, values in inputs:
            while name in answers or name in first or name in last:
                name = f"input_{name}"
            part[name] = values
    return pd.DataFrame(first | answers | last)
