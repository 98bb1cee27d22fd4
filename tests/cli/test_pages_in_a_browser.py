from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import DESKTOP, PHONE, assert_printed_whole, assert_sound
from pages import plot_labels, visible_text

pytestmark = pytest.mark.slow
LONG = "a_very_long_name_" * 5


def thirty_states(rng):
    levels = 10 * rng.permutation(np.arange(300) % 30).repeat(30)
    return {LONG: rng.normal(levels)}, "select --states 30 --restarts 1"


def tracks(rng):
    moving = np.arange(600) // 25 % 2
    table = {"animal": np.repeat([f"<i>animal number {n}" for n in range(6)], 100), "heat": rng.normal(size=600)}
    table |= {"step": rng.gamma(2, 1 + 9 * moving), "angle": rng.vonmises(0, 1 + 5 * moving)}
    flags = "--sequence animal --emission step=gamma,angle=von-mises --transitions-on heat --max-states 3"
    return table, f"select {flags}"


def sensors(rng):
    levels = 5 * rng.integers(0, 8, 40).repeat(12)
    table = {"date": pd.date_range("2024-01-01", periods=480, freq="h")}
    table |= {f"sensor number {n}": rng.normal(levels * 1000, 1000) for n in range(4)}
    return table, "select --time date --emission gaussian-full --max-states 9"


def ladder(rng):
    return {
        "x": rng.normal(9 * rng.integers(0, 8, 80).repeat(10))
    }, "discover --regimes brief --max-states 3 --emission gaussian-diag"


def song(rng):
    phrases = "".join(rng.choice(["1213", "113", "12"], 400))
    return {"phrase": [*phrases]}, "select --emission observed --order variable --max-depth 5"


def visits(rng):
    ill, table = np.arange(600) % 30 // 15, {"who": np.arange(600) // 30, "dose": rng.normal(size=600)}
    table |= {"year": rng.gamma(2, 0.3, (20, 30)).cumsum(axis=1).ravel(), "marker": rng.normal(4 * ill + table["dose"])}
    return table, "select --sequence who --time year --continuous-time --means-on dose,cycle:1 --states 2"


def seventy_classes(rng):
    items = np.arange(280).repeat(10)
    table = {"item": items, "kind": [f"class {n // 4}" for n in items], "x": rng.normal(items // 4, 2)}
    return table, "evaluate --sequence item --label kind --states 1 --folds 2"


@pytest.mark.parametrize("case", [thirty_states, tracks, sensors, ladder, song, visits, seventy_classes])
def test_nothing_is_clipped_or_missing(statewise, browser, tmp_path, case):
    table, command = case(np.random.default_rng(0))
    pd.DataFrame(table).to_csv("t.csv", index=False)
    statewise(command, "t.csv --threads 1 --out run")
    page = Path("run/report.html")
    assert page.stat().st_size < 1_000_000
    assert_sound(browser, page)
    assert_printed_whole(browser, page, tmp_path)
    text = visible_text(page.read_text(encoding="utf-8"))
    assert {ladder: "Choose the rung", visits: "transitions per year", seventy_classes: "mistake"}.get(case, "") in text
    if case is seventy_classes:
        assert {f"class {n}" for n in range(70)} <= plot_labels(page.read_text(encoding="utf-8"))


def test_the_answer_is_on_the_first_screen_in_either_theme(statewise, browser, examples):
    statewise("select", examples / "machines.csv", "--sequence machine --time hour --out run")
    for width, theme, light_paper in (DESKTOP, "light", True), (PHONE, "dark", False):
        browser.show("run/report.html", width, theme)
        assert browser.evaluate("document.querySelector('.answer').getBoundingClientRect().bottom < innerHeight")
        reds = "['backgroundColor', 'color'].map(key => +getComputedStyle(document.body)[key].match(/\\d+/)[0])"
        paper, ink = browser.evaluate(reds)
        assert (paper > 200, ink < 50) == (light_paper, light_paper) and abs(paper - ink) > 180
