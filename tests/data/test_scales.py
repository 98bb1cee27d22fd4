"""No single cell, and no sample of rows, decides a column's scale."""

import numpy as np
import pandas as pd
import pytest

import statewise as sw
from statewise.data.scales import measure
from statewise.data.screening import symbol_notes
from statewise.readers.packing import pack

STATES = np.repeat(np.arange(30) % 2, 50)
NOISE = np.random.default_rng(0).normal(size=len(STATES))
READINGS = (20 + 5 * STATES + NOISE).round()


def scales(column):
    return measure(np.asarray(column, dtype=float)[:, None])


def with_gaps(share):
    return pd.Series(READINGS).mask(np.random.default_rng(1).random(len(READINGS)) < share)


FILLED = {
    "one mean": np.where(np.arange(len(READINGS)) == 700, READINGS.mean(), READINGS),
    "fillna": with_gaps(0.05).fillna(READINGS.mean()),
    "much fillna": with_gaps(0.3).fillna(READINGS.mean()),
    "interpolate": with_gaps(0.05).interpolate(),
    "much interpolate": with_gaps(0.2).interpolate(),
    "group means": with_gaps(0.1).fillna(with_gaps(0.1).groupby(np.arange(1500) // 50).transform("mean")),
    "sums that round": READINGS + NOISE - NOISE,
}


@pytest.mark.parametrize("unit", [1, 0.1, 1e6])
@pytest.mark.parametrize("how", FILLED)
def test_the_resolution_is_the_grid_that_most_values_lie_on(how, unit):
    assert scales(FILLED[how] * unit).resolutions[0] == pytest.approx(unit)


@pytest.mark.parametrize("how", ["one mean", "fillna", "interpolate"])
def test_filled_cells_add_no_states(how):
    assert sw.select(np.asarray(FILLED[how]), threads=1).model.n_states == 2


@pytest.mark.parametrize("seed", range(20))
def test_clean_data_has_its_smallest_gap_and_the_quartiles_of_its_distinct_values(seed):
    rng = np.random.default_rng(seed)
    for rows in (30, 200, 2000):
        regimes = np.repeat(rng.integers(6, size=rows // 10), 10)
        for column in (
            rng.poisson(1 + 4 * regimes),
            (10 * regimes + 0.4 * rng.normal(size=rows)).round(),
            (10 * rng.permutation(regimes) + 0.4 * rng.normal(size=rows)).round(),
            rng.normal(regimes).round(2),
            rng.normal(regimes),
            rng.gamma(2, size=rows).round(1) * (regimes > 2) + (np.arange(rows) < 9) * np.arange(rows) / 10,
            np.arange(rows) // 7 % 2,
        ):
            levels, found = np.unique(column), scales(column)
            quarter = len(levels) // 4
            assert found.centres[0] == np.sort(column)[rows // 2]
            assert found.spreads[0] == levels[-1 - quarter] - levels[quarter]
            gaps = np.diff(levels)
            expected = gaps[gaps > 1e-9].min() if len(levels) < rows else 0
            assert found.resolutions[0] in (gaps.min(), pytest.approx(expected))


def test_one_mean_among_zeros_and_ones_leaves_the_grid():
    assert scales([*STATES, 0.37]).resolutions[0] == 1


@pytest.mark.parametrize("heights", [np.full(40, 5.0), np.full(40, 1000.0), 50 + NOISE[:40]], ids=["5", "1000", "50"])
@pytest.mark.parametrize("row", [0, 12_345, 99_999])
def test_a_sentinel_sets_no_scale_wherever_it_lies(row, heights):
    clean = np.zeros(100_000)
    clean[30_100:30_120], clean[70_100:70_120] = heights[:20], heights[20:]
    marked = np.where(np.arange(len(clean)) == row, -864200, clean)
    np.testing.assert_allclose(scales(marked).floors, scales(clean).floors, rtol=0.5)
    assert np.sqrt(scales(marked).floors[0]) < heights.min() / 20
    assert any(f"row {row}: -864200" in note for note in sw.fit(marked, 1, threads=1).notes)


@pytest.mark.parametrize("rows", [1000, 20_000])
def test_rare_bursts_of_one_height_are_found(rows):
    column = np.zeros(rows)
    for start in np.linspace(70, rows - 70, 10).astype(int):
        column[start : start + 3] = 1000
    assert sw.select(column, threads=1).model.decode(column).tolist() == (column > 0).tolist()


def test_one_huge_value_among_ones_is_remarked():
    selection = sw.select(np.where(np.arange(500) == 77, 1e12, 1), threads=1)
    assert selection.model.n_states == 2
    assert any("row 77: 1e+12" in note for note in selection.notes)


def test_a_sentinel_in_most_rows_is_the_outlier():
    column = np.where(np.random.default_rng(2).random(len(NOISE)) < 0.6, -86420, 5 * STATES + NOISE)
    (note,) = [note for note in sw.fit(column, 1, threads=1).notes if "far from" in note]
    assert f"-86420 fills {np.mean(column == -86420):.0%} of the rows" in note
    assert 0 < scales(column).centres[0] < 5


def test_many_near_unique_symbols_are_remarked():
    assert "different symbols" in symbol_notes(pack(NOISE[:300].round(2).astype(str)))[0]
    assert symbol_notes(pack(READINGS.astype(str))) == ()


@pytest.mark.parametrize("row", [0, 12_345])
def test_two_bursts_among_zeros_are_found_beside_a_sentinel(row):
    column = np.zeros(100_000)
    column[30_100:30_120] = column[70_100:70_120] = 5
    column[row] = -86420
    assert (sw.select(column, threads=1).model.decode(column) == np.sign(column) + 1).all()
