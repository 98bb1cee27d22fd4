"""Plain settings, as flags or a config give them, to the library's keywords."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import statewise as sw
from statewise.checks import whole_number
from statewise.errors import InputError
from statewise.limits import MAX_STATES

Settings: TypeAlias = Mapping[str, Any]  # a missing key and None both mean the default

_PASSED_ON = (
    *("emission", "topology", "order", "min_states", "max_states", "strategy", "criterion"),
    *("smoothing", "restarts", "tolerance", "max_iterations", "seed", "threads"),
)
_NEEDS = {
    "lag": ("emission", "autoregressive"),
    "components": ("emission", "mixture"),
    "max_depth": ("order", "variable"),
    "context_emissions": ("order", "variable"),
}


def given(settings: Settings, *keys: str) -> dict[str, Any]:
    """Those of ``keys`` that are set."""
    return {key: settings[key] for key in keys if settings.get(key) is not None}


def model_keywords(settings: Settings) -> dict[str, Any]:
    """Keywords for `select`, `Options` or `HMMClassifier`."""
    for key in given(settings, *_NEEDS):
        owner, value = _NEEDS[key]
        if settings[key] is not False and settings.get(owner) != value:
            raise InputError(f"The setting {key!r} has a meaning only with the {owner} {value!r}.")
    keywords = given(settings, *_PASSED_ON)
    if keywords.get("emission") == "autoregressive":
        keywords["emission"] = sw.Autoregressive(**given(settings, "lag"))
    elif keywords.get("emission") == "mixture":
        keywords["emission"] = sw.Mixture(**given(settings, "components"))
    if keywords.get("order") == "variable":
        emissions = "context" if settings.get("context_emissions") else "state"
        keywords["order"] = sw.Variable(**given(settings, "max_depth"), emissions=emissions)
    elif str(keywords.get("order")).isdecimal():
        keywords["order"] = int(keywords["order"])
    if settings.get("states") is not None:
        if given(settings, "min_states", "max_states"):
            raise InputError("Give either the number of states or a range for it, not both.")
        size = whole_number("states", settings["states"], 1, MAX_STATES)
        keywords["min_states"] = keywords["max_states"] = size
    return keywords
