"""A study's images, from an archive, a generator or a folder, and the features taken from them."""

from __future__ import annotations

from statewise.experiments.generated_images import generate_faces, generate_shapes
from statewise.experiments.seeds import derive_seed
from statewise.experiments.units import Settings
from statewise.io.archives import MPEG7, ORL, read_archive
from statewise.io.images import ImageSet, read_labelled_images, write_images
from statewise.io.output import PathLike


def generate_images(source: Settings, folder: PathLike) -> None:
    generate = generate_shapes if source["features"]["kind"] == "contour" else generate_faces
    images = generate(source["n_classes"], source["per_class"], derive_seed(source["seed"], "images"))
    write_images(folder, images.names, map(images.read, range(len(images))))


def read_source(source: Settings) -> ImageSet:
    if "archive" not in source:
        return read_labelled_images(source["input"])
    archive = MPEG7 if source["archive"] == MPEG7.file_name else ORL
    return read_archive(archive, source["input"], source.get("classes"), source.get("per_class"))
