"""A guess about dates never reorders rows, and keys may have several columns."""

import numpy as np
import pandas as pd
import pytest

from statewise.errors import InputError
from statewise.readers.tables import read_table

NOISE = np.random.default_rng(0).normal(size=120).round(3)


def dated(start, step, spelling, rows=120):
    return pd.DataFrame({"date": pd.date_range(start, periods=rows, freq=step).strftime(spelling), "x": NOISE[:rows]})


def in_order(data):
    return data.values[:, 0].tolist() == NOISE[: data.n_rows].tolist()


SPELLINGS = [
    ("1958-03-01", "6MS", "%m/%d/%y"),
    ("1925-01-01", "6MS", "%d.%m.%y"),
    ("1958-03-01", "6MS", "%d-%b-%y"),
    ("2019-01-01", "MS", "%b-%y"),
    ("1993-09-01", "MS", "%b.%y"),
    ("2019-01-01", "MS", "%y-%b"),
    ("2019-01-01", "MS", "%m/%Y"),
    ("2019-01-01", "MS", "%B %Y"),
    ("2019-01-01", "MS", "%YM%m"),
    ("2019-01-01", "D", "%b-%d"),
    ("2021-04-08", "6h", "%y.%m.%d %H:%M:%S"),
    ("2020-01-01", "D", "%y/%m/%d"),
    ("2020-01-01", "D", "%d/%m/%y"),
    ("2020-01-01", "D", "%d%b%Y"),
    ("2020-01-01", "5h", "%m/%d/%Y %I:%M %p"),
    ("2020-01-01", "250ms", "%d.%m.%Y, %H:%M:%S,%f"),
]


@pytest.mark.parametrize(("start", "step", "spelling"), SPELLINGS)
def test_the_reading_under_which_the_file_is_in_order(start, step, spelling):
    frame = dated(start, step, spelling)
    assert in_order(read_table(frame, time="date"))
    assert in_order(read_table(frame[::-1], time="date"))
    assert read_table(frame).notes == ("Column 'date' holds dates or times, and is not modelled.",)
    assert in_order(read_table(frame.sample(frac=1, random_state=0), time="date", date_format=spelling))


def test_a_guess_is_remarked_and_shown():
    data = read_table(dated("2021-04-20", "6h", "%y.%m.%d %H:%M"), time="date")
    assert "'21.04.20 00:00' was read as 2021-04-20" in data.notes[0]
    assert (data.times == pd.date_range("2021-04-20", periods=120, freq="6h")).all()


@pytest.mark.parametrize(
    "frame",
    [
        dated("2021-04-08", "D", "%y.%m.%d").sample(frac=1, random_state=0),
        dated("2021-01-01", "D", "%d/%m/%y").sort_values("date"),
        dated("2007-10-04", "B", "%d%b%y", 22).sort_values("date"),
        dated("2021-11-01", "D", "%b-%d"),
        dated("1925-01-01", "6MS", "%d-%b-%y").sample(frac=1, random_state=0),
    ],
    ids=["shuffled", "sorted as text", "working days as text", "past New Year", "century"],
)
def test_an_order_that_depends_on_a_guess_is_refused(frame):
    with pytest.raises(InputError, match=r"may mean .* --date-format"):
        read_table(frame, time="date")


def test_order_is_judged_within_each_sequence():
    frame = pd.concat([dated("2020-01-01", "D", "%y/%m/%d", 60).assign(who=who) for who in "ab"]).assign(x=NOISE)
    assert in_order(read_table(frame, sequence="who", time="date"))


def test_a_format_serves_digits_and_names_the_cell_that_breaks_it(read):
    text = dated("2020-01-01", "D", "%d%m%Y").to_csv(index=False)
    assert in_order(read(text, time="date", date_format="%d%m%Y"))
    assert "were sorted" in read(text, time="date").notes[0]
    with pytest.raises(InputError, match="line 14: '13012020' does not have the date format"):
        read(text, time="date", date_format="%m%d%Y")
    with pytest.raises(InputError, match="'%Q' is not one"):
        read(text, time="date", date_format="%Q")


@pytest.mark.parametrize(
    "parts",
    [
        lambda t: {"Date": t.strftime("%d/%m/%Y"), "Time": t.strftime("%H:%M")},
        lambda t: {"Date": t.date, "Time": t.time},
        lambda t: {"Date": t.normalize(), "Time": t - t.normalize()},
        lambda t: {"Date": t.date, "Hour": t.hour},
        lambda t: {"Year": t.year, "Day": t.day_of_year, "Hour": t.hour},
    ],
)
def test_a_time_of_several_columns(read, parts):
    columns = parts(pd.date_range("2023-12-20", periods=120, freq="7h"))
    frame = pd.DataFrame({**columns, "x": NOISE}).sample(frac=1, random_state=0)
    data = read_table(frame, time=list(columns))
    assert in_order(data)
    assert (data.time_column, list(data.time_labels())) == (tuple(columns), list(columns))
    if "Hour" in columns or frame["Time"].dtype.kind != "m":
        assert in_order(read(frame.to_csv(index=False), time=list(columns)))


def test_a_sequence_of_several_columns():
    frame = pd.DataFrame({"animal": np.repeat(["elk", "fox"], 60), "burst": np.tile([1, 2], 60), "x": NOISE})
    data = read_table(frame, sequence=["animal", "burst"])
    assert (data.names, data.sequence_column) == (("elk: 1", "elk: 2", "fox: 1", "fox: 2"), ("animal", "burst"))
    assert data[3].values[:, 0].tolist() == NOISE[61::2].tolist()
    labels = data[[3, 0]].sequence_labels()
    assert (labels["animal"].tolist(), labels["burst"].tolist()) == (["fox", "elk"], [2, 1])


def test_a_name_with_a_comma_is_still_one_column(read):
    data = read('"Time, s",x\n2.0,5\n1.5,7\n', time=["Time", "s"])
    assert (data.time_column, data.values[:, 0].tolist()) == ("Time, s", [7, 5])


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo", "America/New_York"])
def test_trading_days_have_no_gaps_but_a_missing_week_is_one(zone):
    days = pd.bdate_range("2023-11-01", periods=123, tz=zone).delete([16, 38, 39])
    frame = pd.DataFrame({"day": days, "x": NOISE})
    assert read_table(frame, time="day").notes == ()
    assert "1 long wait between rows," in read_table(frame.drop(range(60, 65)), time="day").notes[0]


def test_a_day_that_is_missing_among_all_days_is_a_gap():
    assert "1 long wait between rows," in read_table(dated("2024-01-01", "D", "%F").drop(9), time="date").notes[0]
