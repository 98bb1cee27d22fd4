"""`discover` from end to end: the proposers make their cases, the chooser takes one, and its path is fitted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from statewise.basics.arrays import Integers
from statewise.basics.words import counted, in_a_list
from statewise.data.rhythm import is_wave
from statewise.discovery.alternatives import Rung, difference_in_words, other_rungs
from statewise.discovery.answers import Modeller
from statewise.discovery.chooser import Proposal, by_evidence, proposals
from statewise.discovery.labelled import labelled_proposal, overruled_notes
from statewise.discovery.proposers.ladder import Question
from statewise.discovery.proposers.paths import lasts
from statewise.discovery.search import discover_with
from statewise.discovery.structure import structure_proposal
from statewise.discovery.verdict import (
    DECISIVE,
    clarity_of,
    doubt_about,
    grounds_in_words,
    neighbours_in_words,
    unasked_in_words,
)
from statewise.errors import InputError
from statewise.inference.segments import Episodes
from statewise.model.model import Model
from statewise.model.traits import differences
from statewise.selection.results import FitResult, Selection

SHARE_OF_TIME = 0.4  # of what is left of a time limit, for the proposers and then for the structure; the rest fits
SHORTEST_LASTING_SEQUENCE = 40  # rows of a sequence, in which a lasting regime could show
NO_LONGER_STRETCHES = (
    "The search also looked for longer stretches that mix these regimes, and found none more distinct."
)
UNIFORM = "No stretch of the rows behaves in a way of its own."
ALIKE = "The regimes have much the same level and spread, and differ in the shape of the signal."


def discover_regimes(modeller: Modeller, regimes: str) -> Selection:
    """The answer at the time scale that ``regimes`` asks for, or at the best one if that is "auto"."""
    prepared = modeller.prepared
    _check_count(modeller)
    of_brief = [name for name in prepared.spec.of_brief_states if name != "known_states"]
    of_brief += sorted(modeller.settings.chosen() & {"strategy", "criterion"})
    if regimes == "lasting" and of_brief:
        raise InputError(f"{in_a_list(of_brief)} can only describe brief states, so leave out regimes='lasting'.")
    if regimes == "brief":
        return _brief_states(modeller)
    if of_brief:
        return _brief_states(modeller, cause=f"they do not go with what you set ({in_a_list(of_brief)})")
    if regimes == "auto" and prepared.rows.lengths.max() < SHORTEST_LASTING_SEQUENCE:
        return _brief_states(modeller, cause=f"no sequence has {SHORTEST_LASTING_SEQUENCE} rows")
    return _chosen_among_proposals(modeller, regimes)


def _brief_states(modeller: Modeller, cause: str | None = None) -> Selection:
    """The result of the search for a structure alone. ``cause`` says why, if the user did not ask for that."""
    found = discover_with(modeller.prepared, modeller.settings, modeller.fixed, modeller.clock)
    if cause is None:
        return found
    reason = f"The search did not look for lasting regimes, since {cause}."
    return replace(found, explanation=[*found.explanation, reason])


def _chosen_among_proposals(modeller: Modeller, regimes: str) -> Selection:
    """The result of the strongest proposal, at its best count that leaves no regime empty."""
    ranked = _ranked_proposals(modeller, regimes)
    if modeller.prepared.roles.known_states:
        ranked = [labelled_proposal(modeller, ranked, regimes), *ranked]
    answer = Rung(ranked[0], ranked[0].n_regimes)
    found = _result(modeller, answer)
    while _has_empty_regime(found) and answer.n_regimes - 1 in answer.proposal.ladder.paths:
        answer = answer._replace(n_regimes=answer.n_regimes - 1)
        found = _result(modeller, answer)
    if answer.n_regimes == 1 and found.verdict == "clear":
        return found
    return replace(found, find_alternatives=partial(_alternatives, modeller, answer, ranked))


def fit_lasting(modeller: Modeller) -> FitResult:
    """The strongest proposal of lasting regimes, at the one count that the settings allow."""
    choice = _ranked_proposals(modeller, "lasting")[0]
    fitted = modeller.lasting_fit(choice.path, choice.n_regimes, math.nan)
    notes = [*modeller.prepared.rows.notes, *fitted.notes, *modeller.notes_on_stopping]
    return FitResult(fitted, modeller.work, notes, starts=1, agreeing_starts=1)


def _check_count(modeller: Modeller) -> None:
    """Refuses a count that the rows cannot hold, or that is less than the number of names."""
    settings = modeller.settings
    known = modeller.prepared.roles.known_states
    n_names = len(known.levels or ()) if known else 0
    if settings.max_states and settings.max_states < n_names:
        raise InputError(f"The data names {counted(n_names, 'regime')}, so {settings.max_states} are too few.")
    if settings.min_states == settings.max_states:
        modeller.prepared.check_room_for(settings.min_states, n_names)


def _ranked_proposals(modeller: Modeller, regimes: str) -> list[Proposal]:
    """The proposals from the strongest. With "auto", the search for a structure makes one too."""
    offered = proposals(Question(modeller.signal, modeller.settings, modeller.part_of_clock(SHARE_OF_TIME)), regimes)
    if regimes == "auto" and not _is_plainly_a_wave(modeller, offered):
        clock = modeller.part_of_clock(SHARE_OF_TIME)
        found = discover_with(modeller.prepared, modeller.settings, modeller.fixed, clock, may_give_up=True)
        of_rows = max((own.ladder.evidence for own in offered if own.proposer == "rows"), default=0.0)
        structure = structure_proposal(found, modeller.signal, of_rows)
        # The search for structure weighs only the counts that are allowed, so the others say what it cannot see.
        believed = [own for own in by_evidence(offered) if own.unasked and own.unasked > 1]
        if believed and not any(own.unasked is None and own.ladder.evidence > 1 for own in offered):
            structure = structure._replace(unasked=believed[0].unasked)
        offered.append(structure)
    if not offered:
        wanted = counted(modeller.settings.min_states, "lasting regime")
        raise InputError(f"The data is too short, or varies too little, to be divided into {wanted}.")
    return by_evidence(offered)


def _is_plainly_a_wave(modeller: Modeller, offered: Sequence[Proposal]) -> bool:
    """Whether the search for a structure can be spared: it is slow on a waveform, and finds only its phases."""
    has_regimes = any(own.regimes == "lasting" and own.ladder.evidence > math.exp(DECISIVE) for own in offered)
    return has_regimes and is_wave(modeller.signal.components[:, 0])


def _has_empty_regime(found: Selection) -> bool:
    """Whether the fitted model cannot tell one of the proposed regimes from the others."""
    shares = found.model.row_shares
    return shares is not None and not shares.all()


def _result(modeller: Modeller, rung: Rung) -> Selection:
    """The fitted models of a rung's proposal, with its count as the winner, a verdict and an explanation."""
    proposal, count = rung
    ranking = modeller.ranking(proposal, count)
    model = ranking.winner.model
    path = modeller.path_of(ranking)
    if proposal.found:
        found = replace(proposal.found, ranking=ranking)
        if proposal.unasked and found.verdict == "clear":
            clarity = clarity_of(count, "regime", unasked_in_words(proposal.unasked))
            found = replace(found, verdict="close", clarity=clarity)
    else:
        doubt = doubt_about(proposal, count, path)
        verdict = "close" if doubt else "clear"
        noun = "lasting regime" if model.regimes == "lasting" else "regime"
        reason = doubt or grounds_in_words(proposal.ladder, count)
        found = Selection(
            ranking=ranking,
            strategy="discover",
            work=modeller.work,
            verdict=verdict,
            clarity=clarity_of(count, noun, reason, is_clear=not doubt),
            notes=_notes(modeller, [*ranking.winner.notes, *overruled_notes(modeller, path)]),
            signs=[],
            explanation=_explanation(modeller, rung, model, path),
        )
    if modeller.notes_on_stopping:
        found = replace(
            found, verdict="stopped", notes=list(dict.fromkeys([*found.notes, *modeller.notes_on_stopping]))
        )
    neighbours = [] if found.verdict == "clear" else neighbours_in_words(proposal, count, path, model.state_names)
    is_lasting = model.regimes == "lasting" or (count > 1 and lasts(path))
    explanation = [*found.explanation, *neighbours]
    if not is_lasting and count > 1:
        explanation.append(NO_LONGER_STRETCHES)
    return replace(found, explanation=explanation, regimes="lasting" if is_lasting else "brief")


