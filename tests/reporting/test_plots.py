from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

import statewise as sw
from statewise.reporting.charts.chart import ALARM, Line
from statewise.reporting.charts.contexts import successors
from statewise.reporting.charts.densities import density_chart
from statewise.reporting.charts.stays import surviving
from statewise.reporting.decoded import Decoded
from statewise.reporting.fit_check import Check, autocorrelations

TRUTH = sw.Model([0.5, 0.5], [[0.9, 0.1], [0.25, 0.75]], sw.Gaussian([[0], [6]], variances=[[1], [1]]))


def axis():
    return Figure().subplots()


@pytest.fixture(scope="module")
def driven():
    rng = np.random.default_rng(0)
    frame = TRUTH.sample(400, seed=0)[["x"]].assign(**{"$z$": rng.normal(50, 9, 400)})
    return sw.fit(frame, 2, transitions_on=["$z$"]), frame


def test_plots_draw_on_the_given_axis(driven):
    data = TRUTH.sample(200, seed=0)[["x"]]
    found = sw.discover(data, max_states=3, threads=1)
    found = replace(found, ladder=pd.DataFrame({"n_states": [1, 2], "share_of_gain": [0, 1], "chosen": [False, True]}))
    calls = {
        "confusion": (["a", "b"], ["a", "c"]),
        **dict.fromkeys(["criterion", "steps", "ladder"], (found,)),
        **dict.fromkeys(
            ["states", "timeline", "densities", "stays", "residuals", "qq", "autocorrelation"], (TRUTH, data)
        ),
        **dict.fromkeys(["effects", "shares"], (driven[0].model, driven[1])),
        **dict.fromkeys(["transitions", "context_tree", "context_graph"], (TRUTH,)),
    }
    assert set(calls) == set(sw.plot.__all__)
    for name, arguments in calls.items():
        ax = axis()
        assert getattr(sw.plot, name)(*arguments, ax=ax) is ax
        assert ax.has_data()


def test_a_plot_of_what_is_not_there_says_so():
    data = TRUTH.sample(50, seed=0)[["x"]]
    selection = sw.select(data, max_states=2)
    for words, call in {
        "transitions_on": lambda: sw.plot.effects(TRUTH, data),
        "no state 2": lambda: sw.plot.stays(TRUTH, data, state=2),
        "no ladder": lambda: sw.plot.ladder(selection),
        "no steps": lambda: sw.plot.steps(selection),
        r"Pass its \.model": lambda: sw.plot.shares(selection, data),
    }.items():
        with pytest.raises(sw.InputError, match=words):
            call()


def test_points_keep_their_own_state_when_rows_were_sorted():
    frame = pd.DataFrame({"t": [2, 0, 3, 1], "x": [0.0, 6.0, 0.1, 6.1]})
    points = sw.plot.states(TRUTH, sw.read_table(frame, time="t"), ax=axis()).collections[0]
    assert points.get_offsets().tolist() == [[0, 6], [1, 6.1], [2, 0], [3, 0.1]]
    first, second, third, fourth = map(tuple, points.get_facecolors())
    assert first == second != third == fourth


def test_effects_follow_the_logit_of_the_summary(driven):
    result, frame = driven
    values = result.summary().set_index(["parameter", "state"])["estimate"]
    z, leaving = sw.plot.effects(result.model, frame, ax=axis()).lines[0].get_data()
    logits = values["transition to 1 intercept", 0] + values["transition to 1 on $z$", 0] * z
    np.testing.assert_allclose(leaving, 1 / (1 + np.exp(-logits)))
    returning = sw.plot.effects(result.model, frame, ax=axis()).lines[1].get_ydata()
    share = sw.plot.shares(result.model, frame, ax=axis()).lines[0].get_ydata()
    np.testing.assert_allclose(share, returning / (leaving + returning), rtol=1e-6)


def test_a_density_is_the_states_own_times_its_share():
    data = TRUTH.sample(3000, seed=0)[["x"]]
    bars, *curves = density_chart(Decoded(TRUTH, TRUTH.applied_to(data)), 0).marks
    assert len(curves) == 3 and all(isinstance(curve, Line) for curve in curves)
    expected = TRUTH.smooth(data)[:, 1].mean() * stats.norm(6).pdf(curves[1].x) * (bars.right[0] - bars.left[0])
    np.testing.assert_allclose(curves[1].y, expected, atol=1e-4)


def test_expected_stays_are_geometric_and_observed_ones_allow_for_censoring():
    lengths, expected = sw.plot.stays(TRUTH, TRUTH.sample(300)[["x"]], state=1, ax=axis()).lines[0].get_data()
    np.testing.assert_allclose(expected, 0.75 ** (lengths - 1))
    lengths, ended = np.array([1, 2, 2, 3, 4, 4, 6]), np.array([1, 1, 0, 1, 0, 1, 1], bool)
    # A stay that was cut off in its last row is not known to have outlasted that row.
    reference = stats.ecdf(stats.CensoredData(lengths[ended], right=lengths[~ended] - 1)).sf
    np.testing.assert_allclose(surviving(lengths, ended, 6), reference.evaluate(np.arange(6)))


def check(residuals):
    return Check("x", residuals, np.array([0, len(residuals)]))


@pytest.mark.parametrize("rows", [30, 107, 5000])
def test_a_right_model_seldom_has_a_finding(rows):
    rng = np.random.default_rng(rows)
    assert np.mean([bool(check(rng.normal(size=rows)).findings) for _ in range(100)]) <= 0.05


def test_a_finding_is_a_red_mark_outside_the_drawn_band():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=2000)
    cases = {
        (): noise,
        ("autocorrelation remains",): (noise[1:] + 0.3 * noise[:-1]) / 1.04,
        ("extreme values are too common",): np.where(np.arange(2000) % 250, noise, 7.0),
        ("the distribution has another shape",): 0.6 * noise,
    }
    for findings, residuals in cases.items():
        found = check(residuals)
        assert tuple(found.findings) == findings
        (band, bars), (strip, _, points) = found.autocorrelation_chart().marks, found.qq_chart().marks
        assert ((np.abs(bars.top) > band.y.max()).any()) == ("autocorrelation remains" in findings)
        lower, upper = strip.y[: len(points.y)], strip.y[: len(points.y) - 1 : -1]
        assert ((points.colours == ALARM) == ((points.y < lower) | (points.y > upper))).all()
        assert (ALARM in [*points.colours, *bars.colours]) == bool(findings)


def test_autocorrelation_never_pairs_rows_of_two_sequences():
    assert autocorrelations(np.array([1.0, 1, -1, -1] * 5), np.arange(0, 21, 2)).values.tolist() == [1]


def test_a_context_with_too_little_history_has_several_successors():
    contexts = dict.fromkeys([(0,), (1, 1), (1, 0, 0), (1, 0, 1)])
    assert successors((0,), 1, contexts) == [(1, 0, 0), (1, 0, 1)]
    assert successors((1, 0, 0), 1, contexts) == [(1, 1)]
