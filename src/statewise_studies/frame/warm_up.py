"""Compiles the kernels that the studies use, so that parallel jobs find them in Numba's cache."""

from __future__ import annotations

import numpy as np

from statewise.api import fit, select


def compile_kernels() -> None:
    rng = np.random.default_rng(0)
    data = rng.normal(np.repeat([0, 4, 0, 4], 25), 1.0)
    model = select(data, emission="gaussian-diag", max_states=3, threads=1).model
    model.log_likelihoods(model.sample(10).iloc[:, -1].to_numpy())
    fit(data, 2, emission="gaussian-diag", order="variable", threads=1).model.log_likelihood(data)
