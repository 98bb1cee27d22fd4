"""The parts that every model has, as plain data and back."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, distributions
from statewise.basics.checks import field
from statewise.data.roles import names_of
from statewise.data.schema import Schema
from statewise.emissions import stored as stored_emissions
from statewise.emissions.protocols import Emission
from statewise.errors import InputError
from statewise.inference.calibration import Calibration
from statewise.inference.ordering import typical_rows
from statewise.model.parts import ModelParts
from statewise.model.stored_keywords import keywords_from_plain, keywords_to_plain
from statewise.spec import ModelSpec
from statewise.transitions import kinds
from statewise.transitions.chain import Chain

_BEFORE_FORMAT_4 = {"needs_whole_past": True}


class StoredParts(NamedTuple):
    """What a file holds of a model of any class."""

    chain: Chain
    emission: Emission
    schema: Schema
    spec: ModelSpec | None
    row_shares: Floats | None


def parts_to_plain(model: ModelParts) -> dict[str, Any]:
    """The fields of a model's file. Those that the model has no use for are left out."""
    plain = {**model.schema.to_plain(), **kinds.to_plain(model.chain), "emission": model.emission.to_plain()}
    if model.spec is not None:
        plain["spec"] = keywords_to_plain(model.spec.as_dict())
    plain["needs_whole_past"] = model.schema.roles.needs_whole_past
    if model.n_held:
        plain["held"] = model.n_held
    if model.calibration is not None:
        plain["calibration"] = model.calibration.to_plain()
    if model.names:
        plain["state_names"] = list(model.names)
    if model.row_shares is not None:
        plain["row_shares"] = model.row_shares.tolist()
    return plain


def parts_from_plain(plain: dict[str, Any]) -> StoredParts:
    """The parts in a file's fields, each checked on its own."""
    schema = Schema.from_plain(plain)
    chain = kinds.from_plain(plain, schema.roles)
    emission = stored_emissions.from_plain(field(plain, "emission", dict))
    if emission.lag and field(_BEFORE_FORMAT_4 | plain, "needs_whole_past", bool):
        schema = replace(schema, roles=replace(schema.roles, needs_whole_past=True))
    spec = None
    if "spec" in plain:
        spec = ModelSpec(**keywords_from_plain(field(plain, "spec", dict), [own.name for own in fields(ModelSpec)]))
    shares = distributions("row_shares", plain["row_shares"], (chain.n_states,)) if "row_shares" in plain else None
    return StoredParts(chain, emission, schema, spec, shares)


def calibration_from_plain(plain: dict[str, Any], model: ModelParts) -> Calibration:
    """The calibration in the file of this model."""
    return Calibration.from_plain(field(plain, "calibration", dict), model.emission.domains, model.n_mean_terms)


def check_roles(emission: Emission, schema: Schema) -> None:
    """Refuse a file whose roles and emission disagree, since the kernels trust the sizes of their arrays."""
    roles = schema.roles
    try:
        row = typical_rows(emission).take([0])._replace(groups=np.array([len(roles.sequences) - 1.0]))
        agree = emission.features(row).shape == (1, emission.n_features)
        agree &= len(emission.covariate_means) == len(names_of(roles.means_on))
        emission.mean(np.zeros(1, np.int64), row)
    except (ValueError, IndexError):
        agree = False
    if not agree:
        raise InputError("roles does not list the covariates and sequences that the model has parameters for.")
