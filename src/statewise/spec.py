"""What a user can ask for: a `ModelSpec` says which model, and `SearchSettings` how it is found.

Each keyword is declared here once. Nothing here imports NumPy, so that --help is instant.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from statewise.basics.checks import one_of, whole_number
from statewise.basics.keywords import (
    COLUMN,
    COUNT,
    EITHER,
    KNOWN_VALUE,
    NAMES,
    NON_NEGATIVE,
    SWITCH,
    WHOLE,
    Keywords,
    choice,
    keyword,
    listed_names,
    or_none,
    text,
    whole,
)
from statewise.basics.limits import MAX_DEPTH, MAX_LAG, MAX_NOISE_LAG, MAX_STATES
from statewise.basics.words import in_a_list
from statewise.emissions.distributions import DISTRIBUTIONS
from statewise.errors import InputError

STRATEGIES = ("merge", "pruning", "standard", "climb")
CRITERIA = ("bic", "mmdl", "aic", "icl", "heldout")
REGIMES = ("auto", "lasting", "brief")
TOPOLOGIES = ("ergodic", "left-right")
SMOOTHING = 0.01
TOLERANCE = 1e-7
MAX_ITERATIONS = 1000
_STATES = {"type": "array", "items": {"type": ["string", "integer"]}}
_OF_LASTING = {"regimes", "emission", "lag", "means_on", "trials", "continuous_time"}  # what lasting regimes take
TRANSITIONS = "transitions"  # among `per_sequence`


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
        SWITCH.check("shrink", self.shrink)

    @property
    def fixed_order(self) -> int | None:
        """The order, if the tree is "full". None if the tree is to be learned."""
        return self.max_depth if self.tree == "full" else None


class ByColumn(dict[str, Any]):
    """Something for each column. It can be hashed, so that a spec can."""

    def __hash__(self) -> int:  # type: ignore[override]  # dict declares that it has no hash
        return hash(frozenset(self.items()))


def _emission(name: str, value: Any) -> Any:
    """The value of ``emission`` in a form that can be hashed. The families are checked as the data is prepared."""
    return ByColumn({str(column): own for column, own in value.items()}) if isinstance(value, Mapping) else value


def _means_on(name: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return ByColumn({str(column): listed_names(name, own) for column, own in value.items()})
    return listed_names(name, value)


def _states(name: str, value: Any) -> tuple[Any, ...]:
    """One state or several, by their names or their numbers, as a tuple."""
    if value is None:
        return ()
    listed = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(state if isinstance(state, str) else whole_number(name, state, 0) for state in listed)


def _topology(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return one_of("topology, unless a mask,", value, TOPOLOGIES)
    try:
        return tuple(map(tuple, getattr(value, "values", value)))  # a DataFrame would give its header
    except TypeError:
        raise InputError("A topology mask must be a square array of True and False, or of 1 and 0.") from None


def _lag(name: str, value: Any) -> int:
    return 0 if value is None else whole_number(name, value, 0, MAX_LAG)


def _order(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return one_of("order, unless a number or Variable(...),", value, ("variable",))
    return value if isinstance(value, Variable) else whole_number(name, value, 1, MAX_DEPTH)


@dataclass(frozen=True)
class ModelSpec(Keywords):
    """All that a model is, but for its number of states and the values of its parameters."""

    emission: Any = keyword(
        "auto",
        text("FAMILY", type=["string", "object"], additionalProperties={"type": "string"})._replace(check=_emission),
        f"auto (default), {', '.join(DISTRIBUTIONS)}, gaussian-diag, gaussian-full, student-t-full, categorical, "
        "observed (the symbols are the states), autoregressive or mixture. "
        "Or one per column: step=gamma,angle=von-mises.",
    )
    lag: int = keyword(
        0, whole(0, MAX_LAG)._replace(check=_lag), "Each column's mean depends on this many of its own earlier rows."
    )
    noise_lag: int = keyword(
        0, whole(0, MAX_NOISE_LAG), "Each state has a level, and the noise around it is autoregressive with this lag."
    )
    baseline: bool = keyword(False, SWITCH, "Add a slow drift under all states' levels, as smooth as the data says.")
    regimes: str = keyword(
        "auto",
        choice(*REGIMES),
        "lasting: each state is a stretch with a model of its own within. brief: ordinary states. "
        "auto (default): discover decides, while select gives brief states.",
    )
    means_on: Any = keyword(
        (),
        NAMES._replace(schema={"anyOf": [NAMES.schema, {"type": "object"}]}, check=_means_on),
        "Covariates that each column's mean, or its symbols' odds, depend on: x,cycle:1D. For one column only: y~x.",
    )
    transitions_on: Sequence[str] = keyword((), NAMES, "Covariates that the step into each row depends on.")
    start_on: Sequence[str] = keyword((), NAMES, "Covariates whose value in a sequence's first row decides its start.")
    continuous_time: bool | None = keyword(
        None, EITHER, "Rates in place of steps. Default: they compete with steps where the times are uneven."
    )
    exact_entry: Sequence[Any] = keyword(
        (),
        NAMES._replace(schema=_STATES, check=_states),
        "Absorbing states that are seen at the moment they begin, as death is.",
    )
    trials: str | None = keyword(None, KNOWN_VALUE, "The column with the number of trials, for a binomial.")
    shared: Sequence[str] = keyword((), NAMES, "Parameters that are the same in all states, such as sd.")
    per_sequence: Sequence[str] = keyword(
        (), NAMES, "Parameters in which sequences may differ, such as mean or transitions."
    )
    outliers: bool = keyword(False, SWITCH, "Add one broad, rare component that all states share.")
    known_states: str | None = keyword(
        None, COLUMN, "A column that names the state of some rows, and is empty elsewhere."
    )
    start: str = keyword(
        "free", choice("free", "stationary"), "free (default), or stationary: the chain's own long-run distribution."
    )
    stays: str = keyword("geometric", choice("geometric", "free"), "geometric (default), or free: a semi-Markov model.")
    topology: Any = keyword(
        "ergodic",
        choice(*TOPOLOGIES)._replace(check=_topology),
        "ergodic (default), left-right, or a CSV file of 0 and 1: the permitted steps.",
    )
    order: int | str | Variable = keyword(
        1,
        text("N", type=["integer", "string"], minimum=1, pattern="^variable$")._replace(check=_order),
        "Earlier states that matter: 1 (default), more, or variable.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_order()
        self._check_observed_and_contexts()
        self._check_chain()
        if self.noise_lag:
            self._check_noise_lag()
        if self.baseline:
            self._check_baseline()
        if self.lasting and self.of_brief_states:
            words = in_a_list(self.of_brief_states)
            raise InputError(f"{words} can only describe brief states, so leave out regimes='lasting'.")

    def _check_order(self) -> None:
        if self.order != 1 and self.topology != "ergodic":
            raise InputError("A topology applies to order 1 only: contexts may lead to any state.")
        if self.order != 1 and self.stays == "free":
            raise InputError("Free stays and a higher order both remember a state's age. Choose one.")

    def _check_observed_and_contexts(self) -> None:
        if self.observed and self.left_right:
            raise InputError("With emission='observed' the symbols are the states, so left-right has no meaning.")
        if self.observed and self.memory.emissions == "context":
            raise InputError("With emission='observed' there are no emissions to give to contexts.")
        if self.transitions_on and self.memory.shrink:
            raise InputError("Transitions on covariates cannot be shrunk towards shorter contexts. Choose one.")
        of_emissions = self.known_states, self.outliers, self.means_on, self.lag, self.shared, self.varying_parameters
        if self.observed and any(of_emissions):
            raise InputError("With emission='observed' only the transitions can be refined.")

    def _check_chain(self) -> None:
        if self.start == "stationary":
            self._check_stationary_start()
        if self.timed and self.counts_rows:
            raise InputError("Continuous time takes no order, free stays, own transitions or stationary start.")
        if self.exact_entry and self.continuous_time is False:
            raise InputError("exact_entry needs continuous time.")
        if self.start_on and (self.start == "stationary" or self.left_right):
            raise InputError("A stationary or left-right start cannot depend on covariates.")
        if self.known_states and self.left_right:
            raise InputError("Known states cannot be left-right. Give a topology mask.")

    def _check_stationary_start(self) -> None:
        if self.left_right:
            raise InputError("A left-right chain ends in its last state, so it has no stationary start.")
        if self.transitions_on or self.own_transitions:
            raise InputError("Transitions that vary have no stationary distribution.")

    @property
    def lasting(self) -> bool:
        return self.regimes == "lasting"

    @property
    def of_brief_states(self) -> list[str]:
        """The keywords that were given and that lasting regimes do not take."""
        given = self.chosen() - _OF_LASTING
        if self.observed:
            given.add("emission")
        if self.continuous_time:
            given.add("continuous_time")
        return sorted(given)

    def _check_baseline(self) -> None:
        others = {
            "lag": self.lag,
            "noise_lag": self.noise_lag,
            "means_on": self.means_on,
            "start_on": self.start_on,
            "continuous time": self.timed,
            "shared": self.shared,
            "per_sequence": self.per_sequence,
            "outliers": self.outliers,
            "known_states": self.known_states,
        }
        for name, is_asked in others.items():
            if is_asked:
                raise InputError(f"baseline does not go with {name}. Choose one.")

    def _check_noise_lag(self) -> None:
        others = {
            "lag": self.lag,
            "means_on": self.means_on,
            "transitions_on": self.transitions_on,
            "start_on": self.start_on,
            "continuous time": self.timed,
            "per_sequence": self.per_sequence,
            "known_states": self.known_states,
            "free stays": self.stays == "free",
            "a higher order": self.order != 1,
        }
        for name, is_asked in others.items():
            if is_asked:
                raise InputError(f"noise_lag does not go with {name}. Choose one.")

    @property
    def observed(self) -> bool:
        """Whether the data is the states themselves."""
        return isinstance(self.emission, str) and self.emission == "observed"

    @property
    def timed(self) -> bool:
        """Whether it asks for continuous time."""
        return bool(self.continuous_time or self.exact_entry)

    @property
    def counts_rows(self) -> bool:
        """Whether it asks for something that continuous time does not have."""
        if self.noise_lag:
            return True
        return self.order != 1 or self.stays == "free" or self.own_transitions or self.start == "stationary"

    @property
    def mean_covariates(self) -> tuple[str, ...]:
        """The covariates on which the mean of any column depends."""
        lists = self.means_on.values() if isinstance(self.means_on, Mapping) else [self.means_on]
        return tuple(dict.fromkeys(name for names in lists for name in names))

    @property
    def masked(self) -> bool:
        """Whether the topology is a mask of permitted steps, and not a name."""
        return not isinstance(self.topology, str)

    @property
    def left_right(self) -> bool:
        return bool(self.topology == "left-right")

    @property
    def memory(self) -> Variable:
        """Any order, as the context tree that it stands for."""
        if isinstance(self.order, Variable):
            return self.order
        return Variable() if isinstance(self.order, str) else Variable(self.order, tree="full")

    @property
    def own_transitions(self) -> bool:
        """Whether each sequence has transitions of its own."""
        return TRANSITIONS in self.per_sequence

    @property
    def varying_parameters(self) -> tuple[str, ...]:
        """Those of ``per_sequence`` that belong to the columns."""
        return tuple(name for name in self.per_sequence if name != TRANSITIONS)

    @property
    def known_values(self) -> dict[str, str]:
        """The column that each keyword of the kind KNOWN_VALUE names."""
        names = [own.name for own in fields(self) if own.metadata.get("kind") is KNOWN_VALUE]
        return {name: getattr(self, name) for name in names if getattr(self, name)}


class PaperSwitches(NamedTuple):
    """Readings of the pruning paper that its studies compare, and that no keyword offers."""

    relative_tolerance: bool = False  # stop on the gain relative to the log-likelihood
    start_values: Callable[..., Any] | None = None  # for standard and pruning, in place of a mixture


@dataclass(frozen=True)
class SearchSettings(Keywords):
    """How a model is found: the range of sizes, the criterion, and the limits on the work."""

    min_states: int = keyword(1, whole(1, MAX_STATES), "The fewest states to try. Default: 1.")
    max_states: int | None = keyword(None, whole(1, MAX_STATES), "The most states to try. Default: as needed.")
    min_stay: float | None = keyword(None, NON_NEGATIVE._replace(metavar="ROWS"), "The least mean stay of every state.")
    strategy: str | None = keyword(None, choice(*STRATEGIES), "merge (default), pruning, standard or climb.")
    criterion: str = keyword("bic", choice(*CRITERIA), "bic (default), mmdl, aic, icl or heldout (cross-validation).")
    smoothing: float = keyword(SMOOTHING, NON_NEGATIVE, "Pseudo-count; 0 is plain maximum likelihood.")
    restarts: int | None = keyword(None, COUNT, "Starts for each fit.")
    tolerance: float | None = keyword(
        TOLERANCE, or_none(NON_NEGATIVE), "Stop when an iteration gains less than this per row."
    )
    max_iterations: int = keyword(MAX_ITERATIONS, WHOLE, "The most iterations for one fit.")
    time_limit: float | None = keyword(
        None, NON_NEGATIVE._replace(metavar="SECONDS"), "Stop after this long, and keep the best model so far."
    )
    seed: int = keyword(0, WHOLE, "The same seed gives the same result. Default: 0.", in_studies=False)
    threads: int | None = keyword(None, COUNT, "Default: every available core.", in_studies=False)
    progress: Callable[[str], object] | None = None
    paper: PaperSwitches = PaperSwitches()  # noqa: RUF009

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_states is not None:
            whole_number("max_states", self.max_states, self.min_states)
        if self.progress is not None and not callable(self.progress):
            raise InputError(f"progress must be a function, such as print, not {self.progress!r:.60}.")

    def report(self, status: str) -> None:
        """Pass a line of status to ``progress``, if there is one."""
        if self.progress is not None:
            self.progress(status)


def split_keywords(keywords: Mapping[str, Any]) -> tuple[ModelSpec, SearchSettings]:
    """The spec and the settings that the keywords ask for. Each goes to whichever has a field of its name."""
    of_spec = {own.name for own in fields(ModelSpec)}
    spec = ModelSpec(**{name: value for name, value in keywords.items() if name in of_spec})
    settings = SearchSettings(**{name: value for name, value in keywords.items() if name not in of_spec})
    _check_together(spec, settings)
    return spec, replace(settings, min_states=max(settings.min_states, _states_for_exact_entry(spec)))


def _check_together(spec: ModelSpec, settings: SearchSettings) -> None:
    if spec.order != 1 and settings.strategy in ("merge", "pruning"):
        raise InputError(f"The {settings.strategy} strategy works at order 1 only. Use 'climb' or 'standard'.")
    if spec.baseline and settings.criterion == "icl":
        raise InputError("The criterion 'icl' does not work with a baseline. Use 'bic' or 'heldout'.")
    if spec.lasting and settings.chosen() & {"strategy", "criterion"}:
        raise InputError(
            "Lasting regimes are counted by how well they separate, so they take no strategy or criterion."
        )


def _states_for_exact_entry(spec: ModelSpec) -> int:
    """The fewest states among which every number in ``exact_entry`` is a state. Names ask for none."""
    if spec.known_states or spec.observed:
        return 0
    return max((int(state) + 1 for state in map(str, spec.exact_entry) if state.isdecimal()), default=0)
