"""With a lag, a row whose past has missing cells still counts. All data here is generated."""

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import toeplitz

import statewise as sw

FAMILIES = ["gaussian", "gaussian-full", "student-t-full", "student-t", "gamma"]


def two_paces(rows=600, columns=2):
    """Positive values that wander in one regime and alternate in the other, and each row's regime."""
    rng = np.random.default_rng(0)
    regimes = np.arange(rows) // (rows // 4) % 2
    values = np.zeros((rows, columns))
    for row in range(1, rows):
        values[row] = (0.9, -0.9)[regimes[row]] * values[row - 1] + rng.normal(size=columns)
    return 20 + values, regimes


def with_gaps(values, share, keep=0):
    gapped = np.where(np.random.default_rng(1).random(values.shape) < share, np.nan, values)
    gapped[:keep] = values[:keep]
    return gapped


def test_a_row_is_scored_given_the_lags_that_are_there():
    first, second, level = 0.5, 0.3, 10.0
    emission = sw.Autoregressive.from_parameters([[level * (1 - first - second)]], [[[[first]], [[second]]]], [[[1.0]]])
    model = sw.Model([1.0], [[1.0]], emission)
    values = with_gaps(level + np.random.default_rng(0).normal(size=60), 0.3, keep=2)
    one_back = first / (1 - second)  # by the Yule-Walker equations
    two_back = first * one_back + second
    covariance = toeplitz([1, one_back, two_back]) / (1 - first * one_back - second * two_back)

    def log_density(window):
        seen = ~np.isnan(window)
        if not seen.any():
            return 0.0
        return stats.multivariate_normal(cov=covariance[np.ix_(seen, seen)]).logpdf(window[seen] - level)

    windows = np.lib.stride_tricks.sliding_window_view(values, 3)
    expected = sum(log_density(window) - log_density(window * [1, 1, np.nan]) for window in windows)
    assert model.log_likelihood(values) == pytest.approx(expected)


def test_training_finds_the_process_though_no_row_has_a_whole_past():
    rng = np.random.default_rng(0)
    values = np.zeros(20_000)
    for row in range(2, len(values)):
        values[row] = 0.5 * values[row - 1] + 0.3 * values[row - 2] + rng.normal()
    values[::3] = np.nan
    emission = sw.fit(values, 1, lag=2).model.emission
    assert emission.coefficients.ravel() == pytest.approx([0.5, 0.3], abs=0.06)
    assert emission.variances.item() == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_use_of_a_model_counts_every_cell(family, tmp_path):
    values, regimes = two_paces()
    model = sw.fit(values, 2, emission=family, lag=3, threads=1).model
    values[3::4] = np.nan
    values[50:54, 0] = np.nan
    agreement = np.mean(model.decode(values) == regimes)
    assert max(agreement, 1 - agreement) > 0.9

    rows = values[:80]
    online = model.online()
    totals = []
    for number, row in enumerate(rows):
        online.update(row)
        totals.append(online.log_likelihood)
        if number == 53:
            online.save(tmp_path / "filter.json")
            online = sw.load(tmp_path / "filter.json")
    assert totals[-1] == pytest.approx(model.log_likelihood(rows))
    is_scored = abs(np.diff(totals, prepend=0)) > 1e-9
    assert is_scored.tolist() == [False] * 3 + (~np.isnan(rows[3:]).all(axis=1)).tolist()
    assert np.isfinite(model.forecast(rows, 2).select_dtypes("number")).all(axis=None)


@pytest.mark.parametrize("family", ["gaussian", "gaussian-full", "student-t"])
def test_differences_in_bic_do_not_depend_on_the_unit(family):
    values = with_gaps(two_paces()[0], 0.1, keep=2)

    def difference(unit):
        lagged = sw.fit(values * unit, 1, emission=family, lag=2)
        return lagged.usual_bic - sw.fit(values[2:] * unit, 1).usual_bic

    assert difference(1e-3) == pytest.approx(difference(1), abs=0.1)
