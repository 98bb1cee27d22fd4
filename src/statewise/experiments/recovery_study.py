"""The recovery suite as units of work. The slow peers get the first problems only."""

from __future__ import annotations

from functools import partial

from statewise.experiments.recovery import run_problem
from statewise.experiments.seeds import derive_seed
from statewise.experiments.units import Settings, Tables, Unit, tagged


def recovery_units(settings: Settings) -> list[Unit]:
    return [partial(_solve, settings, problem) for problem in range(settings["problems"])]


def _solve(settings: Settings, problem: int) -> Tables:
    peers = settings["peer_methods"] if problem < settings["peer_problems"] else []
    rows = run_problem(derive_seed(settings["seed"], problem), [*settings["methods"], *peers])
    return {"problems": tagged(rows, problem=problem)}
