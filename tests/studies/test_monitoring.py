"""The study of monitoring, on generated stand-ins for its data."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import IsolationForest
from sklearn.metrics import f1_score

from statewise_studies import monitoring
from statewise_studies.frame.case import Case, Results
from statewise_studies.frame.trials import stacked
from statewise_studies.presentation import monitoring as shown
from statewise_studies.recordings.benchmarks import Recording


def run_with_fault(first, name="run"):
    labels = np.repeat([0, 1, 0], [first, 40, 40])
    return Recording(name, np.random.default_rng(0).normal(20.0 * labels[:, None], size=(len(labels), 2)), [labels])


@pytest.mark.parametrize(("first", "trained"), [(570, 400), (104, 104)])
def test_training_ends_before_the_fault(first, trained):
    training, new, is_faulty = monitoring.split(run_with_fault(first), 400)
    assert (len(training), len(new), is_faulty.sum()) == (trained, first + 80 - trained, 40)


def test_t_squared_is_the_mahalanobis_distance_in_any_units():
    training, new = np.random.default_rng(0).normal(size=(2, 50, 3)) @ np.triu(np.ones((3, 3)))
    precision = np.linalg.inv(np.cov(training.T))
    expected = cdist(new, [training.mean(axis=0)], "mahalanobis", VI=precision)[:, 0] ** 2
    units = np.array([1e-6, 1, 1e6])
    assert monitoring.t_squared(training * units, new * units) == pytest.approx(expected)


def test_the_limit_of_t_squared_gives_the_asked_rate_on_gaussian_rows():
    problems = np.random.default_rng(0).normal(size=(1000, 2, 20, 4))
    limit = monitoring.t_squared_limit(problems[0, 0], 0.05)
    assert np.mean([monitoring.t_squared(*problem) > limit for problem in problems]) == pytest.approx(0.05, abs=0.01)


def test_the_forest_raises_the_alarms_of_scikit_learn():
    training, new = np.random.default_rng(0).normal(size=(2, 200, 3))
    alarms = {found.method: found.alarms for found in monitoring.rivals(training, new, [0.05], seed=1)}
    expected = IsolationForest(contamination=0.05, random_state=1).fit(training).predict(new) == -1
    assert alarms[monitoring.FOREST].tolist() == expected.tolist()


def test_f1_counts_the_rows_of_all_runs_together():
    alarms, is_faulty = np.random.default_rng(0).random((2, 3, 50)) < 0.4
    runs = zip(alarms, is_faulty, strict=True)
    rows = [monitoring.counts(monitoring.Detection("m", 0.01, own, own), truth) for own, truth in runs]
    (row,) = shown.pooled(pd.DataFrame(rows)).itertuples()
    assert row.f1 == pytest.approx(f1_score(is_faulty.ravel(), alarms.ravel()))
    assert row.false_alarms == pytest.approx(alarms[~is_faulty].mean())


def test_the_report_half_is_every_second_run_and_a_gross_fault_is_caught(configure, monkeypatch):
    monkeypatch.setattr(monitoring, "read_skab", lambda _: [run_with_fault(120, name) for name in "abc"])
    monkeypatch.setattr(Case, "file", lambda *_: None)
    case = Case("monitoring", configure()["monitoring"] | {"seed": "test"})
    alarms = stacked([trial() for trial in monitoring.trials(case)], "alarms")
    assert set(alarms["series"]) == {"b"}
    assert alarms.loc[alarms["method"].isin(["statewise", monitoring.HOTELLING]), "caught"].tolist() == [40] * 4
    case.path.mkdir(parents=True)
    alarms.to_csv(case.path / "alarms.csv", index=False)
    assert len(shown.SECTION.exhibits[0].shown(Results([case])).rows) == 12
