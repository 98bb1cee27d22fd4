import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pages import report, section_of, visible_text

import statewise as sw
from statewise.reporting.calendar import Calendar
from statewise.reporting.decoded import Decoded
from statewise.reporting.page import page
from statewise.tasks.selecting import Outcome

TRUTH = sw.Model([0.5, 0.5], [[0.9, 0.1], [0.25, 0.75]], sw.Gaussian([[0], [6]], variances=[[1], [1]]))
STEPS = np.random.default_rng(0).normal(np.repeat([0, 9, 0], [20, 12, 28]))


def test_episodes_have_dates_and_lengths_in_the_table_and_on_hover():
    frame = pd.DataFrame({"date": pd.date_range("1990-01-01", periods=60, freq="QS"), "rate": STEPS})
    html = report(frame, read={"time": "date"}, max_states=3)
    assert "1 1995-01-01 1997-10-01 3 years" in visible_text(html)
    assert "<title>state 1: 1995-01-01 to 1997-10-01 (3 years)</title>" in html
    assert "The last change was to state 0 (1998-01-01)" in visible_text(html)


def test_sequences_are_named_and_episodes_end_with_them():
    frame = pd.DataFrame({"who": np.repeat(["ann", "<bo>"], [26, 34]), "x": STEPS})
    html = report(frame, read={"sequence": "who"}, max_states=2)
    assert "<bo>" not in html and ">&lt;bo&gt;</text>" in html
    assert "1 ann row 20 row 25 6 rows" in visible_text(html) and "1 <bo> row 0 row 5 6 rows" in visible_text(html)


@pytest.mark.parametrize(
    ("name", "times", "length", "stay"),
    [
        ("date", pd.date_range("2000-01-31", periods=40, freq="ME"), "10 months", "2.5 months"),
        ("date", pd.date_range("2000-01-01", periods=40, freq="YS"), "10 years", "2.5 years"),
        ("date", pd.date_range("2000-01-01", periods=40, freq="2W"), "20 weeks", "5 weeks"),
        ("date", pd.date_range("2000-01-01", periods=40, freq="30min", tz="Europe/Paris"), "5 hours", "75 minutes"),
        ("date", pd.bdate_range("2024-01-01", periods=40), "12 days", "2.5 rows"),
        ("year", np.arange(1900, 1940), "10 years", "2.5 years"),
        ("t", np.arange(40) / 2, "10 rows", "2.5 rows"),
    ],
)
def test_lengths_are_in_the_unit_of_the_data(name, times, length, stay):
    calendar = Calendar(sw.read_table(pd.DataFrame({name: times, "x": STEPS[:40]}), time=name))
    assert calendar.lengths(np.array([0]), np.array([9])) == [length]
    short, long = calendar.durations(np.array([2.5, 40]))
    assert short == stay and long.split()[1] == stay.split()[1]


def test_the_check_of_fit_tells_a_right_model_from_a_wrong_one():
    frame = TRUTH.sample(2000, seed=0)[["x"]]
    assert "finds no sizeable flaw" in visible_text(report(frame, max_states=3))
    assert "autocorrelation remains" in visible_text(report(frame, max_states=1))
    assert "could miss a flaw" in visible_text(report(frame[:100], max_states=3))


def test_signs_of_surplus_states_rule_out_a_clean_bill():
    data = sw.read_table(TRUTH.sample(2000, seed=0)[["x"]])
    selection = sw.select(data, max_states=3)
    selection.signs.append("Two states look alike.")
    text = visible_text(page("Title", section_of(Outcome(selection, data))))
    assert "Two states look alike." in text and "no sizeable flaw" not in text


def test_means_far_from_zero_can_be_told_apart_and_have_intervals():
    text = visible_text(report(TRUTH.sample(2000, seed=0)[["x"]] + 1e9 + 1, max_states=2))
    cells = re.findall(r"1,000,000,(\S+) 1,000,000,(\S+) to 1,000,000,(\S+)", text)
    means, lowers, uppers = np.array(cells, float).T
    assert means == pytest.approx([1, 7], abs=0.2)
    assert (lowers < means).all() and (means < uppers).all()