def _explanation(modeller: Modeller, rung: Rung, model: Model, path: Integers) -> list[str]:
    """Sentences on how the rows were divided, and on how the regimes differ."""
    if rung.n_regimes == 1:
        return [] if rung.proposal.unasked else [UNIFORM]
    episodes = counted(len(Episodes.of(path, modeller.signal.offsets).states), "episode")
    rows = "The rows" if modeller.signal.share == 1 else "The rows that were sampled"
    division = f"{rows} fall into {episodes}, which were told apart by {rung.proposal.ladder.basis}."
    if model.traits:
        titles = [f"regime {name}" for name in model.state_names]
        return [division, differences(model.traits, titles, "regime") or ALIKE]
    return [division]


def _notes(modeller: Modeller, of_fit: Sequence[str]) -> list[str]:
    notes = [*modeller.prepared.rows.notes, *of_fit]
    if modeller.prepared.offered:
        names = in_a_list([repr(name) for name in modeller.prepared.offered])
        notes.append(f"No model with the covariates {names} explains the data, so these regimes do not use them.")
    return notes


def _alternatives(modeller: Modeller, answer: Rung, ranked: Sequence[Proposal]) -> list[Selection]:
    """The results of other promising rungs, each with a sentence on how it differs from the answer."""
    if modeller.prepared.roles.known_states:  # whose names have settled the question
        return []
    found = []
    for rung in other_rungs(ranked, answer):
        difference = difference_in_words(rung, answer)
        result = _result(modeller, rung)
        explanation = [] if rung.proposal.found else result.explanation
        found.append(replace(result, verdict="close", clarity=difference, explanation=explanation, rival=None))
    return found
