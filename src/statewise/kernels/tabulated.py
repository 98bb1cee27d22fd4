"""Densities and statistics by table, for an emission whose one feature is a code with few values.

The family's kernels then see each code once per share. ``Scratch.by_code`` has a line per code with its density
in each state and, last, the log-density taken out of them. After those lines comes one per code with its weights.
"""

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.kernels import terms
from statewise.kernels.buffers import QUAD, SCALE, TOP, Scratch
from statewise.kernels.compiling import step
from statewise.kernels.vectors import LANES, WIDE, add_to_lines, from_lines, load, peek, store


@step
def _list_codes(scratch: Scratch) -> int:
    """Write all codes as a block of rows in ``scales[SCALE]``, which is free between blocks. Returns its length."""
    codes = len(scratch.by_code) // 2
    rows = -(-codes // WIDE) * WIDE
    for r in range(rows):
        scratch.scales[SCALE, r] = min(r, codes - 1)
    return rows


@step
def prepare(calls: Integers, parameters: Floats, scratch: Scratch) -> None:
    """Fill the table with each code's densities, and set its weights to 0."""
    block = scratch.scales[: SCALE + 1, : _list_codes(scratch)]
    by_code = scratch.by_code
    terms.log_densities(calls, parameters, block, np.bool_(False), scratch.densities)
    terms.exponentiate(block.shape[1], len(parameters), scratch)
    by_code[:] = 0.0
    for code in range(len(by_code) // 2):
        by_code[code, -1] = scratch.scales[TOP, code]
        for j in range(len(parameters)):
            by_code[code, j] = scratch.densities[j, code]


@step
def densities(rows: Floats, scratch: Scratch) -> None:
    """Look up the densities of a block's rows."""
    by_code = scratch.by_code
    last = scratch.by_code.shape[1] - QUAD
    for j in range(0, last, QUAD):
        for r in range(0, rows.shape[1], LANES):
            found = from_lines(by_code, load(rows, (0, r)), j)
            for n in range(QUAD):
                store(scratch.densities, (j + n, r), found[n])
    for r in range(rows.shape[1]):
        scratch.scales[TOP, r] = peek(by_code, (int(peek(rows, (0, r))), last + QUAD - 1))


@step
def add_weights(rows: Floats, scratch: Scratch) -> None:
    """Add each row's posteriors to the weights of its code."""
    weights = scratch.by_code[len(scratch.by_code) // 2 :]
    posteriors = scratch.densities
    for j in range(0, weights.shape[1] - QUAD, QUAD):
        for r in range(0, rows.shape[1], LANES):
            a = load(posteriors, (j, r))
            b = load(posteriors, (j + 1, r))
            c = load(posteriors, (j + 2, r))
            d = load(posteriors, (j + 3, r))
            add_to_lines(weights, load(rows, (0, r)), j, (a, b, c, d))


@step
def add_statistics(calls: Integers, parameters: Floats, scratch: Scratch, out: Floats) -> None:
    """Add the statistics of all codes, by their weights, to ``out``."""
    block = scratch.scales[: SCALE + 1, : _list_codes(scratch)]
    weights = scratch.by_code[len(scratch.by_code) // 2 :]
    for j in range(len(parameters)):
        for code in range(block.shape[1]):
            scratch.densities[j, code] = weights[code, j] if code < len(weights) else 0.0
    terms.add_statistics(calls, parameters, block, np.bool_(False), scratch.densities, out)
