import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import two_regimes
from scipy.signal import lfilter

import statewise as sw
from statewise.discovery import problem, search
from statewise_studies.memory.models import generated
from statewise_studies.misfit.kinds import KINDS, path, sticky

EXAMPLES = Path(__file__).parents[2] / "data/examples"
ROWS = 3000
CAUSES = {
    "plain": "gamma",
    "outliers": "outliers",
    "two_chains": "transitions per sequence",
    "own_means": "mean per sequence",
    "long_stays": "free stays",
    "heavy_tails": "student-t",
    "inertia": "lag 1",
    "counts": "negative-binomial",
    "one": "log-normal",
    "many_levels": "gaussian",
    "far_means": "mean per sequence",
    "own_spreads": "spread per sequence",
    "short_panels": "lag 1",
    "many_subjects": "mean per sequence",
    "surplus_zeros": "zero-inflated-poisson",
    "codes": "categorical",
}


def drawn(kind, rows=ROWS):
    return KINDS[kind].draw(rows, np.random.default_rng(1))


def kept(found):
    return found.steps[found.steps["kept"]]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_each_misfit_gets_its_regimes_and_its_cause(kind):
    found = sw.discover(drawn(kind, 5000))
    assert found.model.n_states == KINDS[kind].regimes
    assert CAUSES.get(kind, "gamma") in kept(found)["explanation"].iloc[-1]


def other_kinds():
    rng = np.random.default_rng(2)
    two, three = (path(sticky(k, 0.94), ROWS, rng) for k in (2, 3))
    mixed = {
        "size": rng.lognormal(three, 0.5),
        "visits": rng.negative_binomial(3, 3 / (3 + np.array([9, 1, 4])[three])),
        "answer": np.where(rng.random(ROWS) < np.array([0.2, 0.5, 0.9])[three], "yes", "no"),
    }
    return {
        "mixture": (2, rng.normal(3 * two + 6 * rng.integers(2, size=ROWS), 0.7)),
        "gamma": (2, rng.gamma(0.8, 1 + 7 * two) * (rng.random(ROWS) > 0.7 - 0.55 * two)),  # with zeros
        "beta": (3, rng.beta(1 + 4 * three, np.array([8, 5, 1])[three])),
        "von-mises": (2, rng.vonmises(np.pi * two, 1 + 5 * two)),
        "correlated": (2, rng.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], ROWS) + np.outer(two, [1, -1])),
        "categorical (answer)": (3, pd.DataFrame(mixed)),
        "lag 2": (1, lfilter([1], [1, -1.2, 0.4], rng.normal(size=ROWS))),
        "memory": (2, generated("binary", 0.4, ROWS, 0)[1]),
        "gaussian": (12, rng.normal(4 * path(sticky(12, 0.9), ROWS, rng))),
    }


@pytest.mark.parametrize(("cause", "case"), other_kinds().items(), ids=other_kinds())
def test_kinds_that_are_not_in_the_suite(cause, case, tmp_path):
    regimes, data = case
    found = sw.discover(data)
    assert (found.model.n_states, cause in kept(found)["explanation"].iloc[-1]) == (regimes, True)
    found.model.save(tmp_path / "model.json")
    assert sw.load(tmp_path / "model.json").log_likelihood(data) == pytest.approx(found.log_likelihood)


def test_the_sentence_follows_from_the_steps():
    found = sw.discover(sw.read_table(EXAMPLES / "steps.csv"))
    first, shaped, last = kept(found)["n_states"]
    assert (first - shaped, shaped - last) == (1, 1)
    assert found.explanation[0] == (
        "With plain bell curves (Gaussians), the data would need 5 regimes. "
        "It needs one fewer with a gamma distribution for 'length', "
        "and one fewer with an allowance for about 19 outliers."
    )
    assert (kept(found)["gain"].iloc[1:] > 0).all()
    assert pickle.loads(pickle.dumps(found)).verdict == found.verdict == "clear"


def test_the_answer_is_the_same_at_any_thread_count_and_in_any_units():
    (rows,) = drawn("plain")
    rows[np.random.default_rng(0).random(ROWS) < 0.1] = 0
    alone, together, scaled = sw.discover(rows, threads=1), sw.discover(rows, threads=3), sw.discover(rows * 1e4)
    pd.testing.assert_frame_equal(alone.steps, together.steps, check_exact=True)
    # Masses, densities and lags are on one footing, so that a change of units moves all scores alike.
    assert scaled.steps["explanation"].tolist() == alone.steps["explanation"].tolist()
    np.testing.assert_allclose(scaled.steps["gain"], alone.steps["gain"], atol=3)


@pytest.mark.parametrize(
    ("fixed", "absent"),
    [
        ({"outliers": False}, "outliers"),
        ({"lag": 0}, "lag"),
        ({"emission": "gaussian"}, "gamma"),
        ({"stays": "geometric"}, "stays"),
    ],
)
def test_what_the_user_fixes_is_not_searched(fixed, absent):
    assert not sw.discover(drawn("outliers"), **fixed).steps["explanation"].str.contains(absent).any()


