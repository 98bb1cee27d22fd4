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

# Bounds on the logarithm of a rate per usual step, which keep it finite. Both are conventions.
MIN_LOG_RATE = -30.0
MAX_LOG_RATE = 8.0
NEVER_ENTERED = "No row enters state {state!r}, of exact_entry. Name its rows (known_states), or give an initial model."


class Rates:
    """The transitions of a model in continuous time. Give it to `Model` in place of a matrix of probabilities.

    Args:
        matrix: A square array, in which ``matrix[i, j]`` is the rate from state i to state j per unit of time.
            The diagonal is ignored, and a rate of 0 forbids that jump.
    """

    def __init__(self, matrix: Any) -> None:
        self.matrix = finite_array("The rates", matrix, (None, len(matrix))) * (1 - np.eye(len(matrix)))
        if (self.matrix < 0).any():
            raise InputError("Rates between different states cannot be negative.")


class Continuous(Refined):
    """A chain whose steps follow from rates and the time between rows. Its ``rows`` are those of the usual step."""

    title = "continuous time"
    settles = False

    def __init__(
        self, base: Chain, coefficients: Floats, regressors: Regressors, step: float, exact: Sequence[int]
    ) -> None:
        """``coefficients`` (S, S, 1 + covariates) give the logarithms of the rates per ``step``.

        ``exact`` lists the states that are seen at the very time that they are entered, as death is.
        """
        super().__init__(base)
        self.coefficients = coefficients
        self.regressors = regressors
        self.step = step
        self.exact = list(exact)
        self._moving = self.allowed[:-1] & ~np.eye(self.n_states, dtype=bool)  # the jumps that have a rate
        self.n_features = 2 + len(regressors.names)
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
        coefficients = np.zeros((*base.rows[:-1].shape, 1 + len(self.regressors.names)))
        leaving = 1 - base.rows.diagonal()
        # From a probability of leaving within a step to the rate that gives it
        factors = -np.log1p(-np.clip(leaving, 1e-9, 0.9)) / np.maximum(leaving, 1e-9)
        coefficients[:, :, 0] = np.log(np.maximum(base.rows[:-1] * factors[:, None], 1e-6))
        allowed = base.allowed.copy()
        # Exact entries are absorbing, or the chain could earn the density of an entry at every row, without bound.
        allowed[-1, self.exact] = False
        allowed[self.exact] = np.eye(base.n_states, dtype=bool)[self.exact]
        base = Dense(normalised(base.rows, allowed), allowed, base.left_right)
        return type(self)(base, coefficients, self.regressors, self.step, self.exact)

    @classmethod
    def by_hand(cls, start: Any, rates: Rates) -> Self:
        matrix = rates.matrix
        steps = normalised(matrix + 1e-9, (matrix > 0) | np.eye(len(matrix), dtype=bool))
        rows = np.vstack([steps, distributions("start", start, (len(matrix),))])
        return cls(Dense(rows, rows > 0), log_shares(matrix)[:, :, None], Regressors(), step=1.0, exact=())

    @classmethod
    def stored_in(cls, plain: dict[str, Any], base: Chain, roles: Roles) -> Self | None:
        if "rates" not in plain:
            return None
        own = field(plain, "rates", dict)
        count = base.n_states
        regressors = Regressors.from_plain(field(own, "covariates", dict))
        if not roles.timed or regressors.names != names_of(roles.transitions_on) or not isinstance(base, Dense):
            raise InputError("roles does not list the time and the covariates that the rates depend on.")
        listed = field(own, "exact_entry", list)
        shape = (count, count, 1 + len(regressors.names))
        coefficients = finite_array("coefficients", field(own, "coefficients"), shape, MAX_SLOPE)
        exact = [whole_number("exact_entry", state, 0, count - 1) for state in listed]
        return cls(base, coefficients, regressors, roles.step, exact)

    def _started_base(self) -> Chain:
        """The base chain, with the start that was fitted here."""
        return self.base.with_rows(np.vstack([self.base.rows[:-1], self.rows[-1]]))

    def to_plain(self) -> dict[str, Any]:
        own = {"coefficients": self.coefficients.tolist(), "covariates": self.regressors.to_plain()}
        return self._started_base().to_plain() | {"rates": own | {"exact_entry": self.exact}}

    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        base, emissions = self._started_base().relabelled(order)
        exact = np.argsort(order)[self.exact].tolist()
        return Continuous(base, self.coefficients[np.ix_(order, order)], self.regressors, self.step, exact), emissions

    def timed_as(self, step: float, exact: Sequence[int]) -> Self:
        """The same rates, for data with another usual step."""
        for state in exact:
            whole_number("A state of exact_entry", state, 0, self.n_states - 1)
        shift = np.zeros(self.coefficients.shape[2])
        shift[0] = np.log(step / self.step)
        return type(self)(self._started_base(), self.coefficients + shift, self.regressors, step, exact)

    def with_rows(self, rows: Floats) -> Self:
        """A copy with the start of these rows. The other rows follow from the rates."""
        return super().with_rows(np.vstack([self.rows[:-1], rows[-1]]))

    @property
    def n_parameters(self) -> int:
        return self.coefficients[self._moving].size + int(self.allowed[-1].sum()) - 1

    @property
    def rates(self) -> Floats:
        """(S, S): the rates per unit of time, with the covariates at their means. Each row sums to 0."""
        return np.asarray(self.rates_at(np.zeros((1, self.n_features)))[0])

    def rates_at(self, features: Floats) -> Floats:
        """(rows, S, S): the rates per unit of time in rows with these features."""
        return self._generators(features).transpose(2, 0, 1) / self.step

    def after(self, time: float) -> Floats:
        """(S, S): the probability of each state after this much time, from each state."""
        return exponentials(self.rates[:, :, None] * time)[:, :, 0]

    def _tabulate(self) -> None:
        """Bring ``rows`` and ``table`` into line with the rates."""
        self.rows[:-1] = self.after(self.step)
        self.table[:] = self.rows

    # The E-step

    def features(self, inputs: Inputs) -> Floats:
        """The time in usual steps, what the row says of an entry, and the covariates."""
        entries = np.where(np.isin(inputs.known_state, self.exact), ENTRY, np.nan_to_num(inputs.watched))
        covariates = np.nan_to_num(self.regressors.standardised(inputs.transition_covariates))
        return np.column_stack([np.nan_to_num(inputs.elapsed / self.step, nan=1), entries, covariates])

    def _generators(self, features: Floats) -> Floats:
        """(S, S, rows): each row's matrix of rates per usual step, with a diagonal that makes the sums 0."""
        logs = self.coefficients[:, :, :1]
        if self.regressors.names:
            logs = logs + self.coefficients[:, :, 1:] @ features[:, 2:].T
        rates = np.exp(np.minimum(logs, MAX_LOG_RATE)) * self._moving[:, :, None]
        return rates - np.eye(self.n_states)[:, :, None] * rates.sum(axis=1, keepdims=True)

    def tables(self, features: Floats) -> Floats:
        """(rows, S, S): the step into each row.

        An exact entry has a density in place of a probability: that of being elsewhere just before, and jumping.
        """
        generators = self._generators(features)
        tables = exponentials(generators * features[:, 0])
        for state, others in self._entries():
            jumping = (tables[:, others] * generators[others, state]).sum(axis=1) / self.step
            density = jumping * (features[:, 1] == ENTRY)
            tables[others, state] = np.where(features[:, 1] == UNWATCHED, tables[:, state], density)[others]
        return tables.transpose(2, 0, 1)

    def _entries(self) -> list[tuple[int, np.ndarray]]:
        """Each state of exact entry, with a mask of the states that it can be entered from."""
        return [(state, ~np.isin(np.arange(self.n_states), self.exact)) for state in self.exact]

    @property
    def n_statistics(self) -> int:
        width = self.coefficients.shape[2]
        return self.n_states * (1 + width + width**2)

    def statistics(self, features: Floats, tables: Floats, steps: Floats) -> Floats:
        """By state: the expected steps, and then each rate's gradient and information."""
        generators = self._generators(features)
        spans = features[:, 0]
        weights = (steps / np.maximum(tables, 1e-300)).transpose(1, 2, 0).copy()
        last_jumps = np.zeros(steps.T.shape)
        for state, others in self._entries():
            entering = weights[:, state] * others[:, None] / self.step
            weights[others, state] = 0
            weights[:, others] += entering[:, None] * generators[others, state]
            last_jumps[others, state] = (entering[:, None] * tables.transpose(1, 2, 0)[:, others]).sum(axis=0)
        by_generator = pulled_back(generators * spans, weights) * spans
        rates = generators * self._moving[:, :, None]
        expected = rates * by_generator.diagonal().T[:, None]  # jumps, from the time spent in each state
        design = np.column_stack([np.ones(len(spans)), features[:, 2:]])
        gradient = (rates * (by_generator + last_jumps) - expected) @ design
        information = expected @ (design[:, :, None] * design[:, None]).reshape(len(spans), -1)
        return np.hstack([part.reshape(self.n_states, -1) for part in (steps.sum(axis=0), gradient, information)])

    # The M-step. The prior of each rate is `smoothing` jumps in as many usual steps.

    def _derivatives(self, counts: Floats, smoothing: float) -> tuple[Floats, Floats, float]:
        """The gradient and the information of each permitted rate's coefficients, and the log-prior."""
        count, _, width = self.coefficients.shape
        points = self.coefficients[self._moving]
        gradient = counts[:-1, count : count * (1 + width)].reshape(count, count, width)[self._moving]
        information = counts[:-1, count * (1 + width) :].reshape(count, count, width, width)[self._moving]
        rates = np.exp(points[:, 0])
        slopes = points[:, 1:]
        ridge = RIDGE + smoothing
        gradient += np.column_stack([smoothing * (1 - rates), -ridge * slopes])
        information += np.column_stack([smoothing * rates, np.full(slopes.shape, ridge)])[:, None] * np.eye(width)
        return gradient, information, float(smoothing * (points[:, 0] - rates).sum() - ridge * (slopes**2).sum() / 2)

    def update(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation) -> float:
        points = self.coefficients[self._moving]
        smoothing = regularisation.smoothing
        low = np.full(points.shape, MIN_LOG_RATE)
        high = np.full(points.shape, -MIN_LOG_RATE)
        exits = self._moving.sum(axis=1).repeat(self._moving.sum(axis=1))
        high[:, 0] = -np.log(exits * regularisation.min_stay) if regularisation.min_stay > 1 else MAX_LOG_RATE
        gradient, information, _ = self._derivatives(counts, smoothing)
        reach = np.ones(points.shape[1])
        ascend(points, gradient, information, low, high, reach, regularisation.stride)
        starts = counts[-1, : self.n_states] + pseudo_counts[-1]
        self._set(points, starts / starts.sum())
        return self._derivatives(counts, smoothing)[2] + float(pseudo_counts[-1] @ log_shares(self.rows[-1]))

    def _set(self, points: Floats, start: Floats) -> None:
        """Take these coefficients of the permitted rates, and this start."""
        self.coefficients = self.coefficients.copy()
        self.rows[-1] = start
        self.coefficients[self._moving] = points
        self._tabulate()

    # Standard errors, and what it reports

    def free(self) -> Floats:
        return np.append(self.coefficients[self._moving], log_shares(self.rows[-1]))

    def with_free(self, values: Floats) -> Self:
        chain = self.copy()
        points = values[: -self.n_states].reshape(-1, self.coefficients.shape[2])
        chain._set(points, softmax(values[-self.n_states :]) * self.allowed[-1])
        return chain

    def gradient(self, counts: Floats, smoothing: float) -> Floats:
        starts = counts[-1, : self.n_states] + self.pseudo_counts(smoothing)[-1]
        return np.append(self._derivatives(counts, smoothing)[0], softmax_gradient(starts, self.rows[-1]))

    def notes(self, counts: Floats, smoothing: float, states: Sequence[Any]) -> list[str]:
        return [Note(NEVER_ENTERED, state=states[state]) for state in self.exact if counts[:-1, state].sum() < 0.5]

    def quantities(self, states: Sequence[Any]) -> list[Quantity]:
        """The probabilities of the usual step, the rates and their slopes, the mean stays, and the start.

        All but the slopes hold where the covariates are at their means.
        """
        *found, start = super().quantities(states)
        rates = np.where(self._moving, self.rates, np.nan)
        leaving = -self.rates.diagonal()
        slopes = np.where(self._moving[:, :, None], self.coefficients[:, :, 1:] / self.regressors.spreads, np.nan)
        for s, state in enumerate(map(str, states)):
            found.append(Quantity("rate", rates[:, s], "log", "transition", state))
            for c, name in enumerate(self.regressors.names):
                found.append(Quantity("slope", slopes[:, s, c], "identity", "transition", state, name))
        return [*found, Quantity("mean", 1 / np.where(leaving > 0, leaving, np.nan), "log", "stay"), start]


def in_continuous_time(chain: Chain) -> Continuous:
    """The part of a chain that has rates, or an error if it has none."""
    if not isinstance(chain.stepping, Continuous):
        raise InputError("The model has no rates: it has one state, or each row is a step. See continuous_time.")
    return chain.stepping


def exact_states(spec: ModelSpec, roles: Roles) -> list[int]:
    """The place of each exact entry. It is a name among the known states, or else a number from 0."""
    levels = roles.known_states.levels if roles.known_states else None
    names = [str(level) for level in levels or ()]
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
