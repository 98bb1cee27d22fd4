"""Checks the workflow's config against its schema."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from statewise.errors import InputError

Settings = dict[str, Any]


def checked_config(config: Settings, schema_path: Path) -> Settings:
    """A plain copy of the config. Raises with every key that is unknown or has a bad value."""
    validator = Draft202012Validator(yaml.safe_load(schema_path.read_text(encoding="utf-8")))
    config = json.loads(json.dumps(config, default=str))
    for error in list(validator.iter_errors(config)):
        if isinstance(error.instance, str) and error.validator in ("type", "pattern"):
            _read_as_json(config, list(error.absolute_path), error.instance)
    problems = sorted(map(_describe, validator.iter_errors(config))) or _unknown_models(config)
    if problems:
        raise InputError("\n  ".join(["The config cannot be used (see config/README.md):", *problems]))
    for settings in (config, *config["studies"].values()):
        for key in {"data_dir", "input", "test"} & set(settings):
            settings[key] = str(Path(settings[key]).expanduser())
    return config


def _read_as_json(config: Settings, path: Sequence[Any], text: str) -> None:
    """Snakemake hands over every value nested in `--config` as text."""
    parent = reduce(getitem, path[:-1], config)
    if parent[path[-1]] == text:
        with suppress(ValueError):
            parent[path[-1]] = json.loads(text.lower())


def _describe(error: ValidationError) -> str:
    place = ".".join(map(str, error.absolute_path))
    if error.validator != "additionalProperties":
        return f"{place}: {error.message}"
    known = error.schema["properties"]
    unknown = ", ".join(repr(key) for key in error.instance if key not in known)
    return f"{place or 'top level'}: unknown key {unknown}. The keys are {', '.join(known)}."


def _unknown_models(config: Settings) -> list[str]:
    return [
        f"{table}.experiments.{experiment}: {model!r} is not among `models`."
        for table in ("table1", "table2")
        for experiment, models in config[table]["experiments"].items()
        for model in models
        if model not in config["models"]
    ]
