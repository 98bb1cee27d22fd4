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
        return bool(self.lag or self.noise_lag or self.roles.means_on)


class Request(NamedTuple):
    spec: Spec
    domain: Domain
    lag: int = 0
    covariates: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()  # the coefficients that all states share
    per_sequence: tuple[str, ...] = ()  # the parameters that vary between sequences
    noise_lag: int = 0

    @property
    def needs(self) -> set[str]:
        return {name for name in ("lag", "covariates", "shared", "per_sequence", "noise_lag") if getattr(self, name)}


def requests_of(recipe: Recipe) -> list[Request]:
    _check_names(recipe)
    _check_meaning(recipe)
    return [_request(recipe, c) for c in range(len(recipe.specs))]


def family_of(spec: Spec) -> Family | None:
    """None for a choice that models its columns together."""
    name = "gaussian" if spec == "gaussian-diag" else spelled(spec)
    return families()[name]() if name in families() else None


def _request(recipe: Recipe, c: int) -> Request:
    spec, domain = recipe.specs[c], recipe.domains[c]
    shared, varying = _shared(recipe, c, recipe.shared), _varying(recipe, c, recipe.per_sequence)
    if domain.support == "symbol":  # which has no mean for a lag to move
        return Request(spec, domain, 0, _covariates(recipe, c), shared)
    if recipe.noise_lag:  # all columns are one term, however their family is spelled
        return Request("gaussian", domain, shared=shared, noise_lag=recipe.noise_lag)
    lag = spec.lag if isinstance(spec, Autoregressive) else recipe.lag
    return Request(spec, domain, lag, _covariates(recipe, c), shared, varying)


def _covariates(recipe: Recipe, c: int) -> tuple[str, ...]:
    factors = recipe.roles.means_on
    if recipe.means_on is None:
        return names_of(factors)
    wanted = (
        name for column, own in recipe.means_on.items() if find_column(column, recipe.columns) == c for name in own
    )
    places = {find_column(name, [factor.column for factor in factors]) for name in wanted}
    return names_of([factors[place] for place in sorted(places)])


def _shared(recipe: Recipe, c: int, wanted: Sequence[str]) -> tuple[str, ...]:
    if spelled(recipe.specs[c]) in FULL_COVARIANCES:
        return ("sd",) if "sd" in wanted else ()
    family, own = family_of(recipe.specs[c]), _covariates(recipe, c) if wanted else ()
    if not wanted or not (family or recipe.specs[c] == "categorical"):
        return ()
    spellings = {name: [name] for name in (family.parameters if family else ())}
    for factor in recipe.roles.means_on:
        spellings |= {name: [name, f"on {name}", factor.column] for name in factor.names if name in own}
    spellings |= {name: [name, "lag"] for name in lag_names(recipe.lag if family else 0)}
    return _named(spellings, recipe.columns[c], wanted)


def _varying(recipe: Recipe, c: int, wanted: Sequence[str]) -> tuple[str, ...]:
    """Any family's first parameter may be called "mean", and its second "spread"."""
    if not wanted or (family := family_of(recipe.specs[c])) is None:
        return ()
    aliases = dict(zip(family.parameters, ("mean", "spread"), strict=False))
    return _named({name: [name, aliases.get(name, name)] for name in family.parameters}, recipe.columns[c], wanted)


def _named(spellings: dict[str, list[str]], column: str, wanted: Sequence[str]) -> tuple[str, ...]:
    """Those that are ``wanted``: by a spelling alone, or by the column and a spelling."""
    return tuple(name for name, ways in spellings.items() if {*ways, *(f"{column} {w}" for w in ways)} & set(wanted))


def _check_names(recipe: Recipe) -> None:
    for keyword, found in ("shared", _shared), ("per_sequence", _varying):
        for name in getattr(recipe, keyword):
            if not any(found(recipe, c, [name]) for c in range(len(recipe.specs))):
                known = dict.fromkeys(p for family in map(family_of, recipe.specs) if family for p in family.parameters)
                raise InputError(
                    f"{keyword} names {name!r}, which no column has. The parameters here are {', '.join(known)}."
                    if known
                    else f"{keyword} cannot name {name!r}: it needs columns that are modelled one by one, so not "
                    "symbols or a mixture. A full covariance takes only shared=['sd']."
                )


def _check_noise(recipe: Recipe) -> None:
    for column, spec in zip(recipe.columns, recipe.specs, strict=True):
        if spec not in GAUSSIANS:
            raise InputError(
                f"noise_lag needs the family 'gaussian' in every column, but {column!r} is {spelled(spec)!r}."
            )
    shared = {_shared(recipe, c, recipe.shared) for c in range(len(recipe.specs))}
    if shared not in ({()}, {("sd",)}):
        raise InputError("With noise_lag, shared can only be 'sd', for all columns. The lags are always shared.")


def _check_meaning(recipe: Recipe) -> None:
    if recipe.noise_lag:
        _check_noise(recipe)
    if recipe.regressed and any(isinstance(spec, Mixture) for spec in recipe.specs):
        raise InputError("A mixture has no single mean, so it takes neither means_on nor lag.")
    if recipe.lag and all(domain.alphabet for domain in recipe.domains):
        raise InputError("Symbols have no mean, so they take no lag. See order.")
    if recipe.lag and any(isinstance(spec, Autoregressive) for spec in recipe.specs):
        raise InputError("Autoregressive(lag) has a lag of its own, so leave out the keyword lag.")
    for spec in filter(known_values_of, recipe.specs if recipe.outliers else ()):
        raise InputError(f"The family {spec!r} takes no outliers: they would ignore its {known_values_of(spec)[0]!r}.")
