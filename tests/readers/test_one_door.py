"""Whatever holds a table, and however it is written, it gives one answer."""

import csv
import decimal
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import train_test_split

import statewise as sw
from statewise.data.cells import is_number, number_in, numbers_in, plain_numbers
from statewise.readers.tables import training_data

VALUES = np.random.default_rng(0).normal([0, 100], [1, 20], (60, 2)).round(2)
DAYS = pd.date_range("2024-01-01", periods=30)
PANEL = pd.DataFrame({"date": DAYS.repeat(2), "ticker": ["A", "B"] * 30, "x": VALUES[:, 0], "y": VALUES[:, 1]})
HOLDERS = {
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "arrow types": lambda frame: pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "dates": lambda frame: pl.from_pandas(frame).cast({"date": pl.Date}).to_pandas(use_pyarrow_extension_array=True),
    "zones": lambda frame: frame.assign(date=frame["date"].dt.tz_localize("CET").astype("timestamp[us, CET][pyarrow]")),
    "periods": lambda frame: frame.assign(date=frame["date"].dt.to_period("D")),
    "decimals": lambda frame: pa.table(frame.assign(x=[decimal.Decimal(f"{x:.2f}") for x in frame["x"]])),
    "index": lambda frame: frame.set_index(["date", "ticker"]),
    "index and column": lambda frame: frame.set_index("date", drop=False),
}


@pytest.fixture(scope="module")
def model():
    return sw.fit(sw.read_table(PANEL, sequence="ticker", time="date"), 2, threads=1).model


@pytest.mark.parametrize("holder", HOLDERS)
def test_every_holder_is_read_and_matched_by_name(model, holder):
    table = HOLDERS[holder](PANEL.iloc[::-1, ::-1].reset_index(drop=True))
    data = sw.read_table(table, sequence="ticker", time="date")
    assert (data.columns, data.values.tolist()) == (
        ("y", "x"),
        [*VALUES[1::2, ::-1].tolist(), *VALUES[::2, ::-1].tolist()],
    )
    np.testing.assert_allclose(model.log_likelihoods(table), model.log_likelihoods(PANEL)[::-1])
    np.testing.assert_allclose(model.log_likelihood([table, table]), 2 * model.log_likelihood(PANEL))


def test_decimals_in_parquet_are_numbers(tmp_path):
    pl.from_pandas(PANEL[["x"]]).cast(pl.Decimal(9, 2)).write_parquet(tmp_path / "t.parquet")
    assert sw.read_table(tmp_path / "t.parquet").values[:, 0].tolist() == VALUES[:, 0].tolist()


def test_a_polars_column_is_a_series():
    data = training_data([pl.Series("level", [1.5, None]), pl.Series("level", [2.5])])
    assert (data.columns, data.lengths.tolist()) == (("level",), [2, 1])


@pytest.mark.parametrize("kind", [pd.Series, pd.DataFrame, lambda x, index: pd.DataFrame({"level": x}, index)])
def test_a_dated_index_is_remarked_if_it_runs_backwards(kind):
    data = training_data(kind(VALUES[:30, 0], DAYS[::-1]))
    assert "runs backwards" in data.notes[0]
    assert (data.values[:, 0].tolist(), data.times) == (VALUES[:30, 0].tolist(), None)


def test_a_panel_in_the_index_is_remarked():
    data = training_data(PANEL.set_index(["date", "ticker"]))
    assert data.columns == ("x", "y")
    assert [note[:15] for note in data.notes if "--sequence" in note] == ["Column 'date' h", "Column 'ticker'"]


def test_declared_symbols_count():
    weather = pd.Series(pd.Categorical(["sun", "rain", "sun"] * 9, ["sun", "snow", "rain"]), name="weather")
    for data in (weather, weather.to_frame(), pl.from_pandas(weather).cast(pl.Enum(["sun", "snow", "rain"]))):
        assert training_data(data).alphabets == (("rain", "snow", "sun"),)
    assert np.isfinite(sw.fit(weather, 1).model.log_likelihood(["sun", "snow"]))
    ratings = training_data(pd.Series(pd.Categorical([1, 3, 1], [1, 2, 3])))
    assert (ratings.values[:, 0].tolist(), ratings.declared["x"].tolist()) == ([1, 3, 1], [1, 2, 3])
    assert sw.fit(ratings, 1, emission="categorical").model.emission.symbols == (1, 2, 3)


def test_spare_columns_follow_the_rows_and_are_parsed_only_on_demand(read):
    text = "who;t;x;wind;price\nb;2;1;4;1,234\na;1;2;5;2,345\nb;1;3;6;3,456\n"
    data = pickle.loads(pickle.dumps(read(text, sequence="who", time="t", columns=["x"])))
    assert data.available == ("x", "who", "t", "wind", "price")
    assert (data.cells("wind")[0].tolist(), data.cells("who")[1]) == ([6, 4, 5], ("a", "b"))
    assert data[1].with_columns([3]).cells("x")[0].tolist() == [2]
    with pytest.raises(sw.InputError, match="--decimal"):
        data.cells("price")


