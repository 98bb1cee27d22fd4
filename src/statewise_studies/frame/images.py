"""A study's images, from public data, a generator or a folder, and the features taken from them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from statewise.basics.output import PathLike
from statewise.classification.items import image_sequences
from statewise.features.registry import features_from_plain, features_to_plain
from statewise.readers.images import ImageSet, read_labelled_images, write_images
from statewise_studies.frame.archives import IMAGE_SETS, Archive, read_archive
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.generated_images import generate_faces, generate_shapes
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.stored import write_sequences

_SOURCE_KEYS = ("features", "classes", "n_classes", "per_class")


def with_images(case: Case) -> Case:
    """Moves the settings that describe images to the case's source, so that changing another keeps the features."""
    settings = {key: value for key, value in case.settings.items() if key not in _SOURCE_KEYS}
    source = {key: case.settings[key] for key in _SOURCE_KEYS if key in case.settings}
    if "n_classes" in source:
        source |= {"seed": settings["seed"], "input": str(case.path / "images")}
    return replace(case, settings=settings, source=source)


def generate_images(source: Settings, folder: PathLike) -> None:
    """Draws the shapes or faces that `source` describes, into `images` under the folder."""
    generate = generate_shapes if source["features"]["kind"] == "contour" else generate_faces
    images = generate(source["n_classes"], source["per_class"], derive_seed(source["seed"], "images"))
    write_images(Path(folder, "images"), images.names, map(images.read, range(len(images))))


def public_images(path: PathLike) -> Archive | None:
    """The public set of images that a file of this name holds, if any."""
    return next((it for it in IMAGE_SETS if it.file_name == Path(path).name and Path(path).is_file()), None)


def read_source(source: Settings) -> ImageSet:
    """The images of `input`, or with `testing` those of `test`. A built-in study's input is the data that it needs."""
    if source.get("testing"):
        return read_labelled_images(source["test"])
    if "input" in source:
        path = Path(source["input"])
        archive = public_images(path)
        if archive is None:
            return read_labelled_images(source["input"])
    else:
        archive = next(images for images in IMAGE_SETS if images.file_name in source["needs"])
        path = Path(source["data_dir"], archive.file_name)
    return read_archive(archive, path, source.get("classes"), source.get("per_class"))


def extract_features(source: Settings, folder: PathLike) -> None:
    """Turns the images of `source` into sequences, and stores them in the folder."""
    images = read_source(source)
    features = features_from_plain(source["features"])
    data = image_sequences(images, features, threads=1)
    items = {"name": images.names, "label": images.labels or ()}
    write_sequences(folder, data, items, features=features_to_plain(features), notes=data.notes)
