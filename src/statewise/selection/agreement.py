"""Whether the keywords of a fit describe its initial model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from statewise.data.roles import Factor
from statewise.data.sequences import find_column, loosely
from statewise.data.timing import Phase
from statewise.emissions.baseline import OverBaseline
from statewise.emissions.choices import Autoregressive, Mixture, Spec, checked_specs
from statewise.emissions.column import Column
from statewise.emissions.combinators.combination import Combination
from statewise.emissions.combinators.joint_student import JointStudent
from statewise.emissions.combinators.outliers import outlier_share
from statewise.emissions.combinators.per_sequence import PerSequence
from statewise.emissions.gaussian.linear import LinearGaussian
from statewise.emissions.gaussian.mixture import GaussianMixture
from statewise.emissions.protocols import Emission
from statewise.emissions.recipe import Recipe, Request, requests_of
from statewise.errors import InputError
from statewise.model.model import Model
from statewise.spec import ModelSpec
from statewise.transitions.continuous import Continuous, exact_states


def check_agreement(asked: ModelSpec, initial: Model, n_states: int | None, restarts: int | None) -> None:
    """Refuse a keyword that is neither what the model was fitted with, nor what its parts show, nor an addition."""
    disagreeing = [keyword for keyword in sorted(asked.chosen()) if not _agrees(keyword, asked, initial)]
    if n_states not in (None, initial.n_states):
        disagreeing.append("n_states")
    if restarts not in (None, 1):
        disagreeing.append("restarts")
    if disagreeing:
        keyword = disagreeing[0]
        raise InputError(f"{keyword} disagrees with the initial model, which decides it. Leave {keyword} out.")


def _agrees(keyword: str, asked: ModelSpec, initial: Model) -> bool:
    """Whether the initial model has, or can be given, what this keyword asks for."""
    if initial.spec and getattr(asked, keyword) == getattr(initial.spec, keyword):
        return True
    # A model that was made by hand, or saved in format 1 or 2, has no spec; and "auto" names no family.
    if keyword == "emission":
        return _has_families(initial, asked)
    if keyword == "shared":
        requests = _requests(initial, shared=tuple(asked.shared))
        return [set(own.shared) for own in requests] == [_shared(term) for term in _terms(initial.emission)]
    if keyword == "per_sequence":
        return _varies_as_asked(initial, asked)
    if keyword == "exact_entry":  # entries may be added, but none may be dropped
        chain = initial.chain
        return isinstance(chain, Continuous) and set(chain.exact) <= set(exact_states(asked, initial.schema.roles))
    return _simple_agreements(asked, initial).get(keyword, False)


def _simple_agreements(asked: ModelSpec, initial: Model) -> dict[str, bool]:
    """For each keyword that one comparison settles, whether it agrees with the initial model."""
    chain = initial.chain
    roles = initial.schema.roles
    means_on = initial.spec.means_on if initial.spec else _loose_columns(roles.means_on)
    trials = [factor for name, factor in roles.known_values if name == "trials"]
    return {
        "topology": asked.left_right and chain.left_right,
        "order": asked.order == initial.order,
        "lag": asked.lag == initial.emission.lag and not initial.emission.noise_lag,
        "noise_lag": asked.noise_lag == initial.emission.noise_lag,
        "baseline": isinstance(initial.emission, OverBaseline),
        "regimes": asked.regimes == initial.regimes,
        "outliers": outlier_share(initial.emission) > 0,
        "continuous_time": asked.continuous_time == roles.timed,
        "means_on": _by_column(asked.means_on, initial) == _by_column(means_on, initial),
        "transitions_on": _loose_names(asked.transitions_on) == _loose_columns(roles.transitions_on),
        "start_on": _loose_names(asked.start_on) == _loose_columns(roles.start_on),
        "trials": _loose_names([asked.trials or ""]) == _loose_columns(trials),
        "known_states": _loose_names([asked.known_states or ""]) == _loose_columns(filter(None, [roles.known_states])),
        # These two may be added to a model that can take them.
        "start": not (chain.left_right or roles.transitions_on or roles.timed or roles.start_on),
        "stays": initial.order == 1 and (chain.free_stays or not chain.refined),
    }


def _loose_names(names: Iterable[str]) -> set[str]:
    return set(map(loosely, names))


def _loose_columns(factors: Iterable[Factor | Phase]) -> set[str]:
    return _loose_names(factor.column for factor in factors)


def _by_column(means_on: Any, initial: Model) -> list[set[str]]:
    """The covariates of each column's mean."""
    if not isinstance(means_on, Mapping):
        return [_loose_names(means_on) for _ in initial.columns]
    by_name = {loosely(column): _loose_names(own) for column, own in means_on.items()}
    return [by_name.get(loosely(column), set()) for column in initial.columns]


