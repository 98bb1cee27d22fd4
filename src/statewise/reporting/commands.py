"""The commands that a page offers for copying. Each repeats what the user said of the table."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from statewise.basics.keywords import names_of
from statewise.tasks.settings import READING, SCHEDULER

_OF_THE_COUNT = {"states", "min_states", "max_states"}
_OF_THE_TABLE = names_of((*READING, *SCHEDULER))


class TypedCommand(NamedTuple):
    """What the user typed: the tables, the folder of results, and each flag's value before it was taken apart."""

    tables: list[Path]
    out: Path
    settings: Mapping[str, Any]

    def taking(self, model_file: str, suffix: str) -> str:
        """The command that writes all results for a model that this run saved, to a folder with this suffix."""
        initial = ["--initial", _path(self.out / model_file)]
        return self._command("select", _OF_THE_TABLE, initial, suffix)

    def with_count(self, count: int) -> str:
        """The same search of `discover`, told the number of regimes."""
        return self._command("discover", self._kept(), ["--states", str(count)], f"{count}-regimes")

    def with_labels(self, column: str) -> str:
        """The same search of `discover`, told the regimes of some rows in a further column."""
        return self._command("discover", self._kept(), ["--known-states", column], "labelled")

    def has(self, *names: str) -> bool:
        """Whether the user gave any of these settings."""
        return any(self.settings.get(name) for name in names)

    @property
    def untold(self) -> set[str]:
        """What the user could still tell `discover`: nothing, once names or a model have settled the regimes."""
        if not self.has("discover") or self.has("initial", "known_states"):
            return set()
        untold = {name for name in ("states", "regimes") if not self.has(name)}
        if not self.has("wide", "pivot", "topology"):  # which leave no room for a column of labels
            untold.add("known_states")
        return untold

    def _kept(self) -> set[str]:
        return self.settings.keys() - _OF_THE_COUNT - {"discover"}

    def _command(self, name: str, kept: Collection[str], further: list[str], suffix: str) -> str:
        words = ["statewise", name, *map(_path, self.tables)]
        for key, value in self.settings.items():
            if key in kept and value is not None:
                words += _flag(key, value)
        # A folder such as "." has no name to add to.
        out = self.out / suffix if self.out.name in ("", "..") else self.out.with_name(f"{self.out.name}-{suffix}")
        return shlex.join([*words, *further, "--out", _path(out)])


def _flag(key: str, value: object) -> list[str]:
    name = key.replace("_", "-")
    if value is True:
        return [f"--{name}"]
    if value is False:
        return [f"--no-{name}"]
    return [f"--{name}", str(value)]


def _path(path: Path) -> str:
    """The path as a word that cannot be taken for a flag."""
    return f"./{path}" if str(path).startswith("-") else str(path)
