"""Other families for the columns, ranked with the posteriors held fixed."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np

from statewise.basics.arrays import Floats
from statewise.basics.words import in_a_list
from statewise.discovery.explanation import Explanation, Stage
from statewise.discovery.trial import Trial, of_emissions
from statewise.emissions.candidates import CORRELATED, PLAIN
from statewise.emissions.choices import Mixture, Spec, spelled
from statewise.emissions.protocols import as_block
from statewise.errors import InputError
from statewise.inference import exact
from statewise.selection.criteria import bic_price
from statewise.selection.trainers import trainers_for
from statewise.spec import ModelSpec


class OtherFamilies(Explanation):
    """Another family for each column whose family the user left open."""

    keyword = "emission"
    stage = Stage.FAMILIES

    def is_open(self, parent: Trial) -> bool:
        return bool(_open_columns(parent))

    def values(self, parent: Trial) -> list[dict[str, Spec]]:
        """Every family for a lone column. Several columns take their best families together."""
        choices = {}
        for name in _open_columns(parent):
            choices[name] = [family for family in parent.problem.families[name] if family != CORRELATED]
        if len(choices) == 1:
            ((name, families),) = choices.items()
            return [parent.spec.emission | {name: family} for family in families]
        picks = _best_and_runners_up(parent, choices)
        if all("student-t" in families for families in choices.values()):
            picks.append(dict.fromkeys(choices, "student-t-full"))
        # Only Gaussians can be correlated: here those that are best as Gaussians anyway.
        gaussians = [name for name, family in picks[0].items() if family == PLAIN]
        if len(gaussians) > 1:
            picks.append(picks[0] | dict.fromkeys(gaussians, CORRELATED))
        return [parent.spec.emission | pick for pick in picks]

    def label(self, spec: ModelSpec) -> str:
        names = {column: _name_of(family) for column, family in spec.emission.items()}
        users = {name: [column for column, own in names.items() if own == name] for name in names.values()}
        return " + ".join(name if len(users) == 1 else f"{name} ({in_a_list(own)})" for name, own in users.items())

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        changed = {name: own for name, own in best.spec.emission.items() if own != first.spec.emission[name]}
        shaped = {name: own for name, own in changed.items() if isinstance(own, str) and own != CORRELATED}
        meanings = []
        for family in dict.fromkeys(shaped.values()):
            names = in_a_list([repr(name) for name, own in shaped.items() if own == family])
            meanings.append(f"a {_in_prose(family)} distribution for {names}")
        if CORRELATED in changed.values():
            meanings.append("correlation between columns")
        return meanings


class Correlation(Explanation):
    """All columns of numbers as correlated Gaussians. `OtherFamilies` names it, and says what it means."""

    keyword = "emission"
    stage = Stage.FAMILIES
    follows_a_signal = True

    def is_open(self, parent: Trial) -> bool:
        return len(_open_columns(parent)) > 1

    def values(self, parent: Trial) -> list[dict[str, Spec]]:
        return [parent.spec.emission | dict.fromkeys(_open_columns(parent), CORRELATED)]

    def label(self, spec: ModelSpec) -> str:
        return ""

    def meanings(self, first: Trial, best: Trial) -> list[str]:
        return []


def _open_columns(trial: Trial) -> list[str]:
    """The columns that have a choice of family. The user may have fixed some and left others."""
    return [name for name, choices in trial.problem.families.items() if len(choices) > 1]


def _best_and_runners_up(parent: Trial, choices: dict[str, list[Spec]]) -> list[dict[str, Spec]]:
    """Each column's best family and then its second best, judged at the parent's size and at half of that."""
    sizes = {parent.fit.n_states, math.ceil(parent.fit.n_states / 2)}
    picks = []
    for size in sorted(sizes & parent.path.fits.keys(), reverse=True):
        weights = parent.posteriors(parent.path.fits[size])
        ranked = {name: sorted(own, key=partial(_cost, parent, weights, name)) for name, own in choices.items()}
        picks.append({name: own[0] for name, own in ranked.items()})
        picks.append({name: own[1] if len(own) > 1 else own[0] for name, own in ranked.items()})
    return picks


def name_of_plainest(spec: ModelSpec) -> str:
    return "plain bell curves (Gaussians)" if PLAIN in spec.emission.values() else "the plainest model"


def _in_prose(family: str) -> str:
    """A family's keyword as a textbook spells it."""
    words = _name_of(family).replace("von-", "von ").replace("wrapped-", "wrapped ").replace("negative-", "negative ")
    words = words.replace("inflated-", "inflated ")
    for person in ("gaussian", "student", "poisson", "weibull", "mises", "cauchy"):
        words = words.replace(person, person.capitalize())
    return words


def _name_of(family: Spec) -> str:
    if isinstance(family, Mixture):
        return f"mixture of {family.components}"
    return {PLAIN: "gaussian", CORRELATED: "correlated gaussian"}.get(spelled(family), spelled(family))


def _cost(parent: Trial, weights: Floats, column: str, family: Spec) -> float:
    """The price of one family's parameters for one column, less its expected log-density."""
    problem = parent.problem
    place = problem.data.columns.index(column)
    alone = replace(problem.prepared, rows=problem.sample.with_columns([place]), spreads=None, least_sds=None)
    try:
        spec = replace(of_emissions(parent.spec), emission=family, outliers=False, known_states=None)
        (trainer,) = trainers_for(alone.remodelled(spec), problem.settings, problem.clock, selecting=True)
    except InputError:  # the family lacks a parameter that the user named
        return np.inf
    emission = trainer.template.seeded(trainer.inputs, weights, trainer.regularisation, trainer.random(place))
    by_row = exact.log_densities(emission, as_block(emission.features(trainer.inputs)))[:, : weights.shape[1]]
    expected = np.einsum("jt,jt", weights, np.maximum(by_row, -1e4)) + problem.width_correction(trainer)
    return emission.n_parameters * bic_price(weights.shape[1]) - expected
