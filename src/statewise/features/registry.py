"""Feature settings to and from plain data, as a config or a saved classifier holds them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, TypeAlias

from statewise.errors import InputError
from statewise.features.contour import ContourFeatures
from statewise.features.dct import DctFeatures
from statewise.features.image_checks import checked_image
from statewise.features.silhouette import two_tones

Features: TypeAlias = ContourFeatures | DctFeatures

RICH_CONTOUR = ContourFeatures(points=96, scales=(4.0, 16.0, 48.0, 96.0), centroid_distance=True)
_DEFAULTS: dict[str, Features] = {"contour": RICH_CONTOUR, "dct": DctFeatures()}
_SILHOUETTE_CONTRAST = 0.96  # the ORL faces reach 0.87, clean silhouettes 1


def features_from_plain(plain: Any) -> Features:
    """The settings for ``"contour"``, ``"dct"``, or a mapping of ``kind`` and what differs from its defaults."""
    if isinstance(plain, Features):
        return plain
    settings = dict(plain) if isinstance(plain, Mapping) else {"kind": plain}
    kind = settings.pop("kind", None)
    if not isinstance(kind, str) or kind not in _DEFAULTS:
        raise InputError(f"The kind of features must be 'contour' or 'dct', not {kind!r:.40}.")
    known = asdict(_DEFAULTS[kind])
    for name in settings:
        if name not in known:
            raise InputError(f"{kind} features have no setting {name!r:.40}. They have {', '.join(known)}.")
    return replace(_DEFAULTS[kind], **settings)


def features_to_plain(features: Features) -> dict[str, Any]:
    """The settings as a mapping that JSON can hold and `features_from_plain` reads."""
    settings = {name: list(v) if isinstance(v, tuple) else v for name, v in asdict(features).items()}
    return {"kind": features.kind} | settings


def suggest_features(image: Any) -> Features:
    """The default settings that suit an ``image``: contours if it has two tones, and the DCT if not."""
    _, contrast = two_tones(checked_image(image))
    return _DEFAULTS["contour" if contrast >= _SILHOUETTE_CONTRAST else "dct"]
