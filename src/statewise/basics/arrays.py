"""The two kinds of array that everything passes around, and checks of those that a user or a file gives."""

from copy import deepcopy
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from statewise.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]


class OwnsItsArrays:
    """A base for objects that copy their arrays when they are unpickled.

    joblib can load arrays as read-only maps of a file, which the kernels do not take.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in deepcopy(state).items():
            object.__setattr__(self, name, value)  # some subclasses are frozen


def sums_by(groups: Integers, values: Floats, count: int = 0) -> Floats:
    """The total of the values in each of at least ``count`` groups."""
    return np.bincount(groups.ravel(), values.ravel(), count).astype(np.float64, copy=False)


def finite_array(name: str, value: Any, shape: tuple[int | None, ...], most: float = np.inf) -> Floats:
    """A fresh array of this shape, where None is any size. Trailing axes of size 1 may be left out."""
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "iufb" or not np.isfinite(array).all():
        raise InputError(f"{name} must be an array of finite numbers.")
    found = array.shape + (1,) * (len(shape) - array.ndim)
    has_shape = len(found) == len(shape) and all(size in (None, own) for size, own in zip(shape, found, strict=True))
    if array.size == 0 or not has_shape:
        wanted = ", ".join("any" if size is None else str(size) for size in shape)
        raise InputError(f"{name} has the shape {array.shape}, where ({wanted}) is needed.")
    if most < np.inf and abs(array).max() > most:
        raise InputError(f"{name} must be at most {most:g} in size.")
    return np.array(array.reshape(found), dtype=np.float64, order="C")


def positive_array(name: str, value: Any, shape: tuple[int | None, ...]) -> Floats:
    array = finite_array(name, value, shape)
    if (array < 1e-300).any():
        raise InputError(f"{name} must be positive.")
    return array


def distributions(name: str, value: Any, shape: tuple[int | None, ...]) -> Floats:
    """Probabilities that sum to 1 along the last axis."""
    array = finite_array(name, value, shape)
    if (array < 0).any() or (array > 1.000001).any() or (abs(array.sum(-1) - 1) > 1e-6).any():
        where = " in each row." if array.ndim > 1 else ""
        raise InputError(f"{name} must hold probabilities that sum to 1{where}")
    return array
