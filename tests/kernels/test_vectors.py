import os
import subprocess
import sys

import numpy as np
import pytest
from numba import njit
from reference import two_regimes

import statewise as sw
from statewise.kernels.vectors import LANES, LOG_TINY, WIDE, exp, load_wide, log, store


@njit
def exp_and_log(values, out):
    for r in range(0, values.shape[1], WIDE):
        store(out, (0, r), exp(load_wide(values, (0, r))))
        store(out, (1, r), log(load_wide(values, (1, r))))


def test_exp_and_log_are_within_a_few_units_in_the_last_place():
    powers = np.random.default_rng(0).uniform(LOG_TINY, 5, 100 * WIDE)
    powers[:4] = 0, -1e-20, -np.inf, -1e12
    values = np.stack([powers, np.exp(np.maximum(powers, LOG_TINY))])
    out = np.empty_like(values)
    exp_and_log(values, out)
    np.testing.assert_allclose(out[0], values[1], rtol=1e-15)
    np.testing.assert_allclose(out[1], np.log(values[1]), rtol=1e-15, atol=1e-16)


@pytest.mark.slow
def test_a_processor_without_wide_vectors_gives_the_same_fit(tmp_path):
    rows = np.tile(two_regimes(columns=2)[0], (5, 1))
    np.save(tmp_path / "rows.npy", rows)
    program = "import numpy, statewise as sw; print(sw.fit(numpy.load('rows.npy'), 2, order=2).log_likelihood)"
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], env=generic, cwd=tmp_path, capture_output=True, check=True)
    np.testing.assert_allclose(float(done.stdout), sw.fit(rows, 2, order=2).log_likelihood, rtol=1e-10)


@pytest.mark.slow
@pytest.mark.skipif(LANES == 4, reason="every other test runs at this width")
def test_the_dense_kernel_gives_the_same_fit_at_the_width_of_avx2(tmp_path):
    """Three to seven states take every path through its blocks of four and two."""
    rows = np.tile(two_regimes(columns=2)[0], (5, 1))
    np.save(tmp_path / "rows.npy", rows)
    program = (
        "import numpy, statewise as sw; from statewise.kernels.vectors import LANES; assert LANES == 4\n"
        "for k in range(3, 8): print(sw.fit(numpy.load('rows.npy'), k, emission='gaussian-diag', restarts=1, "
        "max_iterations=5).log_likelihood)"
    )
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma", "NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=os.environ | avx2, cwd=tmp_path)
    ours = [sw.fit(rows, k, emission="gaussian-diag", restarts=1, max_iterations=5).log_likelihood for k in range(3, 8)]
    np.testing.assert_allclose(list(map(float, printed.split())), ours, rtol=1e-10)
