"""Keywords as plain data, and back. No code is run."""

from collections.abc import Collection, Mapping, Set
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from statewise.basics.checks import field, one_of
from statewise.emissions.choices import Autoregressive, Mixture, checked_specs
from statewise.spec import Variable

_OBJECTS: dict[str, Any] = {"autoregressive": Autoregressive, "mixture": Mixture, "variable": Variable}


def keywords_to_plain(keywords: Mapping[str, Any]) -> dict[str, Any]:
    families = checked_specs(keywords["emission"])
    return _plain({**keywords, "emission": {"columns": families} if isinstance(families, Mapping) else families})


def keywords_from_plain(plain: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
    """The keywords that `keywords_to_plain` stored. A name that is not ``known`` is refused."""
    keywords = {one_of("A setting", name, known): value for name, value in plain.items()}
    for name in keywords.keys() & {"emission", "order"}:
        keywords[name] = _object(plain[name])
    return keywords


def _plain(value: Any) -> Any:
    for name, kind in _OBJECTS.items():
        if isinstance(value, kind):
            return {"kind": name, **_plain(asdict(value))}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return sorted(value) if isinstance(value, Set) else np.asarray(value).tolist()


def _object(plain: Any) -> Any:
    """The value of ``emission`` or ``order`` that `_plain` stored."""
    if not isinstance(plain, dict):
        return plain
    if "columns" in plain:
        return {column: _object(family) for column, family in field(plain, "columns", dict).items()}
    kind = _OBJECTS[one_of("kind", field(plain, "kind"), _OBJECTS)]
    added_in_format_2 = {"tree": "criterion", "shrink": False}
    return kind(**{own.name: field(added_in_format_2 | plain, own.name) for own in fields(kind)})
