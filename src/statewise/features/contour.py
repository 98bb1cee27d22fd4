"""A silhouette as the sequence of turning angles along its outline."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from statewise.errors import InputError
from statewise.features.checks import Array, check_flag, checked_count, checked_image
from statewise.features.silhouette import centroid_of, find_shape, outer_outline

RESOLUTION = 1024  # scales are measured in this many parts of the outline
_WIDEST_SCALE = 256
_MOST_SCALES = 16
_START_SCALE = 16.0  # at a finer scale, single pixels move the farthest point of a blunt tip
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
    """Turning angles at ``points`` places, a column for each Gaussian smoothing width in ``scales``.

    ``centroid_distance`` adds each place's distance from the centroid, over the mean distance.
    """

    kind: ClassVar[str] = "contour"
    cyclic: ClassVar[bool] = True

    points: int = 128
    scales: tuple[float, ...] = (8.0,)
    centroid_distance: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", checked_count("points", self.points, 8, RESOLUTION))
        object.__setattr__(self, "scales", _checked_scales(self.scales))
        check_flag("centroid_distance", self.centroid_distance)

    @property
    def columns(self) -> tuple[str, ...]:
        curvatures = tuple(f"curvature_{scale:g}" for scale in self.scales)
        return (*curvatures, "distance") if self.centroid_distance else curvatures

    def extract(self, image: Any) -> Array:
        """``(points, columns)``, starting farthest from the centroid. Convex turns are positive."""
        return self.trace(image).values

    def trace(self, image: Any) -> Contour:
        mask = find_shape(checked_image(image))
        outline = outer_outline(mask)
        centroid = centroid_of(outline)
        stride = -(-RESOLUTION // self.points)
        loop = _evenly_spaced(outline - centroid, stride * self.points)
        start = int(np.abs(_smoothed(loop, _START_SCALE)).argmax())
        loop = np.roll(loop, -start)
        samples = [_smoothed(loop, scale)[::stride] for scale in self.scales]
        values = [_turning_angles(sample) for sample in samples]
        if self.centroid_distance:
            distances = np.abs(samples[0])
            values.append(distances / distances.mean())
        points = np.column_stack([samples[0].real, samples[0].imag]) + centroid
        return Contour(mask, outline, centroid, points, np.column_stack(values))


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
