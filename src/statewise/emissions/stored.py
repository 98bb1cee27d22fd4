"""Emissions from plain data: as a model file holds them, and as a user gives them by hand. No code is run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from statewise.basics.arrays import Floats, finite_array, positive_array
from statewise.basics.checks import field, non_negative, one_of, text_list, whole_number
from statewise.basics.limits import MAX_MAGNITUDE
from statewise.data.domains import Domain
from statewise.data.regressors import Regressors
from statewise.emissions.baseline import OverBaseline
from statewise.emissions.categorical import Categorical
from statewise.emissions.choices import full_gaussian
from statewise.emissions.column import Column
from statewise.emissions.combinators.degrees import InDegrees
from statewise.emissions.combinators.inflated import Inflated
from statewise.emissions.combinators.joint_student import JointStudent
from statewise.emissions.combinators.outliers import WithOutliers
from statewise.emissions.combinators.per_sequence import PerSequence
from statewise.emissions.combinators.product import Product, product_of
from statewise.emissions.combinators.some_covariates import SomeCovariates
from statewise.emissions.family import Family, family_named
from statewise.emissions.gaussian.coloured_noise import ColouredNoise
from statewise.emissions.gaussian.diagonal import DiagonalGaussian
from statewise.emissions.gaussian.joint import checked_width
from statewise.emissions.gaussian.linear import LinearGaussian
from statewise.emissions.gaussian.mixture import GaussianMixture
from statewise.emissions.known import KnownStates, Observed
from statewise.emissions.poisson import Poisson
from statewise.emissions.protocols import Emission
from statewise.emissions.regression import Regression
from statewise.emissions.symbol_logits import SymbolLogits
from statewise.errors import InputError
from statewise.parameters.links import LINKS

_MASSES = {"zero_mass": 0.0, "one_mass": 1.0}


def from_plain(plain: dict[str, Any]) -> Emission:
    """The emission that `Emission.to_plain` wrote, after checks."""
    if isinstance(plain, dict) and "term" in plain:
        read = _TERM_READERS[one_of("term", field(plain, "term"), _TERM_READERS)]
    else:
        read = _FAMILIES[one_of("family", field(plain, "family"), _FAMILIES)]
    return read(plain)


def by_hand(given: Any) -> tuple[Emission, tuple[str, ...] | None]:
    """The ``emission`` of `Model`, and its columns' names if it has them."""
    if not isinstance(given, Mapping) or not given:
        return _one_by_hand(given), None
    terms = [_one_by_hand(term) for term in given.values()]
    if any(term.n_columns != 1 for term in terms):
        raise InputError("In a mapping from column to emission, each emission must have one column.")
    return product_of(terms, [[c] for c in range(len(terms))]), tuple(map(str, given))


def _one_by_hand(given: Any) -> Emission:
    """An emission as it is, or that of one column from a `Family` that holds parameters."""
    if isinstance(given, Emission):
        return given
    if not isinstance(given, Family) or not given.given:
        raise InputError("emission must hold parameters, such as statewise.Gaussian(means, variances).")
    ends = [name for name, end in _MASSES.items() if name in given.given and end in Domain(given.support).open_ends]
    if set(given.given) != {*given.parameters, *ends}:
        raise InputError(f"The parameters of {given.name} are {', '.join(given.parameters)}.")
    arrays = _values_by_state(given)
    linked = [_linked(name, link, arrays[name]) for name, link in given.parameters.items()]
    column = Column(type(given)(), np.column_stack(linked))
    if not ends:
        return column
    masses = np.column_stack([arrays[name] for name in ends])
    return Inflated(column, [_MASSES[name] for name in ends], np.column_stack([1 - masses.sum(axis=1), masses]))


def _values_by_state(family: Family) -> dict[str, Floats]:
    """Each parameter that was given by hand, with a value for every state. A single value serves them all."""
    arrays = {name: finite_array(name, value, (None,)) for name, value in family.given.items()}
    if len({len(array) for array in arrays.values()} - {1}) > 1:
        raise InputError(f"Each parameter of {family.name} must have one value per state.")
    return dict(zip(arrays, np.broadcast_arrays(*arrays.values()), strict=True))


def _linked(name: str, link: str, values: Floats) -> Floats:
    """A parameter's values on the scale of its link, which must allow them."""
    with np.errstate(all="ignore"):
        linked = LINKS[link].forward(values)
    if not np.isfinite(linked).all():
        raise InputError(f"{name} must be {'positive' if link == 'log' else 'between 0 and 1'}.")
    return linked


def _column(plain: dict[str, Any]) -> Emission:
    """A `Column` from a file, or a `Regression` if it has regressors, or a `PerSequence` if it has offsets too."""
    family = family_named(field(plain, "family"))
    names = field(plain, "coefficients", list)
    shared = text_list(plain, "shared")
    regressors = Regressors.from_plain(plain["regressors"]) if "regressors" in plain else Regressors()
    if names != [*family.parameters, *regressors.names] or not set(shared) <= set(names):
        raise InputError(f"coefficients must name the parameters of {family.name!r}: {', '.join(family.parameters)}.")
    values = finite_array("values", field(plain, "values"), (None, len(names)))
    limits = [min(LINKS[link].limit * 3, MAX_MAGNITUDE) for link in family.parameters.values()]
    if (abs(values) > limits + [MAX_MAGNITUDE] * len(regressors.names)).any():
        raise InputError(f"values holds a parameter that is out of range for {family.name!r}.")
    unit = float(positive_array("unit", field(plain, "unit"), (1,))[0])
    medians = finite_array("known_medians", field(plain, "known_medians"), (len(family.known),)) if family.known else ()
    own, slopes = np.hsplit(values, [len(family.parameters)])
    column = Column(family, own.copy(), unit, shared, [*map(float, medians)])
    if "regressors" not in plain:
        return column
    lag = whole_number("lag", field(plain, "lag"), least=0, most=len(regressors.names))
    edge = field(plain, "edge")
    common = Regression(column, slopes, regressors, lag, non_negative("edge", edge))
    if "varying" not in plain:
        return common
    return _per_sequence(plain, common)


