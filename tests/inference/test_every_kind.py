"""What holds for every kind of model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from reference import assert_lanes_match_log_space, assert_never_falls, posteriors_of
from scipy import stats
from scipy.special import logsumexp
from structures import EVERY_KIND, enumerate_paths, extended, fitted, training_table

import statewise as sw
from statewise.emissions.combinators.per_sequence import PerSequence

pytestmark = pytest.mark.filterwarnings("error")
OWN_FILTERS = ("baseline", "baseline-counts", "lasting")


def for_every_kind(but=(), because=""):
    skip = pytest.mark.skip(reason=because)
    return pytest.mark.parametrize("kind", [pytest.param(own, marks=skip if own in but else ()) for own in EVERY_KIND])


def covariates_for(model, rows):
    names = list(model.schema.roles.covariates)
    return rows[names] if names else None


@pytest.mark.parametrize(("n_states", "rows", "name"), [(2, slice(0, 9), "s0"), (3, slice(150, 156), "new")])
@for_every_kind()
def test_it_agrees_with_enumerated_paths(kind, n_states, rows, name):
    model, frame = fitted(kind, n_states).model, extended().iloc[rows].assign(id=name)
    paths, scores = enumerate_paths(kind, model, frame)
    nats, share = (2.0, 0.1) if model.has_baseline else (1e-8, 1e-8)  # test_baseline.py bounds it closer
    if kind != "lasting":  # whose paths score weighted evidence; test_nested.py enumerates its likelihood
        assert model.log_likelihood(frame) == pytest.approx(logsumexp(scores), abs=nats)
    if name == "new" and model.spec.varying_parameters:  # whose offsets the rest would estimate
        return
    np.testing.assert_allclose(model.smooth(frame), posteriors_of(paths, scores, n_states), atol=share)
    assert model.decode(frame).tolist() == paths[scores.argmax()].tolist()


@for_every_kind(but=OWN_FILTERS, because="Its own filter takes the place of both.")
def test_lanes_agree_with_log_space(kind):
    assert_lanes_match_log_space(fitted(kind, 3).model, extended())
    assert_lanes_match_log_space(fitted(kind).model, extended().assign(id="one long sequence"))


@for_every_kind()
def test_the_fit_climbs_to_the_regimes(kind):
    result = fitted(kind)
    assert_never_falls(result.history)
    right = (result.model.decode(extended()) == extended()["spell" if kind == "lasting" else "regime"]).mean()
    assert result.converged and max(right, 1 - right) > 0.9


@for_every_kind(but=["lasting"], because="Its regimes are fitted one by one, with no gradient of the whole.")
def test_the_gradient_is_that_of_the_likelihood(kind, monkeypatch):
    """Away from the maximum, where a wrong gradient cannot hide as zero. The priors' part is taken off."""
    winner, rng = fitted(kind, 3).winner, np.random.default_rng(0)
    monkeypatch.setattr(PerSequence, "_integration_gradient", lambda self, _: 0 * self.coefficients)
    chain, emission, expectation = winner.fit.chain, winner.fit.emission, winner.trainer.expectation
    regularisation, (own, units) = winner.trainer.regularisation, emission.free()
    chain = chain.with_free(np.clip(chain.free(), -4, 4) + rng.normal(0, 0.1, len(chain.free())))
    emission = emission.with_free(own + 0.02 * units * rng.normal(size=len(own)))
    _, counts, statistics = expectation.expect(chain, emission).copy()
    gradient = np.append(
        chain.gradient(counts, 0) - chain.gradient(0 * counts, 0),
        emission.gradient(statistics, regularisation) - emission.gradient(0 * statistics, regularisation),
    )
    centre, edge = np.append(chain.free(), emission.free()[0]), len(chain.free())

    def at(values):
        return expectation.log_likelihood(chain.with_free(values[:edge]), emission.with_free(values[edge:]))

    for step in 1e-6 * np.append(np.ones(edge), units) * rng.normal(size=(4, len(centre))):
        assert gradient @ step == pytest.approx((at(centre + step) - at(centre - step)) / 2, rel=1e-4, abs=1e-10)


@for_every_kind()
def test_one_step_sums_to_the_likelihood_and_ignores_later_rows(kind):
    model, frame = fitted(kind).model, extended().iloc[:150]
    rows = model.one_step(frame)
    assert rows["log_density"].sum() == pytest.approx(model.log_likelihood(frame), abs=1e-8)
    changed = pd.concat([frame.iloc[:130], extended().iloc[300:600].assign(id="s1")])
    pd.testing.assert_frame_equal(model.one_step(changed)[:130], rows[:130], rtol=1e-8)
    np.testing.assert_allclose(model.filter(changed)[:130], model.filter(frame)[:130], atol=1e-12)


