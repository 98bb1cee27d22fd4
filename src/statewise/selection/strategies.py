"""The strategies: each is a rule for where the next fit starts, and returns one fit per size."""

from __future__ import annotations

from collections.abc import Callable

from statewise.basics.arrays import sums_by
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.starts import mixture_start
from statewise.selection import criteria
from statewise.selection.merge import merge
from statewise.selection.moves import without_least
from statewise.selection.one_size import Start, fit_size
from statewise.spec import ModelSpec, SearchSettings

CLIMB_STARTS = 3
AS_PUBLISHED = ("standard", "pruning")  # nothing may be added to these


def standard(trainer: Trainer, fewest: int, most: int) -> dict[int, Fit]:
    """Every size from its own start values."""
    attempts = trainer.settings.restarts or 1
    return {k: fit_size(trainer, k, attempts, _paper_start(trainer)) for k in range(most, fewest - 1, -1)}


def pruning(trainer: Trainer, fewest: int, most: int) -> dict[int, Fit]:
    """Bicego, Murino and Figueiredo: each size starts from the one above, less its least probable state."""
    fit = fit_size(trainer, most, trainer.settings.restarts or 1, _paper_start(trainer))
    fits = {most: fit}
    while fit.n_states > fewest:
        trainer.settings.report(f"Fitting {fit.n_states - 1} states")
        fit = trainer.fit(*without_least(fit, sums_by(fit.chain.node_states, criteria.node_shares(fit))))
        fits[fit.n_states] = fit
    return fits


def climb(trainer: Trainer, fewest: int, most: int) -> dict[int, Fit]:
    """Wang: move to the better neighbouring size until neither is. From below, as oversized fits are slow."""
    fits: dict[int, Fit] = {}
    scores: dict[int, float] = {}
    here = min(max(fewest, 2), most)
    while new := [k for k in (here - 1, here, here + 1) if fewest <= k <= most and k not in fits]:
        if fits and trainer.clock.is_up():
            break
        for k in new:
            fits[k] = fit_size(trainer, k, trainer.settings.restarts or CLIMB_STARTS)
            scores[k] = criteria.score(trainer.settings.criterion, fits[k], trainer)
        here = max(scores, key=scores.__getitem__)
    return fits


def strategy_of(spec: ModelSpec, settings: SearchSettings) -> str:
    return settings.strategy or ("merge" if spec.order == 1 else "climb")


def _paper_start(trainer: Trainer) -> Start:
    return trainer.settings.paper.start_values or mixture_start


STRATEGIES: dict[str, Callable[[Trainer, int, int], dict[int, Fit]]] = {
    "merge": merge,
    "pruning": pruning,
    "standard": standard,
    "climb": climb,
}
