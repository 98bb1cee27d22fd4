"""Headers, containers and formats as other programs write them."""

import bz2
import datetime
import gzip
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from statewise.errors import InputError
from statewise.readers import delimited, sources
from statewise.readers.tables import read_labelled, read_table

VALUES = np.random.default_rng(0).normal(20, 4, (30, 2)).round(2)
DAYS = pd.date_range("2024-01-01", periods=30, name="Date")
FRAME = pd.DataFrame(VALUES, columns=["Air", "RH"])
CSV = FRAME.to_csv(index=False).encode()


def rows(pattern):
    return "".join(pattern.format(*row, n=n + 1, day=DAYS[n]) + "\n" for n, row in enumerate(VALUES))


def stacked_header(*levels, index=DAYS):
    return pd.DataFrame(VALUES, index, pd.MultiIndex.from_arrays(levels, names=["Price", "Ticker"])).to_csv()


def said(data):
    return " ".join(data.notes)


LOGGER = '"TOA5","site","CR1000","E1","Std","CPU:p.CR1"\n"TIMESTAMP","RECORD","Air","RH"\n"TS","RN","Deg C","%"\n"","","Avg","Smp"\n'  # noqa: E501
HEADERS = {
    "prices": (stacked_header(["Close", "High"], ["XYZ", "XYZ"]), ("Close", "High")),
    "two tickers": (stacked_header(["Close", "Close"], ["A", "B"]), ("Close A", "Close B")),
    "a ticker of digits": (stacked_header(["Close", "High"], ["7203", "7203"]), ("Close", "High")),
    "logger": (LOGGER + rows('"{day}",{n},{},{}'), ("Air", "RH")),
    "poses": ("scorer,net,net\nbodyparts,nose,nose\ncoords,x,y\n" + rows("{n},{},{}"), ("net nose x", "net nose y")),
    "units": ("Air,RH\ndegC,percent\n" + rows("{},{}"), ("Air", "RH")),
    "R": ('"date","Air","RH"\n' + rows('"{n}","{day}",{},{}'), ("Air", "RH")),
    "R with spaces": ('"Air" "RH"\n' + rows('"{n}" {} {}'), ("Air", "RH")),
    "R unquoted": ("Air\tRH\n" + rows("probe{n}\t{}\t{}"), ("Air", "RH")),
    "repeated names": ("x,x\n" + rows("{},{}"), ("x", "x.1")),
    "bars": ("Air|RH\n" + rows("{}|{}"), ("Air", "RH")),
    "aligned": ("   Air     RH\n" + rows("  {:8} {:8}  "), ("Air", "RH")),
    "padded quotes": ('"Air", "RH"\n' + rows('"{}", "{}"'), ("Air", "RH")),
}


@pytest.mark.parametrize("name", ["t.csv", "t.dat"])
@pytest.mark.parametrize("kind", HEADERS)
def test_headers(read, kind, name):
    data = read(HEADERS[kind][0], name)
    assert (data.columns, data.values.tolist()) == (HEADERS[kind][1], VALUES.tolist())


def test_the_index_under_several_header_rows_has_its_own_name(read):
    assert read(HEADERS["prices"][0], time="Date").times.tolist() == DAYS.as_unit("ns").to_numpy().tolist()


def test_repeated_names_are_numbered_as_pandas_does_it(read):
    data = read("x,x.1,x,x\n1.5,2,3,4\n4,2.5,1,0\n")
    assert data.columns == ("x", "x.1", "x.2", "x.3")
    assert "Several columns are named 'x'" in said(data)
    assert read_table(FRAME.set_axis(["x", "x"], axis=1)).columns == ("x", "x.1")


