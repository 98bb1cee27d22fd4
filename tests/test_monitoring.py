"""Monitoring, on generated plants whose faults are known."""

import json
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from plants import plant, with_offsets, with_unseen_combinations

import statewise as sw
from statewise.data.domains import Domain
from statewise.inference.normal_rows import Group, Readings, deviations
from statewise.model import monitoring

FIXTURES = Path(__file__).parent / "fixtures"
KINDS = {
    "plain": {"n_states": 3},
    "lag": {"n_states": 3, "lag": 1},
    "surplus states": {"n_states": 6},
    "lasting": {"n_states": 3, "regimes": "lasting"},
}


@cache
def fitted(kind):
    return sw.fit(plant(6000, np.random.default_rng(0))[0], **KINDS[kind]).model


def faulty(n_rows=500):
    rng = np.random.default_rng(1)
    return with_offsets(*plant(n_rows, rng), rng)[0]


def assert_online_agrees(model, rows):
    online = model.online()
    found = pd.DataFrame([online.monitor(row) for row in rows.to_dict("records")])
    pd.testing.assert_frame_equal(found, model.monitor(rows), check_dtype=False)


def test_false_alarms_come_at_the_rate_asked_for():
    """Alarms come in runs, so the rate is taken over several plants."""
    surprises = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        model = sw.fit(plant(20_000, rng)[0], 3).model
        surprises.append(model.monitor(plant(60_000, rng)[0])["surprise"])
    for rate in 0.1, 0.01, 0.001:
        assert rate / 2 < np.mean(np.array(surprises) > -np.log10(rate)) < rate * 2


@pytest.mark.parametrize("fault", [with_offsets, with_unseen_combinations])
@pytest.mark.parametrize("kind", KINDS)
def test_faults_are_caught_with_their_cause(kind, fault):
    rng = np.random.default_rng(1)
    rows, causes = fault(*plant(12_000, rng), rng)
    found = fitted(kind).monitor(rows)
    assert list(found) == ["state", "probability", "surprise", "unusual", "cause"]
    assert (found["cause"] == causes)[causes != ""].mean() > 0.9
    long_after_a_fault = pd.Series(causes != "").rolling(15, min_periods=1).sum() == 0
    assert found["unusual"][long_after_a_fault].mean() < 0.01
    assert (found["unusual"] == (found["cause"] != "")).all()


def test_a_fault_stays_unusual_though_a_lag_predicts_it():
    rng = np.random.default_rng(2)
    model = sw.fit(plant(6000, rng, memory=0.95)[0], 3, lag=1).model
    rows = plant(3000, rng, memory=0.95)[0]
    rows.loc[500:, "heat"] += 40
    assert (model.monitor(rows)["cause"][500:] == "heat").mean() > 0.99


def test_a_broken_correlation_is_unusual():
    rng = np.random.default_rng(0)
    model = sw.fit(rng.multivariate_normal([0, 0], [[1, 0.98], [0.98, 1]], 3000), 1).model
    assert model.monitor([np.array([[1.0, 1.0]]), np.array([[1.0, -1.0]])])["unusual"].tolist() == [False, True]


@pytest.mark.parametrize("kind", KINDS)
def test_the_online_filter_gives_the_same(kind):
    rows = faulty()[170:240].reset_index(drop=True)
    rows.loc[20, "flow"] = np.nan
    rows.loc[25] = np.nan
    assert fitted(kind).monitor(rows)["unusual"].any()
    assert_online_agrees(fitted(kind), rows)


def test_a_saved_filter_goes_on_monitoring_after_updates(tmp_path):
    model = fitted("plain")
    rows = faulty()[:221]
    online = model.online()
    for row in rows[:220].to_dict("records"):
        online.update(row)
    online.save(tmp_path / "online.json")
    found = sw.load(tmp_path / "online.json").monitor(rows.iloc[220])
    assert found == pytest.approx(model.monitor(rows).iloc[220].to_dict())


def test_rows_keep_the_inputs_order_and_sequences_stay_apart():
    model = fitted("plain")
    rows = faulty().assign(unit=np.repeat(["a", "b"], 250), step=np.arange(500))
    apart = pd.concat([model.monitor(rows[:250]), model.monitor(rows[250:])], ignore_index=True)
    shuffled = rows.sample(frac=1, random_state=0)
    found = model.monitor(sw.read_table(shuffled, sequence="unit", time="step"))
    pd.testing.assert_frame_equal(found, apart.loc[shuffled.index].reset_index(drop=True))


