"""A generated plant with three regimes and four sensors, whose noise is heavy-tailed, autocorrelated and correlated."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

SENSORS = ["flow", "pressure", "heat", "power"]
LEVELS = np.array([[0.0, 0, 0, 0], [10, 20, 9, 12], [22, 10, 19, 25]])
SPREADS = np.array([0.7, 1.0, 1.3])  # of the noise, by regime
FAULT_ROWS = 200


def plant(n_rows, rng, memory=0.7):
    """The rows, and each row's regime. The noise is AR(1), driven by Student's t with 4 degrees of freedom."""
    regimes = np.cumsum((rng.random(n_rows) < 0.01) * rng.integers(1, 3, n_rows)) % 3
    shocks = rng.standard_t(4, (n_rows, 4)) / np.sqrt(2) @ np.linalg.cholesky(0.7 * np.eye(4) + 0.3).T
    noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)
    return pd.DataFrame(LEVELS[regimes] + SPREADS[regimes, None] * noise, columns=SENSORS), regimes


def _with_faults(rows, regimes, rng, change):
    """Every third stretch of rows has a fault in one sensor. Returns the rows, and each row's faulty sensor or ""."""
    values = rows.to_numpy().copy()
    causes = np.full(len(rows), "", object)
    for start in range(FAULT_ROWS, len(rows), 3 * FAULT_ROWS):
        stretch = slice(start, start + FAULT_ROWS)
        sensor = rng.integers(len(SENSORS))
        values[stretch, sensor] += change(regimes[stretch], sensor, rng.choice([-1, 1]))
        causes[stretch] = SENSORS[sensor]
    return pd.DataFrame(values, columns=SENSORS), causes


def with_offsets(rows, regimes, rng):
    """A sensor reads 4 SD too high or too low."""
    return _with_faults(rows, regimes, rng, lambda own, sensor, sign: 4 * sign * SPREADS[own])


def with_unseen_combinations(rows, regimes, rng):
    """A sensor reads as it would in another regime, so that each value is normal on its own."""
    return _with_faults(
        rows, regimes, rng, lambda own, sensor, sign: LEVELS[(own + sign) % 3, sensor] - LEVELS[own, sensor]
    )
