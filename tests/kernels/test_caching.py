"""Numba's cache may be missing, damaged or full. One small kernel stands for all."""

import os
import resource
import subprocess
import sys

import pytest

from statewise.kernels import caching

PROGRAM = """
import numpy as np
from statewise.kernels import caching, chains
rows, table = np.zeros((2, 1, 2))
chains.update_rows(np.array([[1.0, 3.0]]), np.array([0]), np.zeros((1, 2)), rows, table)
print(table.tolist(), len(caching.cache_notes()))
"""
NO_FOLDER = "from numba.core import caching; caching.CacheImpl._locator_classes = []"


def run(cache, before="", **keywords):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    done = subprocess.run(
        [sys.executable, "-c", before + PROGRAM], env=environment, capture_output=True, text=True, **keywords
    )
    return done.stdout.strip(), done.stderr


@pytest.mark.slow
def test_a_first_run_says_that_it_compiles_and_emptied_files_are_replaced(tmp_path):
    for _ in range(2):
        out, err = run(tmp_path)
        assert (out, "is compiling" in err) == ("[[0.25, 0.75]] 0", True)
        assert run(tmp_path) == (out, "")
        for file in tmp_path.rglob("*.nb?"):
            file.write_bytes(b"")


def test_without_a_cache_it_compiles_with_a_note(tmp_path):
    full_disk = run(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
    for out, err in full_disk, run(tmp_path, NO_FOLDER):
        assert (out, caching.UNCACHED in err) == ("[[0.25, 0.75]] 1", True)


def test_each_processor_has_its_own_names_in_the_cache(monkeypatch):
    names = set()
    for processor in ("znver4 +avx512f", "haswell +avx2"):
        monkeypatch.setattr(caching, "PROCESSOR", processor)
        monkeypatch.setattr(caching, "_shared_digest", caching._shared_digest.__wrapped__)

        def kernel():
            pass

        caching.cache_for(kernel)
        names.add(kernel.__qualname__)
        monkeypatch.undo()
    assert len(names) == 2


@pytest.mark.slow
def test_a_cached_kernel_of_another_signature_is_compiled_again(tmp_path):
    program = """
import numpy as np
from statewise.kernels import chains
for kind in np.float64, np.float32:
    rows, table = np.zeros((2, 1, 2))
    chains.update_rows(np.array([[1, 3]], kind), np.array([0]), np.zeros((1, 2)), rows, table)
    print(table.tolist())
"""
    expected = run(tmp_path, program)[0]
    first, second = sorted(tmp_path.rglob("*update_rows*.nbc"))
    second.write_bytes(first.read_bytes())
    out, err = run(tmp_path, program)
    assert (out, "is compiling" in err) == (expected, True)
    assert run(tmp_path, program)[0] == expected  # the whole index was distrusted, so the first compiles again
    assert run(tmp_path, program) == (expected, "")
