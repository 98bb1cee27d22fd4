"""What is classified: sequences, or images that any feature settings turn into sequences."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.threads import parallel_map
from statewise.data.sequences import Sequences, offsets_of
from statewise.errors import InputError
from statewise.features.contour import ContourFeatures
from statewise.features.registry import Features
from statewise.readers.images import ImageSet, listing, read_images
from statewise.readers.pictures import WHITE, GreyLevels, Range, Scale, read_picture
from statewise.readers.tables import training_data

_KEPT_SETTINGS = 6  # feature settings whose results tuning keeps in memory


class Extracted(NamedTuple):
    """The items as sequences."""

    data: Sequences
    scale: Scale | None  # of the grey levels


class _Opened(NamedTuple):
    subject: Floats  # what the features are taken from: an outline, or the pixels
    range: Range
    has_more_pages: bool


@dataclass(frozen=True, eq=False)
class Items:
    """Sequences or images, or a part of them, from which features are extracted on demand.

    A part shares the features of its whole, since those of one image never depend on another's.
    """

    _extract: Callable[[Any], Extracted]
    reads_images: bool = False  # with any settings
    _chosen: Integers | None = None

    @classmethod
    def of(cls, given: Any, features: Features | None, threads: int | None, tuning: bool = False) -> Items:
        """The items that a user has ``given``. Unless they are for ``tuning``, they serve ``features`` alone."""
        if isinstance(given, Items):
            return given
        if features is None or isinstance(given, Sequences):
            extracted = Extracted(training_data(listed(given)), None)
        elif tuning:
            return cls(_reusing_extractor(as_image_set(given), threads), reads_images=True)
        else:
            extracted = extract(as_image_set(given), features, threads)
        return cls(lambda _: extracted)

    def extracted(self, features: Features | None) -> Extracted:
        whole = self._extract(features)
        return whole if self._chosen is None else whole._replace(data=whole.data.take(self._chosen))

    def take(self, indices: Integers) -> Items:
        return replace(self, _chosen=indices if self._chosen is None else self._chosen[indices])


def listed(given: Any) -> Any:
    """A list, in place of the Series or object array of sequences that scikit-learn's splitters hand on."""
    ragged = getattr(given, "ndim", None) == 1 and given.dtype == object and len(given)
    return list(given) if ragged and np.ndim(next(iter(given))) > 0 else given


def image_sequences(images: ImageSet, features: Features, threads: int | None = None) -> Sequences:
    """The images' features, with their grey levels on the usual scale from 0 to WHITE."""
    return extract(images, features, threads, Scale(WHITE, WHITE)).data


def extract(
    images: ImageSet,
    features: Features,
    threads: int | None,
    scale: Scale | None = None,
    rescale: bool = True,
    opener: Callable[[str], _Opened] | None = None,
) -> Extracted:
    """A sequence of features for each image.

    With ``rescale``, every image is brought to ``scale``, which by default is that of the whole set. ``opener``
    stands in for reading an image by its name.
    """

    def observe(name: str) -> tuple[Floats, Range, bool]:
        subject, levels, has_more_pages = opener(name) if opener else _open(images, name, features)
        return _naming_errors(name, features.observe, subject), levels, has_more_pages

    parts, ranges, paged = zip(*parallel_map(observe, images.names, threads), strict=True)
    own_scale = Scale.of(ranges)
    if rescale and features.linear:
        # A set of one type is on one scale, however dark some of it is.
        alike = scale is None and len({levels._replace(peak=0) for levels in ranges}) == 1
        if not alike:
            parts = tuple(
                part * (scale or own_scale).factor(levels) for part, levels in zip(parts, ranges, strict=True)
            )
    skipped = [name for name, more in zip(images.names, paged, strict=True) if more]
    data = Sequences(
        values=np.concatenate(parts),
        offsets=offsets_of([len(part) for part in parts]),
        columns=features.columns,
        alphabets=(None,) * len(features.columns),
        names=images.names,
        notes=images.notes + listing("Only the first page or frame was read", skipped),
    )
    return Extracted(data, scale or own_scale)


def _reusing_extractor(images: ImageSet, threads: int | None) -> Callable[[Features], Extracted]:
    """A function that extracts with any settings. It traces each outline once, and keeps its latest results."""
    trace = cache(lambda name: _open(images, name, ContourFeatures()))

    @lru_cache(_KEPT_SETTINGS)
    def extractor(features: Features) -> Extracted:
        return extract(images, features, threads, opener=trace if isinstance(features, ContourFeatures) else None)

    return extractor


def as_image_set(images: Any) -> ImageSet:
    """An `ImageSet` from a list of image arrays or files, a stack of arrays, or one image."""
    if isinstance(images, ImageSet):
        return images
    if isinstance(images, str | PathLike):
        return read_images(images)
    if isinstance(images, np.ndarray) and images.ndim == 2:
        images = [images]
    if not isinstance(images, list | tuple | np.ndarray | pd.Series) or len(images) == 0:
        raise InputError("This classifier takes images: give a list of 2-D arrays or of image files.")
    by_name = {f"image {index}": image for index, image in enumerate(images)}

    def picture(name: str) -> GreyLevels:
        image = by_name[name]
        return read_picture(Path(image), str(image)) if isinstance(image, str | PathLike) else GreyLevels.of(image)

    return ImageSet.of_pictures(tuple(by_name), None, picture)


def _open(images: ImageSet, name: str, features: Features) -> _Opened:
    picture = images.picture(name)
    return _Opened(_naming_errors(name, features.subject, picture.levels), Range.of(picture), picture.has_more_pages)


def _naming_errors(name: str, step: Callable[[Any], Floats], given: Any) -> Floats:
    """Return ``step(given)``, and put the image's name before any error."""
    try:
        return step(given)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
