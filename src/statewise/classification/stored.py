"""A trained classifier and its settings as plain data."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import distributions, positive_array
from statewise.basics.checks import field, one_of
from statewise.classification.classes import encode_labels
from statewise.classification.observing import Observer, delta_name
from statewise.classification.trained import Trained
from statewise.classification.tuning import Tuning
from statewise.data.schema import Schema
from statewise.emissions.choices import Autoregressive, Mixture, checked_specs
from statewise.errors import InputError
from statewise.features.registry import features_from_plain, features_to_plain
from statewise.model.model import Model
from statewise.readers.pictures import Scale
from statewise.spec import Variable

_OBJECTS: dict[str, Any] = {"autoregressive": Autoregressive, "mixture": Mixture, "variable": Variable}


def to_plain(trained: Trained, keywords: Mapping[str, Any]) -> dict[str, Any]:
    plain = {
        "settings": _settings_to_plain(keywords),
        "features": trained.observer.features and features_to_plain(trained.observer.features),
        "notes": list(trained.notes),
        "classes": trained.classes.tolist(),
        "priors": trained.priors.tolist(),
        "models": [models[0].to_plain() for models in trained.ensembles],
        "further_models": [[model.to_plain() for model in models[1:]] for models in trained.ensembles],
        "temperature": trained.temperature,
    }
    if trained.scale is not None:
        plain["grey_scale"] = list(trained.scale)
    if trained.observer.deltas:
        plain["deltas_of"] = trained.observer.schema.to_plain()
    if trained.tuning is not None:
        plain["tuning"] = {"keywords": trained.tuning.keywords, "table": trained.tuning.table.to_dict("list")}
    return plain


def from_plain(plain: dict[str, Any]) -> Trained:
    labels = field(plain, "classes", list)
    with _in_field("classes"):
        classes, _ = encode_labels(labels * 2)  # twice, or fractions would look like measurements
        if classes.tolist() != labels:
            raise InputError("The classes must be distinct and sorted.")
    priors = distributions("The field 'priors'", field(plain, "priors"), (len(classes),))
    ensembles = _ensembles(plain, len(classes))
    scale = None
    if "grey_scale" in plain:
        scale = Scale(*positive_array("The field 'grey_scale'", plain["grey_scale"], (2,)).tolist())
    temperature = float(positive_array("The field 'temperature'", plain.get("temperature", 1), ()))
    notes = tuple(map(str, field(plain, "notes", list)))
    tuning = _tuning(plain["tuning"]) if "tuning" in plain else None
    return Trained(classes, priors, ensembles, _observer(plain, ensembles[0][0]), notes, scale, temperature, tuning)


def _ensembles(plain: dict[str, Any], count: int) -> list[tuple[Model, ...]]:
    stored = field(plain, "models", list)
    with _in_field("models"):
        if len(stored) != count:
            raise InputError(f"There are {len(stored)} models for {count} classes.")
        firsts = [Model.from_plain(model) for model in stored]
    further = field(plain, "further_models", list) if "further_models" in plain else [[]] * count
    with _in_field("further_models"):
        if len(further) != count or not all(
            isinstance(more, list) and len(more) == len(further[0]) for more in further
        ):
            raise InputError(f"Each of the {count} classes must have a list of equally many models.")
        ensembles = [(first, *map(Model.from_plain, more)) for first, more in zip(firsts, further, strict=True)]
    if len({model.columns for models in ensembles for model in models}) > 1:
        raise InputError("In the field 'models': The models must have the same columns.")
    return ensembles


def _observer(plain: dict[str, Any], model: Model) -> Observer:
    stored = field(plain, "features")
    with _in_field("features"):
        features = None if stored is None else features_from_plain(stored)
    with _in_field("deltas_of"):
        schema = Schema.from_plain(plain["deltas_of"]) if "deltas_of" in plain else model.schema
    if features is not None and not set(schema.columns) <= set(features.columns):
        raise InputError("In the field 'models': The models have columns that the features do not give.")
    alphabets = {name: domain.alphabet for name, domain in zip(model.columns, model.emission.domains, strict=True)}
    deltas = tuple(name for name in schema.columns if "deltas_of" in plain and delta_name(name) in model.columns)
    own_families = bool(field(plain, "settings", dict).get("discover"))
    return Observer(schema, tuple(map(alphabets.get, schema.columns)), features, deltas, own_families)


def _tuning(plain: Any) -> Tuning:
    with _in_field("tuning"):
        keywords, columns = field(plain, "keywords", dict), field(plain, "table", dict)
        chosen = field(columns, "chosen", list)
        if chosen.count(True) != 1 or any(len(field(columns, name, list)) != len(chosen) for name in columns):
            raise InputError("The table must have columns of one length, and one chosen row.")
        return Tuning(keywords, pd.DataFrame(columns))


def _settings_to_plain(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """``threads`` is left out: it belongs to the machine."""
    special = ("threads", "emission", "features", "priors")
    plain = {name: _plain(value) for name, value in keywords.items() if name not in special}
    specs = checked_specs(keywords["emission"])
    plain["emission"] = {"columns": _plain(specs)} if isinstance(specs, Mapping) else _plain(specs)
    features, priors = keywords["features"], keywords["priors"]
    # Features are written in full, so as not to lean on defaults, unless that would close them to tuning.
    in_full = features is not None and not (keywords["tune"] and isinstance(features, str | Mapping))
    plain["features"] = features_to_plain(features_from_plain(features)) if in_full else _plain(features)
    by_class = isinstance(priors, Mapping | pd.Series)  # JSON would turn numeric classes into text
    plain["priors"] = [float(share) for _, share in sorted(priors.items())] if by_class else _plain(priors)
    return plain


def settings_from_plain(plain: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
    settings = dict(plain)
    with _in_field("settings"):
        for name, value in plain.items():
            one_of("A setting", name, known)
            if name == "emission" and isinstance(value, dict) and "columns" in value:
                settings[name] = {column: _object(spec) for column, spec in field(value, "columns", dict).items()}
            elif name in ("emission", "order"):
                settings[name] = _object(value)
    return settings


def _object(plain: Any) -> Any:
    if not isinstance(plain, dict):
        return plain
    kind = _OBJECTS[one_of("kind", field(plain, "kind"), _OBJECTS)]
    return kind(**{key: plain.get(key, default) for key, default in asdict(kind()).items()})


def _plain(value: Any) -> Any:
    for name, kind in _OBJECTS.items():
        if isinstance(value, kind):
            return {"kind": name, **_plain(asdict(value))}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return sorted(value) if isinstance(value, Set) else np.asarray(value).tolist()


@contextmanager
def _in_field(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the field {name!r}: {error}") from None
