"""From the best trial to the answer: the models of all the rows, the verdict, and what to be wary of."""

from __future__ import annotations

from dataclasses import replace

from statewise.basics.words import states
from statewise.discovery import story
from statewise.discovery.explanation import MOST_LAG
from statewise.discovery.ladder import ENOUGH, ladder
from statewise.discovery.trial import DESCENDING, Trial
from statewise.inference.baum_welch import Fit, Trainer
from statewise.selection.fit_notes import fit_notes
from statewise.selection.heldout import FEWEST_ROWS
from statewise.selection.merge import mend_dips
from statewise.selection.ranking import CLEAR, Candidate, Ranking, Work
from statewise.selection.results import Selection
from statewise.selection.select import grown_path
from statewise.selection.signs import surplus_signs
from statewise.selection.strategies import strategy_of

REFITTING_ITERATIONS = 10  # on all the rows, for the sizes that were not chosen


def conclude(best: Trial, trials: list[Trial], stopped: bool) -> Selection:
    problem, wanted = best.problem, best.problem.wanted
    best.fill_in()
    steps, size, rungs = story.steps(best, trials), best.best.n_states, None
    # A stopped search has not looked past its peak, which among so many states is likely an accident.
    no_peak = best.has_no_peak or (stopped and size > problem.first_most)
    if no_peak and best.trainer.data.n_rows >= FEWEST_ROWS and not problem.clock.is_up():
        wanted.report("No size is best, so cross-validating each")
        rungs = ladder(best.trainer, problem.fewest, min(size, problem.first_most), wanted.threads)
        size = int(rungs["n_states"][rungs["chosen"]].iloc[0])
    explanation = story.reasons(best)
    trainer, fits = _final_fits(best, size)
    work, candidates = (
        Work.of([trainer, *(trial.trainer for trial in trials)]),
        [Candidate(fit, trainer) for fit in fits.values()],
    )
    ranking = Ranking(candidates, wanted.criterion, size if _is_own_search(best) else None)
    signs = [] if rungs is not None else surplus_signs(ranking.winner.fit, trainer)
    if rungs is None:
        verdict = ranking.judged(stopped, bool(signs), _doubt(ranking, best, trials))
    else:
        enough = f"{states(ranking.size)} is the fewest that give{'s' * (ranking.size == 1)} {ENOUGH:.0%} of the held-out gain"
        verdict = "no peak", f"No size is best, since more states keep fitting better. {enough}."
    notes = [*problem.data.notes, *signs, *fit_notes(ranking.winner)]
    if problem.rows is not None:
        notes.append(f"The search used {len(problem.rows):,} rows, in blocks. The models were then fitted to all rows.")
    if stopped and not problem.clock.cut_short:
        notes.append("The search used up its budget of work, so some explanations were not tried.")
    trainer.expectation.release()
    return Selection(ranking, "discover", work, *verdict, notes, signs, explanation, steps, rungs)


def _is_own_search(best: Trial) -> bool:
    """False if the user fixed a strategy, an order or a criterion that the search could only stand in for."""
    wanted = best.problem.wanted
    return strategy_of(best.problem.spec, wanted) == "merge" and wanted.criterion == best.problem.settings.criterion


def _final_fits(best: Trial, size: int) -> tuple[Trainer, dict[int, Fit]]:
    problem, wanted = best.problem, best.problem.wanted
    settings = replace(problem.settings, threads=wanted.threads, progress=wanted.progress, criterion=wanted.criterion)
    if not _is_own_search(best):
        trainer = problem.trainer(
            best.explanation._replace(order=problem.spec.order), replace(settings, strategy=wanted.strategy)
        )
        return trainer, grown_path(trainer, strategy_of(problem.spec, wanted), problem.most)
    trainer, fits = problem.trainer(best.explanation, settings), best.path.in_range()
    wanted.report(f"Finishing {states(size)}")
    for other, fit in fits.items():
        if other == size:
            fits[other] = trainer.resume(fit)
        elif problem.rows is not None:
            fits[other] = trainer.fit(*fit[:2], rough=DESCENDING, most=REFITTING_ITERATIONS)
    if best.explanation.order == 1:
        mend_dips(trainer, fits)
    return trainer, fits


def _doubt(ranking: Ranking, best: Trial, trials: list[Trial]) -> str | None:
    """Why the answer is not clear, though it may lead the other sizes."""
    size = ranking.size
    if ranking.margin < 0:
        return "fitted in full, the criterion prefers another size"
    for rival in (trial for trial in trials if trial.best.n_states != size and trial.score > best.score - CLEAR):
        return f"another explanation does as well with {states(rival.best.n_states)}"
    if best.explanation.lag == MOST_LAG and "lag" not in best.problem.fixed:
        return "the signal remembers at least as far back as the longest lag tried"
    if not best.has_sharp_peak:
        return "further states still improve the fit by more than chance"
    return None
