"""A family of distributions for one column: what it declares. `column.Column` does the rest."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any, ClassVar, TypeAlias

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.checks import one_of
from statewise.data.domains import NUMERIC_SUPPORTS
from statewise.emissions.distributions import DISTRIBUTIONS
from statewise.errors import InputError
from statewise.kernels.family_kernels import FamilyKernels
from statewise.parameters.links import LINKS

Bounds: TypeAlias = Mapping[str, tuple[Any, Any]]
_DEFINED: dict[str, type[Family]] = {}  # by name; defining a subclass registers it
_UNNAMED: set[type[Family]] = set()  # cloudpickle makes a class first, and gives it its attributes later
# Choices of emission that a user's family cannot be named after.
TAKEN_NAMES = (
    "auto",
    "gaussian",
    "gaussian-diag",
    "gaussian-full",
    "categorical",
    "poisson",
    "observed",
    "autoregressive",
    "mixture",
    "student-t-full",
)
KNOWN_DEFAULTS = {"trials": 1.0}  # for data that has no such column


class Family:
    """The base class for a family of your own, in plain NumPy. Pass the subclass, or its name, as ``emission``.

    A subclass sets three attributes:

    - ``name``, by which model files find it.
    - ``support``: "real", "positive", "unit", "circular" or "count".
    - ``parameters``: a dict from each parameter's name to its link, which is "identity", "log", "logit" or
      "angle". The first is the location: covariates and lags act on it.

    It defines five methods. They take the parameters in that order, as arrays that broadcast with ``x``:

    - ``start(x)``: rough parameters for the values ``x``, as a tuple.
    - ``log_density(x, ...)`` and ``cdf(x, ...)``. For angles, ``cdf`` counts from -pi.
    - ``mean(...)``. For angles it is the complex mean of exp(i x).
    - ``sample(rng, ...)``: one draw for each entry of the arrays.

    ``known`` may name values that each row brings, as ``known = ("trials",)`` does for a binomial. All five methods
    then get them as keyword arguments, which broadcast with ``x`` too. A row that lacks one adds no density.

    An instance holds parameters given by hand for `Model`, with one value per state, as in
    ``Gamma(mean=[1, 5], sd=[0.5, 3])``. ``zero_mass`` and ``one_mass`` add a probability of exactly 0 or 1.
    """

    name: ClassVar[str]
    support: ClassVar[str]
    parameters: ClassVar[Mapping[str, str]]
    kernels: ClassVar[FamilyKernels | None] = None  # a compiled stand-in for ``log_density`` and its derivatives
    known: ClassVar[tuple[str, ...]] = ()  # values that each row brings, such as a number of trials
    stretched: ClassVar[tuple[str, ...]] = ()  # the parameters that covariates move along with the location

    start: Callable[..., Any]
    log_density: Callable[..., Floats]
    cdf: Callable[..., Floats]
    mean: Callable[..., np.ndarray]
    sample: Callable[..., Floats]

    def __init_subclass__(cls) -> None:
        """Register a subclass that sets its own name, and check it if it is a user's."""
        if "name" not in vars(cls):
            _UNNAMED.add(cls)
            return
        if not cls.__module__.startswith("statewise."):
            _check_declaration(cls)
            cls.kernels = None  # those of a parent would ignore this class's own density
        _DEFINED[cls.name] = cls

    def __init__(self, *values: Any, **named: Any) -> None:
        if len(values) > len(self.parameters):
            raise InputError(f"The parameters of {self.name} are {', '.join(self.parameters)}.")
        self.given = dict(zip(self.parameters, values, strict=False)) | named

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.given.items())})"

    def bounds(self, location: Floats, floor: Floats) -> Bounds:
        """The lowest and highest value of some parameters, by name, given each state's location. This is optional.

        They should keep the standard deviation above ``floor``, so that no state collapses onto one value.
        """
        return {}

    def is_worth_trying(self, x: Floats) -> bool:
        """Whether `discover` should try this family on the values ``x``, which lie in its support."""
        return not self.known

    def transforms(self, x: Floats, *_: Any, **known: Any) -> list[Floats]:
        """Functions of the values ``x`` that are computed once, as a list of arrays.

        ``kernels`` read these and then the known values: two at most in all.
        """
        return []


def families() -> dict[str, type[Family]]:
    """The registry: the built-in families, and those that the user has defined."""
    _import_built_in()
    for family in _UNNAMED.copy():
        if "name" in vars(family):
            _DEFINED[family.name] = family
            _UNNAMED.discard(family)
    return _DEFINED


@cache
def _import_built_in() -> None:
    for name in DISTRIBUTIONS:
        import_module(f"statewise.emissions.distributions.{name.replace('-', '_')}")


def family_named(name: Any) -> Family:
    """An instance of the family that a model file names."""
    if not isinstance(name, str) or name not in families():
        raise InputError(
            f"The family {name!r:.60} is not built in. Import the module that defines it before you load this model."
        )
    return families()[name]()


def special() -> Any:
    """scipy.special, which is slow to import. Training never needs it."""
    import scipy.special

    return scipy.special


def _check_declaration(family: type[Family]) -> None:
    """Raise an InputError if a user's family lacks a member or declares one wrongly."""
    title = f"The family {family.__name__}"
    for member in ("support", "parameters", "start", "log_density", "cdf", "mean", "sample"):
        if not getattr(family, member, None):
            raise InputError(f"{title} must define {member}.")
    if family.name in TAKEN_NAMES or family.name in DISTRIBUTIONS:
        raise InputError(f"{title} cannot be named {family.name!r}, which is built in.")
    one_of(f"{title}'s support", family.support, NUMERIC_SUPPORTS)
    links = [name for name in LINKS if name not in ("correlation", "degrees")]  # those two are only for reports
    for parameter, link in family.parameters.items():
        one_of(f"{title}'s link for {parameter}", link, links)
    if isinstance(family.known, str) or not all(str(name).isidentifier() for name in family.known):
        raise InputError(f"{title}'s known must be a tuple of names, such as ('trials',).")
    in_both = set(family.known) & set(family.parameters)
    if in_both:
        raise InputError(f"{title} has {in_both.pop()!r} both as a parameter and as a known value.")
