"""Each rule of the search, on generated data that gets another answer without it."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.stats import chi2_contingency, norm

import statewise as sw
from statewise.discovery.trial import Trial
from statewise_studies.misfit.kinds import KINDS, path, sticky

brief = partial(sw.discover, regimes="brief")
GAUSSIANS_ONLY = {"emission": "gaussian-diag", "outliers": False, "lag": 0, "stays": "geometric", "order": 1}
SEEDS = range(2)


def kept(found):
    return found.steps[found.steps["kept"]]


def answer(found):
    return found.model.n_states, kept(found)["explanation"].iloc[-1]


def tried(found, words):
    return found.steps[found.steps["explanation"].str.contains(words, regex=False)]


def mean_stays(found):
    return 1 / (1 - found.model.transitions.diagonal())


# What it takes to be adopted


@pytest.mark.parametrize(("lead", "adopted"), [(2.7, False), (3.3, True)])
def test_a_change_that_adds_parameters_must_win_by_three(lead, adopted):
    rows = 400
    draws = np.random.default_rng(0).normal(size=(rows, 2))
    push, noise = np.linalg.qr(draws - draws.mean(axis=0))[0].T  # exactly uncorrelated, and equally spread
    slope = np.sqrt(np.expm1((2 * lead + np.log(rows)) / rows))  # which gains its price by BIC, and the lead
    found = brief(pd.DataFrame({"y": slope * push + noise, "push": push}), covariates=["push"], **GAUSSIANS_ONLY)
    assert tried(found, "means on push")["gain"].iloc[0] == pytest.approx(lead, abs=0.1)
    assert answer(found) == (1, "gaussian + means on push" if adopted else "gaussian")


def test_a_change_that_saves_parameters_needs_only_to_win():
    """Large Poisson counts are all but Gaussian, so the gain is about the price of one parameter."""
    found = brief(np.random.default_rng(0).poisson(200, 150))
    assert answer(found) == (1, "poisson")
    assert 0 < kept(found)["gain"].iloc[-1] < 3


@pytest.mark.parametrize("seed", SEEDS)
def test_a_lag_that_gains_nothing_within_the_regimes_may_not_replace_them(seed):
    """Samples are drawn until one regime with a lag scores higher than the two true ones."""
    rng = np.random.default_rng(seed)
    for _ in range(100):
        found = brief(rng.normal(2 * path(sticky(2, 0.92), 120, rng)), emission="gaussian-diag", transitions_on=[])
        steps = found.steps
        lagged = steps[steps["explanation"] == "gaussian + lag 1"].iloc[0]
        if steps["n_states"][0] == 2 and lagged["n_states"] == 1 and lagged["gain"] > 0:
            break
    assert lagged["gain"] > 0
    assert answer(found) == (2, "gaussian")


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_family_that_best_absorbs_outliers_does_not_beat_the_true_one_with_outliers(seed):
    found = brief(KINDS["outliers"].draw(1500, np.random.default_rng(seed)))
    alone = found.steps.drop_duplicates("explanation").set_index("explanation")["score"]
    assert alone["log-normal"] > alone["gamma"]
    assert answer(found) == (3, "gamma + outliers")


def path_with_gain(preference, least, most, rng):
    """A path of three states, drawn again until telling the first two apart gains between so many nats."""
    stay = 0.45 + preference
    swap = 0.45 - preference
    while True:
        states = path(np.array([[stay, swap, 0.1], [swap, stay, 0.1], [0.05, 0.05, 0.9]]), 1500, rng)
        steps = pd.crosstab(states[:-1], states[1:]).to_numpy()
        tables = steps[:2], np.array([steps[:2, :2].sum(axis=0), steps[2, :2]])
        gain = sum(chi2_contingency(own, correction=False, lambda_="log-likelihood").statistic for own in tables) / 2
        if least < gain < most:
            return states


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("preference", "gains", "expected"), [(0, (0, 3), (2, "mixture of 2")), (0.08, (9, 10.5), (3, "gaussian"))]
)
def test_states_are_pieces_of_a_mixture_only_if_their_transitions_differ_by_chance(preference, gains, expected, seed):
    """The slight preference for staying is enough for AIC, and too little for BIC."""
    rng = np.random.default_rng(seed)
    states = path_with_gain(preference, *gains, rng)
    assert answer(brief(rng.normal(np.array([0, 8, 24])[states]))) == expected


def two_causes(disguise):
    """The sum of two covariates, which looks like something else until both are in the model."""
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(2, 600))
    a, b = {
        "outliers": 15 * draws * (rng.random((2, 600)) < 0.01),
        "lag": lfilter([0.3], [1, -0.9], draws),
        "per sequence": 0.3 * draws + rng.normal(size=(2, 10)).repeat(60, axis=1),
        "proxy": draws,
    }[disguise]
    frame = pd.DataFrame({"y": rng.normal(a + b, 0.3), "a": a, "b": b})
    if disguise == "per sequence":
        return [frame[first : first + 60] for first in range(0, 600, 60)], ["a", "b"]
    if disguise == "proxy":
        return frame.assign(proxy=rng.normal(a + b, 0.6)), ["a", "b", "proxy"]
    return frame, ["a", "b"]


@pytest.mark.parametrize("disguise", ["outliers", "lag", "per sequence", "proxy"])
def test_a_refinement_is_undone_once_later_ones_make_it_needless(disguise):
    data, covariates = two_causes(disguise)
    found = brief(data, covariates=covariates, emission="gaussian", max_states=1)
    assert kept(found)["explanation"].str.contains(disguise).any()
    assert answer(found) == (1, "gaussian + means on a, b")
    in_words = {"lag": "row before", "per sequence": "each sequence's own"}.get(disguise, disguise)
    assert in_words not in " ".join(found.explanation)


# Comparable scores


def test_in_small_units_a_density_at_zero_does_not_beat_a_mass():
    rows = np.random.default_rng(0).gamma(20, 0.001, 500)
    rows[::100] = 0
    assert answer(brief(rows)) == (1, "gamma")


def test_a_lag_gains_nothing_by_leaving_out_the_cells_that_have_no_past():
    """In large units every cell costs several nats, and in short sequences many have no past."""
    found = brief(list(np.random.default_rng(0).normal(0, 100, (60, 8))))
    assert answer(found) == (1, "gaussian")
    assert -5 < tried(found, "lag 1")["gain"].iloc[0] < 0


@pytest.mark.parametrize("seed", SEEDS)
def test_what_a_state_wins_by_collapsing_onto_tied_rows_does_not_count(seed):
    """Samples are drawn until some model finds the four ties."""
    rng = np.random.default_rng(seed)
    for _ in range(200):
        rows = norm.ppf((rng.permutation(100) + 0.5) / 100)
        rows[30:34] = rows[30]
        found = brief(rows)
        bic = found.steps["log_likelihood"] - found.steps["n_parameters"] * np.log(len(rows)) / 2
        if bic.max() > bic[0]:
            break
    assert bic.max() > bic[0]
    assert answer(found) == (1, "gaussian")


# The sizes that are searched


@pytest.mark.parametrize("seed", SEEDS)
def test_a_regime_that_the_descent_lost_is_found_by_splitting(seed, monkeypatch):
    """Samples are drawn until the search without splitting ends with fewer than the nine regimes."""
    rng = np.random.default_rng(seed)
    search = partial(brief, noise_lag=0, baseline=False, means_on=[], transitions_on=[], **GAUSSIANS_ONLY)
    with monkeypatch.context() as patch:
        patch.setattr(Trial, "look_around", lambda trial: None)
        samples = (rng.normal(5 * path(sticky(9, 0.8), 1000, rng)) for _ in range(200))
        rows = next(rows for rows in samples if search(rows).model.n_states < 9)
    assert search(rows).model.n_states == 9


def test_a_sharp_peak_beyond_ten_regimes_is_reached_and_believed():
    rng = np.random.default_rng(0)
    found = brief(rng.normal(8 * path(sticky(12, 0.9), 3000, rng)), **GAUSSIANS_ONLY)
    assert (found.model.n_states, found.verdict) == (12, "clear")


@pytest.mark.parametrize(("episode", "regimes"), [([8, 8], 2), ([8, -8], 3)], ids=["level", "spread"])
def test_the_sample_of_long_data_holds_an_episode_between_its_even_blocks(episode, regimes):
    """With many columns, few rows are already too many to search."""
    rows = np.random.default_rng(0).normal(size=(20_000, 25))
    rows[10_600:10_680] += np.tile(episode, 40)[:, None]
    found = brief(rows, **GAUSSIANS_ONLY)
    assert "in blocks" in found.notes[-1]
    assert found.model.n_states == regimes


# When free stays are tried


def test_short_stays_are_tried_free():
    rng = np.random.default_rng(0)
    found = brief(rng.normal(4 * (np.arange(200) % 2).repeat(rng.integers(7, 14, 200))), transitions_on=[])
    assert answer(found) == (2, "gaussian + free stays")


@pytest.mark.parametrize("levels", [np.arange(3000) // 150 % 2, np.zeros(50)], ids=["long stays", "one regime"])
def test_free_stays_are_not_tried_where_they_can_save_no_state(levels):
    assert tried(brief(np.random.default_rng(0).normal(4 * levels)), "free stays").empty


@pytest.mark.parametrize("seed", SEEDS)
def test_long_stays_are_tried_free_where_two_states_emit_alike(seed):
    """One level has both brief and very long stays. Samples are drawn until free stays win, as they do in half."""
    rng = np.random.default_rng(seed)
    levels = np.arange(400) % 2
    for _ in range(20):
        high = rng.geometric(0.2, 400)
        low = np.where(rng.random(400) < 0.1, rng.geometric(1 / 150, 400), rng.geometric(0.5, 400))
        found = brief(rng.normal(4 * levels.repeat(np.where(levels, high, low))), order=1)
        if found.steps["n_states"][0] == 3 and tried(found, "free stays")["gain"].max() > 0:
            break
    assert found.steps["n_states"][0] == 3
    assert answer(found) == (2, "gaussian + free stays")


# What the user sets


def test_a_fixed_order_is_not_searched():
    rng = np.random.default_rng(0)
    rows = rng.normal(4 * np.array([0, 0, 1, 1])[path(0.025 + 0.9 * np.roll(np.eye(4), 1, axis=1), 1000, rng)])
    fixed = {"lag": 0, "stays": "geometric"}
    assert not tried(brief(rows, **fixed), "memory").empty
    assert tried(brief(rows, order=1, **fixed), "memory").empty


@pytest.mark.parametrize(
    ("keyword", "words"),
    [("per_sequence", "per sequence"), ("means_on", "means on"), ("transitions_on", "transitions on")],
)
def test_a_keyword_that_is_set_to_nothing_is_not_searched(keyword, words):
    rng = np.random.default_rng(0)
    data = [pd.DataFrame({"y": rng.normal(4 * path(sticky(2, 0.9), 100, rng)), "z": rng.random(100)}) for _ in range(3)]
    assert not tried(brief(data, covariates=["z"], **GAUSSIANS_ONLY), words).empty
    assert tried(brief(data, covariates=["z"], **GAUSSIANS_ONLY, **{keyword: []}), words).empty


@pytest.mark.parametrize("regimes", [2, 3])
def test_min_stay_holds_where_transitions_depend_on_a_covariate(regimes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"y": rng.normal(2 * path(sticky(regimes, 0.9), 1000, rng)), "z": rng.normal(size=1000)})
    found = brief(frame, transitions_on=["z"], min_stay=15)
    assert found.model.n_states == regimes
    assert mean_stays(found).min() == pytest.approx(15)


@pytest.mark.slow
def test_min_stay_holds_where_stays_are_free():
    """The true stays are 10. The cap is exact only at the typical age."""
    rng = np.random.default_rng(0)
    found = brief(rng.normal(2 * path(sticky(2, 0.9), 1000, rng)), stays="free", min_stay=15)
    assert mean_stays(found) == pytest.approx([15, 15], rel=0.1)
