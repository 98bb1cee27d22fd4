import numpy as np

import statewise as sw
from statewise.data.inputs import Inputs, past_of


def test_sampling_leaves_the_past_of_its_inputs_alone():
    """The bootstrap samples from the trainer's own inputs."""
    emission, values = sw.Autoregressive.from_parameters([[0]], [[[[0.5]]]], [[[1]]]), np.ones((5, 1))
    inputs = Inputs.plain(values, past_of(values, np.array([0, 5]), 1))
    emission.sample_sequence(np.zeros(5, np.int64), inputs, np.random.default_rng(0))
    np.testing.assert_array_equal(inputs.past.ravel(), [np.nan, 1, 1, 1, 1])
