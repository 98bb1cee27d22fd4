"""Each keyword recovers a truth that is generated in plain NumPy, and says what is wrong with its input."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.polynomial.hermite_e import hermegauss
from reference import assert_lanes_match_log_space, posteriors_of, two_regimes
from scipy import optimize, stats
from scipy.special import logsumexp
from structures import COVARIATES, enumerate_paths, fitted, generated, table

import statewise as sw

pytestmark = pytest.mark.filterwarnings("error")
PER_SEQUENCE = Path(__file__).parents[1] / "fixtures/format2/model-per-sequence.json"


def assert_covers(result, truth):
    summary = result.summary(level=0.999).set_index(["parameter", "state"])
    for key, value in truth.items():
        assert summary.loc[key, "lower"] < value < summary.loc[key, "upper"], summary.loc[key]


def sticky(rng, rows, n_states=2, stay=25):
    return (np.cumsum((rng.random(rows) < 1 / stay) * rng.integers(1, n_states, rows)) % n_states).astype(int)


def test_slopes_are_in_the_users_units():
    data = table(generated(sequences=30), ["other"])
    result = sw.fit(data, 2, transitions_on="temp", means_on="dose", shared=["dose"], per_sequence=["mean"])
    truth = {("transition to 1 on temp", 0): -0.1, ("transition to 0 on temp", 1): 0.2, ("other on dose", 0): -0.02}
    assert_covers(result, truth | {("transition to 0 intercept", 1): -5.3, ("other intercept", 1): 2})
    spreads = result.model.emission.describe(["other"])["other mean: sd between sequences"]
    np.testing.assert_allclose(spreads, 0.2, atol=0.08)


def test_a_lag_acts_through_the_link():
    rng = np.random.default_rng(0)
    states, x = sticky(rng, 2000), np.ones(2000)
    for t in range(1, len(x)):
        x[t] = rng.gamma(10, np.exp([0, 2][states[t]] + [0.6, 0.1][states[t]] * np.log(x[t - 1])) / 10)
    assert_covers(sw.fit(x, 2, emission="gamma", lag=1), {("x on x lag 1", 0): 0.6, ("x on x lag 1", 1): 0.1})


def test_a_tied_covariance_is_hmmlearns():
    from hmmlearn.hmm import GaussianHMM

    rng = np.random.default_rng(0)
    rows = rng.multivariate_normal([0, 0], [[1, 1.2], [1.2, 4]], 1000) + np.outer(sticky(rng, 1000, 3), [3, -1])
    selection = sw.select(rows, shared=["sd"], smoothing=0, tolerance=1e-10)
    model, peer = selection.model, GaussianHMM(3, "tied", n_iter=200, tol=1e-9, init_params="", covars_prior=0)
    assert (model.n_states, model.emission.name, model.n_parameters) == (3, "gaussian-full, tied", 8 + 6 + 3)
    peer.startprob_, peer.transmat_, peer.means_, peer.covars_ = (
        model.start,
        model.transitions,
        model.emission.means,
        np.eye(2),
    )
    np.testing.assert_allclose(model.emission.covariances, peer.fit(rows).covars_, rtol=1e-4)
    assert selection.log_likelihood == pytest.approx(peer.score(rows), abs=1e-4)


def test_free_stays_find_their_mean_and_spread():
    rng = np.random.default_rng(0)
    stays = 1 + rng.poisson(np.tile([9, 19], 100))
    x = rng.normal(3 * np.repeat(np.tile([0, 1], 100), stays))
    result = sw.select(x, stays="free", max_states=4)
    assert (result.model.n_states, result.model.order) == (2, 1)
    assert_covers(result, {("stay mean", 0): 10, ("stay mean", 1): 20, ("stay sd", 0): 3, ("stay sd", 1): 19**0.5})


def test_outliers_take_no_state_of_their_own():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(3000) < 0.015, rng.normal(0, 25, 3000), rng.normal(4 * sticky(rng, 3000)))
    result = sw.select(x, outliers=True, max_states=4)
    assert (sw.select(x, max_states=4).model.n_states, result.model.n_states) == (3, 2)
    assert_covers(result, {("outliers: share", 0): 0.015, ("outliers: x sd", 0): 25, ("x sd", 0): 1, ("x sd", 1): 1})


def test_the_likelihood_integrates_a_sequences_offset_out():
    """With one Gaussian state this is a random intercept, for which Laplace's approximation is exact."""
    rng = np.random.default_rng(0)
    rows = rng.normal(5, 0.7, (25, 1)) + rng.normal(0, 1, (25, 8))
    result = sw.fit(list(rows), 1, per_sequence=["mean"], tolerance=1e-10)
    mean, sd, between = result.model.emission.describe().iloc[0]
    exact = stats.multivariate_normal(np.full(8, mean), sd**2 * np.eye(8) + between**2).logpdf(rows).sum()
    assert result.log_likelihood == pytest.approx(exact, abs=1e-4)
    within = rows.var(axis=1, ddof=1).mean()
    variances = within, rows.mean(axis=1).var() - within / 8
    np.testing.assert_allclose([mean, sd**2, between**2], [rows.mean(), *variances], rtol=1e-3)
    error = np.sqrt(rows.mean(axis=1).var() / 25)
    assert result.summary().loc[0, "se"] == pytest.approx(error, rel=0.02)


