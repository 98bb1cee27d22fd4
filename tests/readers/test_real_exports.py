"""Tables as loggers, databases and spreadsheets export them."""

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from PIL import Image
from pyarrow import parquet

import statewise as sw
from statewise.readers.pictures import read_picture

VALUES = np.random.default_rng(0).normal(20, 2, 200).round(2)
TIMES = pd.date_range("2022-06-01", periods=200, freq="10min")
ROWS = "".join(f"{time},{value}\n" for time, value in zip(TIMES, VALUES, strict=True))
STARTS = np.cumsum(np.random.default_rng(1).integers(30, 300, 200))


def lines(template, *columns):
    return "".join(template.format(*row) + "\n" for row in zip(*columns, strict=True))


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", **keywords):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return sw.read_table(tmp_path / name, **keywords)

    return read


EXPORTS = {
    "positions": lines("chr1\t{}\t{}\t{}", STARTS, STARTS + 20, VALUES),
    "parts of a date": "DD hh mm WSPD\n" + lines("{0:%d %H %M} {1}", TIMES, VALUES),
    "annotations": "#group,false,true\n#datatype,time,double\n#default,,\n,_time,_value\n"
    + lines(",{},{}", TIMES, VALUES),
    "long preamble": "# a setting\n" * 400 + '"Time","x"\n' + lines('"{}","{}"', TIMES, VALUES),
    "three header rows": "time,x\nTS,degC\n,mean\n" + ROWS,
    "unit": "time,x\n" + lines("{},{} °C", TIMES, VALUES),
    "currency": "time,x\n" + lines("{},${}", TIMES, VALUES),
    "runs of tabs": "Start time\tx\n" + lines("{}\t\t{}", TIMES, VALUES),
}


@pytest.mark.parametrize("text", EXPORTS.values(), ids=EXPORTS)
def test_an_export_gives_its_one_measurement(read, text):
    np.testing.assert_array_equal(read(text, "table.txt").values, VALUES[:, None])


def test_rain_in_mm_is_no_part_of_a_date(read):
    assert read("mm,x\n" + lines("{},{}", np.random.default_rng(0).poisson(2, 200), VALUES)).columns == ("mm", "x")


def test_units_that_differ_are_refused(read):
    with pytest.raises(sw.InputError, match="unit"):
        read("x\n" + lines("{} {}", VALUES, ["kg", "g"] * 100))


@pytest.mark.parametrize("marker", ["MM", -9999, -999.9])
def test_a_marker_or_code_is_missing_unless_the_user_keeps_it(read, marker):
    text = "time,x\n" + lines("{},{}", TIMES, [marker if n % 9 == 4 else value for n, value in enumerate(VALUES)])
    for data in read(text), read(text, missing=[marker]):
        np.testing.assert_array_equal(data.values[:, 0], np.where(np.arange(200) % 9 == 4, np.nan, VALUES))
    assert "was read as a missing value, in 22 cells" in read(text).notes[0]
    assert not np.isnan(read(text, missing=[]).values).any()


def test_a_code_is_missing_in_an_array_and_in_later_rows():
    result = sw.fit(np.where(np.arange(200) % 9, VALUES, -9999), 1)
    assert result.model.emission.means.item() == pytest.approx(20, abs=0.3) and "-9999" in result.notes[0]
    assert result.model.log_likelihood([-9999.0]) == 0


def test_one_variable_per_row_is_pivoted_on_request(read):
    text = "time,tag,value\n" + lines("{0},heat,{1}\n{0},damp,{2}", TIMES, VALUES, VALUES[::-1])
    with pytest.raises(sw.InputError, match="--pivot tag"):
        read(text)
    data = read(text, pivot="tag")
    assert data.columns == ("heat", "damp")
    np.testing.assert_array_equal(data.values.T, [VALUES, VALUES[::-1]])


def test_when_the_clocks_go_back_the_rows_keep_their_order(read):
    times = TIMES - pd.to_timedelta(np.arange(200) // 100, "h")
    data = read("time,x\n" + lines("{},{}", times, VALUES), time="time")
    assert (data.values[:, 0] == VALUES).all() and "clocks go back" in data.notes[0]


def test_wide_rows_go_on_in_the_order_of_their_time():
    frame = pd.DataFrame(VALUES.reshape(20, 10), columns=[f"Steps{n:02}" for n in range(10)])
    frame = frame.assign(Id=np.repeat(["a", "b"], 10), Hour=np.tile(TIMES[:10], 2)).iloc[[1, 0, *range(2, 20)]]
    data = sw.read_table(frame, wide=True, sequence="Id", time="Hour")
    assert data.names == ("a", "b") and (data.values[:, 0] == VALUES).all()


def test_stata_is_read_and_spss_is_refused_by_name(tmp_path, read):
    pd.DataFrame({"y": VALUES}).to_stata(tmp_path / "panel.dta", write_index=False)
    assert (sw.read_table(tmp_path / "panel.dta").values[:, 0] == VALUES).all()
    with pytest.raises(sw.InputError, match=r"\.sav files are not read"):
        read("$FL2", "panel.sav")


@pytest.mark.parametrize("int96", [False, True])
def test_old_dates_in_parquet_stay_old(tmp_path, int96):
    table = pa.table({"day": np.array(["1700", "1659", "2000"], "M8[us]"), "x": [1.5, 0.5, 2.5]})
    parquet.write_table(table, tmp_path / "old.parquet", use_deprecated_int96_timestamps=int96)
    assert sw.read_table(tmp_path / "old.parquet", time="day").values[:, 0].tolist() == [0.5, 1.5, 2.5]


def test_any_arrow_stream_is_a_table():
    words = pa.DictionaryArray.from_arrays(np.arange(200) % 3, ["a", None, "b"])

    class Relation:
        def __arrow_c_stream__(self, requested_schema=None):
            return pa.table({"x": VALUES, "word": words}).__arrow_c_stream__()

    data = sw.read_table(Relation())
    assert data.columns == ("x", "word") and np.isnan(data.values[1, 1])
    with pytest.raises(sw.InputError, match="Cast it"):
        sw.read_table(pl.DataFrame({"x": pl.Series([1, 5, 2], dtype=pl.Int128)}))


def test_hidden_sheets_are_passed_over_and_minutes_are_a_format(tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("internal").sheet_state = "veryHidden"
    for sheet in book:
        for row in [("at", "x"), *((f"0{9 - n}:30", n + 0.5) for n in range(9))]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert sw.read_table(tmp_path / "book.xlsx", time="at", date_format="%M:%S").values[0, 0] == 8.5


def test_a_deep_tiff_whose_zero_is_white(tmp_path):
    Image.fromarray(np.array([[0, 65535]], np.uint16)).save(tmp_path / "plain.tif")
    tag = b"\x06\x01\x03\x00\x01\x00\x00\x00"  # the photometric interpretation
    (tmp_path / "white.tif").write_bytes((tmp_path / "plain.tif").read_bytes().replace(tag + b"\x01", tag + b"\x00"))
    assert read_picture(tmp_path / "white.tif", "").levels.tolist() == [[255, 0]]
