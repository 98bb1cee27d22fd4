"""A search that sets out from a model of lasting regimes, and adds those that the model does not know."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.limits import MAX_STATES
from statewise.basics.words import counted
from statewise.discovery.answers import Modeller
from statewise.discovery.regimes import discover_regimes
from statewise.errors import InputError
from statewise.model.model import Model
from statewise.selection.criteria import SEPARATION
from statewise.selection.lasting_fit import gone_on_from, nester_from
from statewise.selection.meanings import CHANGED, UNLIKE, gains_by_row
from statewise.selection.ranking import Ranking, Work
from statewise.selection.results import Selection
from statewise.spec import ModelSpec, SearchSettings

STRETCH = 21  # rows that must be unlike all known regimes, to be set apart; a convention
LESS_FAMILIAR = 0.1  # nats per row, by which a second claimant of a known regime must fit it worse to be new


def discover_further(initial: Model, data: Any, asked: ModelSpec, settings: SearchSettings) -> Selection:
    """Divides the rows afresh, adds the regimes that are none of the initial ones, and fits all further."""
    nester = nester_from(initial, data, asked, settings)
    rows = nester.prepared.rows
    n_known = initial.n_states
    # The data need not hold every known regime, so the count is free unless more are asked for.
    fewest = settings.min_states if settings.min_states > n_known else 1
    modeller = Modeller(nester.prepared, replace(settings, min_states=fewest), fixed={"lag"}, table=None)
    fresh = discover_regimes(modeller, "lasting")
    before = initial.applied_to(rows)
    after = fresh.model.applied_to(rows)
    gains = gains_by_row(before, after)
    found = _with_strange_stretches_apart(after.path, gains)
    novelty = _novelty(before.path, found, gains)
    fewest_added = settings.min_states - n_known
    most_added = (settings.max_states or MAX_STATES) - n_known
    count = int(np.clip(np.count_nonzero(novelty > 0), fewest_added, most_added))
    added = np.argsort(-novelty, kind="stable")[:count]
    if len(added) < count or np.isinf(novelty[added]).any():
        raise InputError(f"The data cannot be divided into {counted(n_known + count, 'lasting regime')}.")
    labels = before.path.copy()
    for number, regime in enumerate(np.sort(added), start=n_known):
        labels[found == regime] = number
    fitted = gone_on_from(initial, nester, labels, separation=fresh.winner.score(SEPARATION))
    outcome = f"It adds {counted(count, 'regime')}." if count else "It adds none."
    return Selection(
        ranking=Ranking([fitted], SEPARATION),
        strategy="initial",
        notes=list(dict.fromkeys([*rows.notes, *modeller.notes_on_stopping, *nester.clock.notes()])),
        work=Work(fresh.work.iterations + Work.of(nester.trainers).iterations, fresh.passes),
        verdict=fresh.verdict,
        clarity=f"The search set out from the {counted(n_known, 'lasting regime')} of the initial model. {outcome}",
        signs=[],
        explanation=[f"The rows were also divided afresh, to look for new regimes. {fresh.clarity}"],
        regimes="lasting",
    )


def _with_strange_stretches_apart(found: Integers, gains: Floats) -> Integers:
    """The division, in which no regime joins rows that the initial model knows with stretches unlike all it knows."""
    is_strange = pd.Series(gains).rolling(STRETCH, center=True, min_periods=1).median().to_numpy() > UNLIKE
    divided = found.copy()
    for regime in np.unique(found):
        strange = (found == regime) & is_strange
        others = (found == regime) & ~is_strange
        if min(strange.sum(), others.sum()) >= STRETCH and np.median(gains[others]) < CHANGED:
            divided[strange] = divided.max() + 1
    return divided


def _novelty(known: Integers, found: Integers, gains: Floats) -> Floats:
    """For each regime that was found, the nats per row by which it passes for new. It is negative for a known one.

    Each claims the known regime that has most of its rows. The claimant that gains least from a model of its own is
    that regime, unless it too gains much.
    """
    regimes = np.unique(found)
    own_gains = np.array([_typical(gains[found == regime]) for regime in regimes])
    claims = np.array([np.bincount(known[found == regime]).argmax() for regime in regimes])
    novelty = np.full(found.max() + 1, -np.inf)
    for regime, gain, claim in zip(regimes, own_gains, claims, strict=True):
        least = own_gains[claims == claim].min()
        novelty[regime] = gain - (UNLIKE if gain == least else min(least + LESS_FAMILIAR, UNLIKE))
    return novelty


def _typical(gains: Floats) -> float:
    """The mean gain, in which a stray value counts no more than a row of a plainly new regime."""
    return float(gains.clip(-2 * UNLIKE, 2 * UNLIKE).mean())
