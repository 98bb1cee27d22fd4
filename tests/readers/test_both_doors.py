"""The same generated tables, read in memory and in partitions that are cut at random places, mean the same."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from pyarrow import parquet

import statewise as sw
from statewise.readers import parquet_parts, partitioned
from statewise.tasks.large_tables import row_writers
from statewise.tasks.row_tables import segments_table

ROWS = 1200
STEP = np.arange(ROWS)
REGIME = STEP // 50 % 2
EARLY = STEP < ROWS // 3
SEAM = 600  # every cut has one here


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def table(**columns):
    return pd.DataFrame({"x": np.random.default_rng(0).normal(3.0 * REGIME), **columns})


def noise(seed):
    return np.random.default_rng(seed).normal(size=ROWS)


def cut(frame, seed):
    """With a partition of one row, and an empty one."""
    edges = sorted([*np.random.default_rng(seed).integers(ROWS, size=4), 100, SEAM, SEAM, SEAM + 1])
    parts = [dask.delayed(frame.iloc[a:b]) for a, b in zip([0, *edges], [*edges, None], strict=True)]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(parts, meta=frame[:0])


def assert_alike(lazy, whole):
    assert (lazy.columns, lazy.notes, lazy.n_rows) == (whole.columns, whole.notes, whole.n_rows)
    assert (lazy.sample.sequence_column, lazy.sample.time_column) == (whole.sequence_column, whole.time_column)
    assert lazy.uneven == whole.uneven
    model = sw.fit(whole, 2, restarts=1, max_iterations=5, threads=1).model
    assert model.log_likelihood(lazy) == pytest.approx(model.log_likelihood(whole), rel=1e-9)
    return model


IDS = np.repeat(["a", "b", "c"], [SEAM, 150, ROWS - SEAM - 150])
HOURS = pd.date_range("2024-01-01", periods=ROWS, freq="h")
CODED = np.where(STEP % 97 == 50, -999.9, noise(1))
TABLES = {
    "empty at first": (table(late=np.where(EARLY, np.nan, noise(1))), {}),
    "empty at last": (table(early=np.where(EARLY, noise(1), np.nan)), {}),
    "constant at first": (table(mode=np.where(EARLY | (REGIME == 0), "off", "on")), {}),
    "words that begin late": (table(mode=np.where(EARLY, None, np.where(noise(1) > 0, "up", "down"))), {}),
    "bookkeeping": (table(id=IDS, row=STEP, when=HOURS, nothing=np.nan), {}),
    "a narrow code": (table(y=CODED.astype("float32")), {}),
    "a declared narrow code": (table(y=CODED.astype("float32")), {"missing": [-999.9]}),
    "a code that is kept": (table(y=CODED), {"missing": []}),
    "a rare code beside another": (table(y=np.select([STEP == 777, STEP % 40 == 0], [-999, -9999], noise(1))), {}),
    "a code in one cell": (table(y=np.where(STEP == 777, 9999, noise(1))), {}),
    "a rare declared word": (table(y=np.select([STEP == 777, noise(1) > 0], ["?", "a"], "b")), {"missing": "?"}),
    "a code in one column only": (table(y=np.where(STEP % 97, noise(1), 9999), z=9999 + (9 * noise(2)).round()), {}),
    "names in another case": (table(id=IDS, t=STEP), {"sequence": "ID", "time": "T", "columns": ["X"]}),
    "a time in the index": (table(t=HOURS).set_index("t"), {"time": "t"}),
    "an id in the index": (table(id=IDS).set_index("id"), {"sequence": "id"}),
    "an index without a role": (table(t=HOURS).set_index("t"), {}),
    "a gap at a seam": (table(t=STEP + 40 * (STEP >= SEAM) + 9 * (STEP > 900)), {"time": "t"}),
    "a repeated time at a seam": (table(t=STEP - (STEP >= SEAM)), {"time": "t"}),
    "working days": (table(t=pd.bdate_range("2020-01-01", periods=ROWS)), {"time": "t"}),
    "the day first": (table(t=HOURS.strftime("%d/%m/%Y %H:%M")), {"time": "t"}),
    "a date format": (table(t=HOURS.strftime("%Hh %d.%m.%y")), {"time": "t", "date_format": "%Hh %d.%m.%y"}),
    "a zone": (table(t=HOURS.tz_localize("Asia/Kolkata")), {"time": "t"}),
    "a time in two columns": (table(day=STEP // 24, hour=STEP % 24), {"time": ["day", "hour"]}),
    "a nullable boolean": (table(on=pd.array(np.where(STEP % 7, noise(1) > 0, None), "boolean")), {}),
}


@pytest.mark.parametrize("sampled_cells", [1_000_000, 1500], ids=["whole", "sampled"])
@pytest.mark.parametrize("name", TABLES)
def test_a_frame_means_the_same_in_partitions(name, sampled_cells, monkeypatch):
    monkeypatch.setattr(partitioned, "SAMPLED_CELLS", sampled_cells)
    frame, keywords = TABLES[name]
    assert_alike(sw.read_table(cut(frame, [*name.encode()]), **keywords), sw.read_table(frame, **keywords))


def through_both(path, monkeypatch, **keywords):
    whole = sw.read_table(path, **keywords)
    with monkeypatch.context() as patch:
        patch.setattr(parquet_parts, "MAX_TABLE_CELLS", 0)
        patch.setattr(parquet_parts, "PART_ROWS", 170)
        return sw.read_table(path, **keywords), whole


@pytest.mark.parametrize("name", TABLES)
def test_a_file_means_the_same_in_partitions(name, tmp_path, monkeypatch):
    frame, keywords = TABLES[name]
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=500)
    lazy, whole = through_both(tmp_path / "t.parquet", monkeypatch, **keywords)
    assert len(lazy.parts) == 8  # cut by rows, within the row groups too
    assert_alike(lazy, whole)


def test_a_search_sees_a_column_that_begins_late():
    frame = pd.DataFrame({"idle": noise(1), "late": np.where(EARLY, np.nan, 5 * REGIME + noise(2))})
    assert sw.select(sw.read_table(cut(frame, 0)), threads=1).model.n_states == 2


def test_a_partition_does_not_choose_its_own_order_of_day_and_month():
    lazy = sw.read_table(cut(TABLES["the day first"][0], 0), time="t")
    times = np.concatenate([lazy.reading(*part.compute()).clock for part in lazy.parts])
    np.testing.assert_allclose(times, (HOURS - pd.Timestamp(0)) / pd.Timedelta(days=1), rtol=1e-12)


def test_a_refusal_cites_the_row_of_the_whole_table():
    with pytest.raises(sw.InputError, match=f"backwards at row {SEAM}"):
        sw.read_table(cut(table(t=STEP - 10.5 * (STEP >= SEAM)), 0), time="t")


def refusal(use, data):
    with pytest.raises(sw.InputError) as caught:
        dask.compute(use(data))
    return str(caught.value)


@pytest.mark.parametrize("row", [450, SEAM + 1, ROWS - 1])
@pytest.mark.parametrize("door", ["frame", "file", "folder"])
def test_a_model_refuses_a_cell_by_its_place_in_the_whole_table(door, row, tmp_path, monkeypatch):
    counts = pd.DataFrame({"x": np.random.default_rng(0).poisson(2 + 6 * REGIME)})
    model = sw.fit(counts, 2, emission="poisson", restarts=1, max_iterations=5, threads=1).model
    counts.loc[row, "x"] = -2
    counts.to_parquet(tmp_path / "t.parquet")
    (tmp_path / "files").mkdir()
    counts[:400].to_parquet(tmp_path / "files/a.parquet", index=False)
    counts[400:].to_parquet(tmp_path / "files/b.parquet", index=False)
    if door == "frame":
        lazy, whole = sw.read_table(cut(counts, 0)), sw.read_table(counts)
    else:
        lazy, whole = through_both(tmp_path / ("t.parquet" if door == "file" else "files"), monkeypatch)
    for use in model.log_likelihood, model.decode, lambda data: sw.fit(data, 2, emission="poisson"):
        assert refusal(use, lazy) == refusal(use, whole)


def test_cells_that_a_model_cannot_score_get_the_same_warning():
    frame = pd.DataFrame({"y": np.where(noise(1) > REGIME, "up", "down")})
    model = sw.fit(frame, 2, restarts=1, max_iterations=5, threads=1).model
    frame.loc[[450, SEAM, 900], "y"] = "aside"
    for use in model.log_likelihood, model.decode:
        for data in frame, sw.read_table(cut(frame, 0)):
            with pytest.warns(UserWarning, match="row 450: .* 'aside', .* in 3 cells") as caught:
                use(data)
            assert len(caught) == 1


def test_a_stray_word_outside_the_sample_is_refused_unless_declared(monkeypatch):
    monkeypatch.setattr(partitioned, "SAMPLED_CELLS", 600)
    frame = table(y=np.where(STEP == 777, "lost", noise(1).astype(object)))
    for data in frame, cut(frame, 0):
        assert "'y', row 777: 'lost'" in refusal(lambda own: sw.fit(sw.read_table(own), 2, restarts=1), data)
    assert_alike(sw.read_table(cut(frame, 0), missing="lost"), sw.read_table(frame, missing="lost"))


@pytest.mark.parametrize(("folder", "keywords"), [("files", {}), ("t.parquet", {}), ("t.parquet", {"time": "t"})])
def test_a_folder_means_the_same_in_partitions(folder, keywords, tmp_path, monkeypatch):
    frame = table(t=STEP, file=np.where(noise(1) > 0, "mine", "yours"))
    path = tmp_path / folder
    path.mkdir()
    frame[:0].to_parquet(path / "0.parquet")
    frame[:500].to_parquet(path / "2.parquet")
    frame[500:][["file", "t", "x"]].to_parquet(path / "10.parquet")
    frame.to_parquet(path / "_old.parquet")
    lazy, whole = through_both(path, monkeypatch, **keywords)
    assert whole.n_rows == ROWS
    decoded = assert_alike(lazy, whole).decode(lazy).compute()
    assert decoded["file"].tolist() == frame["file"].tolist()
    assert ("source_file" in decoded) == (not keywords)


@pytest.mark.parametrize("other", [{"y": 1.0}, {"x": 1.0, "y": 1.0}], ids=["another", "one more"])
@pytest.mark.parametrize("most_cells", [0, 10**8], ids=["partitions", "memory"])
def test_files_whose_columns_differ_are_refused(other, most_cells, tmp_path, monkeypatch):
    table().to_parquet(tmp_path / "a.parquet")
    pd.DataFrame([other]).to_parquet(tmp_path / "b.parquet")
    monkeypatch.setattr(parquet_parts, "MAX_TABLE_CELLS", most_cells)
    with pytest.raises(sw.InputError, match=r"b\.parquet: .*olumn"):
        sw.read_table(tmp_path)


def test_the_names_of_folders_keep_their_spelling(tmp_path, monkeypatch):
    frame = table(id=np.repeat(["001", "010"], ROWS // 2), month=np.tile(np.repeat(["03", "10"], ROWS // 4), 2))
    frame.to_parquet(tmp_path / "t", partition_cols=["id", "month"])
    lazy, whole = through_both(tmp_path / "t", monkeypatch, sequence="id")
    assert whole.names == ("001", "010")
    assert_alike(lazy, whole).decode(lazy).to_parquet(tmp_path / "states")
    assert (
        pd.read_parquet(tmp_path / "states")[["id", "month"]].values.tolist() == frame[["id", "month"]].values.tolist()
    )


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(5, 5 + 2 * ROWS, 2, name="t"), HOURS.rename("t")], ids=["range", "dates"]
)
def test_decoded_parquet_reads_back_whole_and_in_order(index, tmp_path, monkeypatch):
    frame = table(on=np.where(STEP == 700, None, noise(1) > 0)).set_axis(index)
    frame.to_parquet(tmp_path / "t.parquet")
    whole = sw.read_table(tmp_path / "t.parquet", time="t")
    monkeypatch.setattr(parquet_parts, "MAX_TABLE_CELLS", 0)
    monkeypatch.setattr(parquet_parts, "PART_ROWS", 100)
    lazy = sw.read_table(tmp_path / "t.parquet", time="t")
    model = assert_alike(lazy, whole)
    out = tmp_path / "states"
    model.decode(lazy).to_parquet(out, write_index=False)
    assert len(list(out.iterdir())) == 12
    for back in pd.read_parquet(out), parquet.read_table(out).to_pandas(), pl.read_parquet(out).to_pandas():
        assert back["t"].tolist() == index.tolist()
        assert back["state"].tolist() == model.decode(whole).tolist()
    assert parquet.read_table(out)["on"].to_pylist() == frame["on"].tolist()


@pytest.mark.parametrize("keywords", [{}, {"sequence": "id"}, {"sequence": "id", "time": "t"}], ids=len)
def test_the_files_of_states_and_episodes_are_those_in_memory(keywords, tmp_path):
    frame = table(id=IDS, t=10 * STEP)
    whole = sw.read_table(frame, columns=["x"], **keywords)
    lazy = sw.read_table(cut(frame, 0), columns=["x"], **keywords)
    model = assert_alike(lazy, whole)
    for name, write in row_writers(model, lazy).items():
        write(tmp_path / name)
    assert pd.read_csv(tmp_path / "states.csv")["state"].tolist() == model.decode(whole).tolist()
    expected = segments_table(model, model.applied_to(whole))
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "segments.csv"), expected, check_dtype=False, atol=2e-6)


@pytest.mark.parametrize("keywords", [{}, {"time": "when"}], ids=["dates that are only in order", "named dates"])
def test_a_daily_cycle_runs_on_the_same_clock(keywords):
    frame = table(when=HOURS.tz_localize("Asia/Kolkata"))
    whole = sw.read_table(frame, **keywords)
    model = sw.fit(whole, 2, means_on=[sw.Cycle("1D")], restarts=1, max_iterations=5, threads=1).model
    lazy = sw.read_table(cut(frame, 0), **keywords)
    assert model.log_likelihood(lazy) == pytest.approx(model.log_likelihood(whole), rel=1e-9)


def test_dates_that_a_partition_would_put_in_another_century_are_refused():
    frame = table(t=pd.date_range("1940-01-13", periods=ROWS, freq="20D").strftime("%d/%m/%y"))
    with pytest.raises(sw.InputError, match="four digits"):
        sw.read_table(cut(frame, 0), time="t")