def test_a_model_with_a_lag_is_named_so_and_its_states_have_averages():
    values = TRUTH.sample(600, seed=0)
    text = visible_text(report(values[["x"]] + 50, min_states=2, max_states=2, lag=1))
    assert ", lag 1) has" in text and "state x level average x x intercept" in text
    assert all(f" {50 + mean:.1f} " in text for mean in values.groupby("state")["x"].mean())


def test_a_rare_step_is_not_rounded_to_nothing():
    values = np.random.default_rng(0).normal(np.repeat([0, 9] * 4, 4000))
    text = visible_text(report(pd.DataFrame({"x": values}), min_states=2, max_states=2))
    assert re.search(r"from to 0 to 1 0 0\.9997\d* .* 0\.0002", text)


def test_the_tree_has_the_numbers_of_the_states_and_counts_its_contexts():
    song = "1213" * 60 + "33" + "1213" * 5
    text = visible_text(report(pd.DataFrame({"phrase": [*song]}), emission="observed", order=2))
    assert "symbol state in states.csv" in text and "1 0 49.6%" in text
    after_1_2 = len(re.findall("(?=21.)", song))
    assert f"2 {after_1_2} 0.00 0.00 1.00" in text


def test_a_close_call_shows_the_runner_up_and_who_disagrees(public_data):
    frame = pd.read_csv(public_data / "earthquakes.csv")
    html = report(frame, emission="poisson", max_states=5)
    text = visible_text(html)
    assert "<details open><summary>The runner-up" in html and "The runner-up : 3 states, poisson" in text
    assert all(rate in text for rate in ("13.1", "19.7", "29.7"))  # Zucchini and MacDonald's three rates
    assert re.search("BIC[^.]* picks? 2 states.*AIC picks? 3 states", text)
    assert "1905 1918 14 years" in text and "3 poisson 11" in text


