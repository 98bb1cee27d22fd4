import json

import numpy as np
import pytest

from statewise.errors import InputError
from statewise.features.contour import ContourFeatures
from statewise.features.dct import DctFeatures
from statewise.features.registry import features_from_plain, features_to_plain, suggest_features


@pytest.mark.parametrize("features", [ContourFeatures(np.int64(64), [3, 9], False), DctFeatures(8, 0, 6)])
def test_settings_survive_json(features):
    assert features_from_plain(json.loads(json.dumps(features_to_plain(features)))) == features


def test_a_mapping_changes_only_what_it_names():
    features = features_from_plain({"kind": "contour", "points": 64})
    assert features.points == 64
    assert features.columns == features_from_plain("contour").columns


@pytest.mark.parametrize(
    ("plain", "cause"),
    [
        ("sift", "sift"),
        ({"window": 8}, "kind"),
        ({"kind": "dct", "points": 8}, "points"),
        ({"kind": "dct", "overlap": 50}, "overlap"),
        ({"kind": "dct", "window": 2, "coefficients": 5}, "coefficients"),
        ({"kind": "contour", "points": 12.5}, "points"),
        ({"kind": "contour", "scales": [4, 4]}, "scales"),
        ({"kind": "contour", "scales": "wide"}, "scales"),
        ({"kind": "contour", "centroid_distance": "no"}, "centroid_distance"),
    ],
)
def test_bad_settings_are_named(plain, cause):
    with pytest.raises(InputError, match=cause):
        features_from_plain(plain)


def test_two_tones_suggest_contours_and_shades_the_dct():
    assert suggest_features(np.pad(np.ones((9, 9)), 9)).kind == "contour"
    assert suggest_features(np.arange(400).reshape(20, 20)).kind == "dct"
