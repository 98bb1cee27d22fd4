"""A chain in continuous time: the step into a row is exp(rates x the time since the row before).

The logarithm of each permitted rate is linear in the covariates. EM fills in the unseen jumps and the time spent in
each state, which are derivatives of that exponential, and then takes a Newton step of their Poisson regression.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, distributions, finite_array
from statewise.basics.checks import field, whole_number
from statewise.basics.limits import MAX_SLOPE
from statewise.basics.notes import Note
from statewise.data.inputs import ENTRY, UNWATCHED, Inputs
from statewise.data.regressors import Regressors
from statewise.data.roles import Roles, names_of
from statewise.errors import InputError
from statewise.kernels.newton import ascend
from statewise.parameters.links import log_shares, softmax, softmax_gradient
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation
from statewise.spec import ModelSpec
from statewise.transitions.chain import Chain, normalised
from statewise.transitions.exponentials import exponentials, pulled_back
from statewise.transitions.logit import RIDGE
from statewise.transitions.matrix import Dense
from statewise.transitions.refined import Refined

SLOWEST, FASTEST = -30.0, 8.0  # the logarithm of a rate per usual step
NEVER_ENTERED = "No row enters state {state!r}, of exact_entry. Name its rows (known_states), or give an initial model."


class Rates:
    """For `Model`, in place of transitions: ``matrix[i, j]`` is the rate from state i to state j per unit of time.

    The diagonal is ignored, and zeros are structural.
    """

    def __init__(self, matrix: Any) -> None:
        self.matrix = finite_array("The rates", matrix, (None, len(matrix))) * (1 - np.eye(len(matrix)))
        if (self.matrix < 0).any():
            raise InputError("Rates between different states cannot be negative.")


class Continuous(Refined):
    title, settles = "continuous time", False

    def __init__(
        self, base: Chain, coefficients: Floats, regressors: Regressors, step: float, exact: Sequence[int]
    ) -> None:
        """``coefficients`` is (S, S, 1 + covariates), for rates per ``step``. ``exact`` lists exact entries."""
        super().__init__(base)
        self.coefficients, self.regressors, self.step, self.exact = coefficients, regressors, step, list(exact)
        self._moving, self.n_features = (
            self.allowed[:-1] & ~np.eye(self.n_states, dtype=bool),
            2 + len(regressors.names),
        )
        self._tabulate()

    @classmethod
    def template(cls, base: Chain, spec: ModelSpec, roles: Roles, inputs: Inputs) -> Self | None:
        if not roles.timed:
            return None
        regressors = Regressors.measured(names_of(roles.transitions_on), inputs.transition_covariates)
        return cls(base, np.zeros((1, 1, 1 + len(regressors.names))), regressors, roles.step, exact_states(spec, roles))

    def refining(self, base: Chain, longest_sequence: int) -> Self:
        for state in self.exact:
            whole_number("A state of exact_entry", state, 0, base.n_states - 1)
        coefficients, leaving = (
            np.zeros((*base.rows[:-1].shape, 1 + len(self.regressors.names))),
            1 - base.rows.diagonal(),
        )
        factors = -np.log1p(-np.clip(leaving, 1e-9, 0.9)) / np.maximum(leaving, 1e-9)
        coefficients[:, :, 0] = np.log(np.maximum(base.rows[:-1] * factors[:, None], 1e-6))
        allowed = base.allowed.copy()
        # They are absorbing. Otherwise the chain could earn the density of an entry at every row, without bound.
        allowed[-1, self.exact], allowed[self.exact] = False, np.eye(base.n_states, dtype=bool)[self.exact]
        base = Dense(normalised(base.rows, allowed), allowed, base.left_right)
        return type(self)(base, coefficients, self.regressors, self.step, self.exact)

    @classmethod
    def by_hand(cls, start: Any, rates: Rates) -> Self:
        matrix = rates.matrix
        rows = np.vstack(
            [
                normalised(matrix + 1e-9, (matrix > 0) | np.eye(len(matrix), dtype=bool)),
                distributions("start", start, (len(matrix),)),
            ]
        )
        return cls(Dense(rows, rows > 0), log_shares(matrix)[:, :, None], Regressors(), 1.0, ())

    @classmethod
    def stored_in(cls, plain: dict[str, Any], base: Chain, roles: Roles) -> Self | None:
        if "rates" not in plain:
            return None
        own, count = field(plain, "rates", dict), base.n_states
        regressors = Regressors.from_plain(field(own, "covariates", dict))
        if not roles.timed or regressors.names != names_of(roles.transitions_on) or not isinstance(base, Dense):
            raise InputError("roles does not list the time and the covariates that the rates depend on.")
        shape, exact = (count, count, 1 + len(regressors.names)), field(own, "exact_entry", list)
        coefficients = finite_array("coefficients", field(own, "coefficients"), shape, MAX_SLOPE)
        return cls(
            base, coefficients, regressors, roles.step, [whole_number("exact_entry", s, 0, count - 1) for s in exact]
        )

    def _started_base(self) -> Chain:
        return self.base.with_rows(np.vstack([self.base.rows[:-1], self.rows[-1]]))

    def to_plain(self) -> dict[str, Any]:
        own = {"coefficients": self.coefficients.tolist(), "covariates": self.regressors.to_plain()}
        return self._started_base().to_plain() | {"rates": own | {"exact_entry": self.exact}}

    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        (base, emissions), exact = self._started_base().relabelled(order), np.argsort(order)[self.exact].tolist()
        return Continuous(base, self.coefficients[np.ix_(order, order)], self.regressors, self.step, exact), emissions

    def timed_as(self, step: float, exact: Sequence[int]) -> Self:
        """The same rates, for data with another usual step."""
        for state in exact:
            whole_number("A state of exact_entry", state, 0, self.n_states - 1)
        shift = np.log(step / self.step) * (np.arange(self.coefficients.shape[2]) == 0)
        return type(self)(self._started_base(), self.coefficients + shift, self.regressors, step, exact)

    def with_rows(self, rows: Floats) -> Self:
        """Only the start can be set."""
        return super().with_rows(np.vstack([self.rows[:-1], rows[-1]]))

    @property
    def n_parameters(self) -> int:
        return self.coefficients[self._moving].size + int(self.allowed[-1].sum()) - 1

    @property
    def rates(self) -> Floats:
        """Per unit of time, with the covariates at their means. Each row sums to 0."""
        return self._generators(np.zeros((1, self.n_features)))[:, :, 0] / self.step

    def after(self, time: float) -> Floats:
        return exponentials(self.rates[:, :, None] * time)[:, :, 0]

    def _tabulate(self) -> None:
        self.rows[:-1] = self.after(self.step)
        self.table[:] = self.rows

    # The E-step

    def features(self, inputs: Inputs) -> Floats:
        """The time in usual steps, what the row says of an entry, and the covariates."""
        entries = np.where(np.isin(inputs.known_state, self.exact), ENTRY, np.nan_to_num(inputs.watched))
        covariates = np.nan_to_num(self.regressors.standardised(inputs.transition_covariates))
        return np.column_stack([np.nan_to_num(inputs.elapsed / self.step, nan=1), entries, covariates])

    def _generators(self, features: Floats) -> Floats:
        """(S, S, rows), per usual step."""
        logs = self.coefficients[:, :, :1] + (
            self.coefficients[:, :, 1:] @ features[:, 2:].T if self.regressors.names else 0
        )
        rates = np.exp(np.minimum(logs, FASTEST)) * self._moving[:, :, None]
        return rates - np.eye(self.n_states)[:, :, None] * rates.sum(axis=1, keepdims=True)

    def tables(self, features: Floats) -> Floats:
        """The entry into a state that is seen to begin has a density: of being elsewhere just before, and jumping."""
        generators = self._generators(features)
        tables = exponentials(generators * features[:, 0])
        for state, others in self._entries():
            density = (
                (tables[:, others] * generators[others, state]).sum(axis=1) / self.step * (features[:, 1] == ENTRY)
            )
            tables[others, state] = np.where(features[:, 1] == UNWATCHED, tables[:, state], density)[others]
        return tables.transpose(2, 0, 1)

    def _entries(self) -> list[tuple[int, np.ndarray]]:
        return [(state, ~np.isin(np.arange(self.n_states), self.exact)) for state in self.exact]

    @property
    def n_statistics(self) -> int:
        width = self.coefficients.shape[2]
        return self.n_states * (1 + width + width**2)

    def statistics(self, features: Floats, tables: Floats, steps: Floats) -> Floats:
        """The steps, and then each rate's gradient and information."""
        generators, spans = self._generators(features), features[:, 0]
        weights, last_jumps = (steps / np.maximum(tables, 1e-300)).transpose(1, 2, 0).copy(), np.zeros(steps.T.shape)
        for state, others in self._entries():
            entering, weights[others, state] = weights[:, state] * others[:, None] / self.step, 0
            weights[:, others] += entering[:, None] * generators[others, state]
            last_jumps[others, state] = (entering[:, None] * tables.transpose(1, 2, 0)[:, others]).sum(axis=0)
        slopes, rates = pulled_back(generators * spans, weights) * spans, generators * self._moving[:, :, None]
        expected = rates * slopes.diagonal().T[:, None]  # from the time spent in each state
        design = np.column_stack([np.ones(len(spans)), features[:, 2:]])
        gradient = (rates * (slopes + last_jumps) - expected) @ design
        information = expected @ (design[:, :, None] * design[:, None]).reshape(len(spans), -1)
        return np.hstack([part.reshape(self.n_states, -1) for part in (steps.sum(axis=0), gradient, information)])

    # The M-step. The prior of each rate is `smoothing` jumps in as many usual steps.

    def _derivatives(self, counts: Floats, smoothing: float) -> tuple[Floats, Floats, float]:
        """For the permitted rates. The last is the log-prior."""
        (count, _, width), points = self.coefficients.shape, self.coefficients[self._moving]
        gradient = counts[:-1, count : count * (1 + width)].reshape(count, count, width)[self._moving]
        information = counts[:-1, count * (1 + width) :].reshape(count, count, width, width)[self._moving]
        rates, slopes, ridge = np.exp(points[:, 0]), points[:, 1:], RIDGE + smoothing
        gradient += np.column_stack([smoothing * (1 - rates), -ridge * slopes])
        information += np.column_stack([smoothing * rates, np.full(slopes.shape, ridge)])[:, None] * np.eye(width)
        return gradient, information, float(smoothing * (points[:, 0] - rates).sum() - ridge * (slopes**2).sum() / 2)

    def update(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation) -> float:
        points, smoothing = self.coefficients[self._moving], regularisation.smoothing
        low, high = np.full(points.shape, SLOWEST), np.full(points.shape, -SLOWEST)
        exits = self._moving.sum(axis=1).repeat(self._moving.sum(axis=1))
        high[:, 0] = -np.log(exits * regularisation.min_stay) if regularisation.min_stay > 1 else FASTEST
        ascend(
            points,
            *self._derivatives(counts, smoothing)[:2],
            low,
            high,
            np.ones(points.shape[1]),
            regularisation.stride,
        )
        starts = counts[-1, : self.n_states] + pseudo_counts[-1]
        self._set(points, starts / starts.sum())
        return self._derivatives(counts, smoothing)[2] + float(pseudo_counts[-1] @ log_shares(self.rows[-1]))

    def _set(self, points: Floats, start: Floats) -> None:
        self.coefficients, self.rows[-1] = self.coefficients.copy(), start
        self.coefficients[self._moving] = points
        self._tabulate()

    # Standard errors, and what it reports

    def free(self) -> Floats:
        return np.append(self.coefficients[self._moving], log_shares(self.rows[-1]))

    def with_free(self, values: Floats) -> Self:
        chain, points = self.copy(), values[: -self.n_states].reshape(-1, self.coefficients.shape[2])
        chain._set(points, softmax(values[-self.n_states :]) * self.allowed[-1])
        return chain

    def gradient(self, counts: Floats, smoothing: float) -> Floats:
        starts = counts[-1, : self.n_states] + self.pseudo_counts(smoothing)[-1]
        return np.append(self._derivatives(counts, smoothing)[0], softmax_gradient(starts, self.rows[-1]))

    def notes(self, counts: Floats, smoothing: float, states: Sequence[Any]) -> list[str]:
        return [Note(NEVER_ENTERED, state=states[state]) for state in self.exact if counts[:-1, state].sum() < 0.5]

    def quantities(self, states: Sequence[Any]) -> list[Quantity]:
        """Probabilities are for the usual step. All but the slopes hold where the covariates are at their means."""
        *found, start = super().quantities(states)
        rates, leaving = np.where(self._moving, self.rates, np.nan), -self.rates.diagonal()
        slopes = np.where(self._moving[:, :, None], self.coefficients[:, :, 1:] / self.regressors.spreads, np.nan)
        for s, state in enumerate(map(str, states)):
            found.append(Quantity("rate", rates[:, s], "log", "transition", state))
            names = enumerate(self.regressors.names)
            found += [Quantity("slope", slopes[:, s, c], "identity", "transition", state, name) for c, name in names]
        return [*found, Quantity("mean", 1 / np.where(leaving > 0, leaving, np.nan), "log", "stay"), start]


def in_continuous_time(chain: Chain) -> Continuous:
    if not isinstance(chain.stepping, Continuous):
        raise InputError("The model has no rates: it has one state, or each row is a step. See continuous_time.")
    return chain.stepping


def exact_states(spec: ModelSpec, roles: Roles) -> list[int]:
    """The place of each exact entry. It is a name among the known states, or else a number from 0."""
    names = [str(name) for name in (roles.known_states and roles.known_states.levels) or ()]
    places = []
    for state in map(str, spec.exact_entry):
        if state in names:
            places.append(names.index(state))
        elif state.isdecimal():
            places.append(int(state))
        else:
            raise InputError(
                f"exact_entry names {state!r}, which is no known state. Give its number, counted from 0, "
                "or take the symbols as the states (--emission observed)."
            )
    return places
