"""A column of angles in degrees, under a term that works in radians."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.domains import DEGREES, RADIANS
from statewise.data.inputs import Inputs
from statewise.data.scales import Scales
from statewise.emissions.combinators.combination import Combination
from statewise.emissions.protocols import Emission
from statewise.parameters.quantities import Quantity

RADIANS_PER_DEGREE = RADIANS / DEGREES


def inputs_in_radians(inputs: Inputs) -> Inputs:
    return inputs._replace(
        values=inputs.values * RADIANS_PER_DEGREE,
        past=inputs.past * RADIANS_PER_DEGREE,
        last_seen=inputs.last_seen * RADIANS_PER_DEGREE,
    )


def scales_in_radians(scales: Scales) -> Scales:
    return Scales(
        centres=scales.centres * RADIANS_PER_DEGREE,
        spreads=scales.spreads * RADIANS_PER_DEGREE,
        resolutions=scales.resolutions * RADIANS_PER_DEGREE,
        floors=scales.floors * RADIANS_PER_DEGREE**2,
    )


class InDegrees(Combination):
    """The emission of one column of angles in degrees. Its one term sees them in radians."""

    def __init__(self, in_radians: Emission) -> None:
        super().__init__([in_radians], columns=[[0]])
        self.domains = (in_radians.domains[0]._replace(turn=DEGREES),)

    def with_inputs(self, inputs: Inputs) -> Iterator[tuple[Emission, Inputs]]:
        yield self.terms[0], inputs_in_radians(inputs)

    def scales_for(self, scales: Scales, columns: Sequence[int]) -> Scales:
        return scales_in_radians(scales)

    def calls(self) -> Integers | None:
        """None, since the term's kernels would give densities per radian."""
        return None

    def log_densities(self, block: Floats) -> Floats:
        """The log-densities (states, rows) per degree. The first feature is the angle, if it is scored."""
        return super().log_densities(block) + np.log(RADIANS_PER_DEGREE) * ~np.isnan(block[0])

    def locations(self) -> Floats:
        return super().locations() / RADIANS_PER_DEGREE

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return super().sample(states, inputs, rng) / RADIANS_PER_DEGREE

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        """The term's parameters, with the location and its slopes in degrees."""
        in_radians = super().quantities(columns)
        angles = (in_radians[0].parameter, "slope", "mean")
        found = []
        for quantity in in_radians:
            if quantity.parameter in angles:
                link = "degrees" if quantity.link == "angle" else quantity.link
                quantity = quantity._replace(values=quantity.values / RADIANS_PER_DEGREE, link=link)
            found.append(quantity)
        return found

    def to_plain(self) -> dict[str, Any]:
        return {"term": "degrees", "in_radians": self.terms[0].to_plain()}
