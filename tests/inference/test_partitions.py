"""A table in partitions gives what it gives in memory, however the partitions fall."""

import socket
import subprocess
import sys
import threading

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask import delayed
from distributed import Client, LocalCluster

import statewise as sw
from statewise.cli.terminal import on_cluster
from statewise.readers import parquet_parts, partitioned
from statewise.tasks.selecting import SELECTION_FILES
from statewise.tasks.user_files import read_large_for_model
from statewise_studies.misfit.kinds import path, sticky
from statewise_studies.own import own_case, select_model
from statewise_studies.presentation.own import own_section

KEYS = {"sequence": "id", "time": "t"}


def generated(rows=9000):
    rng = np.random.default_rng(0)
    states = path(sticky(2, 0.95), rows, rng)
    frame = pd.DataFrame(
        {"id": np.repeat(["a", "b", "c"], [rows - 1010, 10, 1000]), "t": range(rows), "z": rng.normal(size=rows)}
    )
    words = np.where(rng.random(rows) < 0.2 + 0.6 * states, "up", "down").astype(object)
    words[rows - 77] = "rare"
    return frame.assign(x=np.where(rng.random(rows) < 0.02, np.nan, rng.normal(2 * states)), word=words)


def cut(frame, edges):
    return dd.from_delayed(
        [delayed(frame.iloc[a:b]) for a, b in zip([0, *edges], [*edges, None], strict=True)], meta=frame[:0]
    )


@pytest.mark.parametrize("edges", [[4000], [1, 2, 2, 700, 3000, 7990, 7995, 8000, 8999]], ids=len)
@pytest.mark.parametrize("keywords", [{}, {"lag": 2, "transitions_on": ["z"]}], ids=str)
def test_fits_scores_and_paths_agree_with_those_in_memory(edges, keywords):
    frame, reading = generated(), KEYS | {"columns": ["x", "word"]}
    whole, lazy = sw.read_table(frame, **reading), sw.read_table(cut(frame, edges), **reading)
    start = sw.fit(whole, 2, max_iterations=1, restarts=1, **keywords).model
    expected, found = (sw.fit(data, initial=start, max_iterations=4, tolerance=None) for data in (whole, lazy))
    assert (found.log_likelihood, found.usual_bic) == pytest.approx(
        (expected.log_likelihood, expected.usual_bic), rel=1e-9
    )
    np.testing.assert_allclose(found.model.emission.describe(), expected.model.emission.describe(), rtol=1e-9)
    np.testing.assert_allclose(found.model.transitions, expected.model.transitions, rtol=1e-9)
    assert found.model.log_likelihood(lazy) == pytest.approx(expected.model.log_likelihood(whole), rel=1e-9)
    assert found.model.decode(lazy).compute()["state"].tolist() == expected.model.decode(whole).tolist()


@pytest.mark.parametrize("search", [sw.select, sw.discover])
def test_a_search_runs_on_a_sample_that_has_every_symbol(search, monkeypatch):
    monkeypatch.setattr(partitioned, "SAMPLED_CELLS", 15_000)
    lazy = sw.read_table(cut(generated(), [3000, 6000]), columns=["x", "word"], **KEYS)
    found = search(lazy)
    assert lazy.sample.n_rows < 5000 and (found.model.n_states, found.verdict) == (2, "close")
    assert found.log_likelihood == pytest.approx(found.model.log_likelihood(generated()), rel=1e-9)
    assert found.table["bic"].notna().all() and found.model.sequence_column == "id"


def test_what_cannot_work_in_partitions_is_refused_by_name():
    frame = generated()
    lazy = sw.read_table(cut(frame, [4000]), **KEYS)
    for keywords in {"stays": "free"}, {"per_sequence": ["mean"]}, {"criterion": "icl"}:
        with pytest.raises(sw.InputError, match=next(iter(keywords))):
            sw.select(lazy, **keywords)
    with pytest.raises(sw.InputError, match="'a' lie apart"):
        sw.read_table(cut(pd.concat([frame[4000:], frame[:4000]]), [5000]), **KEYS)
    with pytest.raises(sw.InputError, match="backwards"):
        sw.fit(sw.read_table(cut(pd.concat([frame[2000:4000], frame[:2000]]), [2000]), **KEYS), 2)


