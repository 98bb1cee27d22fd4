"""The variable-length HMM on real sequences: one study per set of them, one verdict over all, and learning curves."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from statewise_studies.frame.case import Case, Settings, in_fewer_jobs, one_case
from statewise_studies.frame.exhibits import Picture, Table
from statewise_studies.frame.images import extract_features, with_images
from statewise_studies.frame.keys import CLASSES, CONTOUR, COUNT, SEVERAL, section, set_of
from statewise_studies.frame.study import Study
from statewise_studies.frame.units import Files, Tables, Unit, stacked, tagged
from statewise_studies.memory import curves, evidence
from statewise_studies.memory.corpora import CORPORA, CorpusSplit
from statewise_studies.memory.rivals import AS_LARGE, FIXED, HMM, PER_CONTEXT, VLHMM, Rivals

_ON_CURVES = (HMM, FIXED, VLHMM, AS_LARGE, PER_CONTEXT.format(VLHMM))
_MODEL_KEYS = {"n_states": SEVERAL, "order": SEVERAL, "max_depth": SEVERAL}
_OWN_KEYS: dict[str, dict[str, Any]] = {
    "outlines": {"features": CONTOUR, "classes": CLASSES, "splits": COUNT},
    "chorales": {"repetitions": COUNT},
    "motion": {"trials": COUNT},
}
_INTROS = {
    "outlines": "A sequence is the curvature along a shape's outline. Each class of shapes has its own models.",
    "chorales": "A sequence is the soprano's intervals from beat to beat. Models are scored on the standard test set.",
    "motion": "A sequence is twelve channels of a person exercising. Each trial is held out in turn.",
}


def corpus_cases(config: Settings, name: str) -> list[Case]:
    (case,) = map(with_images, one_case(config, name))
    return [in_fewer_jobs(replace(case, settings=case.settings | {"data": name.removeprefix("memory_")}))]


def corpus_units(case: Case) -> list[Unit]:
    return [partial(_compare, case.settings, problem) for problem in CORPORA[case.settings["data"]].problems(case)]


def _compare(settings: Settings, problem: CorpusSplit) -> tuple[Tables, Any]:
    rivals = Rivals(problem.train(settings["train"]), problem.test, problem.seed, settings)
    tables = {"comparison": rivals.rows(), "ladder": rivals.ladder(settings["hmm_sizes"])}
    tags = {"data": settings["data"], "problem": problem.name}
    return {name: tagged(rows, **tags) for name, rows in tables.items()}, rivals.untied.model


def gather(case: Case, outcomes: list[Any]) -> Files:
    return {**stacked(case, [tables for tables, _ in outcomes]), "example_model.json": outcomes[0][1].save}


def growth_units(case: Case) -> list[Unit]:
    units: list[Unit] = []
    for data, corpus in CORPORA.items():
        sizes = case.settings["train"][data]
        for problem in corpus.problems(case):
            units += [partial(_grow, case.settings, data, problem, size, size == max(sizes)) for size in sizes]
    return units


def _grow(settings: Settings, data: str, problem: CorpusSplit, size: int, search: bool) -> Tables:
    rivals = Rivals(problem.train(size), problem.test, problem.seed, settings)
    tables = {"growth": rivals.rows(_ON_CURVES), "states": rivals.searched() if search else []}
    return {name: tagged(rows, data=data, problem=problem.name, train=size) for name, rows in tables.items()}


CORPUS_STUDIES = tuple(
    Study(
        name=f"memory_{name}",
        title=f"Variable-length memory: {corpus.title}",
        intro=_INTROS[name],
        needs=[corpus.data],
        keys={"train": COUNT, "hmm_sizes": set_of(COUNT), **_MODEL_KEYS, **_OWN_KEYS[name]},
        cases=corpus_cases,
        extract_features=extract_features if name == "outlines" else None,
        units=corpus_units,
        gather=gather,
        files=["comparison.csv", "ladder.csv", "example_model.json"],
    )
    for name, corpus in CORPORA.items()
)

REAL = Study(
    name="memory_real",
    title="Variable-length memory on real sequences",
    intro="The VLHMM chooses its tree by the evidence, and shrinks each context towards the next shorter one. A model "
    "marked per context has one emission per context, as in Wang's text; the others have one per state.",
    reads=[study.name for study in CORPUS_STUDIES],
    claims_of="Wang's claims for variable-length HMMs (VLHMMs)",
    claims={key: f"On outlines and chorales, the VLHMM {claim.sentence}" for key, claim in evidence.CLAIMS.items()},
    judge=evidence.judge,
    exhibits=[
        Picture(
            "memory_real",
            "Means over the problems of each set; upper left is better. A point above the grey line beats a plain "
            "HMM of its size.",
            curves.size_figure,
        ),
        Table(
            "memory_real",
            "Models of memory, on real sequences",
            "Log-likelihood is in nats per held-out step. Work is the number of transitions and emission parameters "
            "that learning visits per training step, over all its passes. All values are means.",
            lambda results: evidence.means(evidence.of_all(results, "comparison"), "model"),
            evidence.MODEL_COLUMNS,
            folded=True,
        ),
        Table(
            "memory_real_verdicts",
            "The comparisons behind the verdicts on real sequences",
            f"A gain is in nats per step, and {evidence.MATTERS} is the least that matters; at least as well means "
            "a loss of less than that. A ratio is the VLHMM's value over the n-HMM's. A pair is a split of a "
            "class of shapes, a training set of chorales, or a held-out trial. "
            "Motion capture enters no verdict, as six trials are too few.",
            lambda results: evidence.comparisons(evidence.of_all(results, "comparison")),
            evidence.COMPARISON_COLUMNS,
            folded=True,
        ),
    ],
)

GROWTH = Study(
    name="memory_growth",
    title="Variable-length memory as the training data grows",
    target="extended",
    needs=[corpus.data for corpus in CORPORA.values()],
    keys={
        "train": section(**dict.fromkeys(CORPORA, set_of(COUNT))),
        **_MODEL_KEYS,
        **{key: schema for keys in _OWN_KEYS.values() for key, schema in keys.items()},
    },
    cases=corpus_cases,
    extract_features=extract_features,
    units=growth_units,
    files=["growth.csv", "states.csv"],
    exhibits=[
        Picture(
            "memory_growth",
            "Mean gains over the plain HMM with as many states, which is the line at zero.",
            curves.growth_figure,
        ),
        Table(
            "memory_growth",
            "Models of memory, by the amount of training data",
            "Log-likelihood is in nats per held-out step. All values are means.",
            lambda results: evidence.means(results.read("growth"), "train", "model"),
            evidence.MODEL_COLUMNS,
            folded=True,
        ),
        Table(
            "memory_real_states",
            "Searching for the number of states, on real sequences",
            "BIC chooses the number of states, and the VLHMM's tree. The VLHMM climbs from size to size, as in Wang's "
            "text. All values are means.",
            lambda results: evidence.means(results.read("states"), "train", "model"),
            evidence.MODEL_COLUMNS,
            folded=True,
        ),
    ],
)
