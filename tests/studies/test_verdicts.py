import numpy as np
import pandas as pd
import pytest
from scipy import stats

from statewise_studies.presentation.intervals import Interval
from statewise_studies.presentation.memory import claims
from statewise_studies.presentation.paper.effects import own_effects
from statewise_studies.presentation.verdicts import AGAINST, FOR, OPEN, deciding_factors, side_of, verdict_from

NOISE = np.random.default_rng(0).normal(size=25)


def study(standard, pruning):
    """A study's repetitions, from each strategy's accuracies and iterations."""
    methods = {"standard": standard, "pruning": pruning}
    frames = [
        pd.DataFrame({"strategy": name, "repetition": range(25), "accuracy": right, "iterations": cost})
        for name, (right, cost) in methods.items()
    ]
    return pd.concat(frames).assign(criterion="bic").sample(frac=1, random_state=0)


GOOD, BAD = (0.97 + 0.002 * NOISE, 50 + NOISE), (0.90 + 0.02 * NOISE, 90 + NOISE)


@pytest.mark.parametrize(
    ("standard", "pruning", "side"), [(BAD, GOOD, FOR), (GOOD, BAD, AGAINST), (GOOD, GOOD, AGAINST)]
)
def test_each_side_in_a_study_of_your_own_follows_the_data(standard, pruning, side):
    sides = own_effects(study(standard, pruning)).set_index("claim")["side"].to_dict()
    assert sides == dict.fromkeys(["iterations", "accuracy", "stability"], side)


def test_pairing_reveals_a_gain_far_smaller_than_the_spread():
    better = BAD[0] + 0.001 + 0.0001 * NOISE[::-1]
    row = own_effects(study(BAD, (better, BAD[1]))).set_index("claim").loc["accuracy"]
    expected = stats.ttest_rel(100 * better, 100 * BAD[0]).confidence_interval(0.99)
    assert (row["low"], row["high"]) == pytest.approx(expected)
    assert row["low"] > 0


def test_a_study_is_judged_only_on_the_claims_that_it_can_test():
    table = study(BAD, GOOD)
    assert list(own_effects(table.drop(columns="accuracy"))["claim"]) == ["iterations"]
    assert own_effects(table.query("strategy == 'pruning'")).empty


@pytest.mark.parametrize("repetitions", [1, 4])
def test_too_few_repetitions_decide_nothing(repetitions):
    table = study(BAD, GOOD)
    assert list(own_effects(table[table["repetition"] < repetitions])["side"]) == [OPEN] * 3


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
    scores = pd.DataFrame(rows, columns=["data", "problem", "model", "held_out", "n_parameters"])
    verdicts = {key: found.verdict for key, found in claims.judge(claims.ON_GENERATED, scores, "").items()}
    assert verdicts.pop("beats_mtd") == "fails"
    assert set(verdicts.values()) == {"holds"}
    lacking = claims.judge(claims.ON_GENERATED, scores, "", needs=["faq", "binary"])
    assert {found.verdict for found in lacking.values()} == {"undecided"}
