import errno

import pandas as pd
import pytest

from statewise.errors import InputError
from statewise.io.output import atomic_path, refuse_overwriting, write_csv, write_text, write_together
from statewise.io.tables import read_table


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
