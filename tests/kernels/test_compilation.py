"""`statewise compile`, and the processes that help a first `discover`. conftest.py checks the types of every call."""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from catalogued import uncatalogued

import statewise
from statewise.compilation import catalogue, processes
from statewise.kernels import caching
from statewise.kernels.compiling import kernel

# A script with no main guard. It stops `discover` after its first kernel.
FIRST_DISCOVER = """
import os, pathlib, sys, time
import numpy as np
from statewise import api

def has_children():
    try:
        return os.waitpid(-1, os.WNOHANG) == (0, 0)
    except ChildProcessError:
        return False

def stop(rows):
    print("helped" if has_children() else "alone")
    while has_children() and not list(pathlib.Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*walk*.nbc")):
        time.sleep(0.1)
    raise KeyboardInterrupt

api.with_stale_found = stop
try:
    api.discover(np.random.default_rng(0).normal(size=100), threads=int(sys.argv[1]))
except KeyboardInterrupt:
    print("left behind" if has_children() else "ended")
"""
USE_EVERY_KERNEL = """
from statewise.compilation.catalogue import batches_of_discover, other_batches
for batch in batches_of_discover() + other_batches():
    for job in batch:
        job.run()
"""


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=900)


def test_the_catalogue_has_every_kernel_and_callback():
    for module in pkgutil.walk_packages(statewise.__path__, "statewise."):
        source = module.module_finder.find_spec(module.name).loader.get_source(module.name)
        if "statewise.kernels" in source:
            import_module(module.name)
    assert uncatalogued() == []


def test_a_new_kernel_and_a_call_with_other_types_are_noticed(monkeypatch):
    def twice(x):
        return 2 * x

    twice.__module__ = "statewise.kernels"
    new = kernel(twice)
    new._cache.disable()
    assert len(uncatalogued()) == 1
    listed = [*catalogue.other_batches(), [catalogue.Job(new, (catalogue.FLOAT,))]]
    monkeypatch.setattr("catalogued.other_batches", lambda: listed)
    assert (new(1.0), uncatalogued()) == (2.0, [])
    new(np.float32(1))
    assert len(uncatalogued()) == 1
    twice.__module__ = __name__


@pytest.mark.slow
def test_after_the_command_nothing_compiles():
    done = python("-m", "statewise", "compile", "--threads", 2)
    count = sum(map(len, catalogue.batches_of_discover() + catalogue.other_batches()))
    assert (done.returncode, f"All {count} kernels are in the cache" in done.stdout) == (0, True), done.stderr
    used = python("-c", USE_EVERY_KERNEL)
    assert (used.returncode, used.stderr) == (0, "")


def test_the_command_fails_if_the_cache_cannot_be_written(tmp_path):
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)); import statewise.__main__"
    done = python("-B", "-c", full_disk, "compile", "--threads", 1, NUMBA_CACHE_DIR=str(tmp_path))
    assert (done.returncode, done.stdout, done.stderr) == (2, "", f"error: {caching.UNCACHED}\n")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signals.")
def test_a_killed_process_gets_a_plain_message_and_the_others_are_ended(monkeypatch):
    started = []

    class FirstIsKilled(subprocess.Popen):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            started.append(self)
            started[0].kill()

    monkeypatch.setattr(subprocess, "Popen", FirstIsKilled)
    with pytest.raises(statewise.InputError, match="fewer --threads"):
        processes.compile_all(2)
    assert [process.returncode for process in started] == [-9, -9]


@pytest.mark.slow
@pytest.mark.parametrize(("threads", "expected"), [(1, "alone"), (2, "helped")])
def test_a_first_discover_is_helped_if_it_may_be_and_a_later_one_is_not(tmp_path, threads, expected):
    script = tmp_path / "script.py"
    script.write_text(FIRST_DISCOVER)
    first = python(script, threads, NUMBA_CACHE_DIR=str(tmp_path))
    assert first.stdout.splitlines() == [expected, "ended"], first.stderr
    assert bool(list(tmp_path.rglob("*walk*.nbc"))) == (expected == "helped")
    if expected == "helped":
        assert python(script, threads, NUMBA_CACHE_DIR=str(tmp_path)).stdout.splitlines() == ["alone", "ended"]
