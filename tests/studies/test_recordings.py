"""The study of labelled recordings, on generated stand-ins for its data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from statewise.discovery.proposers import PROPOSERS
from statewise_studies import recordings
from statewise_studies.frame.case import Case, Results
from statewise_studies.frame.trials import stacked
from statewise_studies.planner.invocation import Invocation
from statewise_studies.planner.run import Run
from statewise_studies.presentation import recordings as shown
from statewise_studies.recordings import methods, stresses
from statewise_studies.recordings.benchmarks import Recording
from statewise_studies.recordings.fields import FIELDS
from statewise_studies.recordings.scores import agreement

LEVELS = np.repeat([0, 1, 0, 1], 100)
LABELS = np.where(np.arange(400) % 100 < 10, -1, LEVELS)


@pytest.fixture
def planned(configure, root, tmp_path):
    """A run whose data folder has one field, with two plain levels."""
    for name in ("regimes/TSSB", "regimes/SKAB", "regimes/TCPD", "fields"):
        Path(name).mkdir(parents=True)
    np.savez("fields/ion.npz", names=["one"], x0=np.random.default_rng(0).normal(12.0 * LEVELS)[:, None], y0=LABELS)

    def planned(**settings):
        config = configure(data_dir=".", paper_studies=["recordings"], recordings={"sets": ["ion", "af"], **settings})
        return Run(config, Invocation(root, tmp_path))

    return planned


def results_of(case):
    case.path.mkdir(parents=True)
    stacked([trial() for trial in recordings.trials(case)], "scores").to_csv(case.path / "scores.csv", index=False)
    return Results([case])


def test_the_sets_that_are_there_are_scored_and_the_others_named(planned):
    run = planned(robustness=False, proposers=False)
    results = results_of(*run.cases["recordings"])
    scores = shown.fields_summary(results).set_index("method")
    assert list(scores.columns) == ["ion"]
    assert scores["ion"].drop("No change").tolist() == pytest.approx([1] * 6)
    assert [len(table.shown(results).rows) for table in shown.SECTION.exhibits] == [0, 7, 2, 0, 0]
    (gap,) = (gap for gap in run.left_out(False) if "fields/af.npz" in gap.why)
    assert "fields/ion.npz" not in gap.why


def test_each_change_and_each_proposer_gets_a_row(planned):
    results = results_of(*planned(alternatives=False, told=False, baselines=False).cases["recordings"])
    assert shown.robustness_summary(results)["series"].tolist() == [1, 1, 1]
    assert shown.proposers_summary(results)["method"].tolist()[1:] == [f"Without {name}" for name in PROPOSERS]


def test_a_report_half_is_scored_and_nothing_more(configure, monkeypatch):
    series = [Recording(str(index), np.zeros(1), []) for index in range(4)]
    monkeypatch.setattr(recordings, "BENCHMARKS", {"TSSB": (None, lambda _: series)})
    monkeypatch.setattr(Case, "file", lambda *_: None)
    case = Case("recordings", configure()["recordings"], {"also_has": []})
    parts = {trial.args[2].name: trial.args[3] for trial in recordings.trials(case)}
    stressed = ["robustness", "proposers"]
    assert parts == {"0": stressed, "1": ["scores"], "2": stressed, "3": ["scores"]}


def test_the_proposers_come_back_in_order_after_a_failure():
    before = list(PROPOSERS.items())
    with pytest.raises(KeyError), stresses.without_proposer(before[0][0]):
        PROPOSERS[before[0][0]]
    assert list(PROPOSERS.items()) == before


def test_rows_without_a_label_are_neither_scored_nor_told():
    assert agreement([LABELS], np.where(LABELS < 0, 1 - LEVELS, LEVELS))["ami"] == pytest.approx(1)
    told = pd.Series(methods.few_labels(LABELS, np.random.default_rng(0))).dropna()
    assert told.value_counts().tolist() == [10, 10]
    assert told.tolist() == [f"regime {label}" for label in LABELS[told.index]]


def test_each_field_weighs_alike_however_many_series_it_has():
    names = [*FIELDS, "af", "af", "utsa"]
    scores = pd.DataFrame({"method": "m", "benchmark": names, "ami": [0.6 if name == "af" else 0 for name in names]})
    assert shown.mean_ami(scores)[shown.ALL_FIELDS].tolist() == pytest.approx([0.1])
