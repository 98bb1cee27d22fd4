"""A chain whose rows are multinomial logits, with staying as the reference.

The logit of a step from context i to state s is log(rows[i, s] / rows[i, stay]), plus what two pieces add: `Covariates`
by row, and `Stays` by node. One Newton step per context fits them all together.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.basics.checks import field
from statewise.basics.notes import Note
from statewise.data.inputs import Inputs
from statewise.data.regressors import Regressors
from statewise.data.roles import Roles, names_of
from statewise.kernels.newton import ascend
from statewise.parameters.links import LINKS, log_shares, softmax, softmax_gradient
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation
from statewise.spec import ModelSpec
from statewise.transitions.chain import Chain
from statewise.transitions.covariates import Covariates
from statewise.transitions.refined import Refined
from statewise.transitions.stays import Stays

RIDGE = 1e-4  # added to the smoothing, as the precision of slopes and bends: separation then has a finite fit
SEPARATED_SLOPE, SEPARATED_ERROR = 3.0, 2.0
SEPARATED = (
    "The covariate {column!r} separates the step from state {source!r} to state {target!r} perfectly, so that slope "
    "has no finite maximum. A weak prior keeps it finite: trust its sign, not its size."
)


class Logit(Refined):
    title = "free stays or transitions that vary"

    def __init__(self, base: Chain, covariates: Covariates, stays: Stays | None) -> None:
        super().__init__(base)
        contexts, own = np.arange(len(base.contexts)), np.array([context[0] for context in base.contexts])
        # Where staying is forbidden, the first permitted state is the reference.
        self._references = contexts, np.where(self.allowed[contexts, own], own, self.allowed[:-1].argmax(axis=1))
        self._moving = self.allowed[:-1] & (np.arange(base.n_states) != self._references[1][:, None])
        slopes = (covariates.slopes - covariates.slopes[self._references][:, None]) * self._moving[:, :, None]
        self.covariates, self.stays, self.n_features = covariates._replace(slopes=slopes), stays, slopes.shape[2]
        self._ages, self.free_stays = np.zeros((len(self.emits), 2)), stays is not None
        if stays:
            self.node_states, self.successors, self._ages = stays.nodes()
            self.emits, self.owners = self.node_states, np.append(self.node_states, len(contexts))
        self._lay_out()
        self.table = self._table()

    @classmethod
    def template(cls, base: Chain, spec: ModelSpec, roles: Roles, inputs: Inputs) -> Self | None:
        if roles.timed or not (roles.transitions_on or spec.own_transitions or spec.stays == "free"):
            return None
        regressors = Regressors.measured(names_of(roles.transitions_on), inputs.transition_covariates)
        covariates = Covariates.without_effect(regressors, len(roles.sequences) * spec.own_transitions, (1, 1))
        return cls(base, covariates, Stays.geometric(base, 1) if spec.stays == "free" else None)

    def refining(self, base: Chain, longest_sequence: int) -> Self:
        own = self.covariates
        covariates = Covariates.without_effect(own.regressors, own.n_sequences, base.allowed[:-1].shape)
        return type(self)(base, covariates, self.stays and Stays.geometric(base, longest_sequence))

    @classmethod
    def stored_in(cls, plain: dict[str, Any], base: Chain, roles: Roles) -> Self | None:
        shape = base.allowed[:-1].shape
        stays = Stays.from_plain(field(plain, "stays", dict), base) if "stays" in plain else None
        if "slopes" in plain:
            return cls(base, Covariates.from_plain(plain, shape, roles), stays)
        return cls(base, Covariates.without_effect(Regressors(), 0, shape), stays) if stays else None

    def to_plain(self) -> dict[str, Any]:
        covariates = self.covariates.to_plain() if self.n_features else {}
        return super().to_plain() | covariates | (self.stays.to_plain() if self.stays else {})

    def _lay_out(self) -> None:
        """A row's coefficients are (S, 1 + features) intercepts and slopes, then two bends."""
        (rows, states), width, owners = self._moving.shape, 1 + self.n_features, self.owners[:-1]
        size = states * width
        # From a row's coefficients to those of each of its nodes.
        self._design = np.tile(np.eye(size, size + 2), (len(owners), 1, 1))
        self._design[:, ::width, size:] = self._moving[owners, :, None] * self._ages[:, None, :]
        bending = self.stays.longest > 1 if self.stays else np.zeros(rows, bool)
        self._fitted = np.column_stack([self._moving.repeat(width, axis=1), bending, bending])
        self._penalised = np.append(np.arange(size) % width > 0, [True, True])
        self._first_nodes = np.searchsorted(owners, np.arange(rows))
        later, earlier = np.tril_indices(states, -1)
        differences = np.eye(states)[later] - np.eye(states)[earlier]
        self._pairs, self._couplings = (later, earlier), differences[:, :, None] * differences[:, None, :]
        self._triangle = np.zeros((width, width), np.int64)
        self._triangle[np.tril_indices(width)] = np.arange(width * (width + 1) // 2)
        self._triangle = np.maximum(self._triangle, self._triangle.T)

    def _table(self) -> Floats:
        if not self.stays:
            return self.rows[self.owners]
        owners = self.owners[:-1]
        bent = (self._ages * self.stays.bends[owners]).sum(axis=1)[:, None] * self._moving[owners]
        return np.vstack([softmax(log_shares(self.rows)[owners] + bent) * self.allowed[owners], self.rows[-1]])

    @property
    def n_parameters(self) -> int:
        """A step's offsets count as one."""
        offsets = int(self._moving.sum()) * max(self.covariates.n_sequences - 1, 0)
        return super().n_parameters + int((self._fitted & self._penalised).sum()) - offsets

    def with_rows(self, rows: Floats) -> Self:
        other = self.changed(rows=rows)
        other.table = other._table()
        return other

    def for_new_sequences(self) -> Self:
        is_common = np.arange(self.n_features) < len(self.covariates.regressors.names)
        return self.changed(covariates=self.covariates._replace(slopes=self.covariates.slopes * is_common))

    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        base, emissions = self.base.with_rows(self.rows).relabelled(order)
        sources = [self.contexts.index(tuple(order[list(context)].tolist())) for context in base.contexts]
        return Logit(
            base, self.covariates.take(np.array(sources), order), self.stays and self.stays.take(order)
        ), emissions

    # The E-step. `kernels.varying` does the same in vector lanes, from the slopes.

    @property
    def arrays(self) -> tuple[Any, ...]:
        return *super().arrays[:-1], self.covariates.slopes

    def features(self, inputs: Inputs) -> Floats:
        return self.covariates.features(inputs)

    def tables(self, features: Floats) -> Floats:
        if not self.n_features:
            return super().tables(features)
        tilts = np.tensordot(features, self.covariates.slopes, (1, 2)).take(self.owners[:-1], axis=1)
        with np.errstate(divide="ignore"):
            return softmax(np.log(self.table[:-1]) + tilts)

    @property
    def n_statistics(self) -> int:
        of_slopes = self.n_states * (1 + self.n_features) + len(self._couplings) * (self._triangle.max() + 1)
        return self.n_states + of_slopes * bool(self.n_features)

    def statistics(self, features: Floats, tables: Floats, steps: Floats) -> Floats:
        parts = [super().statistics(features, tables, steps)]
        if self.n_features:
            z, expected = np.column_stack([np.ones(len(features)), features]), steps.sum(2, keepdims=True) * tables
            (later, earlier), (c, d) = self._pairs, np.tril_indices(z.shape[1])
            parts.append(np.tensordot(steps - expected, z, (0, 0)))
            parts.append(np.tensordot(expected[:, :, later] * tables[:, :, earlier], z[:, c] * z[:, d], (0, 0)))
        return np.hstack([part.reshape(len(self.emits), -1) for part in parts])

    # The M-step

    def _laid_out(self, intercepts: Floats, slopes: Floats, bends: Floats) -> Floats:
        return np.hstack([np.dstack([intercepts, slopes]).reshape(len(slopes), -1), bends])

    def _parts(self, laid_out: Floats) -> tuple[Floats, Floats, Floats]:
        by_state = laid_out[:, :-2].reshape(*self._moving.shape, -1)
        return by_state[:, :, 0], by_state[:, :, 1:], laid_out[:, -2:]

    def _coefficients(self) -> Floats:
        logs, bends = log_shares(self.rows[:-1]), self.stays.bends if self.stays else np.zeros((len(self._moving), 2))
        return self._laid_out((logs - logs[self._references][:, None]) * self._moving, self.covariates.slopes, bends)

    def _set(self, coefficients: Floats) -> None:
        intercepts, slopes, bends = self._parts(coefficients)
        self.rows[:-1] = softmax(np.where(self.allowed[:-1], intercepts, -np.inf))
        self.covariates = self.covariates._replace(slopes=slopes.copy())
        self.stays = self.stays and self.stays._replace(bends=bends)
        self.table[:] = self._table()

    def _derivatives(self, counts: Floats, pseudo_counts: Floats, smoothing: float) -> tuple[Floats, Floats]:
        """The gradient (C, q) and the information (C, q, q) of each row's coefficients, with the priors."""
        states, count, nodes = self.n_states, self.n_features, len(self.emits)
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
        precisions = np.tile((RIDGE + smoothing) * self._penalised, (len(gradient), 1))
        if self.covariates.n_sequences:
            self._parts(precisions)[1][:] = self.covariates.precisions(RIDGE + smoothing)
        gradient -= precisions * self._coefficients()
        return gradient * self._fitted, information + precisions[:, :, None] * np.eye(precisions.shape[1])

    def _weights(self, counts: Floats, shares: Floats) -> Floats:
        return counts[:-1].sum(axis=1, keepdims=True) * shares[:-1, self._pairs[0]] * shares[:-1, self._pairs[1]]

    def _slope_informations(self, counts: Floats) -> Floats:
        return self._parts(self._derivatives(counts, self.pseudo_counts(0.0), 0.0)[1].diagonal(axis1=1, axis2=2))[1]

    def log_shrinkage(self, counts: Floats) -> float:
        if not self.covariates.n_sequences:
            return 0.0
        return self.covariates.log_shrinkage(self._slope_informations(counts), self._moving)

    def update(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation) -> float:
        smoothing, stride, points = regularisation.smoothing, regularisation.stride, self._coefficients()
        informations = self._slope_informations(counts) if self.covariates.n_sequences else None
        high = np.where(self._penalised, np.inf, LINKS["logit"].limit) * np.ones(points.shape)
        low = np.where(self._fitted, -high, 0.0)
        if regularisation.min_stay > 1:
            exits = np.maximum(self._moving.sum(axis=1, keepdims=True), 1)
            high[:, ~self._penalised] = -np.log(exits * (regularisation.min_stay - 1))
        # A steep slope may double in a step, or separation would take hundreds of them.
        reach, high = np.maximum(abs(points * self._penalised).max(axis=0), 2), np.where(self._fitted, high, 0.0)
        ascend(points, *self._derivatives(counts, pseudo_counts, smoothing), low, high, reach, stride)
        starts = counts[-1, : self.n_states] + pseudo_counts[-1]
        self.rows[-1] = starts / starts.sum()
        self._set(points)
        if informations is not None:
            self.covariates = self.covariates.with_stepped_spreads(informations, stride)
        ridge = RIDGE + smoothing
        penalty = self.covariates.penalty(ridge) + ridge * float((points[:, -2:] ** 2).sum()) / 2
        return float((pseudo_counts * log_shares(self.rows)).sum()) - penalty

    # Standard errors, and what it reports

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
        counts = self.with_start_counts(counts) if self.stationary else counts
        own = self._derivatives(counts, pseudo_counts, smoothing)[0][self._fitted]
        return np.append(own, starts * (not self.stationary))

    def quantities(self, states: Sequence[Any]) -> list[Quantity]:
        """Probabilities hold where the covariates are at their means."""
        *steps, start = super().quantities(states)
        if self.stays:
            steps = [step._replace(values=shares) for step, shares in zip(steps, self.one_step().T, strict=True)]
            steps += self.stays.quantities(self, self._moving.any(axis=1))
        effects = self.covariates.effects(self._parts(self._coefficients())[0], self._moving, states)
        return [*steps, *effects, start, *self.covariates.spreads(self._moving, states)]

    def notes(self, counts: Floats, smoothing: float, states: Sequence[Any]) -> list[str]:
        """On covariates with a steep slope that only the prior holds back."""
        information = self._derivatives(counts, self.pseudo_counts(smoothing), smoothing)[1]
        information *= self._fitted[:, :, None] & self._fitted[:, None, :]
        information += 1e-9 * np.eye(len(self._penalised))
        errors = self._parts(np.sqrt(abs(np.linalg.inv(information).diagonal(axis1=1, axis2=2))))[1]
        separated = (errors > SEPARATED_ERROR) & (abs(self.covariates.slopes) > SEPARATED_SLOPE)
        notes: list[str] = []
        for c, name in enumerate(self.covariates.regressors.names):
            for context, target in np.argwhere(separated[:, :, c]):
                source = self.contexts[context][0]
                notes.append(Note(SEPARATED, column=name, source=states[source], target=states[target]))
        return sorted(set(notes))
