"""The feature stage: a study's images to stored sequences."""

from __future__ import annotations

from pathlib import Path

from statewise.classification.images import image_sequences
from statewise.experiments.image_sources import read_source
from statewise.experiments.stored import write_sequences
from statewise.experiments.units import Settings
from statewise.features.settings import Features, features_from_plain, features_to_plain, suggest_features
from statewise.io.images import ImageSet, read_labelled_images
from statewise.io.output import PathLike


def extract_features(source: Settings, folder: PathLike) -> None:
    images = read_source(source)
    plain = source.get("features")
    features = features_from_plain(plain) if plain else suggest_features(images.read(0))
    if "test" in source:
        _store(read_labelled_images(source["test"]), features, Path(folder, "test"))
    _store(images, features, folder)


def _store(images: ImageSet, features: Features, folder: PathLike) -> None:
    data = image_sequences(images, features, threads=1)
    items = {"name": images.names, "label": images.labels or ()}
    write_sequences(folder, data, items, features=features_to_plain(features), notes=data.notes)
