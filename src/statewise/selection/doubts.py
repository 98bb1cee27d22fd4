"""Carries a doubt about the data over to the verdict, whichever search gave it."""

from dataclasses import replace

from statewise.basics.notes import column_of, doubt_of
from statewise.selection.results import Selection


def doubt_on_data(found: Selection) -> str | None:
    """The first doubt that a note casts on how a modelled column was read."""
    for note in found.notes:
        doubt = doubt_of(note)
        if doubt and column_of(note) in found.model.schema.columns:
            return doubt
    return None


def with_doubts_on_data(found: Selection) -> Selection:
    """The result, which is not clear while a note doubts how a modelled column was read."""
    doubt = doubt_on_data(found)
    if found.verdict != "clear" or not doubt:
        return found
    grounds = found.clarity.partition(". ")[2]
    clarity = f"The answer is in doubt, since {doubt} (see the notes). {grounds}".strip()
    return replace(found, verdict="close", clarity=clarity)
