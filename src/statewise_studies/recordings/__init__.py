"""How well `discover` finds the regimes that people labelled, on public benchmarks and in six fields."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.keys import COUNT, SWITCH, one_of, set_of
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Study
from statewise_studies.frame.trials import Rows, Tables, Trial, tagged
from statewise_studies.recordings import methods, stresses
from statewise_studies.recordings.benchmarks import BENCHMARKS, Recording
from statewise_studies.recordings.fields import PREPARED, read_prepared

HALVES = {"development": 0, "report": 1}  # the first of every second series
# The parts of the study.
SCORES = "scores"
ROBUSTNESS = "robustness"
PROPOSERS = "proposers"
SWITCHES = ("alternatives", "told", "baselines", ROBUSTNESS, PROPOSERS)


def trials(case: Case) -> list[Trial]:
    return [
        partial(_solve, case.settings, name, recording, parts)
        for name, recordings, parts in _collections(case)
        for recording in recordings[: case.settings["series"]]
    ]


def _collections(case: Case) -> Iterator[tuple[str, list[Recording], list[str]]]:
    """Each set's series, with the parts that run on them. A report half is only ever scored."""
    settings = case.settings
    on_development = [part for part in (ROBUSTNESS, PROPOSERS) if settings[part]]
    for name, (data, read) in BENCHMARKS.items():
        if name not in settings["sets"]:
            continue
        recordings = read(case.file(data))
        parts = {"development": list(on_development), "report": []}
        parts[settings["half"]].append(SCORES)
        for half, first in HALVES.items():
            if parts[half]:
                yield name, recordings[first::2], parts[half]
    for name, prepared in PREPARED.items():
        if name in settings["sets"] and prepared.file_name in case.source["also_has"]:
            yield name, read_prepared(case.file(prepared)), [SCORES, *on_development]


def _solve(settings: Settings, benchmark: str, recording: Recording, parts: list[str]) -> Tables:
    """The scores of one recording, in each of the named parts of the study."""

    def random(purpose: str) -> np.random.Generator:
        return np.random.default_rng(derive_seed(settings["seed"], purpose, benchmark, recording.name))

    answer, found = methods.untold(recording)
    rows: Rows = []
    if SCORES in parts:
        scores = [answer, *methods.without_a_model(recording)]
        if settings["alternatives"]:
            scores.append(methods.best_offered(recording, answer, found))
        if settings["told"] and recording.n_regimes is not None:
            scores += methods.told(recording, random("labels"))
        if settings["baselines"]:
            scores += methods.plain_hmms(recording)
        rows += tagged(scores, part=SCORES)
    if ROBUSTNESS in parts:
        rows += tagged(stresses.robustness(recording, answer, random("changes")), part=ROBUSTNESS)
    if PROPOSERS in parts:
        rows += tagged(stresses.without_each_proposer(recording, answer), part=PROPOSERS)
    return {"scores": tagged(rows, benchmark=benchmark, series=recording.name, labelled=recording.n_regimes)}


STUDIES = (
    Study(
        name="recordings",
        target="extended",
        needs=[data for data, _ in BENCHMARKS.values()],
        may_use=list(PREPARED.values()),
        keys={
            "half": one_of(*HALVES),
            "sets": set_of(one_of(*BENCHMARKS, *PREPARED)),
            "series": COUNT,
            **dict.fromkeys(SWITCHES, SWITCH),
        },
        trials=trials,
        files=["scores.csv"],
        minutes=180,
    ),
)
