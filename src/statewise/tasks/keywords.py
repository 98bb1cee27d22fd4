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
_CONTEXT_SWITCHES = ("context_emissions", "shrink")  # these need any order but 1


def given(settings: Settings, *keys: str) -> dict[str, Any]:
    """Those of ``keys`` that are set."""
    return {key: settings[key] for key in keys if settings.get(key) is not None}


def model_keywords(settings: Settings) -> dict[str, Any]:
    """Keywords for `select` or `HMMClassifier`."""
    keywords = given(settings, *names_of(KEYWORDS))
    families = _families(keywords.get("emission", "auto"))
    _refuse_unused_parts(settings, families)
    if "emission" in keywords:
        lag = keywords.pop("lag", None) if any(map(has_own_lag, families.values())) else None
        specs = {column: spec_from_settings(name, lag, settings.get("components")) for column, name in families.items()}
        keywords["emission"] = specs.get(None, specs)
    if "means_on" in keywords:
        keywords["means_on"] = _means_on(keywords["means_on"])
    if given(settings, "order") or any(map(settings.get, _CONTEXT_SWITCHES)):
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


def _refuse_unused_parts(settings: Settings, families: Mapping[str | None, str]) -> None:
    """Refuse a setting such as ``components`` without the family or the order that it is a part of."""
    for key in given(settings, *_NEEDS):
        owner, value = _NEEDS[key]
        if settings[key] is not False and value not in (*families.values(), settings.get("order")):
            raise InputError(f"The setting {key!r} has a meaning only with the {owner} {value!r}.")


def _means_on(names: Any) -> Any:
    """The covariates by column, from a list such as ["load~hour", "load~heat"]. Anything else stays as it is."""
    if not isinstance(names, list) or not names or not all("~" in name for name in names):
        return names
    by_column: dict[str, list[str]] = {}
    for name in names:
        column, covariate = name.split("~", 1)
        by_column.setdefault(column, []).append(covariate)
    return by_column


def _order(settings: Settings) -> Any:
    """The keyword ``order``: a number, or a `Variable` if the settings ask for more than a number can say."""
    order = given(settings, "order").get("order", 1)
    if str(order).isdecimal():
        order = int(order)
    emissions = "context" if settings.get("context_emissions") else "state"
    shrink = bool(settings.get("shrink"))
    if order == "variable":
        return Variable(**given(settings, "max_depth", "tree"), emissions=emissions, shrink=shrink)
    switches = [key for key in _CONTEXT_SWITCHES if settings.get(key)]
    if not switches:
        return order
    if not isinstance(order, int) or order < 2:
        raise InputError(f"The setting {switches[0]!r} has a meaning only with the order 'variable', or one above 1.")
    return Variable(max_depth=order, emissions=emissions, tree="full", shrink=shrink)


def _families(emission: str | Mapping[str, str]) -> dict[str | None, str]:
    """Each column's family, from a mapping or text such as step=gamma,angle=von-mises.

    The key None stands for every column.
    """
    if isinstance(emission, Mapping):
        return {str(column): name for column, name in emission.items()}
    if "=" not in emission:
        return {None: emission}
    pairs = [item.rpartition("=") for item in next(csv.reader([emission], skipinitialspace=True)) if item.strip()]
    families: dict[str | None, str] = {column.strip(): name.strip() for column, _, name in pairs}
    if "" in families or len(families) < len(pairs):
        raise InputError(f"Give each column one family, as in step=gamma,angle=von-mises, not {emission!r:.80}.")
    return families
