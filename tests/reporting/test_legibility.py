"""Pages on a phone, in both themes, and with very many rows or sequences."""

import re

import numpy as np
import pandas as pd
import pytest
from browser import DESKTOP, PHONE, assert_sound
from matplotlib.colors import to_rgb
from pages import report, visible_text

import statewise as sw
from statewise.reporting.charts.aligned import Aligned
from statewise.reporting.charts.chart import colours_of_states
from statewise.reporting.page import page
from statewise.reporting.selection_report import selection_section
from statewise.tasks.selecting import Outcome

LEAST_CONTRAST = 3  # that WCAG asks of graphics


def saved(folder, html):
    (folder / "report.html").write_text(html, encoding="utf-8")
    return folder / "report.html"


def contrast(*colours):
    """WCAG's ratio between two colours, each with red, green and blue from 0 to 1."""
    parts = np.array(colours)
    light = np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]
    return (light.max() + 0.05) / (light.min() + 0.05)


def parsed(colour):
    return [int(part) / 255 for part in re.findall(r"\d+", colour)]


@pytest.mark.slow
def test_twelve_states_stand_out_in_both_themes_and_every_curve_is_named(browser, tmp_path):
    levels = np.random.default_rng(0).normal(10 * (np.arange(720) // 30 % 12))
    path = saved(tmp_path, report(pd.DataFrame({"level": levels}), min_states=12, max_states=12))
    for theme in ("light", "dark"):
        browser.show(path, PHONE, theme)
        paper = parsed(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
        bands = "document.querySelector('.stage .panel').querySelectorAll('path')"
        fills = set(browser.evaluate(f"[...{bands}].map(path => getComputedStyle(path).fill)"))
        assert len(fills) == 12
        assert min(contrast(paper, parsed(fill)) for fill in fills) >= LEAST_CONTRAST
        assert min(contrast(paper, to_rgb(colour)) for colour in colours_of_states(256)) >= LEAST_CONTRAST
    assert " ".join(f"state {n}" for n in range(12)) + " all states" in visible_text(path.read_text(encoding="utf-8"))


@pytest.mark.slow
def test_no_minus_sign_is_lost_on_a_phone(browser, tmp_path):
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(-2 - 4 * (np.arange(400) // 100 % 2), 0.3) for name in ("north", "east", "up")}
    browser.show(saved(tmp_path, report(pd.DataFrame(columns), max_states=2, emission="gaussian-diag")), PHONE)
    browser.evaluate("document.querySelector('.timeline td button').click()")
    labels = browser.evaluate(
        "[...document.querySelectorAll('.live .y')].map(y => [y.textContent, y.getBoundingClientRect().left])"
    )
    assert len(labels) == 6
    assert all(re.fullmatch(r"-\d\.\d+", text) and left >= 0 for text, left in labels), labels
    assert not browser.faults()

    # Scroll the table of states until the row labels lie over a minus sign, and back.
    opacities = browser.evaluate("""(async () => {
      const cell = [...document.querySelectorAll('.scroll td.n')].find(cell => cell.textContent.startsWith('-'));
      const text = document.createRange(), found = [];
      text.selectNodeContents(cell);
      const gap = text.getBoundingClientRect().left - cell.parentNode.cells[0].getBoundingClientRect().right;
      for (const left of [gap + 5, 0]) {
        const scroller = cell.closest('.scroll');
        scroller.scrollLeft = left;
        await new Promise(done => scroller.addEventListener('scroll', done, {once: true}));
        found.push(getComputedStyle(cell).opacity);
      }
      return found;
    })()""")
    assert opacities == ["0", "1"]


@pytest.mark.slow
def test_the_timeline_of_a_million_rows_is_small_and_leads_to_a_change(browser, tmp_path):
    values = np.random.default_rng(0).normal(12 * (np.arange(1_000_000) >= 654_321)).round(2)
    near = sw.read_table(pd.DataFrame({"level": values[654_000:654_600]}))
    findings = Outcome(sw.select(near, max_states=2, threads=1), near).findings
    data = sw.read_table(pd.DataFrame({"level": values}))
    path = saved(tmp_path, page("Title", selection_section(findings, findings.model.applied_to(data), data)))
    assert path.stat().st_size < 1_000_000
    browser.show(path, PHONE)
    assert not browser.faults()
    browser.evaluate("document.querySelector('.controls input').focus()")
    browser.keys(*"654321", "Enter")
    cells = browser.evaluate("[...document.querySelector('.rows .marked').cells].map(cell => cell.textContent)")
    assert cells == ["row 654,321", "1", f"{values[654_321]:g}"]
    browser.evaluate("document.querySelector('.controls input').select()")
    browser.keys(*"100001", "Enter")
    assert "The page holds no row at “100001”" in browser.evaluate("document.querySelector('output').textContent")


@pytest.mark.slow
def test_many_short_sequences_are_rows_and_their_states_name_their_symbols(browser, tmp_path):
    rng = np.random.default_rng(0)
    is_late = np.tile(np.arange(8) >= 4, 2000)
    pages = np.where(is_late, rng.integers(16, 20, 16_000), rng.integers(0, 16, 16_000))
    table = pd.DataFrame({"user": np.arange(16_000) // 8, "page": [f"p{n:02}" for n in pages]})
    path = saved(tmp_path, report(table, read={"sequence": "user"}, min_states=2, max_states=2))
    assert_sound(browser, path)
    browser.show(path, DESKTOP)
    text = browser.evaluate("document.body.innerText")
    assert "150 of the 2,000 sequences" in text and "rows since the sequence began" in text
    assert re.search(r"(p1[6-9] \(2\d%\)(, )?){4}", text)
    browser.evaluate("document.querySelector('.timeline td button').click()")
    assert browser.evaluate("document.querySelector('.rows .marked').checkVisibility()")


@pytest.mark.parametrize(("shift", "left"), [(1, 0.5), (1000, -0.5)], ids=["overlapping", "far apart"])
def test_sequences_share_their_times_or_else_their_beginnings(shift, left):
    table = pd.DataFrame({"who": [*"aaabbb"], "day": [0, 1, 2, shift, shift + 1, shift + 2], "x": range(6)})
    aligned = Aligned(sw.read_table(table, sequence="who", time="day"))
    (boxes,) = aligned.chart("", np.arange(2), np.array([0, 0, 1, 1, 1, 1]), np.array(["red", "blue"])).marks
    drawn = list(zip(boxes.top, boxes.left, boxes.right, boxes.colours, strict=True))
    assert drawn == [(0, -0.5, 1.5, "red"), (0, 1.5, 2.5, "blue"), (-1, left, left + 3, "blue")]