@pytest.mark.parametrize(("suffix", "compress"), [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress)])
def test_packed_files(read, suffix, compress, monkeypatch):
    assert read(compress(CSV), f"t.csv.{suffix}").values.tolist() == VALUES.tolist()
    assert read(compress(b">a\nacgt\n"), f"t.fa.{suffix}").n_rows == 4
    with pytest.raises(InputError, match="damaged"):
        read(compress(CSV)[:-20], f"t.csv.{suffix}")
    monkeypatch.setattr(sources, "MAX_TABLE_BYTES", 5000)
    with pytest.raises(InputError, match="once unpacked, is over the limit"):
        read(compress(CSV * 100), f"t.csv.{suffix}")


def test_a_zip_of_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("export/t.csv", CSV)
        archive.writestr("__MACOSX/export/._t.csv", b"\0")
    assert read_table(tmp_path / "t.zip").values.tolist() == VALUES.tolist()
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("other.csv", CSV)
    with pytest.raises(InputError, match=r"other\.csv"):
        read_table(tmp_path / "t.zip")


@pytest.mark.parametrize("name", ["download", "t.csv", "t.xlsx"])
def test_the_content_decides_and_not_the_suffix(tmp_path, name):
    for write in (FRAME.to_parquet, FRAME.to_feather, lambda f: FRAME.to_excel(f, index=False), lambda f: f.write(CSV)):
        with (tmp_path / name).open("wb") as file:
            write(file)
        assert read_table(tmp_path / name).values.tolist() == VALUES.tolist()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf8", "UTF-16", "utf-16-le", "latin-1", "mac_roman"])
def test_a_named_encoding(read, encoding):
    assert read("Größe\n1\n".encode(encoding), encoding=encoding).columns == ("Größe",)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_late(read, encoding):
    data = read(("word\n" + "ja\nnein\n" * 40_000 + "süß\n").encode(encoding))
    assert data.alphabets == (("ja", "nein", "süß"),)
    assert ("Windows-1252" in said(data)) == (encoding == "cp1252")


def test_parquet_that_kept_its_index_as_a_column_too(tmp_path):
    FRAME.assign(Date=DAYS).set_index("Date", drop=False).to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet", time="Date").values.tolist() == VALUES.tolist()


def test_parquet_partitioned_by_folder(tmp_path):
    frame = FRAME.assign(site=np.repeat(["a b", "c"], 15), month=np.tile(np.repeat([2, 9, 10], 5), 2), t=range(30))
    frame.to_parquet(tmp_path / "t.parquet", partition_cols=["site", "month"])
    data = read_table(tmp_path / "t.parquet", sequence="site")
    assert (data.names, data.columns, data.values.tolist()) == (("a b", "c"), ("Air", "RH"), VALUES.tolist())
    assert data.cells("month")[0].tolist() == frame["month"].tolist()
    assert read_table(tmp_path / "t.parquet", time="t").lengths.tolist() == [30]


def test_files_that_a_folder_leaves_out_are_named(tmp_path):
    for name in ("b.fna", "README.md", ".hidden"):
        (tmp_path / name).write_text(">one\nacgt\n")
    assert read_table(tmp_path).notes == ()
    (tmp_path / "a.fa").write_text(">one\nacgt\n")
    assert read_table(tmp_path).notes == ("Skipped 1 file in the folder, such as 'b.fna'.",)


def workbook(path, *lines):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    book.save(path)
    return path


def test_formulas_without_a_saved_value_are_remarked(tmp_path):
    path = workbook(tmp_path / "t.xlsx", ["a", "b"], *([x, f"=A{row + 2}*2"] for row, x in enumerate(VALUES[:, 0])))
    assert "30 formulas with no saved value, the first in cell B2" in said(read_table(path))
    assert "formula" not in said(read_table(workbook(path, ["a", "b"], [1.5, None], [None, 2], [4, 3])))


def test_durations_past_a_day(tmp_path):
    lines = [[datetime.timedelta(hours=2 * row, seconds=1.5), x] for row, x in enumerate(VALUES[:, 0])]
    path = workbook(tmp_path / "t.xlsx", ["elapsed", "x"], *lines[::-1])
    assert read_table(path, time="elapsed").values[:, 0].tolist() == VALUES[:, 0].tolist()
    assert read_table(path).columns == ("x",)
    workbook(path, ["t", "x"], [datetime.time(23), 4.5], [datetime.datetime(1900, 1, 1, 1), 2.5])
    assert read_table(path, time="t").values[:, 0].tolist() == [4.5, 2.5]


