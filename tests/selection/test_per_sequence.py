"""Many generated traces, each with its own level and spread."""

from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise.emissions.combinators.per_sequence import PerSequence
from statewise.inference import curvature

LEVELS = np.array([0.2, 0.5, 0.7])
OWN = {"emission": "gaussian", "per_sequence": ["mean", "sd"], "threads": 1}


@cache
def traces(count, length=60):
    rng = np.random.default_rng(0)
    moves = (rng.random((count, length)) < 0.06) * rng.integers(1, 3, (count, length))
    states = (moves.cumsum(axis=1) + rng.integers(3, size=(count, 1))) % 3
    shifts, spreads = rng.normal(0, 0.06, (count, 1)), rng.lognormal(np.log(0.06), 0.3, (count, 1))
    values = rng.normal(LEVELS[states] + shifts, spreads)
    return sw.read_table(pd.DataFrame({"id": np.arange(count).repeat(length), "y": values.ravel()}), sequence="id")


@pytest.mark.slow
@pytest.mark.parametrize("search", [sw.select, sw.discover])
def test_the_likelihood_never_falls_with_size_and_is_that_of_a_direct_fit(search):
    found = search(traces(200), max_states=5, **OWN)
    likelihoods = found.table.set_index("n_states")["log_likelihood"]
    assert all(larger > smaller - 0.01 for smaller, larger in pairwise(likelihoods))
    assert likelihoods[3] > sw.fit(traces(200), 3, restarts=1, **OWN).log_likelihood - 1
    assert found.model.n_states == 3


@pytest.mark.slow
def test_shared_parameters_get_intervals_however_many_offsets_there_are():
    result = sw.fit(traces(350), 3, **OWN)
    assert len(result.model.emission.free()[0]) > 2000
    means = result.summary().query("parameter == 'y mean'")
    assert (abs(means["estimate"] - LEVELS) < 4 * means["se"]).all()
    # The sequences' own levels, and not the rows, limit how well a mean is known.
    assert means["se"].to_numpy() == pytest.approx(0.06 / np.sqrt(350), rel=0.4)


@pytest.mark.parametrize("more", [{}, {"outliers": True}])
def test_eliminating_the_offsets_gives_what_the_whole_information_gives(more, monkeypatch):
    """Without the term for integrating the offsets, the gradient is that of one function, and the two are equal."""
    monkeypatch.setattr(PerSequence, "_integration_gradient", lambda self, _: 0 * self.coefficients)
    result = sw.fit(traces(12), 2, restarts=1, tolerance=1e-10, **OWN, **more)
    eliminated = result.summary()["se"].to_numpy()
    monkeypatch.setattr(curvature, "_owners", lambda emission: np.zeros(len(emission.free()[0])))
    assert eliminated == pytest.approx(result.summary()["se"].to_numpy(), rel=1e-3, nan_ok=True)
