"""A table gives one answer, whether it comes as a frame, a list of frames or from `read_table`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import statewise as sw

EXAMPLES = Path(__file__).parents[1] / "data/examples"
MACHINES, GESTURES = (pd.read_csv(EXAMPLES / f"{name}.csv") for name in ("machines", "gestures"))


def test_a_list_of_frames_leaves_out_ids_and_row_numbers():
    selection = sw.select([frame.assign(patient_id=n) for n, (_, frame) in enumerate(MACHINES.groupby("machine"))])
    assert (selection.model.columns, selection.model.n_states) == (("temperature", "vibration"), 3)
    assert all(name in " ".join(selection.notes) for name in ("machine", "hour", "patient_id"))


def test_a_list_of_frames_is_sorted_by_the_remembered_time():
    model = sw.fit(sw.read_table(MACHINES, sequence="machine", time="hour"), 3).model
    shuffled = [frame for _, frame in MACHINES.sample(frac=1, random_state=0).groupby("machine")]
    np.testing.assert_allclose(model.log_likelihoods(shuffled), model.log_likelihoods(MACHINES))
    assert model.decode(shuffled).tolist() == model.decode(MACHINES)[pd.concat(shuffled).index].tolist()


def test_a_classifier_splits_a_long_frame_and_matches_labels_by_name():
    table = GESTURES.assign(take="t" + pd.Series(pd.factorize(GESTURES["take"])[0]).astype(str))
    by_name = table.groupby("take")["gesture"].first()  # t10 comes before t2
    classifier = sw.HMMClassifier(n_states=4).fit(sw.read_table(table, sequence="take"), by_name)
    assert classifier.predict(table).tolist() == table.drop_duplicates("take")["gesture"].tolist()
    assert classifier.score(table, by_name) == 1


@pytest.mark.parametrize("name", ["created_at", "anything"])
def test_a_clock_with_jitter_is_not_modelled(name):
    ticks = 1_700_000_000 + np.random.default_rng(0).integers(55, 65, len(MACHINES)).cumsum()
    assert sw.read_table(MACHINES[["temperature"]].assign(**{name: ticks})).columns == ("temperature",)


def test_shuffled_counters_that_restart_are_not_modelled():
    shuffled = MACHINES.rename(columns={"hour": "k"}).sample(frac=1, random_state=0)
    assert sw.read_table(shuffled, sequence="machine").columns == ("temperature", "vibration")