@pytest.mark.parametrize(
    ("frame", "keywords"),
    [
        ({"x": [1.0, 2.5, 2.0]}, {}),
        ({"x": STEPS * 1e-9, "y": STEPS * 1e15}, {"max_states": 2}),
        ({"x": np.where(np.arange(60) % 3, STEPS, np.nan), "y": np.append(STEPS[:-1], 1e9)}, {"max_states": 3}),
        ({"x": STEPS}, {"min_states": 3, "max_states": 3, "topology": "left-right"}),
        ({"x": STEPS}, {"max_states": 2, "order": sw.Variable(max_depth=2, emissions="context")}),
        ({"x": STEPS}, {"max_states": 2, "stays": "free", "outliers": True, "lag": 1}),
        ({"x": STEPS}, {"max_states": 3, "criterion": "heldout"}),
        ({"x": np.clip(STEPS / 9, 0, 1)}, {"max_states": 2, "emission": "beta"}),
        ({"x": STEPS, "day": [*"abc"] * 20}, {"min_states": 2, "max_states": 2, "transitions_on": ["day"]}),
        ({"x": [*"ab"] * 30}, {"emission": "observed", "order": "variable"}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_every_kind_of_model_has_a_page_without_holes(frame, keywords):
    html = report(pd.DataFrame(frame), **keywords)
    assert "Timeline" in html and not re.search(
        r"\b(nan|inf|None)\b", re.sub(r'(base64,|data-packed=")[^"]*', "", html)
    )


@pytest.mark.slow
def test_a_million_rows_make_a_small_page_in_little_memory():
    data = sw.read_table(TRUTH.sample(1_000_000, seed=0)[["x"]])
    outcome = Outcome(sw.fit(data, 2, restarts=1, threads=1), data)
    tracemalloc.start()
    section = section_of(outcome)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(section) < 600_000 and peak < 300 * data.n_rows
    assert "finds no sizeable flaw." in visible_text(page("Title", section)).replace(" .", ".")


def test_a_left_right_chain_with_a_covariate_gets_a_page():
    rng = np.random.default_rng(0)
    frames = [pd.DataFrame({"x": rng.normal(4 * (np.arange(40) > n)), "z": rng.normal(size=40)}) for n in range(10, 30)]
    frame = pd.concat(frames).assign(id=np.arange(20).repeat(40))
    assert "on z" in visible_text(report(frame, read={"sequence": "id"}, topology="left-right", transitions_on=["z"]))


def test_a_mean_stay_has_its_interval_and_the_observed_stays_beside_it():
    values = np.random.default_rng(0).normal(9 * (np.arange(40) % 2).repeat([10, 30, 20, 30] * 10))
    text = visible_text(report(pd.DataFrame({"x": values}), min_states=2, max_states=2))
    mean, lower, upper = map(float, re.search(r"(\S+) rows (\S+) to (\S+) 15.3 rows whole: 10 to 20", text).groups())
    assert mean == pytest.approx(15, abs=0.1) and (lower, upper) == pytest.approx(15 * np.exp([-0.41, 0.43]), rel=0.03)


def test_slopes_on_a_log_scale_say_so_and_the_advice_leaves_out_what_the_model_has():
    rng = np.random.default_rng(0)
    values = np.exp(np.sin(np.arange(3000) / 3) + rng.standard_t(1.5, 3000).clip(-30, 30) / 30)
    text = visible_text(report(pd.DataFrame({"x": values}), max_states=1, emission="gamma", lag=1, outliers=True))
    assert "that sum is the natural logarithm" in text and "an earlier value enters as its logarithm" in text
    assert "a lag longer than 1" in text and "another family" in text and "--outliers" not in text


def test_states_that_differ_in_spread_are_called_calm_and_volatile():
    values = np.random.default_rng(0).normal(0, np.repeat([1, 8] * 4, 100))
    assert re.search("calm at .* volatile at", visible_text(report(pd.DataFrame({"x": values}), max_states=2)))


def test_the_main_change_shows_among_many_brief_episodes():
    rng = np.random.default_rng(0)
    values = rng.normal(9 * (rng.integers(2, size=2000) + 2 * (np.arange(2000) >= 1234)).repeat(2))
    text = visible_text(report(pd.DataFrame({"x": values}), min_states=4, max_states=4))
    assert re.search(r"mostly after row 2,468 [01] \d+% of rows [23] \d+% of rows segments.csv", text)


def test_a_band_is_as_wide_as_the_interval_of_its_slope():
    rng = np.random.default_rng(0)
    z = rng.normal(size=600)
    data = sw.read_table(pd.DataFrame({"x": rng.normal(9 * (np.arange(600) // 20 % 2) + z), "z": z}))
    outcome = Outcome(sw.fit(data, 2, means_on=["z"]), data)
    drawn = Decoded(outcome.model, outcome.applied, outcome.findings.draws).plausible[1:]
    slopes = [emission.describe(["x"])["x on z"] for _, emission in drawn]
    errors = outcome.parameters.query("parameter == 'x on z'")["se"]
    np.testing.assert_allclose(np.std(slopes, axis=0), errors, rtol=0.15)
    assert "The bands are 95% intervals" in visible_text(page("Title", section_of(outcome)))


def test_each_gain_names_its_parent_and_a_rival_says_why_it_lost(public_data):
    data = sw.read_table(public_data / "earthquakes.csv")
    found = sw.discover(data)
    steps = found.steps
    np.testing.assert_allclose(
        steps["gain"][1:], steps["score"][1:] - steps["score"][steps["parent"][1:] - 1].to_numpy()
    )
    text = visible_text(page("Title", section_of(Outcome(found, data))))
    assert "The rival : 1 regime, poisson over a baseline" in text
    assert "true regimes are easily mistaken for a drift, so a drift must lead by 20" in text
    assert "must gain 3 while keeping 2 regimes" in text  # the autoregression's row in the table