def test_counts_by_sequence_come_close_to_the_integrated_likelihood():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.exp(rng.normal(1, 0.5, (60, 1))), (60, 6))
    result, (nodes, weights) = sw.fit(list(counts), 1, emission="poisson", per_sequence="mean"), hermegauss(60)

    def exact(point):
        by_node = stats.poisson.logpmf(counts[:, :, None], np.exp(point[0] + np.exp(point[1]) * nodes)).sum(axis=1)
        return logsumexp(by_node, b=weights / weights.sum(), axis=1).sum()

    ours = np.log(result.model.emission.describe().iloc[0].to_numpy())
    best = optimize.minimize(lambda point: -exact(point), ours)
    assert result.log_likelihood == pytest.approx(-best.fun, abs=0.2)
    np.testing.assert_allclose(ours, best.x, atol=0.03)


def test_min_stay_keeps_only_lasting_regimes():
    rng = np.random.default_rng(0)
    x = rng.normal(8 * sticky(rng, 3000, stay=150) + 3 * sticky(rng, 3000, stay=3), 0.7)
    model = sw.select(x, min_stay=50, max_states=5).model
    assert (1 / (1 - model.transitions.diagonal()) >= 50 - 1e-6).all()


def test_known_states_give_names_and_order_and_select_adds_more():
    rng = np.random.default_rng(0)
    states = sticky(rng, 900, 3)
    label = np.where(rng.random(900) < 0.1, np.array(["low", None, "high"])[states], None)
    frame = pd.DataFrame({"x": rng.normal(4 * states), "label": label})
    model = sw.select(frame, known_states="label").model
    assert model.state_names == ("high", "low", "unnamed 2")
    assert (model.decode(frame[["x"]]) == np.array([1, 2, 0])[states]).mean() > 0.98
    assert set(model.segments(frame)["state"]) == set(model.state_names)
    assert sw.fit(frame, known_states="label").model.state_names == ("high", "low")
    with pytest.raises(sw.InputError, match="names 2 states, so there cannot be fewer"):
        sw.fit(frame, 1, known_states="label")


def test_the_guard_against_underflow_holds_with_covariates():
    """Extreme covariates all but forbid the steps that the rows then demand."""
    model = fitted("transitions-on").model
    frame = generated().iloc[:8].assign(temp=[15, -3000, 15, 5000, -3000, 15, 5000, 15])
    frame["size"] = [1, 4000, 1e-60, 1e-60, 4000, 4000, 1e-60, 1]
    paths, scores = enumerate_paths("transitions-on", model, frame)
    assert model.log_likelihood(frame) == pytest.approx(logsumexp(scores), rel=1e-10)
    np.testing.assert_allclose(model.smooth(frame), posteriors_of(paths, scores, 2), atol=1e-9)
    assert model.decode(frame).tolist() == paths[scores.argmax()].tolist()
    assert_lanes_match_log_space(model, pd.concat([frame, generated().iloc[120:]]))


