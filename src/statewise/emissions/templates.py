"""From the family of each column to templates: emissions of one broad state, from which a search starts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from statewise.basics.limits import MAX_COVARIANCE_WIDTH, MAX_STATES
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs
from statewise.data.regressors import Regressors
from statewise.data.roles import Roles, names_of
from statewise.data.scales import Scales
from statewise.emissions.categorical import Categorical
from statewise.emissions.choices import Autoregressive, Mixture, Spec, spelled
from statewise.emissions.column import Column, start_values
from statewise.emissions.combinators.inflated import Inflated
from statewise.emissions.combinators.outliers import WithOutliers
from statewise.emissions.combinators.per_sequence import Individual
from statewise.emissions.combinators.product import product_of
from statewise.emissions.family import FAMILIES, Family
from statewise.emissions.gaussian.autoregressive import AutoregressiveGaussian
from statewise.emissions.gaussian.correlated import FullGaussian
from statewise.emissions.gaussian.diagonal import DiagonalGaussian
from statewise.emissions.gaussian.mixture import GaussianMixture
from statewise.emissions.gaussian.tied import TiedGaussian
from statewise.emissions.known import KnownStates, Observed
from statewise.emissions.poisson import Poisson
from statewise.emissions.protocols import Emission
from statewise.emissions.regression import Regression, lag_names, regressor_values
from statewise.errors import InputError
from statewise.parameters.regularisation import scales_of

GAUSSIANS = ("gaussian", "gaussian-diag")
# For each support, the family that outliers follow, and that a column gets when the user names none.
BROAD = {"real": "gaussian", "positive": "gamma", "unit": "beta", "circular": "von-mises", "count": "negative-binomial"}


class Recipe(NamedTuple):
    """All that decides a template, but for the data."""

    columns: tuple[str, ...]
    specs: tuple[Spec, ...]
    domains: tuple[Domain, ...]
    roles: Roles = Roles()
    lag: int = 0
    shared: tuple[str, ...] = ()
    per_sequence: tuple[str, ...] = ()
    outliers: bool = False

    @property
    def longest_lag(self) -> int:
        return max([self.lag, *(spec.lag for spec in self.specs if isinstance(spec, Autoregressive))])

    @property
    def regressed(self) -> bool:
        return bool(self.lag or self.roles.means_on)

    def ties(self, spec: Spec) -> bool:
        """Under a full covariance, sharing "sd" shares the whole matrix."""
        return "sd" in self.shared and (spec == "gaussian-full" or isinstance(spec, Autoregressive))


class Template(NamedTuple):
    emission: Emission
    most_states: int = MAX_STATES


def support_of(spec: Spec) -> str:
    if spec in ("categorical", "observed"):
        return "symbol"
    return FAMILIES[spec].support if spec in FAMILIES else "real"


def automatic(symbolic: bool) -> Spec:
    return "categorical" if symbolic else "gaussian"


def is_hidden(emission: object) -> bool:
    return emission != "observed"


def covariance_choices(emission: object) -> tuple[str, ...]:
    """The families between which ``emission`` leaves the choice open."""
    return ("gaussian-diag", "gaussian-full") if emission == "gaussian" else ()


def templates(recipe: Recipe, inputs: Inputs, scales: Scales) -> list[Template]:
    """Several "gaussian" columns try both kinds of covariance."""
    _check_names(recipe)
    found = [Template(template(recipe, inputs, scales))]
    plain = not (recipe.regressed or set(recipe.shared) - {"sd"} or recipe.per_sequence)
    if plain and 1 < recipe.specs.count("gaussian") <= MAX_COVARIANCE_WIDTH:
        specs = tuple("gaussian-full" if spec == "gaussian" else spec for spec in recipe.specs)
        rival = template(recipe._replace(specs=specs), inputs, scales)
        # Full covariance competes only with two rows per parameter: with fewer, BIC flatters it.
        found.append(Template(rival, inputs.n_rows // (2 * int(rival.own_counts[0]))))
    return found


def template(recipe: Recipe, inputs: Inputs, scales: Scales) -> Emission:
    groups: dict[tuple[Spec, int], list[int]] = {}
    for c, spec in enumerate(recipe.specs):
        groups.setdefault((spec, c if _stands_alone(recipe, c) else -1), []).append(c)
    columns = list(groups.values())
    terms = [_term(recipe, own, inputs.of(own), scales_of(scales, own)) for own in columns]
    terms = [TiedGaussian(term) if recipe.ties(spec) else term for term, (spec, _) in zip(terms, groups, strict=True)]
    emission = product_of(terms, columns)
    if recipe.outliers:
        specs = tuple(BROAD.get(domain.support, "categorical") for domain in recipe.domains)
        emission = WithOutliers(emission, template(Recipe(recipe.columns, specs, recipe.domains), inputs, scales))
    if known := recipe.roles.known_states:
        emission = product_of([emission, KnownStates(known.levels or ())], [range(len(recipe.specs)), []])
    return emission


def _family(spec: Spec) -> Family | None:
    name = "gaussian" if spec in GAUSSIANS else spelled(spec)
    return FAMILIES[name]() if name in FAMILIES else None


def _stands_alone(recipe: Recipe, c: int) -> bool:
    """Plain Gaussian and Poisson columns share a term, which has an exact M-step. So do symbols."""
    if recipe.specs[c] in (*GAUSSIANS, "poisson"):
        return recipe.regressed or any(_special(recipe, c))
    return _family(recipe.specs[c]) is not None


def _term(recipe: Recipe, columns: list[int], inputs: Inputs, scales: Scales) -> Emission:
    first, centre, variance = columns[0], scales.centres[None], scales.spreads[None] ** 2
    spec, special = recipe.specs[first], any(_special(recipe, first))
    if isinstance(spec, Autoregressive) or (recipe.regressed and not special and spec in (*GAUSSIANS, "gaussian-full")):
        covariates = Regressors.measured(names_of(recipe.roles.means_on), inputs.mean_covariates)
        return AutoregressiveGaussian.broad(scales, getattr(spec, "lag", recipe.lag), covariates)
    if _stands_alone(recipe, first):
        return _column(recipe, first, inputs, scales)
    if isinstance(spec, Mixture):
        m = spec.components
        return GaussianMixture(np.full((1, m), 1 / m), centre[:, None].repeat(m, 1), variance[:, None].repeat(m, 1))
    alphabets = [recipe.domains[c].alphabet or () for c in columns]
    makers = {
        "observed": lambda: Observed.of(alphabets[0]),
        "categorical": lambda: Categorical.uniform(alphabets),
        "poisson": lambda: Poisson(np.maximum(centre, 1)),
        "gaussian-full": lambda: FullGaussian(centre, np.diag(variance[0])[None]),
    }
    return makers[spec]() if spec in makers else DiagonalGaussian(centre, variance)


def _column(recipe: Recipe, c: int, inputs: Inputs, scales: Scales) -> Emission:
    family, domain, x = _family(recipe.specs[c]), recipe.domains[c], inputs.values[:, 0]
    assert family is not None
    inside = x[~np.isnan(x) & ~np.isin(x, domain.masses)]
    inside = inside if len(inside) else np.array([0.25, 0.75])
    start, unit = start_values(family, inside)[None], float(scales.spreads[0])
    shared, varying = _special(recipe, c)
    emission: Emission = Column(family, start, unit, [name for name in shared if name in family.parameters])
    if recipe.regressed or varying:
        edge = float(min(abs(inside - end).min() for end in domain.open_ends or (0.0,)) / 2)
        names = (*names_of(recipe.roles.means_on), *lag_names(recipe.lag))
        regressors = Regressors.measured(names, regressor_values(inputs, domain, recipe.lag, edge))
        start = np.hstack([start, np.zeros((1, len(names)))])
        regression = Regression(family, start, unit, shared, regressors, recipe.lag, edge)
        emission = Individual(regression, varying, len(recipe.roles.sequences)) if varying else regression
    if domain.masses:
        emission = Inflated(emission, domain.masses, np.full((1, 1 + len(domain.masses)), 1 / (1 + len(domain.masses))))
    return emission


def _special(recipe: Recipe, c: int) -> tuple[list[str], list[str]]:
    """Column c's coefficients that all states share, and its parameters that vary between sequences."""
    return _named(recipe, c, recipe.shared), _named(recipe, c, recipe.per_sequence, "mean")


