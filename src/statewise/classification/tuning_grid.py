"""The settings that tuning may change, and the values that it tries."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple, TypeAlias

from statewise.classification.classifier_spec import ClassifierSpec
from statewise.classification.items import Items
from statewise.classification.observer import supports
from statewise.classification.training import SPREAD_FOR_CONSTANT_REGIONS
from statewise.emissions.templates import covariance_choices
from statewise.features.registry import Features, features_from_plain, features_to_plain
from statewise.inference.preparation import prepare
from statewise.spec import TOLERANCE

Choice: TypeAlias = dict[str, Any]


class Tunable(NamedTuple):
    name: str
    values: tuple[Any, ...]
    start: Any
    reach: int = 1  # how many values to either side a step may go


def _switch(name: str, start: bool = False) -> Tunable:
    return Tunable(name, (False, True), start)


ENSEMBLE = Tunable("ensemble", (1, 5), 1)
# Further iterations refine a density, and hardly move a decision.
_TOLERANCES = {None: 1e-3, "dct": 1e-3, "contour": 1e-2}
_SIZES = {
    None: Tunable("n_states", (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48), 6, reach=2),
    "contour": Tunable("n_states", (2, 4, 8, 16, 24, 32), 16),
    "dct": Tunable("n_states", (2, 4, 8, 16, 24, 32, 48), 16),
}
_SPREADS = (0.0, 0.1, 0.2, 0.3, 0.45)
_MIN_SPREADS = {
    None: Tunable("min_spread", _SPREADS, 0.0, reach=3),
    "contour": Tunable("min_spread", _SPREADS, 0.3),
    "dct": Tunable("min_spread", (SPREAD_FOR_CONSTANT_REGIONS, *_SPREADS[1:]), 0.2),
}
_OF_FEATURES = {
    None: (),
    "contour": (
        _switch("mirror"),
        _switch("radial", True),
        _switch("chords"),
        Tunable("scales", ((2, 8, 24, 64), (4, 16, 48, 96), (8, 24, 64, 128)), (4, 16, 48, 96)),
    ),
    "dct": (
        _switch("logarithm"),
        Tunable("overlap", (0.5, 0.75), 0.5),
        Tunable("window", (8, 12, 16, 24, 32), 16),
        Tunable("coefficients", (6, 10, 15, 21), 10),
        _switch("brightness", True),
    ),
}


def search_space(keywords: Mapping[str, Any], items: Items) -> tuple[dict[str, Any], list[Tunable]]:
    """The keywords that all candidates share, and the settings to tune. What the user has set is not among either."""
    spec = ClassifierSpec.of(keywords)
    model, search, kind = spec.model, spec.search, spec.features.kind if spec.features else None
    prepared = prepare(items.extracted(spec.features).data, model, spec.covariates, keep_order=True)
    numbers, observed, families = "real" in supports(prepared), model.observed, set(prepared.families.values())
    # With the many columns and states that outlines want, full covariance would cost several times as much.
    covariances = covariance_choices(*families)[: 1 if kind == "contour" else None] if len(families) == 1 else ()
    sized = search.chosen() & {"min_states", "max_states", "strategy", "criterion"}
    free_size = not (sized or spec.discover or spec.fixes_size or observed)
    free_chain = not (model.masked or model.left_right or spec.starts_stationary or observed)
    named = _named_features(keywords.get("features"))
    offered = [
        *((tunable, tunable.name not in named and items.reads_images) for tunable in _OF_FEATURES[kind]),
        (_switch("deltas"), numbers and not spec.deltas),
        (
            Tunable("topology", ("ergodic", "left-right"), "ergodic"),
            free_chain and kind is None and model.order == 1 and not search.strategy,
        ),
        (_SIZES[kind], free_size),
        (_MIN_SPREADS[kind], numbers and spec.min_spread is None),
        (Tunable("emission", covariances, covariances and covariances[0]), bool(covariances) and not spec.discover),
        (ENSEMBLE, spec.ensemble == 1 and not (observed or spec.discover)),
    ]
    tolerance = _TOLERANCES[kind] if search.tolerance == TOLERANCE else search.tolerance
    quick = {"restarts": search.restarts or 1, "tolerance": tolerance}
    return quick, [tunable for tunable, is_open in offered if is_open]


def with_choice(keywords: Mapping[str, Any], choice: Choice) -> dict[str, Any]:
    """A choice as keywords, in which the feature settings are one mapping."""
    if keywords.get("features") is None:
        return dict(choice)
    features = features_from_plain(keywords["features"])
    own = {name: value for name, value in choice.items() if name in asdict(features)}
    chosen = features_to_plain(features_from_plain(features_to_plain(features) | own))
    return {name: value for name, value in choice.items() if name not in own} | {"features": chosen}


def _named_features(features: Any) -> set[str]:
    if isinstance(features, Features):
        return set(asdict(features))
    return set(features) if isinstance(features, Mapping) else set()
