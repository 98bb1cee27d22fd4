"""What users write for a family with settings of its own, and for its parameters by hand."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from statewise.basics.arrays import finite_array
from statewise.basics.checks import one_of, whole_number
from statewise.basics.limits import MAX_COMPONENTS, MAX_COVARIANCE_WIDTH
from statewise.emissions.family import TAKEN_NAMES, Family, families
from statewise.emissions.gaussian.diagonal import DiagonalGaussian
from statewise.emissions.gaussian.joint import checked_width, joined, settled_lags
from statewise.emissions.gaussian.linear import LinearGaussian
from statewise.emissions.gaussian.mixture import GaussianMixture
from statewise.emissions.protocols import Emission
from statewise.errors import InputError


def Gaussian(means: Any, variances: Any = None, *, covariances: Any = None) -> Emission:
    """Gaussian emissions by hand: ``means`` (states, columns), with ``variances`` of the same shape or
    ``covariances`` (states, columns, columns). For one column, (states,) will do.

    >>> Gaussian([0.0, 4.0], [1.0, 0.5]).name
    'gaussian-diag'
    """
    if (variances is None) == (covariances is None):
        raise InputError("Give either variances or covariances.")
    return DiagonalGaussian(means, variances) if covariances is None else full_gaussian(means, covariances)


def full_gaussian(means: Any, covariances: Any, tied: bool = False) -> LinearGaussian:
    means = finite_array("means", means, (None, None))
    d = checked_width(means.shape[1])
    return LinearGaussian(means, finite_array("covariances", covariances, (len(means), d, d)), tied=tied)


@dataclass(frozen=True)
class Autoregressive:
    """``emission=Autoregressive(lag=2)``: in each state, a row is a linear function of the rows before."""

    lag: int = 1

    def __post_init__(self) -> None:
        whole_number("lag", self.lag, 1, MAX_COVARIANCE_WIDTH - 1)

    @staticmethod
    def from_parameters(intercepts: Any, coefficients: Any, covariances: Any) -> Emission:
        """By hand: (states, columns), (states, lag, columns, columns) and (states, columns, columns)."""
        noise = full_gaussian(finite_array("intercepts", intercepts, (None, None)), covariances)
        k, d = noise.means.shape
        coefficients = finite_array("coefficients", coefficients, (k, None, d, d))
        lag = coefficients.shape[1]
        p = checked_width(d * (lag + 1)) - d
        slopes = coefficients.transpose(0, 2, 1, 3).reshape(k, d, p)
        settled = [settled_lags(*state) for state in zip(noise.means, slopes, noise.covariances, strict=True)]
        lag_means, lag_covariances = map(np.array, zip(*settled, strict=True))
        centres = np.hstack([lag_means, noise.means + np.einsum("kdp,kp->kd", slopes, lag_means)])
        return LinearGaussian(centres, joined(lag_covariances, slopes, noise.covariances), lag)


@dataclass(frozen=True)
class Mixture:
    """``emission=Mixture(components=2)``: each state is a mixture of diagonal Gaussians."""

    components: int = 2

    def __post_init__(self) -> None:
        whole_number("components", self.components, 1, MAX_COMPONENTS)

    @staticmethod
    def from_parameters(weights: Any, means: Any, variances: Any) -> Emission:
        """By hand: (states, components), and twice (states, components, columns)."""
        return GaussianMixture(weights, means, variances)


Spec: TypeAlias = str | Autoregressive | Mixture
Specs: TypeAlias = Spec | Mapping[str, Spec]
_OBJECTS = {"autoregressive": Autoregressive, "mixture": Mixture}


def checked_specs(emission: Any) -> Specs:
    """The ``emission`` of `fit`, with each `Family` as its name."""
    if not isinstance(emission, Mapping):
        return _checked_spec("emission", emission)
    specs = {str(column): _checked_spec(f"The emission of {column!r}", spec) for column, spec in emission.items()}
    if "observed" in specs.values():
        raise InputError("'observed' is for a single column, so write emission='observed'. Or see known_states.")
    return specs


def spelled(spec: Spec) -> str:
    return spec if isinstance(spec, str) else type(spec).__name__.lower()


def known_values_of(family_choice: Spec | Family | type[Family]) -> tuple[str, ...]:
    """The names of the values that each row must bring for this family."""
    family = families().get(family_choice) if isinstance(family_choice, str) else family_choice
    return tuple(getattr(family, "known", ()))


def has_own_lag(name: str) -> bool:
    """Whether the setting ``lag`` belongs to the family of this name, and not to every column."""
    return name == "autoregressive"


def spec_from_settings(name: str, lag: int | None, components: int | None) -> Spec:
    """As a flag or a config names it."""
    if name == "autoregressive":
        return Autoregressive() if lag is None else Autoregressive(lag)
    if name == "mixture":
        return Mixture() if components is None else Mixture(components)
    return name


def _checked_spec(title: str, spec: Any) -> Spec:
    if isinstance(spec, Autoregressive | Mixture):
        return spec
    if isinstance(spec, Family) and spec.given:
        raise InputError(f"{title} names a family to fit. For start values, pass a Model as initial.")
    if isinstance(spec, Family) or (isinstance(spec, type) and issubclass(spec, Family)):
        spec = getattr(spec, "name", spec)
    if isinstance(spec, str) and spec in _OBJECTS:
        raise InputError(f"In Python, write emission=statewise.{spec.capitalize()}().")
    names = dict.fromkeys(name for name in (*TAKEN_NAMES, *sorted(families())) if name not in _OBJECTS)
    return one_of(f"{title}, unless Autoregressive(...), Mixture(...) or a Family,", spec, names)
