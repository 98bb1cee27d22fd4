"""The bands of the answer and its alternatives, and the commands that a page offers. The data is generated."""

import html
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import PHONE, assert_sound

import statewise as sw

LEVELS = np.tile([0, 1, 2, 0, 2, 1], 2).repeat(25)
TABLE = Path("-it's $HOME; <b> & `more`.csv")
SEQUENCE = "who's $who"
OUT = Path("my run!")


def commands_of(page):
    found = re.findall(r'<pre class="command">(.*?)</pre>', page.read_text(encoding="utf-8"), re.DOTALL)
    return [html.unescape(re.sub("</?span>", "", command)) for command in found]


def as_a_shell_reads(command):
    """The words after the program's name."""
    script = f'statewise() {{ printf "%s\\0" "$@"; }}; {command}'
    words = subprocess.run(["sh", "-c", script], capture_output=True, check=True, text=True).stdout.split("\0")[:-1]
    return [Word(word) for word in words]


class Word:
    """Text that the fixture passes on as it is."""

    def __init__(self, text):
        self.text = text

    def __str__(self):
        return self.text


@pytest.fixture
def table(statewise):
    frame = pd.DataFrame({SEQUENCE: np.repeat(["a", "b"], 150), "x": np.random.default_rng(0).normal(5 * LEVELS)})
    frame.to_csv(TABLE, index=False)
    return frame


def run_on_table(statewise, command, flags):
    statewise(command, Word(f"./{TABLE}"), "--sequence", Word(SEQUENCE), flags, "--out", OUT)
    return OUT / "report.html"


def test_each_printed_command_runs_and_gives_what_the_page_says(statewise, table):
    page = run_on_table(statewise, "discover", "--max-states 4 --no-continuous-time --missing -999")
    *taking, with_count, with_labels = map(as_a_shell_reads, commands_of(page))
    assert len(taking) >= len(pd.read_csv(OUT / "alternatives.csv")) >= 1
    for words in taking:
        statewise(*words)
        offered = sw.load(str(words[-3]))
        states = pd.read_csv(f"{words[-1]}/states.csv")["state"]
        assert sw.load(f"{words[-1]}/model.json").n_states == offered.n_states
        assert np.mean(states == np.hstack(offered.decode(sw.read_table(table, sequence=SEQUENCE)))) > 0.9

    statewise(*with_count)
    assert sw.load(f"{with_count[-1]}/model.json").n_states == int(str(with_count[-3]))

    names = pd.Series(np.array(["low", "middle", "high"])[LEVELS])
    table.assign(known=names.where(table.index % 25 == 12)).to_csv(TABLE, index=False)
    statewise(*with_labels)
    assert (pd.read_csv(f"{with_labels[-1]}/states.csv")["state"] == names).mean() > 0.95
    assert ">middle</text>" in Path(f"{with_labels[-1]}/report.html").read_text(encoding="utf-8")


def test_select_offers_its_runner_up(statewise, table):
    (command,) = commands_of(run_on_table(statewise, "select", "--max-states 4"))
    statewise(*as_a_shell_reads(command))
    assert sw.load(f"{OUT}-runner-up/model.json").n_states == sw.load(OUT / "runner-up.json").n_states != 3


@pytest.mark.slow
def test_the_bands_line_up_under_the_answer_and_share_its_colours(statewise, table, browser):
    page = run_on_table(statewise, "discover", "--max-states 4")
    assert_sound(browser, page)
    browser.show(page, PHONE, "dark")
    assert browser.evaluate("document.querySelector('h2').id") == "alternatives"
    data, answer, *others = browser.evaluate(
        """[...document.querySelectorAll('.answers .panel')].map(panel => ({
          edges: [panel.getBoundingClientRect().left, panel.getBoundingClientRect().right],
          colours: [...panel.querySelectorAll('.area')].map(path => path.getAttribute('fill')),
        }))"""
    )
    assert len(others) == browser.evaluate("document.querySelectorAll('.answers li').length") >= 1
    assert all(band["edges"] == data["edges"] for band in [answer, *others])
    for band in others:
        assert len(set(band["colours"]) & set(answer["colours"])) == min(len(band["colours"]), 3)

    browser.mouse(browser.place_of(".command"))
    assert browser.evaluate("getSelection().toString()").strip() == commands_of(page)[0]
