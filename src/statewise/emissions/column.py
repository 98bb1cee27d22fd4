"""One column under any `Family`, fitted by Fisher scoring.

A state's parameters are its coefficients: the family's parameters on the scale of their links. Its statistics
are its weight, the gradient, and the upper triangle of the information. The M-step, merging, splitting and
standard errors all follow from those, so that a family need not supply them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from statewise.basics.arrays import Floats, Integers, sums_by
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.data.scales import FLOOR_FRACTION, Scales
from statewise.emissions import scoring
from statewise.emissions.family import Family
from statewise.emissions.protocols import Emission
from statewise.emissions.scoring import complete_rows, known_in, start_values
from statewise.emissions.signatures import standardised
from statewise.errors import InputError
from statewise.kernels.compiling import Callback
from statewise.kernels.family_kernels import FamilyKernels
from statewise.kernels.newton import ascend
from statewise.parameters.links import LINKS, wrapped
from statewise.parameters.quantities import Quantity
from statewise.parameters.regularisation import Regularisation

SEEDING_ROUNDS = 3
LINKED_LEEWAY = 7.0  # how far a linked parameter with no declared bounds may go from its value for all the data
_SIDES = np.array([[-1.0], [1.0]])


class Column(Emission):
    """The emission of one column whose values follow a `Family`."""

    closed_form = False

    def __init__(
        self,
        family: Family,
        coefficients: Floats,
        unit: float = 1.0,
        shared: Sequence[str] = (),
        known_medians: Sequence[float] = (),
    ) -> None:
        """``coefficients`` is (states, parameters). ``shared`` names those that all states have in common.

        ``unit`` is the column's spread, which is the size of a large change in a location without a link.

        ``known_medians`` follow ``family.known``. A model made by hand has none, and takes 1 for each.
        """
        self.family = family
        self.name = family.name
        self.domains = (Domain(family.support),)
        self.parameters = coefficients
        self.unit = unit
        self.shared = tuple(shared)
        self.shared_count = len(shared)
        self.links = list(family.parameters.values())
        self.known_medians = dict(zip(family.known, known_medians or [1.0] * len(family.known), strict=True))
        transforms = family.transforms(np.full(1, 0.5), **dict.fromkeys(family.known, np.ones(1)))
        self.n_family_features = 1 + len(transforms) + len(family.known)
        # The template's parameters, about which `coefficient_bounds` allows some leeway.
        self._anchor = coefficients[:, : len(self.links)].mean(axis=0)
        self._limits = np.array([LINKS[link].limit for link in self.links])
        self.lay_out(list(family.parameters), np.eye(len(self.links)))

    def lay_out(self, names: list[str], loadings: Floats) -> None:
        """Name the coefficients, and set all that follows from their number.

        ``loadings`` (coefficients, parameters) says which linked parameters each coefficient moves.
        """
        self.coefficient_names = names
        self.loadings = loadings
        self.size = len(names)
        self.n_statistics = 1 + self.size + self.size * (self.size + 1) // 2
        self._is_shared = np.isin(names, self.shared)
        unlinked = (loadings[:, 0] != 0) & (self.links[0] == "identity")
        self.units = np.where(unlinked, self.unit, 1.0)  # the size of a large change in each coefficient
        self.reach = np.where(unlinked, np.inf, 1.0)  # the longest step that each may take

    @property
    def coefficients(self) -> Floats:
        """A view (states, coefficients), through which they can be changed."""
        return self.parameters[:, : self.size]

    @property
    def stretch(self) -> Floats:
        """How the linked parameters move when the location does."""
        moves = [n == 0 or name in self.family.stretched for n, name in enumerate(self.family.parameters)]
        return np.array(moves, float)

    @property
    def own_counts(self) -> Integers:
        return np.full(len(self), self.size - self.shared_count)

    # The E-step

    @property
    def n_features(self) -> int:
        return self.n_family_features

    def features(self, inputs: Inputs) -> Floats:
        """The value, its transforms, and the known values."""
        x = inputs.values[:, 0]
        known = known_in(self.family, inputs.known_values)
        for values in known.values():
            x = np.where(np.isnan(values), np.nan, x)
        return np.column_stack([x, *self.family.transforms(x, **known), *known.values()])

    def calls(self) -> Integers | None:
        """The table of the family's kernels, or None if it has none."""
        kernels = self.family.kernels
        if kernels is None:
            return None
        addresses = [callback.address for callback in self.callbacks_of(kernels)]
        # After the addresses: where the features, the parameters and the statistics begin and end.
        return np.array([[*addresses, 0, self.n_features, 0, self.size, 0, self.n_statistics]])

    def callbacks_of(self, kernels: FamilyKernels) -> tuple[Callback, Callback]:
        """The kernels for log-densities and for statistics that suit this layout of coefficients."""
        return kernels.densities, kernels.statistics

    def log_densities(self, block: Floats) -> Floats:
        if self.calls() is not None:
            return super().log_densities(block)
        return scoring.log_densities(self.family, self.linked_in(block), block[: self.n_family_features])

    def statistics(self, block: Floats, weights: Floats) -> Floats:
        if self.calls() is not None:
            return super().statistics(block, weights)
        values = block[: self.n_family_features]
        units = self.units[: len(self.links)]
        return self.summed(scoring.derivatives(self.family, self.linked_in(block), values, weights, units), block)

    def linked_in(self, block: Floats) -> Floats:
        """The linked parameters (states, parameters, rows) for the rows of a block."""
        return self.parameters[:, : len(self.links), None].repeat(block.shape[1], axis=2)

    def summed(self, derivatives: Floats, block: Floats) -> Floats:
        """The statistics, from each row's weighted derivatives as `scoring.derivatives` gives them."""
        return derivatives.sum(axis=2)

    # The M-step and start values

    def unpacked(self, statistics: Floats) -> tuple[Floats, Floats, Floats]:
        """Fresh arrays of the weights, gradients and information matrices."""
        places = 1 + self.size + scoring.unpacking(self.size)
        return statistics[:, 0].copy(), statistics[:, 1 : 1 + self.size].copy(), statistics.take(places, axis=1)

    def m_step(self, statistics: Floats, regularisation: Regularisation) -> float:
        _, gradients, informations = self.unpacked(statistics)
        self.newton_step(gradients, informations, regularisation)
        return 0.0

    def newton_step(self, gradients: Floats, informations: Floats, regularisation: Regularisation) -> None:
        """Move the coefficients one step uphill within their bounds, in place."""
        points = self.coefficients.copy()
        low, high = self.coefficient_bounds(regularisation.scales)
        if not self.shared:
            ascend(points, gradients, informations, low, high, self.reach, regularisation.stride)
            self.coefficients[:] = points
            return
        # Shared coefficients tie the states together, so all the free values take one step.
        places = self.free_places()
        point = self._gathered(points)
        information = np.zeros((1, len(point), len(point)))
        np.add.at(information[0], (places[:, :, None], places[:, None, :]), informations)
        gradient = sums_by(places, gradients)
        reach = self._gathered(self.reach)
        low[:, self._is_shared] = low.max(0)[self._is_shared]
        high[:, self._is_shared] = high.min(0)[self._is_shared]
        bounds = self._gathered(low)[None], self._gathered(high)[None]
        ascend(point[None], gradient[None], information, *bounds, reach, regularisation.stride)
        self.coefficients[:] = point[places]

    def coefficient_bounds(self, scales: Scales) -> tuple[Floats, Floats]:
        """The lowest and highest coefficients."""
        location = LINKS[self.links[0]].inverse(self.parameters[:, 0])
        floor = np.sqrt(scales.floors[0])
        if self.domains[0].open_ends:  # states near an end may be narrow, unless rounding says otherwise
            room = np.minimum(location, self.domains[0].range[1] - location)
            floor = np.maximum(np.minimum(floor, FLOOR_FRACTION * room), scales.resolutions[0] / 2)
        low, high = np.empty((2, len(self), self.size))
        low[:] = -np.inf
        high[:] = np.inf
        declared = self.family.bounds(location, floor)
        for n, (name, link) in enumerate(self.family.parameters.items()):
            if name in declared:
                low[:, n], high[:, n] = map(LINKS[link].forward, declared[name])
            elif n > 0 and link in ("log", "logit"):
                low[:, n] = self._anchor[n] - LINKED_LEEWAY
                high[:, n] = self._anchor[n] + LINKED_LEEWAY
            else:
                low[:, n] = -self._limits[n]
                high[:, n] = self._limits[n]
        return low, high

    def at_floor(self, scales: Scales) -> np.ndarray:
        """Where a bound holds a parameter that a floor of almost nothing would have left free."""
        points = self.coefficients
        without_floor = scales._replace(floors=scales.floors * 1e-12, resolutions=np.zeros(1))
        low, high = self.coefficient_bounds(scales)
        lower, higher = self.coefficient_bounds(without_floor)
        held = ((points <= low + 1e-3) & (lower < low)) | ((points >= high - 1e-3) & (higher > high))
        return np.any(held, axis=1)[:, None]

    def signatures(self, inputs: Inputs, scales: Scales, attempt: int) -> Floats:
        """Points to cluster for start values: on the circle for angles, and otherwise mostly on the link's scale."""
        if self.domains[0].circular:
            return np.nan_to_num(np.hstack([np.cos(inputs.values), np.sin(inputs.values)]))
        if not self.family.known and (self.family.support == "real" or attempt % 4 == 3):
            return super().signatures(inputs, scales, attempt)
        points = self.domains[0].straightened(inputs.values)
        if self.family.known:  # rows differ by what they bring, whatever their state
            points = points - self.domains[0].straightened(self.mean(np.zeros(inputs.n_rows, np.int64), inputs))
        seen = points[~np.isnan(points)]
        if not len(seen):
            return np.zeros(points.shape)
        spread = 1.35 * seen.std()  # a Gaussian's interquartile range
        return standardised(points, seen.mean(), spread or 1.0)

    def seeded(self, inputs: Inputs, weights: Floats, regularisation: Regularisation, rng: np.random.Generator) -> Self:
        """A state for each row of ``weights``, from the family's start for its rows and a few steps of scoring."""
        seeded = self.take(np.zeros(len(weights), np.int64))
        x = inputs.values[:, 0]
        known = inputs.known_values
        memberships = (weights > 0.5) & complete_rows(self.family, inputs)
        for own, members in zip(seeded.parameters, memberships, strict=True):
            if members.any():
                own[: len(self.links)] = start_values(self.family, x[members], known[members])
        seeded.coefficients[:] = np.clip(seeded.coefficients, *seeded.coefficient_bounds(regularisation.scales))
        seeded.coefficients[:, self._is_shared] = np.median(seeded.coefficients[:, self._is_shared], axis=0)
        return seeded.fitted_to(inputs, weights, regularisation, rounds=SEEDING_ROUNDS)

    # Changing the number of states

    def split(self, state: int, statistics: Floats, rng: np.random.Generator, attempt: int) -> Floats:
        """Two rows of parameters that differ by about the spread of a single row's estimate.

        Even attempts put them side by side, and odd ones apart in the other coefficients.
        """
        (weight,), _, (information,) = self.unpacked(statistics[state : state + 1])
        direction = rng.standard_normal(self.size) * np.sqrt(weight / (information.diagonal() + 1e-100))
        direction = np.clip(direction, -self.reach, self.reach)
        if attempt % 2 == 0 and not self._is_shared[0]:
            direction[: len(self.links)] = direction[0] * self.stretch
        elif self.size > 1:
            direction[0] *= 0.1
        direction[self._is_shared] = 0
        direction *= 0.7 / np.sqrt(direction @ information @ direction / (weight + 1e-100) + 1e-100)
        halves = self.parameters[[state, state]]
        halves[:, : self.size] += _SIDES * np.clip(direction, -self.reach, self.reach)
        return halves

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        """Each pair's weighted mean of the coefficients, and its gain: that of two Gaussians at such a distance."""
        weights, _, informations = self.unpacked(statistics)
        both = weights[first] + weights[second] + 1e-100
        share = weights[second] / both
        gaps = self.parameters[second] - self.parameters[first]
        if self.links[0] == "angle":
            gaps[:, 0] = wrapped(gaps[:, 0])
        apart = gaps[:, : self.size]
        distances = np.einsum("pa,pab,pb->p", apart, informations[first] + informations[second], apart) / both
        loss = both / 2 * np.log1p(share * (1 - share) * np.maximum(distances, 0))
        return self.parameters[first] + share[:, None] * gaps, -loss

    # Standard errors

    def free_places(self) -> Integers:
        """The place (states, coefficients) of each coefficient among the free values, with the shared ones first."""
        places = np.empty((len(self), self.size), np.int64)
        places[:, self._is_shared] = np.arange(self.shared_count)
        own = np.arange(len(self) * (self.size - self.shared_count))
        places[:, ~self._is_shared] = self.shared_count + own.reshape(len(self), -1)
        return places

    def _gathered(self, by_coefficient: Floats) -> Floats:
        """One number for each free value, from an array by coefficient or by state and coefficient."""
        places = self.free_places()
        values = np.empty(places.max() + 1)
        values[places] = by_coefficient
        return values

    def free(self) -> tuple[Floats, Floats]:
        """The coefficients as one vector with each shared one once, and the size of a large change in each."""
        return self._gathered(self.coefficients), self._gathered(self.units)

    def with_free(self, values: Floats) -> Self:
        other = self.copy()
        other.coefficients[:] = values[self.free_places()]
        return other

    def gradient(self, statistics: Floats, regularisation: Regularisation) -> Floats:
        return sums_by(self.free_places(), statistics[:, 1 : 1 + self.size])

    # Prediction

    def linked_for(self, states: Any, inputs: Inputs) -> Floats:
        """The linked parameters of each row: (parameters, rows), or (parameters,) for one state if no row differs."""
        return self.parameters[states, : len(self.links)].T

    def locations(self) -> Floats:
        """Each state's mean (states, 1), with any known values at their medians."""
        parameters = scoring.natural(self.family, self.parameters[:, : len(self.links)].T)
        means = self.family.mean(*parameters, **known_in(self.family, self.typical_known_values(len(self))))
        return (np.angle(means) if self.domains[0].circular else means)[:, None]

    def mean(self, states: Integers, inputs: Inputs) -> np.ndarray:
        parameters = scoring.natural(self.family, self.linked_for(states, inputs))
        return self.family.mean(*parameters, **known_in(self.family, inputs.known_values))[:, None]

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        (domain,) = self.domains
        x = inputs.values[:, 0]
        known = known_in(self.family, inputs.known_values)
        parameters = scoring.natural(self.family, self.linked_for(state, inputs))
        if domain.circular:
            return (self.family.cdf(wrapped(x), *parameters, **known) + np.round(x / (2 * np.pi)))[:, None]
        inside = np.clip(np.floor(x) if domain.discrete else x, *domain.range)
        with np.errstate(divide="ignore", over="ignore"):
            shares = self.family.cdf(inside, *parameters, **known)
        return np.where(x < domain.range[0], 0.0, shares)[:, None]

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        (domain,) = self.domains
        linked = self.linked_for(states, inputs)
        known = known_in(self.family, inputs.known_values)
        for name, by_row in known.items():
            if np.isnan(by_row).any():
                raise InputError(f"A row cannot be drawn from the family {self.name!r} without its {name!r}.")
        # A past that lies before the sequence counts as average.
        linked = np.where(np.isnan(linked), self.parameters[states, : len(self.links)].T, linked)
        values = np.asarray(self.family.sample(rng, *scoring.natural(self.family, linked), **known), float)[:, None]
        if domain.open_ends:  # rounding must not put a draw on an end
            return np.clip(values, 1e-300, np.nextafter(domain.range[1], 0))
        return wrapped(values) if domain.circular else values

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        values = scoring.natural(self.family, self.parameters[:, : len(self.links)].T)
        named = zip(self.family.parameters.items(), values, strict=True)
        return [Quantity(name, value.copy(), link, subject=columns[0]) for (name, link), value in named]

    def to_plain(self) -> dict[str, Any]:
        plain = {
            "term": "column",
            "family": self.name,
            "coefficients": self.coefficient_names,
            "values": self.coefficients.tolist(),
            "unit": self.unit,
            "shared": list(self.shared),
        }
        if self.family.known:
            plain["known_medians"] = list(self.known_medians.values())
        return plain
