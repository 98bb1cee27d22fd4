"""The model that users hold: it scores, decodes, forecasts and samples."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.checks import field, non_negative, one_of, whole_number
from statewise.basics.limits import MAX_FORECAST_ROWS, MAX_GENERATED_ROWS
from statewise.data.domains import turns_of
from statewise.data.inputs import Inputs
from statewise.data.roles import Roles
from statewise.data.schema import Schema
from statewise.data.sequences import Sequences, find_column
from statewise.emissions import hmmlearn_bridge
from statewise.emissions import stored as stored_emissions
from statewise.emissions.abilities import Expandable
from statewise.errors import InputError
from statewise.inference import forecast, ordering, paths_ahead
from statewise.inference.applied import Applied
from statewise.inference.baseline import BaselineApplied
from statewise.inference.segments import segments
from statewise.inference.simulation import simulate
from statewise.model import in_partitions, monitoring, stored_parts
from statewise.model.deferred import Deferred
from statewise.model.description import as_html, as_text, model_blocks
from statewise.model.files import write_document
from statewise.model.online import Online
from statewise.model.parts import ModelParts
from statewise.model.scenarios import unseen_rows
from statewise.readers.partitioned import Partitioned
from statewise.transitions import kinds
from statewise.transitions.continuous import Rates, in_continuous_time
from statewise.transitions.matrix import Dense


class Model(ModelParts):
    """A hidden Markov model. `select`, `fit` and `load` make one; so do parameters given by hand.

    ``start`` is (states,). ``transitions`` is (states, states), where zeros are structural, or `Rates`, or a
    dict like ``contexts``.
    ``emission`` comes from `Gaussian`, `Poisson`, `Categorical`, a family such as `Gamma`, or the
    ``from_parameters`` of `Autoregressive` and `Mixture`. It may also be a dict from each column to one of those.

    >>> import statewise as sw
    >>> model = sw.Model([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], sw.Gaussian([0, 4], [1, 1]))
    >>> model.decode([0.1, -0.3, 4.2, 3.9]).tolist()
    [0, 0, 1, 1]

    ``data`` is whatever `select` takes. Results with one row per observation are in the input's order.
    """

    def __init__(self, start: Any, transitions: Any, emission: Any) -> None:
        emission, names = stored_emissions.by_hand(emission)
        chain = kinds.by_hand(start, transitions, len(emission))
        schema = Schema.by_hand(emission.n_columns, names)
        self.assemble(chain, emission, replace(schema, roles=Roles(timed=isinstance(transitions, Rates))))

    def log_likelihood(self, data: Any) -> float:
        """The log-likelihood of ``data``, in nats, summed over its sequences."""
        if isinstance(data, Partitioned):
            return in_partitions.log_likelihood(self, data)
        return self.applied_with_warnings(data).log_likelihood()

    def log_likelihoods(self, data: Any) -> Floats:
        """(sequences,) the log-likelihood of each sequence of ``data``."""
        return self.applied_with_warnings(data).log_likelihoods()

    def decode(self, data: Any) -> Any:
        """(rows,) the most probable path of states through ``data`` (Viterbi). It uses the future as well as the past.

        The states are given by number, and ``labels[path]`` gives their names.
        For a table in partitions it is a Dask DataFrame, with each row's ``state`` and its ``probability``.

        >>> import statewise as sw
        >>> model = sw.Model([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], sw.Gaussian([0, 4], [1, 1]))
        >>> model.decode([0.1, -0.3, 4.2, 3.9, 0.2]).tolist()
        [0, 0, 1, 1, 0]
        """
        if isinstance(data, Partitioned):
            return in_partitions.decoded(self, data)
        applied = self.applied_with_warnings(data)
        return applied.data.in_input_order(applied.path)

    def smooth(self, data: Any) -> Floats:
        """(rows, states) state probabilities given the whole sequence."""
        applied = self.applied_with_warnings(data)
        return applied.data.in_input_order(applied.by_state(applied.posteriors))

    def filter(self, data: Any) -> Floats:
        """(rows, states) state probabilities given the rows so far."""
        applied = self.applied_with_warnings(data, causal=True)
        return applied.data.in_input_order(applied.by_state(applied.filtered.filtered))

    def baseline(self, data: Any) -> Floats:
        """(rows, columns) the drift under the states' levels, given the whole sequence. For counts it is a log-rate."""
        applied = self.applied_with_warnings(data)
        if not isinstance(applied, BaselineApplied):
            raise InputError("This model has no baseline. Fit one with baseline=True (--baseline).")
        return applied.data.in_input_order(applied.smoothed.baseline)

    def segments(self, data: Any) -> pd.DataFrame:
        """A table with a row for each episode of the most probable path through ``data``.

        Its columns are ``sequence``, ``state``, ``start``, ``end`` (the last row's time, or its number), ``length`` in
        rows, and the state's mean ``probability``.
        """
        return segments(self.applied_with_warnings(data), self.labels)

    def one_step(self, data: Any, *, level: float = 0.95) -> pd.DataFrame:
        """A table of each row of ``data`` as predicted from the rows before it.

        It has the row's ``log_density``, ``p_state_0``, ..., and for each column ``_mean``, ``_lower`` and ``_upper``
        (or each symbol's probability) and a ``_residual``. ``level`` is the coverage of the intervals.
        """
        return forecast.one_step(self.applied_with_warnings(data, causal=True), self.columns, self.headings, level)

    def monitor(self, data: Any, false_alarms: float = monitoring.FALSE_ALARMS) -> pd.DataFrame:
        """A table of each row of ``data``, judged from the past alone: its state, and whether it is unusual.

        Its columns are ``state``, that state's ``probability``, ``surprise``, ``unusual``, and for an unusual row the
        column that is the ``cause``. ``false_alarms`` is the share of normal rows that may be called unusual. One
        normal row in 10 has a surprise above 1, one in 100 above 2, and so on.

        A fitted model takes its training rows as normal. A model made by hand must first be `calibrated`.

        >>> import statewise as sw
        >>> model = sw.Model([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], sw.Gaussian([0, 4], [1, 1]))
        >>> normal = model.sample(2000).drop(columns="state")
        >>> model.calibrated(normal).monitor([0.1, 4.2, 25.0])["unusual"].tolist()
        [False, False, True]
        """
        return monitoring.monitored(self, data, false_alarms)

    def calibrated(self, normal: Any) -> Model:
        """A copy for which `monitor` takes the rows of ``normal`` as normal. A fit has done so with its own rows."""
        return self.with_calibration(monitoring.calibration_now(self, normal))

    def trained_on(self, rows: Sequences) -> Self:
        """A copy that calibrates itself on these rows, when it first monitors or is saved."""
        return self.with_calibration(Deferred(partial(monitoring.calibration_on, self, rows)))

    def online(self, sequence: Any = None) -> Online:
        """A filter that takes one row at a time. ``sequence`` names a training sequence whose own parameters apply."""
        return Online(self, sequence)

    def forecast(
        self, data: Any, steps: int, *, level: float = 0.95, covariates: Any = None, covariance: bool = False
    ) -> pd.DataFrame:
        """A table of the next ``steps`` rows after each sequence of ``data``, with a row per sequence and step.

        Its columns are ``sequence``, ``step``, ``p_state_0``, ..., and for each modelled column ``_mean``, ``_lower``
        and ``_upper`` (a central interval with the coverage ``level``), or each symbol's probability.

        A model with covariates needs their future values: ``covariates`` is a table with one row per step.
        ``covariance`` adds ``cov(a, b)`` for the columns of numbers, from seeded paths.

        >>> import statewise as sw
        >>> model = sw.Model([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], sw.Gaussian([0, 4], [1, 1]))
        >>> model.forecast([0.1, 4.2, 3.9], steps=2)["p_state_1"].round(2).tolist()
        [0.8, 0.66]
        """
        applied, future = self._ahead(self.applied_with_warnings(data), steps, covariates)
        table = forecast.forecast(applied, future, self.columns, self.headings, level)
        if self.schema.roles.timed:
            table["elapsed"] = future.elapsed.reshape(-1, steps).cumsum(axis=1).ravel()
        if covariance:
            table = table.assign(**paths_ahead.covariances(applied, future, self.columns))
        return table

    def paths(self, data: Any, steps: int, count: int = 1000, *, seed: int = 0, covariates: Any = None) -> pd.DataFrame:
        """A table of ``count`` random futures of ``steps`` rows, for each sequence of ``data``.

        Its columns are ``sequence``, ``path``, ``step``, ``state`` and the modelled columns. The same ``seed`` gives
        the same draws. ``covariates`` is as for `forecast`.
        """
        applied, future = self._ahead(self.applied_with_warnings(data), steps, covariates)
        whole_number("count", count, 1, MAX_GENERATED_ROWS // (future.n_rows * len(self.columns)))
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        states, values = paths_ahead.drawn(applied, future, count, rng)
        names = np.array(applied.data.names, object) if applied.data.names else np.arange(len(applied.data))
        sequence, path, step = np.indices(states.shape).reshape(3, -1)
        keys = {"sequence": names[sequence], "path": path, "step": step + 1, "state": self._as_named(states.ravel())}
        return self._table(keys, values.reshape(-1, len(self.columns)))

    def _ahead(self, applied: Applied, steps: int, covariates: Any) -> tuple[Applied, Inputs]:
        """The model at the end of the seen rows, and the inputs of the rows that are to come."""
        whole_number("steps", steps, 1)
        whole_number("The number of sequences times steps", steps * len(applied.data), 1, MAX_FORECAST_ROWS)
        future = unseen_rows(self.emission, self.schema.roles, steps, covariates, applied.data)
        return self._looking_ahead(applied), future

    def _looking_ahead(self, applied: Applied) -> Applied:
        """The model that carries on from the end of these rows."""
        return applied

    def sample(self, length: int, seed: int = 0, *, covariates: Any = None) -> pd.DataFrame:
        """A table of one generated sequence of ``length`` rows: its ``state``, and the modelled columns.

        The same ``seed`` gives the same rows. ``covariates`` is as for `forecast`.
        """
        whole_number("length", length, 1, MAX_GENERATED_ROWS // len(self.columns))
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        inputs = unseen_rows(self.emission, self.schema.roles, length, covariates)
        states, values = self._simulated(inputs, rng)
        return self._table({"state": self._as_named(states)}, values)

    def _simulated(self, inputs: Inputs, rng: np.random.Generator) -> tuple[Integers, Floats]:
        return simulate(self.chain, self.emission, inputs, np.array([0, inputs.n_rows]), rng)

    def _as_named(self, states: Integers) -> np.ndarray:
        return self.labels[states] if self.names else states

    def _table(self, keys: dict[str, Any], values: Floats) -> pd.DataFrame:
        """The keys, and then the values as the data spelled them. A key that has a column's name gains a "_"."""
        table: dict[str, Any] = {}
        for key, cells in keys.items():
            while key in self.columns:
                key += "_"
            table[key] = cells
        for name, domain, cells in zip(self.columns, self.emission.domains, values.T, strict=True):
            cells = cells.astype(np.int64) if domain.discrete else cells
            table[name] = cells if domain.alphabet is None else pd.Index(domain.alphabet).take(cells)
        return pd.DataFrame(table)

    def transitions_after(self, time: float) -> Floats:
        """(states, states), in continuous time: the chance of each state this long after being in each."""
        return in_continuous_time(self.chain).after(non_negative("time", time))

    def within(self, state: int) -> Model:
        """The `Model` within the lasting regime numbered ``state``. A brief state gives a model of one state."""
        whole_number("state", state, 0, self.n_states - 1)
        if self.chain.context_emissions or self.schema.roles.known_states or not self.emission.hidden:
            raise InputError("A state that the data names, or that has an emission per context, has no model within.")
        schema = replace(self.schema, roles=replace(self.schema.roles, transitions_on=(), start_on=(), timed=False))
        return Model.of(Dense.by_hand([1.0], [[1.0]]), self.emission.take([state]), schema)

    def ordered(self, by: str = "mean", column: str | None = None) -> Model:
        """The same model with its states in rising order of a column's "mean" or "spread", by default the first's."""
        centres, spreads = self.centres_and_spreads()
        keys = spreads if one_of("by", by, ("mean", "spread")) == "spread" else centres
        place = 0 if column is None else find_column(column, self.columns)
        return self.reordered(np.argsort(keys[:, place], kind="stable"))

    def aligned(self, other: Model) -> Model:
        """The same model with each state numbered as the closest one of ``other``, such as an earlier fit."""
        if not isinstance(other, Model) or len(other.columns) != len(self.columns):
            raise InputError("aligned takes a Model of the same columns.")
        by_name = set(other.columns) == set(self.columns)
        places = [other.columns.index(name) for name in (self.columns if by_name else other.columns)]
        centres, spreads = (part[:, places] for part in other.centres_and_spreads())
        turns = turns_of(self.emission.domains)
        return self.reordered(ordering.matching(self.centres_and_spreads(), (centres, spreads), turns))

    def expand(self) -> Model:
        """The equivalent model with one Gaussian per state: component m of state i becomes i * components + m."""
        if not isinstance(self.emission, Expandable) or not self._is_first_order:
            raise InputError("Only a first-order model with Mixture emissions can be expanded.")
        weights, emission = self.emission.as_components()
        sources = np.append(np.repeat(np.arange(self.n_states), weights.shape[1]), self.n_states)
        rows = self.chain.rows[np.ix_(sources, sources[:-1])] * weights.ravel()
        return Model.of(Dense.by_hand(rows[-1], rows[:-1]), emission, self.schema)

    def to_hmmlearn(self) -> Any:
        """The same model as an hmmlearn estimator. Symbols become their positions in ``emission.symbols``."""
        if not self._is_first_order:
            raise InputError(
                "hmmlearn has first-order models only, without covariates, free stays, lasting regimes or a baseline."
            )
        if self.emission.noise_lag:
            raise InputError("hmmlearn has no autoregressive noise, so a model with noise_lag cannot be exported.")
        return hmmlearn_bridge.export(self.start, self.transitions, self.emission)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to ``path`` as JSON, whole or not at all. `load` gives back one with identical scores."""
        write_document(path, "model", self.to_plain())

    def to_plain(self) -> dict[str, Any]:
        """The model as plain data for JSON, which `from_plain` reads back."""
        return stored_parts.parts_to_plain(self)

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        """The model that `to_plain` gave this data for. A damaged field raises an `InputError` that names it."""
        parts = stored_parts.parts_from_plain(plain)
        model = cls._from_parts(plain, parts)
        stored_parts.check_roles(parts.emission, parts.schema)
        if "calibration" in plain:
            model = model.with_calibration(Deferred(stored_parts.calibration_from_plain(plain, model)))
        if "state_names" in plain:
            model = model.named(field(plain, "state_names", list))
        return model

    @classmethod
    def _from_parts(cls, plain: dict[str, Any], parts: stored_parts.StoredParts) -> Self:
        """A model of the parts that every file has, and of what else a file of this class holds."""
        return cls.of(*parts, whole_number("held", plain.get("held", 0), 0))

    def __repr__(self) -> str:
        return as_text(model_blocks(self))

    def _repr_html_(self) -> str:
        return as_html(model_blocks(self))

    def starting_in_long_run(self) -> Model:
        """The same model, whose first state is drawn from the long-run shares."""
        model = Model.of(self.chain.from_long_run(), self.emission, self.schema, self.spec, self.row_shares)
        return model.with_names(self.names).with_calibration_of(self)

    @property
    def _is_first_order(self) -> bool:
        return self.order == 1 and not self.chain.refined and self.is_plain

    def centres_and_spreads(self) -> tuple[Floats, Floats]:
        """(states, columns) each: a typical value, and a typical distance from it."""
        return ordering.by_state(self.chain, self.emission.locations()), ordering.spreads(self.chain, self.emission)

    def reordered(self, order: Integers) -> Model:
        """The same model, whose state ``n`` is the one that was ``order[n]``."""
        if not self.emission.hidden:
            raise InputError("The states of an observed chain are its symbols, and keep their order.")
        shares = None if self.row_shares is None else self.row_shares[order]
        spec = None if self.spec is None else replace(self.spec, topology="ergodic")
        chain, emission = ordering.reordered(self.chain.changed(left_right=False), self.emission, order)
        model = Model.of(chain, emission, self.schema, spec, shares, self.n_held)
        model = model.with_calibration_of(self)
        return model.with_names([self.names[state] for state in order] if self.names else ())


def from_hmmlearn(other: Any) -> Model:
    """The `Model` of ``other``, a fitted GaussianHMM, GMMHMM (diagonal or spherical), CategoricalHMM or PoissonHMM."""
    emission = hmmlearn_bridge.imported_emission(other)
    rows = Dense.by_hand(other.startprob_, other.transmat_).rows
    # A fitted probability of zero was free to be otherwise, so none is structural.
    return Model.of(Dense(rows, np.ones(rows.shape, bool)), emission, Schema.by_hand(emission.n_columns))
