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
# By convention, a standardised slope counts as separating if it and its standard error are above these.
SEPARATED_SLOPE = 3.0
SEPARATED_ERROR = 2.0
SEPARATED = (
    "The covariate {column!r} separates the transition from state {source!r} to state {target!r} perfectly, so its "
    "slope has no finite maximum. A weak prior keeps it finite: trust its sign, not its size."
)


class Logit(Refined):
    """A chain with covariates, offsets per sequence or free stays, in any combination."""

    title = "free stays or transitions that vary"

    def __init__(self, base: Chain, covariates: Covariates, stays: Stays | None) -> None:
        super().__init__(base)
        contexts = np.arange(len(base.contexts))
        current = np.array([context[0] for context in base.contexts])
        # Where staying is forbidden, the first permitted state is the reference.
        references = np.where(self.allowed[contexts, current], current, self.allowed[:-1].argmax(axis=1))
        self._references = contexts, references  # an index into arrays that are (C, S)
        self._moving = self.allowed[:-1] & (np.arange(base.n_states) != references[:, None])  # the steps with a logit
        slopes = (covariates.slopes - covariates.slopes[self._references][:, None]) * self._moving[:, :, None]
        self.covariates = covariates._replace(slopes=slopes)
        self.n_features = slopes.shape[2]
        self.stays = stays
        self.free_stays = stays is not None
        self._ages = np.zeros((len(self.emits), 2))  # each node's (z, z^2) of `Stays`
        if stays:
            self.node_states, self.successors, self._ages = stays.nodes()
            self.emits = self.node_states
            self.owners = np.append(self.node_states, len(contexts))
        self._lay_out()
        self.table = self._table()

    @classmethod
    def template(cls, base: Chain, spec: ModelSpec, roles: Roles, inputs: Inputs) -> Self | None:
        if roles.timed or not (roles.transitions_on or spec.own_transitions or spec.stays == "free"):
            return None
        regressors = Regressors.measured(names_of(roles.transitions_on), inputs.transition_covariates)
        n_sequences = len(roles.sequences) if spec.own_transitions else 0
        covariates = Covariates.without_effect(regressors, n_sequences, shape=(1, 1))
        stays = Stays.geometric(base, longest_sequence=1) if spec.stays == "free" else None
        return cls(base, covariates, stays)

    def refining(self, base: Chain, longest_sequence: int) -> Self:
        own = self.covariates
        covariates = Covariates.without_effect(own.regressors, own.n_sequences, base.allowed[:-1].shape)
        stays = Stays.geometric(base, longest_sequence) if self.stays else None
        return type(self)(base, covariates, stays)

    @classmethod
    def stored_in(cls, plain: dict[str, Any], base: Chain, roles: Roles) -> Self | None:
        shape = base.allowed[:-1].shape
        stays = Stays.from_plain(field(plain, "stays", dict), base) if "stays" in plain else None
        if "slopes" in plain:
            return cls(base, Covariates.from_plain(plain, shape, roles), stays)
        if stays is None:
            return None
        return cls(base, Covariates.without_effect(Regressors(), n_sequences=0, shape=shape), stays)

    def to_plain(self) -> dict[str, Any]:
        plain = super().to_plain()
        if self.n_features:
            plain |= self.covariates.to_plain()
        if self.stays:
            plain |= self.stays.to_plain()
        return plain

    def _lay_out(self) -> None:
        """Make the index arrays of the M-step.

        A row's q coefficients are (S, 1 + features) intercepts and slopes, and then two bends.
        """
        rows, states = self._moving.shape
        width = 1 + self.n_features
        owners = self.owners[:-1]
        size = states * width
        # From a row's coefficients to those of each of its nodes.
        self._design = np.tile(np.eye(size, size + 2), (len(owners), 1, 1))
        self._design[:, ::width, size:] = self._moving[owners, :, None] * self._ages[:, None, :]
        bending = self.stays.longest > 1 if self.stays else np.zeros(rows, bool)
        self._fitted = np.column_stack([self._moving.repeat(width, axis=1), bending, bending])
        self._penalised = np.append(np.arange(size) % width > 0, [True, True])
        self._first_nodes = np.searchsorted(owners, np.arange(rows))
        # A multinomial's information is a sum over pairs of states: the product of their shares, times a coupling.
        later, earlier = np.tril_indices(states, -1)
        differences = np.eye(states)[later] - np.eye(states)[earlier]
        self._pairs = (later, earlier)
        self._couplings = differences[:, :, None] * differences[:, None, :]
        # Where each entry of a symmetric (width, width) matrix lies in its packed lower triangle.
        self._triangle = np.zeros((width, width), np.int64)
        self._triangle[np.tril_indices(width)] = np.arange(width * (width + 1) // 2)
        self._triangle = np.maximum(self._triangle, self._triangle.T)

    def _table(self) -> Floats:
        """Each node's probabilities, with the covariates at their means."""
        if not self.stays:
            return self.rows[self.owners]
        owners = self.owners[:-1]
        bent = (self._ages * self.stays.bends[owners]).sum(axis=1)[:, None] * self._moving[owners]
        return np.vstack([softmax(log_shares(self.rows)[owners] + bent) * self.allowed[owners], self.rows[-1]])

    @property
    def n_parameters(self) -> int:
        """The number of free parameters, in which all the offsets of a step count as one."""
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
        stays = self.stays.take(order) if self.stays else None
        return Logit(base, self.covariates.take(np.array(sources), order), stays), emissions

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
        if not self.n_features:
            return self.n_states
        gradient = self.n_states * (1 + self.n_features)
        information = len(self._couplings) * (self._triangle.max() + 1)
        return self.n_states + gradient + information

    def statistics(self, features: Floats, tables: Floats, steps: Floats) -> Floats:
        """By node: the expected steps and, with features, the gradient and information as in `kernels.varying`."""
        parts = [super().statistics(features, tables, steps)]
        if self.n_features:
            z = np.column_stack([np.ones(len(features)), features])
            expected = steps.sum(axis=2, keepdims=True) * tables
            later, earlier = self._pairs
            c, d = np.tril_indices(z.shape[1])
            parts.append(np.tensordot(steps - expected, z, (0, 0)))
            parts.append(np.tensordot(expected[:, :, later] * tables[:, :, earlier], z[:, c] * z[:, d], (0, 0)))
        return np.hstack([part.reshape(len(self.emits), -1) for part in parts])

    # The M-step

    def _laid_out(self, intercepts: Floats, slopes: Floats, bends: Floats) -> Floats:
        """(C, q): the three parts side by side."""
        return np.hstack([np.dstack([intercepts, slopes]).reshape(len(slopes), -1), bends])

    def _parts(self, laid_out: Floats) -> tuple[Floats, Floats, Floats]:
        """The intercepts, slopes and bends within an array that is (C, q), as views."""
        by_state = laid_out[:, :-2].reshape(*self._moving.shape, -1)
        return by_state[:, :, 0], by_state[:, :, 1:], laid_out[:, -2:]

    def _coefficients(self) -> Floats:
        """(C, q): each row's present coefficients."""
        logs = log_shares(self.rows[:-1])
        bends = self.stays.bends if self.stays else np.zeros((len(self._moving), 2))
        return self._laid_out((logs - logs[self._references][:, None]) * self._moving, self.covariates.slopes, bends)

    def _set(self, coefficients: Floats) -> None:
        """Take these coefficients (C, q)."""
        intercepts, slopes, bends = self._parts(coefficients)
        self.rows[:-1] = softmax(np.where(self.allowed[:-1], intercepts, -np.inf))
        self.covariates = self.covariates._replace(slopes=slopes.copy())
        if self.stays:
            self.stays = self.stays._replace(bends=bends)
        self.table[:] = self._table()

    def _derivatives(self, counts: Floats, pseudo_counts: Floats, smoothing: float) -> tuple[Floats, Floats]:
        """The gradient (C, q) and the information (C, q, q) of each row's coefficients, with the priors."""
        n_nodes = len(self.emits)
        # By node
        if self.n_features:
            gradient_end = self.n_states * (2 + self.n_features)
            gradients = counts[:-1, self.n_states : gradient_end]
            weights = counts[:-1, gradient_end:]
        else:
            gradients = softmax_gradient(counts[:-1], self.table[:-1])
            weights = self._weights(counts, self.table)
        size = gradients.shape[1]
        weights = weights.reshape(n_nodes, len(self._couplings), -1)[:, :, self._triangle]
        informations = np.tensordot(weights, self._couplings, (1, 0)).transpose(0, 3, 1, 4, 2)
        informations = self._design.mT @ informations.reshape(n_nodes, size, size) @ self._design
        # By row
        gradient = np.add.reduceat((gradients[:, None, :] @ self._design)[:, 0], self._first_nodes)
        information = np.add.reduceat(informations, self._first_nodes)
        # The priors: pseudo-counts for the intercepts, and Gaussians for the rest
        intercepts = slice(0, -2, 1 + self.n_features)
        gradient[:, intercepts] += softmax_gradient(pseudo_counts[:-1], self.rows[:-1])
        prior_weights = self._weights(pseudo_counts, self.rows)
        information[:, intercepts, intercepts] += np.einsum("cp,pab->cab", prior_weights, self._couplings)
        precisions = np.tile((RIDGE + smoothing) * self._penalised, (len(gradient), 1))
        if self.covariates.n_sequences:
            self._parts(precisions)[1][:] = self.covariates.precisions(RIDGE + smoothing)
        gradient -= precisions * self._coefficients()
        return gradient * self._fitted, information + precisions[:, :, None] * np.eye(precisions.shape[1])

    def _weights(self, counts: Floats, shares: Floats) -> Floats:
        """The weight of each pair of states in the information: all of a row's counts, times both shares."""
        return counts[:-1].sum(axis=1, keepdims=True) * shares[:-1, self._pairs[0]] * shares[:-1, self._pairs[1]]

    def _slope_informations(self, counts: Floats) -> Floats:
        """The information of each slope on its own, without smoothing."""
        _, information = self._derivatives(counts, self.pseudo_counts(0.0), smoothing=0.0)
        return self._parts(information.diagonal(axis1=1, axis2=2))[1]

    def log_shrinkage(self, counts: Floats) -> float:
        if not self.covariates.n_sequences:
            return 0.0
        return self.covariates.log_shrinkage(self._slope_informations(counts), self._moving)

    def update(self, counts: Floats, pseudo_counts: Floats, regularisation: Regularisation) -> float:
        smoothing = regularisation.smoothing
        stride = regularisation.stride
        points = self._coefficients()
        informations = self._slope_informations(counts) if self.covariates.n_sequences else None
        high = np.where(self._penalised, np.inf, LINKS["logit"].limit) * np.ones(points.shape)
        low = np.where(self._fitted, -high, 0.0)
        if regularisation.min_stay > 1:
            exits = np.maximum(self._moving.sum(axis=1, keepdims=True), 1)
            high[:, ~self._penalised] = -np.log(exits * (regularisation.min_stay - 1))
        # A steep slope may double in a step, or separation would take hundreds of them.
        reach = np.maximum(abs(points * self._penalised).max(axis=0), 2)
        high = np.where(self._fitted, high, 0.0)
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
        chain = self.copy()
        coefficients = np.zeros(self._fitted.shape)
        coefficients[self._fitted] = values[: -self.n_states]
        chain.rows[-1] = softmax(values[-self.n_states :])
        chain._set(coefficients)
        return chain.from_long_run() if self.stationary else chain

    def gradient(self, counts: Floats, smoothing: float) -> Floats:
        pseudo_counts = self.pseudo_counts(smoothing)
        starts = softmax_gradient(counts[-1, : self.n_states] + pseudo_counts[-1], self.rows[-1])
        counts = self.with_start_counts(counts) if self.stationary else counts
        own = self._derivatives(counts, pseudo_counts, smoothing)[0][self._fitted]
        return np.append(own, np.zeros_like(starts) if self.stationary else starts)

    def quantities(self, states: Sequence[Any]) -> list[Quantity]:
        """The steps, stays, effects, start and spreads. Probabilities hold with the covariates at their means."""
        *steps, start = super().quantities(states)
        if self.stays:
            steps = [step._replace(values=shares) for step, shares in zip(steps, self.one_step().T, strict=True)]
            steps += self.stays.quantities(self, self._moving.any(axis=1))
        effects = self.covariates.effects(self._parts(self._coefficients())[0], self._moving, states)
        return [*steps, *effects, start, *self.covariates.spreads(self._moving, states)]

    def notes(self, counts: Floats, smoothing: float, states: Sequence[Any]) -> list[str]:
        """A note on each covariate with a steep slope that only the prior holds back."""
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
