"""The options of `select` and `fit`, checked once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.checks import non_negative, one_of, whole_number
from statewise.basics.clock import Clock
from statewise.basics.limits import MAX_DEPTH, MAX_LAG, MAX_STATES
from statewise.data.domains import Domain
from statewise.data.roles import Roles
from statewise.emissions.choices import checked_specs
from statewise.errors import InputError
from statewise.settings.modelling import CRITERIA, STARTS, STAYS, STRATEGIES
from statewise.transitions.matrix import checked_mask

SMOOTHING = 0.01
TOLERANCE = 1e-7
MAX_ITERATIONS = 1000
TRANSITIONS = "transitions"  # among `per_sequence`
LISTS = ("transitions_on", "means_on", "shared", "per_sequence")
_EXPECTED = {
    "known_states": "the name of a column",
    "outliers": "True or False",
    "progress": "a function, such as print",
}


@dataclass(frozen=True)
class Variable:
    """``order=Variable(...)``: learn a context tree no deeper than ``max_depth``.

    ``emissions`` is "state" (one distribution per state) or "context" (one per context).
    ``tree`` is "criterion" (the criterion chooses it), "evidence" (its marginal likelihood does, which suits
    sparse transitions) or "full" (no choice: a fixed order of ``max_depth``).
    ``shrink`` pulls each context's probabilities towards those of the next shorter one.
    """

    max_depth: int = 8
    emissions: str = "state"
    tree: str = "criterion"
    shrink: bool = False

    def __post_init__(self) -> None:
        whole_number("max_depth", self.max_depth, 1, MAX_DEPTH)
        one_of("emissions", self.emissions, ("state", "context"))
        one_of("tree", self.tree, ("criterion", "evidence", "full"))
        if not isinstance(self.shrink, bool | np.bool_):
            raise InputError(f"shrink must be True or False, not {self.shrink!r:.60}.")

    @property
    def fixed_order(self) -> int | None:
        return self.max_depth if self.tree == "full" else None


@dataclass(frozen=True, eq=False)
class Options:
    """The keywords of `select`, and after them a few that only the package uses."""

    emission: Any = "auto"
    topology: Any = "ergodic"
    order: int | str | Variable = 1
    smoothing: float = SMOOTHING
    restarts: int | None = None
    tolerance: float | None = TOLERANCE
    max_iterations: int = MAX_ITERATIONS
    seed: int = 0
    threads: int | None = None
    min_states: int = 1
    max_states: int | None = None
    strategy: str | None = None
    criterion: str = "bic"
    transitions_on: Sequence[str] = ()
    means_on: Sequence[str] = ()
    lag: int = 0
    shared: Sequence[str] = ()
    start: str = "free"
    known_states: str | None = None
    stays: str = "geometric"
    outliers: bool = False
    per_sequence: Sequence[str] = ()
    min_stay: float | None = None
    time_limit: float | None = None
    progress: Callable[[str], object] | None = None

    relative_tolerance: bool = False  # the paper's rule: stop on the gain relative to the log-likelihood
    random_start: bool = False  # the paper's strategies start at random, and not from a mixture
    least_sds: Floats | None = None  # a floor that is wanted for each column, so that it draws no note
    keep_columns: bool = False  # model constant and copied columns too
    # What `prepare` found in all the data, for fits to parts of it:
    fallback_scales: Floats | None = None  # the spread of a column that is constant in the part
    roles: Roles | None = None
    domains: Mapping[str, Domain] | None = None
    clock: Any = None  # started with the first options, and shared by their copies

    def __post_init__(self) -> None:
        settled: dict[str, Any] = {name: listed_names(name, getattr(self, name)) for name in LISTS}
        settled |= {"emission": checked_specs(self.emission), "lag": 0 if self.lag is None else self.lag}
        for name, value in settled.items():
            object.__setattr__(self, name, value)
        if self.masked:
            checked_mask(self.topology)
        else:
            one_of("topology, unless a mask,", self.topology, ("ergodic", "left-right"))
        if isinstance(self.order, str):
            one_of("order, unless a number or Variable(...),", self.order, ("variable",))
        elif not isinstance(self.order, Variable):
            whole_number("order", self.order, 1, MAX_DEPTH)
        if self.strategy is not None:
            one_of("strategy", self.strategy, STRATEGIES)
        one_of("criterion", self.criterion, CRITERIA)
        one_of("start", self.start, STARTS)
        one_of("stays", self.stays, STAYS)
        for name, kinds in ("known_states", str | None), ("outliers", bool | np.bool_), ("progress", Callable | None):
            if not isinstance(getattr(self, name), kinds):  # type: ignore[arg-type]
                raise InputError(f"{name} must be {_EXPECTED[name]}, not {getattr(self, name)!r:.60}.")
        self._check_numbers()
        self._check_combinations()
        object.__setattr__(self, "clock", self.clock or Clock(self.time_limit))

    def _check_numbers(self) -> None:
        non_negative("smoothing", self.smoothing)
        for name in ("tolerance", "min_stay", "time_limit"):
            non_negative(name, 0 if getattr(self, name) is None else getattr(self, name))
        whole_number("lag", self.lag, 0, MAX_LAG)
        whole_number("max_iterations", self.max_iterations, 0)
        whole_number("seed", self.seed, 0)
        whole_number("min_states", self.min_states, 1, MAX_STATES)
        if self.max_states is not None:
            whole_number("max_states", self.max_states, self.min_states, MAX_STATES)
        for name, value in ("restarts", self.restarts), ("threads", self.threads):
            whole_number(name, 1 if value is None else value, 1)

    def _check_combinations(self) -> None:
        observed, stationary, longer = self.emission == "observed", self.start == "stationary", self.order != 1
        of_emissions = (
            self.known_states or self.outliers or self.means_on or self.lag or self.shared or self.varying_parameters
        )
        refusals = [
            (
                longer and (self.masked or self.left_right),
                "A topology applies to order 1 only: contexts may lead to any state.",
            ),
            (
                longer and self.strategy in ("merge", "pruning"),
                f"The {self.strategy} strategy works at order 1 only. Use 'climb' or 'standard'.",
            ),
            (longer and self.stays == "free", "Free stays and a higher order both remember a state's age. Choose one."),
            (
                observed and self.left_right,
                "With emission='observed' the symbols are the states, so left-right has no meaning.",
            ),
            (
                observed and self.memory.emissions == "context",
                "With emission='observed' there are no emissions to give to contexts.",
            ),
            (
                self.memory.shrink and self.transitions_on,
                "Transitions on covariates cannot be shrunk towards shorter contexts. Choose one.",
            ),
            (observed and of_emissions, "With emission='observed' only the transitions can be refined."),
            (
                stationary and self.left_right,
                "A left-right chain ends in its last state, so it has no stationary start.",
            ),
            (
                stationary and (self.transitions_on or self.own_transitions),
                "Transitions that vary have no stationary distribution.",
            ),
            (self.known_states and self.left_right, "Known states cannot be left-right. Give a topology mask."),
        ]
        for message in (message for applies, message in refusals if applies):
            raise InputError(message)

    @property
    def masked(self) -> bool:
        return not isinstance(self.topology, str)

    @property
    def left_right(self) -> bool:
        return not self.masked and self.topology == "left-right"

    @property
    def memory(self) -> Variable:
        """Any order, as the context tree that it stands for."""
        if isinstance(self.order, Variable):
            return self.order
        return Variable() if isinstance(self.order, str) else Variable(self.order, tree="full")

    @property
    def own_transitions(self) -> bool:
        return TRANSITIONS in self.per_sequence

    @property
    def varying_parameters(self) -> tuple[str, ...]:
        """Those of ``per_sequence`` that belong to the columns."""
        return tuple(name for name in self.per_sequence if name != TRANSITIONS)

    def report(self, status: str) -> None:
        if self.progress is not None:
            self.progress(status)


def listed_names(keyword: str, names: Any) -> tuple[str, ...]:
    """One name, or several."""
    listed = (
        () if names is None else (names,) if isinstance(names, str) or not isinstance(names, Iterable) else tuple(names)
    )
    if not all(isinstance(name, str) for name in listed) or len(set(listed)) < len(listed):
        raise InputError(f"{keyword} must be a list of different names, not {names!r:.60}.")
    return listed
