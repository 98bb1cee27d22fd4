"""Plain settings, as flags or a config give them, to the library's keywords."""

from __future__ import annotations

import csv
from collections.abc import Mapping
from typing import Any, TypeAlias

from statewise.basics.checks import whole_number
from statewise.basics.keywords import names_of
from statewise.basics.limits import MAX_STATES
from statewise.emissions.choices import has_own_lag, spec_from_settings
from statewise.errors import InputError
from statewise.spec import Variable
from statewise.tasks.settings import CLASSIFYING, KEYWORDS

Settings: TypeAlias = Mapping[str, Any]  # a missing key and None both mean the default

# Settings that stand for a part of an object, and the keyword and value that they need.
_NEEDS = {
    "components": ("emission", "mixture"),
    "max_depth": ("order", "variable"),
    "tree": ("order", "variable"),
}
_OF_CONTEXTS = ("context_emissions", "shrink")  # these need any order but 1


def given(settings: Settings, *keys: str) -> dict[str, Any]:
    """Those of ``keys`` that are set."""
    return {key: settings[key] for key in keys if settings.get(key) is not None}


def model_keywords(settings: Settings) -> dict[str, Any]:
    """Keywords for `select` or `HMMClassifier`."""
    keywords = given(settings, *names_of(KEYWORDS))
    families = _families(keywords.get("emission", "auto"))
    for key in given(settings, *_NEEDS):
        owner, value = _NEEDS[key]
        if settings[key] is not False and value not in (*families.values(), settings.get("order")):
            raise InputError(f"The setting {key!r} has a meaning only with the {owner} {value!r}.")
    if "emission" in keywords:
        lag = keywords.pop("lag", None) if any(map(has_own_lag, families.values())) else None
        specs = {column: spec_from_settings(name, lag, settings.get("components")) for column, name in families.items()}
        keywords["emission"] = specs.get(None, specs)
    if isinstance(names := keywords.get("means_on"), list) and names and all("~" in name for name in names):
        pairs = [name.split("~", 1) for name in names]
        keywords["means_on"] = {column: [own for to, own in pairs if to == column] for column, _ in pairs}
    if given(settings, "order") or any(map(settings.get, _OF_CONTEXTS)):
        keywords["order"] = _order(settings)
    if settings.get("states") is not None:
        if given(settings, "min_states", "max_states"):
            raise InputError("Give either the number of states or a range for it, not both.")
        size = whole_number("states", settings["states"], 1, MAX_STATES)
        keywords["min_states"] = keywords["max_states"] = size
    return keywords


def classifier_keywords(settings: Settings) -> dict[str, Any]:
    """Keywords for `HMMClassifier`, except the features."""
    if given(settings, "regimes"):
        raise InputError("The setting 'regimes' is for discover on one table.")
    own = [name for name in names_of(CLASSIFYING) if name != "label"]
    keywords = model_keywords(settings) | given(settings, *own, "discover", "covariates")
    if given(settings, "states"):
        keywords["n_states"] = keywords.pop("min_states")
        del keywords["max_states"]
    return keywords


def _order(settings: Settings) -> Any:
    order = given(settings, "order").get("order", 1)
    order = int(order) if str(order).isdecimal() else order
    emissions, shrink = "context" if settings.get("context_emissions") else "state", bool(settings.get("shrink"))
    if order == "variable":
        return Variable(**given(settings, "max_depth", "tree"), emissions=emissions, shrink=shrink)
    for key in filter(settings.get, _OF_CONTEXTS):
        if not isinstance(order, int) or order < 2:
            raise InputError(f"The setting {key!r} has a meaning only with the order 'variable', or one above 1.")
        return Variable(order, emissions, "full", shrink)
    return order


def _families(emission: str | Mapping[str, str]) -> dict[str | None, str]:
    """By column, from a mapping or from text such as step=gamma,angle=von-mises. None stands for every column."""
    if isinstance(emission, Mapping):
        return {str(column): name for column, name in emission.items()}
    if "=" not in emission:
        return {None: emission}
    pairs = [item.rpartition("=") for item in next(csv.reader([emission], skipinitialspace=True)) if item.strip()]
    families: dict[str | None, str] = {column.strip(): name.strip() for column, _, name in pairs}
    if "" in families or len(families) < len(pairs):
        raise InputError(f"Give each column one family, as in step=gamma,angle=von-mises, not {emission!r:.80}.")
    return families
