"""What Snakemake cannot see for itself, as parameters: the library's code, and the files deep in a folder."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

SOURCE = Path(__file__).parents[2]
# No fit imports these. A contract in pyproject.toml sees to that.
PRESENTING = (
    "scripts/render_",
    "scripts/summarise",
    "statewise/cli",
    "statewise/plot.py",
    "statewise/reporting",
    "statewise_studies/benchmark",
    "statewise_studies/presentation",
)


def code_hash(scripts: Path, leaving_out: Iterable[str] = ()) -> str:
    """A hash of the files of both packages and of the `scripts`, whose dates Snakemake does not always heed."""
    left_out = (*leaving_out, "statewise/_workflow")
    digest = hashlib.sha256()
    for folder in SOURCE / "statewise", SOURCE / "statewise_studies", scripts:
        for file in sorted(folder.rglob("*")):
            name = file.relative_to(folder.parent).as_posix()
            if file.suffix in (".py", ".sha256", ".html", ".css", ".js", ".md") and not name.startswith(left_out):
                digest.update(name.encode() + file.read_bytes())
    return digest.hexdigest()[:16]


def fingerprint(paths: Iterable[str]) -> str:
    """A hash that changes when a file does: also deep in a folder, behind a link, or to an earlier date."""
    files = (file for path in paths for file in _files(Path(path)))
    facts = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _files(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The files at or under a path. Like the readers, it follows links to folders unless they lead in a circle."""
    if path.is_file():
        yield path
    elif path.is_dir() and path.resolve() not in above and os.access(path, os.R_OK | os.X_OK):
        for entry in sorted(path.iterdir()):
            yield from _files(entry, (*above, path.resolve()))
