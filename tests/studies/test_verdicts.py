import numpy as np
import pandas as pd
import pytest

from statewise_studies.presentation.intervals import Interval
from statewise_studies.presentation.memory.summaries import comparisons as memory_comparisons
from statewise_studies.presentation.paper.comparisons import pruning_comparisons
from statewise_studies.presentation.verdicts import AGAINST, FOR, OPEN, deciding_factors, side_of, verdict_from

HELD, FAILED, UNDECIDED = "held", "did not hold", "undecided"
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
    ("sides", "verdict"),
    [
        ([FOR, OPEN], "holds"),
        ([FOR, OPEN, OPEN], "undecided"),
        ([FOR, FOR, AGAINST], "depends"),
        ([], "undecided"),
    ],
)
def test_the_rule_treats_both_sides_alike(sides, verdict):
    mirrored = [{FOR: AGAINST, AGAINST: FOR}.get(side, side) for side in sides]
    assert verdict_from(sides) == verdict
    assert verdict_from(mirrored) == {"holds": "fails"}.get(verdict, verdict)


@pytest.mark.parametrize(
    ("interval", "side"), [((3, 1, 5), FOR), ((1, -1, 3), OPEN), ((0, -1, 1), AGAINST), ((0.5, 0.2, 0.8), AGAINST)]
)
def test_no_gain_and_the_smallest_that_matters_mirror_each_other(interval, side):
    estimate, low, high = interval
    assert side_of(Interval(*interval), margin=2) == side
    assert side_of(Interval(2 - estimate, 2 - high, 2 - low), 2) == {FOR: AGAINST, AGAINST: FOR}.get(side, side)


def test_a_verdict_depends_on_the_factor_that_alone_turns_it():
    table = pd.DataFrame({"start": list("aabb"), "split": list("xyxy"), "side": [FOR, AGAINST, FOR, OPEN]})
    assert deciding_factors(table, ["start", "split"]) == ["split"]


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
