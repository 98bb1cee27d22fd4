"""A classifier's keywords, checked once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from statewise.basics.checks import non_negative, whole_number
from statewise.basics.keywords import listed_names
from statewise.basics.limits import MAX_STATES
from statewise.errors import InputError
from statewise.features.registry import Features, features_from_plain
from statewise.spec import Options

Progress = Callable[[str], None] | None
MOST_MODELS = 32


@dataclass(frozen=True, eq=False)
class Blueprint:
    """What a classifier adds to the options of its models."""

    n_states: int | None = None
    priors: Any = None
    features: Features | None = None
    stationary_start: bool | None = None
    deltas: bool = False
    ensemble: int = 1
    min_spread: float | None = None
    calibrate: bool = False
    tune: bool = False
    discover: bool = False
    covariates: Any = None

    def __post_init__(self) -> None:
        if self.n_states is not None:
            whole_number("n_states", self.n_states, 1, MAX_STATES)
        if self.stationary_start not in (None, True, False):
            raise InputError(f"stationary_start must be None, True or False, not {self.stationary_start!r}.")
        for name in ("deltas", "calibrate", "tune", "discover"):
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r:.40}.")
        if listed_names("covariates", self.covariates) and not self.discover:
            raise InputError("covariates offers columns to discover. Without it, use transitions_on or means_on.")
        if self.discover and (self.n_states is not None or self.ensemble != 1):
            raise InputError("discover finds one model per class, and its size. Leave out n_states and ensemble.")
        whole_number("ensemble", self.ensemble, 1, MOST_MODELS)
        if self.min_spread is not None and non_negative("min_spread", self.min_spread) > 1:
            raise InputError(f"min_spread is a share of each column's spread, from 0 to 1, not {self.min_spread}.")

    @property
    def cyclic(self) -> bool:
        return self.features is not None and self.features.cyclic

    @property
    def starts_stationary(self) -> bool:
        return self.cyclic if self.stationary_start is None else self.stationary_start


def checked_keywords(keywords: Mapping[str, Any], progress: Progress = None) -> tuple[Options, Blueprint]:
    """Each keyword goes to whichever of the two has a field of its name."""
    own = {field.name for field in fields(Blueprint)}
    options = Options(**{name: value for name, value in keywords.items() if name not in own}, progress=progress)
    given = {name: value for name, value in keywords.items() if name in own and name != "features"}
    features = keywords.get("features")
    return options, Blueprint(**given, features=None if features is None else features_from_plain(features))