@pytest.mark.parametrize(
    "fixed",
    [
        {"criterion": "heldout", "max_states": 3},
        {"criterion": "icl"},
        {"strategy": "pruning", "max_states": 4},
        {"order": 2},
        {"start": "stationary"},
        {"shared": ["sd"]},
        {"lag": 1},
        {"outliers": True},
        {"min_states": 2, "max_states": 2},
        {"emission": {"x": "student-t"}},
    ],
    ids=str,
)
def test_any_keyword_of_select_holds_in_the_answer(fixed):
    rows = two_regimes()[0]
    found = sw.discover(rows, **fixed)
    same = sw.select(rows, **fixed)
    assert found.model.n_states == same.model.n_states
    assert (found.model.n_parameters, found.model.order) == (same.model.n_parameters, same.model.order)


def test_known_states_keep_their_names():
    rows, states = two_regimes()
    frame = pd.DataFrame({"x": np.exp(rows), "label": np.where(np.arange(400) % 9, None, np.array(["z", "a"])[states])})
    found = sw.discover(frame, known_states="label")
    assert found.model.state_names == ("a", "z")
    assert (found.model.decode(frame[["x"]]) == 1 - states).mean() > 0.98


def test_of_the_covariates_on_offer_only_those_that_matter_are_used():
    rng = np.random.default_rng(0)
    heat, push, noise = rng.normal(size=(3, ROWS))
    leaving = 1 / (1 + np.exp(3 - 1.5 * heat))[:, None, None]
    states = path(np.where(np.eye(2), 1 - leaving, leaving), ROWS, rng)
    frame = pd.DataFrame({"y": rng.normal(4 * states + push), "heat": heat, "push": push, "noise": noise})
    found = sw.discover(frame, covariates=["heat", "push", "noise"])
    assert (found.model.n_states, found.model.columns) == (2, ("y",))
    assert kept(found)["explanation"].iloc[-1] == "gaussian + transitions on heat + means on push"
    assert found.model.log_likelihood(frame.drop(columns="noise")) == pytest.approx(found.log_likelihood)


def test_without_a_peak_the_smallest_rung_with_most_of_the_gain_is_returned():
    wave = np.sin(np.arange(ROWS) / 40) + np.random.default_rng(0).normal(0, 0.01, ROWS)
    found = sw.discover(wave, regimes="brief", lag=0, emission="gaussian", means_on=[])
    ladder = found.ladder.set_index("n_states")
    assert found.verdict == "no peak" and "clear" not in found.clarity
    assert found.model.n_states == ladder.index[ladder["share_of_gain"] >= 0.9].min() == ladder["chosen"].idxmax()
    assert set(ladder.index) <= found.models.keys()


def test_long_data_is_searched_on_blocks_that_include_a_rare_regime(monkeypatch):
    monkeypatch.setattr(problem, "MOST_SEARCHED_ROWS", 4000)
    rng = np.random.default_rng(0)
    rows = rng.normal(4 * path(sticky(2, 0.95), 60_000, rng))
    rows[31_111:31_200] = rng.normal(-30, 1, 89)
    found = sw.discover(rows)
    assert (found.model.n_states, "in blocks" in found.notes[-1]) == (3, True)
    assert found.log_likelihood == pytest.approx(found.model.log_likelihood(rows))


def test_a_limit_on_time_or_work_stops_the_search(monkeypatch):
    data = drawn("plain")
    hurried = sw.discover(data, time_limit=0)
    monkeypatch.setattr(search, "BUDGET", 1)
    for found, cause in (hurried, "time limit"), (sw.discover(data), "budget of work"):
        assert (found.verdict, len(found.steps), cause in " ".join(found.notes)) == ("stopped", 1, True)


@pytest.mark.parametrize(
    "data",
    [[1.0], [1.0, 2.0, 4.0], np.zeros(50), list("abababab"), np.tile([0, 1], 30), [[1.5, np.nan, 2.5], [0.5]]],
    ids=str,
)
def test_little_or_odd_data_gets_a_model(data):
    assert np.isfinite(sw.discover(data).model.log_likelihood(data))


def test_a_keyword_that_select_lacks_is_refused():
    with pytest.raises(TypeError, match="states"):
        sw.discover([1.0, 2.0], states=2)


@pytest.mark.parametrize(
    ("file", "reading", "sizes"),
    [
        ("haggis.csv", {"sequence": "ID", "columns": ["step", "angle"]}, [2]),
        ("elk.csv", {"sequence": "ID", "columns": ["step", "angle"]}, [2, 3, 4]),
        ("speed.csv", {"sequence": "series", "columns": ["rt", "corr"]}, [2]),
        ("tinnitus.csv", {}, [2]),
        ("earthquakes.csv", {}, [2, 3]),
        ("fedfunds.csv", {"columns": ["fedfunds"]}, [2, 3]),
    ],
)
def test_public_data_gets_the_regimes_that_its_analysts_found(public_data, file, reading, sizes):
    assert sw.discover(sw.read_table(public_data / file, **reading)).model.n_states in sizes


@pytest.mark.slow
def test_a_machine_gets_few_regimes_that_are_not_called_clear(public_data):
    found = sw.discover(sw.read_table(public_data / "nab_machine_temperature.csv"))
    assert found.model.n_states <= 10 and found.verdict != "clear"


@pytest.mark.slow
def test_min_stay_gives_the_lambda_phage_few_segments(public_data):
    data = sw.read_table(public_data / "lambda_phage.fa")
    assert 1 < len(sw.discover(data, min_stay=1000).model.segments(data)) < 30
