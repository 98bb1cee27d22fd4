"""Covariates of the transitions, and each training sequence's own offsets, as a piece of a `Logit` chain.

The logit of a step from context i to state s gains slopes[i, s] @ x. The features x of the row that is entered are its
standardised covariates, and then an indicator of each sequence, whose slopes are the offsets.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers, finite_array
from statewise.basics.checks import field, whole_number
from statewise.basics.limits import MAX_OWN_CHAINS, MAX_SLOPE
from statewise.data.inputs import Inputs
from statewise.data.regressors import Regressors
from statewise.data.roles import Roles, names_of
from statewise.errors import InputError
from statewise.parameters import sequence_effects
from statewise.parameters.quantities import Quantity

# The standard deviation of the offsets between sequences, in logits: where a fit begins, and its floor.
FIRST_SPREAD = 0.5
LEAST_SPREAD = 1e-3


class Covariates(NamedTuple):
    """The slopes of each step's logit on the covariates, and after them its offset in each training sequence."""

    regressors: Regressors
    slopes: Floats  # (C, S, features)
    log_spreads: Floats  # (C, S), of the offsets

    @classmethod
    def without_effect(cls, regressors: Regressors, n_sequences: int, shape: tuple[int, ...]) -> Covariates:
        """Slopes and offsets of 0, for a chain whose steps have this ``shape``."""
        whole_number("With transitions per sequence, the number of sequences", n_sequences, 0, MAX_OWN_CHAINS)
        slopes = np.zeros((*shape, len(regressors.names) + n_sequences))
        return cls(regressors, slopes, np.full(shape, np.log(FIRST_SPREAD)))

    @property
    def n_sequences(self) -> int:
        return self.slopes.shape[2] - len(self.regressors.names)

    def features(self, inputs: Inputs) -> Floats:
        """(rows, features). The covariates of a first row may be missing, since no step leads into it."""
        own = np.nan_to_num(self.regressors.standardised(inputs.transition_covariates))
        return np.hstack([own, inputs.groups[:, None] == np.arange(self.n_sequences)])

    def take(self, contexts: Integers, states: Integers) -> Covariates:
        """The slopes of these contexts and states, in this order."""
        places = np.ix_(contexts, states)
        return self._replace(slopes=self.slopes[places], log_spreads=self.log_spreads[places])

    def precisions(self, ridge: float) -> Floats:
        """The precision of each slope's Gaussian prior."""
        precisions = np.full(self.slopes.shape, ridge)
        self._of_offsets(precisions)[:] = np.exp(-2 * self.log_spreads)[:, :, None]
        return precisions

    def penalty(self, ridge: float) -> float:
        """What the prior of the slopes takes from the objective. That of the offsets is in `log_shrinkage`."""
        return ridge * float((self.slopes[:, :, : len(self.regressors.names)] ** 2).sum()) / 2

    def log_shrinkage(self, informations: Floats, moving: np.ndarray) -> float:
        """What the log-likelihood loses when the offsets are integrated out.

        ``informations`` has one value per slope. ``moving`` marks the steps that have slopes.
        """
        parts = self.log_spreads, self._of_offsets(self.slopes), self._of_offsets(informations)
        return sequence_effects.log_shrinkage(*(part[moving] for part in parts))

    def with_stepped_spreads(self, informations: Floats, stride: float) -> Covariates:
        """A copy in which the offsets' spreads have taken one step towards their estimate."""
        parts = self.log_spreads, self._of_offsets(self.slopes), self._of_offsets(informations)
        return self._replace(log_spreads=sequence_effects.stepped_log_spreads(*parts, LEAST_SPREAD, stride))

    def _of_offsets(self, by_slope: Floats) -> Floats:
        """The offsets' part of an array that is shaped like ``slopes``, as a view."""
        return by_slope[:, :, len(self.regressors.names) :]

    def effects(self, intercepts: Floats, moving: np.ndarray, states: Sequence[Any]) -> list[Quantity]:
        """Each step's intercept and slopes, in the user's units."""
        names = self.regressors.names
        if not names:
            return []
        effects = np.dstack(self.regressors.in_own_units(intercepts, self.slopes[:, :, : len(names)]))
        effects[~moving] = np.nan
        found = []
        for s, state in enumerate(map(str, states)):
            found.append(Quantity("intercept", effects[:, s, 0], "identity", "transition", state, ""))
            for c, name in enumerate(names, start=1):
                found.append(Quantity("slope", effects[:, s, c], "identity", "transition", state, name))
        return found

    def spreads(self, moving: np.ndarray, states: Sequence[Any]) -> list[Quantity]:
        """How much each step's logit varies between sequences."""
        if not self.n_sequences:
            return []
        spreads = np.where(moving, np.exp(self.log_spreads), np.nan)
        return [
            Quantity("probability", spreads[:, s], "log", "transition", str(state), between_sequences=True)
            for s, state in enumerate(states)
        ]

    def to_plain(self) -> dict[str, Any]:
        plain = {"covariates": self.regressors.to_plain() | {"sequences": self.n_sequences}}
        return plain | {"slopes": self.slopes.tolist(), "log_spreads": self.log_spreads.tolist()}

    @classmethod
    def from_plain(cls, plain: dict[str, Any], shape: tuple[int, ...], roles: Roles) -> Covariates:
        own = field(plain, "covariates", dict)
        found = cls.without_effect(Regressors.from_plain(own), own.get("sequences", 0), shape)
        if found.regressors.names != names_of(roles.transitions_on):
            raise InputError("roles does not list the covariates that the transitions have slopes for.")
        found.slopes[:] = finite_array("slopes", field(plain, "slopes"), found.slopes.shape, MAX_SLOPE)
        if found.n_sequences:
            found.log_spreads[:] = np.clip(finite_array("log_spreads", field(plain, "log_spreads"), shape), -30, 30)
        return found
