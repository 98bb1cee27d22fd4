"""Around a job, its log; around a run, its lock."""

from __future__ import annotations

import faulthandler
import fcntl
import os
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from statewise.errors import InputError

_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


@contextmanager
def logged(path: str) -> Iterator[None]:
    """Send all that this process prints to the log, a traceback or a crash included."""
    with Path(path).open("w") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    faulthandler.enable()
    started = time.perf_counter()
    print("Started. A log with no last line on time or an error means that the job was killed.", flush=True)
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _MAXRSS_PER_MB
    print(f"Finished in {time.perf_counter() - started:.1f} s, with at most {peak:.0f} MB of memory.")


def folder_of(job: Any) -> Path:
    """Where the job's study keeps its files."""
    return Path("results", job.wildcards.study)


def share_of(job: Any) -> tuple[int, int]:
    """Which part of its study the job does, counting from 0, and of how many."""
    return int(job.wildcards.part) - 1, int(job.wildcards.parts)


def lock_folder(folder: Path) -> None:
    """Refuse a second run in the folder for as long as this process lives, however it ends."""
    folder.mkdir(exist_ok=True)
    try:
        fcntl.flock(os.open(folder / "run.lock", os.O_CREAT | os.O_WRONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError("Another run of the workflow is using this folder. Wait for it to end.") from None


def remove_partial_files(folder: Path) -> None:
    """What `atomic_path` leaves behind when its process is killed."""
    for file in list(folder.rglob(".partial-*")):
        file.unlink(missing_ok=True)
