"""The generated signals of the misfit suite are what they say."""

import numpy as np
import pytest
from scipy.signal import welch

from statewise_studies.misfit import SUITE
from statewise_studies.misfit.signals import SIGNALS

ROWS = 12_001


def drawn(kind):
    (values,) = SIGNALS[kind].draw(ROWS, np.random.default_rng(0))
    return values


@pytest.mark.parametrize("kind", SIGNALS)
def test_each_has_the_rows_that_were_asked_for(kind):
    values = drawn(kind)
    assert len(values) == ROWS
    assert np.isfinite(values).all()


def test_the_config_runs_every_kind(configure):
    assert set(configure()["misfit"]["kinds"]) == set(SUITE)


@pytest.mark.parametrize(
    ("kind", "order", "share"),
    [("held_values", 1, 0.75), ("carried_stretches", 1, 0.2), ("interpolated_stretches", 2, 0.2)],
)
def test_stale_rows_have_their_share(kind, order, share):
    assert np.isclose(np.diff(drawn(kind), order), 0).mean() == pytest.approx(share, abs=0.04)


def test_the_power_of_pink_noise_falls_as_one_over_the_frequency():
    frequencies, power = welch(drawn("pink_noise"), nperseg=1024)
    assert np.polyfit(np.log(frequencies[1:-1]), np.log(power[1:-1]), 1)[0] == pytest.approx(-1, abs=0.1)
