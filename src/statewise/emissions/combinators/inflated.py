"""A positive or unit column with a mass at 0, or at 1: the product of where a value lies and, if inside, what it is."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.emissions.categorical import Categorical
from statewise.emissions.combinators.combination import Combination
from statewise.emissions.protocols import Emission
from statewise.parameters.quantities import Quantity


class Inflated(Combination):
    """The emission of one column with masses at its ends.

    Its first term models the values inside the range. Its second models each value's place, as a symbol: 0 for inside,
    and from 1 for the masses.
    """

    def __init__(self, inside: Emission, masses: Sequence[float], shares: Any) -> None:
        """``shares`` is (states, 1 + masses): the probability of a value inside the range, and of each mass."""
        place = Categorical.over_columns([shares], alphabets=[range(1 + len(masses))])
        super().__init__([inside, place], columns=[[0], [0]])
        self.name = inside.name
        self.masses = tuple(masses)
        self.domains = (inside.domains[0]._replace(masses=self.masses),)

    def with_inputs(self, inputs: Inputs) -> Iterator[tuple[Emission, Inputs]]:
        """The first term with the values that lie inside, and the second with each value's place."""
        places = np.where(np.isnan(inputs.values), np.nan, (inputs.values == self.masses) @ self._mass_places[:, None])
        inside = np.where(places > 0, np.nan, inputs.values)
        places[inputs.is_opening(self.lag)] = np.nan  # such a row adds no density at all
        return zip(self.terms, map(inputs.with_values, (inside, places)), strict=True)

    @property
    def _mass_places(self) -> Integers:
        return np.arange(1, 1 + len(self.masses))

    def _parts(self) -> tuple[Emission, Floats]:
        """The term for the values inside, and the probabilities (states, 1 + masses) of the places."""
        inside, where = self.terms
        return inside, where.symbol_probabilities()[0]

    def at_floor(self, scales: Scales) -> np.ndarray:
        return self.terms[0].at_floor(scales)

    def locations(self) -> Floats:
        inside, shares = self._parts()
        return shares[:, :1] * inside.locations() + (shares[:, 1:] @ self.masses)[:, None]

    def mean(self, states: Integers, inputs: Inputs) -> Floats:
        inside, shares = self._parts()
        return shares[states, :1] * inside.mean(states, inputs) + (shares[:, 1:] @ self.masses)[states, None]

    def cdf(self, state: int, inputs: Inputs) -> Floats:
        inside, shares = self._parts()
        return shares[state, 0] * inside.cdf(state, inputs) + (inputs.values >= self.masses) @ shares[state, 1:, None]

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        values, places = (term.sample(states, inputs, rng) for term in self.terms)
        return np.where(places > 0, np.take([0.0, *self.masses], places.astype(np.int64)), values)

    def symbol_probabilities(self) -> dict[int, Floats]:
        return {}

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        inside, shares = self._parts()
        masses = zip(self.masses, shares.T[1:], strict=True)
        own = [Quantity("probability", p, "logit", subject=columns[0], term=f"{end:g}") for end, p in masses]
        return inside.quantities(columns) + own

    def to_plain(self) -> dict[str, Any]:
        inside, shares = self._parts()
        return {"term": "inflated", "inside": inside.to_plain(), "masses": list(self.masses), "shares": shares.tolist()}
