"""What a user can ask of `cluster`. Nothing here imports NumPy, so that --help is instant."""

from __future__ import annotations

from dataclasses import dataclass

from statewise.basics.keywords import Keywords, keyword, whole
from statewise.basics.limits import MAX_STATES
from statewise.errors import InputError

USUAL_MOST_GROUPS = 10
USUAL_MOST_STATES = 4  # a larger model could hold several types within it


@dataclass(frozen=True)
class Shape(Keywords):
    """How many types there may be, and how many states each may have."""

    n_groups: int | None = keyword(None, whole(1, MAX_STATES), "The number of types, if you know it.")
    max_groups: int | None = keyword(None, whole(1, MAX_STATES), f"The most types. Default: {USUAL_MOST_GROUPS}.")
    n_states: int | None = keyword(None, whole(1, MAX_STATES), "The number of states of every type, if you know it.")
    max_states: int | None = keyword(
        None, whole(1, MAX_STATES), f"The most states of one type. Default: {USUAL_MOST_STATES}."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_groups and self.max_groups:
            raise InputError("Give either the number of types (--groups) or the most (--max-groups), not both.")
        if self.n_states and self.max_states:
            raise InputError("Give either the number of states (--states) or the most (--max-states), not both.")
        if self.most_groups * self.most_states > MAX_STATES:
            raise InputError(
                f"{self.most_groups} types of {self.most_states} states are past the limit of {MAX_STATES} states in "
                "all. Lower max_groups (--max-groups) or max_states (--max-states)."
            )

    @property
    def most_groups(self) -> int:
        return self.n_groups or self.max_groups or USUAL_MOST_GROUPS

    @property
    def most_states(self) -> int:
        return self.n_states or self.max_states or USUAL_MOST_STATES