@pytest.mark.parametrize("kind", ["lag", "lasting"])
def test_files_pickles_names_and_orders_keep_the_calibration(kind, tmp_path):
    model = fitted(kind)
    rows = faulty()
    expected = model.monitor(rows)
    model.save(tmp_path / "model.json")
    for copy in sw.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        pd.testing.assert_frame_equal(copy.monitor(rows), expected, check_exact=True)
    found = model.named(["a", "b", "c"]).reordered(np.array([2, 0, 1])).monitor(rows)
    assert found["surprise"].equals(expected["surprise"])
    assert found["state"].tolist() == ["abc"[state] for state in expected["state"]]


def test_a_fit_does_not_wait_for_its_calibration(monkeypatch):
    monkeypatch.setattr(monitoring, "calibrate", lambda *_: pytest.fail("It calibrated."))
    result = sw.select(faulty(), max_states=3)
    assert repr(result.model.named(range(result.model.n_states)))


def test_the_means_follow_covariates():
    rng = np.random.default_rng(0)
    wind = rng.uniform(0, 10, 2000)
    rows = pd.DataFrame({"wind": wind, "power": 5 * wind + rng.normal(size=2000)})
    model = sw.fit(rows, 1, means_on="wind").model
    new = pd.DataFrame({"wind": [9.0, 1.0], "power": [45.0, 45.0]})
    assert model.monitor(new)["cause"].tolist() == ["", "power"]
    assert_online_agrees(model, new)


def test_a_baseline_follows_a_drift_but_not_a_jump():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": np.arange(4000) * 0.02 + rng.normal(size=4000)})
    model = sw.fit(rows[:2000], 1, baseline=True).model
    rows.loc[3900:, "x"] += 12
    found = model.monitor(rows)["unusual"]
    assert found[2000:3900].mean() < 0.02
    assert found[3900:3905].all()
    assert_online_agrees(model, rows[:30])


