"""The figures on a model's page, each against an independent calculation. All data is generated, except cav."""

import re

import numpy as np
import pandas as pd
import pytest
from pages import section_of, visible_text
from scipy.linalg import expm

import statewise as sw
from statewise.basics.durations import spoken, unit_named_by
from statewise.reporting.calendar import Calendar
from statewise.reporting.charts.aligned import Aligned
from statewise.reporting.decoded import Decoded
from statewise.reporting.levels import Settling
from statewise.reporting.outlook import Outlook
from statewise.reporting.page import page
from statewise.reporting.parameter_cells import ParameterCells
from statewise.reporting.stay_table import stay_columns
from statewise.tasks.selecting import Outcome


def text_of(outcome):
    return visible_text(page("Title", section_of(outcome)))


def decoded_of(outcome):
    return Decoded(outcome.model, outcome.applied, outcome.findings.draws)


def test_a_clinician_finds_the_chance_of_death_from_each_stage(public_data):
    frame = pd.read_csv(public_data / "cav.csv")
    frame["stage"] = frame["state"].map({1: "well", 2: "mild", 3: "severe", 4: "dead"})
    data = sw.read_table(frame[["PTNUM", "years", "stage"]], sequence="PTNUM", time="years")
    outcome = Outcome(sw.select(data, emission="observed", exact_entry=["dead"]), data)
    outlook = Outlook(decoded_of(outcome))
    assert outlook.unit == "year" and outlook.times.tolist() == [1, 2, 5, 10]
    chances = outlook.chances(outlook.times)
    np.testing.assert_allclose(chances[0], [expm(outcome.model.rates * time) for time in outlook.times], atol=1e-9)
    deaths = outcome.result.summary(after=5).query("parameter == 'transition to dead after 5' and state != 'dead'")
    np.testing.assert_allclose(chances[1:, 2, 1:, 0].T, deaths[["lower", "upper"]], atol=0.01)

    text = text_of(outcome)
    assert "from after 1 year after 2 years after 5 years after 10 years" in text
    assert re.search(r"well 4\.3% \S+ to \S+ 9\.0% \S+ to \S+ 25% 22 to 28 51%", text)
    assert "logarithm" not in text and "long-run" not in text + repr(outcome.model)
    episodes = np.array(re.findall(r"\d{6} (\d+\.\d\d) (\d+\.\d\d) (\S+) years", text), float)
    np.testing.assert_allclose(episodes[:, 1] - episodes[:, 0], episodes[:, 2], atol=0.06)
    well = outcome.segments.query("state == 3")
    assert episodes[:, 2].max() == pytest.approx((well["end"] - well["start"]).max(), abs=0.06)


@pytest.mark.parametrize("stays", ["geometric", "free"])
def test_a_chain_that_ends_in_one_state_has_the_chances_of_its_own_samples(stays):
    rng = np.random.default_rng(0)
    stages = (np.arange(30) >= rng.poisson(8, (60, 1))).ravel()
    frame = pd.DataFrame({"id": np.arange(60).repeat(30), "week": np.tile(np.arange(30), 60)})
    data = sw.read_table(frame.assign(x=rng.normal(6 * stages)), sequence="id", time="week")
    outcome = Outcome(sw.fit(data, 2, topology="left-right", stays=stays), data)
    outlook = Outlook(decoded_of(outcome))
    assert outlook.unit == "week" and outlook.times.tolist() == [1, 2, 5, 10, 20]
    paths = np.array([outcome.model.sample(21, seed)["state"] for seed in range(400)])
    sampled = paths[paths[:, 0] == 0][:, [1, 2, 5, 10, 20]].mean(axis=0)
    np.testing.assert_allclose(outlook.chances(outlook.times)[0, :, 0, 1], sampled, atol=0.08)
    assert "The chance of having reached state 1" in text_of(outcome)


@pytest.mark.parametrize("rows_once_dead", [1, 30])
def test_evenly_spaced_visits_give_the_chance_of_death_at_whole_visits(rows_once_dead):
    alive = np.random.default_rng(0).geometric(0.2, 400)
    frame = pd.concat(
        pd.DataFrame({"id": patient, "stage": ["well"] * visits + ["dead"] * rows_once_dead})
        for patient, visits in enumerate(alive)
    )
    data = sw.read_table(frame.assign(day=3 * frame.index), sequence="id", time="day")
    outcome = Outcome(sw.select(data, emission="observed"), data)
    outlook = Outlook(decoded_of(outcome))
    assert outlook.unit == "day" and not (outlook.times % 3).any()
    dead, well = map(outcome.model.state_names.index, ["dead", "well"])
    in_the_data = [np.mean(3 * alive <= days) for days in outlook.times]
    np.testing.assert_allclose(outlook.chances(outlook.times)[0, :, well, dead], in_the_data, atol=0.07)
    text = text_of(outcome)
    assert "The chance of having reached dead" in text and "years" not in text


