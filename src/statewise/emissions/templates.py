"""From the family of each column to templates: emissions of one broad state, from which a search starts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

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
    emission: Emission
    most_states: int = MAX_STATES


def support_of(spec: Spec) -> str:
    if spec in ("categorical", "observed"):
        return "symbol"
    return family.support if (family := family_of(spec)) else "real"


def automatic(symbolic: bool) -> Spec:
    return "categorical" if symbolic else "gaussian"


def covariance_choices(emission: object) -> tuple[str, ...]:
    """The families between which ``emission`` leaves the choice open."""
    return ("gaussian-diag", "gaussian-full") if emission == "gaussian" else ()


def templates(recipe: Recipe, inputs: Inputs, scales: Scales) -> list[Template]:
    """Several "gaussian" columns try both kinds of covariance."""
    if recipe.baseline:
        return [Template(_over_baseline(recipe, inputs, scales))]
    found = [Template(template(recipe, inputs, scales))]
    plain = not (recipe.regressed or set(recipe.shared) - {"sd"} or recipe.per_sequence)
    if plain and 1 < recipe.specs.count("gaussian") <= MAX_COVARIANCE_WIDTH:
        specs = tuple("gaussian-full" if spec == "gaussian" else spec for spec in recipe.specs)
        rival = template(recipe._replace(specs=specs), inputs, scales)
        # Full covariance competes only with two rows per parameter: with fewer, BIC flatters it.
        found.append(Template(rival, inputs.n_rows // (2 * int(rival.own_counts[0]))))
    return found


def _over_baseline(recipe: Recipe, inputs: Inputs, scales: Scales) -> Emission:
    for column, spec in zip(recipe.columns, recipe.specs, strict=True):
        if spec not in (*GAUSSIANS, "poisson"):
            raise InputError(f"baseline needs the family 'gaussian' or 'poisson', but {column!r} is {spelled(spec)!r}.")
    families = ["poisson" if spec == "poisson" else "gaussian" for spec in recipe.specs]
    return OverBaseline.template(families, inputs.values, scales)


def template(recipe: Recipe, inputs: Inputs, scales: Scales) -> Emission:
    requests = requests_of(recipe)
    groups: dict[tuple[TermKind, Any], list[int]] = {}
    for c, request in enumerate(requests):
        kind = COLOURED_NOISE if request.noise_lag else next(kind for kind in KINDS if kind.can_serve(request))
        groups.setdefault((kind, (request.spec, request.covariates) if kind.joint else c), []).append(c)
    terms = [
        _term(kind, _Columns([requests[c] for c in own], inputs.of(own), scales_of(scales, own), recipe.roles))
        for (kind, _), own in groups.items()
    ]
    emission = product_of(terms, list(groups.values()))
    if recipe.outliers:
        specs = tuple(BROAD.get(domain.support, "categorical") for domain in recipe.domains)
        emission = WithOutliers(emission, template(Recipe(recipe.columns, specs, recipe.domains), inputs, scales))
    if known := recipe.roles.known_states:
        emission = product_of([emission, KnownStates(known.levels or ())], [range(len(recipe.specs)), []])
    return emission


class _Columns(NamedTuple):
    """Those of one term. Their requests differ only in the domain."""

    requests: list[Request]
    inputs: Inputs
    scales: Scales
    roles: Roles


def _term(kind: TermKind, own: _Columns) -> Emission:
    request, names, covariates = own.requests[0], names_of(own.roles.means_on), own.inputs.mean_covariates
    if request.covariates == names or not request.needs:
        return kind.build(own)
    places = [*map(names.index, request.covariates)]
    term = kind.build(own._replace(inputs=own.inputs._replace(mean_covariates=covariates[:, places])))
    return SomeCovariates(term, places, Regressors.measured(names, covariates).centres)


def _diagonal_gaussian(own: _Columns) -> Emission:
    return DiagonalGaussian(own.scales.centres[None], own.scales.spreads[None] ** 2)


def _coloured_noise(own: _Columns) -> Emission:
    request, scales = own.requests[0], own.scales
    partials = np.zeros((len(own.requests), request.noise_lag))
    return ColouredNoise(scales.centres[None], scales.spreads[None] ** 2, partials, tied=bool(request.shared))


def _linear_gaussian(own: _Columns) -> LinearGaussian:
    request, scales = own.requests[0], own.scales
    covariates, count = Regressors.measured(request.covariates, own.inputs.mean_covariates), len(request.covariates)
    checked_width(count + len(scales.centres) * (request.lag + 1))
    centre = np.append(np.zeros(count), np.tile(scales.centres, request.lag + 1))
    variances = np.append(np.ones(count), np.tile(scales.spreads**2, request.lag + 1))
    return LinearGaussian(centre[None], np.diag(variances)[None], request.lag, covariates, tied=bool(request.shared))


def _mixture(own: _Columns) -> Emission:
    spec = own.requests[0].spec
    assert isinstance(spec, Mixture)
    shape = (1, spec.components, 1)
    weights = np.full((1, spec.components), 1 / spec.components)
    return GaussianMixture(weights, np.tile(own.scales.centres, shape), np.tile(own.scales.spreads**2, shape))


def _poisson(own: _Columns) -> Emission:
    return Poisson(np.maximum(own.scales.centres[None], 1))


def _categorical(own: _Columns) -> Emission:
    return Categorical.uniform([request.domain.alphabet or () for request in own.requests])


def _symbol_logits(own: _Columns) -> Emission:
    (request,) = own.requests
    regressors = Regressors.measured(request.covariates, own.inputs.mean_covariates)
    return SymbolLogits(request.domain.alphabet or (), regressors, request.shared)


def _observed(own: _Columns) -> Emission:
    return Observed.of(own.requests[0].domain.alphabet or ())


def _column(own: _Columns) -> Emission:
    (request,), inputs = own.requests, own.inputs
    family, domain = family_of(request.spec), request.domain
    assert family is not None
    if domain.turn != RADIANS:
        request = request._replace(domain=domain._replace(turn=RADIANS))
        return InDegrees(
            _column(_Columns([request], inputs_in_radians(inputs), scales_in_radians(own.scales), own.roles))
        )
    usable = complete_rows(family, inputs) & ~np.isin(inputs.values[:, 0], domain.masses)
    inside, known = inputs.values[usable, 0], inputs.known_values[usable]
    if not len(inside):
        inside, known = np.array([0.25, 0.75]), np.ones(2, known.dtype)
    start, medians = (
        start_values(family, inside, known),
        [float(np.quantile(own, 0.5, method="lower")) for own in known_in(family, known).values()],
    )
    column = Column(family, start[None], float(own.scales.spreads[0]), request.shared, medians)
    if request.needs - {"shared"}:
        edge = float(min(abs(inside - end).min() for end in domain.open_ends or (0.0,)) / 2)
        names = (*request.covariates, *lag_names(request.lag))
        regressors = Regressors.measured(names, regressor_values(inputs, domain, request.lag, edge))
        column = Regression(column, np.zeros((1, len(names))), regressors, request.lag, edge)
        if request.per_sequence:
            column = PerSequence(column, request.per_sequence, len(own.roles.sequences))
    if not domain.masses:
        return column
    return Inflated(column, domain.masses, np.full((1, 1 + len(domain.masses)), 1 / (1 + len(domain.masses))))


class TermKind(NamedTuple):
    """A kind of term."""

    build: Callable[[_Columns], Emission]
    families: tuple[str, ...] | None  # None for any `Family`
    serves: tuple[str, ...] = ()  # among `Request.needs`
    joint: bool = True  # all columns with the same choice of family share one term

    def can_serve(self, request: Request) -> bool:
        return (self.families is None or spelled(request.spec) in self.families) and request.needs <= set(self.serves)


COLOURED_NOISE = TermKind(_coloured_noise, GAUSSIANS)
# A column gets the first kind that can serve its request. Those with an exact M-step come first.
KINDS = (
    TermKind(_diagonal_gaussian, GAUSSIANS),
    TermKind(_linear_gaussian, GAUSSIANS, serves=("lag", "covariates"), joint=False),
    TermKind(_linear_gaussian, FULL_COVARIANCES, serves=("lag", "covariates", "shared")),
    TermKind(_mixture, ("mixture",)),
    TermKind(_poisson, ("poisson",)),
    TermKind(_categorical, ("categorical",)),
    TermKind(_symbol_logits, ("categorical",), serves=("covariates", "shared"), joint=False),
    TermKind(lambda own: JointStudent(_linear_gaussian(own)), ("student-t-full",), serves=("lag", "covariates")),
    TermKind(_observed, ("observed",)),
    TermKind(_column, None, serves=("lag", "covariates", "shared", "per_sequence"), joint=False),
)
