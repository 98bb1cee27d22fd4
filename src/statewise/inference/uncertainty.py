"""Standard errors and intervals: from the observed information, or from a parametric bootstrap.

Both take the structure as given: the number of states, the families and the covariates.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats
from statewise.basics.clock import Clock
from statewise.basics.threads import parallel_map
from statewise.emissions.abilities import WithOffsets
from statewise.emissions.protocols import Emission
from statewise.inference.baum_welch import Trainer
from statewise.inference.curvature import FLAT, Curvature, ValuePlaces, curvature
from statewise.inference.free_values import FreeValues
from statewise.inference.predictive import tails_of
from statewise.inference.simulation import simulate
from statewise.parameters.links import LINKS
from statewise.parameters.quantities import Quantity
from statewise.transitions.chain import Chain
from statewise.transitions.continuous import in_continuous_time

WIDEST_DRAW = 2.0  # the standard deviation, in units, with which a value that the data hardly bounds is drawn
PRESSING = 0.25  # standard errors from the unconstrained maximum, beyond which a bound holds a value
UNIDENTIFIED = 1e-7  # an eigenvalue of the information's correlation matrix
INVOLVED = 0.1  # the share of a quantity's slope that makes it depend on a value at a bound, or an unidentified one
ANGLES = {"angle", "degrees"}
GIVEN_STRUCTURE = "The intervals take the chosen structure as given: the number of states, families and covariates."


def _context_name(context: Sequence[int], states: Sequence[Any]) -> Any:
    """What to call a context: by its state, or by its several states with spaces between."""
    if len(context) == 1:
        return states[context[0]]
    return " ".join(str(states[state]) for state in context)


class Estimates:
    """All that a model reports, as one flat list."""

    def __init__(
        self,
        chain: Chain,
        emission: Emission,
        columns: Sequence[str],
        states: Sequence[Any],
        after: float | None = None,
    ) -> None:
        """With ``after``, a chain in continuous time adds the chance of each state after that long."""
        self.chain = chain
        self.emission = emission
        self._columns = columns
        self._states = states
        self._after = after
        contexts = [_context_name(context, states) for context in chain.contexts]
        quantities = self._quantities(chain, emission)
        rows = []  # a quantity and a state or context, for each value
        for quantity in quantities:
            owners = states if len(quantity.values) == len(states) else contexts
            rows += [(quantity, owner) for owner in owners]
        values = np.concatenate([quantity.values for quantity in quantities])
        self._kept = ~np.isnan(values)
        self.values = values[self._kept]
        self.quantities, self._owners = zip(*compress(rows, self._kept), strict=True)
        links = [quantity.link for quantity in self.quantities]
        self.links = {link: np.array(links) == link for link in links}  # which values have each link

    def _quantities(self, chain: Chain, emission: Emission) -> list[Quantity]:
        found = [*(emission.quantities(self._columns) if emission.hidden else []), *chain.quantities(self._states)]
        if self._after is None:
            return found
        chances = zip(in_continuous_time(chain).after(self._after).T, map(str, self._states), strict=True)
        return found + [Quantity(f"after {self._after:g}", own, "logit", "transition", state) for own, state in chances]

    def of(self, chain: Chain, emission: Emission) -> Floats:
        """The same quantities in another model. Angles are taken within half a turn of the estimates."""
        values = np.concatenate([q.values for q in self._quantities(chain, emission)])[self._kept]
        for link in self.links.keys() & ANGLES:
            values = np.where(self.links[link], self.values + LINKS[link].inverse(values - self.values), values)
        return values

    def linked(self, values: Floats, inverse: bool = False) -> Floats:
        """The values on the scales of their links, or with ``inverse`` back from those."""
        out = values.copy()
        with np.errstate(all="ignore"):
            for name, own in self.links.items():
                if name not in ANGLES:  # an angle's interval stays in one piece, and may pass pi
                    transform = LINKS[name].inverse if inverse else LINKS[name].forward
                    out[..., own] = transform(values[..., own])
        return out

    def summary(
        self, errors: Any = np.nan, lower: Any = np.nan, upper: Any = np.nan, boundary: Any = False
    ) -> pd.DataFrame:
        """A table of the estimates with these errors and intervals. A value on a ``boundary`` gets neither."""
        boundary = np.broadcast_to(boundary, len(self.values))
        uncertain = {"se": errors, "lower": lower, "upper": upper}
        table = pd.DataFrame(
            {"parameter": [q.name for q in self.quantities], "state": self._owners, "estimate": self.values}
            | {name: np.where(boundary, np.nan, values) for name, values in uncertain.items()}
            | {"boundary": boundary}
        )
        table.attrs["note"] = GIVEN_STRUCTURE
        return table


def free_count(chain: Chain, emission: Emission) -> int:
    """How many changes of the model the observed information takes."""
    return ValuePlaces.of(chain, emission).n_directions


def by_information(estimates: Estimates, trainer: Trainer, level: float) -> pd.DataFrame:
    """Wald intervals on the scale of each link. Values on a boundary are held fixed, so they spoil no others."""
    z = NormalDist().inv_cdf(tails_of(level)[1])
    places, gradient, curvatures, information, slopes = _curvature(estimates, trainer)
    inner = (curvatures > FLAT) & (gradient**2 < PRESSING**2 * curvatures) & ~np.isin(places, trainer.held)
    roots = np.sqrt(curvatures[inner])
    strengths, directions = np.linalg.eigh(information[np.ix_(inner, inner)] / np.outer(roots, roots))
    along = (slopes[:, inner] / roots) @ directions
    firm = strengths > UNIDENTIFIED
    with np.errstate(all="ignore"):
        errors = np.sqrt((along[:, firm] ** 2 / strengths[firm]).sum(axis=1))
        boundary = ~(_norms(slopes[:, ~inner]) < INVOLVED * _norms(slopes))
        errors[_norms(along[:, ~firm]) > INVOLVED * _norms(along)] = np.nan
        centres = estimates.linked(estimates.values)
        lower = estimates.linked(centres - z * errors, inverse=True)
        upper = estimates.linked(centres + z * errors, inverse=True)
        # A central difference carries the errors back to the user's units.
        left = estimates.linked(centres - 1e-4 * errors, inverse=True)
        right = estimates.linked(centres + 1e-4 * errors, inverse=True)
    # What depends on no free value is fixed: by the structure at a limit, or else taken as given.
    fixed = _norms(slopes) == 0
    return estimates.summary(
        errors=np.where(fixed, np.nan, (right - left) / 2e-4),
        lower=np.where(fixed, np.nan, lower),
        upper=np.where(fixed, np.nan, upper),
        boundary=np.where(fixed, ~np.isfinite(centres), boundary),
    )


def plausible_values(estimates: Estimates, trainer: Trainer, count: int) -> Floats:
    """Free values, drawn from the normal approximation. A chain's that the data hardly bounds are drawn widely."""
    found = _curvature(estimates, trainer)
    free = FreeValues(estimates.chain, estimates.emission)
    varied = (found.curvatures > FLAT) | (found.places < len(estimates.chain.free()))
    varied &= ~np.isin(found.places, trainer.held)
    strengths, directions = np.linalg.eigh(found.information[np.ix_(varied, varied)])
    shifts = np.random.default_rng(0).normal(size=(count, len(strengths)))
    places = found.places[varied]
    values = np.tile(free.centre, (count, 1))
    values[:, places] += (shifts / np.sqrt(np.maximum(strengths, WIDEST_DRAW**-2))) @ directions.T * free.units[places]
    return values


