import pandas as pd
import pytest

import statewise as sw
from statewise_studies.published.analyses import ANALYSES, DATA, occupancy
from statewise_studies.published.coverage import DESIGNS, trial

LARGE = {"mvad", "mice", "mice-3", "psid"}


@pytest.fixture
def locate(public_data):
    return lambda data: public_data / data.file_name


@pytest.mark.parametrize("name", [pytest.param(n, marks=pytest.mark.slow) if n in LARGE else n for n in ANALYSES])
def test_likelihoods_estimates_and_errors_agree(name, locate):
    assert [row for row in ANALYSES[name].compared(locate) if not row["agrees"]] == []


def test_known_states_carry_over_to_new_data(locate):
    assert occupancy(locate)[0]["agrees"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["haggis", "elk", "speed"])
def test_ten_seeds_reach_the_same_likelihood(name, locate):
    found = [ANALYSES[name].fitted(locate, seed).log_likelihood for seed in range(10)]
    assert found == pytest.approx([ANALYSES[name].log_likelihood] * 10, abs=0.01)


@pytest.mark.parametrize(("name", "n_states"), [("haggis", 2), ("earthquakes", 3)])
def test_bic_picks_the_published_size(name, n_states, locate):
    analysis = ANALYSES[name]
    data = analysis.read(pd.read_csv(locate(DATA[name])))
    assert sw.select(data, **analysis.keywords).model.n_states == n_states


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover_about_as_often_as_they_say(design):
    covered = pd.DataFrame([row for seed in range(40) for row in trial(design, seed)])["covered"]
    assert covered.mean() == pytest.approx(0.95, abs=3 * (0.95 * 0.05 / len(covered)) ** 0.5)
