import numpy as np
import pandas as pd
import pytest
from reference import two_regimes
from scipy import stats
from structures import fitted, generated

import statewise as sw

pytestmark = pytest.mark.filterwarnings("error")
STICKY = [[0.9, 0.1], [0.2, 0.8]]


def test_segments_have_the_users_times():
    days = pd.date_range("2020-01-01", periods=40)
    x = np.tile(np.repeat([0.0, 9], [25, 15]), 2) + np.random.default_rng(0).normal(size=80)
    frame = pd.DataFrame({"id": np.repeat(["a", "b"], 40), "day": np.tile(days, 2), "x": x}).sample(
        frac=1, random_state=0
    )
    data = sw.read_table(frame, sequence="id", time="day")
    found = sw.fit(data, 2).model.segments(data).sort_values(["sequence", "state"])
    assert list(found) == ["sequence", "state", "start", "end", "length", "probability"]
    assert found[["sequence", "state", "length"]].to_numpy().tolist() == [
        [s, *p] for s in "ab" for p in ((0, 25), (1, 15))
    ]
    assert pd.to_datetime(found["start"]).tolist() == [days[0], days[25]] * 2
    assert pd.to_datetime(found["end"]).tolist() == [days[24], days[39]] * 2
    assert (found["probability"] > 0.99).all()


def test_one_step_worked_by_hand():
    rows = sw.Model([1, 0], STICKY, sw.Gaussian([0, 10], [1, 4])).one_step([0.5, 9.0])
    np.testing.assert_allclose(rows[["p_state_1", "x_mean"]], [[0, 0], [0.1, 1]])
    second = 0.9 * stats.norm.pdf(9) + 0.1 * stats.norm.pdf(9, 10, 2)
    np.testing.assert_allclose(rows["log_density"], [stats.norm.logpdf(0.5), np.log(second)])
    np.testing.assert_allclose(rows["x_residual"], [0.5, stats.norm.ppf(0.9 + 0.1 * stats.norm.cdf(-0.5))])
    np.testing.assert_allclose(rows["x_upper"], [1.959964, stats.norm.ppf(0.75, 10, 2)], rtol=1e-6)


def test_a_refused_row_leaves_the_online_filter_as_it_was():
    model = sw.Model([0.5, 0.5], STICKY, sw.Gamma([1, 5], [1, 2]))
    live = model.online()
    live.update(1.5)
    with pytest.raises(sw.InputError, match="positive"):
        live.update(-1)
    np.testing.assert_allclose([live.update(None), live.update([4])], model.filter([1.5, np.nan, 4])[1:])


def test_states_are_ordered_by_spread_and_aligned_with_another_fit():
    model = sw.Model([0.5, 0.5], STICKY, sw.StudentT([-0.1, 0.1], [3, 1], [5, 5]))
    calm_first = model.ordered("spread")
    np.testing.assert_allclose(calm_first.emission.describe()["x scale"], [1, 3])
    np.testing.assert_allclose(calm_first.transitions, [[0.8, 0.2], [0.1, 0.9]])
    refit = sw.Model([0.5, 0.5], STICKY, sw.StudentT([-0.2, 0.05], [1.1, 2.8], [5, 5]))
    np.testing.assert_allclose(refit.aligned(model).emission.describe()["x scale"], [2.8, 1.1])


def test_spreads_are_compared_at_the_average_covariate():
    """At the year 0 the wide state would be the narrow one."""
    rng, states, year = np.random.default_rng(0), np.arange(800) // 50 % 2, np.linspace(2000, 2020, 800)
    frame = pd.DataFrame({"x": rng.gamma(20, np.exp(states * (2 + 0.03 * (year - 2010))) / 20), "year": year})
    model = sw.fit(frame, 2, emission="gamma", means_on="year").model
    assert model.ordered("spread").emission.describe()["x sd"].is_monotonic_increasing


