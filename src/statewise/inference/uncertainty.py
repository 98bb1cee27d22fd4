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

WIDEST = 2.0  # the standard deviation, in units, with which such a value is drawn
PRESSING = 0.25  # standard errors from the unconstrained maximum, beyond which a bound holds a value
UNIDENTIFIED = 1e-7  # an eigenvalue of the information's correlation matrix
INVOLVED = 0.1  # the share of a quantity's slope that makes it depend on such a value
ANGLES = {"angle", "degrees"}
GIVEN_STRUCTURE = "The intervals take the chosen structure as given: the number of states, families and covariates."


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
        self.chain, self.emission, self._columns, self._states, self._after = chain, emission, columns, states, after
        contexts = [states[c[0]] if len(c) == 1 else " ".join(str(states[s]) for s in c) for c in chain.contexts]
        quantities = self._quantities(chain, emission)
        owners = [states if len(q.values) == len(states) else contexts for q in quantities]
        rows = [(q, owner, q.link) for q, own in zip(quantities, owners, strict=True) for owner in own]
        values = np.concatenate([q.values for q in quantities])
        self._kept = ~np.isnan(values)
        self.quantities, self._owners, links = zip(*compress(rows, self._kept), strict=True)
        self.values, self.links = values[self._kept], {link: np.array(links) == link for link in links}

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
        out = values.copy()
        with np.errstate(all="ignore"):
            for name, own in self.links.items():
                if name not in ANGLES:  # an angle's interval stays in one piece, and may pass pi
                    out[..., own] = (LINKS[name].inverse if inverse else LINKS[name].forward)(values[..., own])
        return out

    def summary(
        self, errors: Any = np.nan, lower: Any = np.nan, upper: Any = np.nan, boundary: Any = False
    ) -> pd.DataFrame:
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
    along, firm = (slopes[:, inner] / roots) @ directions, strengths > UNIDENTIFIED
    with np.errstate(all="ignore"):
        errors = np.sqrt((along[:, firm] ** 2 / strengths[firm]).sum(axis=1))
        boundary = ~(_size(slopes[:, ~inner]) < INVOLVED * _size(slopes))
        errors[_size(along[:, ~firm]) > INVOLVED * _size(along)] = np.nan
        centres = estimates.linked(estimates.values)
        lower, upper, left, right = (estimates.linked(centres + n * errors, True) for n in (-z, z, -1e-4, 1e-4))
    # What depends on no free value is fixed: by the structure at a limit, or else taken as given.
    fixed = _size(slopes) == 0
    errors, lower, upper = (np.where(fixed, np.nan, part) for part in ((right - left) / 2e-4, lower, upper))
    return estimates.summary(errors, lower, upper, np.where(fixed, ~np.isfinite(centres), boundary))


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
    values[:, places] += (shifts / np.sqrt(np.maximum(strengths, WIDEST**-2))) @ directions.T * free.units[places]
    return values


def _size(rows: Floats) -> Floats:
    return np.sqrt((rows**2).sum(axis=1))


def _curvature(estimates: Estimates, trainer: Trainer) -> Curvature:
    def reported(chain: Chain, emission: Emission) -> Floats:
        return estimates.linked(estimates.of(chain, emission))

    found = curvature(estimates.chain, estimates.emission, trainer, reported)
    found.slopes[~np.isfinite(estimates.linked(estimates.values))] = 0
    return found


def by_bootstrap(estimates: Estimates, trainer: Trainer, level: float, replicates: int, seed: int) -> pd.DataFrame:
    """Percentile intervals. A replicate has the data's lengths, covariates and gaps. Its fit starts at the estimate."""
    tails, chain, emission, data = tails_of(level), estimates.chain, estimates.emission, trainer.data
    known, settings = trainer.prepared.roles.known_states, replace(trainer.settings, threads=1, progress=None)

    def refit(replicate: int) -> Floats:
        rng = np.random.default_rng([seed, replicate])
        drawn = emission.with_offsets(rng.standard_normal) if isinstance(emission, WithOffsets) else emission
        states, values = simulate(chain, drawn, trainer.inputs, data.offsets, rng)
        copy = replace(data, values=np.where(np.isnan(data.values), np.nan, values))
        if known:
            labels = np.where(
                np.isnan(trainer.inputs.known_state) | (states >= len(emission.state_names)), np.nan, states
            )
            spare = {name: data.cells(name) for name in trainer.prepared.roles.columns if name in data.spare}
            copy = replace(copy, spare=spare | {known.column: (labels, known.levels)})
        return estimates.of(
            *trainer.changed(clock=Clock(settings.time_limit)).on(copy, settings=settings).fit(chain, drawn)[:2]
        )

    draws = np.array(parallel_map(refit, range(replicates), trainer.settings.threads))
    lower, upper = np.quantile(draws, tails, axis=0)
    at_limit = estimates.links.get("logit", False) & (np.minimum(estimates.values, 1 - estimates.values) < 1e-6)
    return estimates.summary(draws.std(axis=0, ddof=1), lower, upper, at_limit)
