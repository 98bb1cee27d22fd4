"""Symbols that are the states themselves, as the stages of an illness are when one of them is death."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np

from statewise.basics.clock import Clock
from statewise.basics.words import in_a_list
from statewise.data.symbols import ending_symbols
from statewise.errors import InputError
from statewise.inference.preparation import PreparedData
from statewise.selection.results import Selection
from statewise.selection.select import select_with
from statewise.spec import SearchSettings

FEWEST_ENDINGS = 5  # with fewer, a rare symbol may come last by chance
OF_STAGES = {"continuous_time", "exact_entry", "transitions_on", "start_on"}
EXACT = "If such a row has its exact time, as a death has, name the symbol in exact_entry (--exact-entry)."


def select_observed(prepared: PreparedData, settings: SearchSettings, clock: Clock | None) -> Selection:
    """With each covariate on offer that improves it."""
    best = select_with(prepared, settings, clock)
    for name in prepared.offered:
        with suppress(InputError):
            spec = replace(prepared.spec, transitions_on=[*best.winner.trainer.spec.transitions_on, name])
            best = min(best, select_with(prepared.remodelled(spec), settings, clock), key=lambda own: own.usual_bic)
            continue
        best = replace(best, notes=[*best.notes, f"The covariate {name!r} could not be tried."])
    return best


def stages_or(
    hidden: Callable[[], Selection], prepared: PreparedData, settings: SearchSettings, fixed: Collection[str]
) -> Selection:
    """A hidden state gains little by holding a symbol that comes only once, so the search would take it for noise."""
    data, spec = prepared.rows, prepared.spec
    alphabet = data.alphabets[0] if len(data.columns) == 1 else None
    if alphabet is None or not spec.chosen() <= OF_STAGES or {"min_states", "max_states"} & {*fixed}:
        return hidden()
    codes = [code for code in ending_symbols(data) if np.count_nonzero(data.values == code) >= FEWEST_ENDINGS]
    if not codes:
        return hidden()
    observed = prepared.remodelled(replace(spec, emission="observed"))
    stages = select_observed(observed, replace(settings, min_states=1), None)
    ends = f"No row ever follows {in_a_list([repr(alphabet[code]) for code in codes], ' or ')}"
    if not spec.exact_entry and (found := hidden()).usual_bic < stages.usual_bic:
        doubt = f"{ends}, which these hidden states do not know. emission='observed' gives an absorbing state. {EXACT}"
        return replace(found, verdict="close", clarity=doubt) if found.verdict == "clear" else found
    said = [f"{ends}, so the symbols were tried as the states themselves."]
    said += [] if spec.exact_entry else [f"That fits best. {EXACT}"]
    return replace(stages, explanation=said)
