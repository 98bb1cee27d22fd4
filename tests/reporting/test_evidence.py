"""What a page shows of the choice: matched colours, scores, rules and levels. The data is generated unless public."""

import re

import numpy as np
import pandas as pd
import pytest
from pages import report, section_of, visible_text

import statewise as sw
from statewise.reporting.charts.chart import colours_of_states
from statewise.reporting.charts.timeline import Timeline
from statewise.reporting.decoded import Decoded
from statewise.reporting.overlap import Overlap
from statewise.reporting.page import page
from statewise.tasks.selecting import Outcome

COARSE = np.repeat([1, 0, 0], [30, 20, 10])
FINE = np.repeat([0, 1, 2], [30, 20, 10])


def test_a_regime_that_joins_another_takes_its_colour():
    overlap = Overlap(FINE, 3, COARSE, 2)
    assert overlap.colours(np.array(["red", "green", "blue"])).tolist() == ["green", "red"]
    assert overlap.changes("regime", "abc") == "Against the answer, it joins regime c to regime b."
    assert overlap.share_alike == 50 / 60


def test_a_regime_that_divides_from_another_gets_a_new_colour():
    overlap = Overlap(COARSE, 2, FINE, 3)
    first, second, third = colours_of_states(3)
    assert overlap.colours(colours_of_states(2)).tolist() == [second, first, third]
    assert overlap.changes("regime", "xy") == "Against the answer, it divides regime x."


@pytest.mark.parametrize(("count", "other_count"), [(1, 30), (8, 9), (12, 13), (30, 40), (40, 2)])
def test_no_two_regimes_of_a_band_share_a_colour(count, other_count):
    rng = np.random.default_rng(0)
    overlap = Overlap(rng.integers(count, size=50), count, rng.integers(other_count, size=50), other_count)
    assert len(set(overlap.colours(colours_of_states(count)))) == other_count
    assert overlap.changes("regime", [*map(str, range(count))]).startswith("Against")


def test_a_close_call_has_its_figures_and_each_rejection_follows_the_printed_rule(public_data):
    data = sw.read_table(public_data / "earthquakes.csv")
    found = sw.discover(data)
    text = visible_text(page("Title", section_of(Outcome(found, data))))
    scores = found.table.set_index("n_states")["bic"]
    assert f"it scores {scores[3]:.1f} by BIC, and the answer {scores[2]:.1f}" in text
    assert "it divides regime 1" in text and "would divide" not in text
    lead = float(re.search(r"scores (\S+) above the answer, with 2 parameters against 5", text)[1])
    assert 0 < lead < 20 and "has to lead by 20 more" in text
    gain = float(re.search(r"must gain 3 while keeping 2 regimes, and there it gains (\S+)", text)[1])
    assert gain < 3 and "also has to gain 3 before any regime is dropped" in text


def test_many_parameters_for_few_rows_get_a_word():
    frame = pd.DataFrame(np.random.default_rng(0).normal(9 * FINE[:, None], size=(60, 6)), columns=[*"abcdef"])
    assert "With 89 parameters for 60 rows" in report(frame, min_states=3, max_states=3, emission="gaussian-full")
    assert "parameters for 60 rows" not in report(frame[["a"]], max_states=2)


def lines_of(values, **keywords):
    model = sw.fit(values, 2, **keywords).model.named(["low", "high"])
    chart = Timeline(Decoded(model, model.applied_to(values))).column(0)
    return {name: line.y[~np.isnan(line.y)] for name, line in chart.legend}


def test_each_episode_is_drawn_with_its_regimes_mean():
    values = np.random.default_rng(0).normal(9 * COARSE)
    (levels,) = lines_of(values).values()
    assert levels[[0, -1]] == pytest.approx([values[:30].mean(), values[30:].mean()])


def test_the_baseline_follows_the_drift_and_carries_the_other_level():
    drift = np.sin(np.arange(600) / 100)
    lines = lines_of(np.random.default_rng(0).normal(drift + 3 * (np.arange(600) // 30 % 2), 0.2), baseline=True)
    assert lines["baseline, at the level of low"] == pytest.approx(drift, abs=0.25)
    assert lines["level of high"] == pytest.approx(drift + 3, abs=0.25)