def test_perfect_separation_gets_a_finite_fit_and_a_note():
    rng = np.random.default_rng(0)
    push = rng.normal(size=600)
    frame = pd.DataFrame({"x": rng.normal(6 * (np.cumsum(push > 1) % 2)), "push": push})
    result = sw.fit(frame, 2, transitions_on=["push"], smoothing=0)
    assert result.converged and np.isfinite(result.summary()["estimate"]).all()
    assert "'push' separates the transition from state 0 to state 1 perfectly" in " ".join(result.notes)
    assert not fitted("transitions-on").notes


@pytest.mark.parametrize("levels", [(0, 6, 12), (0, 12, 6), (6, 0, 12), (6, 12, 0), (12, 0, 6), (12, 6, 0)])
def test_the_note_on_separation_numbers_the_states_as_the_model_does(levels):
    rng = np.random.default_rng(0)
    push, states = rng.normal(size=900), np.zeros(900, int)
    for t in range(1, 900):
        leaves = push[t] > 1 if states[t - 1] == 0 else rng.random() < 0.2
        states[t] = (states[t - 1] + leaves) % 3
    frame = pd.DataFrame({"x": rng.normal(np.take(levels, states)), "push": push})
    (note,) = [note for note in sw.fit(frame, 3, transitions_on=["push"], smoothing=0).notes if "separates" in note]
    assert f"from state {levels[0] // 6} to state {levels[1] // 6} " in note


@pytest.mark.parametrize(
    ("change", "keywords", "message"),
    [
        ({"temp": lambda f: f["temp"].mask(f.index == 7)}, {"transitions_on": "temp"}, "'temp', row 7.*is missing"),
        ({"dose": lambda f: f["dose"].mask(f.index == 7)}, {"means_on": "dose"}, "'dose', row 7.*is missing"),
        ({"temp": 3.0}, {"transitions_on": "temp"}, "'temp' is constant"),
        ({"dose": lambda f: 1.8 * f["temp"] + 32}, {"means_on": ["temp", "dose"]}, "'dose' is collinear with 'temp'"),
        ({}, {"means_on": "tmp"}, "'tmp' is missing"),
        ({}, {"means_on": "other"}, "none is left to model"),
        ({}, {"shared": "size"}, "The parameters here are mean, sd"),
        ({}, {"shared": "sd", "emission": sw.Mixture()}, "not symbols or a mixture"),
        ({}, {"lag": 1, "emission": sw.Mixture()}, "no single mean"),
        ({}, {"transitions_on": "temp", "start": "stationary"}, "no stationary distribution"),
        ({}, {"lag": 120}, "no row is modelled"),
        ({"id": "new"}, {"initial": sw.load(PER_SEQUENCE)}, "none for 'new'"),
        ({}, {"stays": "free", "order": 2}, "Choose one"),
        ({"label": None}, {"known_states": "label"}, "'label' is empty"),
        ({"id": "a"}, {"per_sequence": "mean"}, "needs several sequences"),
    ],
)
def test_what_has_no_meaning_is_refused(change, keywords, message):
    with pytest.raises(sw.InputError, match=message):
        sw.fit(table(generated().assign(**change), ["other"]), 2, **keywords)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda model, rows: model.decode(rows.assign(shift="dawn")), "'shift', row 0.*'dawn' is a level that"),
        (lambda model, rows: model.decode(rows.drop(columns="temp")), "'temp' is missing"),
        (lambda model, rows: model.forecast(rows, 3), "needs future covariates.*3 rows"),
        (lambda model, rows: model.sample(3), "needs future covariates"),
        (lambda model, rows: model.forecast(rows, 3, covariates=rows[COVARIATES][:2]), "2 rows, but 3 are needed"),
        (lambda model, rows: model.forecast(rows, 20_000), "sequences times steps.*100,000"),
        (lambda model, rows: model.online().update(rows[:2]), "one row at a time"),
    ],
)
def test_using_a_model_wrongly_gets_a_message(use, message):
    with pytest.raises(sw.InputError, match=message):
        use(fitted("transitions-on").model, generated())


