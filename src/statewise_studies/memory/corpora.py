"""Real sequences for the models of memory, each set cut into problems with a training part and a test part."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from statewise.data.sequences import Sequences
from statewise.errors import InputError
from statewise.readers.packing import pack
from statewise_studies.frame.archives import KIMIA216, PublicData
from statewise_studies.frame.case import Case
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.stored import read_sequences

CHORALES = PublicData(
    "Jsb16thSeparated.json",
    "https://raw.githubusercontent.com/czhuang/JSB-Chorales-dataset/9a7f733ddb4ed91f48da64ac7f0f621c34aadd4d/"
    "Jsb16thSeparated.json",
    "79294cc374f9252e95ef4b703161524c1c53dc1f712c236f00f1c1f5d54af5a7",
    "Bach's chorales; Boulanger-Lewandowski, Bengio & Vincent 2012, as prepared by C.-Z. A. Huang",
)
MOTION = PublicData(
    "mocap6.mat",
    "https://raw.githubusercontent.com/michaelchughes/mocap6dataset/0fbfc4d2e13c55e30970aaebc73c90092679f4e1/mocap6.mat",
    "475b3c4a23d241d185131d131939149df3928b1a18ea2394c25b5362b2e4efdf",
    "mocap6; Fox, Hughes, Sudderth & Jordan 2014, from mocap.cs.cmu.edu, which was funded by NSF EIA-0196217",
)
STEPS_PER_BEAT = 4
WIDEST_LEAP = 7  # a fifth, in semitones
TESTED_SHAPES = 3


class CorpusSplit(NamedTuple):
    """One problem: sequences to train on, and others to test on."""

    name: str
    pool: Sequences  # to train on, in random order
    test: Sequences
    seed: int

    def train(self, count: int) -> Sequences:
        """The first `count` sequences of the pool."""
        if count > len(self.pool):
            raise InputError(f"There are {len(self.pool)} sequences to train on, so `train` cannot be {count}.")
        return self.pool.take(np.arange(count))


def outlines(case: Case) -> list[CorpusSplit]:
    """For each class of shapes, one problem per split. Each split holds out the next shapes of one random order."""
    (data, items) = read_sequences(case.path)
    problems = []
    for label, members in items.groupby("label"):
        seed = derive_seed(case.settings["seed"], label)
        order = np.random.default_rng(seed).permutation(members.index)
        for split in range(case.settings.get("splits", 1)):
            test, pool = np.split(np.roll(order, -split * TESTED_SHAPES), [TESTED_SHAPES])
            problems.append(
                CorpusSplit(f"{label} {split + 1}", data.take(pool), data.take(test), derive_seed(seed, split))
            )
    return problems


def chorales(case: Case) -> list[CorpusSplit]:
    """The soprano's intervals from beat to beat. Each problem's pool begins with its own share of the chorales."""
    parts = json.loads(case.file(CHORALES).read_text(encoding="utf-8"))
    known = parts["train"] + parts["valid"]
    count = case.settings["repetitions"]
    seed = case.settings["seed"]
    sung = ([notes[0] for notes in chorale[::STEPS_PER_BEAT] if notes[0] > 0] for chorale in known + parts["test"])
    data = pack([[f"{leap:+d}" for leap in np.diff(pitches).clip(-WIDEST_LEAP, WIDEST_LEAP)] for pitches in sung])
    order = np.random.default_rng(derive_seed(seed)).permutation(len(known))
    test = np.arange(len(known), len(data))
    pools = [data.take(np.roll(order, -(n * len(known) // count))) for n in range(count)]
    return [CorpusSplit(str(n + 1), pool, data.take(test), derive_seed(seed, n)) for n, pool in enumerate(pools)]


def motion(case: Case) -> list[CorpusSplit]:
    """Six trials of motion capture, as problems that each hold one trial out."""
    from scipy.io import loadmat  # slow to import

    trials = loadmat(case.file(MOTION), simplify_cells=True)["DataBySeq"]
    problems = []
    data = pack([trial["X"] for trial in trials])
    for held, trial in enumerate(trials[: case.settings.get("trials")]):
        seed = derive_seed(case.settings["seed"], held)
        pool = np.random.default_rng(seed).permutation(np.delete(np.arange(len(data)), held))
        problems.append(CorpusSplit(trial["filename"], data.take(pool), data.take(np.array([held])), seed))
    return problems


class Corpus(NamedTuple):
    title: str
    sequences: str  # what they are called
    data: PublicData
    problems: Callable[[Case], list[CorpusSplit]]


CORPORA = {
    "outlines": Corpus("Kimia-216 outlines", "shapes", KIMIA216, outlines),
    "chorales": Corpus("Bach's chorales", "chorales", CHORALES, chorales),
    "motion": Corpus("Motion capture", "trials", MOTION, motion),
}
