import numpy as np
import pandas as pd
import pytest

from statewise.experiments.verdicts import (
    FAILED,
    HELD,
    UNDECIDED,
    memory_comparisons,
    overall_verdict,
    pruning_comparisons,
)

NOISE = np.random.default_rng(0).normal(size=25)


def faces(standard, pruning):
    """Table 4's repetitions, from each strategy's accuracies and iterations."""
    methods = {"standard": standard, "pruning": pruning}
    frames = [
        pd.DataFrame({"strategy": name, "repetition": range(25), "accuracy": right, "iterations": cost})
        for name, (right, cost) in methods.items()
    ]
    table = pd.concat(frames).assign(experiment="faces", criterion="bic").sample(frac=1, random_state=0)
    return pruning_comparisons({"table4": table}).set_index("claim")


GOOD, BAD = (0.97 + 0.002 * NOISE, 50 + NOISE), (0.90 + 0.02 * NOISE, 90 + NOISE)


@pytest.mark.parametrize(
    ("standard", "pruning", "verdict"), [(BAD, GOOD, HELD), (GOOD, BAD, FAILED), (GOOD, GOOD, UNDECIDED)]
)
def test_each_verdict_follows_the_data(standard, pruning, verdict):
    verdicts = faces(standard, pruning)["verdict"].to_dict()
    assert verdicts == dict.fromkeys(["iterations", "accuracy", "stability"], verdict)


def test_pairing_reveals_a_gain_far_smaller_than_the_spread():
    assert faces(BAD, (BAD[0] + 0.001, BAD[1])).loc["accuracy", "verdict"] == HELD


def test_the_papers_own_differences_stand_beside_ours():
    expected = {"iterations": 86.2 - 51.4, "accuracy": 0.26 / 200, "stability": (1.54 - 0.95) / 200}
    assert faces(BAD, GOOD)["paper"].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("verdicts", "overall"),
    [
        ([HELD, UNDECIDED], HELD),
        ([HELD, UNDECIDED, UNDECIDED], UNDECIDED),
        ([HELD, HELD, FAILED], UNDECIDED),
        ([UNDECIDED, FAILED], FAILED),
        ([], UNDECIDED),
    ],
)
def test_overall_verdict(verdicts, overall):
    assert overall_verdict(verdicts) == overall


def test_a_rival_that_predicts_better_fails_its_claim_alone():
    held_out = {"VLHMM": -1.0, "HMM": -1.2, "HMM by BIC": -1.1, "n-HMM": -1.05, "MTD": -0.9, "cluster+VLMM": -1.3}
    rows = [
        ("faq", repetition, model, value + NOISE[repetition], 20 if model == "VLHMM" else 26)
        for model, value in held_out.items()
        for repetition in range(10)
    ]
    table = pd.DataFrame(rows, columns=["experiment", "repetition", "model", "held_out", "n_parameters"])
    result = memory_comparisons(table, "memory", "repetition")
    assert result.loc[result["verdict"] != HELD, ["claim", "verdict"]].to_numpy().tolist() == [["beats_mtd", FAILED]]
