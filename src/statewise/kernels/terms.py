"""A product of terms, each of which reads its own slice of the features, the parameters and the statistics."""

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.buffers import TOP, Scratch
from statewise.kernels.compiling import call_densities, call_statistics, inlined, kernel, step
from statewise.kernels.vectors import WIDE, exp, fill_wide, load_wide, maximum, store

# The columns of ``calls``, which has a row per term: two addresses, then where each slice begins and ends.
DENSITIES_AT = 0
STATISTICS_AT = 1
FEATURES = 2
PARAMETERS = 4
SUMS = 6
TILE_CELLS = 16_384  # 128 KB
FEWEST_TILE_VECTORS = 8


@inlined
def _tile_length(rows: Floats) -> int:
    """How many rows all states take in turn, while they are in the second-level cache."""
    return max(TILE_CELLS // (WIDE * len(rows) + 1), FEWEST_TILE_VECTORS) * WIDE


@step
def log_densities(calls: Integers, parameters: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    """Fill ``out`` (states, rows) with the sum of the terms' log-densities."""
    for first in range(0, rows.shape[1], _tile_length(rows)):
        tile = rows[:, first : first + _tile_length(rows)]
        for j in range(len(parameters)):
            line = out[j][first:]
            for r in range(0, tile.shape[1], WIDE):
                store(line, (r,), fill_wide(0.0))
            for call in calls:
                own = parameters[j][call[PARAMETERS] : call[PARAMETERS + 1]]
                call_densities(call[DENSITIES_AT], (own, tile[call[FEATURES] : call[FEATURES + 1]], gaps, line))


@step
def exponentiate(rows: int, emissions: int, scratch: Scratch) -> None:
    """Turn log-densities into densities, relative to the largest in each row."""
    densities = scratch.densities
    for r in range(0, rows, WIDE):
        top = load_wide(densities, (0, r))
        for j in range(1, emissions):
            top = maximum(top, load_wide(densities, (j, r)))
        for j in range(emissions):
            store(densities, (j, r), exp(load_wide(densities, (j, r)) - top))
        for j in range(emissions, emissions + emissions % 2):
            store(densities, (j, r), fill_wide(0.0))
        store(scratch.scales, (TOP, r), top)


@step
def add_statistics(calls: Integers, parameters: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats) -> None:
    """Add to ``out`` (states, statistics) the rows weighted by ``weights`` (states, rows)."""
    for first in range(0, rows.shape[1], _tile_length(rows)):
        tile = rows[:, first : first + _tile_length(rows)]
        for j in range(len(parameters)):
            for call in calls:
                own = parameters[j][call[PARAMETERS] : call[PARAMETERS + 1]]
                sums = out[j][call[SUMS] : call[SUMS + 1]]
                features = tile[call[FEATURES] : call[FEATURES + 1]]
                call_statistics(call[STATISTICS_AT], (own, features, gaps, weights[j][first:], sums))


@kernel
def fill_log_densities(calls: Integers, parameters: Floats, rows: Floats, gaps: bool, out: Floats) -> None:
    """`log_densities`, for a call from Python."""
    log_densities(calls, parameters, rows, gaps, out)


@kernel
def gather_statistics(
    calls: Integers, parameters: Floats, rows: Floats, gaps: bool, weights: Floats, out: Floats
) -> None:
    """`add_statistics`, for a call from Python."""
    add_statistics(calls, parameters, rows, gaps, weights, out)
