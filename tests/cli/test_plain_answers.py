import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pages import visible_text

import statewise as sw
from statewise.basics.notes import Note, folded


def write_levels(levels, columns=1, stay=30):
    """Generated regimes at these levels, each visited three times."""
    rng = np.random.default_rng(0)
    path = np.concatenate([rng.permutation(levels) for _ in range(3)]).repeat(stay)
    frame = pd.DataFrame({f"sensor_{c}": rng.normal(path) for c in range(columns)})
    frame.to_csv("t.csv", index=False)
    return frame


def box_of(folder):
    text = visible_text(Path(folder, "report.html").read_text(encoding="utf-8"))
    return text[: text.index("holds each row's")]


@pytest.mark.parametrize("command", ["discover --regimes brief --emission gaussian-diag --lag 0", "select"])
def test_ten_columns_and_seven_regimes_fit_on_a_screen(statewise, command):
    write_levels(6.0 * np.arange(7), columns=10)
    said = statewise(command, "t.csv --states 7 --out run")
    told = [line for line in said.err.splitlines() if line.startswith(("columns:", "note:", "report:"))]
    assert max(map(len, said.out.splitlines())) <= 80
    assert len(said.out.splitlines()) + sum(math.ceil(len(line) / 80) for line in told) <= 25
    means = re.findall(r"^\d +14\.3% +\d +\d+ rows +(\S+)", said.out, flags=re.MULTILINE)
    assert np.array(means, float) == pytest.approx(6 * np.arange(7), abs=0.5)


def test_discover_speaks_of_regimes_and_says_what_to_do_next(statewise):
    write_levels([0.0, 8.0])
    printed = " ".join(statewise("discover t.csv --out run").out.split())
    for text in printed, box_of("run"):
        assert "--states N" in text and "--known-states COLUMN" in text and "2 regimes" in text
        without_names = re.sub(r"--\S+|states\.csv|column state", "", text)
        assert not re.search(r"\b(states?|steps?|brief)\b|=", without_names, flags=re.IGNORECASE)


def test_nothing_is_advised_that_was_given_or_would_be_refused(statewise):
    write_levels([0.0, 8.0], stay=100)
    told = statewise("discover t.csv --states 2 --regimes lasting --out run").out + box_of("run")
    assert "--known-states" in told and "--states N" not in told and "--regimes" not in told
    taken = statewise("select t.csv --initial run/model.json --out taken").out + box_of("taken")
    assert "2 regimes" in taken and "--" not in taken and "discover" not in taken


def test_one_state_that_was_asked_for_says_nothing_of_regimes(statewise):
    write_levels([0.0, 8.0])
    statewise("select t.csv --states 1 --out run")
    assert "no distinct regimes" not in box_of("run")


@pytest.mark.parametrize(("stay", "is_told"), [(100, True), (3, False)])
def test_the_last_change_is_told_unless_the_channel_flickers(statewise, stay, is_told):
    values = np.random.default_rng(0).normal(9 * (np.arange(600) // stay % 2))
    pd.DataFrame({"x": values}).to_csv("t.csv", index=False)
    statewise("select t.csv --states 2 --out run")
    assert ("The last change was" in box_of("run")) == is_told


def test_a_rival_that_scores_higher_is_told_with_the_rule_that_decided(public_data):
    found = sw.discover(sw.read_table(public_data / "earthquakes.csv"), regimes="brief")
    answer = found.steps.query("outcome == 'it is the answer'")["score"].item()
    lead = found.steps["score"].max() - answer
    assert f"scores {lead:.1f} higher than the answer" in found.clarity and "must lead by 20" in found.clarity
    for step in found.steps[found.steps["score"] > answer].itertuples():
        assert re.match(
            rf"it leads the answer by {step.score - answer:.1f}, but .* must (lead by|gain) \d", step.outcome
        )


def test_many_notes_of_one_kind_become_one():
    stuck = [Note("Column {column!r} is stuck.", column=name) for name in "abc"]
    empty = [Note("State {state} is empty.", state=state) for state in range(11)]
    assert folded([*stuck, "Alone.", *empty, "Alone."]) == [
        "Column 'a' is stuck. There are notes of this kind on 'b' and 'c' too.",
        "Alone.",
        "State 0 is empty. There are 10 more notes of this kind.",
    ]
    assert folded(stuck[:2]) == stuck[:2]


def test_the_page_keeps_each_note_that_the_terminal_folds(statewise):
    frame = write_levels([0.0, 8.0], columns=11)
    frame.iloc[::40] = -9999
    frame.to_csv("t.csv", index=False)
    said = statewise("select t.csv --states 2 --out run")
    assert said.err.count("-9999") == 1 and "7 more" in said.err
    notes = re.findall(r"<li>[^<]*-9999", Path("run/report.html").read_text(encoding="utf-8"))
    assert len(notes) == 11


@pytest.mark.parametrize(
    ("command", "marker"),
    [
        ("select", "classifier.json"),
        ("discover", "alarms.csv"),
        ("train", "model.json"),
        ("train", "confusion.csv"),
        ("evaluate", "classifier.json"),
        ("evaluate", "memberships.csv"),
    ],
)
def test_another_commands_page_is_not_overwritten(statewise, command, marker):
    write_levels([0.0, 8.0])
    Path("run").mkdir()
    Path("run", marker).touch()
    Path("run/report.html").write_text("earlier")
    assert "whose report.html would be lost" in statewise(command, "t.csv --out run", status=2).err
    assert Path("run/report.html").read_text() == "earlier"


def test_a_command_goes_on_in_its_own_folder_whatever_else_it_holds(statewise):
    write_levels([0.0, 8.0])
    statewise("select t.csv --states 1 --out run")
    Path("run/classifier.json").touch()
    statewise("discover t.csv --states 2 --regimes brief --out run")
    assert sw.load("run/model.json").n_states == 2


@pytest.mark.parametrize(
    "flags", ["--max-states 0", "--states 0", "--restarts 0", "--time-limit -1", "--max-states 2 --min-states 3"]
)
def test_a_number_out_of_range_is_refused_by_its_flag(statewise, flags):
    write_levels([0.0, 8.0])
    assert f"error: {flags.split()[0]} must be" in statewise("select t.csv", flags, "--out run", status=2).err
