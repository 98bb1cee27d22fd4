"""A fitted model on data that it has not seen, in other threads and in other processes."""

import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from reference import two_regimes
from sklearn.model_selection import cross_val_score

import statewise as sw
from statewise_studies.misfit.kinds import path, sticky


def subjects(seed, count=12):
    rng = np.random.default_rng(seed)
    paths = [path(sticky(2, 0.95), 200, rng) for _ in range(count)]
    return [rng.normal(3 * states + rng.normal(0, 1.5), 0.7) for states in paths], np.concatenate(paths)


@pytest.mark.parametrize("keywords", [{}, {"outliers": True}], ids=str)
def test_a_sequence_has_its_own_offsets_through_any_door_and_a_new_one_gets_some(keywords):
    (training, truth), (new, new_truth) = subjects(2), subjects(3, 30)
    frame = pd.DataFrame({"id": np.arange(12).repeat(200), "x": np.concatenate(training)})
    listed, named = (
        sw.fit(data, 2, per_sequence=["mean"], **keywords).model
        for data in (training, sw.read_table(frame, sequence="id"))
    )
    assert listed.log_likelihood(training) == pytest.approx(named.log_likelihood(frame))
    assert np.mean(listed.decode(training) == truth) > 0.98
    assert (
        np.mean(listed.decode(new) == new_truth) > 0.98
        and np.mean(listed.smooth(new).argmax(axis=1) == new_truth) > 0.98
    )
    np.testing.assert_allclose(listed.filter(new[0])[:50], listed.filter(new[0][:50]))  # which never looks ahead
    online = named.online(3.0)
    assert online.update(training[3][0]) == pytest.approx(named.filter(frame[frame["id"] == 3])[0])


@pytest.mark.parametrize(("column", "cell"), [("flow", 0.0), ("flow", -1.0), ("alarms", 2), ("word", "owl")])
def test_a_family_that_was_chosen_for_the_user_leaves_a_strange_cell_unscored(column, cell):
    rng = np.random.default_rng(0)
    states = path(sticky(2, 0.9), 600, rng)
    columns = {
        "flow": rng.gamma(2, 1 + 7 * states),
        "alarms": (rng.random(600) < 0.1) * 1,
        "word": rng.choice(["a", "b"], 600),
    }
    model, strange, blank = sw.discover(pd.DataFrame(columns)).model, pd.DataFrame(columns), pd.DataFrame(columns)
    strange.loc[20, column], blank[column] = cell, blank[column].mask(blank.index == 20)
    with pytest.warns(UserWarning, match=f"Column '{column}', row 20"):
        table = model.one_step(strange)
    assert table.index[table["unscored"]].tolist() == [20]
    assert table["log_density"].sum() == pytest.approx(model.log_likelihood(blank))


def test_one_zero_does_not_move_an_item_to_another_class():
    rng = np.random.default_rng(0)
    skewed = [rng.gamma(2, 1 + 5 * path(sticky(2, 0.95), 80, rng)) for _ in range(20)]
    plain = [rng.normal(9 * path(sticky(2, 0.95), 80, rng), 2) for _ in range(15)]
    classifier = sw.HMMClassifier(discover=True).fit(skewed[:10] + plain[:10], ["skewed"] * 10 + ["plain"] * 10)
    zeroed = [np.where(np.arange(80) == 5, 0, item) for item in skewed[10:]]
    assert classifier.predict(zeroed + plain[10:]).tolist() == ["skewed"] * 10 + ["plain"] * 5


def test_summaries_from_several_threads_agree():
    results = [sw.fit(two_regimes()[0].repeat(20) + np.arange(8000) % n, 2) for n in (1, 2)]
    expected = [result.summary() for result in results]
    with ThreadPoolExecutor(4) as pool:
        for n, table in enumerate(pool.map(lambda result: result.summary(), results * 20)):
            pd.testing.assert_frame_equal(table, expected[n % 2], rtol=1e-4)


def test_a_model_and_a_result_work_from_a_mapped_file(tmp_path):
    rows = two_regimes()[0]
    joblib.dump(result := sw.fit(rows, 2), tmp_path / "result")
    mapped = joblib.load(tmp_path / "result", mmap_mode="r")
    assert (mapped.model.decode(rows) == result.model.decode(rows)).all()
    pd.testing.assert_frame_equal(mapped.summary(), result.summary(), rtol=1e-4)


@pytest.mark.slow
def test_a_family_from_a_script_reaches_other_processes():
    family = runpy.run_path(Path(__file__).parents[2] / "docs/examples/gumbel.py", run_name="script")["Gumbel"]
    items = list(np.random.default_rng(0).gumbel(np.tile([0, 5], 4)[:, None], 1, (8, 40)))
    scores = cross_val_score(sw.HMMClassifier(n_states=1, emission=family), items, [0, 1] * 4, cv=2, n_jobs=2)
    assert scores.tolist() == [1, 1]


def test_rows_without_a_score_do_not_raise_the_price_of_a_state():
    rows = two_regimes()[0]
    result = sw.fit(np.append(rows, [np.nan] * 400), 2, lag=3)
    assert result.usual_bic == pytest.approx(result.model.n_parameters * np.log(397) - 2 * result.log_likelihood)


@pytest.mark.parametrize("emission", ["gaussian-diag", "gaussian-full"])
def test_ties_go_to_hmmlearn_and_come_back(emission):
    rows = np.column_stack([two_regimes()[0], np.random.default_rng(1).normal(size=400)])
    model = sw.fit(rows, 2, emission=emission, shared=["sd"]).model
    other = model.to_hmmlearn()
    assert other.covariance_type == "tied" and other.score(rows) == pytest.approx(model.log_likelihood(rows))
    assert sw.from_hmmlearn(other).emission.shared_count == 3


def test_a_code_is_missing_in_its_own_column_alone_and_also_in_a_single_row():
    noise = np.random.default_rng(0).normal(size=300)
    frame = pd.DataFrame({"a": np.append(999, noise[1:]), "b": np.round(1000 + noise[::-1])})
    result = sw.fit(frame, 1)
    assert result.model.log_likelihood(frame) == pytest.approx(result.log_likelihood)
    live, spoiled = result.model.online(), frame[1:9].to_numpy().copy()
    spoiled[4, 0] = -9999
    for row in spoiled.tolist():
        live.update(row)
    assert live.log_likelihood == pytest.approx(
        result.model.log_likelihood(np.where(spoiled == -9999, np.nan, spoiled))
    )
