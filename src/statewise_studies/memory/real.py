"""The variable-length HMM on real sequences: one study per set of them, and learning curves."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from statewise.spec import Variable
from statewise_studies.frame.case import Case, Settings, in_fewer_jobs, one_case
from statewise_studies.frame.images import with_images
from statewise_studies.frame.keys import CLASSES, CONTOUR, COUNT, SEVERAL, section, set_of
from statewise_studies.frame.study import Study
from statewise_studies.frame.trials import Tables, Trial, tagged
from statewise_studies.memory.corpora import CORPORA, CorpusSplit
from statewise_studies.memory.rivals import (
    AS_LARGE,
    CLUSTERED,
    FIXED,
    HMM,
    HMM_BY_BIC,
    MTD,
    PER_CONTEXT,
    VLHMM,
    VLHMM_BY_BIC,
    Rivals,
    RivalTraining,
)

COMPARED = (
    HMM,
    MTD,
    CLUSTERED,
    FIXED,
    "n-HMM, shrunk",
    "VLHMM, tree by BIC",
    VLHMM,
    AS_LARGE,
    PER_CONTEXT.format(FIXED),
    PER_CONTEXT.format(VLHMM),
    PER_CONTEXT.format(AS_LARGE),
)
_SCORES = ("n_states", "n_contexts", "n_parameters", "held_out")
MEASURES = (*_SCORES, "work")
_ON_CURVES = (HMM, FIXED, VLHMM, AS_LARGE, PER_CONTEXT.format(VLHMM))
_MODEL_KEYS = {"n_states": SEVERAL, "order": SEVERAL, "max_depth": SEVERAL}
_OWN_KEYS: dict[str, dict[str, Any]] = {
    "outlines": {"features": CONTOUR, "classes": CLASSES, "splits": COUNT},
    "chorales": {"repetitions": COUNT},
    "motion": {"trials": COUNT},
}


def corpus_cases(config: Settings, name: str) -> list[Case]:
    """A study's one case, whose setting `data` names its set of sequences."""
    (case,) = map(with_images, one_case(config, name))
    return [in_fewer_jobs(replace(case, settings=case.settings | {"data": name.removeprefix("memory_")}))]


def corpus_trials(case: Case) -> list[Trial]:
    return [partial(_compare, case.settings, problem) for problem in CORPORA[case.settings["data"]].problems(case)]


def rivals_on(problem: CorpusSplit, train: int, settings: Settings) -> Rivals:
    """The models of a real problem. They learn from its first `train` sequences, with the same start values."""
    training = RivalTraining(Variable(settings["max_depth"], tree="evidence", shrink=True), tolerance=1e-5, starts=3)
    return Rivals(problem.train(train), problem.test, problem.seed, settings["n_states"], settings["order"], training)


def _compare(settings: Settings, problem: CorpusSplit) -> dict[str, Any]:
    """The rows of every rival on one problem, and those of plain HMMs of several sizes."""
    rivals = rivals_on(problem, settings["train"], settings)
    tags = {"data": settings["data"], "problem": problem.name}
    return {
        "comparison": tagged(rivals.rows(COMPARED, MEASURES), **tags),
        "ladder": tagged(rivals.ladder(settings["hmm_sizes"], MEASURES), **tags),
        "example": rivals.learned(PER_CONTEXT.format(VLHMM)).model,
    }


def growth_trials(case: Case) -> list[Trial]:
    """A trial for each set of sequences, problem and amount of training data."""
    found: list[Trial] = []
    for data, corpus in CORPORA.items():
        sizes = case.settings["train"][data]
        for problem in corpus.problems(case):
            found += [partial(_grow, case.settings, data, problem, size, search=size == max(sizes)) for size in sizes]
    return found


def _grow(settings: Settings, data: str, problem: CorpusSplit, size: int, search: bool) -> Tables:
    """The rivals' rows after training on `size` sequences. With `search`, BIC also picks the number of states."""
    rivals = rivals_on(problem, size, settings)
    tables = {"growth": rivals.rows(_ON_CURVES, MEASURES)}
    if search:
        tables["states"] = rivals.rows((HMM_BY_BIC, VLHMM_BY_BIC), _SCORES)
    return {name: tagged(rows, data=data, problem=problem.name, train=size) for name, rows in tables.items()}


CORPUS_STUDIES = tuple(
    Study(
        name=f"memory_{name}",
        needs=[corpus.data],
        keys={"train": COUNT, "hmm_sizes": set_of(COUNT), **_MODEL_KEYS, **_OWN_KEYS[name]},
        cases=corpus_cases,
        trials=corpus_trials,
        files=["comparison.csv", "ladder.csv", "example_model.json"],
    )
    for name, corpus in CORPORA.items()
)
GROWTH = Study(
    name="memory_growth",
    target="extended",
    needs=[corpus.data for corpus in CORPORA.values()],
    keys={
        "train": section(**dict.fromkeys(CORPORA, set_of(COUNT))),
        **_MODEL_KEYS,
        **{key: schema for keys in _OWN_KEYS.values() for key, schema in keys.items()},
    },
    cases=corpus_cases,
    trials=growth_trials,
    files=["growth.csv", "states.csv"],
)