TS = "#Two takes\n@problemName demo\n@timeStamps false\n@classLabel true 1 2\n@data\n1,2,?:4,5,6:2\n7,8:9,1.5:1\n"
ARFF = "% demo\n@relation r\n@attribute att0 numeric\n@attribute att1 numeric\n@attribute target {a,b}\n@data\n"


def test_ts_files(read, tmp_path):
    np.testing.assert_array_equal(read(TS, "t.txt").values, [[1, 4], [2, 5], [np.nan, 6], [7, 9], [8, 1.5]])
    (tmp_path / "t.ts").write_text(TS)
    data, labels = read_labelled(tmp_path / "t.ts")
    assert (data.lengths.tolist(), data.columns, labels) == ([3, 2], ("x0", "x1"), ["2", "1"])


def test_arff_files(tmp_path):
    (tmp_path / "t.arff").write_text(ARFF + "1.5,2,b\n?,4,a\n")
    data, labels = read_labelled(tmp_path / "t.arff", wide=True, label="target")
    np.testing.assert_array_equal(data.values[:, 0], [1.5, 2, np.nan, 4])
    assert labels == ["b", "a"]


def test_fasta_comments(read):
    data = read(";from a paper\n>one\n;checked\nac\ngt\n>two\ntt\n", "t.fa")
    assert (data.names, data.alphabets, data.lengths.tolist()) == (("one", "two"), (tuple("acgt"),), [4, 2])


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("@read1\nACGT\n+\nIIII\n", "FASTQ"),
        ("LOCUS       AB1  4 bp\nORIGIN\n 1 acgt\n//\n", "GenBank"),
        ("CLUSTAL W\n\na ACGT\n", "Alignment"),
        ('{"a": 1}\n{"a": 2}\n', "JSON"),
        ('<?xml version="1.0"?>\n<a/>\n', "XML"),
        ("@relation r\n@attribute series_name string\n@frequency yearly\n@data\nT1:1,2\n", ".tsf"),
        (ARFF.replace("att0 numeric", "att0 relational"), "ARFF"),
        (TS.replace("Stamps false", "Stamps true"), ".ts files with time stamps"),
        (TS.replace("4,5,6", "4,5"), "Line 6 is not a valid .ts case"),
    ],
)
def test_other_formats_are_refused_by_name(read, content, name):
    with pytest.raises(InputError, match=name):
        read(content, "t.txt")


def test_a_clean_body_is_not_read_row_by_row_nor_one_with_too_many_columns_at_all(read, monkeypatch):
    seen, collect = [], delimited.collect
    monkeypatch.setattr(delimited, "collect", lambda rows, wide: seen.append(g := collect(rows, wide)) or g)
    data = read("Title\n\nname,x\n" + '"a, b",1.5\n\nc,NA\n' * 1000 + "d,oops\n", columns=["x"])
    assert ([len(grid.lines) for grid in seen], data.place(2000)) == ([300], "line 3004")
    monkeypatch.delattr(delimited, "_by_arrow")
    with pytest.raises(InputError, match="1,500 columns of numbers; the limit is 1,000"):
        read((",".join(["1.5"] * 1500) + "\n") * 3)


def test_keys_keep_their_spelling_and_other_numbers_their_value(read):
    data = read("Take,x\n1.1,007\n1.10,8\n007,1e1\n", sequence="take")
    assert (data.names, data.values[:, 0].tolist()) == (("1.1", "1.10", "007"), [7, 8, 10])


def test_a_last_row_of_na_is_a_step_and_an_empty_one_is_not(read):
    assert [read("x,y\n4,1\n2,8\n" + end).n_rows for end in ("NA,NA\n", ",\n", "NA,\n,\n")] == [3, 2, 3]
