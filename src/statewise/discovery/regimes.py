"""`discover`: the proposers and the search for a structure each make their case, and the strongest is fitted."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from statewise.basics.words import in_a_list
from statewise.discovery.answers import Modeller
from statewise.discovery.chooser import proposals
from statewise.discovery.search import discover_with
from statewise.inference.preparation import PreparedData
from statewise.selection.results import Selection
from statewise.spec import SearchSettings


def discover_regimes(
    prepared: PreparedData, settings: SearchSettings, fixed: Collection[str], regimes: str
) -> Selection:
    if regimes == "brief":
        return discover_with(prepared, settings, fixed)
    if prepared.spec.of_brief_states:
        found = discover_with(prepared, settings, fixed)
        given = in_a_list(prepared.spec.of_brief_states)
        reason = f"With {given} given, the search did not look for lasting regimes."
        return replace(found, explanation=[*found.explanation, reason])
    modeller = Modeller(prepared, settings, fixed, None)
    leaders = proposals(modeller.request)[:1]
    if leaders and leaders[0].ladder.regimes == "lasting" and leaders[0].n_regimes > 1:
        return modeller.lasting_selection(leaders[0])
    return discover_with(prepared, settings, fixed, modeller.clock)
