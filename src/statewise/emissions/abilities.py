"""What only some emissions can do. Ask with ``isinstance``."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

from statewise.basics.arrays import Floats, Integers
from statewise.emissions.protocols import Emission
from statewise.parameters.regularisation import Regularisation


class Pooling(Emission):
    """The statistics alone tell how well several states would fit as one."""

    @abstractmethod
    def expected_log_density(self, statistics: Floats) -> Floats:
        """Of each state after its M-step, but for terms that merging leaves alone."""

    def pooled(self, statistics: Floats, first: Integers, second: Integers) -> Floats:
        """The statistics of each pair together, as its first state would have gathered them."""
        return statistics[first] + statistics[second]

    def merge(
        self, statistics: Floats, first: Integers, second: Integers, regularisation: Regularisation
    ) -> tuple[Floats, Floats]:
        pooled, merged, own = self.pooled(statistics, first, second), self.take(first), self.expected_log_density
        merged.m_step(pooled, regularisation)
        return merged.parameters, merged.expected_log_density(pooled) - own(statistics)[[first, second]].sum(axis=0)


class CountingSymbols(Emission):
    @abstractmethod
    def symbol_counts(self, statistics: Floats) -> list[Floats]:
        """(..., symbols) for each column. The statistics (..., n_statistics) are nothing but such counts."""


class Expandable(Emission):
    @abstractmethod
    def as_components(self) -> tuple[Floats, Emission]:
        """A mixture's weights (states, components), and an emission with one state per component."""


class WithOffsets(Emission):
    """Some of its parameters may vary between sequences."""

    @abstractmethod
    def with_offsets(self, standardised: Callable[[tuple[int, ...]], Any]) -> Self:
        """With other offsets, which a function of their shape gives in units of their spread."""

    @abstractmethod
    def step_offsets(self, statistics: Floats) -> Floats:
        """An M-step of the offsets alone, in place. Returns each sequence's log-prior."""
