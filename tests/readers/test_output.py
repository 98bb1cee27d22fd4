import errno

import pandas as pd
import pytest

from statewise.basics import output
from statewise.basics.output import atomic_path, refuse_overwriting, write_csv, write_text, write_together
from statewise.errors import InputError
from statewise.readers.tables import read_table


@pytest.mark.parametrize("accident", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_an_accident_in_the_last_file_leaves_all_earlier_output(tmp_path, accident):
    for name in ("a", "b"):
        (tmp_path / name).write_text("old")

    def fail(path):
        path.write_text("half")
        raise accident

    with pytest.raises(type(accident)):
        write_together(tmp_path, {"a": lambda path: write_text(path, "new"), "b": fail})
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": "old", "b": "old"}


def test_a_link_is_written_through_and_permissions_stay(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "real").chmod(0o600)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with atomic_path(tmp_path / "link") as path:
        path.write_text("new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_formulas_stay_text_and_are_read_back(tmp_path):
    symbols = ["=1+1", "@SUM(A1)", "-2+3", "'=kept", "+", "Größe", "it's"]
    write_csv(tmp_path / "t.csv", pd.DataFrame({"=A1": symbols * 2, "n": [-1.5, 2] * 7}))
    lines = (tmp_path / "t.csv").read_text(encoding="utf-8").splitlines()
    assert lines[:4] == ["'=A1,n", "'=1+1,-1.5", "'@SUM(A1),2.0", "'-2+3,-1.5"]
    data = read_table(tmp_path / "t.csv", columns=["=A1"])
    assert [data.alphabets[0][int(code)] for code in data.values[:7, 0]] == symbols


def test_inputs_are_protected_under_any_name(tmp_path):
    (tmp_path / "in.csv").write_text("x")
    (tmp_path / "alias.csv").symlink_to(tmp_path / "in.csv")
    with pytest.raises(InputError, match="overwrite the input"):
        refuse_overwriting([tmp_path / "in.csv"], [tmp_path / "alias.csv"])
    with pytest.raises(InputError, match="inside the input folder"):
        refuse_overwriting([tmp_path], [tmp_path / "out" / "states.csv"])


@pytest.mark.parametrize("float_format", [None, "%.3g"])
def test_tables_are_spelled_as_pandas_spells_them(tmp_path, float_format):
    table = pd.DataFrame(
        {
            "text, quoted": ['say "hi"', "a,b", "two\nlines", None],
            "whole": [1, -2, 3, 2**60],
            "real": [2.0, -0.1, float("nan"), float("inf")],
            "gaps": pd.array([1, None, 3, 4], "Int64"),
            "flag": [True, False, True, True],
            "mixed": [1, True, "x", None],
            "kind": pd.Categorical(["a", None, "b", "a"]),
            "day": pd.to_datetime(["2024-01-01", None, "2024-01-03", "1900-01-04"]),
            "hour": pd.date_range("2024", periods=4, freq="h"),
            "tick": pd.date_range("2024", periods=4, freq="250ms"),
            "zoned": pd.date_range("2024", periods=4, tz="CET"),
            "span": pd.to_timedelta([1, 2, 30, 4], unit="h"),
        }
    )
    for part in (table, table[["real"]], table[:0]):
        write_csv(tmp_path / "t.csv", part, float_format)
        assert (tmp_path / "t.csv").read_text() == part.to_csv(index=False, float_format=float_format)


def test_the_guard_looks_at_each_distinct_text_once(tmp_path, monkeypatch):
    seen, guard = [], output.guard
    monkeypatch.setattr(output, "guard", lambda cell: seen.append(cell) or guard(cell))
    write_csv(tmp_path / "t.csv", pd.DataFrame({"id": [f"@user{n % 500}" for n in range(5000)]}))
    assert len(seen) == 501
    assert (tmp_path / "t.csv").read_text().splitlines()[1:] == [f"'@user{n % 500}" for n in range(5000)]
