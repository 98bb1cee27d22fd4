"""The running trimmed means of monitoring, against SciPy's."""

import numpy as np
import pytest
from scipy import stats

from statewise.inference import calibration


@pytest.mark.parametrize("window", calibration.WINDOWS)
@pytest.mark.parametrize("width", [2, 19])
def test_each_is_that_of_its_own_window_despite_ties_and_spikes(window, width):
    rows = np.random.default_rng(0).normal(size=(100, width)).round(1)
    rows[[20, 70]] *= 1e100
    offsets = np.array([0, 3, 4, 60, 100])
    expected = []
    for sequence in np.split(rows, offsets[1:-1]):
        padded = np.vstack([np.zeros((window - 1, width)), sequence])
        expected += [stats.trim_mean(padded[first : first + window], 0.2) for first in range(len(sequence))]
    np.testing.assert_allclose(calibration._averages(rows, offsets, window), expected, atol=1e-14)
