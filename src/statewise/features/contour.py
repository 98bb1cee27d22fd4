"""A silhouette as the sequence of turning angles along its outline."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from statewise.errors import InputError
from statewise.features.image_checks import Array, check_flag, checked_count, checked_image
from statewise.features.silhouette import centroid_of, find_shape, outer_outline

RESOLUTION = 1024  # scales are measured in this many parts of the outline
_WIDEST_SCALE = 256
_MOST_SCALES = 16
_START_SCALE = 16.0  # at a finer scale, single pixels move the farthest point of a blunt tip
_TANGENT_SCALE = 12.0
_CHORDS = (16, 8, 4)  # a chord reaches this fraction of the outline to either side: 1/16, ...
_STAIR_WIDTH = 2.5  # vertices; unsmoothed pixel stairs make a slanted edge up to 8% too long


@dataclass(frozen=True, eq=False)
class Contour:
    """The steps from an image to its sequence. Positions are x, y in pixels."""

    mask: NDArray[np.bool_]
    outline: Array
    centroid: Array
    points: Array  # where the values were observed, on the outline smoothed at the first scale
    values: Array


@dataclass(frozen=True)
class ContourFeatures:
    """Settings that turn a silhouette into the sequence of turning angles along its outline.

    Args:
        points: The number of places on the outline, evenly spaced, each of which gives a row.
        scales: Widths of Gaussian smoothing, in 1,024ths of the outline. Each gives a column of turning angles.
        centroid_distance: Add each place's distance from the centroid, over the mean distance.
        radial: Add the same vector's parts along the outline and across it.
        chords: Add, for three chords about each place, its height above the chord and the chord's length.
        mirror: Have a classifier score both an outline and its mirror image.
    """

    kind: ClassVar[str] = "contour"
    cyclic: ClassVar[bool] = True
    linear: ClassVar[bool] = False

    points: int = 128
    scales: tuple[float, ...] = (8.0,)
    centroid_distance: bool = False
    radial: bool = False
    chords: bool = False
    mirror: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", checked_count("points", self.points, lowest=8, highest=RESOLUTION))
        object.__setattr__(self, "scales", _checked_scales(self.scales))
        for name in ("centroid_distance", "radial", "chords", "mirror"):
            check_flag(name, getattr(self, name))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that `extract` gives."""
        names = [f"curvature_{scale:g}" for scale in self.scales]
        if self.centroid_distance:
            names.append("distance")
        if self.radial:
            names += ["along", "across"]
        if self.chords:
            for fraction in _CHORDS:
                names += [f"height_{fraction}", f"chord_{fraction}"]
        return tuple(names)

    def extract(self, image: Any) -> Array:
        """The sequence ``(points, columns)`` of an ``image``, which is a 2-D array of grey levels.

        It starts farthest from the centroid. Convex turns are positive.
        """
        return self.observe(self.subject(image))

    @staticmethod
    def subject(image: Any) -> Array:
        """The outline of the shape in an ``image``, as rows of x and y. No setting changes it."""
        return outer_outline(find_shape(checked_image(image)))

    def observe(self, outline: Array) -> Array:
        """The sequence ``(points, columns)`` of an ``outline`` from `subject`."""
        return self._walk(outline - centroid_of(outline))[1]

    def trace(self, image: Any) -> Contour:
        """The steps from an ``image`` to its sequence, for drawing: mask, outline, centroid, points and values."""
        mask = find_shape(checked_image(image))
        outline = outer_outline(mask)
        centroid = centroid_of(outline)
        places, values = self._walk(outline - centroid)
        return Contour(mask, outline, centroid, np.column_stack([places.real, places.imag]) + centroid, values)

    def mirrored(self, values: Array, columns: Sequence[str]) -> Array:
        """The values that the mirror images would give, for sequences of these ``columns`` end to end in ``values``."""
        outlines = values.reshape(-1, self.points, len(columns))
        signs = np.where(np.array(columns) == "along", -1, 1)
        return outlines[:, -np.arange(self.points)].reshape(values.shape) * signs

    def _walk(self, centred: Array) -> tuple[NDArray[np.complex128], Array]:
        """The places on an outline whose centroid is the origin, each as x + iy, and the values there."""
        stride = math.ceil(RESOLUTION / self.points)
        loop = _evenly_spaced(centred, stride * self.points)
        loop = np.roll(loop, -int(np.abs(_smoothed(loop, _START_SCALE)).argmax()))
        samples = [_smoothed(loop, scale)[::stride] for scale in self.scales]
        places = samples[0]
        values = [_turning_angles(sample) for sample in samples]
        radius = np.abs(places).mean()
        if self.centroid_distance:
            values.append(np.abs(places) / radius)
        if self.radial:
            smooth = _smoothed(loop, _TANGENT_SCALE)[::stride]
            seen = _in_frame(smooth, np.roll(smooth, -1) - np.roll(smooth, 1)) / radius
            values += [seen.real, -seen.imag]
        if self.chords:
            for fraction in _CHORDS:
                values += _chord(places, reach=max(self.points // fraction, 1))
        return places, np.column_stack(values)


def _checked_scales(scales: Any) -> tuple[float, ...]:
    widths = list(scales) if isinstance(scales, list | tuple | np.ndarray) else [scales]
    usable = all(isinstance(w, Real) and not isinstance(w, bool) and 0 < float(w) <= _WIDEST_SCALE for w in widths)
    if not usable or not 1 <= len(widths) <= _MOST_SCALES or len({f"{w:g}" for w in widths}) < len(widths):
        raise InputError(
            f"scales must be 1 to {_MOST_SCALES} different widths above 0 and at most {_WIDEST_SCALE}, "
            f"not {scales!r:.60}."
        )
    return tuple(map(float, widths))


def _evenly_spaced(outline: Array, count: int) -> NDArray[np.complex128]:
    """``count`` places at equal arc lengths round the loop, each as x + iy."""
    x, y = ndimage.gaussian_filter1d(outline, _STAIR_WIDTH, axis=0, mode="wrap").T
    vertices = x + 1j * y
    # Measuring from a vertex that the shape itself picks makes the places independent of the tracer.
    vertices = np.roll(vertices, -int(np.abs(vertices).argmax()))
    closed = np.append(vertices, vertices[0])
    arc = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    return np.interp(np.linspace(0, arc[-1], count, endpoint=False), arc, closed)


def _smoothed(loop: NDArray[np.complex128], scale: float) -> NDArray[np.complex128]:
    return np.fft.ifft(ndimage.fourier_gaussian(np.fft.fft(loop), scale * len(loop) / RESOLUTION))


def _turning_angles(loop: NDArray[np.complex128]) -> Array:
    leaving = np.roll(loop, -1) - loop
    return np.angle(leaving * np.conj(np.roll(leaving, 1)))


def _chord(loop: NDArray[np.complex128], reach: int) -> list[Array]:
    """Each place's height above the chord between its neighbours at ``reach``, and that chord's length."""
    before = np.roll(loop, reach)
    after = np.roll(loop, -reach)
    half_arc = reach * np.abs(loop - np.roll(loop, 1)).mean()
    height = -_in_frame(loop - (before + after) / 2, after - before).imag
    return [height / half_arc, np.abs(after - before) / (2 * half_arc)]


def _in_frame(vectors: NDArray[np.complex128], directions: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """The vectors, each turned so that its direction is the real axis."""
    return vectors * np.exp(-1j * np.angle(directions))
