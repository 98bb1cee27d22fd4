"""The folder that a run works in: one run at a time, nothing left over from a killed one, and its environment."""

from __future__ import annotations

import fcntl
import hashlib
import os
from contextlib import suppress
from importlib.metadata import files
from pathlib import Path

from statewise.basics.output import write_text
from statewise.errors import InputError
from statewise_studies.planner.changes import SOURCE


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
    """Deletes what `atomic_path` leaves behind when its process is killed."""
    for file in list(folder.rglob(".partial-*")):
        file.unlink(missing_ok=True)


def start_of_history(folder: Path) -> str:
    """A file that is as old as Snakemake's records in `folder`, and that every result depends on.

    Without those records nothing tells which settings and code made a result, so all are made again.
    """
    folder.mkdir(exist_ok=True)
    marker = folder / "history-begins"
    if not marker.exists():
        marker.touch()
    return str(marker)


def job_environment(environment: Path, folder: Path) -> Path:
    """A copy of environment.yml for `--sdm conda`, less the line that installs the checkout."""
    lines = environment.read_text(encoding="utf-8").splitlines(keepends=True)
    write_text(folder / environment.name, "".join(line for line in lines if "--editable" not in line))
    return (folder / environment.name).resolve()


def linked_packages(folder: Path) -> Path:
    """A folder of links to this statewise and nothing else, for the jobs of `--sdm conda` to import it from."""
    metadata = next(Path(file.locate()).parent for file in files("statewise") or () if file.name == "METADATA")
    links = folder.resolve() / "packages" / hashlib.sha256(f"{SOURCE} {metadata}".encode()).hexdigest()[:16]
    links.mkdir(parents=True, exist_ok=True)
    for target in SOURCE / "statewise", SOURCE / "statewise_studies", metadata:
        with suppress(FileExistsError):
            (links / target.name).symlink_to(target)
    return links
