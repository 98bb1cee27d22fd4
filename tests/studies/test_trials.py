from functools import partial

import numpy as np
import pytest

from statewise.classification.classifier_spec import ClassifierSpec
from statewise.classification.folds import leave_one_out
from statewise.classification.plan import Plan
from statewise.readers.packing import pack
from statewise.spec import ModelSpec, SearchSettings
from statewise_studies.paper.trials import evaluations, trial_units


def plan(seed):
    labels = ["low", "high"] * 2
    data = pack(list(np.random.default_rng(seed).normal([[0], [1], [0], [1]], size=(4, 30))))
    spec = ClassifierSpec(ModelSpec(), SearchSettings(max_states=2, threads=1), own_seeds=True)
    return Plan(spec, data, labels, leave_one_out(labels))


@pytest.mark.parametrize("parts", [1, 3, 9])
def test_any_cut_equals_each_plan_run_whole_even_with_more_jobs_than_fits(parts):
    trials = [partial(plan, seed) for seed in range(2)]
    scores = [unit() for unit in trial_units(trials, parts)]
    for trial, outcome in zip(trials, evaluations(trials, scores), strict=True):
        assert outcome["bic"].predictions.equals(trial().evaluate()["bic"].predictions)
