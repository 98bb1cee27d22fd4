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

DEGREE = RADIANS / DEGREES


def inputs_in_radians(inputs: Inputs) -> Inputs:
    return inputs._replace(
        values=inputs.values * DEGREE, past=inputs.past * DEGREE, last_seen=inputs.last_seen * DEGREE
    )


def scales_in_radians(scales: Scales) -> Scales:
    return Scales(*(scale * DEGREE for scale in scales[:-1]), floors=scales.floors * DEGREE**2)  # type: ignore[misc]


class InDegrees(Combination):
    def __init__(self, in_radians: Emission) -> None:
        super().__init__([in_radians], [[0]])
        self.domains = (in_radians.domains[0]._replace(turn=DEGREES),)

    def with_inputs(self, inputs: Inputs) -> Iterator[tuple[Emission, Inputs]]:
        yield self.terms[0], inputs_in_radians(inputs)

    def scales_for(self, scales: Scales, columns: Sequence[int]) -> Scales:
        return scales_in_radians(scales)

    def calls(self) -> Integers | None:
        return None

    def log_densities(self, block: Floats) -> Floats:
        """Per degree. The first feature is the angle, if it is scored."""
        return super().log_densities(block) + np.log(DEGREE) * ~np.isnan(block[0])

    def locations(self) -> Floats:
        return super().locations() / DEGREE

    def sample(self, states: Integers, inputs: Inputs, rng: np.random.Generator) -> Floats:
        return super().sample(states, inputs, rng) / DEGREE

    def quantities(self, columns: Sequence[str]) -> list[Quantity]:
        location, *_ = found = super().quantities(columns)
        return [
            own._replace(values=own.values / DEGREE, link="degrees" if own.link == "angle" else own.link)
            if own.parameter in (location.parameter, "slope", "mean")
            else own
            for own in found
        ]

    def to_plain(self) -> dict[str, Any]:
        return {"term": "degrees", "in_radians": self.terms[0].to_plain()}
