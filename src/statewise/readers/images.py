"""Folders of images."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from statewise.basics.arrays import Floats, Integers
from statewise.basics.limits import MAX_IMAGES
from statewise.basics.output import PathLike, atomic_path
from statewise.errors import InputError
from statewise.readers.pictures import SUFFIXES, GreyLevels, is_image, read_picture

_SYSTEM_FILES = ("__macosx", "thumbs.db", "desktop.ini")


@dataclass(frozen=True, eq=False)
class ImageSet:
    """Named images, each decoded when it is asked for."""

    names: tuple[str, ...]
    labels: tuple[str, ...] | None
    load: Callable[[str], Floats]
    notes: tuple[str, ...] = ()
    open: Callable[[str], GreyLevels] | None = None  # where a file says more than its array of levels

    @classmethod
    def of_pictures(
        cls, names: tuple[str, ...], labels: tuple[str, ...] | None, picture: Callable[[str], GreyLevels]
    ) -> ImageSet:
        """The set whose images ``picture`` opens by name."""
        return cls(names, labels, lambda name: picture(name).levels, open=picture)

    def __len__(self) -> int:
        return len(self.names)

    def read(self, index: int) -> Floats:
        return self.load(self.names[index])

    def picture(self, name: str) -> GreyLevels:
        """An image's grey levels, with the level of white if its file or type gives one."""
        return self.open(name) if self.open else GreyLevels.of(self.load(name))

    def take(self, indices: Sequence[int] | Integers) -> ImageSet:
        labels = None if self.labels is None else tuple(self.labels[i] for i in indices)
        return replace(self, names=tuple(self.names[i] for i in indices), labels=labels)


def read_image(source: Path | IO[bytes], name: str) -> Floats:
    """An image's grey levels. ``name`` is for messages."""
    return read_picture(source, name).levels


def holds_images(path: PathLike) -> bool:
    """Whether ``path`` is an image, or a folder in which at least half of the files are."""
    path = Path(path)
    if not path.is_dir():
        return is_image(path)
    found = [is_image(file) for file in islice(_files(path), MAX_IMAGES)]
    return any(found) and 2 * sum(found) >= len(found)


def read_images(path: PathLike) -> ImageSet:
    """One image, or all under a folder. They have labels if each lies in a sub-folder."""
    root = Path(path)
    if root.is_file():
        return ImageSet.of_pictures((root.name,), None, lambda _: read_picture(root, str(root)))
    if not root.is_dir():
        raise InputError(f"There is no file or folder {root}.")
    files = list(islice(_files(root), MAX_IMAGES + 1))
    if len(files) > MAX_IMAGES:
        raise InputError(f"{root} holds more than the limit of {MAX_IMAGES:,} files.")
    every_name = sorted((file.relative_to(root).as_posix() for file in files), key=natural_order)
    found = {name: is_image(root / name) for name in every_name}
    names = tuple(name for name in every_name if found[name])
    if not names:
        raise InputError(f"{root} holds no images. These are read: {', '.join(SUFFIXES)}.")
    labels = _folders_of(names) if all("/" in name for name in names) else None
    images = ImageSet.of_pictures(names, labels, lambda name: read_picture(root / name, str(root / name)))
    return replace(images, notes=listing("Skipped as not images", [name for name in every_name if not found[name]]))


def read_labelled_images(folder: PathLike) -> ImageSet:
    """The images of a folder that has a sub-folder for each class."""
    images = read_images(folder)
    kept = images.take([i for i, name in enumerate(images.names) if "/" in name])
    if not kept.names:
        raise InputError(f"{folder} has no sub-folders of images. Put each class in a folder of its own.")
    labels = _folders_of(kept.names)
    loose = [name for name in images.names if "/" not in name]
    empty = [entry.name for entry in _entries(Path(folder)) if entry.is_dir() and entry.name not in set(labels)]
    notes = listing("Skipped as in no class folder", loose) + listing("Skipped as folders without images", empty)
    return replace(kept, labels=labels, notes=images.notes + notes)


def write_images(folder: PathLike, names: Iterable[str], images: Iterable[Floats]) -> None:
    for name, image in zip(names, images, strict=True):
        with atomic_path(Path(folder) / name) as temporary:
            Image.fromarray(np.clip(np.rint(image), 0, 255).astype(np.uint8)).save(temporary)


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts ``s2`` before ``s10``."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name


def listing(lead: str, names: Sequence[str]) -> tuple[str, ...]:
    """A note that names the first few, if there are any."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return (f"{lead}: {', '.join(names[:5])}{more}.",) if names else ()


def _entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from None
    return [e for e in entries if not e.name.startswith(".") and e.name.lower() not in _SYSTEM_FILES]


def _files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every visible file. Links to folders are followed, unless they lead in a circle."""
    above = (*above, folder.resolve())
    for entry in _entries(folder):
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in above:
            yield from _files(entry, above)


def _folders_of(names: Iterable[str]) -> tuple[str, ...]:
    """The top folder in each name."""
    return tuple(name.partition("/")[0] for name in names)
