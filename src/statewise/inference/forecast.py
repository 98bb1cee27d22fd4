"""What a model expects of each row from its past alone, and of the rows after the last."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise.data.domains import unscored
from statewise.data.inputs import Inputs
from statewise.inference import exact, paths_ahead
from statewise.inference.applied import Applied
from statewise.inference.predictive import Predictive, by_name, has_numbers, tails_of
from statewise.transitions.continuous import Continuous


def one_step_distribution(applied: Applied) -> Predictive:
    return Predictive(applied.emission, applied.filtered.predicted, applied.inputs)


def residuals(applied: Applied) -> Floats:
    """An exact entry has a density in time and so no residual. The other rows are judged among the other states."""
    chain, offsets = applied.chain.stepping, applied.data.offsets
    if not (isinstance(chain, Continuous) and chain.exact):
        return one_step_distribution(applied).residuals(offsets)
    is_other = ~np.isin(chain.emission_states, chain.exact)
    weights = applied.filtered.predicted * is_other + 1e-300
    found = Predictive(applied.emission, weights / weights.sum(axis=1, keepdims=True), applied.inputs).residuals(
        offsets
    )
    return np.where((applied.filtered.filtered @ is_other)[:, None] > 0.5, found, np.nan)


def one_step(applied: Applied, columns: Sequence[str], states: Sequence[Any], level: float) -> pd.DataFrame:
    """In the input's order."""
    tails, emission, predictive = tails_of(level), applied.emission, one_step_distribution(applied)
    interval = predictive.interval(tails) if has_numbers(emission) else None
    table: dict[str, Any] = {"log_density": applied.filtered.log_densities}
    table |= _state_columns(applied, predictive.weights, states)
    table |= by_name(predictive, columns, interval, residuals(applied))
    table["unscored"] = unscored(applied.data).any(axis=1)
    return pd.DataFrame({name: applied.data.in_input_order(values) for name, values in table.items()})


def forecast(
    applied: Applied, future: Inputs, columns: Sequence[str], states: Sequence[Any], level: float
) -> pd.DataFrame:
    """``future`` holds equally many empty rows for each sequence, with their covariates."""
    tails, chain, emission, data = tails_of(level), applied.chain, applied.emission, applied.data
    steps = future.n_rows // len(data)
    nothing, offsets = np.zeros((len(emission), future.n_rows)), steps * np.arange(len(data) + 1)
    weights = exact.filter_rows(chain, nothing, chain.features(future), offsets, applied.filtered.log_nodes).predicted
    predictive, interval = Predictive(emission, weights, applied.ahead(future)), None
    if emission.lag:
        interval = paths_ahead.intervals(applied, future, tails)
    elif has_numbers(emission):
        interval = predictive.interval(tails)
    table = {
        "sequence": np.repeat(np.array(data.names, object) if data.names else np.arange(len(data)), steps),
        "step": np.tile(np.arange(1, steps + 1), len(data)),
    }
    return pd.DataFrame(table | _state_columns(applied, weights, states) | by_name(predictive, columns, interval))


def _state_columns(applied: Applied, weights: Floats, states: Sequence[Any]) -> dict[str, Floats]:
    return {f"p_state_{state}": column for state, column in zip(states, applied.by_state(weights).T, strict=True)}
