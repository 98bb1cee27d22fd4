"""Continuous time, cycles, further responses, held parameters and joint forecasts, against independent likelihoods."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from pages import report, visible_text
from reference import assert_never_falls, posteriors_of, two_regimes
from scipy import optimize, stats
from scipy.linalg import expm
from scipy.special import expit, logsumexp, softmax

import statewise as sw
from statewise_studies.misfit.kinds import path, sticky

KEYS = {"sequence": "id", "time": "t"}


@cache
def visits(people=40, length=30):
    rng, n = np.random.default_rng(0), people * length
    z, spans, states = rng.normal(size=n), rng.gamma(2, 0.5, n), np.zeros(n, int)
    for t in range(n):
        chance = expm(np.array([[-0.2, 0.2], [0.3, -0.3]]) * np.exp(0.5 * z[t]) * spans[t])[states[t - 1], 1]
        states[t] = rng.random() < (chance if t % length else expit(2 * z[t]))
    times, trials = spans.reshape(people, -1).cumsum(axis=1).ravel(), rng.integers(5, 30, n)
    pair = (
        rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], n) * np.sqrt(4 / rng.chisquare(4, (n, 1)))
        + 4 * states[:, None]
    )
    odds = np.column_stack([0 * z, 4 * states - 2 + z, (1 - 2 * states) * (1 + z)])
    columns = {
        "y": rng.normal(3 * states + np.cos(times)),
        "hits": rng.binomial(trials, 0.2 + 0.5 * states),
        "a": pair[:, 0],
        "b": pair[:, 1],
    }
    frame = pd.DataFrame(columns | {"word": np.array(list("pqr"))[(odds + rng.gumbel(size=(n, 3))).argmax(axis=1)]})
    return frame.mask(rng.random(frame.shape) < 0.05).assign(
        id=np.arange(people).repeat(length), t=times, z=z, n=trials
    )


STEPS = {"continuous_time": False}
KINDS = {
    "rates": (["y"], {"continuous_time": True, "transitions_on": ["z"]}),
    "start": (["y"], {"start_on": ["z"]} | STEPS),
    "start and rates": (["y"], {"start_on": ["z"], "continuous_time": True}),
    "cycle": (["y"], {"means_on": [sw.Cycle(6.283, 1)]} | STEPS),
    "binomial": (["hits"], {"trials": "n"} | STEPS),
    "choices": (["word", "y"], {"means_on": {"word": ["z"]}} | STEPS),
    "some columns": (["a", "y"], {"means_on": {"a": ["n"], "y": ["z"]}} | STEPS),
    "joint t": (["a", "b"], {"emission": "student-t-full"} | STEPS),
}
every_kind = pytest.mark.parametrize("kind", KINDS)


@cache
def fitted(kind):
    columns, keywords = KINDS[kind]
    return sw.fit(sw.read_table(visits(), columns=columns, **KEYS), 2, restarts=1, **keywords)


def log_densities(shown, frame, columns):
    """(rows,) in one state, from its reported parameters."""
    regressors = {
        "z": frame["z"],
        "n": frame["n"],
        "cos 1/6.283": np.cos(frame["t"] * 2 * np.pi / 6.283),
        "sin 1/6.283": np.sin(frame["t"] * 2 * np.pi / 6.283),
    }

    def linear(name):
        slopes = sum(shown.get(f"{name} on {term}", 0) * values for term, values in regressors.items())
        return shown.get(f"{name} intercept", shown.get(f"{name} mean", 0)) + slopes.to_numpy()

    if "df" in shown:
        scales, rho, rows = (
            shown[["a scale", "b scale"]].to_numpy(),
            shown["a, b correlation"],
            frame[columns].to_numpy(),
        )
        shape, mean = np.outer(scales, scales) * [[1, rho], [rho, 1]], shown[["a mean", "b mean"]].to_numpy()
        return np.array(
            [
                stats.multivariate_t.logpdf(x[s], mean[s], shape[np.ix_(s, s)], shown["df"]) if s.any() else 0
                for x, s in zip(rows, ~np.isnan(rows), strict=True)
            ]
        )
    found = [
        stats.norm.logpdf(frame[name], linear(name), shown[f"{name} sd"]) for name in columns if f"{name} sd" in shown
    ]
    found += [stats.binom.logpmf(frame["hits"], frame["n"], shown["hits p"])] if "hits" in columns else []
    if "word" in columns:
        shares = softmax([linear(f"word = {word}") for word in "pqr"], axis=0)
        found.append(
            np.log([shares["pqr".index(word), t] if word in list("pqr") else 1 for t, word in enumerate(frame["word"])])
        )
    return np.nansum(found, axis=0)


@every_kind
def test_it_agrees_with_enumerated_paths(kind):
    result, frame = fitted(kind), visits()[:10]
    model, values = result.model, result.summary().set_index(["parameter", "state"])["estimate"]
    densities = np.array(
        [log_densities(own, frame, KINDS[kind][0]) for _, own in model.emission.describe(model.columns).iterrows()]
    )
    first_z, z = visits()["z"].mean(), frame["z"].to_numpy()
    start = softmax(np.log(model.start) + np.array([0, values.get(("start on z", 1), 0) * (z[0] - first_z)]))
    tables = [model.transitions] * 10
    if KINDS[kind][1]["continuous_time"]:
        slopes = np.array([values.get((f"transition to {1 - s} on z", s), 0) for s in (0, 1)])[:, None]
        spans = frame["t"].diff().fillna(0)
        tables = [
            expm(model.rates * np.exp(slopes * (own - first_z)) * span) for own, span in zip(z, spans, strict=True)
        ]
    paths = np.array(list(product((0, 1), repeat=10)))
    scores = np.log(start[paths[:, 0]]) + np.log(tables[1:])[np.arange(9), paths[:, :-1], paths[:, 1:]].sum(axis=1)
    scores += densities[paths, np.arange(10)].sum(axis=1)
    assert model.log_likelihood(frame) == pytest.approx(logsumexp(scores), abs=1e-8)
    np.testing.assert_allclose(model.smooth(frame), posteriors_of(paths, scores, 2), atol=1e-8)
    assert model.decode(frame).tolist() == paths[scores.argmax()].tolist()


@every_kind
def test_the_fit_ends_where_the_likelihood_is_flat(kind):
    result = fitted(kind)
    assert_never_falls(result.history)
    data = sw.read_table(visits(), columns=KINDS[kind][0], **KEYS)
    climbed = sw.fit(data, initial=result.model, fixed=["start"])
    assert result.converged and -1e-6 < climbed.log_likelihood - result.log_likelihood < 0.02


@every_kind
def test_it_is_causal_saved_and_forecast(kind, tmp_path):
    fitted(kind).model.save(tmp_path / "model.json")
    model, frame = sw.load(tmp_path / "model.json"), visits()[:12]
    assert repr(model) == repr(fitted(kind).model)
    online = model.online()
    np.testing.assert_allclose(
        [online.update(row) for row in frame.to_dict("records")], model.filter(frame), atol=1e-10
    )
    future = frame[-1:].assign(t=frame["t"].iloc[-1] + model.schema.roles.step)
    ahead = model.forecast(frame, 1, covariates=future if model.schema.roles.covariates else None).iloc[0, 2:]
    if KINDS[kind][1]["continuous_time"]:
        assert ahead.pop("elapsed") == pytest.approx(model.schema.roles.step)
    np.testing.assert_allclose(
        ahead.astype(float), model.one_step(pd.concat([frame, future])).iloc[-1][ahead.index].astype(float), atol=1e-8
    )
    np.testing.assert_allclose(model.reordered(np.array([1, 0])).smooth(frame), model.smooth(frame)[:, ::-1], atol=1e-9)


@every_kind
def test_it_has_a_page(kind):
    columns, keywords = KINDS[kind]
    assert "Check of fit" in visible_text(
        report(visits(), read=KEYS | {"columns": columns}, min_states=2, max_states=2, **keywords)
    )


def test_an_exact_entry_has_the_density_of_its_last_jump():
    rates = np.array([[-0.5, 0.4, 0.1], [0.0, -0.7, 0.7], [0, 0, 0]])
    model = sw.Model([1, 0, 0], sw.Rates(rates), sw.Categorical(np.eye(3)))
    data = sw.read_table(
        pd.DataFrame({"t": [0, 1.5, 0, 2.0, 2.7], "id": list("aabbb"), "s": [0, 2, 0, 1, 2]}), columns=["s"], **KEYS
    )
    expected = (
        (expm(1.5 * rates)[0, :2] @ rates[:2, 2]) * expm(2 * rates)[0, 1] * (expm(0.7 * rates)[1, :2] @ rates[:2, 2])
    )
    result = sw.fit(data, initial=model, exact_entry=[2], max_iterations=0)
    assert result.log_likelihood == pytest.approx(np.log(expected))
    np.testing.assert_allclose(result.model.transitions_after(400), expm(400 * rates), atol=1e-12)


@pytest.mark.parametrize(
    "search", [sw.select, lambda data: sw.fit(data, 2), lambda data: sw.discover(data, covariates=["arm"])]
)
def test_a_visit_schedule_is_no_effect(search):
    rng, arms = np.random.default_rng(0), np.arange(400) % 2
    states = [path(expm(np.array([[-0.1, 0.1], [0.1, -0.1]]) * (1 + arm)), 10, rng) for arm in arms]
    frame = pd.DataFrame(
        {"id": np.arange(400).repeat(10), "t": np.outer(1 + arms, range(10)).ravel(), "arm": arms.repeat(10)}
    )
    model = search(sw.read_table(frame.assign(y=rng.normal(3 * np.concatenate(states))), columns=["y"], **KEYS)).model
    assert not model.spec.transitions_on and -model.rates.diagonal() == pytest.approx([0.1, 0.1], rel=0.2)


@pytest.mark.parametrize(
    ("times", "uneven"),
    [
        (pd.date_range("2020", periods=200, freq="MS"), False),
        (pd.bdate_range("2020", periods=200), False),
        (np.arange(200) + np.random.default_rng(0).uniform(-0.1, 0.1, 200), False),
        (np.append(np.arange(100), np.arange(5000, 5100)), True),
    ],
    ids=["months", "trading days", "jitter", "outage"],
)
def test_which_times_are_uneven(times, uneven):
    model = sw.fit(sw.read_table(pd.DataFrame({"t": times, "x": two_regimes()[0][:200]}), time="t"), 2).model
    assert bool(model.spec.continuous_time) == uneven


def test_discover_names_a_season_and_keeps_it_apart_from_a_change_of_level():
    rng, quarters = np.random.default_rng(0), np.arange(152)
    greenness = rng.normal(np.array([0.2, 0.5, 0.7, 0.4])[quarters % 4] - 0.15 * (quarters > 90), 0.02)
    frame = pd.DataFrame({"date": pd.date_range("1985", periods=152, freq="QS"), "greenness": greenness})
    dated, counted = sw.discover(frame), sw.discover(greenness).model
    assert (dated.model.n_states, counted.n_states) == (2, 2) and "a yearly cycle" in dated.explanation[0]
    assert dated.model.forecast(frame, 4)["greenness_mean"].tolist() == pytest.approx(
        [0.05, 0.35, 0.55, 0.25], abs=0.03
    )
    assert counted.decode(greenness[77:]).tolist() == counted.decode(greenness)[77:].tolist()  # from another phase


def test_discover_finds_choices_successes_and_joint_tails():
    rng = np.random.default_rng(0)
    states, stimulus, trials = path(sticky(2, 0.98), 2500, rng), rng.normal(size=2500), rng.integers(3, 40, 2500)
    choices = pd.DataFrame({"stimulus": stimulus, "choice": rng.random(2500) < expit(4 * states * stimulus)})
    spec = sw.discover(choices, covariates=["stimulus"]).model.spec
    assert (spec.means_on, spec.transitions_on) == (("stimulus",), ())
    hits = pd.DataFrame({"hits": rng.binomial(trials, 0.2 + 0.3 * states), "n": trials})
    assert sw.discover(hits, trials="n").model.n_states == 2
    returns = stats.multivariate_t([0] * 3, 0.6 + 0.4 * np.eye(3), 4).rvs(2500, random_state=rng) * (
        1 + 1.5 * states[:, None]
    )
    model = sw.discover(returns).model
    assert (model.n_states, model.emission.name) == (2, "student-t-full")


def test_discover_says_when_a_covariate_could_not_be_tried():
    frame = pd.DataFrame(
        {"x": two_regimes()[0], "z": np.where(np.arange(400) == 9, np.nan, np.random.default_rng(0).random(400))}
    )
    found = sw.discover(frame, covariates=["z"])
    assert found.verdict == "close" and "'z' could not be tried" in found.notes[-1]


def test_held_parameters_stay_and_the_others_reach_their_maximum():
    rows, initial = two_regimes()[0], sw.Model([0.5, 0.5], sticky(2, 0.8), sw.Gaussian([0.5, 3], [2, 2]))
    result = sw.fit(rows, initial=initial, fixed=["mean", "transitions", "start"])
    best = optimize.minimize(
        lambda v: -sw.Model([0.5, 0.5], sticky(2, 0.8), sw.Gaussian([0.5, 3], np.exp(v))).log_likelihood(rows), [0, 0]
    )
    np.testing.assert_allclose(result.model.emission.variances[:, 0], np.exp(best.x), rtol=1e-4)
    assert result.model.emission.means[:, 0].tolist() == [0.5, 3] and result.model.n_parameters == 2
    assert result.summary().dropna()["parameter"].tolist() == ["x sd"] * 2
    with pytest.raises(sw.InputError, match="'width', which the model lacks"):
        sw.fit(rows, initial=initial, fixed=["width"])


def test_a_joint_forecast_has_the_covariance_of_its_mixture():
    means, covariances = np.array([[0, 0], [3, -1.0]]), np.array([[[1, 0.8], [0.8, 1]], [[4, -1], [-1, 2]]])
    model, rows = sw.Model([0.5, 0.5], sticky(2, 0.8), sw.Gaussian(means, covariances=covariances)), np.zeros((5, 2))
    ahead, paths = model.forecast(rows, 3, covariance=True).iloc[-1], model.paths(rows, 3, 20_000).query("step == 3")
    shares = ahead[["p_state_0", "p_state_1"]].to_numpy(float)
    expected = np.tensordot(shares, covariances, 1) + np.cov(means.T, aweights=shares, bias=True)
    np.testing.assert_allclose(ahead.filter(like="cov(").astype(float), expected[np.triu_indices(2)], atol=0.12)
    np.testing.assert_allclose(paths[["x0", "x1"]].cov(), expected, atol=0.12)


def test_an_exact_entry_is_absorbing_so_the_likelihood_is_bounded_and_select_leaves_room_for_it():
    frame = visits().assign(y=lambda rows: rows["y"] + 20 * (rows.index % 30 == 29))
    model = sw.select(sw.read_table(frame, columns=["y"], **KEYS), exact_entry=np.int64(2), max_states=3).model
    assert not model.rates[model.chain.exact].any() and abs(model.rates).max() < 20


@pytest.mark.parametrize(("freq", "period", "rows"), [("MS", "1Y", 12), ("B", "1W", 5)])
def test_a_forecast_keeps_to_the_calendar(freq, period, rows):
    wave = 3 * np.sin(2 * np.pi * np.arange(840) / rows)
    past = {
        "day": pd.date_range("1970-01-05", periods=600, freq=freq),
        "y": np.random.default_rng(0).normal(wave[:600], 0.1),
    }
    data = sw.read_table(pd.DataFrame(past), time="day")
    ahead = sw.fit(data, 1, means_on=[sw.Cycle(period)]).model.forecast(data, 240)
    np.testing.assert_allclose(ahead["y_mean"], wave[600:], atol=0.15)


def test_no_later_row_sets_the_phase_of_a_prediction():
    wave = np.random.default_rng(0).normal(np.sin(np.arange(600) * np.pi / 6), 0.1)
    model = sw.fit(wave, 1, means_on=[sw.Cycle(12)]).model
    pd.testing.assert_frame_equal(model.one_step(wave[3:])[:3], model.one_step(wave[3:6]))


def test_a_stream_in_continuous_time_cannot_go_back():
    live = fitted("rates").model.online()
    live.update({"t": 10.0, "y": 0, "z": 0})
    with pytest.raises(sw.InputError, match="lies before"):
        live.update({"t": 3.0, "y": 0, "z": 0})


def test_a_fit_with_held_parameters_keeps_to_the_floor_of_the_spread():
    rows = np.append(np.zeros(100), np.random.default_rng(0).normal(3, 1, 100))
    start = sw.Model([0.5, 0.5], sticky(2, 0.9), sw.Gaussian([0, 3], [1, 1]))
    held, free = (sw.fit(rows, initial=start, fixed=fixed).model.emission for fixed in (["transitions"], []))
    np.testing.assert_allclose(held.variances, free.variances, rtol=0.02)


def test_a_joint_student_t_keeps_the_floor_of_a_gaussian_however_far_its_rows_are():
    rows = np.random.default_rng(0).normal(size=(200, 2)) @ [[1, 0, 1], [0, 1, 1]]
    floor = np.linalg.eigvalsh(sw.fit(rows, 1, emission="gaussian-full").model.emission.covariances).min()
    narrow = sw.fit(rows / 1000, 1, emission="student-t-full").model
    emission = sw.fit(rows, initial=narrow, max_iterations=1).model.emission
    assert np.linalg.eigvalsh(emission.gaussian.covariances).min() > 0.99 * floor


@pytest.mark.parametrize("distance", [1.0, 1e5, 1e9, 1e11])
def test_a_joint_student_t_is_exact_far_from_its_mean(distance):
    rows = np.random.default_rng(0).normal(size=(200, 2))
    model = sw.fit(rows, 1, emission="student-t-full").model
    emission, far = model.emission, rows * distance
    truth = stats.multivariate_t(emission.locations()[0], emission.gaussian.covariances[0], emission.df[0])
    assert model.log_likelihood(far) == pytest.approx(truth.logpdf(far).sum(), rel=1e-7)
