"""Numba's types for what kernels take. F2 is a C-contiguous array of floats with two axes, and I1 one of integers."""

from numba import types

from statewise.kernels.buffers import ChainArrays, Scratch

BOOL = types.boolean
INT = types.int64
FLOAT = types.float64
F1, F2, F3, F4 = (types.Array(FLOAT, axes, "C") for axes in (1, 2, 3, 4))
I1, I2 = (types.Array(INT, axes, "C") for axes in (1, 2))
BLOCK = types.Array(FLOAT, 2, "A")  # some of the rows, as (features, n)

# The fields of the tuples in `buffers` and `ascent`.
LANES_FIELDS = F2, BOOL, I2, I1, I2
CHAIN_FIELDS = F2, I2, I1, I1, F3
SCRATCH_FIELDS = F2, F3, F2, F3, F3, F2, F3, F2
SUMS_FIELDS = F1, F3, F3, F3
ASCENT_FIELDS = INT, F1, F2, F2, FLOAT, FLOAT, F1

AUTOMATON = types.NamedTuple(CHAIN_FIELDS, ChainArrays)
SCRATCH = types.NamedTuple(SCRATCH_FIELDS, Scratch)
