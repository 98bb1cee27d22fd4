"""How a keyword is declared: as a field of a dataclass, with its default, its check and its help.

The flags and the config's schema are made from these. Nothing here imports NumPy, so that --help is instant.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import field, fields
from functools import partial
from typing import Any, ClassVar, NamedTuple

from statewise.basics.checks import non_negative, one_of, whole_number
from statewise.errors import InputError


class Kind(NamedTuple):
    """The values that a keyword may take, in Python, as a flag and in a config."""

    flag_type: Any
    metavar: str | None
    schema: dict[str, Any]
    check: Callable[[str, Any], Any] = lambda name, value: value  # returns the value as it is kept
    listed: bool = False  # a flag gives it as A,B


class Setting(NamedTuple):
    """One keyword, as a flag and a config's schema need to know it."""

    name: str
    kind: Kind
    help: str
    in_studies: bool = True  # False: the workflow decides it


def keyword(default: Any, kind: Kind, help: str, in_studies: bool = True) -> Any:
    """A field of `Keywords`. If its default is None, it may be None."""
    return field(default=default, metadata={"kind": kind, "help": help, "in_studies": in_studies})


class Keywords:
    """The base of a frozen dataclass whose fields are made by `keyword`. Each value is checked as it is given."""

    __dataclass_fields__: ClassVar[dict[str, Any]]  # tells the type checker that every subclass is a dataclass

    def __post_init__(self) -> None:
        for own in fields(self):
            value = getattr(self, own.name)
            if own.metadata and value is not own.default:
                object.__setattr__(self, own.name, own.metadata["kind"].check(own.name, value))

    @classmethod
    def settings(cls) -> tuple[Setting, ...]:
        """The declaration of each keyword."""
        return tuple(Setting(own.name, **own.metadata) for own in fields(cls) if own.metadata)

    def chosen(self) -> set[str]:
        """The keywords that are not at their defaults."""
        return {own.name for own in fields(self) if getattr(self, own.name) != own.default}

    def as_dict(self) -> dict[str, Any]:
        """Each field's value as it is. `dataclasses.asdict` would take nested dataclasses apart."""
        return {own.name: getattr(self, own.name) for own in fields(self)}


def whole(least: int, most: float = math.inf) -> Kind:
    """The kind of a whole number from ``least`` to ``most``."""
    return Kind(int, "N", {"type": "integer", "minimum": least}, partial(whole_number, least=least, most=most))


def text(metavar: str, **schema: Any) -> Kind:
    """The kind of a piece of text, with its JSON schema if not any text will do."""
    return Kind(str, metavar, schema or _WORD)


def choice(*choices: str) -> Kind:
    return text("NAME", enum=list(choices))._replace(check=partial(one_of, choices=choices))


def or_none(kind: Kind) -> Kind:
    return kind._replace(check=lambda name, value: None if value is None else kind.check(name, value))


def listed_names(keyword: str, names: Any) -> tuple[str, ...]:
    """One name, several or None, as a tuple of different names."""
    if names is None:
        return ()
    is_several = isinstance(names, Iterable) and not isinstance(names, str)
    listed = tuple(names) if is_several else (names,)
    if not all(isinstance(name, str) for name in listed) or len(set(listed)) < len(listed):
        raise InputError(f"{keyword} must be a list of different names, not {names!r:.60}.")
    return listed


def _switch(name: str, value: Any) -> bool:
    if type(value).__name__ != "bool":  # as NumPy's is called too
        raise InputError(f"{name} must be True or False, not {value!r:.60}.")
    return bool(value)


def _column(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be the name of a column, not {value!r:.60}.")
    return value


_WORD = {"type": "string", "minLength": 1}
_WORDS = {"type": "array", "minItems": 1, "items": {"type": "string"}}

COUNT = whole(1)
WHOLE = whole(0)
NON_NEGATIVE = Kind(float, "X", {"type": "number", "minimum": 0}, non_negative)
SWITCH = Kind(bool, None, {"type": "boolean"}, _switch)
# A switch that may be left open. Its flags are --name and --no-name.
EITHER = SWITCH._replace(flag_type=bool | None, check=lambda name, value: None if value is None else bool(value))
NAMES = Kind(str, "A,B", {"anyOf": [_WORD, _WORDS]}, listed_names, listed=True)
COLUMN = text("COL")._replace(check=_column)
KNOWN_VALUE = COLUMN._replace()  # the column's numbers reach the model as `Inputs.known_values[keyword]`


def schema_properties(settings: Iterable[Setting]) -> dict[str, Any]:
    """The JSON schema of each keyword that a study's config may set."""
    return {setting.name: setting.kind.schema for setting in settings if setting.in_studies}


def names_of(settings: Iterable[Setting]) -> tuple[str, ...]:
    return tuple(setting.name for setting in settings)
