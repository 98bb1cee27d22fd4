"""What the scaled recursions read and write, and the constants that they share. `signatures` has their types."""

import math
from typing import NamedTuple

from statewise.basics.arrays import Floats, Integers
from statewise.kernels.vectors import LOG_TINY

TINY = math.exp(LOG_TINY)  # added to every forward value and message, so that none underflows
NEGLIGIBLE = 1e-30  # a posterior below this counts as 0
TILE = 32  # steps whose transition counts are added at once, while they are in the first-level cache
QUAD = 4  # dense products make this many outputs at once, so node counts are padded to a multiple
EVERY_LANE = -1  # a mask with all bits set
SCALE, TOP = range(2)  # the rows of ``Scratch.scales``

# The columns of ``Lanes.marks``. The first three have one bit per lane.
STARTS = 0  # a sequence or a stretch begins
OWNED = 1  # the row counts: it is neither padding nor margin
SUSPECT = 2  # written by the E-step: the row may have underflowed
PROBE = 3  # where to keep this step's values for the check of seams, or -1


class Lanes(NamedTuple):
    """The data. Row ``LANES * step + lane`` is a column of ``rows``."""

    rows: Floats  # (features, steps * LANES)
    gaps: bool  # whether any cell is missing
    marks: Integers  # (steps, 4)
    blocks: Integers  # first step of each block, and the end
    seams: Integers  # (seams, 4): the probe and lane before a cut within a sequence, and those after it


class ChainArrays(NamedTuple):
    """K nodes over S states. The last row of ``table`` and ``successors`` is the start."""

    table: Floats  # (K + 1, S) the probability that a state follows a node
    successors: Integers  # (K + 1, S) the node that it leads to
    emits: Integers  # (K,) the emission that a node uses
    owners: Integers  # (K + 1,) each node's row of ``slopes``
    slopes: Floats  # (rows, S, c) of the logits on covariates, for `varying`; else empty


class Scratch(NamedTuple):
    """One thread's working arrays, for one block at a time."""

    densities: Floats  # (padded emissions, block rows); log-densities, then densities, then posteriors
    forward: Floats  # (1 + block steps, padded K, LANES), not normalised; step t is at 1 + t
    scales: Floats  # (2, block rows): what normalises them, and the log-density taken out of each row
    messages: Floats  # (TILE + 2, padded K, LANES): a tile's, the next step's, and a working row
    pairs: Floats  # (padded K, padded statistics of a node, LANES)
    matrices: Floats  # a dense table and its transpose, as `dense.prepare` lays them out
    by_state: Floats  # (3, padded S + c, LANES): working rows of `varying`
    by_code: Floats  # (2 * codes, padded emissions + QUAD): the tables of `tabulated`, or empty


class Sums(NamedTuple):
    """What an E-step adds up. Each share of the blocks has its own sums, so threads cannot change the result."""

    log_likelihood: Floats  # (shares,)
    counts: Floats  # (shares, K + 1, statistics of a node), of which the first S are counts
    statistics: Floats  # (shares, emissions, q)
    probed: Floats  # (2 * probes, K, LANES): the forward values before a seam, and the message after it
