"""What the rows and columns of a table mean."""

import numpy as np
import pandas as pd
import pytest

from statewise.errors import InputError
from statewise.readers.tables import read_labelled, read_table

NOISE = np.random.default_rng(0).normal(size=40).round(3)


def test_shuffled_rows_are_sorted_and_can_be_put_back():
    frame = pd.DataFrame({"who": ["a", "b"] * 20, "t": np.arange(40) // 2, "x": NOISE})
    shuffled = frame.sample(frac=1, random_state=0)
    data = read_table(shuffled, sequence="who", time="t")
    for index, name in enumerate(data.names):
        assert data.take([index]).values[:, 0].tolist() == frame["x"][frame["who"] == name].tolist()
    assert data.in_input_order(data.values[:, 0]).tolist() == shuffled["x"].tolist()


def test_nanosecond_stamps_keep_every_digit(tmp_path):
    stamps = 1_700_000_000_000_000_000 + np.array([2, 0, 3, 1])
    pd.DataFrame({"t": stamps, "x": [2.5, 0.5, 7.5, 1.0]}).to_csv(tmp_path / "ticks.csv", index=False)
    assert read_table(tmp_path / "ticks.csv", time="t").values[:, 0].tolist() == [0.5, 1.0, 2.5, 7.5]


def test_a_repeated_time_names_both_rows():
    frame = pd.DataFrame({"who": list("aabb"), "t": [1, 2, 2, 2], "x": NOISE[:4]})
    with pytest.raises(InputError, match=r"'t', row 3: '2' repeats the time of row 2"):
        read_table(frame, sequence="who", time="t")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("a", np.arange(1900, 1940)),
        ("a", np.arange(40) / 10),
        ("a", np.tile(np.arange(20), 2)),
        ("a", np.random.default_rng(0).permutation(40)),
        ("a", np.repeat([1, 2, 3, 4], 10)),
        ("a", pd.date_range("2024-01-01", periods=40)),
        ("a", pd.date_range("2024-01-01", periods=40).strftime("%d.%m.%Y")),
        ("a", [f"r{i}" for i in range(40)]),
        ("a", np.repeat(["left", "right"], 20)),
        ("a", np.nan),
        ("patient_id", [17, 4] * 20),
        ("time (s)", np.cumsum(np.abs(NOISE))),
    ],
)
def test_bookkeeping_is_set_aside_with_a_note_unless_asked_for(name, values):
    frame = pd.DataFrame({name: values, "x": NOISE})
    data = read_table(frame)
    assert data.columns == ("x",)
    assert repr(name) in data.notes[0]
    if frame[name].dtype.kind != "M":
        assert read_table(frame, columns=[name]).columns == (name,)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("time", np.abs(NOISE[::-1])),
        ("humid", NOISE[::-1]),
        ("count", np.random.default_rng(0).poisson(3, 40)),
        ("odometer", np.cumsum(np.abs(NOISE))),
        ("weather", ["sun", "sun", "rain", "fog"] * 10),
        ("constant", 7),
    ],
)
def test_observations_are_kept(name, values):
    assert read_table(pd.DataFrame({name: values, "x": NOISE})).columns == (name, "x")


def test_dates_that_run_backwards_are_remarked():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=40)[::-1], "x": NOISE})
    assert "runs backwards" in read_table(frame).notes[0]
    assert read_table(frame.set_index("day"), time="day").values[:, 0].tolist() == NOISE[::-1].tolist()


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%Y%m%d"]
)
def test_dates_sort_as_dates(spelling):
    frame = pd.DataFrame({"day": pd.date_range("2023-12-20", periods=40).strftime(spelling), "x": NOISE})
    assert read_table(frame.sample(frac=1, random_state=0), time="day").values[:, 0].tolist() == NOISE.tolist()


def test_time_zones_count():
    frame = pd.DataFrame({"t": ["2024-10-27T02:10+01:00", "2024-10-27T02:50+02:00"], "x": [2.0, 1.0]})
    assert read_table(frame, time="t").values[:, 0].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("days", "message"),
    [
        (["01/02/2024", "02/01/2024"], "may mean 2024-02-01 or 2024-01-02, .*--date-format"),
        (["13/02/2024", "02/13/2024"], "is not a time"),
        (["2024-02-30", "2024-02-01"], "'2024-02-30' is not a time"),
        (["23:59", "00:01"], "row 1: '00:01' .* past midnight"),
        (["23:58", "23:59", "00:01", "00:02"], "row 2: '00:01' .* past midnight"),
        (["2024-02-01", None], "row 1: an empty cell"),
    ],
)
def test_doubtful_dates_are_refused(days, message):
    with pytest.raises(InputError, match=message):
        read_table(pd.DataFrame({"day": days, "x": NOISE[: len(days)]}), time="day")


def test_a_label_for_each_sequence():
    frame = pd.DataFrame({"take": [2, 1, 2, 1], "Class": ["b", "a", "b", "a"], "x": NOISE[:4]})
    data, labels = read_labelled(frame, sequence="take")
    assert (data.names, labels, data.columns) == (("2", "1"), ["b", "a"], ("x",))
    with pytest.raises(InputError, match="--sequence"):
        read_labelled(frame)
    with pytest.raises(InputError, match="row 3: 'b' differs from 'a' on row 1"):
        read_labelled(frame.assign(Class=list("babb")), sequence="take")


def test_a_folder_a_class_with_a_file_a_sequence(tmp_path):
    files = {"up/10.csv": "x,y\n5,6\n", "up/2.csv": "Y,X\n4,3\n", "down/1.csv": "x,y\n1,2\n7,9\n", "up/.hid.csv": ""}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    data, labels = read_labelled(tmp_path)
    assert (data.names, labels) == (("down/1.csv", "up/2.csv", "up/10.csv"), ["down", "up", "up"])
    assert data.values.tolist() == [[1, 2], [7, 9], [3, 4], [5, 6]]
    assert read_table(tmp_path / "up").names == ("2.csv", "10.csv")
    (tmp_path / "up/3.csv").write_text("x,z\n1,2\n")
    with pytest.raises(InputError, match=r"3\.csv: Column 'Y' is missing"):
        read_table(tmp_path / "up")


def test_a_steady_rise_beside_its_dates_is_the_data():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=40), "level": np.arange(40) + NOISE / 20})
    assert read_table(frame).columns == ("level",)
    with pytest.raises(InputError, match="No column is left"):
        read_table(frame.rename(columns={"level": "row"}))
