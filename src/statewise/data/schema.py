"""How a model's data was read: its columns, their roles, its clock and its missing values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from statewise.basics import checks
from statewise.basics.arrays import finite_array
from statewise.data.missing import Ranges, checked_markers, ranges_of
from statewise.data.roles import Roles
from statewise.data.sequences import Key, Sequences, placeholder_names
from statewise.data.stale_rule import StaleRule
from statewise.data.timekeeping import Timekeeping
from statewise.errors import InputError

_ADDED_IN_FORMAT_3: dict[str, Any] = {"lenient": [], "missing": [], "ranges": []}
_ADDED_IN_FORMAT_4: dict[str, Any] = {"finds_missing": True, "pivot": None, "stale": []}


@dataclass(frozen=True)
class Schema:
    """What a model remembers of its training data, so that it reads new data in the same way."""

    columns: tuple[str, ...]
    given_columns: tuple[str, ...]  # with those set aside in training, which arrays will still have
    named: bool  # False: the names are placeholders, and columns are matched by position
    sequence_column: Key | None = None
    time_column: Key | None = None
    roles: Roles = field(default_factory=Roles)
    lenient: tuple[str, ...] = ()  # columns whose family the user did not choose, so that it may refuse no value
    missing: tuple[str | float, ...] = ()  # as in training
    ranges: Ranges = ()  # in training, beyond which a code such as -9999 is missing
    finds_missing: bool = True  # the user did not say what is missing
    timekeeping: Timekeeping | None = None  # unknown in a model by hand, and in formats 1 to 3
    pivot: str | None = None
    stale: tuple[tuple[int, StaleRule], ...] = ()  # a column, and which of its cells are no fresh readings

    @property
    def stale_rules(self) -> dict[str, StaleRule]:
        return {self.columns[c]: rule for c, rule in self.stale}

    @classmethod
    def of(cls, data: Sequences, roles: Roles | None = None, lenient: tuple[str, ...] = ()) -> Schema:
        return cls(
            columns=data.columns,
            given_columns=data.given_columns or data.columns,
            named=data.named,
            sequence_column=data.sequence_column,
            time_column=data.time_column,
            roles=roles or Roles(),
            lenient=lenient,
            missing=data.missing,
            ranges=ranges_of(data),
            finds_missing=data.finds_missing,
            timekeeping=data.timekeeping,
            pivot=data.pivot,
            stale=tuple((c, data.stale[name]) for c, name in enumerate(data.columns) if name in data.stale),
        )

    @classmethod
    def by_hand(cls, n_columns: int, names: Sequence[str] | None = None) -> Schema:
        columns = tuple(names or placeholder_names(n_columns))
        return cls(columns, columns, names is not None)

    def continued(self, later: Schema) -> Schema:
        """The schema of a model that is fitted further. The ``later`` data fills in what this one leaves open."""
        filled = replace(
            self if self.named or not later.named else later,
            roles=later.roles,
            missing=tuple(dict.fromkeys((*self.missing, *later.missing))),
            finds_missing=self.finds_missing and later.finds_missing,
            sequence_column=self.sequence_column or later.sequence_column,
            time_column=self.time_column or later.time_column,
            timekeeping=self.timekeeping or later.timekeeping,
            pivot=self.pivot or later.pivot,
            stale=self.stale,
        )
        return filled if filled.finds_missing else replace(filled, ranges=())

    def to_plain(self) -> dict[str, Any]:
        plain = {
            "columns": list(self.columns),
            "given_columns": list(self.given_columns),
            "named": self.named,
            "sequence_column": self.sequence_column,
            "time_column": self.time_column,
            "lenient": list(self.lenient),
            "missing": list(self.missing),
            "ranges": [list(own) for own in self.ranges],
            "finds_missing": self.finds_missing,
            "pivot": self.pivot,
            "stale": [{"column": c, **rule.to_plain()} for c, rule in self.stale],
        }
        if self.timekeeping:
            plain["timekeeping"] = self.timekeeping.to_plain()
        if self.roles != Roles():
            plain["roles"] = self.roles.to_plain()
        return plain

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Schema:
        columns = checks.text_list(plain, "columns")  # which also refuses what is no object
        plain = _ADDED_IN_FORMAT_3 | _ADDED_IN_FORMAT_4 | plain
        given = checks.text_list(plain, "given_columns")
        if not set(columns) <= set(given):
            raise InputError("given_columns must include all of columns.")
        timekeeping = None
        if "timekeeping" in plain:
            timekeeping = Timekeeping.from_plain(checks.field(plain, "timekeeping", dict))
        return cls(
            columns=columns,
            given_columns=given,
            named=checks.field(plain, "named", bool),
            sequence_column=_key(plain, "sequence_column"),
            time_column=_key(plain, "time_column"),
            roles=Roles.from_plain(plain["roles"]) if "roles" in plain else Roles(),
            lenient=checks.text_list(plain, "lenient"),
            missing=checked_markers(checks.field(plain, "missing", list)),
            ranges=_ranges(plain, len(columns)),
            finds_missing=checks.field(plain, "finds_missing", bool),
            timekeeping=timekeeping,
            pivot=None if plain["pivot"] is None else checks.field(plain, "pivot", str),
            stale=tuple(_stale(own, len(columns)) for own in checks.field(plain, "stale", list)),
        )


def _ranges(plain: dict[str, Any], n_columns: int) -> Ranges:
    ends = [finite_array("ranges", own, (3,)).tolist() for own in checks.field(plain, "ranges", list)]
    return tuple((checks.whole_number("ranges", int(c), 0, n_columns - 1), low, high) for c, low, high in ends)


def _stale(plain: dict[str, Any], n_columns: int) -> tuple[int, StaleRule]:
    return checks.whole_number("column", checks.field(plain, "column"), 0, n_columns - 1), StaleRule.from_plain(plain)


def _key(plain: dict[str, Any], name: str) -> Key | None:
    """The name of a column, the names of several, or None."""
    if isinstance(checks.field(plain, name), list):
        return checks.text_list(plain, name)
    return None if plain[name] is None else checks.field(plain, name, str)
