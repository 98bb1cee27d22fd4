import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import statewise as sw

FORMAT_1 = Path(__file__).parent / "fixtures" / "format1" / "classifier-table.json"


@pytest.mark.parametrize(
    "settings",
    [
        {"emission": sw.Autoregressive(2), "max_states": np.int64(2), "priors": {10: 0.25, 9: 0.75}},
        {"order": sw.Variable(max_depth=2), "n_states": 2, "stationary_start": True},
        {"topology": np.triu(np.ones((2, 2), dtype=bool)), "n_states": 2, "priors": "uniform"},
    ],
)
def test_a_classifier_loads_to_the_same_scores_and_settings(tmp_path, settings):
    rng = np.random.default_rng(0)
    sequences = [pd.Series(rng.normal(np.repeat([0, jump], 20)), name="Größe") for jump in (3, 3, 6, 6)]
    labels = [10, 10, 9, 9]
    classifier = sw.HMMClassifier(**settings).fit(sequences, labels)
    classifier.save(tmp_path / "classifier.json")
    loaded = sw.load(tmp_path / "classifier.json")
    assert loaded.predict(sequences).tolist() == labels
    assert (loaded.columns_, loaded.notes_) == (("Größe",), classifier.notes_)
    for twin in (loaded, clone(loaded).fit(sequences, labels)):
        np.testing.assert_array_equal(twin.predict_log_proba(sequences), classifier.predict_log_proba(sequences))


@pytest.mark.parametrize("kind", ["table", "contour", "dct"])
def test_format_1_classifiers_always_open(kind):
    """The files were fitted to generated data. Never regenerate them."""
    recorded = json.loads(FORMAT_1.with_name("classifier-scores.json").read_text())[kind]
    classifier = sw.load(FORMAT_1.with_name(f"classifier-{kind}.json"))
    item = pd.DataFrame(recorded["item"]) if kind == "table" else np.array(recorded["item"])
    np.testing.assert_allclose(classifier.log_likelihoods([item])[0], recorded["log_likelihoods"], rtol=1e-8)
    np.testing.assert_allclose(classifier.predict_proba([item])[0], recorded["probabilities"], atol=1e-8)
    assert classifier.predict([item]).tolist() == [recorded["class"]]


def test_a_classifier_that_was_saved_with_none_and_zero_for_defaults_opens(tmp_path):
    content = json.loads(FORMAT_1.read_text())
    content["settings"] |= {"lag": None, "stationary_start": 0}
    (tmp_path / "c.json").write_text(json.dumps(content))
    assert sw.load(tmp_path / "c.json").classes_.tolist() == content["classes"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("classes", ["b", "a"]),
        ("classes", [["a"], {}]),
        ("priors", [0.5, 0.6]),
        ("priors", [1.0]),
        ("models", []),
        ("models", [1, 2]),
        ("features", {"kind": "dct", "window": 0}),
        ("settings", {"command": "ls"}),
        ("settings", {"emission": {"kind": "mixture"}}),
        ("notes", 3),
    ],
)
def test_an_edited_classifier_file_names_the_field(tmp_path, field, value):
    content = json.loads(FORMAT_1.read_text())
    for edited in ({**content, field: value}, {name: v for name, v in content.items() if name != field}):
        (tmp_path / "edited.json").write_text(json.dumps(edited))
        with pytest.raises(sw.InputError, match=rf"edited\.json.*'{field}'"):
            sw.load(tmp_path / "edited.json")