def test_rates_and_chances_of_dated_rows_are_in_a_unit_that_suits_them():
    rng = np.random.default_rng(0)
    seconds = rng.exponential(60, 2000).cumsum()
    states = np.searchsorted(rng.exponential(900, 400).cumsum(), seconds) % 2
    frame = pd.DataFrame({"when": pd.to_datetime(seconds, unit="s"), "x": rng.normal(8 * states)})
    data = sw.read_table(frame, time="when")
    outcome = Outcome(sw.fit(data, 2, continuous_time=True), data)
    text = text_of(outcome)
    rate = float(re.search(r"per minute spent .*? from to 0 to 1 0 (\S+)", text)[1])
    assert rate == pytest.approx(outcome.model.rates[0, 1] / 1440, rel=0.02)
    assert "after 10 minutes" in text and " days" not in text


def test_episodes_that_are_cut_off_do_not_shorten_the_observed_stay():
    model = sw.Model([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], sw.Gaussian([0, 9], [1, 1]))
    values = np.repeat([0.0, 9, 0, 9, 0, 9, 0], [2, 30, 10, 10, 14, 20, 3])
    columns = stay_columns(Decoded(model, model.applied_to(values)), ParameterCells())
    assert [(cell.text, cell.below) for cell in columns["episodes"]] == [("4", "2 cut off"), ("3", "")]
    observed = [(cell.text, cell.below) for cell in columns["mean stay in the data"]]
    assert observed == [("12 rows", "whole: 10 to 14"), ("20 rows", "whole: 10 to 30")]
    unfinished = stay_columns(Decoded(model, model.applied_to(values[:32])), ParameterCells())
    assert [cell.text for cell in unfinished["mean stay in the data"]] == ["2 rows or more", "30 rows or more"]


def test_the_levels_of_an_autoregression_solve_its_equations():
    rng = np.random.default_rng(0)
    values = np.zeros((1500, 2))
    for row in range(2, 1500):
        values[row] = [3, -1] + [[0.5, 0.2], [-0.1, 0.6]] @ values[row - 1] + 0.2 * values[row - 2] + rng.normal(size=2)
    data = sw.read_table(pd.DataFrame(values[50:], columns=["a", "b"]))
    outcome = Outcome(sw.fit(data, 1, lag=2, emission="gaussian-full"), data)
    emission = outcome.model.emission
    expected = np.linalg.solve(np.eye(2) - emission.coefficients[0].sum(axis=0), emission.intercepts[0])
    np.testing.assert_allclose(Settling(emission, outcome.applied.inputs).levels(emission)[0], expected, rtol=1e-5)
    shown = re.search(r"state a level b level .*? 0 (\S+) (\S+) to (\S+)", text_of(outcome))
    level, lower, upper = map(float, shown.groups())
    assert lower < level < upper and level == pytest.approx(expected[0], abs=0.05)


@pytest.mark.parametrize(("family", "straightened"), [("gamma", np.log), ("poisson", np.log1p)])
def test_a_level_under_a_link_is_where_the_printed_equation_comes_to_rest(family, straightened):
    rng = np.random.default_rng(0)
    values = [20.0]
    for _ in range(800):
        values.append(1.0 + rng.poisson(np.exp(0.6 + 0.8 * np.log(values[-1]))))
    model = sw.fit(values, 1, lag=1, emission=family).model
    intercept, slope = (quantity.values[0] for quantity in model.state_quantities()[:2])
    level = 1.0
    for _ in range(500):
        level = np.exp(intercept + slope * straightened(level))
    found = Settling(model.emission, model.applied_to(values).inputs).levels(model.emission)
    assert found[0, 0] == pytest.approx(level, rel=1e-4)


