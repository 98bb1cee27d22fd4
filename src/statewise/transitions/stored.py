"""Chains from plain data: as a model file holds them, and as a user gives them by hand."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.arrays import finite_array, positive_array
from statewise.basics.checks import field, one_of
from statewise.basics.limits import MAX_AUTOMATON_STATES
from statewise.data.regressors import Regressors
from statewise.errors import InputError
from statewise.transitions.chain import Chain
from statewise.transitions.logit import Stays
from statewise.transitions.matrix import Dense
from statewise.transitions.per_sequence import logit_for
from statewise.transitions.tree import ContextTree

STEEPEST = 1e6  # of a slope or a bend


def by_hand(start: Any, transitions: Any, n_emissions: int) -> Chain:
    if not isinstance(transitions, dict):
        return Dense.by_hand(start, transitions)
    tree = ContextTree.from_contexts(start, transitions)
    if n_emissions == len(tree.contexts) > tree.n_states:
        return ContextTree.from_contexts(start, transitions, context_emissions=True)
    return tree


def to_plain(chain: Chain) -> dict[str, Any]:
    return chain.to_plain() | ({"stationary": True} if chain.stationary else {})


def from_plain(plain: dict[str, Any]) -> Chain:
    structure = one_of("structure", field(plain, "structure"), ("matrix", "left-right", "context-tree"))
    chain: Chain = ContextTree.from_plain(plain) if structure == "context-tree" else Dense.from_plain(plain)
    if "slopes" in plain or "stays" in plain:
        covariates = Regressors.from_plain(field(plain, "covariates", dict)) if "slopes" in plain else Regressors()
        shape = (len(chain.contexts), chain.n_states, covariates.width)
        slopes = _coefficients("slopes", plain, shape) if "slopes" in plain else None
        stays = _stays(field(plain, "stays", dict), chain) if "stays" in plain else None
        chain = logit_for(chain, covariates, slopes, stays)
        if covariates.sequences:
            chain = chain.changed(log_spreads=np.clip(_coefficients("log_spreads", plain, shape[:2]), -30, 30))
    return chain.changed(stationary=True) if "stationary" in plain and field(plain, "stationary", bool) else chain


def _stays(plain: dict[str, Any], chain: Chain) -> Stays:
    longest, typical = (positive_array(name, field(plain, name), (chain.n_states,)) for name in ("longest", "typical"))
    if (longest % 1).any() or longest.max() > MAX_AUTOMATON_STATES or longest.sum() > MAX_AUTOMATON_STATES:
        raise InputError(f"longest must hold whole numbers that sum to at most {MAX_AUTOMATON_STATES:,}.")
    if len(chain.contexts) > chain.n_states:
        raise InputError("stays go with a first-order chain.")
    return Stays(longest.astype(np.int64), typical, _coefficients("bends", plain, (chain.n_states, 2)))


def _coefficients(name: str, plain: dict[str, Any], shape: tuple[int, ...]) -> np.ndarray:
    if abs(values := finite_array(name, field(plain, name), shape)).max() > STEEPEST:
        raise InputError(f"{name} must be at most {STEEPEST:g} in size.")
    return values
