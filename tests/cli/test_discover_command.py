import numpy as np
import pandas as pd

import statewise as sw
from statewise.cli import choosing
from statewise_studies.misfit.kinds import KINDS


def test_discover_says_why_and_writes_its_steps(statewise):
    pd.DataFrame({"step": KINDS["plain"].draw(3000, np.random.default_rng(1))[0]}).to_csv("steps.csv", index=False)
    assert "discover" in statewise("select steps.csv --out plain").err
    said = statewise("discover steps.csv --out run")
    assert "with a gamma distribution for 'step'" in " ".join(said.out.split())
    assert sw.load("run/model.json").n_states == 3
    assert pd.read_csv("run/steps.csv").query("kept")["explanation"].tolist() == ["gaussian", "gamma"]


def test_the_model_is_saved_though_the_page_fails(statewise, examples, monkeypatch, tmp_path):
    def fail(*_):
        raise MemoryError

    statewise("select", examples / "machines.csv", "--sequence machine --states 2 --out run")
    monkeypatch.setattr(choosing, "_write_page", fail)
    said = statewise("select", examples / "machines.csv", "--sequence machine --out run", status=1)
    assert "report.html could not be made" in said.err
    assert sw.load("run/model.json").n_states == 3
    assert not (tmp_path / "run/report.html").exists()