def test_rates_under_a_cycle_agree_with_the_transitions_that_were_seen():
    rng = np.random.default_rng(0)
    days = rng.exponential(0.01, 3000).cumsum()
    states = np.searchsorted(rng.exponential(0.5, 200).cumsum(), days) % 2
    frame = pd.DataFrame({"when": pd.to_datetime(days, unit="D"), "x": rng.normal(9 * states)})
    data = sw.read_table(frame, time="when")
    outcome = Outcome(sw.fit(data, 2, continuous_time=True, transitions_on=[sw.Cycle("1D")], restarts=1), data)
    rate = re.search(r"per day spent .*? from to 0 to 1 0 (\d\.\d{1,3}) ", text_of(outcome))[1]
    seen = np.count_nonzero(np.diff(states) == 1) / np.diff(days)[states[:-1] == 0].sum()
    assert float(rate) == pytest.approx(seen, rel=0.1)


def test_values_that_grow_have_no_level():
    data = sw.read_table(pd.DataFrame({"x": 1.02 ** np.arange(200) + np.random.default_rng(0).normal(0, 0.05, 200)}))
    assert "does not settle" in text_of(Outcome(sw.fit(data, 1, lag=1), data))


def test_transitions_under_a_cycle_are_the_mean_over_it():
    rng = np.random.default_rng(0)
    hours = np.arange(24 * 60)
    by_day = (hours % 24 >= rng.integers(6, 10, 60).repeat(24)) & (hours % 24 < rng.integers(16, 20, 60).repeat(24))
    frame = pd.DataFrame({"when": pd.to_datetime(hours, unit="h"), "x": rng.normal(9 * by_day)})
    data = sw.read_table(frame, time="when")
    outcome = Outcome(sw.fit(data, 2, transitions_on=[sw.Cycle("1D")], means_on=[sw.Cycle("1D")]), data)
    path = outcome.applied.path
    counted = pd.crosstab(path[:-1], path[1:], normalize="index").to_numpy()
    np.testing.assert_allclose(decoded_of(outcome).mean_transitions[0], counted, atol=0.005)
    remembering = sw.fit(data, 2, transitions_on=[sw.Cycle("1D")], order=2, restarts=1).model
    np.testing.assert_allclose(
        Decoded(remembering, remembering.applied_to(data)).mean_transitions[0], counted, atol=0.01
    )
    html = str(section_of(outcome))
    assert "1 hour later, as a mean over the cycle" in html and "long-run" not in html
    assert not re.search("on (cos|sin) ", html)


@pytest.mark.parametrize(
    ("count", "unit", "words"),
    [
        (0.054, "day", "78 minutes"),
        (64, "quarter", "16 years"),
        (7200, "second", "120 minutes"),
        (0.02, "second", "20 milliseconds"),
        (0.05, "year", "18.3 days"),
        (1.3, "year", "1.3 years"),
        (5000, "row", "5,000 rows"),
    ],
)
def test_a_length_is_in_the_unit_that_a_person_would_use(count, unit, words):
    assert spoken(count, unit) == words


def test_a_column_names_its_unit_only_beyond_doubt():
    names = "Seconds", "time_s", "t (ms)", "elapsed hours", "day_of_year", "half_hour", "t"
    assert list(map(unit_named_by, names)) == ["second", "second", "millisecond", "hour", *["time unit"] * 3]


@pytest.mark.parametrize(
    ("times", "last"),
    [
        (pd.to_timedelta([0, 90.123456, 200.654321], unit="s"), "00:03:21"),
        ([0, 1.0027397, 6.0273973], "6.03"),
        ([0.5, 1, 1.5], "1.5"),
        (1.7e9 + np.arange(3) / 1000, "1700000000.002"),
    ],
)
def test_a_time_has_the_digits_that_tell_rows_apart(times, last):
    calendar = Calendar(sw.read_table(pd.DataFrame({"t": times, "x": [1.5, 3.1, 2.2]}), time="t"))
    assert calendar.moments(np.array([2])) == [last]


def test_a_stripe_of_uneven_visits_shows_no_stage_before_it_was_seen():
    frame = pd.DataFrame({"id": 1, "years": [0, 0.5, 3, 6, 9], "x": [0.1, 0.7, 0.3, 0.9, 0.2]})
    aligned = Aligned(sw.read_table(frame, sequence="id", time="years"))
    boxes = aligned.chart("stage", np.array([0]), np.array([0, 1, 1, 2, 2]), np.array(["a", "b", "c"])).marks[0]
    np.testing.assert_allclose(boxes[0], [0, 0.5, 6], atol=0.15)