def _norms(rows: Floats) -> Floats:
    return np.sqrt((rows**2).sum(axis=1))


def _curvature(estimates: Estimates, trainer: Trainer) -> Curvature:
    """The curvature at the estimates, with the slopes of the linked quantities."""

    def reported(chain: Chain, emission: Emission) -> Floats:
        return estimates.linked(estimates.of(chain, emission))

    found = curvature(estimates.chain, estimates.emission, trainer, reported)
    found.slopes[~np.isfinite(estimates.linked(estimates.values))] = 0
    return found


def by_bootstrap(estimates: Estimates, trainer: Trainer, level: float, replicates: int, seed: int) -> pd.DataFrame:
    """Percentile intervals. A replicate has the data's lengths, covariates and gaps. Its fit starts at the estimate."""
    tails = tails_of(level)
    chain = estimates.chain
    emission = estimates.emission
    data = trainer.data
    known = trainer.prepared.roles.known_states
    settings = replace(trainer.settings, threads=1, progress=None)

    def refit(replicate: int) -> Floats:
        rng = np.random.default_rng([seed, replicate])
        drawn = emission.with_offsets(rng.standard_normal) if isinstance(emission, WithOffsets) else emission
        states, values = simulate(chain, drawn, trainer.inputs, data.offsets, rng)
        copy = replace(data, values=np.where(np.isnan(data.values), np.nan, values))
        if known:
            is_unnamed = np.isnan(trainer.inputs.known_state) | (states >= len(emission.state_names))
            labels = np.where(is_unnamed, np.nan, states)
            spare = {name: data.cells(name) for name in trainer.prepared.roles.columns if name in data.spare}
            copy = replace(copy, spare=spare | {known.column: (labels, known.levels)})
        own_trainer = trainer.changed(clock=Clock(settings.time_limit)).on(copy, settings=settings)
        fit = own_trainer.fit(chain, drawn)
        return estimates.of(fit.chain, fit.emission)

    draws = np.array(parallel_map(refit, range(replicates), trainer.settings.threads))
    lower, upper = np.quantile(draws, tails, axis=0)
    at_limit = estimates.links.get("logit", False) & (np.minimum(estimates.values, 1 - estimates.values) < 1e-6)
    return estimates.summary(draws.std(axis=0, ddof=1), lower, upper, at_limit)
