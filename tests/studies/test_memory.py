import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise.readers.packing import pack
from statewise_studies.frame.case import Case
from statewise_studies.frame.stored import write_sequences
from statewise_studies.memory import corpora, models, real, trials
from statewise_studies.memory.rivals import AS_LARGE
from statewise_studies.presentation.memory import claims

SETTINGS = {"n_states": 3, "order": 2, "max_depth": 3}


@pytest.fixture(scope="module")
def compared():
    _, train, test = models.generated("faq", 0.3, 800, 0)
    rivals = real.rivals_on(corpora.CorpusSplit("faq", pack(train), pack(test[0][:2000]), 0), 1, SETTINGS)
    return rivals, pd.DataFrame(rivals.rows(real.COMPARED, real.MEASURES)).set_index("model")


def test_the_rival_hmm_is_the_smallest_with_as_many_parameters(compared):
    table = compared[1]
    for suffix in "", " per context":
        size, wanted = table.loc[AS_LARGE + suffix, "n_states"], table.loc["VLHMM" + suffix, "n_parameters"]
        assert table.loc[AS_LARGE + suffix, "n_parameters"] >= wanted > (size - 1) ** 2 - 1 + 2 * (size - 1)


def test_the_study_fits_what_a_user_would_and_counts_its_work(compared):
    rivals, table = compared
    same = {"emission": "gaussian-diag", "restarts": 3, "tolerance": 1e-5}
    untied = sw.fit(rivals.train, 3, order=sw.Variable(3, "context", "evidence", True), **same).model
    assert untied.log_likelihood(rivals.test) / 2000 == pytest.approx(table.loc["VLHMM per context", "held_out"])
    passes = sw.fit(rivals.train, 3, order=2, **same).passes  # which also counts the few that are redone
    assert table.loc["n-HMM", "work"] == pytest.approx(passes * (27 + 6), rel=0.05)


def test_on_generated_sequences_the_models_are_those_of_the_default_settings():
    _, train, test = models.generated("faq", 0.3, 400, 0)
    table = pd.DataFrame(trials.compare_on_truth("faq", 0.3, 400, 0)["comparison"]).set_index("model")
    for name, order in {"HMM": 1, "n-HMM": 2, "VLHMM": "variable"}.items():
        expected = sw.fit(train, 3, order=order).model.log_likelihood(test) / len(test[0])
        assert table.loc[name, "held_out"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("gain", "as_well", "better"), [(0.05, "for", "for"), (0.0, "for", "against"), (-0.05, "against", "against")]
)
def test_a_tie_is_as_good_but_no_better(compared, gain, as_well, better):
    noise = np.random.default_rng(0).normal(0, 0.002, 8)
    rows = [
        {"data": "motion", "problem": n, "model": model, "held_out": (gain + noise[n]) * ours}
        | {"n_parameters": 100 - 50 * ours, "work": 100 + 50 * ours}
        for n in range(8)
        for model, ours in zip(compared[1].index, compared[1].index.str.startswith("VLHMM"), strict=True)
    ]
    sides = claims.comparisons(claims.ON_REAL, pd.DataFrame(rows)).groupby("claim")["side"].agg(set)
    assert (sides["matches_fixed_order"], sides["beats_equal_hmm"]) == ({as_well}, {better})
    assert (sides["fewer_parameters"], sides["less_work"]) == ({"for"}, {"against"})


def test_real_problems_keep_their_test_sequences_apart(public_data):
    case = Case("", {"seed": "0", "repetitions": 6}, {"data_dir": str(public_data)})
    held_out = corpora.motion(case)
    assert sorted(problem.test.n_rows for problem in held_out) == [205, 251, 382, 387, 387, 446]
    assert all(not np.isin(p.test.values.sum(axis=1), p.pool.values.sum(axis=1)).any() for p in held_out)
    sung = corpora.chorales(case)
    assert {(len(problem.pool), len(problem.test)) for problem in sung} == {(305, 77)}
    assert sum(problem.train(50).n_rows for problem in sung) < sung[0].pool.n_rows
    with pytest.raises(sw.InputError, match="305 sequences to train on"):
        sung[0].train(306)


def test_each_split_of_the_outlines_holds_out_other_shapes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = Case("shapes", {"seed": "0", "splits": 2})
    names = list(map(str, range(12)))
    case.path.mkdir(parents=True)
    write_sequences(case.path, pack(list(np.arange(24.0).reshape(12, 2))), {"name": names, "label": ["a"] * 12})
    first, second = corpora.outlines(case)
    assert not set(first.test.names) & set(second.test.names)
    assert sorted(second.test.names + second.pool.names) == sorted(names)
