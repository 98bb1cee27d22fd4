"""Which generated columns have stale cells, and which only seem to."""

import numpy as np
import pytest

from statewise.data.stale import rule_for

ROWS = 1200
STEPS = np.arange(ROWS)
SEEDS = range(20)
OUTAGES = [(60, 30), (230, 20), (410, 40), (540, 12), (720, 25), (860, 30), (1030, 35), (1140, 15)]  # start, length
IN_OUTAGE = np.isin(STEPS, np.concatenate([start + np.arange(length) for start, length in OUTAGES]))
STRETCH = STEPS // 100


def levels(rng):
    return 10 + 4 * (STRETCH % 2) + rng.normal(size=ROWS)


def carried(values, is_lost):
    return values[np.maximum.accumulate(np.where(is_lost, 0, STEPS))]


def interpolated(values, is_lost):
    return np.interp(STEPS, STEPS[~is_lost], values[~is_lost])


def lost_at_random(rng):
    return (rng.random(ROWS) < 0.5) & (STEPS > 0)


FILLS = {
    "held for 2 rows": (carried, lambda rng: STEPS % 2 > 0),
    "held for 4 rows": (carried, lambda rng: STEPS % 4 > 0),
    "held for 2 or 3 rows": (carried, lambda rng: ~np.isin(STEPS % 5, [0, 2])),
    "held at random": (carried, lost_at_random),
    "carried": (carried, lambda rng: IN_OUTAGE),
    "interpolated": (interpolated, lambda rng: IN_OUTAGE),
    "upsampled": (interpolated, lambda rng: STEPS % 4 > 0),
}
PRECISIONS = {"full": lambda x: x, "rounded": lambda x: x.round(2), "single": lambda x: x.astype("f4").astype("f8")}


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("kind", FILLS)
def test_filled_cells_are_stale_and_readings_are_not(kind, precision):
    fill, lost = FILLS[kind]
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        is_lost = lost(rng)
        column = PRECISIONS[precision](fill(levels(rng), is_lost))
        stale = rule_for(column).marks(column)
        assert stale[is_lost].mean() > 0.6
        ends_a_line = np.roll(is_lost, 1) if fill is interpolated else False  # the past cannot tell it from the line
        assert stale[~(is_lost | ends_a_line)].sum() < 0.04 * np.count_nonzero(~is_lost)


GENUINE = {
    "noise": levels,
    "off at zero": lambda rng: np.where(STRETCH % 2, levels(rng), 0),
    "zeros at random": lambda rng: np.where(lost_at_random(rng), levels(rng), 0),
    "clipped": lambda rng: np.minimum(levels(rng), 12.34),
    "a set point within the noise": lambda rng: np.where(IN_OUTAGE, 12.34, levels(rng)),
    "set points that come once": lambda rng: np.where(STRETCH % 2, 20.5 + STRETCH, levels(rng)),
    "steps without noise": lambda rng: rng.normal(size=ROWS)[np.cumsum(rng.random(ROWS) < 0.03)],
    "a balance": lambda rng: np.cumsum(rng.exponential(size=ROWS) * lost_at_random(rng)),
    "a coarse sensor": lambda rng: (levels(rng) / 2).round() / 10,
    "a slow sensor": lambda rng: np.cumsum(rng.normal(0, 0.04, ROWS)).round(1),
    "a sensor that is quiet at times": lambda rng: (0.5 + rng.normal(0, np.where(STRETCH % 2, 1, 0.003))).round(2),
    "counts": lambda rng: carried(rng.poisson(500, ROWS).astype(float), IN_OUTAGE),
    "a sine": lambda rng: np.sin(STEPS / rng.uniform(3, 300)),
    "a rounded sine": lambda rng: np.sin(STEPS / rng.uniform(3, 300)).round(rng.integers(1, 5)),
    "a triangle wave": lambda rng: abs(STEPS / rng.uniform(20, 200) % 2 - 1),
}


@pytest.mark.parametrize("kind", GENUINE)
def test_genuine_readings_get_no_rule(kind):
    for seed in SEEDS:
        column = GENUINE[kind](np.random.default_rng(seed))
        assert rule_for(column) is None
        assert rule_for(column.round(2)) is None


@pytest.mark.parametrize("kind", ["held for 4 rows", "carried", "interpolated"])
def test_a_machine_that_is_off_stays_in_a_column_with_stale_cells(kind):
    fill, lost = FILLS[kind]
    is_off = np.isin(STRETCH, [3, 9])
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        column = np.where(is_off, 0, fill(levels(rng), lost(rng))).round(2)
        stale = rule_for(column).marks(column)
        assert stale.any()
        assert not stale[is_off].any()
