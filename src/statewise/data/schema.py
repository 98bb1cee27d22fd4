"""Which columns a model reads, and in which roles."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from statewise.basics import checks
from statewise.basics.arrays import finite_array
from statewise.data.missing import Ranges, checked_markers, ranges_of
from statewise.data.roles import Roles
from statewise.data.sequences import Key, Sequences, placeholder_names
from statewise.errors import InputError

_KEYS = ("sequence_column", "time_column")


@dataclass(frozen=True)
class Schema:
    columns: tuple[str, ...]
    given_columns: tuple[str, ...]  # with those set aside in training, which arrays will still have
    named: bool
    sequence_column: Key | None = None
    time_column: Key | None = None
    roles: Roles = field(default_factory=Roles)
    lenient: tuple[str, ...] = ()  # columns whose family the user did not choose, so that it may refuse no value
    missing: tuple[str | float, ...] = ()  # as in training
    ranges: Ranges = ()  # in training, beyond which a code such as -9999 is missing

    @classmethod
    def of(cls, data: Sequences, roles: Roles | None = None, lenient: tuple[str, ...] = ()) -> Schema:
        given = data.given_columns or data.columns
        keys = data.sequence_column, data.time_column
        return cls(data.columns, given, data.named, *keys, roles or Roles(), lenient, data.missing, ranges_of(data))

    @classmethod
    def by_hand(cls, n_columns: int, names: Sequence[str] | None = None) -> Schema:
        columns = tuple(names or placeholder_names(n_columns))
        return cls(columns, columns, names is not None)

    def to_plain(self) -> dict[str, Any]:
        plain = {"columns": list(self.columns), "given_columns": list(self.given_columns), "named": self.named}
        plain |= {key: getattr(self, key) for key in _KEYS}
        plain |= {"lenient": list(self.lenient), "missing": list(self.missing), "ranges": [*map(list, self.ranges)]}
        return plain if self.roles == Roles() else plain | {"roles": self.roles.to_plain()}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Schema:
        columns, given = (checks.text_list(plain, key) for key in ("columns", "given_columns"))
        if not set(columns) <= set(given):
            raise InputError("given_columns must include all of columns.")
        roles = Roles.from_plain(plain["roles"]) if "roles" in plain else Roles()
        sequence, time = (_key(plain, key) for key in _KEYS)
        added: dict[str, Any] = {"lenient": [], "missing": [], "ranges": []} | plain  # in format 3
        lenient, missing = checks.text_list(added, "lenient"), checked_markers(checks.field(added, "missing", list))
        ends = [finite_array("ranges", own, (3,)).tolist() for own in checks.field(added, "ranges", list)]
        ranges = tuple((checks.whole_number("ranges", int(c), 0, len(columns) - 1), low, high) for c, low, high in ends)
        return cls(columns, given, checks.field(plain, "named", bool), sequence, time, roles, lenient, missing, ranges)


def _key(plain: dict[str, Any], name: str) -> Key | None:
    if isinstance(checks.field(plain, name), list):
        return checks.text_list(plain, name)
    return None if plain[name] is None else checks.field(plain, name, str)
