"""Fitting with some parameters held. No M-step can hold just any, so the others climb the exact gradient instead."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.words import in_a_list
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.curvature import STEP
from statewise.inference.free_values import FreeValues
from statewise.inference.uncertainty import Estimates
from statewise.parameters.quantities import Quantity
from statewise.transitions.chain import Chain

_PARTS = {"emission": ("emission", "outliers"), "transitions": ("transition", "stay"), "start": ("start",)}
FARTHEST = 30.0
MOVES = 1e-7  # the least slope of a quantity by a free value on which it depends


class HoldingTrainer(Trainer):
    """Its fits are plain maximum likelihood."""

    n_held = 0

    def hold(self, estimates: Estimates, names: Sequence[str]) -> None:
        """Hold the free values that the named quantities depend on."""
        free, quantities = FreeValues(estimates.chain, estimates.emission), estimates.quantities
        for name in (name for name in names if not any(_is_called(quantity, name) for quantity in quantities)):
            known = dict.fromkeys([*_PARTS, *(own.parameter for own in quantities if own.part == "emission")])
            raise InputError(f"fixed names {name!r}, which the model lacks. It takes {', '.join(known)}.")
        named = np.array([any(_is_called(quantity, name) for name in names) for quantity in quantities])
        moved = (estimates.of(*free.at(free.centre + step * free.units)) for step in STEP * np.eye(len(free.centre)))
        with np.errstate(invalid="ignore"):
            slopes = (
                np.column_stack([estimates.linked(own) - estimates.linked(estimates.values) for own in moved]) / STEP
            )
        slopes = np.nan_to_num(slopes, posinf=0, neginf=0)
        slopes /= np.maximum(abs(slopes).max(axis=1, keepdims=True), 1e-300)
        is_held = (abs(slopes[named]) > MOVES).any(axis=0)
        frozen = ~named & slopes.any(axis=1) & ~(abs(slopes[:, ~is_held]) > MOVES).any(axis=1)
        if others := list(dict.fromkeys(quantities[n].name for n in np.flatnonzero(frozen))):
            raise InputError(f"What fixed names can only be held together with {in_a_list(others)}. Name those too.")
        self.held, self.n_held = np.flatnonzero(is_held), int(np.linalg.matrix_rank(slopes[named], tol=1e-4))
        self.settings, self.regularisation = (
            replace(self.settings, smoothing=0.0),
            self.regularisation._replace(smoothing=0.0),
        )

    def fit(self, chain: Chain, emission: Emission, **_: Any) -> Fit:
        from scipy.optimize import minimize  # slow to import

        free, history = FreeValues(chain, emission), list[float]()
        loose, scale = np.delete(np.arange(len(free.centre)), self.held), self.data.n_rows**-0.5

        def model_at(point: Floats) -> tuple[Chain, Emission]:
            values = free.centre.copy()
            values[loose] += point * scale * free.units[loose]
            return free.at(values)

        def loss(point: Floats) -> tuple[float, Floats]:
            try:
                log_likelihood, gradient = free.gradient(*model_at(point), self.expectation, self.regularisation)
            except InputError:  # a covariance that is not positive definite
                return 1e30, 0 * point
            return min(-log_likelihood, 1e30), -np.nan_to_num(gradient[loose]) * scale

        def note(intermediate_result: Any) -> None:
            history.append(-intermediate_result.fun)
            if self.clock.is_up():
                raise StopIteration

        if len(loose) and (cap := self.settings.max_iterations):
            with np.errstate(all="ignore"):
                bounds = [[self._reach(free, int(place), sign) / scale for sign in (-1, 1)] for place in loose]
                options = {"maxiter": cap, "gtol": 1e-4, "ftol": 1e-14, "maxcor": 50}
                found = minimize(loss, np.zeros(len(loose)), jac=True, bounds=bounds, callback=note, options=options)
            chain, emission = model_at(found.x)
        if not (expected := self.expectation.expect(chain, emission).copy()).log_likelihood > -np.inf:
            raise InputError("The data is impossible under the initial model or the topology.")
        converged = len(history) < self.settings.max_iterations and not self.clock.cut_short
        return Fit(chain, emission, *expected, history, converged, self.n_held)

    def _reach(self, free: FreeValues, place: int, sign: int) -> float:
        """How many units one value can move before a spread falls under its floor."""
        scales, direction = self.regularisation.scales, free.units * (np.arange(len(free.centre)) == place)
        scales = scales._replace(floors=0.999 * scales.floors)

        def is_too_far(units: float) -> bool:
            try:
                return bool(free.at(free.centre + sign * units * direction)[1].at_floor(scales).any())
            except InputError:
                return True

        steps = np.arange(0, FARTHEST, 1e-3)
        return sign * (steps[max(bisect(steps, False, key=is_too_far) - 1, 0)] if is_too_far(FARTHEST) else np.inf)


def _is_called(quantity: Quantity, name: str) -> bool:
    if name in _PARTS:
        return quantity.part in _PARTS[name]
    return name == quantity.name or (quantity.part == "emission" and name in (quantity.parameter, quantity.term))
