"""From the best trial to the answer: the models of all the rows, the verdict, and what to be wary of."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from statewise.basics.notes import Note
from statewise.basics.words import regimes
from statewise.discovery import story
from statewise.discovery.bands import has_correlated_residuals
from statewise.discovery.drift import drifting_spread_score
from statewise.discovery.explanations import EXPLANATIONS
from statewise.discovery.final_fits import final_fits, searched_as_asked
from statewise.discovery.heldout_gain import ENOUGH_GAIN, gains_by_size
from statewise.discovery.trial import Trial
from statewise.inference.baum_welch import Trainer
from statewise.selection.fit_notes import fit_notes
from statewise.selection.heldout import FEWEST_TO_CROSS_VALIDATE
from statewise.selection.ranking import CLEAR, Candidate, Ranking, Work
from statewise.selection.results import Selection
from statewise.selection.signs import surplus_signs

CERTAIN = 0.9  # the mean probability of each row's likeliest state: at most one row in ten is misplaced


def give_up(best: Trial, trials: list[Trial]) -> Selection:
    """The rough fits that the search has, of the rows that it searched, with the verdict "no peak"."""
    problem = best.problem
    candidates = [Candidate(fit, best.trainer) for fit in best.path.in_range().values()]
    return Selection(
        ranking=Ranking(candidates, problem.settings.criterion, best.fit.n_states),
        strategy="discover",
        work=Work.of(trial.trainer for trial in trials),
        verdict="no peak",
        clarity="No count is best, since the regimes only trace one moving signal. The search gave up early.",
        notes=[*problem.data.notes, *problem.clock.notes()],
        signs=[],
        step_rows=story.steps(best, trials),
        explanation=story.reasons(best),
    )


def conclude(best: Trial, trials: list[Trial], stopped: bool) -> Selection:
    """The answer of a search that ran to its end, or was ``stopped`` by its time limit or budget."""
    problem = best.problem
    if not problem.clock.is_up():
        best.fill_in()
    steps = story.steps(best, trials)
    explanation = story.reasons(best)
    gains = _gains_if_no_peak(best, stopped)
    size = best.fit.n_states if gains is None else int(gains["n_states"][gains["chosen"]].iloc[0])
    is_decided = gains is not None or best.has_only_bands  # by something other than the criterion
    trainer, fits = final_fits(best, size, may_grow=not is_decided)
    work = Work.of([trainer, *(trial.trainer for trial in trials)])
    candidates = [Candidate(fit, trainer) for fit in fits.values()]
    keeps_size = searched_as_asked(best) and (problem.searched_rows is None or is_decided)
    ranking = Ranking(candidates, problem.wanted.criterion, size if keeps_size else None)
    signs = []
    if gains is None:
        if not trainer.clock.cut_short:
            signs = surplus_signs(ranking.winner.fit, trainer, "regime")
        verdict, clarity = _verdict(ranking, best, trials, stopped or trainer.clock.cut_short, has_signs=bool(signs))
    else:
        verdict = "no peak"
        clarity = _without_peak_in_words(ranking.size)
    notes = [
        *problem.data.notes,
        *signs,
        *fit_notes(ranking.winner, "regime"),
        *_notes_on_search(best, trainer, stopped),
    ]
    trainer.expectation.release()
    found = Selection(
        ranking=ranking,
        strategy="discover",
        work=work,
        verdict=verdict,
        clarity=clarity,
        notes=notes,
        signs=signs,
        explanation=explanation,
        step_rows=steps,
        ladder=gains,
    )
    return _with_rival(found, best, trials) if gains is None else found


def _without_peak_in_words(size: int) -> str:
    return (
        "No count is best, since more regimes keep fitting better. "
        f"The answer has {regimes(size)}: the fewest that give {ENOUGH_GAIN:.0%} of what regimes gain "
        "in predicting rows that were held out of the fit."
    )


def _notes_on_search(best: Trial, final_trainer: Trainer, stopped: bool) -> list[str]:
    """What the search left out: covariates, rows or explanations."""
    problem = best.problem
    notes = list(problem.refusals.values())
    if problem.searched_rows is not None:
        sampled = "The search used {rows:,} rows, in blocks. The models were then fitted to all rows."
        notes.append(Note(sampled, rows=len(problem.searched_rows)))
    if not final_trainer.clock.cut_short:
        notes += problem.clock.notes()
    if stopped and not problem.clock.cut_short:
        notes.append("The search used up its budget of work, so some explanations were not tried.")
    return notes


def _with_rival(found: Selection, best: Trial, trials: list[Trial]) -> Selection:
    """The result with its closest rival, if it has one, and sentences on why that lost."""
    rival = _rival(best, trials)
    if rival is None:
        return found
    rival_model = Candidate(rival.fit, rival.trainer).model
    return replace(
        found, rival=rival_model, explanation=[*found.explanation, story.about_rival(rival, best, found.clarity)]
    )


def _gains_if_no_peak(best: Trial, stopped: bool) -> pd.DataFrame | None:
    """Each size's share of the held-out gain, if the criterion has no peak and there are rows and time for it."""
    problem = best.problem
    size = best.fit.n_states
    # A stopped search has not looked past its peak, which among so many states is likely an accident.
    no_peak = best.has_no_peak or (stopped and size > problem.first_most)
    if not no_peak or best.trainer.data.n_rows < FEWEST_TO_CROSS_VALIDATE or problem.clock.is_up():
        return None
    problem.wanted.report("No count is best, so cross-validating each")
    return gains_by_size(best.trainer, problem.fewest, min(size, problem.first_most), problem.wanted.threads)


