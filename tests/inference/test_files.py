"""Stored models. The fixtures were fitted to the generated table of `structures`."""

import contextlib
import copy
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from structures import COVARIATES, KINDS, generated, table

import statewise as sw

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAVED = sorted([*FIXTURES.glob("format*/model-*.json"), *FIXTURES.glob("format*/online-*.json")])
ROWS = pd.read_csv(FIXTURES / "format2/rows.csv")
LATEST_ROWS = pd.read_csv(FIXTURES / "format3/rows.csv")
SCORES = json.loads((FIXTURES / "format2/scores.json").read_text())


@pytest.mark.parametrize("kind", [*KINDS, "families"])
def test_format_2_models_always_open(kind):
    path = FIXTURES / f"format2/model-{kind}.json"
    assert json.loads(path.read_text())["statewise_format"] == 2
    assert sw.load(path).log_likelihood(ROWS) == pytest.approx(SCORES[kind], rel=1e-11)


def test_a_format_2_filter_always_goes_on():
    live = sw.load(FIXTURES / "format2/online-everything.json")
    for row in ROWS[live.n_rows :].to_dict("records"):
        live.update(row)
    assert live.log_likelihood == pytest.approx(SCORES["everything"], rel=1e-11)


@pytest.mark.parametrize("kind", KINDS)
def test_a_format_2_model_can_be_fitted_further_with_its_own_keywords(kind):
    model, (families, keywords) = sw.load(FIXTURES / f"format2/model-{kind}.json"), KINDS[kind]
    if not model.emission.lag:  # where the release compared the family's name with "autoregressive"
        keywords = keywords | {"emission": families}
    further = sw.fit(table(generated(), families), initial=model, max_iterations=1, **keywords).model
    assert further.n_parameters == model.n_parameters and further.spec is None


@pytest.mark.parametrize("step", [1e308, 1e-200])
def test_a_time_between_rows_that_would_overflow_is_refused_in_a_file_and_in_training(tmp_path, step):
    document = json.loads((FIXTURES / "format3/model-rates.json").read_text())
    document["roles"]["step"] = step
    (tmp_path / "edited.json").write_text(json.dumps(document))
    with pytest.raises(sw.InputError, match=r"edited\.json.*'step'.*between 1e-100 and 1e\+100"):
        sw.load(tmp_path / "edited.json")
    rows = LATEST_ROWS.assign(t=LATEST_ROWS["t"] * (step / 100))
    with pytest.raises(sw.InputError, match="another unit"):
        sw.fit(sw.read_table(rows, time="t", columns=["other"]), 2, continuous_time=True)


@pytest.mark.parametrize(
    ("name", "within", "key", "value"),
    [
        ("model-noise", "spec", "exact_entry", 0.5),
        ("model-lasting", "nesting", "weight", 10**400),
        ("online-named", None, "n_rows", 10**400),
    ],
    ids=["exact_entry", "weight", "n_rows"],
)
def test_a_number_that_a_field_cannot_hold_is_refused_by_name(tmp_path, name, within, key, value):
    document = json.loads((FIXTURES / f"format4/{name}.json").read_text())
    holder = document[within] if within else document
    holder[key] = value
    (tmp_path / "edited.json").write_text(json.dumps(document))
    with pytest.raises(sw.InputError, match=key):
        sw.load(tmp_path / "edited.json")


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_an_edited_file_is_refused_or_gives_a_sound_model(tmp_path_factory, data):
    document = json.loads(data.draw(st.sampled_from(SAVED)).read_text())
    holder, key = data.draw(st.sampled_from(list(places(document))))
    junk = [..., None, "x", -1, 0, 2, 0.5, 1e308, 10**400, True, [], {}, [[]], [1], copy.deepcopy(holder)]
    holder[key] = data.draw(st.sampled_from(junk))
    if holder[key] is ...:
        del holder[key]
    path = tmp_path_factory.getbasetemp() / "edited.json"
    path.write_text(json.dumps(document))
    try:
        model = sw.load(path)
    except sw.InputError:
        return
    model = getattr(model, "model", model)
    assert model.stationary.sum() == pytest.approx(1)
    with contextlib.suppress(sw.InputError):  # the edit may have renamed a column or a level
        assert len(model.sample(3, covariates=ROWS[COVARIATES][:3] if model.schema.roles.covariates else None)) == 3
        assert not np.isnan(model.log_likelihood(ROWS))
