"""What made a set of results: versions, commit and hardware."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

_PACKAGES = (
    "statewise",
    "snakemake",
    "numpy",
    "scipy",
    "numba",
    "pandas",
    "matplotlib",
    "pillow",
    "contourpy",
    "pyarrow",
    "scikit-learn",
)


def versions() -> dict[str, str]:
    """The versions of Python and of the packages, in the process that calls this."""
    return {
        "Python": platform.python_version(),
        **{package: version(package) for package in _PACKAGES},
    }


def machine() -> str:
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} processors"


def commit(root: Path) -> str:
    """The commit that is checked out at `root`, and whether it has local changes."""
    if not (root / ".git").exists() or not shutil.which("git"):
        return "unknown: not run from a git checkout"
    command = ["git", "-C", str(root), "describe", "--always", "--abbrev=12", "--dirty= with local changes"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() or "unknown"
