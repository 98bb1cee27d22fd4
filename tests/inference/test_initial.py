"""Going on from an initial model. All data here is generated."""

import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise.tasks.selecting import run_selection
from statewise.tasks.user_files import read_observations

RNG = np.random.default_rng(0)
STATES = np.tile(np.repeat([0, 1], 25), 4)
ROWS = pd.DataFrame({"count": RNG.poisson(2 + 9 * STATES), "y": RNG.normal(4 * STATES), "dose": RNG.normal(size=200)})
BOTH = ["count", "y"]


@pytest.mark.parametrize(
    ("columns", "first", "then"),
    [
        (["count"], {"emission": "negative-binomial"}, {"emission": "binomial"}),
        (["count"], {"emission": "zero-inflated-poisson"}, {"emission": "poisson"}),
        (["y"], {"shared": ["sd"]}, {"shared": ["mean"]}),
        (["y"], {"outliers": True}, {"shared": ["sd"]}),
        (["y"], {"emission": sw.Mixture(2)}, {"emission": sw.Mixture(3)}),
        (["y"], {"emission": sw.Autoregressive(1)}, {"emission": sw.Autoregressive(2)}),
        (BOTH, {"emission": {"count": "poisson"}}, {"emission": {"y": "poisson"}}),
        (BOTH, {"emission": {"count": "poisson"}}, {"emission": "poisson"}),
        (BOTH, {"means_on": {"y": ["dose"]}}, {"means_on": ["dose"]}),
    ],
)
def test_a_contradiction_is_refused(columns, first, then):
    data = sw.read_table(ROWS, columns=columns)
    model = sw.fit(data, 2, restarts=1, max_iterations=3, **first).model
    without_spec = sw.Model.of(model.chain, model.emission, model.schema)
    assert sw.fit(data, initial=model, max_iterations=1, **first).model.n_parameters == model.n_parameters
    with pytest.raises(sw.InputError, match=f"{next(iter(then))} disagrees"):
        sw.fit(data, initial=model, **then)
    if "means_on" not in first:
        assert sw.fit(data, initial=without_spec, max_iterations=1, **first).model.n_parameters == model.n_parameters
        with pytest.raises(sw.InputError, match=f"{next(iter(then))} disagrees"):
            sw.fit(data, initial=without_spec, **then)


def test_another_spelling_of_the_same_model_is_accepted():
    data = sw.read_table(ROWS, columns=["y"])
    model = sw.fit(data, 2, restarts=1, shared=["sd"]).model
    further = sw.fit(data, initial=model, emission={"Y": "gaussian"}, shared=["y sd"]).model
    assert further.n_parameters == model.n_parameters


def test_a_table_is_read_as_the_initial_model_read_its_own(tmp_path):
    spelling = "%d %m %Y %H:%M"
    times = pd.date_range("2024", periods=len(ROWS), freq="10min")
    ROWS.assign(at=times.strftime(spelling)).to_csv(tmp_path / "rows.csv", index=False)
    first = {"time": "at", "date_format": spelling, "columns": ["y"], "states": 2, "continuous_time": True}
    model = run_selection(read_observations(tmp_path / "rows.csv", first), first).model
    further = run_selection(read_observations(tmp_path / "rows.csv", {"initial": model}), {"initial": model}).model
    assert further.rates == pytest.approx(model.rates, rel=0.01)
    assert further.schema.timekeeping == model.schema.timekeeping
