"""Files of format 4, fitted to generated tables. Running this file wrote them; never do so again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from structures import extended, fitted, table

import statewise as sw

FOLDER = Path(__file__).parents[1] / "fixtures/format4"
KINDS = ["noise", "noise-outliers", "baseline", "baseline-counts", "lasting", "lag"]
OF_LOGS = ["model-log", "model-zone"]  # which read log.csv, where the others read rows.csv
MODELS = [*(f"model-{kind}" for kind in [*KINDS, "named", "stale", "group-0", "group-1"]), *OF_LOGS]
FILTERS = ["online-named", "online-baseline", "online-noise", "online-lag", "online-stale"]
ROWS_BEFORE_SAVING = 6


def rows_for(name):
    return pd.read_csv(FOLDER / ("log.csv" if name in OF_LOGS else "rows.csv"))


def alarms(table):
    return {column: table[column].fillna(-1).tolist() for column in ("state", "surprise", "unusual", "cause")}


def results(saved, rows):
    """What is recorded of a model, a classifier or a filter, as lists by name."""
    if isinstance(saved, sw.HMMClassifier):
        return {"log_probabilities": saved.predict_log_proba([rows[["other"]]])[0].tolist()}
    if isinstance(saved, sw.Model):
        found = {"log_likelihood": [saved.log_likelihood(rows)], "path": saved.decode(rows).tolist()}
        return found | {"smoothed": saved.smooth(rows)[-1].tolist()} | alarms(saved.monitor(rows))
    watched = pd.DataFrame([saved.monitor(row) for row in rows[saved.n_rows :].to_dict("records")])
    return {"log_likelihood": [saved.log_likelihood]} | alarms(watched)


def recorded(name):
    return json.loads((FOLDER / "scores.json").read_text())[name]


def assert_as_recorded(name, path):
    found = results(sw.load(path), rows_for(name))
    for key, values in recorded(name).items():
        if isinstance(values[0], float):
            assert found[key] == pytest.approx(values, rel=1e-9, abs=1e-12), key
        else:
            assert found[key] == values, key


@pytest.mark.parametrize("name", [*MODELS, *FILTERS, "classifier"])
def test_they_always_open_and_can_be_saved_again(name, tmp_path):
    path = FOLDER / f"{name}.json"
    assert json.loads(path.read_text())["statewise_format"] == 4
    assert_as_recorded(name, path)
    sw.load(path).save(tmp_path / "again.json")
    assert_as_recorded(name, tmp_path / "again.json")


@pytest.mark.parametrize("name", FILTERS)
def test_a_saved_filter_ends_where_its_model_does(name):
    live = recorded(name)
    whole = recorded(name.replace("online", "model"))
    assert live["log_likelihood"] == pytest.approx(whole["log_likelihood"])
    assert live["surprise"] == pytest.approx(whole["surprise"][ROWS_BEFORE_SAVING:])


def test_they_keep_their_keywords_and_names():
    assert sw.load(FOLDER / "model-noise.json").spec.noise_lag == 2
    assert sw.load(FOLDER / "model-baseline.json").spec.baseline
    assert sw.load(FOLDER / "model-lasting.json").spec.regimes == "lasting"
    assert list(sw.load(FOLDER / "model-named.json").state_names) == ["work", "rest"]


def generated_log(frame):
    """One row per reading, with the day before the month, across the start of summer time. -77 is no reading."""
    times = pd.date_range("2026-03-28 20:00", periods=len(frame), freq="h", tz="Europe/Berlin")
    wide = frame[["other", "east"]].fillna(-77).assign(when=times.strftime("%d/%m/%Y %H:%M %z"))
    return wide.melt("when", var_name="tag", ignore_index=False).sort_index(kind="stable")


def models_of_logs(log):
    reading = {"time": "when", "pivot": "tag", "missing": [-77]}
    as_text = sw.read_table(log, date_format="%d/%m/%Y %H:%M %z", **reading)
    yield "model-log", sw.fit(as_text, 2, means_on=[sw.Cycle("1D", 1)]).model
    dates = pd.to_datetime(log["when"], format="%d/%m/%Y %H:%M %z", utc=True).dt.tz_convert("Europe/Berlin")
    yield "model-zone", sw.fit(sw.read_table(log.assign(when=dates), **reading), 2, means_on=[sw.Cycle("1D", 1)]).model


def fitted_objects(frame):
    for kind in KINDS:
        yield f"model-{kind}", fitted(kind).model
    yield "model-named", sw.fit(table(frame, ["other", "answer"]), 2).model.named(["work", "rest"])
    held = frame["other"].mask(np.arange(len(frame)) % 120 > 90).ffill()
    yield "model-stale", sw.discover(held.to_frame(), n_states=2).model
    items = [own[["other"]] + 3 * (n % 2) for n, (_, own) in enumerate(frame.groupby("id"))]
    for group, model in enumerate(sw.cluster(items, n_groups=2, n_states=2).models):
        yield f"model-group-{group}", model
    yield "classifier", sw.HMMClassifier(n_states=2, noise_lag=1).fit(items, ["a", "b"] * 3)


if __name__ == "__main__":
    FOLDER.mkdir()
    frame = extended().round(4)
    columns = ["other", "east", "real", "size", "answer", "drifting", "clicks", "hum", "temp", "shift"]
    rows = frame.loc[:15, columns]
    rows.loc[5:7, "other"] = frame["other"][5]  # a reading that is held
    rows.loc[13, ["other", "drifting"]] = 9.0  # and one that is unusual
    rows["hum"] = frame["hum"][140:156].to_numpy()  # across a change of regime
    rows.to_csv(FOLDER / "rows.csv", index=False)
    log = generated_log(frame)
    log[:32].to_csv(FOLDER / "log.csv", index=False)
    objects = dict([*fitted_objects(frame), *models_of_logs(log)])
    for name in FILTERS:
        objects[name] = objects[name.replace("online", "model")].online()
        for row in rows_for(name)[:ROWS_BEFORE_SAVING].to_dict("records"):
            objects[name].monitor(row)
    lines = []
    for name, own in objects.items():
        own.save(FOLDER / f"{name}.json")
        lines.append(f" {json.dumps(name)}: {json.dumps(results(own, rows_for(name)))}")
    (FOLDER / "scores.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
