"""`discover` on two generated levels, of whose rows some are no fresh readings."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import statewise as sw

STEPS = np.arange(1200)
STATES = STEPS // 100 % 2
IN_OUTAGE = (STEPS % 100 >= 40) & (STEPS % 100 < 60)
READINGS = pd.Series(10 + 4 * STATES + np.random.default_rng(0).normal(size=1200), name="level")
COLUMNS = {
    "held": READINGS.where(STEPS % 4 == 0).ffill(),
    "carried": READINGS.mask(IN_OUTAGE).ffill(),
    "interpolated": READINGS.mask(IN_OUTAGE).interpolate(),
}


@pytest.fixture(scope="module", params=COLUMNS)
def frame(request):
    return COLUMNS[request.param].round(2).to_frame()


@pytest.fixture(scope="module")
def found(frame):
    return sw.discover(frame)


def test_the_answer_is_the_two_levels_with_a_note(frame, found):
    assert found.model.n_states == 2
    assert np.mean(found.model.decode(frame) == STATES) > 0.95
    assert any("count as missing" in note and "missing=[]" in note for note in found.notes)


def test_the_model_reads_the_data_as_the_search_did(frame, found, tmp_path):
    found.model.save(tmp_path / "model.json")
    model = sw.load(tmp_path / "model.json")
    assert model.log_likelihood(frame) == pytest.approx(found.log_likelihood)
    further = sw.fit(frame, initial=model)
    assert further.model.log_likelihood(frame) == pytest.approx(found.log_likelihood, abs=0.1)


def test_filters_use_the_past_alone(frame, found, tmp_path):
    whole = found.model.filter(frame)
    np.testing.assert_allclose(found.model.filter(frame[:45]), whole[:45], atol=1e-9)
    online = found.model.online()
    for row in range(110):
        if row == 50:
            online.save(tmp_path / "online.json")
            online = sw.load(tmp_path / "online.json")
        np.testing.assert_allclose(online.update(frame["level"][row]), whole[row], atol=1e-9)
    assert online.log_likelihood == pytest.approx(found.model.log_likelihood(frame[:110]))


def test_no_run_spans_two_sequences(frame, found):
    parts = [frame[:50], frame[50:]]
    apart = [found.model.log_likelihood(part) for part in parts]
    np.testing.assert_allclose(found.model.log_likelihoods(parts), apart)


def test_partitions_that_end_inside_a_run_agree_with_memory(frame):
    table = sw.read_table(dd.from_pandas(frame, chunksize=450))
    found = sw.discover(table, regimes="brief")
    assert found.model.n_states == 2
    assert found.log_likelihood == pytest.approx(found.model.log_likelihood(frame))
    assert found.log_likelihood == pytest.approx(found.model.log_likelihood(table))
    assert found.model.decode(table).compute()["state"].tolist() == found.model.decode(frame).tolist()


def test_fit_and_an_empty_list_of_missing_values_keep_every_cell(frame):
    for result in sw.fit(frame, 1), sw.discover(sw.read_table(frame, missing=[]), max_states=1, regimes="brief"):
        assert not result.model.one_step(frame)["unscored"].any()
