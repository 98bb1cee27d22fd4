"""The workflow's config: each study's defaults under the user's keys, checked against one schema."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators

from statewise.errors import InputError
from statewise_studies.frame.case import Settings
from statewise_studies.frame.keys import (
    COUNT,
    NON_NEGATIVE,
    POSITIVE,
    PROTOCOL,
    SWITCH,
    TEXT,
    WHOLE,
    JsonSchema,
    one_of,
    section,
)
from statewise_studies.own import ENTRY
from statewise_studies.planner.values import refused_values
from statewise_studies.presentation.sections import SECTIONS
from statewise_studies.registry import STUDIES

_MODEL = section(
    means={"type": "array", "minItems": 1, "items": {"type": "number"}},
    variances={"type": "array", "items": POSITIVE},
    transitions={"type": "array", "items": {"type": "array", "items": NON_NEGATIVE}},
) | {"required": ["means", "variances", "transitions"]}


def config_schema() -> JsonSchema:
    return section(
        data_dir=TEXT,
        download=SWITCH,
        mirror={"type": ["string", "null"], "pattern": "^https?://"},
        seed=WHOLE,
        jobs_per_study=COUNT | {"maximum": 1000},
        quick=SWITCH,
        paper_studies={"type": ["boolean", "array"], "items": one_of(*SECTIONS)},
        studies={
            "type": "object",
            "propertyNames": {"type": "string", "pattern": r"^\w[\w.-]*$"},
            "additionalProperties": ENTRY,
        },
        protocol=PROTOCOL,
        models={"type": "object", "propertyNames": {"type": "string"}, "additionalProperties": _MODEL},
        **{name: section(**study.keys) for name, study in STUDIES.items() if study.keys},
        speed=section(quick=SWITCH),
    )


def checked_config(config: Settings, defaults: Path) -> Settings:
    """A plain copy of the config, over the files in `defaults`. Raises with every unknown key and bad value."""
    config = _plain(_over_defaults(config, defaults))
    validator = Draft202012Validator(config_schema())
    for error in list(validator.iter_errors(config)):
        if isinstance(error.instance, str) and error.validator in ("type", "pattern"):
            _read_as_json(config, list(error.absolute_path), error.instance)
    _make_counts_integers(config)
    problems = sorted(map(_describe, validator.iter_errors(config))) or refused_values(config)
    if problems:
        raise InputError("\n  ".join(["The config cannot be used (see config/README.md):", *problems]))
    for settings in (config, *config["studies"].values()):
        for key in {"data_dir", "input", "test"} & set(settings):
            settings[key] = _expanded(settings[key])
    return config


def _plain(value: Any) -> Any:
    """The value in JSON's types. Every key is text, and so is what YAML reads as a date."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    return str(value)


def _expanded(path: str) -> str:
    """The path with `~` spelled out."""
    try:
        return str(Path(path).expanduser())
    except RuntimeError:
        raise InputError(f"The path {path!r} in the config starts with the home folder of an unknown user.") from None


def _over_defaults(config: Settings, folder: Path) -> Settings:
    """The config, with the shared defaults and those of each study in `folder` for what it leaves out."""
    # Snakemake skips the Snakefile's `configfile` for a module that is given a config.
    shared = yaml.safe_load((folder.parent / "config.yaml").read_text(encoding="utf-8"))
    config = _merged(shared, config)
    defaults: Settings = {}
    for file in sorted(folder.glob("*.yaml")):
        settings = yaml.safe_load(file.read_text(encoding="utf-8"))
        quick = settings.pop("quick", {})
        defaults |= _merged(settings, quick) if str(config.get("quick")).lower() == "true" else settings
    return dict.fromkeys(config) | _merged(defaults, config)  # the config's own keys stay first


def _merged(base: Any, changes: Any) -> Any:
    """`base` with the `changes` made to it, at every depth."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _read_as_json(config: Settings, path: Sequence[Any], text: str) -> None:
    """Replaces the text at `path` by the value that it spells. Snakemake gives nested `--config` values as text."""
    parent = reduce(getitem, path[:-1], config)
    if parent[path[-1]] == text:
        with suppress(ValueError):
            parent[path[-1]] = json.loads(text.lower())


def _make_counts_integers(config: Settings) -> None:
    """Turns a count such as 4.0 into 4. JSON schema lets it pass, but Python cannot count with it."""
    types = Draft202012Validator.TYPE_CHECKER.redefine("integer", lambda _, value: isinstance(value, int))
    strict = validators.extend(Draft202012Validator, type_checker=types)(config_schema())
    for error in list(strict.iter_errors(config)):
        if error.validator == "type" and isinstance(error.instance, float) and error.instance.is_integer():
            *path, key = error.absolute_path
            reduce(getitem, path, config)[key] = int(error.instance)


def _describe(error: ValidationError) -> str:
    """A line that says where the config is wrong, and how."""
    place = ".".join(map(str, error.absolute_path))
    if error.validator != "additionalProperties":
        return f"{place}: {error.message}"
    known = error.schema["properties"]
    unknown = ", ".join(repr(key) for key in error.instance if key not in known)
    return f"{place or 'top level'}: unknown key {unknown}. The keys are {', '.join(known)}."