def drifting(family, n_rows, seed):
    """Generated rows near 20, with two states over a random walk."""
    rng = np.random.default_rng(seed)
    level = 20 + 15 * (np.arange(n_rows) // 40 % 2) + rng.normal(0, 0.1, n_rows).cumsum()
    values = rng.poisson(level) if family == "poisson" else rng.normal(level)
    return pd.DataFrame({"x": values.astype(float)})


@cache
def over_baseline(family):
    return sw.fit(drifting(family, 2000, 0), 2, emission=family, baseline=True).model


@pytest.mark.parametrize("places", [[0], [100], [100, 101, 102], list(range(50, 1000, 100))])
@pytest.mark.parametrize(
    ("family", "wild"), [("gaussian", 50_000), ("gaussian", 1e30), ("gaussian", -5000), ("poisson", 50_000)]
)
def test_a_wild_reading_moves_the_baseline_no_more_than_a_gap(family, wild, places):
    model = over_baseline(family)
    rows = drifting(family, 1000, 1)
    rows.loc[places, "x"] = np.nan
    expected = model.monitor(rows)
    rows.loc[places, "x"] = wild
    found = model.monitor(rows)
    assert found["unusual"][places].all()
    assert found["probability"].to_numpy() == pytest.approx(expected["probability"].to_numpy())
    is_past_the_windows = (rows["x"] == wild).rolling(15, min_periods=1).sum() == 0
    pd.testing.assert_frame_equal(found[is_past_the_windows], expected[is_past_the_windows])


@pytest.mark.parametrize("jump", [30, 50_000])
def test_a_baseline_follows_a_lasting_jump_however_large(jump):
    rows = drifting("gaussian", 1000, 1)
    rows.loc[100:, "x"] += jump
    found = over_baseline("gaussian").monitor(rows)
    assert found["unusual"][100:110].all()
    assert (found["state"] == np.arange(1000) // 40 % 2)[500:].mean() > 0.99


def test_a_saved_filter_leaves_out_the_same_wild_readings(tmp_path):
    model = over_baseline("gaussian")
    rows = drifting("gaussian", 60, 1)
    rows.loc[10, "x"] = 1e30
    rows.loc[30:, "x"] += 500
    assert_online_agrees(model, rows)
    online = model.online()
    shares = [online.update(value) for value in rows["x"][:33]]
    assert np.array(shares) == pytest.approx(np.asarray(model.filter(rows[:33])))
    online.save(tmp_path / "online.json")
    online = sw.load(tmp_path / "online.json")
    found = pd.DataFrame([online.monitor(value) for value in rows["x"][33:]], index=rows.index[33:])
    pd.testing.assert_frame_equal(found, model.monitor(rows)[33:], check_dtype=False)


def test_symbols_counts_and_angles():
    rng = np.random.default_rng(0)
    is_on = np.arange(4000) // 100 % 2 == 1
    rows = pd.DataFrame(
        {
            "valve": np.where(is_on, "open", "shut"),
            "count": rng.poisson(np.where(is_on, 60, 5)),
            "heat": rng.normal(10 * is_on),
            "angle": rng.vonmises(np.pi, 30, 4000),
        }
    )
    model = sw.fit(rows, 2, emission={"count": "poisson", "angle": "von-mises"}).model
    cases = [
        ("open", 60, 10.0, 3.1),
        ("open", 60, 10.0, -3.1),
        ("open", 200, 10.0, 3.1),
        ("open", 60, 10.0, 0.0),
        ("jammed", 60, 10.0, 3.1),
    ]
    new = pd.DataFrame(cases, columns=rows.columns)
    with pytest.warns(UserWarning, match="no probability"):
        assert model.monitor(new)["cause"].tolist() == ["", "", "count", "angle", "valve"]
    wrong_valve = rows[:200].assign(valve="open")
    assert (model.monitor(wrong_valve)["cause"][15:100] == "valve").all()


def test_an_empty_row_has_no_surprise():
    rows = faulty()
    rows.loc[300] = np.nan
    found = fitted("plain").monitor(rows)
    assert np.flatnonzero(found["surprise"].isna()).tolist() == [300]
    assert not found["unusual"][300]


def test_long_data_is_calibrated_on_stretches_from_all_of_it():
    rng = np.random.default_rng(0)
    model = sw.Model([0.5, 0.5], [[0.99, 0.01], [0.01, 0.99]], sw.Gaussian([0, 20], [1, 1]))
    model = model.calibrated([rng.normal(0, 1, 60_000), rng.normal(20, 1, 20_000)])
    assert model.monitor([0.0, 20.0, 10.0])["unusual"].tolist() == [False, False, True]


@pytest.mark.filterwarnings("ignore:This model comes from")
@pytest.mark.parametrize("name", ["lag", "lasting", "means-on", "mixed"])
def test_an_older_file_is_refused_with_the_step_that_calibrates_it(name, tmp_path):
    model = sw.load(FIXTURES / f"format3/model-{name}.json")
    rows = pd.concat([pd.read_csv(FIXTURES / "format3/rows.csv")] * 10, ignore_index=True)
    with pytest.raises(sw.InputError, match=r"model\.calibrated\(normal\)"):
        model.monitor(rows)
    with pytest.raises(sw.InputError, match="not calibrated"):
        model.online().monitor(rows.iloc[0])
    model.calibrated(rows).save(tmp_path / "model.json")
    assert sw.load(tmp_path / "model.json").monitor(rows)["unusual"].mean() < 0.05


def test_too_few_rows_give_no_calibration(tmp_path):
    rows = faulty()[:30]
    model = sw.fit(rows, 1).model
    model.save(tmp_path / "model.json")
    with pytest.raises(sw.InputError, match="fewer than 50 rows"):
        model.monitor(rows)
    with pytest.raises(sw.InputError, match="at least 50 rows"):
        model.calibrated(rows)


@pytest.mark.parametrize("rate", [0, 1, -0.1, np.nan, "often", None, True])
def test_a_rate_must_be_a_share(rate):
    with pytest.raises(sw.InputError, match="false_alarms"):
        fitted("plain").monitor(faulty(), false_alarms=rate)


@pytest.mark.parametrize("damage", [{"groups": []}, {"groups": [{}]}, {"scores": [1.0, 0.0]}, {"units": [0, 0, 0]}])
def test_a_damaged_calibration_is_refused(damage, tmp_path):
    path = tmp_path / "model.json"
    fitted("plain").save(path)
    content = json.loads(path.read_text())
    content["calibration"] |= damage
    path.write_text(json.dumps(content))
    with pytest.raises(sw.InputError):
        sw.load(path)


def test_a_missing_cell_is_as_if_its_column_were_not_there():
    rng = np.random.default_rng(0)
    correlations = np.corrcoef(rng.normal(size=(4, 7)))
    group = Group(np.zeros(4), np.empty((0, 4)), np.ones(4), correlations, np.empty(0))
    values = np.where(rng.random((40, 4)) < 0.3, np.nan, rng.normal(size=(40, 4)))
    found = deviations([group], Readings(values, np.empty((40, 0))), [Domain("real")] * 4)
    for row, column in np.argwhere(~np.isnan(values)):
        others = [c for c in np.flatnonzero(~np.isnan(values[row])) if c != column]
        slopes = np.linalg.solve(correlations[np.ix_(others, others)], correlations[others, column])
        spread = np.sqrt(1 - slopes @ correlations[others, column])
        assert found[row, column] == pytest.approx((values[row, column] - slopes @ values[row, others]) / spread)
    assert not found[:, :4][np.isnan(values)].any()