def _rival(best: Trial, trials: list[Trial]) -> Trial | None:
    """The best trial with another number of regimes that does about as well."""
    others = [own for own in trials if own.fit.n_states != best.fit.n_states and own.score > best.score - CLEAR]
    if best.spec.outliers:
        others = [own for own in others if not own.has_lone_state(own.fit)]
    return max(others, key=lambda trial: trial.score, default=None)


def _verdict(ranking: Ranking, best: Trial, trials: list[Trial], stopped: bool, has_signs: bool) -> tuple[str, str]:
    """The verdict and its reason. With a given count, only the regimes themselves can be in doubt."""
    if not best.problem.is_count_given or stopped:
        return ranking.judged(stopped, has_signs, _doubt(ranking, best, trials), noun="regime")
    given = f"You asked for {regimes(ranking.size)}"
    if has_signs:
        return "close", f"{given}, but there are signs that some are needless (see the notes)."
    certainty = best.posteriors(best.fit).max(axis=0).mean()
    sureness = f"On average, the model is {certainty:.0%} sure of a row's regime."
    if certainty < CERTAIN or has_correlated_residuals(best):
        return "close", f"{given}, but another division of the rows might do as well. {sureness}"
    return "clear", f"{given}, and the rows tell them well apart. {sureness}"


def _doubt(ranking: Ranking, best: Trial, trials: list[Trial]) -> str | None:
    """Why the answer is not clear, though it may lead the other sizes."""
    size = ranking.size
    if best.has_only_bands:
        return "further regimes would only cut one slowly moving signal into bands"
    if ranking.margin < 0:
        return "once the fits are finished, another count scores higher"
    rival = _rival(best, trials)
    if rival is not None:
        return story.rival_in_words(rival, best)
    for explanation in EXPLANATIONS:
        doubt = explanation.doubt(best)
        if doubt:
            return doubt
    if best.problem.refusals:
        name = next(iter(best.problem.refusals))
        return f"the covariate {name!r} could not be tried"
    plainest_size = trials[0].fit.n_states
    if size < plainest_size and plainest_size == best.problem.wanted.max_states:
        return f"the plainest model might win with more than the {regimes(best.problem.most)} allowed"
    if size != best.fit.n_states:
        return "the explanations were compared on a sample of the rows, which has another number of regimes"
    drift_lead = drifting_spread_score(best.trainer.data) - best.score if size > 1 else -CLEAR
    if drift_lead > -CLEAR:
        return f"one regime whose spread drifts {story.lead_in_words(drift_lead)}"
    if not best.has_sharp_peak:
        return "further regimes still improve the fit by more than chance, though too little to be kept"
    return None
