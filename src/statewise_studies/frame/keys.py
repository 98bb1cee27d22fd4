"""The pieces of JSON schema from which a study declares its settings."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

from statewise.basics import keywords
from statewise.features.contour import ContourFeatures
from statewise.features.dct import DctFeatures
from statewise.spec import CRITERIA, STRATEGIES

JsonSchema = dict[str, Any]

COUNT = keywords.COUNT.schema
WHOLE = keywords.WHOLE.schema
SWITCH = keywords.SWITCH.schema
POSITIVE = {"type": "number", "exclusiveMinimum": 0}
NON_NEGATIVE = keywords.NON_NEGATIVE.schema
SEVERAL = {"type": "integer", "minimum": 2}
FRACTION = {"type": "number", "minimum": 0, "exclusiveMaximum": 1}
TEXT = {"type": "string", "minLength": 1}


def section(**keys: JsonSchema) -> JsonSchema:
    """A mapping with these keys and no others."""
    return {"type": "object", "additionalProperties": False, "properties": keys}


def one_of(*choices: Any) -> JsonSchema:
    return {"enum": list(choices)}


def set_of(item: JsonSchema, fewest: int = 1) -> JsonSchema:
    """A list without repeats."""
    return {"type": "array", "minItems": fewest, "uniqueItems": True, "items": item}


def _features(kind: Any, **known: JsonSchema) -> JsonSchema:
    """The schema of a class of features. The class names the keys, and checks the values that `known` leaves open."""
    return section(kind={"const": kind.kind}, **{field.name: known.get(field.name, {}) for field in fields(kind)})


STRATEGY_SET = set_of(one_of(*STRATEGIES))
CRITERION_SET = set_of(one_of(*CRITERIA))
CLASSES = set_of(TEXT, fewest=2)
CONTOUR = _features(
    ContourFeatures,
    points=SEVERAL,
    scales={"type": "array", "minItems": 1, "items": POSITIVE},
    centroid_distance=SWITCH,
)
DCT = _features(DctFeatures, window=SEVERAL, overlap=FRACTION, coefficients=COUNT, brightness=SWITCH, logarithm=SWITCH)
PROTOCOL = section(
    strategies=STRATEGY_SET,
    criteria=CRITERION_SET,
    emission=one_of("gaussian", "gaussian-diag", "gaussian-full"),
    min_states=COUNT,
    max_states=COUNT,
    tolerance=POSITIVE,
    relative_tolerance=SWITCH,
    max_iterations=COUNT,
    smoothing=NON_NEGATIVE,
    start=one_of("mixture", "random"),
)