def test_forecasts_and_samples_follow_their_covariates():
    model, frame = fitted("transitions-on").model, generated()[:120]
    cold, hot = (pd.DataFrame({"temp": np.full(2000, temp), "shift": "day"}) for temp in (0, 30))
    for scenario, low, high in (cold, 0, 0.1), (hot, 0.85, 1):
        assert low < model.forecast(frame, 50, covariates=scenario[:50])["p_state_1"].iloc[-1] < high
        assert low < model.sample(2000, covariates=scenario)["state"].mean() < high


def test_an_autoregressive_forecast_goes_through_a_gap_at_the_end():
    model = sw.Model([1, 0], STICKY, sw.Autoregressive.from_parameters([1, 0], [0.5, -1], [1, 1]))
    through, longer = model.forecast([4.0, np.nan], 2), model.forecast([4.0], 3)[1:]
    np.testing.assert_allclose(through.iloc[:, 2:], longer.iloc[:, 2:])
    # Where one cell is seen, it tells about the other.
    pair = sw.Autoregressive.from_parameters([[0, 0]], [[0.5 * np.eye(2)]], [[[1, 0.8], [0.8, 1]]])
    ahead = sw.Model([1], [[1]], pair).forecast(np.array([[2.0, 2.0], [2.0, np.nan]]), 1)
    np.testing.assert_allclose(ahead[["x0_mean", "x1_mean"]], [[1, 0.5 * (1 + 0.8)]], atol=0.03)


def test_the_interval_of_a_random_walk_stays_true_over_many_steps():
    noise = np.array([[1, 0.6], [0.6, 4]])
    walk = sw.Model([1], [[1]], sw.Autoregressive.from_parameters([[0, 0]], [[np.eye(2)]], [noise]))
    ahead = walk.forecast(np.zeros((1, 2)), 400)
    ends = ahead[["x0_upper", "x1_upper", "x0_lower", "x1_lower"]] / np.sqrt(ahead[["step"]].to_numpy())
    np.testing.assert_allclose(ends, np.tile(1.96 * np.array([1, 2, -1, -2]), (400, 1)), rtol=0.04)
    np.testing.assert_allclose(np.cov(np.diff(walk.sample(20_000)[["x0", "x1"]], axis=0).T), noise, rtol=0.06)


def test_the_errors_of_one_gaussian_are_the_textbooks():
    x = np.random.default_rng(0).normal(3e6, 2e-3, 400)
    result = sw.fit(x, 1)
    summary = result.summary()
    assert list(summary)[:6] == ["parameter", "state", "estimate", "se", "lower", "upper"]
    assert "structure as given" in summary.attrs["note"]
    np.testing.assert_allclose(summary["se"][:2], x.std() / np.sqrt([400, 800]), rtol=0.02)
    np.testing.assert_allclose(result.summary("bootstrap")["se"][:2], summary["se"][:2], rtol=0.15)
    assert result.usual_bic == pytest.approx(-2 * result.log_likelihood + 2 * np.log(400))
    assert result.usual_aic == pytest.approx(-2 * result.log_likelihood + 4)


@pytest.mark.parametrize("method", ["information", "bootstrap"])
def test_a_boundary_is_marked_and_spoils_no_other_error(method):
    """A cycle never steps back, and a single sequence starts in one state."""
    rng = np.random.default_rng(0)
    states = np.cumsum(rng.random(1500) < 0.1) % 3
    summary = sw.fit(rng.normal(8 * states), 3, smoothing=0).summary(method, replicates=100)
    marked = summary[summary["boundary"]]
    assert set(zip(marked["parameter"], marked["state"], strict=True)) == {
        *((f"transition to {(state + 2) % 3}", state) for state in range(3)),
        *(("start", state) for state in range(3)),
    }
    assert marked["se"].isna().all()
    onwards = summary.set_index(["parameter", "state"]).loc["transition to 1", 0]
    binomial = np.sqrt(onwards["estimate"] * (1 - onwards["estimate"]) / (states[:-1] == 0).sum())
    assert onwards["se"] == pytest.approx(binomial, rel=0.01 if method == "information" else 0.25)


def test_the_bootstrap_is_the_same_on_any_number_of_threads():
    one, two = (sw.fit(two_regimes()[0], 2, threads=n).summary("bootstrap", replicates=6) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
