"""An image as the low-frequency DCT coefficients of a window that slides over it."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from statewise.basics.limits import MAX_COLUMNS, MAX_IMAGE_FEATURES
from statewise.errors import InputError
from statewise.features.image_checks import Array, check_flag, checked_count, checked_image

_WIDEST_WINDOW = 256
_BLACK_LEVEL = 0.1  # of the mean grey level; added so that noise in the shadows is not magnified


@dataclass(frozen=True)
class DctFeatures:
    """Settings that turn an image into the DCT coefficients of a square window that slides over it.

    Args:
        window: The window's width in pixels.
        overlap: The fraction of their width that neighbouring windows share, rounded to whole pixels.
        coefficients: How many are taken from each window, in zig-zag order.
        brightness: If False, the first coefficient, the window's mean, is skipped and one more is taken.
        logarithm: Transform log grey levels, in which a change of lighting is only an offset.
    """

    kind: ClassVar[str] = "dct"
    cyclic: ClassVar[bool] = False

    window: int = 16
    overlap: float = 0.5
    coefficients: int = 10
    brightness: bool = True
    logarithm: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "window", checked_count("window", self.window, lowest=2, highest=_WIDEST_WINDOW))
        check_flag("brightness", self.brightness)
        check_flag("logarithm", self.logarithm)
        most = min(self.window**2 - self._skipped, MAX_COLUMNS)
        coefficients = checked_count("coefficients", self.coefficients, lowest=1, highest=most)
        object.__setattr__(self, "coefficients", coefficients)
        if not isinstance(self.overlap, Real) or not 0 <= self.overlap < 1:
            raise InputError(f"overlap must be a fraction, at least 0 and under 1, not {self.overlap!r:.40}.")
        object.__setattr__(self, "overlap", float(self.overlap))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that `extract` gives."""
        return tuple(f"dct_{index + self._skipped}" for index in range(self.coefficients))

    @property
    def linear(self) -> bool:
        """Whether the values are in proportion to the grey levels. If not, the scale of those does not matter."""
        return not self.logarithm

    @property
    def step(self) -> int:
        """The pixels from one window to the next."""
        return max(1, round(self.window * (1 - self.overlap)))

    def corners(self, shape: tuple[int, ...]) -> NDArray[np.int64]:
        """Each window's top row and left column in an image of this ``shape``, in the order of `extract`."""
        return self.step * np.indices(self._grid(shape)).reshape(2, -1).T

    def extract(self, image: Any) -> Array:
        """The sequence ``(windows, coefficients)`` of an ``image``, which is a 2-D array of grey levels.

        The windows run left to right and then top to bottom. The DCT is orthonormal.
        """
        return self.observe(self.subject(image))

    @staticmethod
    def subject(image: Any) -> Array:
        """The ``image`` as a checked array of floats. No setting changes it."""
        return checked_image(image)

    def observe(self, pixels: Array) -> Array:
        """The sequence ``(windows, coefficients)`` of the ``pixels`` from `subject`."""
        if self.logarithm:
            pixels = _log_levels(pixels)
        values = np.empty((*self._grid(pixels.shape), self.coefficients))
        down, across = zigzag(self.window, self._skipped + self.coefficients)[self._skipped :].T
        for row, strip in enumerate(sliding_window_view(pixels, self.window, axis=0)[:: self.step]):
            # The windows of a strip share their vertical transform.
            vertical = fft.dct(strip, norm="ortho")[:, : down.max() + 1]
            windows = sliding_window_view(vertical, self.window, axis=0)[:: self.step]
            values[row] = fft.dct(windows, norm="ortho")[:, down, across]
        return values.reshape(-1, self.coefficients)

    @property
    def texture_columns(self) -> tuple[str, ...]:
        """The columns that are 0 in a window of one grey level."""
        return self.columns[1 - self._skipped :]

    @property
    def _skipped(self) -> int:
        return 0 if self.brightness else 1

    def _grid(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """The number of windows down and across an image of this shape."""
        size = f"{shape[1]} x {shape[0]} pixels"
        if min(shape) < self.window:
            raise InputError(f"The image, {size}, is smaller than the window of {self.window}.")
        rows, columns = ((length - self.window) // self.step + 1 for length in shape)
        if rows * columns * self.coefficients > MAX_IMAGE_FEATURES:
            raise InputError(
                f"The image, {size}, gives {rows * columns * self.coefficients:,} coefficients; the limit is "
                f"{MAX_IMAGE_FEATURES:,}. Shrink it, or use a larger window or less overlap."
            )
        return rows, columns


def _log_levels(pixels: Array) -> Array:
    if pixels.min() < 0:
        raise InputError("The image has negative grey levels, which have no logarithm.")
    return np.log(pixels / (pixels.mean() or 1.0) + _BLACK_LEVEL)


def zigzag(window: int, count: int) -> NDArray[np.int64]:
    """Row and column of the first ``count`` coefficients, in JPEG's order."""
    rows, columns = np.indices((window, window)).reshape(2, -1)
    diagonal = rows + columns
    order = np.lexsort((np.where(diagonal % 2, rows, columns), diagonal))[:count]
    return np.column_stack([rows[order], columns[order]])
