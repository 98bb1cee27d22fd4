"""Emission parameters to and from hmmlearn, which is imported only to export."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats
from statewise.data.sequences import placeholder_names
from statewise.emissions.categorical import Categorical
from statewise.emissions.choices import full_gaussian
from statewise.emissions.gaussian.diagonal import DiagonalGaussian
from statewise.emissions.gaussian.linear import LinearGaussian
from statewise.emissions.gaussian.mixture import GaussianMixture
from statewise.emissions.poisson import Poisson
from statewise.emissions.protocols import Emission
from statewise.errors import InputError


def export(start: Floats, transitions: Floats, emission: Emission) -> Any:
    """The hmmlearn model with these start probabilities, transitions and emission."""
    from hmmlearn import hmm

    n_states = len(start)
    width = emission.n_columns
    if isinstance(emission, DiagonalGaussian):
        other = hmm.GaussianHMM(n_states, covariance_type="diag", init_params="")
        other.means_ = emission.means
        other.covars_ = emission.variances
    elif isinstance(emission, LinearGaussian) and emission.n_features == width:
        other = hmm.GaussianHMM(n_states, covariance_type="tied" if emission.tied else "full", init_params="")
        other.means_ = emission.means
        other.covars_ = emission.covariances[0] if emission.tied else emission.covariances
    elif (sds := _shared_sds(emission)) is not None:
        other = hmm.GaussianHMM(n_states, covariance_type="tied", init_params="")
        other.means_ = emission.locations()
        other.covars_ = np.diag(sds**2)
    elif isinstance(emission, GaussianMixture):
        other = hmm.GMMHMM(n_states, emission.weights.shape[1], covariance_type="diag", init_params="")
        other.weights_ = emission.weights
        other.means_ = emission.means
        other.covars_ = emission.variances
    elif isinstance(emission, Poisson):
        other = hmm.PoissonHMM(n_states, init_params="")
        other.lambdas_ = emission.rates
    elif isinstance(emission, Categorical) and width == 1:
        other = hmm.CategoricalHMM(n_states, init_params="")
        other.emissionprob_ = emission.probabilities
        width = len(emission.symbols)
    else:
        noun = "columns" if width > 1 else "column"
        raise InputError(f"hmmlearn has no {emission.name} emissions over {width} {noun}.")
    other.n_features = width
    other.startprob_ = start
    other.transmat_ = transitions
    return other


def _shared_sds(emission: Emission) -> Floats | None:
    """Each column's standard deviation, if all are plain Gaussians whose states share it, and otherwise None."""
    found = emission.quantities(placeholder_names(emission.n_columns))
    sds = np.array([quantity.values for quantity in found if quantity.parameter == "sd"])
    is_plain = emission.name == "gaussian" and len(found) == 2 * emission.n_columns == 2 * emission.shared_count
    return sds[:, 0] if is_plain and (sds == sds[:, :1]).all() else None


def imported_emission(other: Any) -> Emission:
    """The emission of a fitted hmmlearn model."""
    kinds = {kind.__name__ for kind in type(other).__mro__}
    if not kinds & {"GaussianHMM", "GMMHMM", "PoissonHMM", "CategoricalHMM"}:
        raise InputError(f"{type(other).__name__} is not a GaussianHMM, GMMHMM, PoissonHMM or CategoricalHMM.")
    if not hasattr(other, "transmat_"):
        raise InputError("The hmmlearn model is not fitted.")
    if "PoissonHMM" in kinds:
        return Poisson(other.lambdas_)
    if "CategoricalHMM" in kinds:
        probabilities = np.asarray(other.emissionprob_)
        return Categorical.over_columns([probabilities], [range(probabilities.shape[1])])
    means = np.asarray(other.means_)
    diagonal = other.covariance_type in ("diag", "spherical")
    if other.covariance_type == "spherical" and means.shape[-1] > 1:
        warnings.warn("The spherical variances become diagonal ones, which a further fit lets differ.", stacklevel=3)
    if "GMMHMM" in kinds:
        if not diagonal:
            raise InputError(f"Mixture components are diagonal here, not {other.covariance_type!r}.")
        return GaussianMixture(other.weights_, means, np.broadcast_to(np.atleast_3d(other.covars_), means.shape))
    # The public covars_ fails before n_features is set, and has the wrong shape for a fitted spherical model.
    stored = np.asarray(other._covars_)
    if diagonal:
        return DiagonalGaussian(means, np.broadcast_to(stored.reshape(len(means), -1), means.shape))
    covariances = np.broadcast_to(stored, (*means.shape, means.shape[1]))
    return full_gaussian(means, covariances, tied=other.covariance_type == "tied")
