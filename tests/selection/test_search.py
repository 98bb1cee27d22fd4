"""What a search must not miss, and must not claim."""

import numpy as np
import pandas as pd
import pytest
from reference import observations, trainer_for, two_regimes

import statewise as sw
from statewise.selection import criteria, heldout
from statewise.spec import CRITERIA
from statewise_studies import recovery
from statewise_studies.benchmark.workloads import LARGE_TABLE
from statewise_studies.misfit.kinds import KINDS


@pytest.mark.parametrize("seed", range(5))
def test_a_fit_is_as_good_as_the_selection_at_its_size(seed):
    data = recovery.problem(seed + 100)[1]
    selection = sw.select(data, emission="gaussian-diag", smoothing=0)
    result = sw.fit(data, selection.model.n_states, emission="gaussian-diag", smoothing=0)
    assert result.log_likelihood > selection.log_likelihood - 0.5
    assert f"{result.agreeing_starts} of {result.starts} starts agreed" in repr(result)


@pytest.mark.slow
def test_more_rows_do_not_take_more_passes():
    data, near_truth = LARGE_TABLE.generate()  # two of its states overlap, so EM creeps
    few, many = (
        sw.select(part, min_states=3, max_states=3, emission="gaussian-diag") for part in (data[0][:5000], data[:5])
    )
    assert many.passes < few.passes
    assert many.log_likelihood > sw.fit(data[:5], initial=near_truth).log_likelihood - 0.5


@pytest.mark.parametrize("keywords", [{}, {"topology": "left-right"}, {"strategy": "climb"}, {"max_iterations": 2}])
@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_never_falls_as_the_size_grows(seed, keywords):
    table = sw.select(recovery.problem(seed)[1], emission="gaussian-diag", max_states=14, **keywords).table
    assert np.diff(table["log_likelihood"]).min() > -1e-6


@pytest.mark.parametrize(
    "emission", [sw.Gaussian([0, 0.25], [1, 1]), sw.Categorical([[0.3, 0.2, 0.2, 0.3], [0.22, 0.28, 0.28, 0.22]])]
)
def test_slow_regimes_that_differ_little_are_found(emission):
    truth = sw.Model([0.5, 0.5], [[0.9995, 0.0005], [0.0005, 0.9995]], emission)
    rows = observations(truth, 30_000, 0)
    selection = sw.select(rows, emission=emission.name, max_states=4)
    assert selection.model.n_states == 2
    assert selection.log_likelihood > truth.log_likelihood(rows) - 1


def test_a_state_that_collapses_onto_a_few_rows_loses():
    """Ten of the rows line up by design, which gives a regression through them a higher likelihood."""
    rng = np.random.default_rng(0)
    rows = rng.normal(np.repeat([0, 1.5, 0, 1.5], 30))
    rows[5::12] = 0.5 * rows[4::12] + 1
    sound = sw.fit(rows, 2, emission=sw.Autoregressive(1))
    on_the_line = sw.Autoregressive.from_parameters([0.5, 1], [0.3, 0.5], [1.5, 1e-4])
    collapsed = sw.fit(rows, initial=sw.Model([0.5, 0.5], [[0.9, 0.1]] * 2, on_the_line))
    assert collapsed.log_likelihood > sound.log_likelihood
    assert sound.model.emission.variances.min() > 0.01 > collapsed.model.emission.variances.min()


def test_a_time_limit_returns_the_best_so_far_and_says_so():
    rows = two_regimes()[0]
    selection = sw.select(rows, time_limit=0)
    assert selection.verdict == "stopped" and "clear" not in selection.clarity
    assert selection.passes < sw.select(rows).passes / 10
    for result in selection, sw.fit(rows, 3, time_limit=0), sw.select(rows, order="variable", time_limit=0):
        assert "time limit" in " ".join(result.notes)
        assert result.model.log_likelihood(rows) == pytest.approx(result.log_likelihood)
    assert sw.select(rows, time_limit=1000).notes == []


