"""What a recipe asks of each column, whichever way the user spelled it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from statewise.data.domains import Domain
from statewise.data.roles import Roles, names_of
from statewise.data.sequences import find_column
from statewise.emissions.choices import Autoregressive, Mixture, Spec, known_values_of, spelled
from statewise.emissions.family import Family, families
from statewise.emissions.regression import lag_names
from statewise.errors import InputError

GAUSSIANS = ("gaussian", "gaussian-diag")
FULL_COVARIANCES = ("gaussian-full", "autoregressive")  # under which sharing "sd" shares the whole matrix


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
    means_on: Mapping[str, Sequence[str]] | None = None  # if columns have covariates of their own
    noise_lag: int = 0
    baseline: bool = False

    @property
    def longest_lag(self) -> int:
        return max([self.lag, self.noise_lag, *(spec.lag for spec in self.specs if isinstance(spec, Autoregressive))])

    @property
    def regressed(self) -> bool:
        """Whether a mean depends on earlier rows or on covariates."""
        return bool(self.lag or self.noise_lag or self.roles.means_on)


class Request(NamedTuple):
    """What a recipe asks of one column."""

    spec: Spec
    domain: Domain
    lag: int = 0
    covariates: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()  # the coefficients that all states share
    per_sequence: tuple[str, ...] = ()  # the parameters that vary between sequences
    noise_lag: int = 0

    @property
    def needs(self) -> set[str]:
        """The names of the options that this column uses, all of which its term must serve."""
        return {name for name in ("lag", "covariates", "shared", "per_sequence", "noise_lag") if getattr(self, name)}


def requests_of(recipe: Recipe) -> list[Request]:
    """A request for each column, once the recipe has passed its checks."""
    _check_names(recipe)
    _check_meaning(recipe)
    return [_request(recipe, c) for c in range(len(recipe.specs))]


def family_of(spec: Spec) -> Family | None:
    """The `Family` of one column that this choice names, or None if it models its columns together."""
    name = "gaussian" if spec == "gaussian-diag" else spelled(spec)
    return families()[name]() if name in families() else None


def _request(recipe: Recipe, c: int) -> Request:
    """What the recipe asks of column ``c``."""
    spec = recipe.specs[c]
    domain = recipe.domains[c]
    shared = _shared_coefficients(recipe, c, recipe.shared)
    varying = _varying_parameters(recipe, c, recipe.per_sequence)
    if domain.support == "symbol":  # which has no mean for a lag to move
        return Request(spec, domain, covariates=_covariates(recipe, c), shared=shared)
    if recipe.noise_lag:  # all columns are one term, however their family is spelled
        return Request("gaussian", domain, shared=shared, noise_lag=recipe.noise_lag)
    lag = spec.lag if isinstance(spec, Autoregressive) else recipe.lag
    return Request(spec, domain, lag=lag, covariates=_covariates(recipe, c), shared=shared, per_sequence=varying)


def _covariates(recipe: Recipe, c: int) -> tuple[str, ...]:
    """The names of the covariates on which the mean of column ``c`` depends."""
    factors = recipe.roles.means_on
    if recipe.means_on is None:
        return names_of(factors)
    factor_columns = [factor.column for factor in factors]
    places: set[int] = set()
    for column, wanted in recipe.means_on.items():
        if find_column(column, recipe.columns) == c:
            places.update(find_column(name, factor_columns) for name in wanted)
    return names_of([factors[place] for place in sorted(places)])


def _shared_coefficients(recipe: Recipe, c: int, wanted: Sequence[str]) -> tuple[str, ...]:
    """The coefficients of column ``c`` that the names in ``wanted`` stand for."""
    if spelled(recipe.specs[c]) in FULL_COVARIANCES:
        return ("sd",) if "sd" in wanted else ()
    if not wanted:
        return ()
    family = family_of(recipe.specs[c])
    covariates = _covariates(recipe, c)
    if family is None and recipe.specs[c] != "categorical":
        return ()
    parameters = list(family.parameters) if family else []
    lags = lag_names(recipe.lag) if family else []
    spellings = {name: [name] for name in parameters}
    for factor in recipe.roles.means_on:
        spellings |= {name: [name, f"on {name}", factor.column] for name in factor.names if name in covariates}
    spellings |= {name: [name, "lag"] for name in lags}
    return _named(spellings, recipe.columns[c], wanted)


def _varying_parameters(recipe: Recipe, c: int, wanted: Sequence[str]) -> tuple[str, ...]:
    """The parameters of column ``c`` that the names in ``wanted`` stand for.

    Any family's first parameter may be called "mean", and its second "spread".
    """
    if not wanted:
        return ()
    family = family_of(recipe.specs[c])
    if family is None:
        return ()
    aliases = dict(zip(family.parameters, ("mean", "spread"), strict=False))
    return _named({name: [name, aliases.get(name, name)] for name in family.parameters}, recipe.columns[c], wanted)


def _named(spellings: dict[str, list[str]], column: str, wanted: Sequence[str]) -> tuple[str, ...]:
    """The keys of ``spellings`` that are ``wanted``: by a spelling alone, or by the column and a spelling."""
    names = []
    for name, ways in spellings.items():
        if any(way in wanted or f"{column} {way}" in wanted for way in ways):
            names.append(name)
    return tuple(names)


def _check_names(recipe: Recipe) -> None:
    """Raise an InputError if ``shared`` or ``per_sequence`` has a name that no column answers to."""
    columns = range(len(recipe.specs))
    for name in recipe.shared:
        if not any(_shared_coefficients(recipe, c, [name]) for c in columns):
            raise _unknown_name(recipe, "shared", name)
    for name in recipe.per_sequence:
        if not any(_varying_parameters(recipe, c, [name]) for c in columns):
            raise _unknown_name(recipe, "per_sequence", name)


def _unknown_name(recipe: Recipe, keyword: str, name: str) -> InputError:
    """The error for a name that no column has, with the names that would do."""
    parameters: list[str] = []
    for family in map(family_of, recipe.specs):
        if family:
            parameters += family.parameters
    if parameters:
        listed = ", ".join(dict.fromkeys(parameters))
        return InputError(f"{keyword} names {name!r}, which no column has. The parameters here are {listed}.")
    return InputError(
        f"{keyword} cannot name {name!r}: it needs columns that are modelled one by one, so not "
        "symbols or a mixture. A full covariance takes only shared=['sd']."
    )


def _check_noise(recipe: Recipe) -> None:
    """Raise an InputError if the families or the shared parameters do not go with ``noise_lag``."""
    for column, spec in zip(recipe.columns, recipe.specs, strict=True):
        if spec not in GAUSSIANS:
            raise InputError(
                f"noise_lag needs the family 'gaussian' in every column, but {column!r} is {spelled(spec)!r}."
            )
    shared = {_shared_coefficients(recipe, c, recipe.shared) for c in range(len(recipe.specs))}
    if shared not in ({()}, {("sd",)}):
        raise InputError("With noise_lag, shared can only be 'sd', for all columns. The lags are always shared.")


def _check_meaning(recipe: Recipe) -> None:
    """Raise an InputError if an option has no meaning for the chosen families."""
    if recipe.noise_lag:
        _check_noise(recipe)
    if recipe.regressed and any(isinstance(spec, Mixture) for spec in recipe.specs):
        raise InputError("A mixture has no single mean, so it takes neither means_on nor lag.")
    if recipe.lag and all(domain.alphabet for domain in recipe.domains):
        raise InputError("Symbols have no mean, so they take no lag. See order.")
    if recipe.lag and any(isinstance(spec, Autoregressive) for spec in recipe.specs):
        raise InputError("Autoregressive(lag) has a lag of its own, so leave out the keyword lag.")
    if recipe.outliers:
        for spec in recipe.specs:
            known = known_values_of(spec)
            if known:
                raise InputError(f"The family {spec!r} takes no outliers: they would ignore its {known[0]!r}.")
