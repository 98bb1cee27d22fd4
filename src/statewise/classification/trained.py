"""A trained classifier, apart from scikit-learn, and its form in a file."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, distributions, positive_array
from statewise.basics.checks import field
from statewise.basics.threads import parallel_map
from statewise.classification.classifier_spec import ClassifierSpec
from statewise.classification.labels import encode_labels, log_posteriors
from statewise.classification.observer import Observer, delta_name
from statewise.data.schema import Schema
from statewise.data.sequences import Sequences
from statewise.emissions.choices import checked_specs
from statewise.errors import InputError
from statewise.features.registry import features_from_plain, features_to_plain
from statewise.model.model import Model
from statewise.model.stored_keywords import keywords_from_plain, keywords_to_plain
from statewise.readers.pictures import Scale


@dataclass(frozen=True, eq=False)
class Tuning:
    """What tuning chose, and what it tried."""

    keywords: dict[str, Any]  # with these in place of tune=True, a classifier comes out the same
    table: pd.DataFrame  # a row per candidate, in the order tried: its settings, accuracy, brier, chosen


@dataclass(frozen=True, eq=False)
class Trained:
    """All that is needed to classify: each class's models and prior, and how items are read."""

    classes: np.ndarray
    priors: Floats
    ensembles: list[tuple[Model, ...]]  # by class; the first model is the one that was chosen or asked for
    observer: Observer
    notes: tuple[str, ...]
    temperature: float = 1.0
    tuning: Tuning | None = None

    def log_likelihoods(self, data: Sequences, threads: int | None) -> Floats:
        score = partial(self.observer.class_scores, views=self.observer.views(data))
        return np.column_stack(parallel_map(score, self.ensembles, threads))

    def log_posteriors(self, log_likelihoods: Floats) -> Floats:
        return log_posteriors(log_likelihoods / self.temperature, self.priors)


def trained_to_plain(trained: Trained, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The content of a classifier's file. ``keywords`` are those of its `HMMClassifier`."""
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
    if trained.observer.scale is not None:
        plain["grey_scale"] = list(trained.observer.scale)
    if trained.observer.deltas:
        plain["deltas_of"] = trained.observer.schema.to_plain()
    if trained.tuning is not None:
        plain["tuning"] = {"keywords": trained.tuning.keywords, "table": trained.tuning.table.to_dict("list")}
    return plain


def trained_from_plain(plain: dict[str, Any]) -> Trained:
    labels = field(plain, "classes", list)
    with _in_field("classes"):
        classes, _ = encode_labels(labels * 2)  # twice, or fractions would look like measurements
        if classes.tolist() != labels:
            raise InputError("The classes must be distinct and sorted.")
    priors = distributions("The field 'priors'", field(plain, "priors"), (len(classes),))
    ensembles = _read_ensembles(plain, len(classes))
    temperature = float(positive_array("The field 'temperature'", plain.get("temperature", 1), ()))
    notes = tuple(map(str, field(plain, "notes", list)))
    tuning = _read_tuning(plain["tuning"]) if "tuning" in plain else None
    return Trained(classes, priors, ensembles, _read_observer(plain, ensembles[0][0]), notes, temperature, tuning)


def _read_ensembles(plain: dict[str, Any], count: int) -> list[tuple[Model, ...]]:
    stored = field(plain, "models", list)
    with _in_field("models"):
        if len(stored) != count:
            raise InputError(f"There are {len(stored)} models for {count} classes.")
        firsts = [Model.from_plain(model) for model in stored]
    further = field(plain, "further_models", list) if "further_models" in plain else [[]] * count
    with _in_field("further_models"):
        is_even = all(isinstance(more, list) and len(more) == len(further[0]) for more in further)
        if len(further) != count or not is_even:
            raise InputError(f"Each of the {count} classes must have a list of equally many models.")
        ensembles = [(first, *map(Model.from_plain, more)) for first, more in zip(firsts, further, strict=True)]
    if len({model.columns for models in ensembles for model in models}) > 1:
        raise InputError("In the field 'models': The models must have the same columns.")
    return ensembles


def _read_observer(plain: dict[str, Any], model: Model) -> Observer:
    stored = field(plain, "features")
    with _in_field("features"):
        features = None if stored is None else features_from_plain(stored)
    with _in_field("deltas_of"):
        schema = Schema.from_plain(plain["deltas_of"]) if "deltas_of" in plain else model.schema
    if features is not None and not set(schema.columns) <= set(features.columns):
        raise InputError("In the field 'models': The models have columns that the features do not give.")
    scale = None
    if "grey_scale" in plain:
        scale = Scale(*positive_array("The field 'grey_scale'", plain["grey_scale"], (2,)).tolist())
    alphabets = {name: domain.alphabet for name, domain in zip(model.columns, model.emission.domains, strict=True)}
    deltas = tuple(name for name in schema.columns if "deltas_of" in plain and delta_name(name) in model.columns)
    own_families = bool(field(plain, "settings", dict).get("discover"))
    return Observer(schema, tuple(map(alphabets.get, schema.columns)), features, scale, deltas, own_families)


def _read_tuning(plain: Any) -> Tuning:
    with _in_field("tuning"):
        keywords = field(plain, "keywords", dict)
        columns = field(plain, "table", dict)
        chosen = field(columns, "chosen", list)
        if chosen.count(True) != 1 or any(len(field(columns, name, list)) != len(chosen) for name in columns):
            raise InputError("The table must have columns of one length, and one chosen row.")
        return Tuning(keywords, pd.DataFrame(columns))


def _settings_to_plain(keywords: Mapping[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in keywords.items() if name != "threads"}  # which belongs to the machine
    features = keywords["features"]
    priors = keywords["priors"]
    # Features are written in full, so as not to lean on defaults, unless that would close them to tuning.
    if features is not None and not (keywords["tune"] and isinstance(features, str | Mapping)):
        settings["features"] = features_to_plain(features_from_plain(features))
    if isinstance(priors, Mapping | pd.Series):  # JSON would turn numeric classes into text
        settings["priors"] = [float(share) for _, share in sorted(priors.items())]
    return keywords_to_plain(settings)


def settings_from_plain(plain: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
    """The checked keywords of `HMMClassifier` that a file holds. ``known`` has the names of all its keywords."""
    stored = field(plain, "settings", dict)
    with _in_field("settings"):
        keywords = keywords_from_plain(stored, known)
        checked_specs(ClassifierSpec.of(keywords).model.emission)
    return keywords


@contextmanager
def _in_field(name: str) -> Iterator[None]:
    """A context that puts the name of the file's field before any error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In the field {name!r}: {error}") from None
