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
    """The distribution of each row, given the rows before it."""
    return Predictive(applied.emission, applied.filtered.predicted, applied.inputs)


def residuals(applied: Applied) -> Floats:
    """(rows, columns): each cell's place in its one-step distribution, on the normal scale.

    An exact entry has a density in time and so no residual. The other rows are judged among the other states.
    """
    chain = applied.chain.stepping
    offsets = applied.data.offsets
    if not (isinstance(chain, Continuous) and chain.exact):
        return one_step_distribution(applied).residuals(offsets)
    is_other = ~np.isin(chain.emission_states, chain.exact)
    weights = applied.filtered.predicted * is_other + 1e-300
    among_others = Predictive(applied.emission, weights / weights.sum(axis=1, keepdims=True), applied.inputs)
    has_residual = applied.filtered.filtered @ is_other > 0.5
    return np.where(has_residual[:, None], among_others.residuals(offsets), np.nan)


def one_step(applied: Applied, columns: Sequence[str], states: Sequence[Any], level: float) -> pd.DataFrame:
    """A table of what the model expected of each row from the rows before it, in the input's order."""
    tails = tails_of(level)
    emission = applied.emission
    predictive = one_step_distribution(applied)
    interval = predictive.interval(tails) if has_numbers(emission) else None
    table: dict[str, Any] = {"log_density": applied.filtered.log_densities}
    table |= _state_columns(applied, predictive.weights, states)
    table |= by_name(predictive, columns, interval, residuals(applied))
    table["unscored"] = unscored(applied.data).any(axis=1)
    return pd.DataFrame({name: applied.data.in_input_order(values) for name, values in table.items()})


def forecast(
    applied: Applied, future: Inputs, columns: Sequence[str], states: Sequence[Any], level: float
) -> pd.DataFrame:
    """A table of the states' probabilities, the means and the intervals at each step after each sequence.

    ``future`` holds equally many empty rows for each sequence, with their covariates.
    """
    tails = tails_of(level)
    chain = applied.chain
    emission = applied.emission
    data = applied.data
    steps = future.n_rows // len(data)
    no_evidence = np.zeros((len(emission), future.n_rows))
    offsets = steps * np.arange(len(data) + 1)
    weights = exact.filter_rows(
        chain, no_evidence, chain.features(future), offsets, applied.filtered.log_nodes
    ).predicted
    predictive = Predictive(emission, weights, applied.ahead(future))
    interval = None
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