@pytest.mark.parametrize(
    "keywords", [{"outliers": True}, {"lag": 1}, {"shared": ["sd"]}, {"order": 2}, {"emission": "student-t"}]
)
def test_a_keyword_must_agree_with_the_initial_model(keywords):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(np.repeat([0, 5], 100))})
    alike, plain = sw.fit(frame, 2, **keywords), sw.fit(frame, 2)
    assert sw.fit(frame, initial=alike.model, **keywords).log_likelihood == pytest.approx(alike.log_likelihood, abs=0.1)
    with pytest.raises(sw.InputError, match=f"{next(iter(keywords))} disagrees"):
        sw.fit(frame, initial=plain.model, **keywords)


def test_structural_zeros_of_an_initial_categorical_stay():
    initial = sw.Model([0.5, 0.5], np.full((2, 2), 0.5), sw.Categorical([[1, 0], [0, 1]]))
    model = sw.fit([0, 0, 1, 1, 1, 0, 1, 1], initial=initial).model
    assert (model.emission.probabilities.tolist(), model.n_parameters) == ([[1, 0], [0, 1]], 3)


def test_an_observed_state_that_is_never_left_is_absorbing():
    result = sw.fit([list("aabbad"), list("abbcd"), list("cca")], emission="observed")
    assert result.model.transitions[3, 3] == pytest.approx(1, abs=1e-4)
    assert "State 'd' is never left in the data, so it is absorbing." in result.notes


def test_a_column_of_0_and_1_is_called_categorical():
    x, states = two_regimes()
    notes = " ".join(sw.fit(pd.DataFrame({"x": x, "on": states}), 2).notes)
    assert "'on' has only two values, so it is categorical" in notes and "collapse" not in notes


def test_a_model_prints_its_share_of_rows_first():
    rng = np.random.default_rng(0)
    panel = [rng.normal(6 * (np.arange(20) >= 20 - 2 * (index < 10))) for index in range(100)]
    header, _, rare = repr(sw.fit(panel, 2).model).split("\n\n")[1].splitlines()
    assert header.split()[:3] == ["state", "expected", "share"] and rare.split()[:2] == ["1", "0.010"]


_FAMILIES = {
    **{"real": "student-t", "other": "gaussian", "size": "weibull", "rain": "log-normal", "share": "beta"},
    **{"count": "negative-binomial", "angle": "wrapped-cauchy", "answer": "categorical"},
}
_MIXED = {"rain": "gamma", "angle": "von-mises", "count": "poisson", "answer": "categorical", "other": "gaussian"}


@pytest.mark.slow
@pytest.mark.parametrize("families", [_FAMILIES, _MIXED], ids=["some families", "the others"])
@pytest.mark.parametrize(
    "keywords",
    [
        *({"strategy": name} for name in ("merge", "pruning", "standard", "climb")),
        *({"criterion": name} for name in ("mmdl", "aic", "icl", "heldout")),
        *({"order": order} for order in (2, "variable", sw.Variable(2, "context"))),
        {"topology": "left-right"},
        {"topology": "left-right", "transitions_on": "temp", "stays": "free"},
        {"order": sw.Variable(2, "context"), "transitions_on": "temp", "known_states": "label"},
        {"means_on": "dose", "lag": 1, "shared": ["mean", "lag"], "start": "stationary"},
        {"outliers": True, "per_sequence": "mean", "min_stay": 5},
    ],
    ids=str,
)
def test_every_family_works_with_every_way_to_select(families, keywords):
    frame = generated()
    selection = sw.select(table(frame, families), emission=families, max_states=3, threads=1, **keywords)
    model = selection.model
    assert model.n_states > 1
    rows = model.one_step(frame)
    assert rows["log_density"].sum() == pytest.approx(model.log_likelihood(frame))
    future = frame[COVARIATES][:2] if model.schema.roles.covariates else None
    ahead = model.forecast(frame[:120], 2, covariates=future)
    assert (
        ahead.notna().all(axis=None) and (ahead["rain_lower"] >= 0).all() and (ahead["angle_mean"].abs() <= np.pi).all()
    )
    assert selection.summary()["se"].notna().mean() > 0.5
