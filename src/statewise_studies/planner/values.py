"""Faults in a config that its schema cannot see. The library's own checks find them, before any job starts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from statewise.errors import InputError
from statewise.features.registry import features_from_plain
from statewise.spec import split_keywords
from statewise.tasks.keywords import given
from statewise_studies.frame.case import Settings
from statewise_studies.paper.synthetic import true_model
from statewise_studies.registry import STUDIES

Checks = dict[str, Callable[[], object]]  # by the place in the config


def refused_values(config: Settings) -> list[str]:
    """A line for each place where the library refuses a value. The config must already fit the schema."""
    shared: Checks = {"protocol": partial(_check_numbers, config["protocol"])}
    for name, model in config["models"].items():
        shared[f"models.{name}"] = partial(true_model, model)
    # A fault in the shared protocol would be listed again for every study.
    return _refusals(shared) or _refusals(_checks_of_studies(config))


def _checks_of_studies(config: Settings) -> Checks:
    entries = {name: config[name] for name in STUDIES if name in config}
    entries |= {f"studies.{name}": entry for name, entry in config["studies"].items()}
    checks: Checks = {}
    for place, entry in entries.items():
        if "protocol" in entry:
            checks[f"{place}.protocol"] = partial(_check_numbers, config["protocol"] | entry["protocol"])
        if "features" in entry:
            checks[f"{place}.features"] = partial(features_from_plain, entry["features"])
        if "options" in entry:
            checks[f"{place}.options"] = partial(_check_numbers, entry["options"])
    return checks


def _check_numbers(settings: Settings) -> None:
    """Raises if the library refuses the sizes, the tolerance or the smoothing."""
    split_keywords(given(settings, "min_states", "max_states", "tolerance", "smoothing"))


def _refusals(checks: Checks) -> list[str]:
    """A line for each check that raises."""
    lines = []
    for place, check in checks.items():
        try:
            check()
        except InputError as error:
            lines.append(f"{place}: {error}")
    return lines
