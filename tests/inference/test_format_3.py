"""Files of format 3, fitted to the generated table of `structures`. Running this file wrote them; never do so again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from structures import KINDS, generated

import statewise as sw

FOLDER = Path(__file__).parents[1] / "fixtures/format3"
MODELS = KINDS | {
    "full": ({"share": "gaussian-full", "other": "gaussian-full"}, {}),
    "mixture": ({"other": sw.Mixture(2)}, {}),
    "context-tree": ({"other": "gaussian"}, {"order": sw.Variable(2, "context", tree="full")}),
    "rates": ({"other": "gaussian"}, {"continuous_time": True, "transitions_on": ["temp"]}),
    "exact-entry": ({"other": "gaussian"}, {"exact_entry": [2]}),
    "start-on": ({"other": "gaussian"}, {"start_on": ["temp"]}),
    "cycle": ({"other": "gaussian"}, {"means_on": [sw.Cycle(12)], "transitions_on": [sw.Cycle(30, 1)]}),
    "binomial": ({"count": "binomial"}, {"trials": "tries"}),
    "choices": ({"answer": "categorical", "other": "gaussian"}, {"means_on": {"answer": ["dose"]}}),
    "surplus-zeros": ({"count": "zero-inflated-poisson"}, {}),
    "joint-t": ({"real": "student-t-full", "other": "student-t-full"}, {}),
}


def scores(saved, rows):
    if isinstance(saved, sw.HMMClassifier):
        return saved.predict_log_proba([rows[["other", "size"]]])[0].tolist()
    if isinstance(saved, sw.Model):
        return [saved.log_likelihood(rows), *saved.smooth(rows)[-1].tolist()]
    return [saved.update(row) for row in rows[saved.n_rows :].to_dict("records")][-1].tolist()


@pytest.mark.parametrize(
    "name",
    [*(f"model-{kind}" for kind in [*MODELS, "held", "lasting"]), "online-rates", "online-lasting", "classifier"],
)
def test_they_always_open(name):
    path, recorded = FOLDER / f"{name}.json", json.loads((FOLDER / "scores.json").read_text())[name]
    assert json.loads(path.read_text())["statewise_format"] == 3
    assert scores(sw.load(path), pd.read_csv(FOLDER / "rows.csv")) == pytest.approx(recorded, rel=1e-9, abs=1e-12)


def fitted(frame):
    for kind, (families, keywords) in MODELS.items():
        timed = "continuous_time" in keywords or "exact_entry" in keywords
        data = sw.read_table(frame, sequence="id", time="t" if timed else None, columns=list(families))
        yield f"model-{kind}", sw.fit(data, 2 + ("exact_entry" in keywords), emission=families, **keywords).model
    by_hand = sw.Model([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], {"other": sw.Gaussian([-2, 0], [1, 1])})
    yield "model-held", sw.fit(frame[["other"]], initial=by_hand, fixed=["sd"]).model
    pump = pd.read_csv(Path(__file__).parents[2] / "data/examples/pump.csv")
    yield "model-lasting", sw.discover(pump.rename(columns={"vibration": "other"})[["other"]]).model
    items = [own[["other", "size"]] * (1 + n % 2) for n, (_, own) in enumerate(frame.groupby("id"))]
    yield "classifier", sw.HMMClassifier(n_states=2, ensemble=2, calibrate=True).fit(items, ["a", "b"] * 3)


if __name__ == "__main__":
    frame = generated().drop(columns="regime").round(4)
    times = np.random.default_rng(0).gamma(2, 0.5, len(frame)).cumsum().round(4)
    frame = frame.assign(t=times, tries=frame["count"].fillna(0) + 5)
    frame[:12].to_csv(FOLDER / "rows.csv", index=False)
    rows, objects = pd.read_csv(FOLDER / "rows.csv"), dict(fitted(frame))
    for kind in ("rates", "lasting"):
        objects[f"online-{kind}"] = live = objects[f"model-{kind}"].online()
        for row in rows[:5].to_dict("records"):
            live.update(row)
    for name, saved in objects.items():
        saved.save(FOLDER / f"{name}.json")
    (FOLDER / "scores.json").write_text(json.dumps({n: scores(own, rows) for n, own in objects.items()}, indent=1))


def test_an_old_model_with_a_lag_warns_of_gaps_until_it_is_fitted_further(tmp_path):
    rows = generated()
    sw.load(FOLDER / "model-lag.json").save(tmp_path / "again.json")
    old = sw.load(tmp_path / "again.json")
    with pytest.warns(UserWarning, match="follows a missing cell"):
        skipped = old.one_step(rows)["other_residual"].isna().sum()
    new = sw.fit(rows, initial=old, max_iterations=0).model
    openings = 2 * rows["id"].nunique()
    assert new.one_step(rows)["other_residual"].isna().sum() <= rows["other"].isna().sum() + openings < skipped
