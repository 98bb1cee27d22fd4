"""A chain whose start depends on each sequence's first row, as a multinomial logit. An inner chain takes the steps.

The start's statistics follow the inner chain's in the last row: its coefficients' gradient and information.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array
from statewise.basics.checks import field
from statewise.basics.limits import MAX_SLOPE
from statewise.data.inputs import Inputs
from statewise.data.regressors import Regressors
from statewise.data.roles import Roles, names_of
from statewise.errors import InputError
from statewise.kernels.newton import ascend
from statewise.parameters.links import LINKS, log_shares, softmax
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation
from statewise.spec import ModelSpec
from statewise.transitions.chain import Chain
from statewise.transitions.logit import RIDGE
from statewise.transitions.refined import Refined


class StartCovariates(Refined):
    """A wrapping of any chain, its ``base``, that gives each sequence a start from its covariates."""

    title = "covariates of the start"

    def __init__(self, inner: Chain, regressors: Regressors, slopes: Floats | None = None) -> None:
        """``slopes`` is (S, covariates). The inner chain's start is that of an average sequence."""
        self.regressors = regressors
        if slopes is None:
            slopes = np.zeros((inner.n_states, len(regressors.names)))
        self._wrap(inner, slopes)

    def _wrap(self, inner: Chain, slopes: Floats) -> None:
        """Take this inner chain and these slopes."""
        super().__init__(inner)
        self.slopes = slopes
        self.free_stays = inner.free_stays
        self.n_features = inner.n_features + len(self.regressors.names)
        self.settles = inner.settles if isinstance(inner, Refined) else True

    @property
    def stepping(self) -> Chain:
        return self.base

    @classmethod
    def template(cls, base: Chain, spec: ModelSpec, roles: Roles, inputs: Inputs) -> Self | None:
        regressors = Regressors.measured(names_of(roles.start_on), inputs.start_covariates)
        return cls(base, regressors) if roles.start_on else None

    def refining(self, base: Chain, longest_sequence: int) -> Self:
        inner = self.base.refining(base, longest_sequence) if isinstance(self.base, Refined) else base
        return type(self)(inner, self.regressors)

    @classmethod
    def stored_in(cls, plain: dict[str, Any], base: Chain, roles: Roles) -> Self | None:
        if "start_on" not in plain:
            return None
        own = field(plain, "start_on", dict)
        regressors = Regressors.from_plain(own)
        if regressors.names != names_of(roles.start_on):
            raise InputError("roles does not list the covariates that the start has slopes for.")
        shape = base.n_states, len(regressors.names)
        return cls(base, regressors, finite_array("slopes", field(own, "slopes"), shape, MAX_SLOPE))

    def to_plain(self) -> dict[str, Any]:
        return self.base.to_plain() | {"start_on": self.regressors.to_plain() | {"slopes": self.slopes.tolist()}}

    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        inner, emissions = self.base.relabelled(order)
        return StartCovariates(inner, self.regressors, self.slopes[order]), emissions

    def with_rows(self, rows: Floats) -> Self:
        return type(self)(self.base.with_rows(rows), self.regressors, self.slopes)

    def for_new_sequences(self) -> Self:
        return type(self)(self.base.for_new_sequences(), self.regressors, self.slopes)

    @property
    def n_parameters(self) -> int:
        return self.base.n_parameters + self.slopes[self._fitted].size

    @property
    def _reference(self) -> int:
        """The first state that may start, whose logit is 0."""
        return int(self.allowed[-1].argmax())

    @property
    def _fitted(self) -> np.ndarray:
        """Which states have a logit of their own."""
        return self.allowed[-1] & (np.arange(self.n_states) != self._reference)

    @property
    def _coefficients(self) -> Floats:
        """(S, 1 + covariates): each state's intercept and slopes, against the reference."""
        own = np.column_stack([log_shares(self.rows[-1]), self.slopes])
        return own - own[self._reference]

    def _inner_and_slopes(self, inner: Chain, fitted: Floats) -> tuple[Chain, Floats]:
        """The inner chain with the start that the ``fitted`` coefficients give, and their slopes."""
        coefficients = np.zeros((self.n_states, 1 + self.slopes.shape[1]))
        coefficients[self._fitted] = fitted.reshape(-1, coefficients.shape[1])
        start = softmax(np.where(self.allowed[-1], coefficients[:, 0], -np.inf))
        return inner.with_rows(np.vstack([inner.rows[:-1], start])), coefficients[:, 1:]

    # The E-step

    def features(self, inputs: Inputs) -> Floats:
        inner = self.base.features(inputs)
        return np.hstack([inner, np.nan_to_num(self.regressors.standardised(inputs.start_covariates))])

    def tables(self, features: Floats) -> Floats:
        return self.base.tables(features[:, : self.base.n_features])

    def starts(self, features: Floats) -> Floats:
        logits = log_shares(self.rows[-1]) + features[:, self.base.n_features :] @ self.slopes.T
        return softmax(logits) * self.allowed[-1]

    @property
    def n_statistics(self) -> int:
        size = self.n_states + self.slopes.size
        return self.base.n_statistics + size + size**2

    def statistics(self, features: Floats, tables: Floats, steps: Floats) -> Floats:
        inner = self.base.statistics(features[:, : self.base.n_features], tables, steps)
        return np.pad(inner, ((0, 0), (0, self.n_statistics - inner.shape[1])))

    def start_statistics(self, features: Floats, posteriors: Floats) -> Floats:
        shares = self.starts(features)
        design = np.column_stack([np.ones(len(features)), features[:, self.base.n_features :]])
        gradient = (posteriors - shares).T @ design
        moments = (shares[:, :, None] * design[:, None]).reshape(len(design), -1)
        by_state = (moments.T @ design).reshape(self.n_states, design.shape[1], 1, -1)
        block_diagonal = by_state * np.eye(self.n_states)[:, None, :, None]
        information = block_diagonal.reshape(moments.shape[1], -1) - moments.T @ moments
        return np.concatenate([np.zeros(self.base.n_statistics), gradient.ravel(), information.ravel()])

    # The M-step, standard errors, and what it reports

    def _inner_counts(self, counts: Floats) -> Floats:
        return counts[:, : self.base.n_statistics].copy()

    def _derivatives(self, counts: Floats, smoothing: float) -> tuple[Floats, Floats]:
        """The gradient and the information of the fitted coefficients, with their prior."""
        points = self._coefficients
        own = counts[-1, self.base.n_statistics :]
        fitted = self._fitted.repeat(points.shape[1])
        ridge = RIDGE + smoothing
        information = own[points.size :].reshape(points.size, -1) + ridge * np.eye(points.size)
        return (own[: points.size] - ridge * points.ravel())[fitted], information[np.ix_(fitted, fitted)]

    def update(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation) -> float:
        points = self._coefficients[self._fitted].reshape(1, -1)
        gradient, information = self._derivatives(counts, regularisation.smoothing)
        limits = np.full(points.shape, LINKS["logit"].limit)
        reach = np.full(points.size, 2.0)
        ascend(points, gradient[None], information[None], -limits, limits, reach, regularisation.stride)
        inner = self.base.copy()
        log_prior = inner.update(self._inner_counts(counts), pseudo_counts, regularisation)
        self._wrap(*self._inner_and_slopes(inner, points))
        return log_prior - (RIDGE + regularisation.smoothing) * float((points**2).sum()) / 2

    def pseudo_counts(self, smoothing: float) -> Floats:
        return np.vstack([self.base.pseudo_counts(smoothing)[:-1], np.zeros(self.n_states)])

    def log_shrinkage(self, counts: Floats) -> float:
        return self.base.log_shrinkage(self._inner_counts(counts))

    def free(self) -> Floats:
        """The inner chain's values, with the start's coefficients in place of its own start."""
        return np.append(self.base.free()[: -self.n_states], self._coefficients[self._fitted])

    def with_free(self, values: Floats) -> Self:
        inner = self.base.free()
        inner[: -self.n_states], own = np.split(values, [len(inner) - self.n_states])
        started, slopes = self._inner_and_slopes(self.base.with_free(inner), own)
        return type(self)(started, self.regressors, slopes)

    def gradient(self, counts: Floats, smoothing: float) -> Floats:
        inner = self.base.gradient(self._inner_counts(counts), smoothing)[: -self.n_states]
        return np.append(inner, self._derivatives(counts, smoothing)[0])

    def quantities(self, states: Sequence[Any]) -> list[Quantity]:
        slopes = np.where(self._fitted[:, None], self._coefficients[:, 1:] / self.regressors.spreads, np.nan)
        own = [Quantity("slope", slopes[:, c], part="start", term=name) for c, name in enumerate(self.regressors.names)]
        return [*self.base.quantities(states), *own]

    def notes(self, counts: Floats, smoothing: float, states: Sequence[Any]) -> list[str]:
        return self.base.notes(self._inner_counts(counts), smoothing, states)
