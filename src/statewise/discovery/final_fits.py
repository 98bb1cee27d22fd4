"""The fits of the answer. The search compares rough fits, perhaps of a sample; these are finished, on all the rows."""

from __future__ import annotations

from dataclasses import replace

from statewise.basics.words import regimes
from statewise.discovery.trial import COMPARING, DESCENDING, Trial
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.starts import rare_start
from statewise.selection.merge import PROBE_ITERATIONS, MergeSearch, mend_dips
from statewise.selection.moves import split_start
from statewise.selection.select import grown_path
from statewise.selection.strategies import strategy_of

REFITTING_ITERATIONS = 10  # on all the rows, for the sizes that were not chosen, which start near their optimum


def searched_as_asked(best: Trial) -> bool:
    """Whether the search used the user's strategy, order and criterion, and no cheaper ones in their place."""
    problem = best.problem
    is_merging = strategy_of(problem.prepared.spec, problem.wanted) == "merge"
    return is_merging and problem.wanted.criterion == problem.settings.criterion


def final_fits(best: Trial, size: int, may_grow: bool) -> tuple[Trainer, dict[int, Fit]]:
    """A trainer of the best spec on all the rows, and its fits by number of states, of which ``size`` is finished.

    With ``may_grow``, a search that saw only a sample looks for further states in all the rows.
    """
    problem = best.problem
    wanted = problem.wanted
    settings = replace(problem.settings, threads=wanted.threads, progress=wanted.progress, criterion=wanted.criterion)
    if not searched_as_asked(best):
        spec = replace(best.spec, order=problem.prepared.spec.order)
        settings = replace(settings, strategy=wanted.strategy)
        trainer = problem.trainer(spec, settings)
        return trainer, grown_path(trainer, strategy_of(spec, settings), problem.most)
    trainer = problem.trainer(best.spec, settings)
    fits = best.path.in_range()
    wanted.report(f"Finishing {regimes(size)}")
    fits[size] = trainer.resume(fits[size])
    if problem.searched_rows is not None:
        fits = _refitted_to_all_rows(trainer, fits, size)
        if best.spec.order == 1 and may_grow:
            fits = _grown_on_all_rows(trainer, fits, size, problem.most)
    if best.spec.order == 1 and not trainer.clock.is_up():
        mend_dips(trainer, fits)
    return trainer, fits


def _refitted_to_all_rows(trainer: Trainer, fits: dict[int, Fit], finished: int) -> dict[int, Fit]:
    """The finished fit, and the other sizes from the nearest, for as long as there is time."""
    refitted = {finished: fits[finished]}
    for size in sorted(fits.keys() - {finished}, key=lambda size: abs(size - finished)):
        if not trainer.clock.is_up():
            trainer.settings.report(f"Fitting {regimes(size)} to all rows")
            fit = fits[size]
            refitted[size] = trainer.fit(fit.chain, fit.emission, rough=DESCENDING, most=REFITTING_ITERATIONS)
    return refitted


def _grown_on_all_rows(trainer: Trainer, fits: dict[int, Fit], finished: int, most: int) -> dict[int, Fit]:
    """The fits, with larger ones while those win. All rows may hold or pay for a state that a sample does not."""
    path = MergeSearch(trainer, min(fits), most)
    for fit in fits.values():
        path.offer(fit)
    size = path.best_size()
    while size < most and not trainer.clock.is_up():
        trainer.settings.report(f"Looking for more than {regimes(size)} in all rows")
        path.offer(_with_one_more_state(trainer, path.fits[size]))
        if path.best_size() == size:
            break
        size = path.best_size()
    if size != finished:
        path.offer(trainer.resume(path.fits[size]), surely=True)
    return path.fits


def _with_one_more_state(trainer: Trainer, fit: Fit) -> Fit:
    """The better of a new state for rare rows and a split of the commonest state."""
    spec = trainer.spec
    rare = rare_start(trainer, fit)
    split = split_start(fit, int(fit.occupancy.argmax()), trainer.random(fit.n_states, 0, 3), attempt=0)
    is_constrained = spec.left_right or spec.known_states or spec.shared or spec.outliers  # so no state is free
    starts = [split] if is_constrained else [rare, split]
    probes = [trainer.fit(*start, most=PROBE_ITERATIONS) for start in starts]
    leader = max(probes, key=lambda probe: probe.log_likelihood)
    return trainer.resume(leader, rough=COMPARING, most=REFITTING_ITERATIONS)
