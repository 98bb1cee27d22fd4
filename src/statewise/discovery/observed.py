"""Symbols that are the states themselves, as the stages of an illness are when one of them is death."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from statewise.basics.clock import Clock
from statewise.basics.notes import Note
from statewise.basics.words import in_a_list
from statewise.data.symbols import as_symbols, ending_symbols
from statewise.errors import InputError
from statewise.inference.preparation import PreparedData
from statewise.inference.segments import FEWEST_ENDINGS
from statewise.selection.ranking import answer_in_words
from statewise.selection.results import Selection
from statewise.selection.select import select_with
from statewise.spec import SearchSettings

MOST_NUMBERED_STAGES = 20  # a column with more distinct numbers is a measurement
OF_STAGES = {"continuous_time", "exact_entry", "transitions_on", "start_on"}  # the keywords that stages can take
EXACT = "If such a row has its exact time, as a death has, name the symbol in exact_entry (--exact-entry)."
ENDING = (
    "No row ever follows {symbols}. If such a symbol only marks the end of follow-up, and is no stage, "
    "have it read as missing, with missing= (--missing)."
)


def select_observed(prepared: PreparedData, settings: SearchSettings, clock: Clock | None) -> Selection:
    """The chain of the observed states, with each covariate on offer that improves it."""
    best = select_with(prepared, settings, clock)
    for name in prepared.offered:
        try:
            spec = replace(prepared.spec, transitions_on=[*best.winner.trainer.spec.transitions_on, name])
            with_covariate = select_with(prepared.remodelled(spec), settings, clock)
            best = min(best, with_covariate, key=lambda own: own.usual_bic)
        except InputError:
            best = replace(best, notes=[*best.notes, f"The covariate {name!r} could not be tried."])
    return best


def stages_or(
    hidden: Callable[[PreparedData], Selection],
    prepared: PreparedData,
    settings: SearchSettings,
    fixed: Mapping[str, Any],
) -> Selection:
    """The symbols as the states, if some only end a sequence and that fits best. Otherwise what ``hidden`` finds.

    A hidden state gains little by holding a symbol that comes only once, so its search would take that for noise.
    """
    if not _may_be_stages(prepared, fixed):
        return hidden(prepared)
    spec = prepared.spec
    observed = prepared.remodelled(replace(spec, emission="observed"))
    symbols = observed.rows.alphabets[0] or ()
    endings = [symbols[code] for code in ending_symbols(observed.rows)]
    ends = f"No row ever follows {_either(endings)}"
    exact = {str(state) for state in spec.exact_entry}
    unexplained = [symbol for symbol in endings if str(symbol) not in exact]
    notes = [Note(ENDING, symbols=_either(unexplained))] if unexplained else []
    stages = select_observed(observed, replace(settings, min_states=1), clock=None)
    explanation = [f"{ends}, so the symbols were tried as the stages themselves."]
    if not exact:
        # Codes count as symbols here too, or a density would be compared with a probability.
        found = hidden(prepared.remodelled(replace(spec, emission="categorical")))
        if found.usual_bic < stages.usual_bic:
            doubt = (
                f"{ends}, which these regimes do not know. "
                "To take the symbols themselves as the stages, pass emission='observed' (--emission observed)."
            )
            return _doubted(replace(found, notes=[*found.notes, *notes]), f"{doubt} {EXACT}")
        explanation.append(f"That fits best. {EXACT}")
    return replace(stages, explanation=explanation, notes=[*stages.notes, *notes])


def _may_be_stages(prepared: PreparedData, fixed: Mapping[str, Any]) -> bool:
    """Whether the table is one column of words or codes, of which one only ever ends a sequence."""
    data = prepared.rows
    spec = prepared.spec
    if len(data.columns) > 1 or not spec.chosen() <= OF_STAGES:
        return False
    if data.alphabets[0] is None and len(np.unique(data.values[~np.isnan(data.values)])) > MOST_NUMBERED_STAGES:
        return False
    data = as_symbols(data)
    symbols = data.alphabets[0] or ()
    if not fixed.get("min_states", 1) <= len(symbols) <= (fixed.get("max_states") or len(symbols)):
        return False
    exact = {str(state) for state in spec.exact_entry}
    return any(
        str(symbols[code]) in exact or np.count_nonzero(data.values == code) >= FEWEST_ENDINGS
        for code in ending_symbols(data)
    )


def _either(symbols: Sequence[Any]) -> str:
    return in_a_list([repr(symbol) for symbol in symbols], " or ")


def _doubted(found: Selection, doubt: str) -> Selection:
    """The result with a doubt, which makes a clear verdict close, and is otherwise a note."""
    if found.verdict == "clear":
        headline = answer_in_words(found.winner.n_states, "regime", is_clear=False)
        return replace(found, verdict="close", clarity=f"{headline} {doubt}")
    return replace(found, notes=[*found.notes, doubt])
