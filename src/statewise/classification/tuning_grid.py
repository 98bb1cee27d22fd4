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
from statewise.inference.preparation import PreparedData, prepare
from statewise.spec import TOLERANCE

Candidate: TypeAlias = dict[str, Any]  # a value for each tunable setting


class Tunable(NamedTuple):
    """A setting, the values to try in their natural order, and the one to try first."""

    name: str
    values: tuple[Any, ...]
    start: Any
    reach: int = 1  # how many values to either side a step may go


def _switch(name: str, start: bool = False) -> Tunable:
    return Tunable(name, (False, True), start)


ENSEMBLE = Tunable("ensemble", (1, 5), start=1)
# The tables below go by the kind of features. None stands for sequences that are not images.
# Further iterations refine a density, and hardly move a decision.
_TOLERANCES = {None: 1e-3, "dct": 1e-3, "contour": 1e-2}
_SIZE_TUNABLES = {
    None: Tunable("n_states", (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48), start=6, reach=2),
    "contour": Tunable("n_states", (2, 4, 8, 16, 24, 32), start=16),
    "dct": Tunable("n_states", (2, 4, 8, 16, 24, 32, 48), start=16),
}
_SPREADS = (0.0, 0.1, 0.2, 0.3, 0.45)
_MIN_SPREADS = {
    None: Tunable("min_spread", _SPREADS, start=0.0, reach=3),
    "contour": Tunable("min_spread", _SPREADS, start=0.3),
    "dct": Tunable("min_spread", (SPREAD_FOR_CONSTANT_REGIONS, *_SPREADS[1:]), start=0.2),
}
_FEATURE_TUNABLES = {
    None: (),
    "contour": (
        _switch("mirror"),
        _switch("radial", start=True),
        _switch("chords"),
        Tunable("scales", ((2, 8, 24, 64), (4, 16, 48, 96), (8, 24, 64, 128)), start=(4, 16, 48, 96)),
    ),
    "dct": (
        _switch("logarithm"),
        Tunable("overlap", (0.5, 0.75), start=0.5),
        Tunable("window", (8, 12, 16, 24, 32), start=16),
        Tunable("coefficients", (6, 10, 15, 21), start=10),
        _switch("brightness", start=True),
    ),
}


def search_space(keywords: Mapping[str, Any], items: Items) -> tuple[dict[str, Any], list[Tunable]]:
    """The keywords that all candidates share, and the settings to tune. What the user has set is not among either."""
    spec = ClassifierSpec.of(keywords)
    kind = spec.features.kind if spec.features else None
    prepared = prepare(items.extracted(spec.features).data, spec.model, spec.covariates, keep_order=True)
    tunables: list[Tunable] = []
    if items.reads_images:
        named = _named_features(keywords.get("features"))
        tunables += [tunable for tunable in _FEATURE_TUNABLES[kind] if tunable.name not in named]
    tunables += _model_tunables(spec, kind, prepared)
    search = spec.search
    tolerance = _TOLERANCES[kind] if search.tolerance == TOLERANCE else search.tolerance
    return {"restarts": search.restarts or 1, "tolerance": tolerance}, tunables


def _model_tunables(spec: ClassifierSpec, kind: str | None, prepared: PreparedData) -> list[Tunable]:
    """The settings of the models that are open to tuning, in the order in which they are tried."""
    has_reals = "real" in supports(prepared)
    covariances = _covariances(prepared, kind)
    tunables = []
    if has_reals and not spec.deltas:
        tunables.append(_switch("deltas"))
    if kind is None and _has_open_topology(spec):
        tunables.append(Tunable("topology", ("ergodic", "left-right"), start="ergodic"))
    if _has_open_size(spec):
        tunables.append(_SIZE_TUNABLES[kind])
    if has_reals and spec.min_spread is None:
        tunables.append(_MIN_SPREADS[kind])
    if covariances and not spec.discover:
        tunables.append(Tunable("emission", covariances, start=covariances[0]))
    if spec.ensemble == 1 and not spec.model.observed and not spec.discover:
        tunables.append(ENSEMBLE)
    return tunables


def _covariances(prepared: PreparedData, kind: str | None) -> tuple[Any, ...]:
    """The kinds of covariance to try. Only columns of one family have any."""
    families = set(prepared.families.values())
    if len(families) != 1:
        return ()
    choices = covariance_choices(*families)
    # With the many columns and states that outlines want, full covariance would cost several times as much.
    return choices[:1] if kind == "contour" else choices


def _has_open_topology(spec: ClassifierSpec) -> bool:
    model = spec.model
    if model.masked or model.left_right or spec.starts_stationary or model.observed:
        return False
    return model.order == 1 and not spec.search.strategy


def _has_open_size(spec: ClassifierSpec) -> bool:
    sizing = spec.search.chosen() & {"min_states", "max_states", "strategy", "criterion"}
    return not (sizing or spec.discover or spec.fixes_size or spec.model.observed)


def with_choice(keywords: Mapping[str, Any], choice: Candidate) -> dict[str, Any]:
    """A choice as keywords, in which the feature settings are one mapping."""
    if keywords.get("features") is None:
        return dict(choice)
    features = features_from_plain(keywords["features"])
    own = {name: value for name, value in choice.items() if name in asdict(features)}
    chosen = features_to_plain(features_from_plain(features_to_plain(features) | own))
    return {name: value for name, value in choice.items() if name not in own} | {"features": chosen}


def _named_features(features: Any) -> set[str]:
    """The feature settings that the user has set."""
    if isinstance(features, Features):
        return set(asdict(features))
    return set(features) if isinstance(features, Mapping) else set()
