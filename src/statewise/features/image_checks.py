"""Checks that the extractors share."""

from __future__ import annotations

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from statewise.basics.limits import MAX_IMAGE_PIXELS
from statewise.errors import InputError

Array: TypeAlias = NDArray[np.float64]


def checked_image(image: Any) -> Array:
    """The image as a 2-D array of finite floats. Anything else is refused."""
    pixels = np.asarray(image)
    if pixels.ndim != 2 or pixels.size == 0 or pixels.dtype.kind not in "biuf":
        raise InputError(
            f"An image must be a 2-D array of grey levels, not {pixels.dtype} with the shape {pixels.shape}."
        )
    if pixels.size > MAX_IMAGE_PIXELS:
        raise InputError(f"The image has {pixels.size:,} pixels; the limit is {MAX_IMAGE_PIXELS:,}.")
    if not np.isfinite(pixels).all():
        raise InputError("The image has missing or infinite pixels.")
    return pixels.astype(np.float64, copy=False)


def checked_count(name: str, value: Any, lowest: int, highest: int) -> int:
    """The setting ``name`` as an int from ``lowest`` to ``highest``. Anything else is refused."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise InputError(f"{name} must be a whole number from {lowest} to {highest:,}, not {value!r:.40}.")
    return int(value)


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {value!r:.40}.")