def _per_sequence(plain: dict[str, Any], common: Regression) -> PerSequence:
    """``common``, with the offsets that the file holds for each sequence."""
    varying = [one_of("varying", name, common.family.parameters) for name in text_list(plain, "varying")]
    offsets = finite_array("offsets", field(plain, "offsets"), (len(common), len(varying), None))
    emission = PerSequence(common, varying, offsets.shape[2])
    emission.offsets[:] = offsets
    emission.log_spreads[:] = finite_array("log_spreads", field(plain, "log_spreads"), offsets.shape[:2])
    return emission


def _linear_gaussian(plain: dict[str, Any], tied: bool = False) -> LinearGaussian:
    """A Gaussian with a full covariance from a file, with any lags and covariates."""
    if plain.get("family") == "gaussian-full":
        return full_gaussian(field(plain, "means"), field(plain, "covariances"), tied)
    if plain.get("family") != "autoregressive":
        raise InputError("Only a full covariance can be tied.")
    covariates = Regressors.from_plain(plain["covariates"]) if "covariates" in plain else Regressors()
    lag = whole_number("lag", field(plain, "lag"), least=0 if covariates.names else 1)
    centres = finite_array("joint_means", field(plain, "joint_means"), (None, None))
    n_states, width = centres.shape
    if checked_width(width) <= len(covariates.names) or (width - len(covariates.names)) % (lag + 1):
        raise InputError(f"joint_means has {width} columns, which does not fit lag {lag}.")
    joints = finite_array("joint_covariances", field(plain, "joint_covariances"), (n_states, width, width))
    return LinearGaussian(centres, joints, lag, covariates, tied)


def _product(plain: dict[str, Any]) -> Emission:
    terms = [from_plain(term) for term in field(plain, "terms", list)]
    columns = field(plain, "columns", list)
    listed = []
    for own in columns:
        if isinstance(own, list):
            listed += [c for c in own if type(c) is int]
    widths = [len(own) if isinstance(own, list) else None for own in columns]
    expected = [term.n_columns for term in terms]
    if not listed or widths != expected or sorted(listed) != list(range(sum(expected))):
        raise InputError("columns must list each column once, under its term.")
    return Product(terms, columns)


def _inflated(plain: dict[str, Any]) -> Emission:
    inside = from_plain(field(plain, "inside"))
    masses = finite_array("masses", field(plain, "masses"), (None,))
    if inside.n_columns != 1 or not set(masses) <= set(inside.domains[0].open_ends):
        raise InputError("masses must be ends of the column's range.")
    return Inflated(inside, masses.tolist(), field(plain, "shares"))


def _in_degrees(plain: dict[str, Any]) -> Emission:
    term = from_plain(field(plain, "in_radians", dict))
    if term.domains != (Domain("circular"),):
        raise InputError("in_radians must be one column of angles.")
    return InDegrees(term)


def _some_covariates(plain: dict[str, Any]) -> Emission:
    means = finite_array("means", field(plain, "means"), (None,))
    places = [whole_number("places", place, least=0, most=len(means) - 1) for place in field(plain, "places", list)]
    return SomeCovariates(from_plain(field(plain, "inner", dict)), places, means)


def _joint_student(plain: dict[str, Any]) -> Emission:
    gaussian = _linear_gaussian(field(plain, "gaussian", dict))
    return JointStudent(gaussian, positive_array("df", field(plain, "df"), (len(gaussian),)))


def _outliers(plain: dict[str, Any]) -> Emission:
    usual = from_plain(field(plain, "usual"))
    broad = from_plain(field(plain, "broad"))
    return WithOutliers(usual, broad, non_negative("weight", field(plain, "weight")))


# A file names the kind of an emission under the key "family" or "term". Each kind has a reader here.
_Readers = dict[str, Callable[[dict[str, Any]], Emission]]
_FAMILIES: _Readers = {
    "gaussian-diag": DiagonalGaussian.from_plain,
    "gaussian-full": _linear_gaussian,
    "autoregressive": _linear_gaussian,
    "mixture": GaussianMixture.from_plain,
    "poisson": Poisson.from_plain,
    "over-baseline": OverBaseline.from_plain,
    "categorical": Categorical.from_plain,
    "observed": Observed.from_plain,
}
_TERM_READERS: _Readers = {
    "column": _column,
    "coloured-noise": ColouredNoise.from_plain,
    "product": _product,
    "inflated": _inflated,
    "outliers": _outliers,
    "degrees": _in_degrees,
    "symbol-logits": SymbolLogits.from_plain,
    "some-covariates": _some_covariates,
    "student-t-full": _joint_student,
    "tied": lambda plain: _linear_gaussian(field(plain, "untied", dict), tied=True),
    "known-states": KnownStates.from_plain,
}
