"""Checks of keywords and of the fields of a file, whose errors name the field."""

import math
import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from statewise.errors import InputError


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    """The value as an int, if it is a whole number from ``least`` to ``most``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if int(value) > most:
        raise InputError(f"{name} is {int(value):,}, past the limit of {most:,}.")
    return int(value)


def non_negative(name: str, value: Any) -> float:
    """The value as a float, if it is a finite number of at least 0."""
    if isinstance(value, Integral) and abs(int(value)) > sys.float_info.max:
        raise InputError(f"{name} is too large.")
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a number of at least 0, not {value!r}.")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    """The value, if it is among the choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {str(value)[:60]!r}.")
    return value


def field(plain: Any, name: str, kind: type = object) -> Any:
    """A field of a stored model."""
    if not isinstance(plain, dict) or name not in plain:
        raise InputError(f"The field {name!r} is missing.")
    if not isinstance(plain[name], kind):
        raise InputError(f"The field {name!r} must be a {kind.__name__}.")
    return plain[name]


def text_list(plain: Any, name: str) -> tuple[str, ...]:
    """A field that lists different names."""
    names = field(plain, name, list)
    if not all(isinstance(item, str) for item in names) or len(set(names)) < len(names):
        raise InputError(f"{name} must be a list of different names.")
    return tuple(names)
