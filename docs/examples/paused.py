"""A kind of chain: while a column says that the process is paused, it stays in its state."""

from dataclasses import dataclass

import numpy as np

from statewise.basics.keywords import KNOWN_VALUE, keyword
from statewise.spec import ModelSpec
from statewise.transitions.kinds import REFINED_KINDS
from statewise.transitions.refined import Refined


@dataclass(frozen=True)
class PausedSpec(ModelSpec):  # in the library, this is one more field of ModelSpec
    paused: str | None = keyword(None, KNOWN_VALUE, "A column that is 1 in the rows where the state cannot change.")


class Paused(Refined):
    title, n_features = "pauses", 1

    @classmethod
    def template(cls, base, spec, roles, inputs):
        return cls(base) if "paused" in spec.known_values else None

    @classmethod
    def stored_in(cls, plain, base, roles):
        return cls(base) if plain.get("paused") else None

    def to_plain(self):
        return super().to_plain() | {"paused": True}

    def features(self, inputs):
        return inputs.known_values["paused"][:, None]

    def tables(self, features):
        staying = np.eye(self.n_states)[self.node_states]
        return np.where(features[:, :, None] == 1, staying, self.table[:-1])

    def statistics(self, features, tables, steps):
        return steps[features[:, 0] != 1].sum(axis=0)  # a pause says nothing about the probabilities


REFINED_KINDS.append(Paused)
