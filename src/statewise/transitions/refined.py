"""The protocol of a kind of chain that has more to it than its rows.

A search resizes plain chains only. The trainer refines each of them before it fits it.
"""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, Self

from statewise.basics.arrays import Integers
from statewise.data.inputs import Inputs
from statewise.data.roles import Roles
from statewise.spec import ModelSpec
from statewise.transitions.chain import Chain, Context


class Refined(Chain):
    """A chain with more parameters than its rows. It begins as the same model as its ``base``."""

    refined = True
    title: str  # what asks for it, for a message
    settles = True  # a fit first takes a few iterations with the plain chain

    def __init__(self, base: Chain) -> None:
        self.base = base
        self.rows = base.rows.copy()
        self.table = base.table.copy()
        self.allowed = base.allowed
        self.owners = base.owners
        self.successors = base.successors
        self.node_states = base.node_states
        self.emits = base.emits
        self.left_right = base.left_right
        self.stationary = base.stationary
        self.context_emissions = base.context_emissions

    @classmethod
    @abstractmethod
    def template(cls, base: Chain, spec: ModelSpec, roles: Roles, inputs: Inputs) -> Self | None:
        """A chain of this kind for these training rows, if the spec asks for one. ``base`` has one state."""

    @classmethod
    @abstractmethod
    def stored_in(cls, plain: dict[str, Any], base: Chain, roles: Roles) -> Self | None:
        """What `to_plain` wrote, if it was of this kind."""

    def refining(self, base: Chain, longest_sequence: int) -> Self:
        """A chain like this template, which begins as the same model as ``base``."""
        return type(self)(base)

    @property
    def contexts(self) -> list[Context]:
        return self.base.contexts

    def relabelled(self, order: Integers) -> tuple[Chain, Integers]:
        """See `Chain.relabelled`. A kind with parameters of its own must reorder those too."""
        base, emissions = self.base.with_rows(self.rows).relabelled(order)
        return type(self)(base), emissions

    def to_plain(self) -> dict[str, Any]:
        return self.base.with_rows(self.rows).to_plain()