def _terms(emission: Emission) -> list[Emission]:
    """For each column, the innermost term that models it."""
    if not isinstance(emission, Combination) or isinstance(emission, JointStudent):
        return [emission] * emission.n_columns
    by_column: dict[int, Emission] = {}
    for term, columns in zip(emission.terms, emission.columns, strict=True):
        for c, own in zip(columns, _terms(term), strict=True):
            by_column.setdefault(c, own)  # a later term of the same column holds only its point masses
    return [by_column[c] for c in range(emission.n_columns)]


def _spellings(term: Emission) -> list[Spec]:
    """The values of ``emission`` that describe a term, with the closest first."""
    if isinstance(term, OverBaseline):
        return ["poisson"] if term.counted.all() else ["gaussian", "gaussian-diag"]
    if isinstance(term, GaussianMixture):
        return [Mixture(term.weights.shape[1])]
    if isinstance(term, LinearGaussian):
        spellings: list[Spec] = ["gaussian-full", "gaussian"]
        if term.n_columns == 1:
            spellings.append("gaussian-diag")
        if term.lag:
            spellings.append(Autoregressive(term.lag))
        return spellings
    if term.name in ("gaussian", "gaussian-diag"):
        return ["gaussian", "gaussian-diag"]
    return [term.name]


def _has_families(initial: Model, asked: ModelSpec) -> bool:
    """Whether each column has the family that ``emission`` asks for."""
    families = checked_specs(asked.emission)
    if not isinstance(families, Mapping):
        families = dict.fromkeys(initial.columns, families)
    terms = _terms(initial.emission)
    return all(
        family == "auto" or family in _spellings(terms[find_column(column, initial.columns)])
        for column, family in families.items()
    )


def _requests(initial: Model, shared: tuple[str, ...] = (), per_sequence: tuple[str, ...] = ()) -> list[Request]:
    """What these keywords ask of each of the model's columns, however they are spelled."""
    emission = initial.emission
    recipe = Recipe(
        columns=initial.columns,
        specs=tuple(_spellings(term)[0] for term in _terms(emission)),
        domains=emission.domains,
        roles=initial.schema.roles,
        lag=emission.lag,
        shared=shared,
        per_sequence=per_sequence,
    )
    return requests_of(recipe)


def _shared(term: Emission) -> set[str]:
    """The names of the parameters that a term's states share."""
    if isinstance(term, Column):
        return set(term.shared)
    return {"sd"} if term.shared_count else set()  # a tied covariance


def _varies_as_asked(initial: Model, asked: ModelSpec) -> bool:
    """Whether the parameters that vary between sequences are those that ``per_sequence`` names."""
    wanted = [set(own.per_sequence) for own in _requests(initial, per_sequence=asked.varying_parameters)]
    found = [set(term.varying) if isinstance(term, PerSequence) else set() for term in _terms(initial.emission)]
    return wanted == found and asked.own_transitions == bool(initial.spec and initial.spec.own_transitions)
