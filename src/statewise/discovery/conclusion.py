"""From the best trial to the answer: the models of all the rows, the verdict, and what to be wary of."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from statewise.basics.notes import Note
from statewise.basics.words import states
from statewise.discovery import story
from statewise.discovery.bands import has_correlated_residuals
from statewise.discovery.drift import drifting_spread_score
from statewise.discovery.explanations import EXPLANATIONS, name_of
from statewise.discovery.ladder import ENOUGH, ladder
from statewise.discovery.trial import COMPARING, DESCENDING, Trial
from statewise.inference.baum_welch import Fit, Trainer
from statewise.inference.starts import rare_start
from statewise.selection.fit_notes import fit_notes
from statewise.selection.heldout import FEWEST_ROWS
from statewise.selection.merge import PROBE_ITERATIONS, Path, mend_dips
from statewise.selection.moves import split_start
from statewise.selection.ranking import CLEAR, Candidate, Ranking, Work
from statewise.selection.results import Selection
from statewise.selection.select import grown_path
from statewise.selection.signs import surplus_signs
from statewise.selection.strategies import strategy_of

REFITTING_ITERATIONS = 10  # on all the rows, for the sizes that were not chosen, which start near their optimum
CERTAIN = 0.9  # the mean probability of each row's likeliest state: at most one row in ten is misplaced


def give_up(best: Trial, trials: list[Trial]) -> Selection:
    """The rough fits that the search has, of the rows that it searched, with the verdict "no peak"."""
    problem = best.problem
    candidates = [Candidate(fit, best.trainer) for fit in best.path.in_range().values()]
    ranking = Ranking(candidates, problem.settings.criterion, best.best.n_states)
    work = Work.of(trial.trainer for trial in trials)
    reason = "No size is best, since the states only trace a signal. The search gave up early."
    notes = [*problem.data.notes, *problem.clock.notes()]
    steps = story.steps(best, trials)
    return Selection(ranking, "discover", work, "no peak", reason, notes, [], story.reasons(best), steps, None)


def conclude(best: Trial, trials: list[Trial], stopped: bool) -> Selection:
    """The answer of a search that ran to its end, or was ``stopped`` by its time limit or budget."""
    problem = best.problem
    if not problem.clock.is_up():
        best.fill_in()
    steps = story.steps(best, trials)
    explanation = story.reasons(best)
    rungs = _ladder_if_no_peak(best, stopped)
    size = best.best.n_states if rungs is None else int(rungs["n_states"][rungs["chosen"]].iloc[0])
    is_decided = rungs is not None or best.has_only_bands  # by something other than the criterion
    trainer, fits = _final_fits(best, size, may_grow=not is_decided)
    work = Work.of([trainer, *(trial.trainer for trial in trials)])
    candidates = [Candidate(fit, trainer) for fit in fits.values()]
    is_settled = _is_own_search(best) and (problem.searched_rows is None or is_decided)
    ranking = Ranking(candidates, problem.wanted.criterion, size if is_settled else None)
    if rungs is None:
        signs = [] if trainer.clock.cut_short else surplus_signs(ranking.winner.fit, trainer)
        verdict = _verdict(ranking, best, trials, stopped or trainer.clock.cut_short, bool(signs))
    else:
        fewest = f"{states(ranking.size)} is the fewest that give{'s' * (ranking.size == 1)}"
        reason = f"No size is best, since more states keep fitting better. {fewest} {ENOUGH:.0%} of the held-out gain."
        signs, verdict = [], ("no peak", reason)
    notes = [*problem.data.notes, *signs, *fit_notes(ranking.winner), *problem.refusals.values()]
    if problem.searched_rows is not None:
        sampled = "The search used {rows:,} rows, in blocks. The models were then fitted to all rows."
        notes.append(Note(sampled, rows=len(problem.searched_rows)))
    notes += [] if trainer.clock.cut_short else problem.clock.notes()
    if stopped and not problem.clock.cut_short:
        notes.append("The search used up its budget of work, so some explanations were not tried.")
    trainer.expectation.release()
    found = Selection(ranking, "discover", work, *verdict, notes, signs, explanation, steps, rungs)
    if rungs is not None or not (rival := _rival(best, trials)):
        return found
    lost = f"{name_of(rival.spec)} with {states(rival.best.n_states)}, was not chosen, as {story.outcome(rival, best)}"
    rival_model = Candidate(rival.best, rival.trainer).model
    return replace(found, rival=rival_model, explanation=[*explanation, f"Its closest rival, {lost}."])


def _ladder_if_no_peak(best: Trial, stopped: bool) -> pd.DataFrame | None:
    problem, size = best.problem, best.best.n_states
    # A stopped search has not looked past its peak, which among so many states is likely an accident.
    no_peak = best.has_no_peak or (stopped and size > problem.first_most)
    if not no_peak or best.trainer.data.n_rows < FEWEST_ROWS or problem.clock.is_up():
        return None
    problem.wanted.report("No size is best, so cross-validating each")
    return ladder(best.trainer, problem.fewest, min(size, problem.first_most), problem.wanted.threads)


def _is_own_search(best: Trial) -> bool:
    """False if the user fixed a strategy, an order or a criterion that the search could only stand in for."""
    wanted = best.problem.wanted
    return (
        strategy_of(best.problem.prepared.spec, wanted) == "merge"
        and wanted.criterion == best.problem.settings.criterion
    )


def _final_fits(best: Trial, size: int, may_grow: bool) -> tuple[Trainer, dict[int, Fit]]:
    problem, wanted = best.problem, best.problem.wanted
    settings = replace(problem.settings, threads=wanted.threads, progress=wanted.progress, criterion=wanted.criterion)
    if not _is_own_search(best):
        spec, settings = (
            replace(best.spec, order=problem.prepared.spec.order),
            replace(settings, strategy=wanted.strategy),
        )
        trainer = problem.trainer(spec, settings)
        return trainer, grown_path(trainer, strategy_of(spec, settings), problem.most)
    trainer, fits = problem.trainer(best.spec, settings), best.path.in_range()
    wanted.report(f"Finishing {states(size)}")
    fits[size] = trainer.resume(fits[size])
    for other in sorted(fits.keys() - {size}, key=lambda k: abs(k - size)) if problem.searched_rows is not None else ():
        fit = fits.pop(other)
        if not trainer.clock.is_up():
            wanted.report(f"Fitting {states(other)} to all rows")
            fits[other] = trainer.fit(*fit[:2], rough=DESCENDING, most=REFITTING_ITERATIONS)
    if best.spec.order == 1 and problem.searched_rows is not None and may_grow:
        fits = _grown_on_all_rows(trainer, fits, size, problem.most)
    if best.spec.order == 1 and not trainer.clock.is_up():
        mend_dips(trainer, fits)
    return trainer, fits


def _grown_on_all_rows(trainer: Trainer, fits: dict[int, Fit], finished: int, most: int) -> dict[int, Fit]:
    """All rows may pay for a state that a sample does not, or hold one that it lacks."""
    path = Path(trainer, min(fits), most)
    for fit in fits.values():
        path.offer(fit)
    size, spec = 0, trainer.spec
    is_constrained = bool(spec.left_right or spec.known_states or spec.shared or spec.outliers)  # so no state is free
    while size != (size := path.best_size()) and size < most and not trainer.clock.is_up():
        trainer.settings.report(f"Looking for more than {states(size)} in all rows")
        fit = path.fits[size]
        starts = [
            rare_start(trainer, fit),
            split_start(fit, int(fit.occupancy.argmax()), trainer.random(size, 0, 3), 0),
        ]
        probes = [trainer.fit(*start, most=PROBE_ITERATIONS) for start in starts[is_constrained:]]
        leader = max(probes, key=lambda probe: probe.log_likelihood)
        path.offer(trainer.resume(leader, rough=COMPARING, most=REFITTING_ITERATIONS))
    if (size := path.best_size()) != finished:
        path.offer(trainer.resume(path.fits[size]), surely=True)
    return path.fits


def _rival(best: Trial, trials: list[Trial]) -> Trial | None:
    """The best trial with another number of regimes that does about as well."""
    others = [own for own in trials if own.best.n_states != best.best.n_states and own.score > best.score - CLEAR]
    if best.spec.outliers:
        others = [own for own in others if not own.has_lone_state(own.best)]
    return max(others, key=lambda trial: trial.score, default=None)


def _verdict(ranking: Ranking, best: Trial, trials: list[Trial], stopped: bool, has_signs: bool) -> tuple[str, str]:
    """The verdict and its reason. With a given count, only the states themselves can be in doubt."""
    if not best.problem.is_count_given or stopped:
        return ranking.judged(stopped, has_signs, _doubt(ranking, best, trials))
    given = f"The count of {states(ranking.size)} was given"
    if has_signs:
        return "close", f"{given}, but there are signs of surplus states."
    certainty = best.posteriors(best.best).max(axis=0).mean()
    if certainty < CERTAIN or has_correlated_residuals(best):
        return "close", f"{given}, but other states might divide the rows as well."
    return "clear", f"{given}, and the rows tell them well apart."


def _doubt(ranking: Ranking, best: Trial, trials: list[Trial]) -> str | None:
    """Why the answer is not clear, though it may lead the other sizes."""
    size = ranking.size
    if best.has_only_bands:
        return "further states would only be slow bands of one signal with a long memory"
    if ranking.margin < 0:
        return "fitted in full, the criterion prefers another size"
    if rival := _rival(best, trials):
        return f"another explanation does as well with {states(rival.best.n_states)} ({name_of(rival.spec)})"
    for doubt in filter(None, (explanation.doubt(best) for explanation in EXPLANATIONS)):
        return doubt
    for name in best.problem.refusals:
        return f"the covariate {name!r} could not be tried"
    if size < trials[0].best.n_states == best.problem.wanted.max_states:
        return f"the plainest model might win with more than the {states(best.problem.most)} allowed"
    if size != best.best.n_states:
        return "the explanations were compared on a sample of the rows, which has another number of states"
    if size > 1 and drifting_spread_score(best.trainer.data) > best.score - CLEAR:
        return "one regime whose spread drifts does as well"
    if not best.has_sharp_peak:
        return "further states still improve the fit by more than chance"
    return None
