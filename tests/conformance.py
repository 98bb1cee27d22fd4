"""What every family of one column must do. `check_family` takes its parameters by state, and SciPy's version."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from reference import assert_lanes_match_log_space, assert_never_falls, posteriors_of
from scipy import integrate, stats
from scipy.special import logsumexp

import statewise as sw
from statewise.data.domains import Domain
from statewise.emissions.protocols import as_block, padded

START, TRANSITIONS = np.array([0.3, 0.7]), np.array([[0.9, 0.1], [0.2, 0.8]])
OUTSIDE = {"real": np.inf, "positive": -1.0, "unit": 1.5, "circular": 400.0, "count": 2.5}


def check_family(family, parameters, scipy_version):
    """``scipy_version`` takes one state's parameters and gives a frozen distribution."""
    model = sw.Model(START, TRANSITIONS, family(**parameters))
    peers = [scipy_version(*values) for values in zip(*parameters.values(), strict=True)]
    case = _Case(family, parameters, model, [_Peer(peer, Domain(family.support)) for peer in peers])
    case.agrees_with_enumerated_paths()
    case.has_the_derivatives_of_its_density()
    case.samples_from_its_distribution()
    case.forecasts_its_distribution()
    case.recovers_its_parameters_and_is_saved_whole()
    case.names_a_cell_outside_its_support()
    if ends := Domain(family.support).open_ends:
        case.takes_masses_at(ends)


class _Peer:
    """SciPy's distribution, with angles counted from -pi by integration."""

    def __init__(self, frozen, domain):
        self.frozen, self.domain = frozen, domain

    def log_density(self, x):
        return self.frozen.logpmf(x) if self.domain.discrete else self.frozen.logpdf(x)

    def cdf(self, x):
        if not self.domain.circular:
            return self.frozen.cdf(x)
        grid = np.linspace(-np.pi, np.pi, 20001)
        return np.interp(x, grid, integrate.cumulative_trapezoid(self.frozen.pdf(grid), grid, initial=0))

    def mean(self):
        grid = np.linspace(-np.pi, np.pi, 2000, endpoint=False)
        circular = self.domain.circular
        return 2 * np.pi * (np.exp(1j * grid) * self.frozen.pdf(grid)).mean() if circular else self.frozen.mean()


