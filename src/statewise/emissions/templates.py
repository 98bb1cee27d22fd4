"""From the family of each column to templates: emissions of one broad state, from which a search starts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.limits import MAX_COVARIANCE_WIDTH, MAX_STATES
from statewise.data.domains import RADIANS
from statewise.data.inputs import Inputs
from statewise.data.regressors import Regressors
from statewise.data.roles import Roles, names_of
from statewise.data.scales import Scales
from statewise.emissions.baseline import OverBaseline
from statewise.emissions.categorical import Categorical
from statewise.emissions.choices import Mixture, Spec, spelled
from statewise.emissions.column import Column
from statewise.emissions.combinators.degrees import InDegrees, inputs_in_radians, scales_in_radians
from statewise.emissions.combinators.inflated import Inflated
from statewise.emissions.combinators.joint_student import JointStudent
from statewise.emissions.combinators.outliers import WithOutliers
from statewise.emissions.combinators.per_sequence import PerSequence
from statewise.emissions.combinators.product import product_of
from statewise.emissions.combinators.some_covariates import SomeCovariates
from statewise.emissions.gaussian.coloured_noise import ColouredNoise
from statewise.emissions.gaussian.diagonal import DiagonalGaussian
from statewise.emissions.gaussian.joint import checked_width
from statewise.emissions.gaussian.linear import LinearGaussian
from statewise.emissions.gaussian.mixture import GaussianMixture
from statewise.emissions.known import KnownStates, Observed
from statewise.emissions.poisson import Poisson
from statewise.emissions.protocols import Emission
from statewise.emissions.recipe import FULL_COVARIANCES, GAUSSIANS, Recipe, Request, family_of, requests_of
from statewise.emissions.regression import Regression, lag_names, regressor_values
from statewise.emissions.scoring import complete_rows, known_in, start_values
from statewise.emissions.symbol_logits import SymbolLogits
from statewise.errors import InputError
from statewise.parameters.regularisation import scales_of

# For each support, the family that outliers follow, and that a column gets when the user names none.
BROAD = {"real": "gaussian", "positive": "gamma", "unit": "beta", "circular": "von-mises", "count": "negative-binomial"}


class Template(NamedTuple):
    """An emission of one broad state, and the most states that a search may give it."""

    emission: Emission
    most_states: int = MAX_STATES


def support_of(spec: Spec) -> str:
    """The kind of values that this family models, such as "real", "count" or "symbol"."""
    if spec in ("categorical", "observed"):
        return "symbol"
    family = family_of(spec)
    return family.support if family else "real"


def automatic(symbolic: bool) -> Spec:
    """The family that "auto" stands for, in a column of symbols or of numbers."""
    return "categorical" if symbolic else "gaussian"


def covariance_choices(emission: object) -> tuple[str, ...]:
    """The families between which ``emission`` leaves the choice open."""
    return ("gaussian-diag", "gaussian-full") if emission == "gaussian" else ()


def templates(recipe: Recipe, inputs: Inputs, scales: Scales) -> list[Template]:
    """The templates that compete for a recipe: one, or both kinds of covariance for several "gaussian" columns."""
    if recipe.baseline:
        return [Template(_over_baseline(recipe, inputs, scales))]
    found = [Template(template(recipe, inputs, scales))]
    plain = not (recipe.regressed or set(recipe.shared) - {"sd"} or recipe.per_sequence)
    if plain and 1 < recipe.specs.count("gaussian") <= MAX_COVARIANCE_WIDTH:
        specs = tuple("gaussian-full" if spec == "gaussian" else spec for spec in recipe.specs)
        rival = template(recipe._replace(specs=specs), inputs, scales)
        # Full covariance competes only with two rows per parameter: with fewer, BIC flatters it.
        found.append(Template(rival, most_states=inputs.n_rows // (2 * int(rival.own_counts[0]))))
    return found


def _over_baseline(recipe: Recipe, inputs: Inputs, scales: Scales) -> Emission:
    for column, spec in zip(recipe.columns, recipe.specs, strict=True):
        if spec not in (*GAUSSIANS, "poisson"):
            raise InputError(f"baseline needs the family 'gaussian' or 'poisson', but {column!r} is {spelled(spec)!r}.")
    families = ["poisson" if spec == "poisson" else "gaussian" for spec in recipe.specs]
    return OverBaseline.template(families, inputs.values, scales)


def template(recipe: Recipe, inputs: Inputs, scales: Scales) -> Emission:
    """The emission of one broad state that the recipe describes, as a product of terms over its columns."""
    requests = requests_of(recipe)
    groups = _columns_by_term(requests)
    terms = []
    for (kind, _), own in groups.items():
        columns = _TermColumns([requests[c] for c in own], inputs.of(own), scales_of(scales, own), recipe.roles)
        terms.append(_term(kind, columns))
    emission = product_of(terms, list(groups.values()))
    if recipe.outliers:
        specs = tuple(BROAD.get(domain.support, "categorical") for domain in recipe.domains)
        emission = WithOutliers(emission, template(Recipe(recipe.columns, specs, recipe.domains), inputs, scales))
    known = recipe.roles.known_states
    if known:
        emission = product_of([emission, KnownStates(known.levels or ())], [range(len(recipe.specs)), []])
    return emission


def _columns_by_term(requests: list[Request]) -> dict[tuple[TermKind, Any], list[int]]:
    """The columns of each term, under its kind and whatever tells it from other terms of that kind."""
    groups: dict[tuple[TermKind, Any], list[int]] = {}
    for c, request in enumerate(requests):
        kind = COLOURED_NOISE if request.noise_lag else next(kind for kind in TERM_KINDS if kind.can_serve(request))
        key = (request.spec, request.covariates) if kind.joint else c
        groups.setdefault((kind, key), []).append(c)
    return groups


class _TermColumns(NamedTuple):
    """The columns of one term, from which it is built. Their requests differ only in the domain."""

    requests: list[Request]
    inputs: Inputs
    scales: Scales
    roles: Roles


def _term(kind: TermKind, own: _TermColumns) -> Emission:
    """The template of one term, which sees only the covariates that its columns ask for."""
    request = own.requests[0]
    names = names_of(own.roles.means_on)
    covariates = own.inputs.mean_covariates
    if request.covariates == names or not request.needs:
        return kind.build(own)
    places = [names.index(name) for name in request.covariates]
    term = kind.build(own._replace(inputs=own.inputs._replace(mean_covariates=covariates[:, places])))
    return SomeCovariates(term, places, Regressors.measured(names, covariates).centres)


def _diagonal_gaussian(own: _TermColumns) -> Emission:
    return DiagonalGaussian(own.scales.centres[None], own.scales.spreads[None] ** 2)


def _coloured_noise(own: _TermColumns) -> Emission:
    request = own.requests[0]
    scales = own.scales
    partials = np.zeros((len(own.requests), request.noise_lag))
    return ColouredNoise(scales.centres[None], scales.spreads[None] ** 2, partials, tied=bool(request.shared))


def _linear_gaussian(own: _TermColumns) -> LinearGaussian:
    request = own.requests[0]
    scales = own.scales
    covariates = Regressors.measured(request.covariates, own.inputs.mean_covariates)
    count = len(request.covariates)
    checked_width(count + len(scales.centres) * (request.lag + 1))
    centre = np.append(np.zeros(count), np.tile(scales.centres, request.lag + 1))
    variances = np.append(np.ones(count), np.tile(scales.spreads**2, request.lag + 1))
    return LinearGaussian(centre[None], np.diag(variances)[None], request.lag, covariates, tied=bool(request.shared))


def _mixture(own: _TermColumns) -> Emission:
    spec = own.requests[0].spec
    assert isinstance(spec, Mixture)
    shape = (1, spec.components, 1)
    weights = np.full((1, spec.components), 1 / spec.components)
    return GaussianMixture(weights, np.tile(own.scales.centres, shape), np.tile(own.scales.spreads**2, shape))


def _poisson(own: _TermColumns) -> Emission:
    return Poisson(np.maximum(own.scales.centres[None], 1))


def _categorical(own: _TermColumns) -> Emission:
    return Categorical.uniform([request.domain.alphabet or () for request in own.requests])


def _symbol_logits(own: _TermColumns) -> Emission:
    (request,) = own.requests
    regressors = Regressors.measured(request.covariates, own.inputs.mean_covariates)
    return SymbolLogits(request.domain.alphabet or (), regressors, request.shared)


def _observed(own: _TermColumns) -> Emission:
    return Observed.of(own.requests[0].domain.alphabet or ())


def _column(own: _TermColumns) -> Emission:
    """The template of one column under a `Family`, within whatever its request and its domain call for."""
    (request,) = own.requests
    inputs = own.inputs
    domain = request.domain
    family = family_of(request.spec)
    assert family is not None
    if domain.turn != RADIANS:
        request = request._replace(domain=domain._replace(turn=RADIANS))
        in_radians = _TermColumns([request], inputs_in_radians(inputs), scales_in_radians(own.scales), own.roles)
        return InDegrees(_column(in_radians))
    usable = complete_rows(family, inputs) & ~np.isin(inputs.values[:, 0], domain.masses)
    inside = inputs.values[usable, 0]
    known = inputs.known_values[usable]
    if not len(inside):  # any values will do for a start, and these lie in every range that can have masses
        inside = np.array([0.25, 0.75])
        known = np.ones(2, known.dtype)
    start = start_values(family, inside, known)
    medians = [float(np.quantile(values, 0.5, method="lower")) for values in known_in(family, known).values()]
    column = Column(
        family, start[None], unit=float(own.scales.spreads[0]), shared=request.shared, known_medians=medians
    )
    if request.needs - {"shared"}:
        column = _regression(column, own, inside)
    if not domain.masses:
        return column
    n_places = 1 + len(domain.masses)
    return Inflated(column, domain.masses, shares=np.full((1, n_places), 1 / n_places))


def _regression(column: Column, own: _TermColumns, inside: Floats) -> Regression:
    """``column``, with slopes of 0 and any offsets by sequence. ``inside`` is its values that lie on no mass."""
    (request,) = own.requests
    ends = request.domain.open_ends or (0.0,)
    edge = float(min(abs(inside - end).min() for end in ends) / 2)
    names = (*request.covariates, *lag_names(request.lag))
    regressors = Regressors.measured(names, regressor_values(own.inputs, request.domain, request.lag, edge))
    regression = Regression(column, np.zeros((1, len(names))), regressors, request.lag, edge)
    if request.per_sequence:
        return PerSequence(regression, request.per_sequence, len(own.roles.sequences))
    return regression


class TermKind(NamedTuple):
    """A kind of term: how to build its template, and which requests it can serve."""

    build: Callable[[_TermColumns], Emission]
    families: tuple[str, ...] | None  # None for any `Family`
    serves: tuple[str, ...] = ()  # among `Request.needs`
    joint: bool = True  # all columns with the same choice of family share one term

    def can_serve(self, request: Request) -> bool:
        return (self.families is None or spelled(request.spec) in self.families) and request.needs <= set(self.serves)


COLOURED_NOISE = TermKind(_coloured_noise, GAUSSIANS)
# A column gets the first kind that can serve its request. Those with an exact M-step come first.
TERM_KINDS = (
    TermKind(_diagonal_gaussian, GAUSSIANS),
    TermKind(_linear_gaussian, GAUSSIANS, serves=("lag", "covariates"), joint=False),
    TermKind(_linear_gaussian, FULL_COVARIANCES, serves=("lag", "covariates", "shared")),
    TermKind(_mixture, ("mixture",)),
    TermKind(_poisson, ("poisson",)),
    TermKind(_categorical, ("categorical",)),
    TermKind(_symbol_logits, ("categorical",), serves=("covariates", "shared"), joint=False),
    TermKind(lambda own: JointStudent(_linear_gaussian(own)), ("student-t-full",), serves=("lag", "covariates")),
    TermKind(_observed, ("observed",)),
    TermKind(_column, families=None, serves=("lag", "covariates", "shared", "per_sequence"), joint=False),
)