def test_progress_shows_the_best_size_so_far():
    lines = []
    sw.select(two_regimes()[0], progress=lines.append)
    assert lines[-1].endswith("the best size so far is 2")


@pytest.mark.parametrize(
    ("rows", "sign"),
    [
        (KINDS["one"].draw(2000, np.random.default_rng(0)), "two pieces of one regime"),
        (KINDS["inertia"].draw(2000, np.random.default_rng(0)), "bands of one signal"),
        (KINDS["plain"].draw(2000, np.random.default_rng(0)), "skewed"),
        (KINDS["counts"].draw(2000, np.random.default_rng(0)), "holds counts"),
        (np.random.default_rng(0).vonmises(np.repeat([np.pi, 0] * 10, 50), 2), "looks like angles"),
    ],
    ids=["a chain without memory", "bands", "skew", "counts", "angles"],
)
def test_signs_of_surplus_states_are_noted_and_no_winner_is_clear(rows, sign):
    selection = sw.select(rows)
    assert sign in " ".join(selection.signs)
    assert "discover" in " ".join(selection.notes)
    assert selection.verdict != "clear" and "clear" not in selection.clarity


@pytest.mark.parametrize("seed", range(10))
def test_gaussian_regimes_draw_no_such_note(seed):
    selection = sw.select(two_regimes(seed, columns=2)[0])
    assert (selection.signs, selection.verdict) == ([], "clear")


def test_no_winner_at_the_edge_of_the_range_is_clear():
    rows = two_regimes()[0]
    top, bottom = sw.select(rows, max_states=2), sw.select(rows, min_states=2)
    assert (top.verdict, bottom.verdict) == ("no peak", "close")
    assert "clear" not in top.clarity + bottom.clarity


def test_every_criterion_is_a_choice_of_the_settings():
    assert tuple(criteria.CRITERIA) == CRITERIA


@pytest.mark.parametrize("sequences", [1, 10])
def test_the_held_out_likelihood_of_one_state_is_that_of_plain_cross_validation(sequences):
    rows = two_regimes()[0]
    selection = sw.select(np.split(rows, sequences), criterion="heldout", max_states=3)
    folds, expected = np.arange(400) // 40 % 5, 0.0
    for fold in range(5):
        training, test = rows[folds != fold], rows[folds == fold]
        expected += sw.Model([1], [[1]], sw.Gaussian([training.mean()], [training.var()])).log_likelihood(test)
    assert selection.table["heldout"][0] == pytest.approx(expected)
    assert selection.table["heldout"][1] > expected + 100


def test_held_out_rows_touch_no_training():
    rows = two_regimes()[0]
    spoiled = np.where(np.arange(400) // 40 % 5 == 0, rows + 1e4, rows)
    first = [heldout.folds(trainer_for(data))[0].training for data in (rows, spoiled)]
    fits = [heldout.STRATEGIES["merge"](trainer, 1, 3)[2].log_likelihood for trainer in first]
    assert fits[0] == pytest.approx(fits[1], rel=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_mvad_reaches_its_optimum_from_any_seed(public_data, seed):
    data = sw.read_table(public_data / "mvad.csv", sequence="id", time="month")
    assert sw.fit(data, 5, seed=seed, smoothing=0).log_likelihood == pytest.approx(-16250.03, abs=0.02)


def test_the_slow_regimes_of_the_lambda_phage(public_data):
    data = sw.read_table(public_data / "lambda_phage.fa")
    selection = sw.select(data, criterion="icl", max_states=4)
    assert selection.table["log_likelihood"][1] == pytest.approx(-66678.45, abs=0.01)
    assert len(selection.models[2].segments(data)) == 7
    assert selection.table["icl"][1] > selection.table["icl"][0] + 400


@pytest.mark.parametrize("seed", range(5))
def test_hamilton_s_regression_does_not_collapse(public_data, seed):
    growth = pd.read_csv(public_data / "hamilton_gnp.csv")["rgnp"]
    assert sw.fit(growth, 2, emission=sw.Autoregressive(4), seed=seed).model.emission.variances.min() > 0.01
