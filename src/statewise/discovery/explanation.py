"""The protocol of an explanation: something other than a regime that a surplus state may stand for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from enum import Enum, auto
from typing import Any

from statewise.basics.arrays import Floats
from statewise.discovery.trial import Trial
from statewise.errors import InputError
from statewise.spec import ModelSpec


class Stage(Enum):
    """When the search offers an explanation."""

    FIRST = auto()  # once, to the plainest model
    FAMILIES = auto()  # at the start of each round
    REFINING = auto()  # in each round. It should offer its own undoing too: a later step can make it needless
    WANDERING = auto()  # once, to the plainest model, as a rival of all that the refinements have made of it
    REGROUPING = auto()  # once, to the plainest model, after the others have had their turn
    LAST = auto()  # once, to the best model, for what costs most and changes least what the others explain


class Explanation(ABC):
    """A change to one keyword of a spec, which the search tries because it may make some states needless."""

    keyword: str  # the field of the spec that it changes
    stage = Stage.REFINING
    follows_a_signal = False  # whether it can predict a signal that wanders or swings, and so leave only noise

    def is_open(self, parent: Trial) -> bool:
        """Whether it may be offered to this trial. By default it may, unless the user has fixed its keyword."""
        return self.keyword not in parent.problem.fixed

    @abstractmethod
    def values(self, parent: Trial) -> Iterable[Any]:
        """The values of its keyword that are worth trying next. Those that a spec refuses are passed over."""

    def trials(self, parent: Trial, spec: ModelSpec, posteriors: Floats, target: float) -> list[Trial]:
        """The trials of a spec, from the parent's fit and its ``posteriors``. They may give up short of ``target``."""
        return [Trial(parent.problem, spec, parent).inherit(posteriors, target)]

    @abstractmethod
    def label(self, spec: ModelSpec) -> str:
        """Its part of a model's name, which is empty if the model lacks it."""

    @abstractmethod
    def meanings(self, first: Trial, best: Trial) -> list[str]:
        """Phrases that complete "The score rises with", for two trials that differ in its keyword."""

    def refused(self, parent: Trial, spec: ModelSpec, error: InputError) -> None:  # noqa: B027
        """Take note that the data does not allow a spec that it proposed, as symbols allow no lag."""

    def doubt(self, best: Trial) -> str | None:
        """Why it keeps the answer from being clear, if it does."""
        return None