@for_every_kind()
def test_online_equals_filter_and_resumes(kind, tmp_path):
    model, frame = fitted(kind).model, extended().iloc[:12]
    live, found = model.online("s0"), []
    for t, row in enumerate(frame.to_dict("records")):
        found.append(live.update([row, pd.Series(row), frame.iloc[[t]]][t % 3]))
        if t in (0, 4):
            live.save(tmp_path / "live.json")
            live = pickle.loads(pickle.dumps(sw.load(tmp_path / "live.json")))
    np.testing.assert_allclose(found, model.filter(frame), atol=1e-10)
    assert (live.n_rows, live.log_likelihood) == (12, pytest.approx(model.log_likelihood(frame)))


@for_every_kind()
def test_a_forecast_is_the_prediction_of_the_next_row(kind):
    model, frame = fitted(kind).model, extended().iloc[120:160]
    last = frame[list(model.columns)].notna().all(axis=1).rolling(2).min().to_numpy().nonzero()[0][-2]
    frame = frame[: last + 2].copy()
    frame.loc[frame.index[-1], "t"] = frame["t"].iloc[-2] + 1  # the usual step
    ahead = model.forecast(frame[: last + 1], 3, covariates=covariates_for(model, extended()[121 + last :][:3]))
    expected = model.one_step(frame).iloc[last + 1]
    for name, value in ahead.drop(columns=["sequence", "step", "elapsed"], errors="ignore").iloc[0].items():
        if kind == "lasting" and name.endswith(("_lower", "_upper")):
            continue  # they come from one autoregression per regime, and test_lasting.py checks them against the truth
        simulated = model.emission.lag and not name.startswith("p_state")
        assert value == pytest.approx(expected[name], **({"rel": 0.1, "abs": 0.1} if simulated else {"abs": 1e-8}))


@for_every_kind()
def test_samples_have_standard_normal_residuals(kind):
    model, scenario = fitted(kind).model, extended(sequences=1, length=1500)[["temp", "dose", "shift", "tries"]]
    sample = model.sample(1500, seed=3, covariates=covariates_for(model, scenario))
    residuals = model.one_step(sample.join(scenario).assign(id="new", t=range(1500))).filter(like="_residual").dropna()
    assert len(residuals) >= 1500 - model.emission.lag
    assert min(stats.kstest(residuals[name], "norm").pvalue for name in residuals) > 1e-3


@for_every_kind()
def test_saving_and_reordering_keep_the_likelihood(kind, tmp_path):
    model, frame = fitted(kind, 3).model, extended()
    model.save(tmp_path / "model.json")
    loaded = sw.load(tmp_path / "model.json")
    assert (loaded.log_likelihood(frame), repr(loaded)) == (model.log_likelihood(frame), repr(model))
    shuffled = model.reordered(np.array([2, 0, 1]))
    np.testing.assert_allclose(shuffled.smooth(frame), model.smooth(frame)[:, [2, 0, 1]], atol=1e-9)
    np.testing.assert_allclose(shuffled.aligned(model).smooth(frame), model.smooth(frame), atol=1e-9)


@for_every_kind()
def test_intervals_hold_their_estimates(kind):
    summary = fitted(kind).summary()
    summary = summary[~summary["parameter"].isin([trait.name for trait in fitted(kind).model.traits])]
    inner = summary[~summary["boundary"] & ~summary["parameter"].str.contains("between sequences")]
    assert len(inner) > 0.7 * len(summary)
    assert ((inner["lower"] < inner["estimate"]) & (inner["estimate"] < inner["upper"]) & (inner["se"] > 0)).all()


@pytest.mark.slow
@for_every_kind(but=["lasting"], because="It has no bootstrap.")
def test_the_bootstrap_agrees_with_the_information(kind):
    ratios = fitted(kind).summary("bootstrap", replicates=30)["se"] / fitted(kind).summary()["se"]
    assert 0.7 < ratios.median() < 1.4


@pytest.mark.slow
@pytest.mark.parametrize("criterion", ["bic", "heldout"])
@for_every_kind(but=["lasting"], because="No criterion chooses its count.")
def test_select_does_as_well_as_fit(kind, criterion):
    families, keywords = EVERY_KIND[kind]
    data = training_table(kind)
    selection = sw.select(data, emission=families, max_states=3, criterion=criterion, threads=1, **keywords)
    sizes = selection.table.set_index("n_states")
    assert selection.model.n_states > 1 and np.isfinite(sizes[criterion]).all()
    assert sizes.loc[2, "log_likelihood"] > fitted(kind).log_likelihood - 1