def test_scikit_learn_splits_sequences():
    data = sw.read_table(PANEL.assign(take=np.arange(60) // 6), sequence="take", columns=["x"])
    train, test, _, labels = train_test_split(data, np.arange(10), random_state=0)
    assert (len(train), test.names) == (7, tuple(map(str, labels)))
    assert test.values[:, 0].tolist() == VALUES[:, 0].reshape(10, 6)[labels].ravel().tolist()


@pytest.mark.parametrize("text", ["1", "+1.", "-.5E-3", "Inf", "\u22122", "1_0", "0x1", "\uff13", "1e", "--1", "1d3"])
def test_there_is_one_definition_of_a_number(text):
    number, quick = number_in(text), plain_numbers([text])
    assert is_number([text])[0] != np.isnan(number)
    np.testing.assert_array_equal(numbers_in([text], "."), [number])
    assert quick is None or quick[0] == number


@pytest.mark.parametrize("name", ["timestamps", "a"])
@pytest.mark.parametrize("spelling", ["{:.2E}", "{:.0f}", "{:.4g}"])
def test_a_rounded_clock_is_set_aside(read, name, spelling):
    noise = np.random.default_rng(0).normal(size=1500)
    data = read(f"{name},x\n" + "".join(f"{spelling.format(0.7 * t)},{x}\n" for t, x in enumerate(noise, 1)))
    assert (data.columns, data.notes) == (("x",), (f"Column {name!r} counts rows or time, and is not modelled.",))


def test_a_running_total_is_no_clock():
    counts = np.random.default_rng(0).poisson(0.7, (1500, 2))
    assert sw.read_table(pd.DataFrame({"total": counts[:, 0].cumsum(), "x": counts[:, 1]})).columns == ("total", "x")


DAY_SPELLINGS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y", "%y.%m.%d", "%y/%m/%d"),
    *("%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%d%b%y", "%Y%m%d"),
]


def random_table(rng):
    """A panel with dates in some spelling, and its rows in some order. Also the values that it holds."""
    rows, step = int(rng.integers(12, 80)), rng.choice(["D", "B", "W", "MS", "QS", "7h", "37min"])
    spelling = rng.choice(DAY_SPELLINGS + ["%b-%y", "%Y-%m", "%B %Y"] * 2 * step.endswith("S"))
    if step[0].isdigit():
        spelling += "%H%M" if spelling == "%Y%m%d" else rng.choice([" %H:%M", " %H:%M:%S", " %I:%M %p"])
    spelling = str(spelling)
    start = pd.Timestamp("1935-01-01") + pd.Timedelta(days=int(rng.integers(33_000)))
    values = rng.normal(0, 900, (2 * rows, 2)).round(2)
    values[1:][rng.random((2 * rows - 1, 2)) < rng.choice([0, 0.1])] = np.nan
    days = np.tile(pd.date_range(start, periods=rows, freq=step).strftime(spelling), 2)
    frame = pd.DataFrame({"site": np.repeat(["Köln", "Lyon"], rows), "day": days, "a": values[:, 0], "b": values[:, 1]})
    orders = [frame, frame, frame[::-1], frame.sample(frac=1, random_state=rng), frame.sort_values("day")]
    return orders[rng.integers(len(orders))].reset_index(drop=True)[rng.permutation(frame.columns)], values, spelling


def random_container(frame, rng, folder):
    kind = rng.choice(["csv", "csv", "csv", "csv.gz", "txt", "zip", "xlsx", "parquet", "polars", "index"])
    path = folder / f"t.{kind}"
    if kind in ("polars", "index"):
        return pl.from_pandas(frame) if kind == "polars" else frame.set_index(["day", "site"])
    if kind == "parquet":
        frame.to_parquet(path)
    elif kind == "xlsx":
        frame.to_excel(path, index=False, startrow=int(rng.integers(3)), startcol=int(rng.integers(2)))
    else:
        separator, encoding = rng.choice(list(",;\t|")), rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        header, body = frame.to_csv(
            index=False,
            sep=str(separator),
            decimal=str(rng.choice(list(".,"))),
            na_rep=str(rng.choice(["", "NA", "#N/A"])),
            quoting=[csv.QUOTE_MINIMAL, csv.QUOTE_ALL][rng.integers(2)],
        ).split("\n", 1)
        title = rng.choice(["", "", "Station export\n\n", "# made by a logger\n"])
        units = separator.join({"a": "mm", "b": "hPa"}.get(name, "") for name in frame) + "\n"
        text = f"{title}{header}\n{units * (rng.random() < 0.3)}{body}".replace("\n", rng.choice(["\n", "\r\n"]))
        with pd.io.common.get_handle(path, "wb", compression="infer", is_text=False) as file:
            file.handle.write(text.encode(encoding))
    return path


@pytest.mark.parametrize("seed", range(100))
def test_any_spelling_layout_and_container_gives_the_table_or_asks_for_the_format(seed, tmp_path):
    rng = np.random.default_rng(seed)
    frame, values, spelling = random_table(rng)
    source = random_container(frame, rng, tmp_path)
    try:
        data = sw.read_table(source, sequence="site", time="day")
    except sw.InputError as error:
        assert "the order of the rows depends on which" in str(error) and "--date-format" in str(error)
        data = sw.read_table(source, sequence="site", time="day", date_format=spelling)
    data = data[[data.names.index(name) for name in ("Köln", "Lyon")]]
    assert sorted(data.columns) == ["a", "b"]
    np.testing.assert_array_equal(np.column_stack([data.cells(name)[0] for name in "ab"]), values)


def test_a_dated_index_in_order_is_kept_for_display():
    data = training_data(pd.Series(VALUES[:30, 0], DAYS.tz_localize("CET").rename("day")))
    assert (data.times_name, data.time_column, (data.times == DAYS).all()) == ("day", None, True)
