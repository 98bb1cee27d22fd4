"""The shape in an image, and its outer outline."""

from __future__ import annotations

import contourpy
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from statewise.errors import InputError
from statewise.features.image_checks import Array

_N_GREY_LEVELS = 256
_SMALLEST_AREA = 9  # pixels of a shape, by convention
_WITH_DIAGONALS = np.ones((3, 3), dtype=bool)


def two_tones(image: Array) -> tuple[NDArray[np.bool_], float]:
    """The light pixels by Otsu's threshold, and the share of the variance that this split explains."""
    darkest, lightest = image.min(), image.max()
    if darkest == lightest:
        raise InputError("The image is blank: every pixel has the same grey level.")
    levels = ((image - darkest) * ((_N_GREY_LEVELS - 1) / (lightest - darkest)) + 0.5).astype(np.uint8)
    shares = np.bincount(levels.ravel(), minlength=_N_GREY_LEVELS) / levels.size
    deviations = np.arange(_N_GREY_LEVELS) - shares @ np.arange(_N_GREY_LEVELS)
    below = np.cumsum(shares)[:-1]
    between = np.cumsum(shares * deviations)[:-1] ** 2 / (below * (1 - below))
    return levels > between.argmax(), float(between.max() / (shares @ deviations**2))


def find_shape(image: Array) -> NDArray[np.bool_]:
    """The largest connected piece that is not background, whichever tone the background has."""
    light, _ = two_tones(image)
    foreground = ~light if _border(light).mean() > 0.5 else light
    pieces, areas = _pieces(foreground)
    if _are_offcuts(pieces, areas):
        pieces, areas = _pieces(~foreground)
    if areas.max() < _SMALLEST_AREA:
        raise InputError(f"The image holds no shape: its largest piece has {areas.max()} pixels.")
    return pieces == areas.argmax()


def outer_outline(shape: NDArray[np.bool_]) -> Array:
    """Vertices ``(n, 2)`` as x, y, in the direction that makes the enclosed area positive."""
    rows = np.flatnonzero(shape.any(axis=1))
    columns = np.flatnonzero(shape.any(axis=0))
    framed = np.pad(shape[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1)
    tracer = contourpy.contour_generator(z=framed.astype(np.float64), line_type="Separate")
    # Just under a half, so that pixels that touch at a corner stay one piece.
    loops = [np.asarray(loop)[:-1] for loop in tracer.lines(0.499)]
    outline = max(loops, key=lambda loop: abs(_fan_areas(loop).sum()))
    if _fan_areas(outline).sum() < 0:
        outline = outline[::-1]
    return outline + np.array([columns[0] - 1, rows[0] - 1])


def centroid_of(outline: Array) -> Array:
    """The centre of the enclosed area, holes included."""
    areas = _fan_areas(outline)
    return areas @ (outline + np.roll(outline, -1, axis=0)) / (3 * areas.sum())


def _fan_areas(loop: Array) -> Array:
    """Signed areas of the triangles between the origin and each edge."""
    following = np.roll(loop, -1, axis=0)
    return (loop[:, 0] * following[:, 1] - loop[:, 1] * following[:, 0]) / 2


def _border(pixels: np.ndarray) -> np.ndarray:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _pieces(mask: NDArray[np.bool_]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's piece, 0 outside the mask, and each piece's area."""
    pieces, _ = ndimage.label(mask, _WITH_DIAGONALS)
    return pieces, np.bincount(pieces[mask])


def _are_offcuts(pieces: np.ndarray, areas: np.ndarray) -> bool:
    """Whether the pieces are scraps of background along the border, as a tightly cropped shape leaves them."""
    on_border = areas[np.unique(_border(pieces))].sum()
    return bool(on_border > 0.9 * areas.sum() and areas.max() < 0.6 * areas.sum())
