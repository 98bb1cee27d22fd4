"""What is typed into the timeline's "Go to" is found, or refused. It never leads to another place."""

import json

import numpy as np
import pandas as pd
import pytest
from pages import report

pytestmark = pytest.mark.slow
LEVELS = np.random.default_rng(0).normal(9 * (np.arange(3000) // 500 % 2))
MINUTE = "2015-02-05 07:38"
REFUSED = None


def shown(browser, folder, columns, **read):
    html = report(pd.DataFrame(columns | {"level": LEVELS}), read=read, min_states=2, max_states=2)
    (folder / "report.html").write_text(html, encoding="utf-8")
    browser.show(folder / "report.html")


def go_to(browser, text):
    """The marked row's place, the status where no row is marked, or REFUSED."""
    return browser.evaluate(f"""(() => {{
      document.querySelector('[data-key=Home]').click();
      document.querySelector('.controls input').value = {json.dumps(text)};
      document.querySelector('.controls .go').click();
      const status = document.querySelector('output').textContent;
      if (status.includes('was not found') && !document.querySelector('.zoomed')) return null;
      return document.querySelector('.rows .marked td')?.textContent ?? status;
    }})()""")


def assert_finds(browser, expected):
    assert {text: go_to(browser, text) for text in expected} == expected


def assert_finds_what_it_prints(browser):
    example = browser.evaluate("document.querySelector('.controls input').placeholder")
    assert go_to(browser, example) == example
    tips = browser.evaluate(
        "[...document.querySelectorAll('.stage .panel:first-of-type title')].map(t => t.textContent)"
    )
    assert tips
    for tip in tips:
        stretch = tip.partition(": ")[2].rpartition(" (")[0]
        first = stretch.partition(" to ")[0].removeprefix("sequence ")
        assert go_to(browser, first) == first
        assert go_to(browser, stretch).startswith(first)
    ticks = "[...document.querySelectorAll('.chart:not(.live) .panel')].filter(p => p.closest('.stage')).at(-1)"
    for tick in browser.evaluate(f"[...{ticks}.querySelectorAll('text[dy]')].map(t => t.textContent)"):
        assert go_to(browser, tick) is not REFUSED, tick


def test_dates_and_times(browser, tmp_path):
    shown(browser, tmp_path, {"date": pd.date_range("2015-02-04 06:00", periods=3000, freq="min")}, time="date")
    forms = ["2015-02-05 7:38", "2015-2-5 07:38:00", "2015/02/05T07:38", "5 Feb 2015 7:38 am", "February 5, 2015, 7:38"]
    assert_finds(browser, dict.fromkeys([*forms, "05 Feb 07:38", "7:38", f" ({MINUTE}).", f"date {MINUTE}"], MINUTE))
    assert_finds(browser, {"2015-02-05 7": "2015-02-05 07:00", "5 feb 7:38 pm": "2015-02-05 19:38"})
    assert go_to(browser, "2015-02-05") == "2015-02-05 00:00 to 2015-02-05 23:59: 1,440 rows."
    assert go_to(browser, f"{MINUTE}:30").endswith(f"lies between {MINUTE} and 2015-02-05 07:39.")
    wrong = ["2015-02-05 25:00", "2015-02-05 7:61", "2015-01-36", "2015-02-05 noon", "5/2/2015", "2016", "68"]
    assert_finds(browser, dict.fromkeys([*wrong, f"{MINUTE}+01:00", "2015-02-03 7:38", "5 Fob 2015"], REFUSED))
    assert_finds_what_it_prints(browser)


def test_rows_of_named_sequences(browser, tmp_path):
    shown(browser, tmp_path, {"ID": np.repeat(["elk-36", "elk-363"], 1500)}, sequence="ID")
    forms = ["elk-363, row 68", "elk-363, step 68", "sequence elk-363, row 68", "ELK-363 68", "ID elk-363\trow 68"]
    assert_finds(browser, dict.fromkeys(forms, "elk-363, row 68"))
    assert_finds(browser, dict.fromkeys(["elk-36, row 1,200", "1200", "row 1,200"], "elk-36, row 1,200"))
    assert_finds(browser, dict.fromkeys(["elk-3", "elk-364, row 68", "elk-363, row 1500", "elk-363, day 6"], REFUSED))
    assert_finds_what_it_prints(browser)


def test_numbers_as_times_and_as_names(browser, tmp_path):
    columns = {"patient": np.repeat([1, 2], 1500), "year": np.tile(np.arange(-20, 1480) / 4, 2)}
    shown(browser, tmp_path, columns, sequence="patient", time="year")
    assert_finds(browser, {"2, 6.5": "2, 6.50", "patient 2, year 6": "2, 6.00", "2 -1.25": "2, -1.25"})
    assert go_to(browser, "2, 6.1").endswith("lies between 2, 6.00 and 2, 6.25.")
    assert_finds(browser, dict.fromkeys(["3, 6", "2, row 6", "1,200", "6,5"], REFUSED))
    assert_finds_what_it_prints(browser)
