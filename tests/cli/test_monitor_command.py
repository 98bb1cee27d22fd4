"""statewise monitor, on a generated plant with two regimes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import assert_sound
from pages import visible_text

import statewise as sw
from statewise.tasks.moved import levels_of, shares_of

HEAT = "=<b>heat</b>"


def plant(seed, rows=1200, stays=(20, 20), machines=("a", "b")):
    rng = np.random.default_rng(seed)
    running = np.resize(np.repeat([0, 1], stays), rows)
    return pd.DataFrame(
        {
            "machine": np.repeat(machines, rows // len(machines)),
            "hour": np.resize(np.arange(rows // len(machines)), rows),
            "power": rng.normal(30.0 * running),
            HEAT: rng.normal(50.0 + 10 * running),
        }
    )


@pytest.fixture(scope="module")
def model():
    return sw.fit(sw.read_table(plant(0), sequence="machine", time="hour"), 2, threads=1).model.named(["idle", "<i>on"])


@pytest.fixture
def monitor(statewise, model):
    def run(table, flags="", status=0):
        model.save("model.json")
        table.to_csv("new.csv", index=False)
        return statewise("monitor model.json new.csv --out watch", flags, status=status)

    return run


def test_shuffled_rows_keep_their_order_and_their_other_columns(monitor, model):
    new = plant(1).assign(ticket=[f"t{n}" for n in range(1200)]).sample(frac=1, random_state=0)
    new.loc[[5, 700], "power"] = 500
    monitor(new, "--false-alarms 0.02")
    rows = pd.read_csv("watch/rows.csv")
    expected = model.monitor(new, false_alarms=0.02)
    assert rows["ticket"].tolist() == new["ticket"].tolist()
    assert rows["unusual"].tolist() == expected["unusual"].tolist()
    assert rows["state"].tolist() == expected["state"].tolist()
    assert rows.loc[rows["power"] == 500, "cause"].tolist() == ["power", "power"]


def test_the_episodes_are_the_runs_of_unusual_rows_within_each_sequence(monitor):
    new = plant(1)
    new.loc[590:609, HEAT] += 100
    monitor(new.sample(frac=1, random_state=0))
    alarms, rows = pd.read_csv("watch/alarms.csv"), pd.read_csv("watch/rows.csv")
    listed = [(own.sequence, hour) for own in alarms.itertuples() for hour in range(own.start, own.end + 1)]
    assert listed == sorted(rows.loc[rows["unusual"], ["machine", "hour"]].itertuples(index=False, name=None))
    assert alarms["length"].sum() == len(listed)
    gross = alarms.nlargest(2, "surprise").sort_values("sequence")
    assert gross["sequence"].tolist() == ["a", "b"]
    assert gross["cause"].tolist() == [f"'{HEAT}"] * 2


def test_the_page_says_what_has_moved_and_keeps_names_as_text(monitor):
    new = plant(1, stays=(4, 36))
    new.loc[new["power"] > 15, HEAT] += 5
    out = monitor(new).out
    page = Path("watch/report.html").read_text()
    for text in (visible_text(page), " ".join(out.split())):
        assert "The share of state 'idle' has moved from 50% to 10%." in text
        assert f"In state '<i>on', the level of '{HEAT}' has moved from" in text
        assert "In state 'idle'" not in text
        assert "the level of 'power'" not in text
    assert "<b>heat" not in page
    assert "<i>on" not in page


@pytest.mark.slow
def test_an_alarm_on_the_page_leads_to_its_rows(monitor, browser):
    new = plant(1)
    new.loc[700:719, HEAT] += 100
    monitor(new, "--false-alarms 1e-6")
    assert_sound(browser, Path("watch/report.html"))
    browser.show("watch/report.html")
    browser.evaluate("document.querySelector('td button').click()")
    cells = browser.evaluate(
        "[...document.querySelectorAll('.rows tr')].map(r => [...r.cells].map(c => c.textContent))"
    )
    assert cells[0][1:] == ["state", HEAT, "power", "surprise, cut off at 18"]
    assert [row[1] for row in cells[1:] if float(row[2]) > 100] == ["unusual"] * 20


def test_a_wild_value_and_a_passing_fault_move_no_level(monitor):
    new = plant(1)
    new.loc[30, "power"] = 50_000
    new.loc[700:800, HEAT] += 30
    assert "No state's share or level has clearly moved" in monitor(new).out


def test_one_normal_row_gives_a_table_of_no_alarms(monitor):
    assert "Nothing is unusual in 1 row." in monitor(plant(1).head(1).assign(**{"power": 0.0, HEAT: 50.0})).out
    assert Path("watch/alarms.csv").read_text() == "sequence,start,end,length,state,cause,surprise\n"


@pytest.mark.parametrize(
    ("drop", "flags", "words"), [([], "--false-alarms 2", "false"), (["power"], "", "power")], ids=["rate", "column"]
)
def test_bad_input_writes_nothing(monitor, drop, flags, words):
    assert words in monitor(plant(1).drop(columns=drop), flags, status=2).err
    assert not Path("watch").exists()


def test_it_overwrites_neither_its_input_nor_the_page_of_a_model(statewise, model):
    model.save("run/model.json")
    plant(1).to_csv("rows.csv", index=False)
    assert "overwrite the input" in statewise("monitor run rows.csv --out .", status=2).err
    assert "holds a model" in statewise("monitor run rows.csv --out run", status=2).err


def test_a_model_without_a_calibration_takes_one_from_normal_rows(statewise):
    model = sw.Model([0.5, 0.5], [[0.95, 0.05], [0.05, 0.95]], sw.Gaussian([0, 30], [1, 1]))
    model.save("model.json")
    plant(0)[["power"]].to_csv("normal.csv", index=False)
    pd.DataFrame({"power": [0.0, 30, 15, 30]}).to_csv("new.csv", index=False)
    assert "--calibrate" in statewise("monitor model.json new.csv --out watch", status=2).err
    statewise("monitor model.json new.csv --calibrate normal.csv --out watch")
    assert pd.read_csv("watch/rows.csv")["unusual"].tolist() == [False, False, True, False]


@pytest.mark.filterwarnings("error::UserWarning")
def test_an_unseen_symbol_is_an_alarm_with_one_note(statewise):
    rows = plant(0)[["power"]].assign(mode=np.random.default_rng(0).choice(["hand", "auto"], 1200))
    sw.fit(rows, 2, threads=1).model.save("model.json")
    rows.loc[7, "mode"] = "test"
    rows.to_csv("new.csv", index=False)
    assert statewise("monitor model.json new.csv --out watch").err.count("'test'") == 1
    assert pd.read_csv("watch/rows.csv").loc[7, ["mode", "unusual", "cause"]].tolist() == ["test", True, "mode"]


def test_long_stays_leave_more_of_a_share_to_chance():
    def has_moved(stay):
        steps = [[1 - 1 / stay, 1 / stay], [1 / stay, 1 - 1 / stay]]
        model = sw.Model([0.5, 0.5], steps, sw.Gaussian([0, 4], [1, 1]))
        return shares_of(model, np.array([0.3, 0.7]), 1000)[0].has_moved

    assert has_moved(5)
    assert not has_moved(200)


@pytest.mark.parametrize(("turned", "has_moved"), [(0.0, False), (np.pi, True)])
def test_an_angle_is_compared_around_its_circle(turned, has_moved):
    rng = np.random.default_rng(0)
    model = sw.fit(rng.vonmises(np.pi, 8, 300), 1, emission="von-mises").model
    (level,) = levels_of(model, model.read(rng.vonmises(np.pi + turned, 8, 300)), np.zeros(300, int))
    assert level.has_moved == has_moved
    assert np.cos(level.new - np.pi - turned) == pytest.approx(1, abs=0.01)


def test_empty_rows_do_not_break_an_episode_or_lengthen_it(monitor):
    new = plant(1)
    new.loc[580:620, HEAT] += 100
    new.loc[[585, 586, 599, 600], ["power", HEAT]] = np.nan
    monitor(new, "--false-alarms 1e-9")
    alarms = pd.read_csv("watch/alarms.csv")
    assert alarms[["sequence", "start"]].to_numpy().tolist() == [["a", 580], ["b", 1]]
    assert alarms.loc[0, ["end", "length"]].tolist() == [598, 19]


def test_an_episode_is_blamed_on_its_gross_fault(monitor):
    new = plant(1)
    new.loc[100, "power"] = 1e30
    new.loc[101:102, HEAT] += 30
    monitor(new)
    worst = pd.read_csv("watch/alarms.csv").nlargest(1, "surprise").iloc[0]
    assert worst["length"] >= 3
    assert worst["cause"] == "power"
