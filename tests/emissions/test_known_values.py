"""A family that takes a known value from each row, through the binomial in the docs."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit

import statewise as sw
from statewise.data.domains import Domain
from statewise.data.inputs import Inputs, past_of
from statewise.data.roles import Factor, Roles
from statewise.data.scales import measure
from statewise.emissions import stored
from statewise.emissions.candidates import candidates
from statewise.emissions.choices import known_values_of
from statewise.emissions.family import families
from statewise.emissions.protocols import as_block
from statewise.emissions.scoring import known_in
from statewise.emissions.templates import Recipe, template
from statewise.parameters.regularisation import Regularisation

pytestmark = pytest.mark.filterwarnings("error")
ROWS, SEQUENCES = 2000, 20
RNG = np.random.default_rng(0)
STATES, TRIALS, Z = RNG.integers(2, size=ROWS), RNG.integers(1, 40, ROWS), RNG.normal(size=ROWS)
GROUPS, P = np.arange(ROWS) * SEQUENCES // ROWS, np.array([0.2, 0.7])
ON_Z = Roles(means_on=(Factor("z"),))


@pytest.fixture(autouse=True)
def binomial():
    yield runpy.run_path(Path(__file__).parents[2] / "docs/examples/binomial.py")["Binomial"]
    del families()["my-binomial"]


def inputs_for(x, trials=TRIALS, lag=0):
    values = np.array(x, float)[:, None]
    inputs = Inputs.plain(values, past_of(values, np.array([0, ROWS]), lag))
    return inputs._replace(known_values=np.array(trials, float).view([("trials", float)]))


def drawn(shifts=0.0):
    return np.random.default_rng(1).binomial(TRIALS, expit(logit(P[STATES]) + shifts))


def fitted(inputs, **asked):
    """With the states given."""
    regularisation, weights = Regularisation(measure(inputs.values), 0.0), np.eye(2)[STATES].T
    start = template(Recipe(("x",), ("my-binomial",), (Domain("count"),), **asked), inputs, regularisation.scales)
    assert np.isfinite(start.signatures(inputs, regularisation.scales, 0)).all()
    emission = start.seeded(inputs, weights, regularisation, RNG).fitted_to(inputs, weights, regularisation, 40)
    reloaded = stored.from_plain(emission.to_plain())
    np.testing.assert_array_equal(log_densities(reloaded, inputs), log_densities(emission, inputs))
    np.testing.assert_array_equal(reloaded.locations(), emission.locations())
    return emission


def log_densities(emission, inputs):
    return emission.log_densities(as_block(emission.features(inputs)))[:, :ROWS]


def test_it_agrees_with_scipy(binomial):
    emission, x = stored.by_hand(binomial(P))[0], drawn()
    inputs, peer = inputs_for(x), stats.binom(TRIALS, P[:, None])
    np.testing.assert_allclose(log_densities(emission, inputs), peer.logpmf(x), atol=1e-9)
    np.testing.assert_allclose([emission.cdf(state, inputs)[:, 0] for state in (0, 1)], peer.cdf(x), atol=1e-9)
    np.testing.assert_allclose(emission.mean(STATES, inputs)[:, 0], TRIALS * P[STATES])
    sample, peer = emission.sample(STATES, inputs, np.random.default_rng(2))[:, 0], stats.binom(TRIALS, P[STATES])
    assert stats.kstest(np.random.default_rng(3).uniform(peer.cdf(sample - 1), peer.cdf(sample)), "uniform")[1] > 1e-3


def test_the_fit_is_the_share_of_successes():
    x = drawn()
    shares = np.bincount(STATES, x) / np.bincount(STATES, TRIALS)
    np.testing.assert_allclose(fitted(inputs_for(x)).describe()["x p"], shares, rtol=1e-6)
    np.testing.assert_allclose(fitted(inputs_for(x), shared=("p",)).describe()["x p"], x.sum() / TRIALS.sum(), 1e-3)


def test_a_shared_slope_is_that_of_a_logistic_regression():
    x = drawn(0.5 * Z)
    found = fitted(inputs_for(x)._replace(mean_covariates=Z[:, None]), roles=ON_Z, shared=("z",)).describe()
    best = optimize.minimize(lambda b: -stats.binom.logpmf(x, TRIALS, expit(b[STATES] + b[2] * Z)).sum(), np.zeros(3)).x
    np.testing.assert_allclose(found[["x intercept", "x on z"]], best[[[0, 2], [1, 2]]], atol=1e-4)


def test_a_lag_acts_through_the_last_count():
    x, rng = np.zeros(ROWS), np.random.default_rng(1)
    for t in range(1, ROWS):
        x[t] = rng.binomial(TRIALS[t], expit(logit(P[STATES[t]]) - 0.4 * np.log1p(x[t - 1])))
    np.testing.assert_allclose(fitted(inputs_for(x, lag=1), lag=1).describe()["x on x lag 1"], -0.4, atol=0.06)


def test_sequences_may_differ():
    offsets = np.random.default_rng(4).normal(0, 0.5, SEQUENCES)
    inputs = inputs_for(drawn(offsets[GROUPS]))._replace(groups=GROUPS.astype(float))
    emission = fitted(inputs, roles=Roles(sequences=tuple(map(str, range(SEQUENCES)))), per_sequence=("mean",))
    np.testing.assert_allclose(emission.describe()["x p: sd between sequences"], offsets.std(), rtol=0.2)


def test_a_row_without_trials_adds_no_density_and_cannot_be_drawn():
    inputs = inputs_for(drawn(), np.where(np.arange(ROWS) == 5, np.nan, TRIALS))
    emission = fitted(inputs)
    assert not log_densities(emission, inputs)[:, 5].any()
    with pytest.raises(sw.InputError, match="without its 'trials'"):
        emission.sample(STATES, inputs, RNG)


def test_what_has_no_meaning_is_refused(binomial):
    inputs = inputs_for(drawn())
    with pytest.raises(sw.InputError, match="needs each row's 'depth'"):
        known_in(SimpleNamespace(name="deep", known=("depth",)), inputs.known_values)
    with pytest.raises(sw.InputError, match="takes no outliers"):
        fitted(inputs, outliers=True)
    for known, message in ("trials", "tuple of names"), (("p",), "both as a parameter"):
        with pytest.raises(sw.InputError, match=message):
            type("Faulty", (binomial,), {"name": "faulty", "known": known})


def test_the_registry_tells_what_it_needs_and_does_not_offer_it(binomial):
    assert known_values_of("my-binomial") == known_values_of(binomial) == ("trials",)
    assert known_values_of("gamma") == known_values_of("auto") == known_values_of(sw.Mixture()) == ()
    assert "my-binomial" not in candidates("auto", drawn().astype(float), False, 1.0, False)
