"""Three public collections of series with labelled regimes, and their readers."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise_studies.frame.archives import Folder

_GITHUB = "https://raw.githubusercontent.com"
_CLAP = f"{_GITHUB}/ermshaua/classification-label-profile/e69063d550ba77b0ce651941185c7d37865b4531/datasets"
TSSB = Folder("regimes/TSSB", url=f"{_CLAP}/TSSB", sha256=None, credit="TSSB; Ermshaus, Schäfer & Leser 2023")
SKAB = Folder("regimes/SKAB", url=f"{_CLAP}/SKAB", sha256=None, credit="SKAB; Katser & Kozitsin 2020")
TCPD = Folder(
    "regimes/TCPD",
    url=f"{_GITHUB}/alan-turing-institute/TCPD/83b3039b5c67eaf21a720e3eac4ffdade3fb421c",
    sha256=None,
    credit="TCPD; van den Burg & Williams 2020",
)


class Recording(NamedTuple):
    name: str
    rows: Floats
    labellings: list[Integers]  # by row, from each person who labelled it. -1 where that person did not

    @property
    def n_regimes(self) -> int | None:
        """The labelled count. None if several people labelled it, as they marked only its changes."""
        if len(self.labellings) > 1:
            return None
        labels = self.labellings[0]
        return len(np.unique(labels[labels >= 0]))


def _by_row(count: int, changes: Iterable[int | str], labels: Iterable[int | str]) -> Integers:
    """The label of each of `count` rows, from the rows at which segments change and each segment's label."""
    return np.repeat([*map(int, labels)], np.diff([0, *map(int, changes), count]))


def _described(folder: Path) -> Iterable[tuple[list[str], list[str]]]:
    """For each series: its name, a window and its changes; then its name and its properties."""
    changes, properties = ((folder / f"{name}.txt").read_text().split() for name in ("desc", "properties"))
    return ((one.split(","), other.split(",")) for one, other in zip(changes, properties, strict=True))


def _read_tssb(folder: Path) -> list[Recording]:
    found = []
    for (name, _, *changes), (_, _, repeats, _, *labels) in _described(folder):
        rows = np.loadtxt(folder / f"{name}.txt")
        classes = [int(label) // (int(repeats) + 1) for label in labels]
        found.append(Recording(name, rows, [_by_row(len(rows), changes, classes)]))
    return found


def _read_skab(folder: Path) -> list[Recording]:
    with np.load(folder / "data.npz") as runs:
        return [
            Recording(name, runs[name], [_by_row(len(runs[name]), changes, labels)])
            for (name, _, *changes), (_, *labels) in _described(folder)
        ]


def _read_tcpd(folder: Path) -> list[Recording]:
    marks = json.loads((folder / "annotations.json").read_text())
    found = []
    for name in sorted({Path(file).stem for file in TCPD.files()} - {"annotations"}):
        columns = json.loads((folder / f"{name}.json").read_text())["series"]
        rows = np.array([column["raw"] for column in columns], float).T
        found.append(
            Recording(name, rows, [_by_row(len(rows), own, range(len(own) + 1)) for own in marks[name].values()])
        )
    return found


BENCHMARKS: dict[str, tuple[Folder, Callable[[Path], list[Recording]]]] = {
    "TSSB": (TSSB, _read_tssb),
    "SKAB": (SKAB, _read_skab),
    "TCPD": (TCPD, _read_tcpd),
}
