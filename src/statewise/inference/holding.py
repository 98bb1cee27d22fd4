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

_QUANTITIES_OF_PART = {"emission": ("emission", "outliers"), "transitions": ("transition", "stay"), "start": ("start",)}
FARTHEST_BOUND = 30.0  # units; a value that meets no floor within so many is taken as unbounded
WORST_LOSS = 1e30  # stands for an impossible model, as the optimiser needs finite values
LEAST_SLOPE = 1e-7  # the least slope of a quantity by a free value on which it depends


class HoldingTrainer(Trainer):
    """A trainer that keeps some free values as they are. Its fits are plain maximum likelihood."""

    n_held = 0

    def hold(self, estimates: Estimates, names: Sequence[str]) -> None:
        """Hold the free values that the named quantities depend on."""
        quantities = estimates.quantities
        _check_names(names, quantities)
        is_named = np.array([any(_is_called(quantity, name) for name in names) for quantity in quantities])
        slopes = _relative_slopes(estimates)
        depends = abs(slopes) > LEAST_SLOPE
        is_held = depends[is_named].any(axis=0)
        is_frozen_too = ~is_named & slopes.any(axis=1) & ~depends[:, ~is_held].any(axis=1)
        if is_frozen_too.any():
            others = list(dict.fromkeys(quantities[n].name for n in np.flatnonzero(is_frozen_too)))
            raise InputError(f"What fixed names can only be held together with {in_a_list(others)}. Name those too.")
        self.held = np.flatnonzero(is_held)
        self.n_held = int(np.linalg.matrix_rank(slopes[is_named], tol=1e-4))
        self.settings = replace(self.settings, smoothing=0.0)
        self.regularisation = self.regularisation._replace(smoothing=0.0)

    def fit(self, chain: Chain, emission: Emission, **_: Any) -> Fit:
        """The fit that L-BFGS-B reaches from these start values, moving only the values that are not held."""
        from scipy.optimize import minimize  # slow to import

        free = FreeValues(chain, emission)
        history: list[float] = []
        loose = np.delete(np.arange(len(free.centre)), self.held)
        scale = self.data.n_rows**-0.5

        def model_at(point: Floats) -> tuple[Chain, Emission]:
            values = free.centre.copy()
            values[loose] += point * scale * free.units[loose]
            return free.at(values)

        def loss(point: Floats) -> tuple[float, Floats]:
            try:
                log_likelihood, gradient = free.gradient(*model_at(point), self.expectation, self.regularisation)
            except InputError:  # a covariance that is not positive definite
                return WORST_LOSS, 0 * point
            return min(-log_likelihood, WORST_LOSS), -np.nan_to_num(gradient[loose]) * scale

        def note(intermediate_result: Any) -> None:
            history.append(-intermediate_result.fun)
            if self.clock.is_up():
                raise StopIteration

        cap = self.settings.max_iterations
        if len(loose) and cap:
            with np.errstate(all="ignore"):
                bounds = [[self._reach(free, int(place), sign) / scale for sign in (-1, 1)] for place in loose]
                options = {"maxiter": cap, "gtol": 1e-4, "ftol": 1e-14, "maxcor": 50}
                found = minimize(loss, np.zeros(len(loose)), jac=True, bounds=bounds, callback=note, options=options)
            chain, emission = model_at(found.x)
        expected = self.expectation.expect(chain, emission).copy()
        if not expected.log_likelihood > -np.inf:
            raise InputError("The data is impossible under the initial model or the topology.")
        converged = len(history) < self.settings.max_iterations and not self.clock.cut_short
        return Fit(chain, emission, *expected, history, converged, self.n_held)

    def _reach(self, free: FreeValues, place: int, sign: int) -> float:
        """How many units one value can move before a spread falls under its floor."""
        scales = self.regularisation.scales
        direction = free.units * (np.arange(len(free.centre)) == place)
        scales = scales._replace(floors=0.999 * scales.floors)

        def is_too_far(units: float) -> bool:
            try:
                return bool(free.at(free.centre + sign * units * direction)[1].at_floor(scales).any())
            except InputError:
                return True

        if not is_too_far(FARTHEST_BOUND):
            return sign * np.inf
        steps = np.arange(0, FARTHEST_BOUND, 1e-3)
        first_too_far = bisect(steps, False, key=is_too_far)
        return sign * steps[max(first_too_far - 1, 0)]


def _check_names(names: Sequence[str], quantities: Sequence[Quantity]) -> None:
    """Refuse a name that stands for none of the model's quantities."""
    for name in names:
        if not any(_is_called(quantity, name) for quantity in quantities):
            known = dict.fromkeys(
                [*_QUANTITIES_OF_PART, *(own.parameter for own in quantities if own.part == "emission")]
            )
            raise InputError(f"fixed names {name!r}, which the model lacks. It takes {', '.join(known)}.")


def _relative_slopes(estimates: Estimates) -> Floats:
    """(quantities, free values): the slopes of each linked quantity, as shares of its steepest one."""
    free = FreeValues(estimates.chain, estimates.emission)
    centres = estimates.linked(estimates.values)
    changes = []
    with np.errstate(invalid="ignore"):
        for step in STEP * np.eye(len(free.centre)):
            moved = estimates.of(*free.at(free.centre + step * free.units))
            changes.append(estimates.linked(moved) - centres)
        slopes = np.nan_to_num(np.column_stack(changes) / STEP, posinf=0, neginf=0)
    return slopes / np.maximum(abs(slopes).max(axis=1, keepdims=True), 1e-300)


def _is_called(quantity: Quantity, name: str) -> bool:
    """Whether ``name`` stands for this quantity: as its part of the model, its full name, its parameter or its term."""
    if name in _QUANTITIES_OF_PART:
        return quantity.part in _QUANTITIES_OF_PART[name]
    return name == quantity.name or (quantity.part == "emission" and name in (quantity.parameter, quantity.term))
