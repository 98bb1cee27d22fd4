"""An explanation: all that a model is, but for its number of regimes."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from statewise.basics.words import in_a_list
from statewise.emissions.candidates import CORRELATED, PLAIN
from statewise.emissions.choices import Mixture, Spec, spelled
from statewise.spec import TRANSITIONS, ModelSpec

MOST_LAG = 4
MOST_SEQUENCES = 500  # with a mean of their own
MOST_CHAIN_WORK = 30_000  # sequences^2 x states^3, with which the cost of their own transitions grows


class Explanation(NamedTuple):
    """After the family of each column, the fields are keywords of `select`."""

    families: tuple[Spec, ...]
    outliers: bool
    lag: int
    stays: str
    per_sequence: Sequence[str]
    transitions_on: Sequence[str]
    means_on: Sequence[str]
    order: Any = 1

    @classmethod
    def first(cls, families: tuple[Spec, ...], spec: ModelSpec) -> Explanation:
        return cls(families, *(getattr(spec, name) for name in cls._fields[1:-1]))

    def spec(self, base: ModelSpec, columns: Sequence[str]) -> ModelSpec:
        keywords = {name: value for name, value in self._asdict().items() if name != "families"}
        emission = self.families[0] if len(set(self.families)) == 1 else dict(zip(columns, self.families, strict=True))
        return replace(base, emission=emission, **keywords)

    @property
    def emissions(self) -> Explanation:
        """Without what concerns only the chain."""
        varying = tuple(name for name in self.per_sequence if name != TRANSITIONS)
        return self._replace(stays="geometric", transitions_on=(), order=1, per_sequence=varying)

    def refinements(
        self, fixed: Collection[str], covariates: Sequence[str], n_sequences: int, size: int
    ) -> Iterator[Explanation]:
        """One keyword away, either way: a later step can make an earlier one needless."""
        changes: list[tuple[str, Any]] = [("outliers", not self.outliers)]
        changes += [("lag", lag) for lag in (self.lag + 1, self.lag - 1) if 0 <= lag <= MOST_LAG]
        affordable = {"mean": n_sequences <= MOST_SEQUENCES, TRANSITIONS: n_sequences**2 * size**3 <= MOST_CHAIN_WORK}
        for name in (name for name, can in affordable.items() if can and n_sequences > 1):
            changes.append(("per_sequence", tuple(sorted(set(self.per_sequence) ^ {name}))))
        for role in ("transitions_on", "means_on"):
            used = set(getattr(self, role))
            changes += [(role, tuple(c for c in covariates if c in used ^ {name})) for name in covariates]
        return (self._replace(**{name: value}) for name, value in changes if name not in fixed)

    def words(self, columns: Sequence[str]) -> str:
        names = [_family_words(spec) for spec in self.families]
        users = {name: [c for c, own in zip(columns, names, strict=True) if own == name] for name in names}
        parts = names[:1] if len(users) == 1 else [f"{name} ({in_a_list(own)})" for name, own in users.items()]
        parts += ["outliers"] * self.outliers + [f"lag {self.lag}"] * bool(self.lag)
        parts += ["free stays"] * (self.stays == "free") + ["memory"] * (self.order != 1)
        parts += [f"{in_a_list(self.per_sequence)} per sequence"] * bool(self.per_sequence)
        parts += [
            f"{role.replace('_', ' ')} {', '.join(on)}"
            for role in ("transitions_on", "means_on")
            if (on := getattr(self, role))
        ]
        return " + ".join(parts)


def _family_words(spec: Spec) -> str:
    if isinstance(spec, Mixture):
        return f"mixture of {spec.components}"
    return {PLAIN: "gaussian", CORRELATED: "correlated gaussian"}.get(spelled(spec), spelled(spec))
