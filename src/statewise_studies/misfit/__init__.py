"""The misfit suite: how often each method finds the true number of regimes where Gaussians do not fit."""

from __future__ import annotations

import time
from functools import partial

import numpy as np

from statewise.api import discover, select
from statewise_studies.frame.case import Case, Settings
from statewise_studies.frame.keys import COUNT, one_of, set_of
from statewise_studies.frame.seeds import derive_seed
from statewise_studies.frame.study import Study
from statewise_studies.frame.trials import Tables, Trial
from statewise_studies.misfit.kinds import KINDS
from statewise_studies.misfit.signals import SIGNALS
from statewise_studies.recovery import drawn, problem

SUITE = KINDS | SIGNALS
HELD_OUT = 5, 2000  # sequences, and the length of each


def trials(case: Case) -> list[Trial]:
    """A trial for each misfit problem, and then for each Gaussian one."""
    settings = case.settings
    problems = [
        partial(_solve, settings, kind, rows, index)
        for index in range(settings["problems"])
        for kind in settings["kinds"]
        for rows in settings["rows"]
    ]
    return [*problems, *(partial(_compare, settings, index) for index in range(settings["gaussian_problems"]))]


def _solve(settings: Settings, kind: str, rows: int, index: int) -> Tables:
    """The number of regimes that each method finds in one generated problem."""
    seed = derive_seed(settings["seed"], "misfit", kind, rows, index)
    data = SUITE[kind].draw(rows, np.random.default_rng(seed))
    began = time.process_time()
    found = discover(data, seed=seed, threads=1)
    row = {"kind": kind, "rows": rows, "problem": index, "regimes": SUITE[kind].regimes}
    row |= {"discover": found.model.n_states, "verdict": found.verdict, "seconds": time.process_time() - began}
    if index < settings["select_problems"]:
        selection = select(data, seed=seed, threads=1)
        row |= {name: selection.best(name).n_states for name in ("bic", "icl")} | {"warned": bool(selection.signs)}
    return {"problems": [row]}


def _compare(settings: Settings, index: int) -> Tables:
    """The held-out likelihood of `discover` and `select` on a Gaussian problem, where they should predict alike."""
    seed = derive_seed(settings["seed"], "gaussian", index)
    truth, data = problem(seed)
    test = drawn(truth, *HELD_OUT, np.random.default_rng([seed, 1]))
    scores: dict[str, float] = {}
    for search in (discover, select):
        model = search(data, seed=seed, threads=1).model
        try:
            scores[search.__name__] = model.log_likelihood(test) / np.prod(HELD_OUT)
        except ValueError:  # a positive family met a negative value
            scores[search.__name__] = np.nan
    return {"gaussian": [{"problem": index, **scores}]}


STUDIES = (
    Study(
        name="misfit",
        target="extended",
        keys={
            "kinds": set_of(one_of(*SUITE)),
            "rows": set_of(COUNT),
            "problems": COUNT,
            "select_problems": COUNT,
            "gaussian_problems": COUNT,
        },
        trials=trials,
        files=["problems.csv", "gaussian.csv"],
    ),
)
