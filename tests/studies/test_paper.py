import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import statewise as sw
from statewise.classification.classifier_spec import ClassifierSpec
from statewise.classification.folds import leave_one_out
from statewise.classification.plan import Plan
from statewise.model.collection import write_searches
from statewise.readers.packing import pack
from statewise_studies.paper import experiment, model_readings, occupancy, protocol
from statewise_studies.paper.image_readings import accuracy_within
from statewise_studies.presentation.intervals import jackknifed, pooled, share_interval
from statewise_studies.presentation.paper import claims, effects, verdicts


def gain(first, second):
    return (first - second).mean(axis=-1)


def test_the_jackknife_of_a_mean_is_the_paired_t_interval():
    first, second = np.random.default_rng(0).normal(size=(2, 9))
    expected = stats.ttest_rel(first, second).confidence_interval(0.99)
    assert jackknifed(gain, first, second).interval(0.99)[1:] == pytest.approx(expected)


def test_pooling_two_estimates_is_welchs_interval():
    rng = np.random.default_rng(0)
    first, second = rng.normal(1, 1, 4), rng.normal(2, 3, 11)
    expected = np.array(stats.ttest_ind(first, -second, equal_var=False).confidence_interval()) / 2
    both = pooled([jackknifed(gain, values, 0 * values) for values in (first, second)])
    assert both.interval(0.95)[1:] == pytest.approx(expected)


def test_a_shares_interval_is_wilsons():
    assert share_interval(7 / 50, 50) == pytest.approx(stats.binomtest(7, 50).proportion_ci(method="wilson"))


@pytest.mark.parametrize("rarest", [0.25, 0.1, 0.02])
def test_a_random_chain_spends_the_asked_share_of_time_in_its_rare_states(rarest):
    chain = occupancy.random_chain(4, rarest, seed=3)
    long_run = np.linalg.matrix_power(chain, 5000)[0]
    assert np.sort(long_run) == pytest.approx([rarest, rarest, 0.5 - rarest, 0.5 - rarest], abs=1e-6)


def test_one_matrix_of_likelihoods_gives_what_each_set_of_classes_gives_alone():
    labels = np.repeat(np.arange(4), 4)
    data = pack(list(np.random.default_rng(0).normal(0.3 * labels[:, None], size=(16, 20))))

    def evaluated(members):
        folds = leave_one_out(labels[members])
        plan = Plan(
            ClassifierSpec.of({"max_states": 1, "priors": "uniform"}), data.take(members), labels[members], folds
        )
        return plan.evaluate()["bic"]

    sets = np.array(list(combinations(range(4), 2)))
    alone = [evaluated(np.flatnonzero(np.isin(labels, classes))).accuracy for classes in sets]
    assert len(set(alone)) > 1
    assert accuracy_within(sets, evaluated(np.arange(16)).log_likelihoods, labels) == pytest.approx(alone)


@pytest.mark.parametrize(("split", "trained"), [("first", [0, 1, 2, 3, 4]), ("alternate", [0, 2, 4, 6, 8])])
def test_the_fixed_splits_of_the_faces(split, trained):
    (fold,) = experiment.folds_of({"train": 5, "split": split}, ["a"] * 10 + ["b"] * 10, 0)
    assert fold.train.tolist() == trained + [10 + index for index in trained]


def test_the_trace_marks_the_state_that_the_next_size_lacks():
    rows = np.random.default_rng(0).normal(np.repeat([0, 20, 40, 0, 20], [200, 200, 15, 200, 200]))
    selection = sw.select(rows, strategy="pruning", min_states=2, max_states=3, emission="gaussian-diag", threads=1)
    trace = pd.DataFrame(occupancy.pruning_trace(selection))
    assert trace.query("dropped")[["n_states", "mean"]].round().to_numpy().tolist() == [[3, 40]]


def test_runs_of_the_rarest_experiment_alone_equal_those_of_whole_repetitions(configure):
    def rows(reading):
        config = configure(quick=True, model_readings={"readings": [reading]})
        (case,) = model_readings.STUDY.cases(config, "model_readings")
        lines = [line for name in ("standard", "pruning") for line in model_readings.select(case, name, 0, 1)]
        return model_readings.classify(case, lines)["repetitions.csv"].query("repetition == 1").reset_index(drop=True)

    alone, whole = rows({"repetitions": 1, "rarest_runs": 2}), rows({"repetitions": 2})
    expected = whole.query("experiment == '2a' and variant == 'rare states 10%'").reset_index(drop=True)
    assert len(alone) == 4 and alone.equals(expected)


