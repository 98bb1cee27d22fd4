"""What lies within lasting regimes, as plain data and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from statewise.basics.arrays import finite_array
from statewise.basics.checks import field, non_negative, one_of
from statewise.data.roles import Roles
from statewise.errors import InputError
from statewise.inference.nested import Nesting
from statewise.parameters.links import LINKS
from statewise.parameters.quantities import Quantity
from statewise.transitions import kinds
from statewise.transitions.chain import Chain
from statewise.transitions.matrix import Dense

_TEXT_FIELDS = ("parameter", "link", "subject", "term")


def nesting_to_plain(nesting: Nesting, traits: Sequence[Quantity]) -> dict[str, Any]:
    listed = [_trait_to_plain(trait) for trait in traits]
    chains = list(map(kinds.to_plain, nesting.within))
    return {"within": chains, "weight": nesting.weight, "most_evidence": nesting.most_evidence, "traits": listed}


def nesting_from_plain(plain: dict[str, Any], upper: Chain, roles: Roles) -> Nesting:
    within = [kinds.from_plain(chain, roles) for chain in field(plain, "within", list)]
    first_order = [upper, *within] if len(within) > 1 else [upper]  # a lone regime may hold any chain
    if len(within) != upper.n_states or not all(isinstance(chain, Dense) for chain in first_order):
        raise InputError("within must hold a first-order chain for each regime.")
    weight, most = (float(non_negative(name, field(plain, name))) for name in ("weight", "most_evidence"))
    return Nesting(within, weight, most)


def traits_from_plain(plain: dict[str, Any], n_regimes: int) -> list[Quantity]:
    return [_trait_from_plain(own, n_regimes) for own in field(plain, "traits", list)]


def _trait_to_plain(trait: Quantity) -> dict[str, Any]:
    values = [None if np.isnan(value) else value for value in trait.values.tolist()]
    return {name: getattr(trait, name) for name in _TEXT_FIELDS} | {"values": values}


def _trait_from_plain(plain: Any, count: int) -> Quantity:
    cells = field(plain, "values", list)
    (parameter, link, subject, term) = (field(plain, name, str) for name in _TEXT_FIELDS)
    values = finite_array("A trait's values", [cell or 0 for cell in cells], (count,))
    values[[cell is None for cell in cells]] = np.nan
    return Quantity(parameter, values, one_of("link", link, LINKS), "emission", subject, term)
