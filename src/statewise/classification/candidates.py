"""The settings that tuning may change, and the values that it tries."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple, TypeAlias

from statewise.classification.blueprint import checked_keywords
from statewise.classification.floors import SPREAD_FOR_CONSTANT_REGIONS
from statewise.classification.items import Items
from statewise.classification.observing import supports
from statewise.emissions.templates import covariance_choices, is_hidden
from statewise.features.registry import Features, features_from_plain, features_to_plain
from statewise.inference.preparation import prepare
from statewise.spec import TOLERANCE

Choice: TypeAlias = dict[str, Any]


class Axis(NamedTuple):
    name: str
    values: tuple[Any, ...]
    start: Any
    reach: int = 1  # how many values to either side a step may go


def _switch(name: str, start: bool = False) -> Axis:
    return Axis(name, (False, True), start)


ENSEMBLE = Axis("ensemble", (1, 5), 1)
# Further iterations refine a density, and hardly move a decision.
_TOLERANCES = {None: 1e-3, "dct": 1e-3, "contour": 1e-2}
_SIZE_AXES = {
    None: Axis("n_states", (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48), 6, reach=2),
    "contour": Axis("n_states", (2, 4, 8, 16, 24, 32), 16),
    "dct": Axis("n_states", (2, 4, 8, 16, 24, 32, 48), 16),
}
_SPREADS = (0.0, 0.1, 0.2, 0.3, 0.45)
_SPREAD_AXES = {
    None: Axis("min_spread", _SPREADS, 0.0, reach=3),
    "contour": Axis("min_spread", _SPREADS, 0.3),
    "dct": Axis("min_spread", (SPREAD_FOR_CONSTANT_REGIONS, *_SPREADS[1:]), 0.2),
}
_FEATURE_AXES = {
    None: (),
    "contour": (
        _switch("mirror"),
        _switch("radial", True),
        _switch("chords"),
        Axis("scales", ((2, 8, 24, 64), (4, 16, 48, 96), (8, 24, 64, 128)), (4, 16, 48, 96)),
    ),
    "dct": (
        _switch("logarithm"),
        Axis("overlap", (0.5, 0.75), 0.5),
        Axis("window", (8, 12, 16, 24, 32), 16),
        Axis("coefficients", (6, 10, 15, 21), 10),
        _switch("brightness", True),
    ),
}


def search_space(keywords: Mapping[str, Any], items: Items) -> tuple[dict[str, Any], list[Axis]]:
    """The keywords that all candidates share, and the axes. What the user has set is not among either."""
    options, blueprint = checked_keywords(keywords)
    kind = blueprint.features.kind if blueprint.features else None
    data, settled = prepare(items.extracted(blueprint.features).data, options)
    numbers, observed = "real" in supports(data, settled), not is_hidden(settled.emission)
    # With the many columns and states that outlines want, full covariance would cost several times as much.
    covariances = covariance_choices(settled.emission)[: 1 if kind == "contour" else None]
    sized = options.min_states != 1 or options.max_states or options.strategy or options.criterion != "bic"
    free_size = not (sized or blueprint.discover or blueprint.n_states or options.masked or observed)
    free_chain = not (options.masked or options.left_right or blueprint.starts_stationary or observed)
    named = _named_features(keywords.get("features"))
    open_axes = [
        *((axis, axis.name not in named and items.reads_images) for axis in _FEATURE_AXES[kind]),
        (_switch("deltas"), numbers and not blueprint.deltas),
        (
            Axis("topology", ("ergodic", "left-right"), "ergodic"),
            free_chain and kind is None and options.order == 1 and not options.strategy,
        ),
        (_SIZE_AXES[kind], free_size),
        (_SPREAD_AXES[kind], numbers and blueprint.min_spread is None),
        (Axis("emission", covariances, covariances and covariances[0]), bool(covariances) and not blueprint.discover),
        (ENSEMBLE, blueprint.ensemble == 1 and not (observed or blueprint.discover)),
    ]
    tolerance = _TOLERANCES[kind] if options.tolerance == TOLERANCE else options.tolerance
    quick = {"restarts": options.restarts or 1, "tolerance": tolerance}
    return quick, [axis for axis, is_open in open_axes if is_open]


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
