"""Time along the row: read with `wide`, and remarked on without it."""

import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise.readers.tables import read_labelled

RNG = np.random.default_rng(0)
SERIES = (np.sin(np.arange(16) / 4 + RNG.uniform(0, 6, (40, 1))) + 0.02 * RNG.normal(size=(40, 16))).round(3)
NAMES = [f"Land {n}" for n in range(40)]
MONTHS = pd.date_range("1993-09-01", periods=16, freq="MS")


def is_series(data):
    return data.lengths.tolist() == [16] * 40 and data.values[:, 0].tolist() == SERIES.ravel().tolist()


def suggests_wide(result):
    return any("wide=True" in note for note in result.notes)


@pytest.mark.parametrize(
    "steps",
    [
        range(1990, 2006),
        range(16),
        np.arange(16) / 4,
        [f"t{n}" for n in range(16)],
        [f"{year} [YR{year}]" for year in range(1990, 2006)],
        MONTHS.strftime("%b.%y"),
        MONTHS.strftime("%m/%d/%y"),
        MONTHS.strftime("%Y-%m"),
    ],
)
def test_a_column_per_step(read, steps):
    frame = pd.DataFrame(SERIES, columns=list(steps))
    frame.insert(0, "Country", NAMES)
    frame.insert(1, "Region", ["north", "south"] * 20)
    for data in (sw.read_table(frame, wide=True), read(frame.to_csv(index=False), wide=True)):
        assert is_series(data)
        assert (data.names, data.cells("Region")[0][::16].tolist()) == (tuple(NAMES), [0, 1] * 20)
    assert is_series(sw.read_table(frame, wide=True, sequence="Country"))
    assert suggests_wide(sw.read_table(frame))
    assert suggests_wide(read(frame.to_csv(index=False)))


def test_years_are_kept_as_times_and_can_order_the_steps(read):
    text = pd.DataFrame(SERIES, NAMES, range(1990, 2006)).iloc[:, ::-1].to_csv()
    assert "runs backwards" in " ".join(read(text, wide=True).notes)
    data = read(text, wide=True, time="time")
    assert is_series(data)
    assert data.times[:2].tolist() == [1990, 1991]


@pytest.mark.parametrize("separator", ["\t", "  ", ","])
def test_the_ucr_layout_has_the_class_first(tmp_path, separator):
    np.savetxt(tmp_path / "t.txt", np.column_stack([np.arange(40) % 3, SERIES]), delimiter=separator)
    data, labels = read_labelled(tmp_path / "t.txt", wide=True)
    assert is_series(data)
    assert [float(label) for label in labels[:4]] == [0, 1, 2, 0]
    assert suggests_wide(sw.read_table(tmp_path / "t.txt"))


def test_symbols_and_unequal_lengths(read):
    data = read("id,Sep.93,Oct.93,Nov.93\n7,school,work,work\n9,,idle\n4,,,\n8,work\n", wide=True, sequence="id")
    assert (data.names, data.alphabets) == (("7", "9", "8"), (("idle", "school", "work"),))
    np.testing.assert_array_equal(data.values[:, 0], [1, 2, 2, np.nan, 0, 2])
    assert "1 row without values, the first on line 4" in data.notes[0]
    assert read("1.5,2,3\n4,5.5\n6,7,8,9\n", wide=True).lengths.tolist() == [3, 2, 4]


def test_two_runs_of_names_are_two_columns_and_columns_names_the_steps():
    frame = pd.DataFrame([[1, 5, 2, 6], [3, 7, 4, 8]], columns=["x_1", "y_1", "x_2", "y_2"])
    data = sw.read_table(frame, wide=True)
    assert (data.columns, data.values.tolist()) == (("x", "y"), [[1, 5], [2, 6], [3, 7], [4, 8]])
    assert sw.read_table(frame, wide=True, columns=["y_2", "x_1"]).values[:, 0].tolist() == [6, 1, 8, 3]


def test_two_rows_for_one_sequence_are_refused(read):
    with pytest.raises(sw.InputError, match="line 3: 'a' names a second row"):
        read("id,t1,t2\na,1.5,2\na,3,4\n", wide=True, sequence="id")


def test_arrays_with_time_last(tmp_path):
    cases = np.stack([SERIES, -SERIES], axis=1)
    np.save(tmp_path / "t.npy", cases)
    for source in (cases, list(cases), tmp_path / "t.npy", SERIES):
        assert is_series(sw.read_table(source, wide=True))
    assert sw.read_table([cases[0], cases[1][:, :9]], wide=True).lengths.tolist() == [16, 9]
    assert suggests_wide(sw.read_table(tmp_path / "t.npy"))
    assert suggests_wide(sw.fit(cases, 1)) and suggests_wide(sw.fit(list(cases), 1))
    with pytest.raises(sw.InputError, match="wide=True"):
        sw.fit([cases[0], cases[1][:, :9]], 1)


def test_numbered_measurements_draw_no_note():
    frame = pd.DataFrame(RNG.normal(size=(200, 14)).cumsum(axis=0)).add_prefix("lpc")
    assert not suggests_wide(sw.read_table(frame))


@pytest.mark.parametrize(
    "rows",
    [[[1, 2.5, 3.5, 3], [4, 5.5, 0.5, 6]], [[3, 1, 4, 1, 5], [2, 7], [3, 8, 2], [1, 4, 1, 4, 2], [2, 6], [9, 2, 2]]],
)
def test_whole_numbers_at_the_start_are_steps_unless_they_look_like_classes(read, rows):
    data = read("".join(",".join(map(str, row)) + "\n" for row in rows), wide=True)
    assert [data[i].values[:, 0].tolist() for i in range(len(data))] == rows
