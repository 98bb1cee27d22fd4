"""A chain whose rows are multinomial logits, with staying as the reference.

The logit of a step from context i to state s, entering a row with the standardised covariates x, is

    log(rows[i, s] / rows[i, stay]) + slopes[i, s] @ x + bends[i] @ (z, z^2),  z = log(age / typical[i]).

The last term is there if stays are free. Then each state is a line of nodes that count its age, up to
``longest[i]``; from there on the stay is geometric.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.limits import MAX_AUTOMATON_STATES
from statewise.data.regressors import Regressors
from statewise.data.sequences import offsets_of
from statewise.kernels.newton import ascend
from statewise.parameters.links import LINKS, log_shares, softmax, softmax_gradient
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation
from statewise.transitions.chain import Chain, Context

RIDGE = 1e-4  # added to the smoothing, as the precision of slopes and bends: separation then has a finite fit
COUNTED_STAYS, FEWEST_AGES, MOST_AGES = 2.5, 6, 400  # ages are counted up to this many mean stays, within limits
SEPARATED_SLOPE, SEPARATED_ERROR = 3.0, 2.0


class Stays(NamedTuple):
    """By state."""

    longest: Integers
    typical: Floats
    bends: Floats  # (S, 2)

    @classmethod
    def geometric(cls, chain: Chain, longest_sequence: int) -> Stays:
        """The stays that the chain has, with room for them to change."""
        means = 1 / np.maximum(1 - chain.rows.diagonal(), 1 / longest_sequence)
        most = min(MOST_AGES, MAX_AUTOMATON_STATES // chain.n_states, max(longest_sequence, 2))
        longest = np.minimum(np.maximum(np.ceil(COUNTED_STAYS * means), FEWEST_AGES), most).astype(np.int64)
        can_vary = chain.allowed.diagonal() & (chain.allowed[:-1].sum(axis=1) > 1)
        return cls(np.where(can_vary, longest, 1), np.minimum(means, most), np.zeros((chain.n_states, 2)))


class Logit(Chain):
    logits = True

    def __init__(self, base: Chain, covariates: Regressors, slopes: Floats | None, stays: Stays | None) -> None:
        self.__dict__.update({name: getattr(base, name) for name in _OF_THE_BASE})
        self._base, self.covariates, self.stays = base, covariates, stays
        shape = (*self.allowed[:-1].shape, covariates.width)
        own = np.array([context[0] for context in base.contexts])
        # Where staying is forbidden, the first permitted state is the reference.
        self._references = np.where(self.allowed[np.arange(len(own)), own], own, self.allowed[:-1].argmax(axis=1))
        self._moving = self.allowed[:-1] & (np.arange(base.n_states) != self._references[:, None])
        slopes = np.zeros(shape) if slopes is None else slopes
        self.slopes = (slopes - slopes[np.arange(len(own)), self._references, None]) * self._moving[:, :, None]
        self.bends, self._ages = np.zeros((len(own), 2)), np.zeros((len(self.emits), 2))
        if stays is not None:
            self._count_ages(stays)
        self._lay_out()
        self.rows = base.rows.copy()
        self.table = self._table()

    def _count_ages(self, stays: Stays) -> None:
        firsts, states = offsets_of(stays.longest), np.arange(len(stays.longest))
        self.emits = self.node_states = states.repeat(stays.longest)
        nodes, self.owners = np.arange(firsts[-1]), np.append(self.emits, len(states))
        self.successors = np.tile(firsts[:-1], (len(nodes) + 1, 1))
        self.successors[nodes, self.emits] = np.minimum(nodes + 1, firsts[self.emits + 1] - 1)
        z = np.log((nodes - firsts[self.emits] + 1) / stays.typical[self.emits]) * (stays.longest > 1)[self.emits]
        self.bends, self._ages = stays.bends.copy(), np.column_stack([z, z**2])

    def _lay_out(self) -> None:
        """A row's coefficients are (S, 1 + c) intercepts and slopes, then two bends."""
        (rows, states, count), owners = self.slopes.shape, self.owners[:-1]
        size = states * (1 + count)
        # From a row's coefficients to those of each of its nodes.
        self._design = np.tile(np.eye(size, size + 2), (len(owners), 1, 1))
        self._design[:, :: 1 + count, size:] = self._moving[owners, :, None] * self._ages[:, None, :]
        bending = np.zeros(rows, bool) if self.stays is None else self.stays.longest > 1
        self._fitted = np.column_stack([self._moving.repeat(1 + count, axis=1), bending, bending])
        self._penalised = np.append(np.arange(size) % (1 + count) > 0, [True, True])
        self._first_nodes = np.searchsorted(owners, np.arange(rows))
        later, earlier = np.tril_indices(states, -1)
        differences = np.eye(states)[later] - np.eye(states)[earlier]
        self._pairs, self._couplings = (later, earlier), differences[:, :, None] * differences[:, None, :]
        self._triangle = np.zeros((1 + count, 1 + count), np.int64)
        self._triangle[np.tril_indices(1 + count)] = np.arange((1 + count) * (2 + count) // 2)
        self._triangle = np.maximum(self._triangle, self._triangle.T)

    def _table(self) -> Floats:
        owners = self.owners[:-1]
        if self.stays is None:
            return self.rows[self.owners]
        bent = log_shares(self.rows)[owners] + (self._ages * self.bends[owners]).sum(1)[:, None] * self._moving[owners]
        return np.vstack([softmax(bent) * self.allowed[owners], self.rows[-1]])

    @property
    def contexts(self) -> list[Context]:
        return self._base.contexts

    @property
    def n_parameters(self) -> int:
        return super().n_parameters + int((self._fitted & self._penalised).sum())

    @property
    def n_statistics(self) -> int:
        """See `kernels.varying`."""
        states, count = self.slopes.shape[1:]
        return states * (2 + count) + len(self._couplings) * (self._triangle.max() + 1) if count else states

    def with_rows(self, rows: Floats) -> Self:
        other = self.changed(rows=rows, slopes=self.slopes.copy(), bends=self.bends.copy())
        other.table = other._table()
        return other

    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        base, emissions = self._base.with_rows(self.rows).relabelled(order)
        stays = self.stays and Stays(self.stays.longest[order], self.stays.typical[order], self.bends[order])
        return type(self)(base, self.covariates, self.slopes[self._sources(base, order)][:, order], stays), emissions

    def _sources(self, relabelled: Chain, order: Integers) -> list[int]:
        return [self.contexts.index(tuple(order[list(context)].tolist())) for context in relabelled.contexts]

    # The M-step

    def _coefficients(self) -> Floats:
        logs = log_shares(self.rows[:-1])
        intercepts = (logs - logs[np.arange(len(logs)), self._references, None]) * self._moving
        return np.hstack([np.dstack([intercepts, self.slopes]).reshape(len(logs), -1), self.bends])

    def _set(self, coefficients: Floats) -> None:
        by_state = coefficients[:, :-2].reshape(*self.slopes.shape[:2], -1)
        self.rows[:-1] = softmax(np.where(self.allowed[:-1], by_state[:, :, 0], -np.inf))
        self.slopes[:], self.bends[:] = by_state[:, :, 1:], coefficients[:, -2:]
        self.table[:] = self._table()

    def _precisions(self, smoothing: float) -> Floats:
        """Of each coefficient's Gaussian prior."""
        return np.broadcast_to((RIDGE + smoothing) * self._penalised, self._fitted.shape)

    def _penalty(self, points: Floats, smoothing: float) -> float:
        return float((self._precisions(smoothing) * points**2).sum()) / 2

    def _derivatives(self, counts: Floats, pseudo_counts: Floats, smoothing: float) -> tuple[Floats, Floats]:
        """The gradient (C, q) and the information (C, q, q) of each row's coefficients, with the priors."""
        (_, states, count), nodes = self.slopes.shape, len(self.emits)
        if count:
            gradients, weights = counts[:-1, states : states * (2 + count)], counts[:-1, states * (2 + count) :]
        else:
            gradients, weights = softmax_gradient(counts[:-1], self.table[:-1]), self._weights(counts, self.table)
        weights = weights.reshape(nodes, len(self._couplings), -1)[:, :, self._triangle]
        informations = np.tensordot(weights, self._couplings, (1, 0)).transpose(0, 3, 1, 4, 2)
        informations = self._design.mT @ informations.reshape(nodes, *[gradients.shape[1]] * 2) @ self._design
        gradient = np.add.reduceat((gradients[:, None, :] @ self._design)[:, 0], self._first_nodes)
        information, intercepts = np.add.reduceat(informations, self._first_nodes), slice(0, -2, 1 + count)
        gradient[:, intercepts] += softmax_gradient(pseudo_counts[:-1], self.rows[:-1])
        prior_weights = self._weights(pseudo_counts, self.rows)
        information[:, intercepts, intercepts] += np.einsum("cp,pab->cab", prior_weights, self._couplings)
        precisions = self._precisions(smoothing)
        gradient -= precisions * self._coefficients()
        return gradient * self._fitted, information + precisions[:, :, None] * np.eye(precisions.shape[1])

    def _weights(self, counts: Floats, shares: Floats) -> Floats:
        return counts[:-1].sum(axis=1, keepdims=True) * shares[:-1, self._pairs[0]] * shares[:-1, self._pairs[1]]

    def update(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation) -> float:
        smoothing, points = regularisation.smoothing, self._coefficients()
        high = np.where(self._penalised, np.inf, LINKS["logit"].limit) * np.ones(points.shape)
        low = np.where(self._fitted, -high, 0.0)
        if regularisation.min_stay > 1:
            exits = np.maximum(self._moving.sum(axis=1, keepdims=True), 1)
            high[:, ~self._penalised] = -np.log(exits * (regularisation.min_stay - 1))
        # A steep slope may double in a step, or separation would take hundreds of them.
        reach, high = np.maximum(abs(points * self._penalised).max(axis=0), 2), np.where(self._fitted, high, 0.0)
        ascend(points, *self._derivatives(counts, pseudo_counts, smoothing), low, high, reach, regularisation.stride)
        starts = counts[-1, : self.n_states] + pseudo_counts[-1]
        self.rows[-1] = starts / starts.sum()
        self._set(points)
        return float((pseudo_counts * log_shares(self.rows)).sum()) - self._penalty(points, smoothing)

    def separated(self, counts: Floats, smoothing: float) -> list[str]:
        """The covariates with a steep slope that only the prior holds back."""
        information = self._derivatives(counts, self.pseudo_counts(smoothing), smoothing)[1]
        information *= self._fitted[:, :, None] & self._fitted[:, None, :]
        information += 1e-9 * np.eye(len(self._penalised))
        errors = np.sqrt(abs(np.diagonal(np.linalg.inv(information), axis1=1, axis2=2)))[:, :-2]
        loose = errors.reshape(*self.slopes.shape[:2], -1)[:, :, 1:] > SEPARATED_ERROR
        found = (loose & (abs(self.slopes) > SEPARATED_SLOPE)).any(axis=(0, 1))[: len(self.covariates.names)]
        return [name for name, is_separated in zip(self.covariates.names, found, strict=True) if is_separated]

    # Standard errors

    def free(self) -> Floats:
        return np.append(self._coefficients()[self._fitted], log_shares(self.rows[-1]))

    def with_free(self, values: Floats) -> Self:
        chain, coefficients = self.copy(), np.zeros(self._fitted.shape)
        coefficients[self._fitted], chain.rows[-1] = values[: -self.n_states], softmax(values[-self.n_states :])
        chain._set(coefficients)
        return chain.from_long_run() if self.stationary else chain

    def gradient(self, counts: Floats, smoothing: float) -> Floats:
        pseudo_counts = self.pseudo_counts(smoothing)
        starts = softmax_gradient(counts[-1, : self.n_states] + pseudo_counts[-1], self.rows[-1])
        counts = self._with_start_counts(counts) if self.stationary else counts
        own = self._derivatives(counts, pseudo_counts, smoothing)[0][self._fitted]
        return np.append(own, starts * (not self.stationary))

    def quantities(self, states: Sequence[Any]) -> list[Quantity]:
        """Probabilities hold where the covariates are at their means. NaN marks what a row does not have."""
        *steps, start = super().quantities(states)
        if self.stays is not None:
            steps = [step._replace(values=shares) for step, shares in zip(steps, self.one_step().T, strict=True)]
            steps += self._stay_quantities()
        if self.covariates.names:
            intercepts = self._coefficients()[:, : -2 : 1 + self.slopes.shape[2]]
            effects = np.dstack(
                self.covariates.in_own_units(intercepts, self.slopes[:, :, : len(self.covariates.names)])
            )
            effects[~self._moving] = np.nan
            titles = ["intercept", *(f"on {name}" for name in self.covariates.names)]
            steps += [
                Quantity(f"transition to {state} {title}", effects[:, s, c])
                for s, state in enumerate(states)
                for c, title in enumerate(titles)
            ]
        return [*steps, start]

    def _stay_quantities(self) -> list[Quantity]:
        means, deviations = np.full((2, self.n_states), np.nan)
        for s in np.flatnonzero(self._moving.any(axis=1)):
            kept = self.table[:-1][self.emits == s, s]
            reached, ages = np.cumprod(np.append(1, kept[:-1])), np.arange(1, len(kept) + 1)
            tail = 1 - kept[-1] + 1e-100
            # Sums of P(stay >= age) and of (2 age - 1) P(stay >= age), whose last terms are geometric series.
            means[s] = reached[:-1].sum() + reached[-1] / tail
            last = reached[-1] * ((2 * ages[-1] - 1) / tail + 2 * kept[-1] / tail**2)
            deviations[s] = np.sqrt(max((2 * ages[:-1] - 1) @ reached[:-1] + last - means[s] ** 2, 1e-12))
        return [Quantity("stay mean", means, "log"), Quantity("stay sd", deviations, "log")]

    def to_plain(self) -> dict[str, Any]:
        plain = self._base.with_rows(self.rows).to_plain()
        if self.slopes.size:
            plain |= {"covariates": self.covariates.to_plain(), "slopes": self.slopes.tolist()}
        if self.stays is not None:
            plain["stays"] = {
                name: array.tolist() for name, array in self.stays._replace(bends=self.bends)._asdict().items()
            }
        return plain


_OF_THE_BASE = ("allowed", "owners", "successors", "node_states", "emits", "left_right", "context_emissions")
