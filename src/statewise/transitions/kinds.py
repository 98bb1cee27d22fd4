"""The kinds of chain, and the ways to one: from a spec, from parameters given by hand, and from a model file."""

from __future__ import annotations

from typing import Any

import numpy as np

from statewise.basics.checks import field, one_of
from statewise.data.inputs import Inputs
from statewise.data.roles import Roles
from statewise.errors import InputError
from statewise.spec import ModelSpec
from statewise.transitions.chain import Chain
from statewise.transitions.continuous import Continuous, Rates
from statewise.transitions.logit import Logit
from statewise.transitions.matrix import Dense
from statewise.transitions.refined import Refined
from statewise.transitions.start_covariates import StartCovariates
from statewise.transitions.tree import ContextTree

REFINED_KINDS: list[type[Refined]] = [Logit, Continuous]
_ONE_STATE = Dense.from_counts(np.ones((2, 1)), left_right=False)


def refinement_for(spec: ModelSpec, roles: Roles, inputs: Inputs) -> Refined | None:
    """The template of the refined chain that a spec asks for, or None if a plain chain will do."""
    templates = [kind.template(_ONE_STATE, spec, roles, inputs) for kind in REFINED_KINDS]
    asked = [template for template in templates if template is not None]
    if len(asked) > 1:
        raise InputError(f"A model has one kind of chain, so not both {asked[0].title} and {asked[1].title}.")
    inner = asked[0] if asked else None
    return StartCovariates.template(inner or _ONE_STATE, spec, roles, inputs) or inner


def by_hand(start: Any, transitions: Any, n_emissions: int) -> Chain:
    """The chain of a `Model` that is given `Rates`, a matrix, or a dict from contexts to probabilities."""
    if isinstance(transitions, Rates):
        return Continuous.by_hand(start, transitions)
    if not isinstance(transitions, dict):
        return Dense.by_hand(start, transitions)
    tree = ContextTree.from_contexts(start, transitions)
    if n_emissions == len(tree.contexts) > tree.n_states:
        return ContextTree.from_contexts(start, transitions, context_emissions=True)
    return tree


def to_plain(chain: Chain) -> dict[str, Any]:
    return chain.to_plain() | ({"stationary": True} if chain.stationary else {})


def from_plain(plain: dict[str, Any], roles: Roles) -> Chain:
    """The chain that `to_plain` wrote."""
    structure = one_of("structure", field(plain, "structure"), ("matrix", "left-right", "context-tree"))
    base: Chain = ContextTree.from_plain(plain) if structure == "context-tree" else Dense.from_plain(plain)
    chain = _refined_as_stored(plain, base, roles)
    chain = StartCovariates.stored_in(plain, chain, roles) or chain
    if "stationary" in plain and field(plain, "stationary", bool):
        return chain.changed(stationary=True)
    return chain


def _refined_as_stored(plain: dict[str, Any], base: Chain, roles: Roles) -> Chain:
    for kind in REFINED_KINDS:
        refined = kind.stored_in(plain, base, roles)
        if refined is not None:
            return refined
    return base
