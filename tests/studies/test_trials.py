from functools import partial

import numpy as np
import pytest

from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.trials import outcomes_in, run_trials


def trial(number):
    return {"draws": [{"trial": np.int64(number), "value": np.random.default_rng(derive_seed(0, number)).random()}]}


@pytest.mark.parametrize("parts", [1, 3, 20])
def test_any_cut_gathers_every_trial_once_in_order_and_exactly(tmp_path, parts):
    paths = [tmp_path / f"{part}.json" for part in range(parts)]
    for part, path in enumerate(paths):
        run_trials([partial(trial, number) for number in range(11)], part, parts, path)
    assert [outcome["draws"] for outcome in outcomes_in(reversed(paths))] == [trial(n)["draws"] for n in range(11)]


def test_a_seed_depends_on_every_part_of_its_name():
    names = [("0/table1", "fit", 1), ("1/table1", "fit", 1), ("0/table2", "fit", 1), ("0/table1", "fit", 2)]
    assert len({derive_seed(*name) for name in names}) == 4
