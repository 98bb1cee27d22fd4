"""Other families for the columns, ranked with the posteriors held fixed."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from statewise.basics.arrays import Floats
from statewise.discovery.explanation import Explanation
from statewise.discovery.problem import Problem
from statewise.emissions.candidates import CORRELATED, PLAIN
from statewise.emissions.choices import Spec
from statewise.emissions.protocols import as_block
from statewise.errors import InputError
from statewise.inference import exact
from statewise.selection.criteria import bic_price
from statewise.selection.trainers import trainers_for

RANKS = 2


def other_families(problem: Problem, explanation: Explanation, posteriors: list[Floats]) -> list[Explanation]:
    """A lone column tries every family. Several take their best together, under each set of posteriors."""
    open_ = [c for c, choices in enumerate(problem.families) if len(choices) > 1]
    singly = {c: [spec for spec in problem.families[c] if spec != CORRELATED] for c in open_}
    picks: list[dict[int, Spec]] = []
    if len(open_) == 1:
        picks = [{c: spec} for c, specs in singly.items() for spec in specs]
    elif open_:
        for weights in posteriors:
            ranked = {
                c: sorted(specs, key=lambda spec: -_score(problem, explanation, c, spec, weights))
                for c, specs in singly.items()
            }
            picks += [{c: specs[min(rank, len(specs) - 1)] for c, specs in ranked.items()} for rank in range(RANKS)]
        # Only Gaussians can be correlated: all of the columns, or those that are best as Gaussians anyway.
        gaussians = [c for c in open_ if picks[0][c] == PLAIN]
        picks += [
            dict.fromkeys(open_, CORRELATED),
            picks[0] | dict.fromkeys(gaussians * (len(gaussians) > 1), CORRELATED),
        ]
    proposed = (tuple(pick.get(c, spec) for c, spec in enumerate(explanation.families)) for pick in picks)
    return [explanation._replace(families=families) for families in dict.fromkeys(proposed)]


def _score(problem: Problem, explanation: Explanation, c: int, spec: Spec, weights: Floats) -> float:
    """The expected log-density of one column under one family, less the price of its parameters."""
    alone = explanation.emissions._replace(families=(spec,), outliers=False)
    column = replace(problem.prepared, rows=problem.sample.with_columns([c]), spreads=None, least_sds=None)
    try:
        column = column.remodelled(replace(alone.spec(problem.spec, ()), known_states=None))
        (trainer,) = trainers_for(column, problem.settings, problem.clock, selecting=True)
    except InputError:  # the family lacks a parameter that the user named
        return -np.inf
    emission = trainer.template.seeded(trainer.inputs, weights, trainer.regularisation, trainer.random(c))
    by_row = exact.log_densities(emission, as_block(emission.features(trainer.inputs)))[:, : weights.shape[1]]
    expected = np.einsum("jt,jt", weights, np.maximum(by_row, -1e4))
    return expected + problem.footing(trainer, [c]) - emission.n_parameters * bic_price(weights.shape[1])
