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
    """Gaussian emissions given by hand, for the ``emission`` of `Model`.

    ``means`` is (states, columns). Give either ``variances`` of the same shape, for independent columns, or
    ``covariances`` (states, columns, columns). For one column, (states,) will do.

    >>> from statewise import Gaussian
    >>> Gaussian([0.0, 4.0], [1.0, 0.5]).name
    'gaussian-diag'
    """
    if (variances is None) == (covariances is None):
        raise InputError("Give either variances or covariances.")
    if covariances is None:
        return DiagonalGaussian(means, variances)
    return full_gaussian(means, covariances)


def full_gaussian(means: Any, covariances: Any, tied: bool = False) -> LinearGaussian:
    """Gaussian emissions with these full covariances. If ``tied``, a fit makes all states share one."""
    means = finite_array("means", means, (None, None))
    d = checked_width(means.shape[1])
    return LinearGaussian(means, finite_array("covariances", covariances, (len(means), d, d)), tied=tied)


@dataclass(frozen=True)
class Autoregressive:
    """The family in which, in each state, a row is a linear function of the rows before it, plus Gaussian noise.

    Pass it as in ``emission=Autoregressive(lag=2)``. ``lag`` is the number of earlier rows.
    """

    lag: int = 1

    def __post_init__(self) -> None:
        whole_number("lag", self.lag, 1, MAX_COVARIANCE_WIDTH - 1)

    @staticmethod
    def from_parameters(intercepts: Any, coefficients: Any, covariances: Any) -> Emission:
        """Autoregressive emissions given by hand, for the ``emission`` of `Model`.

        ``intercepts`` is (states, columns). ``coefficients`` is (states, lag, columns, columns), with the latest row
        first. ``covariances`` is (states, columns, columns), and describes the noise.
        """
        noise = full_gaussian(finite_array("intercepts", intercepts, (None, None)), covariances)
        n_states, n_columns = noise.means.shape
        coefficients = finite_array("coefficients", coefficients, (n_states, None, n_columns, n_columns))
        lag = coefficients.shape[1]
        checked_width(n_columns * (lag + 1))
        slopes = coefficients.transpose(0, 2, 1, 3).reshape(n_states, n_columns, n_columns * lag)
        # A state holds the joint Gaussian of a row and its lags, so the lags need a mean and a covariance too.
        settled = [settled_lags(*state) for state in zip(noise.means, slopes, noise.covariances, strict=True)]
        lag_means = np.array([mean for mean, _ in settled])
        lag_covariances = np.array([covariance for _, covariance in settled])
        centres = np.hstack([lag_means, noise.means + np.einsum("kdp,kp->kd", slopes, lag_means)])
        return LinearGaussian(centres, joined(lag_covariances, slopes, noise.covariances), lag)


@dataclass(frozen=True)
class Mixture:
    """The family in which each state is a mixture of diagonal Gaussians.

    Pass it as in ``emission=Mixture(components=2)``. ``components`` is the number of Gaussians in each state.
    """

    components: int = 2

    def __post_init__(self) -> None:
        whole_number("components", self.components, 1, MAX_COMPONENTS)

    @staticmethod
    def from_parameters(weights: Any, means: Any, variances: Any) -> Emission:
        """Mixture emissions given by hand, for the ``emission`` of `Model`.

        ``weights`` is (states, components), and each row sums to 1. ``means`` and ``variances`` are (states,
        components, columns).
        """
        return GaussianMixture(weights, means, variances)


Spec: TypeAlias = str | Autoregressive | Mixture
Specs: TypeAlias = Spec | Mapping[str, Spec]
_WITH_SETTINGS = {"autoregressive": Autoregressive, "mixture": Mixture}


def checked_specs(emission: Any) -> Specs:
    """The ``emission`` of `fit`, with each `Family` as its name."""
    if not isinstance(emission, Mapping):
        return _checked_spec("emission", emission)
    specs = {str(column): _checked_spec(f"The emission of {column!r}", spec) for column, spec in emission.items()}
    if "observed" in specs.values():
        raise InputError("'observed' is for a single column, so write emission='observed'. Or see known_states.")
    return specs


def spelled(spec: Spec) -> str:
    """The family's name, as a flag or a config would give it."""
    return spec if isinstance(spec, str) else type(spec).__name__.lower()


def known_values_of(family_choice: Spec | Family | type[Family]) -> tuple[str, ...]:
    """The names of the values that each row must bring for this family."""
    family = families().get(family_choice) if isinstance(family_choice, str) else family_choice
    return tuple(getattr(family, "known", ()))


def has_own_lag(name: str) -> bool:
    """Whether the setting ``lag`` belongs to the family of this name, and not to every column."""
    return name == "autoregressive"


def spec_from_settings(name: str, lag: int | None, components: int | None) -> Spec:
    """The choice of family that a flag or a config makes with this name and these settings."""
    if name == "autoregressive":
        return Autoregressive() if lag is None else Autoregressive(lag)
    if name == "mixture":
        return Mixture() if components is None else Mixture(components)
    return name


def _checked_spec(title: str, spec: Any) -> Spec:
    """One valid choice of family, with a `Family` as its name. ``title`` begins any message."""
    if isinstance(spec, Autoregressive | Mixture):
        return spec
    if isinstance(spec, Family) and spec.given:
        raise InputError(f"{title} names a family to fit. For start values, pass a Model as initial.")
    if isinstance(spec, Family) or (isinstance(spec, type) and issubclass(spec, Family)):
        spec = getattr(spec, "name", spec)
    if isinstance(spec, str) and spec in _WITH_SETTINGS:
        raise InputError(f"In Python, write emission=statewise.{spec.capitalize()}().")
    names = dict.fromkeys(name for name in (*TAKEN_NAMES, *sorted(families())) if name not in _WITH_SETTINGS)
    return one_of(f"{title}, unless Autoregressive(...), Mixture(...) or a Family,", spec, names)
