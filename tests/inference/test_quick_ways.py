"""Each quick way gives what the plain way gives."""

import numpy as np
import pytest
from scipy import stats

import statewise as sw
from statewise.inference import baum_welch, repeated_rows
from statewise_studies.misfit.kinds import KINDS, path, sticky


@pytest.mark.parametrize("keywords", [{"emission": "categorical"}, {"emission": "poisson", "outliers": True}], ids=str)
def test_repeated_rows_are_looked_up(keywords, monkeypatch):
    rng = np.random.default_rng(0)
    rows = rng.poisson(0.2 + path(sticky(2, 0.9), 6000, rng)[:, None], (6000, 3)) * np.where(
        rng.random((6000, 3)) < 0.01, np.nan, 1
    )
    quick = sw.fit(rows, 2, restarts=1, max_iterations=8, **keywords)
    monkeypatch.setattr(repeated_rows, "FEWEST_ROWS_TO_LOOK_UP", np.inf)
    assert isinstance(quick.winner.trainer.expectation, repeated_rows.RepeatedRows)
    np.testing.assert_allclose(
        quick.history, sw.fit(rows, 2, restarts=1, max_iterations=8, **keywords).history, rtol=1e-11
    )


def test_leaps_reach_the_same_optimum_in_fewer_passes(monkeypatch):
    data = KINDS["time_of_day"].draw(3000, np.random.default_rng(0))
    quick = sw.fit(data, 3, emission="gamma", restarts=1, tolerance=1e-9)
    monkeypatch.setattr(baum_welch, "ITERATIONS_BEFORE_LEAPS", np.inf)
    plain = sw.fit(data, 3, emission="gamma", restarts=1, tolerance=1e-9)
    assert quick.log_likelihood == pytest.approx(plain.log_likelihood, abs=0.01) and quick.passes < 0.6 * plain.passes


def test_intervals_from_a_table_hold_their_level():
    model = sw.Model([0.5, 0.5], sticky(2, 0.9), sw.Gamma(mean=[1, 9], sd=[1.2, 2]))
    table = model.one_step(model.sample(25_000)["x"])
    peers = stats.gamma([(1 / 1.2) ** 2, 4.5**2], scale=[1.44, 4 / 9])
    for end, level in ("x_lower", 0.025), ("x_upper", 0.975):
        np.testing.assert_allclose(
            (peers.cdf(table[[end]]) * table[["p_state_0", "p_state_1"]]).sum(axis=1), level, atol=1e-5
        )


@pytest.mark.parametrize("keywords", [{}, {"lag": 2}, {"emission": "gamma"}], ids=str)
def test_plain_numbers_are_filtered_online_as_any_row_is(keywords):
    (rows,) = KINDS["plain"].draw(300, np.random.default_rng(0))
    model, rows[20] = sw.fit(rows, 2, restarts=1, **keywords).model, np.nan
    online = model.online()
    np.testing.assert_allclose([online.update(value) for value in rows.tolist()], model.filter(rows), atol=1e-12)
    assert online.log_likelihood == pytest.approx(model.log_likelihood(rows))
