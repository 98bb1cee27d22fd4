"""The model that users hold: it scores, decodes, forecasts and samples."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers, distributions
from statewise.basics.checks import field, one_of, whole_number
from statewise.basics.limits import MAX_FORECAST_ROWS, MAX_GENERATED_ROWS
from statewise.data.domains import encoded
from statewise.data.roles import names_of
from statewise.data.schema import Schema
from statewise.data.sequences import Key, Sequences, find_column
from statewise.emissions import hmmlearn_bridge
from statewise.emissions import stored as stored_emissions
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference import forecast, ordering
from statewise.inference.applied import Applied
from statewise.inference.ordering import typical_rows
from statewise.inference.segments import segments
from statewise.inference.simulation import simulate
from statewise.model.description import as_html, as_text, model_blocks
from statewise.model.online import Online
from statewise.model.scenarios import unseen_rows
from statewise.transitions import stored as stored_chains
from statewise.transitions.chain import Chain, Context
from statewise.transitions.matrix import Dense

if TYPE_CHECKING:
    from os import PathLike


class Model:
    """A hidden Markov model. `select`, `fit` and `load` make one; so do parameters given by hand.

    ``start`` is (states,). ``transitions`` is (states, states), where zeros are structural, or a dict like
    ``contexts``. ``emission`` comes from `Gaussian`, `Poisson`, `Categorical`, a family such as `Gamma`, or the
    ``from_parameters`` of `Autoregressive` and `Mixture`. It may also be a dict from each column to one of those.

    >>> import statewise as sw
    >>> model = sw.Model([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], sw.Gaussian([0, 4], [1, 1]))
    >>> model.decode([0.1, -0.3, 4.2, 3.9]).tolist()
    [0, 0, 1, 1]

    ``data`` is whatever `select` takes. Results with one row per observation are in the input's order.
    """

    def __init__(self, start: Any, transitions: Any, emission: Any) -> None:
        emission, names = stored_emissions.by_hand(emission)
        chain = stored_chains.by_hand(start, transitions, len(emission))
        self._join(chain, emission, Schema.by_hand(emission.n_columns, names))

    def _join(self, chain: Chain, emission: Emission, schema: Schema, row_shares: Floats | None = None) -> None:
        if len(emission) != len(chain.emission_states):
            raise InputError(f"emission has {len(emission)} states, but transitions need {len(chain.emission_states)}.")
        if len(schema.columns) != emission.n_columns:
            raise InputError(f"columns names {len(schema.columns)} columns, but emission has {emission.n_columns}.")
        self._chain, self._emission, self._schema, self._row_shares = chain, emission, schema, row_shares

    @classmethod
    def _of(cls, chain: Chain, emission: Emission, schema: Schema, row_shares: Floats | None = None) -> Model:
        """``row_shares`` is each state's share of the rows that it was trained on."""
        model = object.__new__(cls)
        model._join(chain, emission, schema, row_shares)
        return model

    @property
    def n_states(self) -> int:
        return self._chain.n_states

    @property
    def n_parameters(self) -> int:
        """The free parameters. Structural zeros are not counted."""
        return self._chain.n_parameters + self._emission.n_parameters

    @property
    def emission(self) -> Emission:
        """The parameters of each state, or of each context in the order of ``contexts``."""
        return self._emission

    @property
    def start(self) -> Floats:
        return self._chain.rows[-1].copy()

    @property
    def transitions(self) -> Floats:
        """(states, states): the long-run probabilities of one step, with any covariates at their means."""
        return self._chain.one_step()

    @property
    def stationary(self) -> Floats:
        """Each state's long-run share of time, from ``start``: defined for periodic and reducible chains too."""
        return self._chain.state_shares()

    @property
    def contexts(self) -> dict[Context, Floats]:
        """Next-state probabilities by context, newest state first. A key owns what no longer key matches."""
        rows = self.transitions if self.order == 1 else self._chain.rows[:-1].copy()
        return dict(zip(self._chain.contexts, rows, strict=True))

    @property
    def order(self) -> int:
        """The length of the longest context."""
        return max(map(len, self._chain.contexts))

    @property
    def columns(self) -> tuple[str, ...]:
        return self._schema.columns

    @property
    def sequence_column(self) -> Key | None:
        return self._schema.sequence_column

    @property
    def time_column(self) -> Key | None:
        return self._schema.time_column

    @property
    def state_names(self) -> tuple[Any, ...]:
        """The states' numbers, unless the data named them."""
        if not (names := self._emission.state_names):
            return tuple(range(self.n_states))
        labels = np.empty(self.n_states, np.int64)
        labels[self._chain.emission_states] = self._emission.labels
        return tuple(names[label] if label >= 0 else f"unnamed {state}" for state, label in enumerate(labels))

    def log_likelihood(self, data: Any) -> float:
        return self._apply(data).log_likelihood()

    def log_likelihoods(self, data: Any) -> Floats:
        """One per sequence."""
        return self._apply(data).log_likelihoods()

    def decode(self, data: Any) -> np.ndarray:
        """(rows,) the most probable path of states (Viterbi). It uses each whole sequence, the future included."""
        applied = self._apply(data)
        return applied.data.in_input_order(applied.path)

    def smooth(self, data: Any) -> Floats:
        """(rows, states) state probabilities given the whole sequence."""
        applied = self._apply(data)
        return applied.data.in_input_order(applied.by_state(applied.posteriors))

    def filter(self, data: Any) -> Floats:
        """(rows, states) state probabilities given the rows so far."""
        applied = self._apply(data)
        return applied.data.in_input_order(applied.by_state(applied.filtered.filtered))

    def segments(self, data: Any) -> pd.DataFrame:
        """The episodes of the most probable path: ``sequence``, ``state``, ``start``, ``end`` (the last row's time,
        or its number), ``length`` in rows, and the state's mean ``probability``."""
        return self._segments(self._apply(data))

    def one_step(self, data: Any, *, level: float = 0.95) -> pd.DataFrame:
        """Each row as predicted from the rows before it: its ``log_density``, ``p_state_0``, ..., and for each column
        ``_mean``, ``_lower`` and ``_upper`` (or each symbol's probability) and a ``_residual``."""
        return forecast.one_step(self._apply(data), self.columns, level)

    def online(self, sequence: Any = None) -> Online:
        """A filter that takes one row at a time. ``sequence`` names a training sequence whose own parameters apply."""
        return Online(self, sequence)

    def forecast(self, data: Any, steps: int, *, level: float = 0.95, covariates: Any = None) -> pd.DataFrame:
        """One row per sequence and step ahead: ``sequence``, ``step``, ``p_state_0``, ..., and for each column
        ``_mean``, ``_lower`` and ``_upper`` (a central interval), or each symbol's probability.

        A model with covariates needs their future values: ``covariates`` is a table with one row per step.
        """
        applied = self._apply(data)
        whole_number("steps", steps, 1)
        whole_number("The number of sequences times steps", steps * len(applied.data), 1, MAX_FORECAST_ROWS)
        future = unseen_rows(self._emission, self._schema.roles, steps, covariates, applied.data)
        return forecast.forecast(applied, future, self.columns, level)

    def sample(self, length: int, seed: int = 0, *, covariates: Any = None) -> pd.DataFrame:
        """One generated sequence: ``state``, and the observed columns. ``covariates`` is as for `forecast`."""
        whole_number("length", length, 1, MAX_GENERATED_ROWS // len(self.columns))
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        inputs = unseen_rows(self._emission, self._schema.roles, length, covariates)
        states, values = simulate(self._chain, self._emission, inputs, np.array([0, length]), rng)
        table: dict[str, Any] = {}
        for name, domain, cells in zip(self.columns, self._emission.domains, values.T, strict=True):
            cells = cells.astype(np.int64) if domain.discrete else cells
            table[name] = cells if domain.alphabet is None else pd.Index(domain.alphabet).take(cells)
        state = "state"
        while state in self.columns:
            state += "_"
        return pd.DataFrame({state: states, **table})

    def ordered(self, by: str = "mean", column: str | None = None) -> Model:
        """The same model with its states in rising order of a column's "mean" or "spread", by default the first's."""
        centres, spreads = self._centres_and_spreads()
        keys = spreads if one_of("by", by, ("mean", "spread")) == "spread" else centres
        place = 0 if column is None else find_column(column, self.columns)
        return self._reordered(np.argsort(keys[:, place], kind="stable"))

    def aligned(self, other: Model) -> Model:
        """The same model with each state numbered as the closest one of ``other``, such as an earlier fit."""
        if not isinstance(other, Model) or len(other.columns) != len(self.columns):
            raise InputError("aligned takes a Model of the same columns.")
        by_name = set(other.columns) == set(self.columns)
        places = [other.columns.index(name) for name in (self.columns if by_name else other.columns)]
        centres, spreads = (part[:, places] for part in other._centres_and_spreads())
        circular = np.array([domain.circular for domain in self._emission.domains])
        return self._reordered(ordering.matching(self._centres_and_spreads(), (centres, spreads), circular))

    def expand(self) -> Model:
        """The equivalent model with one Gaussian per state: component m of state i becomes i * components + m."""
        if (components := self._emission.as_components()) is None or not self._is_first_order:
            raise InputError("Only a first-order model with Mixture emissions can be expanded.")
        weights, emission = components
        sources = np.append(np.repeat(np.arange(self.n_states), weights.shape[1]), self.n_states)
        rows = self._chain.rows[np.ix_(sources, sources[:-1])] * weights.ravel()
        return Model._of(Dense.by_hand(rows[-1], rows[:-1]), emission, self._schema)

    def to_hmmlearn(self) -> Any:
        """The same model as an hmmlearn estimator. Symbols become their positions in ``emission.symbols``."""
        if not self._is_first_order:
            raise InputError("hmmlearn has first-order models only, without covariates or free stays.")
        return hmmlearn_bridge.export(self.start, self.transitions, self._emission)

    def save(self, path: str | PathLike[str]) -> None:
        """Write versioned JSON, atomically. `load` gives back identical scores."""
        from statewise.model.files import write_document  # fitting depends on no file format

        write_document(path, "model", self._to_plain())

    def __repr__(self) -> str:
        return as_text(model_blocks(self))

    def _repr_html_(self) -> str:
        return as_html(model_blocks(self))

    @property
    def _is_first_order(self) -> bool:
        return self.order == 1 and not self._chain.logits

    def _conform(self, data: Any) -> Sequences:
        return encoded(self._schema.select(data), self._emission.domains)

    def _apply(self, data: Any) -> Applied:
        packed = self._conform(data)
        return Applied(self._chain, self._emission, packed, self._schema.roles.inputs(packed, self._emission.lag))

    def _labels(self) -> np.ndarray:
        """What a table of results calls each state. Observed symbols keep their numbers, beside the symbols."""
        named = self._schema.roles.known_states is not None
        return np.array(self.state_names, object) if named else np.arange(self.n_states)

    def _segments(self, applied: Applied) -> pd.DataFrame:
        return segments(applied.data, applied.path, applied.by_state(applied.posteriors), self._labels())

    def _residuals(self, data: Any) -> Floats:
        return forecast.residuals(self._apply(data))

    def _centres_and_spreads(self) -> tuple[Floats, Floats]:
        spreads = ordering.spreads(self._chain, self._emission)
        return ordering.by_state(self._chain, self._emission.locations()), spreads

    def _reordered(self, order: Integers) -> Model:
        if not self._emission.hidden:
            raise InputError("The states of an observed chain are its symbols, and keep their order.")
        chain, emission = ordering.reordered(self._chain.changed(left_right=False), self._emission, order)
        return Model._of(chain, emission, self._schema, None if self._row_shares is None else self._row_shares[order])

    def _with_stationary_start(self) -> Model:
        return Model._of(self._chain.from_long_run(), self._emission, self._schema, self._row_shares)

    def _to_plain(self) -> dict[str, Any]:
        plain = {
            **self._schema.to_plain(),
            **stored_chains.to_plain(self._chain),
            "emission": self._emission.to_plain(),
        }
        return plain if self._row_shares is None else plain | {"row_shares": self._row_shares.tolist()}

    @classmethod
    def _from_plain(cls, plain: dict[str, Any]) -> Model:
        chain, schema = stored_chains.from_plain(plain), Schema.from_plain(plain)
        emission = stored_emissions.from_plain(field(plain, "emission", dict))
        shares = distributions("row_shares", plain["row_shares"], (chain.n_states,)) if "row_shares" in plain else None
        model = cls._of(chain, emission, schema, shares)
        _check_roles(model)
        return model


def _check_roles(model: Model) -> None:
    """The kernels trust the sizes of their arrays, so a file's parts must agree."""
    roles, emission = model._schema.roles, model.emission
    try:
        row = typical_rows(emission).take([0])._replace(groups=np.array([len(roles.sequences) - 1.0]))
        agree = emission.features(row).shape == (1, emission.n_features)
        agree &= len(emission.covariate_means) == len(names_of(roles.means_on))
        emission.mean(np.zeros(1, np.int64), row)
    except (ValueError, IndexError):
        agree = False
    if not agree or model._chain.covariates.names not in ((), names_of(roles.transitions_on)):
        raise InputError("roles does not list the covariates and sequences that the model has parameters for.")


def from_hmmlearn(other: Any) -> Model:
    """A fitted hmmlearn GaussianHMM, GMMHMM (diagonal or spherical), CategoricalHMM or PoissonHMM as a Model."""
    emission = hmmlearn_bridge.imported_emission(other)
    rows = Dense.by_hand(other.startprob_, other.transmat_).rows
    # A fitted probability of zero was free to be otherwise, so none is structural.
    return Model._of(Dense(rows, np.ones(rows.shape, bool)), emission, Schema.by_hand(emission.n_columns))