@pytest.mark.slow
def test_a_worker_that_dies_changes_nothing():
    lazy = sw.read_table(cut(generated(), [2000, 4000, 6000]), columns=["x"], **KEYS)
    start = sw.fit(generated()[["x"]], 2, max_iterations=1, restarts=1).model
    keywords = {"initial": start, "max_iterations": 6, "tolerance": None}
    expected = sw.fit(lazy, **keywords)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster),
    ):
        killed = []

        def kill_a_worker(status):
            if status.startswith("Pass 3"):
                killed.append(cluster.workers[0].process.process._process)
                killed[0].kill()

        found = sw.fit(lazy, progress=kill_a_worker, **keywords)
    assert killed and found.history.tolist() == expected.history.tolist()


@pytest.mark.slow
def test_the_commands_read_large_parquet_lazily_and_decode_to_parquet(tmp_path):
    frame = generated().drop(columns="z")
    cut(frame, [3000, 6000]).to_parquet(tmp_path / "big.parquet", write_index=False)
    small_limit = (
        "from statewise.basics import limits; limits.MAX_TABLE_CELLS = 30_000; from statewise.cli import main; main()"
    )
    for command in "select big.parquet --sequence id --time t --out run", "decode run big.parquet --out states":
        subprocess.run([sys.executable, "-c", small_limit, *command.split()], cwd=tmp_path, check=True)
    assert (tmp_path / "run/report.html").exists() and not (tmp_path / "run/states.csv").exists()
    assert (
        pd.read_parquet(tmp_path / "states")["state"].tolist()
        == sw.load(tmp_path / "run/model.json").decode(frame).tolist()
    )


def test_a_summary_needs_no_client_that_has_closed():
    frame = generated(2000)[["x"]]
    keywords = {"initial": sw.fit(frame, 2, restarts=1).model, "max_iterations": 2, "tolerance": None}
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster, Client(cluster):
        found = sw.fit(sw.read_table(cut(frame, [900])), **keywords)
    np.testing.assert_allclose(found.summary()["se"], sw.fit(frame, **keywords).summary()["se"], rtol=1e-4)


def test_one_thread_reads_all_partitions_when_one_is_asked_for():
    readers = set()

    def noted(part):
        readers.add(threading.get_ident())
        return part

    frame = generated(2000)[["x"]]
    lazy = sw.read_table(cut(frame, range(100, 2000, 100)).map_partitions(noted, meta=frame[:0]))
    readers.clear()
    with dask.config.set(num_workers=4):
        sw.fit(lazy, 2, threads=1, restarts=1, max_iterations=2)
    assert len(readers) == 1


def test_a_scheduler_that_does_not_answer_is_named():
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))  # ours, and never listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(sw.InputError, match=f"No Dask scheduler answers at {address}"), on_cluster(address):
            pass


def test_a_large_table_is_read_with_the_models_date_format_and_codes(tmp_path):
    frame = generated(2000)[["x"]].fillna(-7.0)
    frame["t"] = pd.date_range("2024-01-01", periods=2000, freq="h").strftime("%Hh %d.%m.%y")
    frame.to_parquet(tmp_path / "t.parquet")
    found = sw.fit(sw.read_table(frame, time="t", date_format="%Hh %d.%m.%y", missing=[-7]), 2, restarts=1)
    lazy = read_large_for_model(tmp_path / "t.parquet", {}, found.model.schema)
    assert found.model.log_likelihood(lazy) == pytest.approx(found.log_likelihood, rel=1e-9)


def test_a_study_of_a_large_table_has_all_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parquet_parts, "MAX_TABLE_CELLS", 0)
    monkeypatch.setattr(parquet_parts, "PART_ROWS", 700)
    frame = generated(2000)[["id", "t", "x"]]
    frame.to_parquet("big.parquet")
    study = {"input": "big.parquet", **KEYS, "options": {"max_states": 2}}
    case = own_case({"studies": {"big": study}, "seed": 0, "jobs_per_study": 1}, "big")
    select_model(case)
    assert set(SELECTION_FILES) <= {file.name for file in case.path.iterdir()}
    expected = sw.load(case.path / "model.json").decode(frame)
    assert pd.read_csv(case.path / "states.csv")["state"].tolist() == expected.tolist()
    assert "sample of the rows" in own_section(case)
