"""One image: its grey levels, and which level is white."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from statewise.basics.limits import MAX_IMAGE_PIXELS
from statewise.errors import InputError

WHITE = 255.0
SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")  # a column named P1 would pass for a bitmap
_DECODERS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")  # not EPS, which would run a program
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, TypeError)  # Pillow's decoders raise all
_WHITE_OF_TYPE = {"b1": 1.0, "u1": WHITE, "u2": 65_535.0}
_USUAL_WHITES = (1.0, WHITE, 65_535.0, 2.0**32 - 1)
_OVERSHOOT = 2  # noise and sharpening take levels past white
_16_TO_8_BITS = 257
_BITS_TAG = 258  # BitsPerSample, in a TIFF
_PHOTOMETRIC_TAG = 262  # PhotometricInterpretation, which is 0 if white is stored as zero


class GreyLevels(NamedTuple):
    """A picture's array of grey levels, and what its source says about their scale."""

    levels: Any
    white: float | None = None  # None: floats and wide integers do not say
    divisor: float = 1.0  # what the stored numbers were divided by
    has_more_pages: bool = False

    @classmethod
    def of(cls, array: Any) -> GreyLevels:
        return cls(array, _WHITE_OF_TYPE.get(np.asarray(array).dtype.str[1:]))


class Range(NamedTuple):
    """All that a picture tells of its scale."""

    white: float | None
    divisor: float
    kind: str
    peak: float

    @classmethod
    def of(cls, picture: GreyLevels) -> Range:
        levels = np.asarray(picture.levels)
        return cls(picture.white, picture.divisor, levels.dtype.str, float(levels.max()))

    def possible_whites(self) -> list[float]:
        """The picture's own level of white, or else the usual ones that hold its peak, lowest first."""
        if self.white is not None:
            return [self.white]
        holding = [white for white in _USUAL_WHITES if self.peak * self.divisor <= _OVERSHOOT * white]
        return [white / self.divisor for white in holding or _USUAL_WHITES[-1:]]


class Scale(NamedTuple):
    """The level of white in a set of pictures, and the highest level that occurs."""

    white: float
    peak: float

    @classmethod
    def of(cls, ranges: Sequence[Range]) -> Scale:
        """The scale of the first picture and its like. If they do not say, the smallest usual one that holds them."""
        first = ranges[0]
        peak = max(one.peak for one in ranges if one._replace(peak=first.peak) == first)
        return cls(first.white or first._replace(peak=peak).possible_whites()[0], peak if peak > 0 else 1.0)

    def factor(self, picture: Range) -> float:
        """The factor that brings a picture to this scale. Of several, the one that best matches the peaks."""
        if picture.peak > 0:
            factors = [self.white / white for white in picture.possible_whites()]
            return min(factors, key=lambda factor: abs(np.log(factor * picture.peak / self.peak)))
        return 1.0


def read_picture(source: Path | IO[bytes], name: str) -> GreyLevels:
    """The first page, upright. ``name`` is for messages."""
    too_large = InputError(f"The image {name} is over the limit of {MAX_IMAGE_PIXELS:,} pixels.")
    try:
        # Given a path, Pillow maps an uncompressed TIFF into memory, and scrambles one that lies on its side.
        stream = source.open("rb") if isinstance(source, Path) else source
        with stream, Image.open(stream, formats=_DECODERS) as image:
            if image.width * image.height <= MAX_IMAGE_PIXELS:
                picture = _in_grey(ImageOps.exif_transpose(image), image.format, getattr(image, "tag_v2", {}))
                # The second frame of a camera's JPEG (an MPO) is only a preview.
                return picture._replace(has_more_pages=image.format != "MPO" and getattr(image, "is_animated", False))
    except Image.DecompressionBombError:
        raise too_large from None
    except Image.UnidentifiedImageError:
        raise InputError(f"The image {name} is damaged, or is not an image.") from None
    except _DECODING_ERRORS as error:
        raise InputError(f"Cannot read the image {name}: {error}.") from None
    raise too_large


def is_image(path: Path) -> bool:
    """Whether a file is an image, by its suffix or, where that says nothing, by its first bytes."""
    if path.suffix.lower() in (*SUFFIXES, *_TABLE_SUFFIXES) or not path.is_file():
        return path.suffix.lower() in SUFFIXES
    try:
        with Image.open(path, formats=_DECODERS):
            return True
    except Image.DecompressionBombError:
        return True
    except _DECODING_ERRORS:
        return False


def _in_grey(image: Image.Image, file_format: str | None, tags: Mapping[int, Any]) -> GreyLevels:
    """The grey levels of an image in any of Pillow's modes."""
    if image.mode.startswith("I"):  # 16 or 32 bits, which Pillow's own conversion would clip
        wide = image.mode == "I" and file_format == "TIFF"
        divisor = (2**12 - 1) / WHITE if tags.get(_BITS_TAG) == (12,) else _16_TO_8_BITS
        levels = np.asarray(image, dtype=np.float64) / divisor
        is_negative = tags.get(_PHOTOMETRIC_TAG) == 0 and not wide  # Pillow inverts only up to 8 bits
        return GreyLevels(WHITE - levels if is_negative else levels, None if wide else WHITE, divisor)
    if image.mode == "F":
        return GreyLevels(np.asarray(image, dtype=np.float64))
    if not image.has_transparency_data:
        return GreyLevels(np.asarray(image.convert("L"), dtype=np.float64), WHITE)
    grey, alpha = np.asarray(image.convert("RGBA").convert("LA"), dtype=np.float64).transpose(2, 0, 1)
    opacity = alpha / WHITE
    # What shows through is the tone least like the picture, so that white on transparent stays visible.
    backdrop = WHITE if (grey * opacity).sum() < 128 * opacity.sum() else 0.0
    return GreyLevels(grey * opacity + backdrop * (1 - opacity), WHITE)