class _Case:
    def __init__(self, family, parameters, model, peers):
        self.family, self.parameters, self.model, self.peers = family, parameters, model, peers
        self.domain, sample = Domain(family.support), model.sample(3000, seed=1)
        self.states, self.x = sample["state"].to_numpy(), sample["x"].to_numpy(float)
        self.gappy = np.where(np.arange(len(self.x)) % 11 == 2, np.nan, self.x)

    def _log_densities(self, x):
        return np.nan_to_num(np.array([peer.log_density(x) for peer in self.peers]))

    def agrees_with_enumerated_paths(self):
        x = self.gappy[:8]
        paths, densities = np.array(list(product((0, 1), repeat=len(x)))), self._log_densities(x)
        scores = np.log(START[paths[:, 0]]) + np.log(TRANSITIONS[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
        scores += densities[paths, np.arange(len(x))].sum(axis=1)
        assert self.model.log_likelihood(x) == pytest.approx(logsumexp(scores), abs=1e-9)
        np.testing.assert_allclose(self.model.smooth(x), posteriors_of(paths, scores, 2), atol=1e-9)
        assert self.model.decode(x).tolist() == paths[scores.argmax()].tolist()
        assert_lanes_match_log_space(self.model, self.gappy)

    def has_the_derivatives_of_its_density(self):
        """The gradient is that of finite differences, and the information is the variance of the score."""
        emission, weights = self.model.emission, padded(np.eye(2)[self.states].T)
        block, values = as_block(emission.features(self.model.applied_to(self.gappy).inputs)), emission.free()[0]
        found = emission.log_densities(block)[:, : len(self.x)]
        np.testing.assert_allclose(found, self._log_densities(self.gappy), atol=1e-9)

        def moved(step):
            return (emission.with_free(values + step).log_densities(block) * weights).sum(axis=0)

        scores = np.array([moved(step) - moved(-step) for step in 1e-5 * np.eye(len(values))]) / 2e-5
        statistics = emission.statistics(block, weights)
        np.testing.assert_allclose(emission.gradient(statistics, None), scores.sum(axis=1), atol=1e-3)
        for own, information in zip(np.split(scores, 2), emission.unpacked(statistics)[2], strict=True):
            units = np.sqrt(np.outer(information.diagonal(), information.diagonal()))
            np.testing.assert_allclose(own @ own.T / units, information / units, atol=0.3)

    def samples_from_its_distribution(self):
        self._assert_inside(self.x)
        for state, peer in enumerate(self.peers):
            own = self.x[self.states == state]
            high, low = peer.cdf(own), peer.cdf(own - self.domain.discrete)
            assert stats.kstest(np.random.default_rng(0).uniform(low, high), "uniform").pvalue > 1e-3
            found = self.model.emission.cdf(state, self.model.applied_to(own).inputs)[:, 0]
            np.testing.assert_allclose(found, high, atol=1e-6)
        _assert_standard_normal(self.model.one_step(self.gappy)["x_residual"].dropna())

    def forecasts_its_distribution(self):
        row = self.model.forecast(self.x[:20], 1, level=0.9).iloc[0]
        weights, ends = row[["p_state_0", "p_state_1"]].to_numpy(float), row[["x_lower", "x_upper"]].to_numpy(float)
        mean = weights @ [peer.mean() for peer in self.peers]
        assert row["x_mean"] == pytest.approx(np.angle(mean) if self.domain.circular else mean, abs=1e-8)
        self._assert_inside(ends)

        def cdf(x):
            return weights @ [peer.cdf(x) for peer in self.peers]

        if self.domain.discrete:
            assert (cdf(ends - 1) < [0.05, 0.95]).all() and (cdf(ends) >= [0.05, 0.95]).all()
        else:
            origin = cdf(np.angle(-mean)) if self.domain.circular else 0
            np.testing.assert_allclose((cdf(ends) - origin) % 1, [0.05, 0.95], atol=1e-6)

    def recovers_its_parameters_and_is_saved_whole(self):
        result = sw.fit(self.gappy, 2, emission=self.family, threads=1)
        assert_never_falls(result.history)
        assert result.converged and result.log_likelihood > self.model.log_likelihood(self.gappy)
        summary = result.summary(level=0.9999).set_index("parameter")
        for name, truth in self.parameters.items():
            own = summary.loc[f"x {name}"]
            assert ((own["lower"] < truth) & (truth < own["upper"])).all(), own
        for model in self.model, result.model:
            assert _reloaded(model).log_likelihood(self.gappy) == model.log_likelihood(self.gappy)

    def names_a_cell_outside_its_support(self):
        x = np.append(self.x[:30], OUTSIDE[self.domain.support])
        message = r"Column 'x', row 30: " + (".*full turn" if self.domain.circular else "")
        for use in self.model.decode, lambda rows: sw.fit(rows, 2, emission=self.family):
            with pytest.raises(sw.InputError, match=message):
                use(x)

    def takes_masses_at(self, ends):
        masses = dict(zip(("zero_mass", "one_mass"), ([0.2, 0.05], [0.1, 0.3])[: len(ends)], strict=False))
        model = sw.Model([1, 0], TRANSITIONS, self.family(**self.parameters, **masses))
        shares = [own[0] for own in masses.values()]
        inside = np.log1p(-sum(shares)) + self.peers[0].log_density(self.x[0])
        np.testing.assert_allclose(model.log_likelihoods([[v] for v in (*ends, self.x[0])]), [*np.log(shares), inside])
        x = model.sample(3000, seed=2)["x"].to_numpy()
        _assert_standard_normal(model.one_step(x)["x_residual"])
        assert model.forecast(x, 1).loc[0, "x_lower"] == 0
        fitted = _reloaded(sw.fit(x, 2, emission=self.family, threads=1).model).aligned(model)
        for end, truth in zip(ends, masses.values(), strict=True):
            np.testing.assert_allclose(fitted.emission.describe()[f"P(x = {end:g})"], truth, atol=0.05)
        with pytest.raises(sw.InputError, match="row 1: 0 has no probability"):
            self.model.decode([self.x[0], 0])

    def _assert_inside(self, x):
        low, high = (-np.pi, np.pi) if self.domain.circular else self.domain.range
        assert ((low <= x) & (x <= high) & ~np.isin(x, self.domain.open_ends)).all()
        assert not (self.domain.discrete and (x % 1).any())


def _assert_standard_normal(residuals):
    assert stats.kstest(residuals, "norm").pvalue > 1e-3
    assert abs(residuals.autocorr()) < 0.07


def _reloaded(model):
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.json"))
        return sw.load(Path(folder, "model.json"))