def _named(recipe: Recipe, c: int, wanted: Sequence[str], location: str = "") -> list[str]:
    """Column c's coefficients among those ``wanted``: by name, or by column and name.

    ``location`` is a further name for the family's first parameter; with it, slopes do not count.
    """
    if not wanted or (family := _family(recipe.specs[c])) is None:
        return []
    column, parameters = recipe.columns[c], list(family.parameters)
    spellings = {name: [name] for name in parameters}
    if location:
        spellings[parameters[0]].append(location)
    else:
        spellings |= {name: [name, f"on {name}"] for name in names_of(recipe.roles.means_on)}
        spellings |= {name: [name, "lag"] for name in lag_names(recipe.lag)}
    return [name for name, ways in spellings.items() if {*ways, *(f"{column} {way}" for way in ways)} & set(wanted)]


def _check_names(recipe: Recipe) -> None:
    columns, families = range(len(recipe.specs)), [_family(spec) for spec in recipe.specs]
    shared = [name for name in recipe.shared if not (name == "sd" and any(map(recipe.ties, recipe.specs)))]
    for keyword, wanted, location in ("shared", shared, ""), ("per_sequence", recipe.per_sequence, "mean"):
        for name in wanted:
            if not any(_named(recipe, c, [name], location) for c in columns):
                known = dict.fromkeys(name for family in families if family for name in family.parameters)
                raise InputError(
                    f"{keyword} names {name!r}, which no column has. The parameters here are {', '.join(known)}."
                    if known
                    else f"{keyword} cannot name {name!r}: it needs columns that are modelled one by one, so not "
                    "symbols or a mixture. A full covariance takes only shared=['sd']."
                )
    if recipe.regressed and any(isinstance(spec, Mixture) for spec in recipe.specs):
        raise InputError("A mixture has no single mean, so it takes neither means_on nor lag.")
    if recipe.regressed and all(domain.alphabet for domain in recipe.domains):
        raise InputError("Symbols have no mean, so they take neither means_on nor lag. See transitions_on and order.")
    if recipe.lag and any(isinstance(spec, Autoregressive) for spec in recipe.specs):
        raise InputError("Autoregressive(lag) has a lag of its own, so leave out the keyword lag.")
