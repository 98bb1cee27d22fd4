"""Files as people save them: the clean file's values, or a message with the cause."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from statewise.errors import InputError
from statewise.readers import raw_table, sources
from statewise.readers.tables import read_table

CLEAN = "Größe,b\n1.5,-2\n1234.5,7\n0.25,4\n"
VALUES = [[1.5, -2], [1234.5, 7], [0.25, 4]]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def symbols(data):
    return [[data.alphabets[0][int(code)] for code in data.take([i]).values[:, 0]] for i in range(len(data))]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("ö", "o\u0308").replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n") + ",,\n,,\n",
        CLEAN.replace("\n", "\n\n"),
        "# " + CLEAN.replace(",", " "),
        "Größe;b\n1,5;-2\n1.234,5;7\n0,25;4\n",
        "sep=;\nGröße;b\n1,5;-2\n1\u00a0234,5;7\n0,25;4\n",
        CLEAN.replace("1234.5", '"1,234.5"'),
        "Monthly report,\n,\n" + CLEAN,
        "Report, March\n\n" + CLEAN,
        "# Exported: today\n# by: me\n" + CLEAN,
        "Rate,100\n\n" + CLEAN,
        CLEAN.replace("b\n", "b\n[m],[kg]\n"),
        CLEAN + "Total,9\n",
    ],
)
def test_the_clean_files_result(read, content):
    data = read(content)
    assert (data.columns, data.values.tolist()) == (("Größe", "b"), VALUES)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1.5,-2\n1234.5,7\n0.25,4\n", VALUES),
        ("NA,NA\n1.5,2\n3,1\n2,5\n", [[np.nan, np.nan], [1.5, 2], [3, 1], [2, 5]]),
        ("0,1\n1.5,2.5\n4.5,1.5\n", [[1.5, 2.5], [4.5, 1.5]]),
        ("# Exported today\nyear,count\n1900,13\n1901,14\n1902,8\n", [[13], [14], [8]]),
        ("x\n-\n3\n-\n4\n", [[np.nan], [3], [np.nan], [4]]),
        ("x\n1,5\n2\n-3,25\n", [[1.5], [2], [-3.25]]),
        ('x\n4\n""\nn/a\n-\n#DIV/0!\n2\n', [[4], [np.nan], [np.nan], [np.nan], [np.nan], [2]]),
        ("x,y\n4,1\n,\n2,8\n", [[4, 1], [np.nan, np.nan], [2, 8]]),
        ("year,y\n2001,1\n,\n2002,8\n2003,2\n", [[1], [8], [2]]),
        ("x;y\n1.234;0,5\n987;1,5\n", [[1234, 0.5], [987, 1.5]]),
    ],
)
def test_values(read, content, expected):
    np.testing.assert_array_equal(read(content).values, expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3\n5,6\n", "Line 3 has 1 cell"),
        ("a,b\n1,2\n3,4,5\n5,6\n", "Line 3 has 3 cell"),
        ('a,b\n1,2\n3,"4\n5,6\n', "Line 3 has an unmatched quot"),
        ("a,b\n1,2\na,b\n5,6\n3,1\n", "Line 3 repeats the header"),
        ("a\n-\n1\n5\n", "Line 2 .*'-' under 'a'"),
        ("a\nkg\n1\n5\n", "Line 2 .* units"),
        ("a;b\n1,234;2\n5,678;6\n", "line 2: '1,234' may hold a decimal mark"),
        ("a;b\n1,5;2\n2,5;3\n3.5;6\n", "line 4: '3.5' has another decimal mark"),
        ("a,b\n1.5%,2\n2.5 g,6\n", "'a', line 2: '1.5%' has a unit"),
        (b"a,b\n1,2\n\0\0\0", "Line 3 holds a NUL"),
    ],
)
def test_refusals_name_their_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_keywords_settle_what_is_ambiguous(read):
    assert read("a;b\n1,234;2\n", decimal=",").values.tolist() == [[1.234, 2]]
    assert read("a;b\n1,234;2\n", decimal=".").values.tolist() == [[1234, 2]]
    assert read("вес\n1\n".encode("cp1251"), encoding="cp1251").columns == ("вес",)


def test_text_among_numbers_stays_visible_with_its_line(read):
    data = read("Title\n\na;b\n1,5;1\nbroken;5\n2,5;2\n3,5;9\n")
    assert symbols(data) == [["1.5", "broken", "2.5", "3.5"]]
    assert data.place(1) == "line 5"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1213\n", ["1213"]),
        ("abbabbab\nbaab\n", ["abbabbab", "baab"]),
        (">one\nac\ngt\n>two\ntt\n", ["acgt", "tt"]),
        ("acgt" * 15 + "\n" + "tgca" * 15 + "\nac\n", ["acgt" * 15 + "tgca" * 15 + "ac"]),
        ("sun rain sun\n", [["sun", "rain", "sun"]]),
        ("sun rain sun\nrain sun\n", [["sun", "rain", "sun"], ["rain", "sun"]]),
        ("sun\nrain\nsun\nsun\n", [["sun", "rain", "sun", "sun"]]),
        ("weather\nsun\nrain\nsun\n", [["sun", "rain", "sun"]]),
    ],
)
def test_files_of_symbols(read, content, expected):
    assert symbols(read(content, "t.txt")) == [list(sequence) for sequence in expected]


def test_numbers_in_a_text_file_are_numbers(read):
    for content in ("12\n7\n30\n", "12 7 30\n"):
        data = read(content, "t.txt")
        assert (data.values[:, 0].tolist(), data.alphabets) == ([12, 7, 30], (None,))


def test_binary_formats(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN))
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    np.save(tmp_path / "t.npy", frame.to_numpy())
    for name in ("t.parquet", "t.xlsx", "t.npy"):
        assert read_table(tmp_path / name).values.tolist() == VALUES
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-30])
        with pytest.raises(InputError, match=f"{name}: The file is damaged"):
            read_table(tmp_path / name)
    np.save(tmp_path / "t.npy", np.array([VALUES, VALUES]))
    assert read_table(tmp_path / "t.npy").lengths.tolist() == [3, 3]
    np.save(tmp_path / "t.npy", np.array([{"pickled": 1}]))
    with pytest.raises(InputError, match="Object arrays"):
        read_table(tmp_path / "t.npy")


def test_a_workbook_with_two_tables_needs_a_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for name in ("may", "june"):
            pd.DataFrame({name: [3, 1, 4, 1, 5, 9]}).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(InputError, match="'may', 'june'"):
        read_table(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", sheet="june").columns == ("june",)


def test_limits(read, monkeypatch):
    with pytest.raises(InputError, match="5,000 columns"):
        read(",".join(["1"] * 5000) + "\n")
    monkeypatch.setattr(raw_table, "MAX_TABLE_CELLS", 5)
    with pytest.raises(InputError, match="limit of 5 cells"):
        read(CLEAN)
    monkeypatch.setattr(sources, "MAX_TABLE_BYTES", 5)
    with pytest.raises(InputError, match="over the limit"):
        read(CLEAN)


@seeded
@given(
    rows=st.lists(st.tuples(*[st.none() | st.floats(-1e12, 1e12)] * 2), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    missing=st.sampled_from(["", "NA", "n/a", "NaN", "null"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from([[], [["Export"], []]]),
)
def test_any_dialect_gives_the_numbers_back(read, rows, separator, decimal, missing, ending, encoding, quoting, title):
    rows = [*rows, (0.5, -0.25)]
    cells = [
        [f"r{i}"] + [missing if v is None else repr(v).replace(".", decimal) for v in row] for i, row in enumerate(rows)
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([*title, ["id", "Größe", "b"], *cells])
    data = read(text.getvalue().encode(encoding), columns=["größe", "B"])
    np.testing.assert_array_equal(data.values, np.array(rows, dtype=float))


@settings(seeded, max_examples=200)
@given(
    content=st.lists(
        st.sampled_from([*'\n\n\n,,;\t "#>-.é', "1", "2.5", "a", "\uff13", "NA", "Total", "1/2/2024"]), max_size=30
    ),
    name=st.sampled_from(["t.csv", "t.txt"]),
)
@example(content=["Total,1\n"], name="t.csv")
def test_any_text_is_read_or_refused_but_never_crashes(read, content, name):
    try:
        data = read("".join(content), name)
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert data.values.shape == (data.offsets[-1], len(data.columns))
        assert data.lengths.min() > 0
