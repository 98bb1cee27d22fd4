from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pages import plot_labels, visible_text

import statewise as sw

HOSTILE = ["<script>", "=1+1", "$a_b$", "Größe"]


@pytest.fixture
def machines(examples):
    return examples / "machines.csv"


def test_select_then_every_use_of_the_model(statewise, machines):
    said = statewise("select", machines, "--sequence machine --time hour --out run")
    assert said.err == "columns: 'temperature', 'vibration'\nreport: run/report.html\n"
    assert "3 states" in visible_text(Path("run/report.html").read_text())[:100]
    model, data = sw.load("run/model.json"), sw.read_table(machines, sequence="machine", time="hour")
    assert pd.read_csv("run/selection.csv").set_index("n_states")["bic"].idxmax() == 3

    assert statewise("decode run", machines).out == Path("run/states.csv").read_text()
    filtered = statewise("decode run", machines, "--probabilities filter").table()
    np.testing.assert_allclose(filtered[["p0", "p1", "p2"]], model.filter(data), atol=1e-6)
    scores = statewise("score run/model.json", machines).table()
    assert scores["machine"].tolist() == ["A", "B", "C"]
    np.testing.assert_allclose(scores["log_likelihood"], model.log_likelihoods(data))
    assert len(statewise("forecast run", machines, "--steps 4").table()) == 12
    pd.testing.assert_frame_equal(statewise("sample run --length 7 --seed 3").table(), model.sample(7, seed=3))


def test_a_shuffled_table_is_answered_in_its_own_order(statewise, machines):
    statewise("select", machines, "--sequence machine --time hour --out run")
    shuffled = pd.read_csv(machines).sample(frac=1, random_state=0)
    shuffled.iloc[:, ::-1].assign(remark="ok").rename(columns=str.upper).to_csv("new.csv", index=False, sep=";")
    decoded = statewise("decode run new.csv").table()
    assert decoded["state"].tolist() == pd.read_csv("run/states.csv")["state"][shuffled.index].tolist()
    assert decoded["TEMPERATURE"].tolist() == shuffled["temperature"].tolist()


@pytest.mark.parametrize(
    ("flags", "family", "order"),
    [
        ("--emission gaussian-full", "gaussian-full", 1),
        ("--emission autoregressive --lag 2", "autoregressive", 1),
        ("--emission mixture --components 2", "mixture", 1),
        ("--emission gaussian-diag --order 2", "gaussian-diag", 2),
        ("--emission gaussian-diag --order variable --max-depth 1 --context-emissions", "gaussian-diag", 1),
    ],
)
def test_families_and_orders(statewise, machines, flags, family, order):
    statewise("select", machines, "--sequence machine --states 2 --out run", flags)
    model = sw.load("run/model.json")
    assert (model.emission.name, model.order, model.n_states) == (family, order, 2)


@pytest.mark.parametrize("topology", ["left-right --states 3", "mask.csv"])
def test_topologies(statewise, machines, topology):
    Path("mask.csv").write_text("1,1,0\n0,1,1\n0,0,1\n")
    statewise("select", machines, "--sequence machine --out run --topology", topology)
    assert (sw.load("run/model.json").transitions > 0).tolist() == [[1, 1, 0], [0, 1, 1], [0, 0, 1]]


def test_the_songs_contexts(statewise, examples):
    statewise("select", examples / "song.txt", "--emission observed --order variable --out run")
    assert set(sw.load("run/model.json").contexts) == {(0, 0), (0, 1), (0, 2), (1,), (2,)}
    assert "5 contexts" in visible_text(Path("run/report.html").read_text())
    Path("new.csv").write_text("note\na\nb\na\n")
    assert statewise("decode run new.csv").table()["state"].tolist() == [0, 1, 0]


def test_a_table_without_a_header_is_matched_by_position(statewise, machines):
    pd.read_csv(machines).to_csv("bare.csv", index=False, header=False)
    statewise("select bare.csv --sequence x0 --columns x2 --states 3 --out bare")
    assert statewise("decode bare bare.csv").out == Path("bare/states.csv").read_text()
    statewise("select", machines, "--sequence machine --states 3 --out run")
    assert len(statewise("score run bare.csv --sequence x0").table()) == 3


def test_hostile_column_names_stay_text(statewise):
    rng = np.random.default_rng(0)
    values = rng.normal(np.repeat([0, 5, 0, 5], 30)[:, None], 1, (120, 4))
    pd.DataFrame(values, columns=HOSTILE).to_csv("t.csv", index=False)
    statewise("select t.csv --out run")
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert page.count("<script") == 1  # the timeline's own
    assert all(name in visible_text(page) for name in HOSTILE)
    assert set(HOSTILE) <= plot_labels(page)
    assert Path("run/states.csv").read_text(encoding="utf-8").startswith("step,<script>,'=1+1,$a_b$,Größe,state")
    assert statewise("decode run run/states.csv").out == Path("run/states.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--columns pressure", "'pressure' is missing"),
        ("--time hour", "--sequence"),
        ("--emission poisson", "line 2"),
        ("--emission normal", "'normal'"),
        ("--components 2", "'mixture'"),
        ("--states 2 --max-states 3", "not both"),
        ("--order deep", "'deep'"),
    ],
)
def test_bad_input_is_one_message_and_no_output(statewise, machines, flags, cause):
    said = statewise("select", machines, "--out run", flags, status=2)
    (message,) = (line for line in said.err.splitlines() if not line.startswith("note: "))
    assert (said.out, Path("run").exists()) == ("", False)
    assert cause in message


def test_an_error_in_fitting_comes_with_the_readers_notes(statewise, machines):
    assert "note: Column 'hour'" in statewise("select", machines, "--out run --emission poisson", status=2).err


def test_text_among_numbers_names_column_line_and_value(statewise):
    Path("t.csv").write_text("Title\n\na;b\n1,5;1\n2,5;7\nbroken;5\n3,5;2\n")
    message = statewise("select t.csv --out run", status=2).err
    assert all(part in message for part in ("'a'", "line 6", "'broken'"))


def test_an_input_is_never_overwritten(statewise, machines):
    Path("states.csv").write_text(machines.read_text())
    assert "overwrite" in statewise("select states.csv --out .", status=2).err
    statewise("select states.csv --states 2 --out run")
    statewise("decode run states.csv --out states.csv", status=2)
    statewise("sample run --out run/model.json", status=2)
    assert Path("states.csv").read_text() == machines.read_text()


def test_earthquake_regimes(statewise, public_data):
    said = statewise("select", public_data / "earthquakes.csv", "--emission poisson --out run")
    assert "'year'" in said.err
    assert sw.load("run/model.json").n_states == 2


def test_pewee_context_tree(statewise, public_data):
    statewise("select", public_data / "pewee.txt", "--emission observed --order variable --max-depth 6 --out run")
    contexts = sw.load("run/model.json").contexts
    assert {(1,), (2,), (0, 0), (0, 2), (0, 1, 0, 0)} <= set(contexts)
    assert max(map(len, contexts)) == 4


def test_decoded_output_reads_back_when_an_input_column_is_called_state(statewise, examples, tmp_path):
    pd.read_csv(examples / "machines.csv").rename(columns={"machine": "state"}).to_csv("us.csv", index=False)
    statewise("select us.csv --sequence state --time hour --states 3 --out run")
    assert statewise("score run run/states.csv").out == statewise("score run us.csv").out
