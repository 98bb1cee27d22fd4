"""The folder that a run works in: one run at a time, nothing left over from a killed one, and its environment."""

from __future__ import annotations

import fcntl
import os
from pathlib import Path

from statewise.basics.output import write_text
from statewise.errors import InputError


def lock_folder(folder: Path) -> str | None:
    """Refuse a second run in the folder for as long as this process lives, however it ends.

    Some cluster file systems have no locks. The run then goes on, and the result is a warning to show.
    """
    folder.mkdir(exist_ok=True)
    descriptor = os.open(folder / "run.lock", os.O_CREAT | os.O_WRONLY, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError("Another run of the workflow is using this folder. Wait for it to end.") from None
    except OSError as error:
        return (
            f"This file system offers no locks ({error.strerror}), so take care to start only one run in this folder."
        )
    return None


def remove_partial_files(folder: Path) -> None:
    """What `atomic_path` leaves behind when its process is killed."""
    for file in list(folder.rglob(".partial-*")):
        file.unlink(missing_ok=True)


def job_environment(environment: Path, folder: Path) -> Path:
    """A copy of environment.yml for `--sdm conda`, less the line that installs the checkout.

    Snakemake would look for that checkout in a folder of its own. Its jobs find statewise where it found it.
    """
    lines = environment.read_text(encoding="utf-8").splitlines(keepends=True)
    write_text(folder / environment.name, "".join(line for line in lines if "--editable" not in line))
    return (folder / environment.name).resolve()
