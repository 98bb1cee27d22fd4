"""`fit` and `select` with ``regimes="lasting"``: the proposers of lasting regimes, and the chooser."""

from __future__ import annotations

from statewise.basics.words import counted
from statewise.discovery.answers import Modeller
from statewise.discovery.chooser import Proposal, proposals
from statewise.errors import InputError
from statewise.selection.results import FitResult, Selection


def fit_lasting(modeller: Modeller) -> FitResult:
    fitted = modeller.lasting_fit(_chosen(modeller).path)
    notes = [*modeller.prepared.rows.notes, *fitted.notes, *modeller.clock.notes()]
    return FitResult(fitted, modeller.work, notes, starts=1, agreeing_starts=1)


def select_lasting(modeller: Modeller) -> Selection:
    return modeller.lasting_selection(_chosen(modeller))


def _chosen(modeller: Modeller) -> Proposal:
    found = proposals(modeller.request, ["shapes", "levels", "windows"])
    if not found:
        wanted = counted(modeller.settings.min_states, "lasting regime")
        raise InputError(f"The data is too short, or varies too little, to be divided into {wanted}.")
    return found[0]
