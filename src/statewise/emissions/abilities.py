"""What only some emissions can do. Ask with ``isinstance``."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

from statewise.basics.arrays import Floats, Integers
from statewise.emissions.protocols import Emission
from statewise.parameters.regularisation import Regularisation


class Pooling(Emission):
    """An emission whose statistics alone tell how well several states would fit as one."""

    @abstractmethod
    def expected_log_density(self, statistics: Floats) -> Floats:
        """Each state's expected log-density after its M-step, less the terms that merging leaves alone."""

    def pooled(self, statistics: Floats, first: Integers, second: Integers) -> Floats:
        """The statistics of each pair together, as its first state would have gathered them."""
        return statistics[first] + statistics[second]

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        pooled = self.pooled(statistics, first, second)
        merged = self.take(first)
        merged.m_step(pooled, regularisation)
        together = merged.expected_log_density(pooled)
        apart = self.expected_log_density(statistics)[[first, second]].sum(axis=0)
        return merged.parameters, together - apart


class CountingSymbols(Emission):
    """An emission whose statistics (..., n_statistics) are nothing but counts of symbols."""

    @abstractmethod
    def symbol_counts(self, statistics: Floats) -> list[Floats]:
        """The counts (..., symbols) in these statistics, with an array for each column."""


class Expandable(Emission):
    """An emission whose states are mixtures, so that each component can become a state."""

    @abstractmethod
    def as_components(self) -> tuple[Floats, Emission]:
        """A mixture's weights (states, components), and an emission with one state per component."""


class WithOffsets(Emission):
    """An emission in which each sequence may have its own offsets in some parameters."""

    @abstractmethod
    def with_offsets(self, standardised: Callable[[tuple[int, ...]], Any]) -> Self:
        """A copy with other offsets. ``standardised(shape)`` gives them in units of their spread."""

    @abstractmethod
    def step_offsets(self, statistics: Floats) -> Floats:
        """An M-step of the offsets alone, in place. Returns each sequence's log-prior."""