def runs(gains, repetitions=40):
    """Pruning's gain in accuracy, by experiment and reading."""
    rng = np.random.default_rng(0)
    return pd.concat(
        pd.DataFrame(
            {"experiment": experiment, "variant": "", "reading": reading, "strategy": strategy, "criterion": "bic"}
            | {"repetition": range(repetitions), "iterations": 100.0}
            | {"accuracy": rng.normal(0.9 + gain * (strategy == "pruning"), 0.003, repetitions)}
        )
        for (experiment, reading), gain in gains.items()
        for strategy in ("standard", "pruning")
    )


PAPER = {("2a", "base"): 0, ("2b", "base"): 0.05, ("3", "base"): 0.03, ("4", "base"): 0}


@pytest.mark.parametrize(
    ("changes", "verdict", "causes"),
    [
        ({}, "holds", ""),
        ({("2b", "base"): -0.05, ("3", "base"): 0}, "fails", ""),
        ({("4", "base"): -0.03}, "depends", "the data"),
        ({("3", "start random"): -0.01}, "depends", "pruning's start"),
        ({("2b", "base"): 0, ("3", "base"): 0, ("4", "base"): 0.03}, "depends", "the data"),
    ],
)
def test_the_verdict_follows_the_readings(changes, verdict, causes):
    found = verdicts.verdicts(effects.effects(runs(PAPER | changes)))["accuracy"]
    assert (found.verdict, found.depends_on) == (verdict, causes)


def test_one_side_alone_decides_nothing_while_an_experiment_is_missing():
    assert verdicts.verdicts(effects.effects(runs({("2b", "base"): 0.05})))["accuracy"].verdict == "undecided"


@pytest.mark.parametrize(
    ("gain", "repetitions", "finding"), [(0, 40, "equivalent"), (-0.03, 40, "different"), (0, 3, "open")]
)
def test_where_the_paper_reports_no_difference_we_test_for_equivalence(gain, repetitions, finding):
    table = effects.effects(runs({("4", "base"): gain}, repetitions))
    assert set(table.query("claim == 'accuracy'")["equivalence"]) == {finding}


def test_a_margin_is_half_of_the_smallest_published_gain():
    assert claims.margin("size") == pytest.approx((98 - 86) / 2)
    assert claims.margin("accuracy") == pytest.approx(100 * (45.7 - 44.4) / 48 / 2)


def test_the_evidence_says_so_when_nothing_is_decided():
    found = verdicts.verdicts(effects.effects(runs(PAPER, repetitions=3)))["accuracy"]
    assert (found.verdict, found.evidence) == ("undecided", "No comparison is clearly for the claim or against it.")


def test_the_evidence_names_the_tables_on_each_side():
    found = verdicts.verdicts(effects.effects(runs(PAPER | {("2a", "base"): -0.05})))["accuracy"]
    in_favour, against = found.evidence.split("against it")
    assert "(Table 2b: +" in in_favour and "Table 2a" not in in_favour and "(Table 2a: \N{MINUS SIGN}" in against


def readings_of(experiment, gains):
    return dict(zip(((experiment, name) for name in ("base", "tolerance 0.001", "start random")), gains, strict=True))


@pytest.mark.parametrize(
    ("gains", "sentence", "causes"),
    [
        (
            readings_of("2b", [0, 0.08, 0]) | readings_of("3", [0, 0, 0]),
            "In percentage points, the experiments give +0.0 to +2.7. It depends on the stopping threshold.",
            "the stopping threshold",
        ),
        (
            readings_of("2b", [0.05] * 3) | readings_of("3", [0.07, 0.07, -0.02]),
            "In percentage points, the experiments give +4.0 to +5.0. It depends on pruning's start.",
            "pruning's start",
        ),
    ],
)
def test_a_claim_gets_its_mean_effects_and_their_cause_in_words(gains, sentence, causes):
    found = verdicts.verdicts(effects.effects(runs(gains)))["accuracy"]
    assert (found.finding, found.verdict, found.depends_on) == (sentence, "depends", causes)


def test_a_line_of_models_has_no_calibration_and_holds_a_model_that_two_criteria_chose_once(configure, tmp_path):
    rules = configure()["protocol"] | {"max_states": 3}
    data = pack(np.random.default_rng(0).normal(np.tile(np.repeat([0, 9], 50), 10)))
    selection = protocol.selected(data, rules, "pruning", seed=0)
    write_searches(tmp_path / "models.jsonl", [{"index": 0} | protocol.chosen(selection, rules)])

    (stored,) = json.loads((tmp_path / "models.jsonl").read_text())["models"]
    whole = selection.model.to_plain()
    del whole["calibration"]
    assert stored == json.loads(json.dumps(whole))
