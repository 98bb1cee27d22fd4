"""A column in which each training sequence has its own offset in some parameters, shrunk towards 0.

In each state, the offsets of a parameter are Gaussian on the scale of its link. The likelihood integrates them
out by Laplace's approximation, so they cost one parameter, their spread, however many sequences there are.

Below, v is the number of parameters that vary. In subscripts, k is a state, g a sequence, q and r are coefficients,
and a and b are the family's parameters.

After its coefficients, a state's parameters hold the log-spreads (v,) and the offsets (v, sequences). Its
statistics end with (v, 2 + coefficients, sequences): each offset's gradient, its information, and its
information with each coefficient.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, sums_by
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.emissions import scoring
from statewise.emissions.abilities import WithOffsets
from statewise.emissions.column import Column
from statewise.emissions.protocols import GaussianForm, as_block
from statewise.emissions.regression import Regression
from statewise.kernels.compiling import kernel
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation
from statewise.parameters.sequence_effects import determined, log_shrinkage, stepped_log_spreads

# The offsets' standard deviation, in the parameter's unit: where a fit starts, and its floor.
FIRST_OFFSET_SPREAD = 0.2
LEAST_OFFSET_SPREAD = 1e-4
PROBE_STEP = 0.25  # in the parameter's unit, for the central differences of the information
PROBED_ROWS = 1024  # without kernels, a family's information is estimated from so many draws


@kernel
def _add_by_group(values: Floats, groups: Floats, out: Floats) -> None:
    """Add each line of ``values`` (lines, rows) to ``out`` (lines, groups), by the group of each row."""
    for line in range(len(values)):
        for r in range(len(groups)):
            out[line, np.uint32(groups[r])] += values[line, r]


class PerSequence(Regression, WithOffsets):
    """A `Regression` in which the parameters named in ``varying`` have an offset for each training sequence."""

    def __init__(self, common: Regression, varying: Sequence[str], n_sequences: int) -> None:
        super().__init__(common, common.slopes, common.regressors, common.lag, common.edge)
        self.varying = tuple(varying)
        self.n_sequences = n_sequences
        self._n_common = common.n_statistics
        places = [list(self.family.parameters).index(name) for name in varying]
        # (v, parameters): which linked parameters each offset moves. The location's moves those that stretch too.
        self._directions = np.array([self.loadings[place] if place > 0 else self.stretch for place in places])
        self._offset_units = self.units[places]
        self._offset_reach = self.reach[places]
        self.n_statistics += len(places) * (2 + self.size) * n_sequences
        spreads = np.tile(np.log(FIRST_OFFSET_SPREAD * self._offset_units), (len(common), 1))
        self.parameters = np.hstack([common.parameters, spreads, np.zeros((len(common), len(places) * n_sequences))])

    @property
    def log_spreads(self) -> Floats:
        """A view (states, v) of the logarithms of the offsets' standard deviations."""
        return self.parameters[:, self.size : self.size + len(self.varying)]

    @property
    def offsets(self) -> Floats:
        """A view (states, v, sequences) of the offsets."""
        return self.parameters[:, self.size + len(self.varying) :].reshape(len(self), len(self.varying), -1)

    @property
    def own_counts(self) -> Integers:
        """Each state's count of its own parameters. The offsets add only their spreads."""
        return super().own_counts + len(self.varying)

    @property
    def n_features(self) -> int:
        return super().n_features + 1

    def features(self, inputs: Inputs) -> Floats:
        """The regression's features, and last the number of each row's sequence."""
        return np.column_stack([super().features(inputs), self._groups(inputs)])

    def _groups(self, inputs: Inputs) -> Floats:
        """The number of each row's sequence. A new sequence comes after the others, and has no offset."""
        return np.nan_to_num(inputs.groups, nan=self.n_sequences)

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        """Points to cluster for start values. Two attempts in four centre the rows on their sequence's mean."""
        points = super().signatures(inputs, scales, attempt)
        groups = self._groups(inputs).astype(np.int64)
        location_varies = self._directions[:, 0].any()
        if attempt % 4 < 2 and location_varies:
            points[:, 0] -= sums_by(groups, points[:, 0])[groups] / np.bincount(groups)[groups]
        return points

    def _moves(self) -> Floats:
        """What the offsets add to the linked parameters, as (states, parameters, sequences + 1)."""
        moves = np.zeros((len(self), len(self.links), self.n_sequences + 1))
        moves[:, :, :-1] = self._directions.T @ self.offsets
        return moves

    def calls(self) -> None:
        """None in place of a table of compiled kernels, since no kernel adds the offsets."""
        return None

    def linked_in(self, block: Floats) -> Floats:
        """The linked parameters (states, parameters, rows) of a block, with each row's offsets added."""
        return super().linked_in(block) + self._moves().take(block[self.n_features - 1].astype(np.int64), axis=2)

    def linked_for(self, states: Any, inputs: Inputs) -> Floats:
        """The linked parameters (parameters, rows) of rows in these states, with each row's offsets added."""
        return super().linked_for(states, inputs) + self._moves()[states, :, self._groups(inputs).astype(np.int64)].T

    def gaussian_form(self) -> GaussianForm | None:
        """The regression's Gaussian form, or None if the standard deviation differs between sequences."""
        return None if "sd" in self.varying else super().gaussian_form()

    def summed(self, derivatives: Floats, block: Floats) -> Floats:
        """The regression's statistics, and then those of the offsets, from each row's weighted derivatives."""
        count = len(self.links)
        groups = block[self.n_features - 1]
        design = self.design_in(block)
        sums = np.zeros((len(design), len(self), derivatives.shape[1], self.n_sequences + 1))
        for regressor, out in zip(design, sums, strict=True):
            _add_by_group((derivatives * regressor).reshape(-1, len(groups)), groups, out.reshape(-1, out.shape[2]))
        informations = sums[:, :, 1 + count + scoring.unpacking(count), :-1]
        gradient = self._directions @ sums[0, :, 1 : 1 + count, :-1]
        own = np.einsum("va,vb,kabg->kvg", self._directions, self._directions, informations[0])
        cross = np.einsum("va,qb,qkabg->kvqg", self._directions, self.loadings, informations[self.regressor_of])
        by_sequence = np.concatenate([gradient[:, :, None], own[:, :, None], cross], axis=2)
        return np.hstack([super().summed(derivatives, block), by_sequence.reshape(len(self), -1)])

    def _by_sequence(self, statistics: Floats) -> tuple[Floats, Floats, Floats]:
        """Each offset's gradient, its information, and its information with each coefficient.

        The first two include the offsets' prior.
        """
        parts = statistics[:, self._n_common :].reshape(len(self), len(self.varying), -1, self.n_sequences)
        precisions = np.exp(-2 * self.log_spreads)[:, :, None]
        return parts[:, :, 0] - precisions * self.offsets, parts[:, :, 1] + precisions, parts[:, :, 2:]

    def log_shrinkage(self, statistics: Floats) -> float:
        """What integrating out the offsets adds to the log-likelihood."""
        return log_shrinkage(self.log_spreads, self.offsets, self._by_sequence(statistics)[1])

    def _integration_gradient(self, statistics: Floats) -> Floats:
        """The gradient (states, coefficients) of `log_shrinkage`, as each offset follows the coefficients.

        It gives back the degrees of freedom that the offsets use, without which short sequences look too narrow.
        """
        _, precisions, cross = self._by_sequence(statistics)
        slopes = self._information_slopes()
        followed = (slopes * self._directions).sum(axis=2)[:, :, None, None] * cross / precisions[:, :, None]
        direct = (slopes @ self.loadings.T)[..., None]
        return -np.einsum("kvqg,kvg->kq", direct - followed, determined(self.log_spreads, precisions)) / 2

    def _information_slopes(self) -> Floats:
        """How the logarithm of a row's information on an offset moves with each parameter: (states, v, parameters)."""
        count = len(self.links)
        # Central differences: rows are drawn with each parameter a step lower and a step higher.
        draws = 4 if self.family.kernels else PROBED_ROWS
        steps = PROBE_STEP * self.units[:count]
        linked = self.parameters[:, None, None, :count] + np.multiply.outer([-1, 1], np.diag(steps))
        probe = Column(self.family, linked.reshape(-1, count))
        states = np.arange(len(probe)).repeat(draws)
        rows = Inputs.plain(np.empty((len(states), 1)))._replace(known_values=self.typical_known_values(len(states)))
        rows = rows.with_values(probe.sample(states, rows, np.random.default_rng(0)))
        block = as_block(probe.features(rows))
        by_row = as_block(probe.parameters[states])[None]
        found = scoring.derivatives(self.family, by_row, block, np.ones((1, block.shape[1])), self.units[:count])
        informations = found[0, 1 + count + scoring.unpacking(count), : len(states)]
        own = np.einsum("va,vb,abr->vr", self._directions, self._directions, informations)
        logs = np.log(own.reshape(len(own), len(self), 2, count, draws).sum(axis=4) + 1e-300)
        return ((logs[:, :, 1] - logs[:, :, 0]) / (2 * steps)).swapaxes(0, 1)

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        """One Newton step for coefficients and offsets together, by eliminating the offsets. Then the spreads."""
        _, gradients, informations = self.unpacked(statistics)
        stride = regularisation.stride
        pulls, precisions, cross = self._by_sequence(statistics)
        damped = precisions + abs(pulls) / self._offset_reach[:, None]
        before = self.coefficients.copy()
        gradients += self._integration_gradient(statistics)
        gradients -= np.einsum("kvqg,kvg->kq", cross, pulls / damped)
        informations -= np.einsum("kvqg,kvrg->kqr", cross, cross / damped[:, :, None])
        self.newton_step(gradients, informations, regularisation)
        self.offsets[:] += (stride * pulls - np.einsum("kvqg,kq->kvg", cross, self.coefficients - before)) / damped
        self._bound_offsets(regularisation.scales)
        least = LEAST_OFFSET_SPREAD * self._offset_units
        self.log_spreads[:] = stepped_log_spreads(self.log_spreads, self.offsets, precisions, least, stride)
        return 0.0

    def _bound_offsets(self, scales: Scales) -> None:
        """Hold each sequence to the state's own bounds. A constant one's spread would otherwise shrink for ever."""
        low, high = self.coefficient_bounds(scales)
        for offsets, name in zip(self.offsets.swapaxes(0, 1), self.varying, strict=True):
            place = list(self.family.parameters).index(name)
            if place > 0:  # a location cannot run away from the data
                own = self.coefficients[:, [place]]
                np.clip(offsets, low[:, [place]] - own, high[:, [place]] - own, out=offsets)

    def free(self) -> tuple[Floats, Floats]:
        """The free coefficients and the offsets, and their units. Standard errors take the spreads as given."""
        values, units = super().free()
        spreads = np.exp(self.log_spreads).repeat(self.n_sequences)
        return np.append(values, self.offsets), np.append(units, spreads)

    def with_free(self, values: Floats) -> Self:
        """A copy with these values, in the order of `free`."""
        other = super().with_free(values)
        other.offsets[:] = values[-self.offsets.size :].reshape(self.offsets.shape)
        return other

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        """The gradient by the values of `free`: the coefficients, then the offsets."""
        own = super().gradient(statistics, regularisation)
        own += sums_by(self.free_places(), self._integration_gradient(statistics))
        return np.append(own, self._by_sequence(statistics)[0])

    def with_offsets(self, standardised: Callable[[tuple[int, ...]], Any]) -> Self:
        """A copy with other offsets. ``standardised(shape)`` gives them in units of their spread."""
        other = self.copy()
        other.offsets[:] = np.exp(self.log_spreads)[:, :, None] * standardised(self.offsets.shape)
        return other

    def step_offsets(self, statistics: Floats) -> Floats:
        """One damped Newton step of the offsets alone, in place. Returns each sequence's log-prior."""
        pulls, precisions, _ = self._by_sequence(statistics)
        self.offsets[:] += pulls / (precisions + abs(pulls) / self._offset_reach[:, None])
        return -((self.offsets * np.exp(-self.log_spreads)[:, :, None]) ** 2).sum(axis=(0, 1)) / 2

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        """The regression's quantities, then each varying parameter's standard deviation between sequences."""
        spreads = zip(self.varying, np.exp(self.log_spreads).T, strict=True)
        between = [Quantity(name, sd, "log", subject=columns[0], between_sequences=True) for name, sd in spreads]
        return super().quantities(columns) + between

    def to_plain(self) -> dict[str, Any]:
        own = {
            "varying": list(self.varying),
            "log_spreads": self.log_spreads.tolist(),
            "offsets": self.offsets.tolist(),
        }
        return super().to_plain() | own
