"""The timeline in a browser, with a mouse, a keyboard and a touch screen."""

import numpy as np
import pandas as pd
import pytest
from browser import DESKTOP, PHONE
from pages import report

from statewise.reporting import zooming

pytestmark = pytest.mark.slow
NAME, CHANGE = "</script><b>heat", 24 * 60 + 7 * 60 + 30  # the second morning, at 07:30
TIMES = pd.date_range("2024-03-01", periods=3 * 24 * 60, freq="min")
HEAT = np.random.default_rng(0).normal(20 + 9 * (np.arange(len(TIMES)) >= CHANGE)).round(2)


def written(folder):
    html = report(pd.DataFrame({"when": TIMES, NAME: HEAT}), read={"time": "when"}, max_states=2)
    (folder / "report.html").write_text(html, encoding="utf-8")
    return folder / "report.html"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return written(tmp_path_factory.mktemp("page"))


def listed(browser):
    """The numbers of the rows in the list, each of which must read as it does in the table."""
    cells = browser.evaluate(
        "[...document.querySelectorAll('.rows tr')].map(r => [...r.cells].map(c => c.textContent))"
    )
    assert cells[0] == ["when", "state", NAME]
    rows = TIMES.get_indexer(pd.to_datetime([row[0] for row in cells[1:]]))
    assert [(row[1], float(row[2])) for row in cells[1:]] == [(str(int(n >= CHANGE)), HEAT[n]) for n in rows]
    return rows.tolist()


def test_a_keyboard_goes_to_an_hour_and_moves_on(browser, page):
    browser.show(page)
    browser.evaluate("document.querySelector('.controls input').focus()")
    browser.keys(*"2024-03-02 07", "Enter")
    assert listed(browser) == [*range(CHANGE - 30, CHANGE + 30)]
    browser.evaluate("document.querySelector('.stage').focus()")
    browser.keys("ArrowRight", "+")
    assert listed(browser) == [*range(CHANGE, CHANGE + 30)]
    browser.keys("Home")
    assert not browser.evaluate("document.querySelector('.zoomed')")


def test_a_mouse_zooms_where_it_points_and_drags(browser, page):
    browser.show(page, DESKTOP)
    for _ in range(3):
        browser.mouse(browser.place_of(".stage .panel", CHANGE / len(TIMES)), clicks=2)
    assert CHANGE in (rows := listed(browser)) and 60 < len(rows) < 70
    browser.mouse(browser.place_of(".stage .panel", 0.75), browser.place_of(".stage .panel", 0.25))
    assert listed(browser)[0] == pytest.approx(rows[0] + len(rows) / 2, abs=1.5)


def test_two_fingers_zoom_and_one_drags(browser, page):
    browser.show(page, PHONE)
    centre = CHANGE / len(TIMES)
    for _ in range(2):
        browser.touch(
            *([browser.place_of(".stage .panel", centre + n) for n in (0, apart)] for apart in (0.06, 0.3, 0.48))
        )
    assert CHANGE in (rows := listed(browser)) and 60 < len(rows) < 75
    browser.touch(*([browser.place_of(".stage .panel", share)] for share in (0.25, 0.5, 0.75)))
    assert listed(browser)[0] == pytest.approx(rows[0] - len(rows) / 2, abs=1.5)


def test_an_episode_leads_to_its_rows_even_where_the_page_holds_a_sample(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(zooming, "MOST_CELLS", 2000)
    monkeypatch.setattr(zooming, "SAMPLED_CELLS", 2000)
    browser.show(written(tmp_path))
    browser.mouse(browser.place_of("tr:last-child td button"))
    assert listed(browser) == [*range(CHANGE - 30, CHANGE + 31)]
    browser.keys(*"---")
    assert "only some of the rows" in browser.evaluate("document.querySelector('output').textContent")


def test_a_clicked_change_is_marked_and_in_view_and_the_wheel_still_scrolls(browser, page):
    browser.show(page, PHONE)
    browser.mouse(browser.place_of(".timeline tr:last-child td button"))
    marked = "document.querySelector('.rows .marked td')"
    assert browser.evaluate(f"{marked}.textContent") == "2024-03-02 07:30"
    box = browser.evaluate(f"{marked}.getBoundingClientRect().toJSON()")
    assert browser.evaluate(f"document.elementFromPoint({box['left'] + 5}, {box['top'] + 5}) === {marked}")
    wheel = "document.querySelector('.stage').dispatchEvent(new WheelEvent('wheel', {cancelable: true, ctrlKey: %s}))"
    assert [browser.evaluate(wheel % held) for held in ("false", "true")] == [True, False]


def test_close_up_the_bands_keep_their_names_and_the_sequences_their_borders(browser, tmp_path):
    table = pd.DataFrame({"pump": np.repeat(["a", "b"], [CHANGE, len(HEAT) - CHANGE]), "heat": HEAT})
    (tmp_path / "report.html").write_text(report(table, read={"sequence": "pump"}, max_states=2), encoding="utf-8")
    browser.show(tmp_path / "report.html")
    browser.mouse(browser.place_of(".timeline tr:last-child td:nth-child(3) button"))
    assert browser.evaluate("[...document.querySelectorAll('.live .name')].map(n => n.textContent)") == ["0", "1"]
    assert browser.evaluate("document.querySelector('.live .border').getBBox().x") == pytest.approx(0.5, abs=0.02)
    assert not browser.faults()
