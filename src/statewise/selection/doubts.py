"""Carries a doubt about the data over to the verdict, whichever search gave it."""

from dataclasses import replace

from statewise.basics.notes import column_of, doubt_of
from statewise.selection.results import Selection


def with_doubts_on_data(found: Selection) -> Selection:
    """The result, which is not clear while a note doubts how a modelled column was read."""
    if found.verdict != "clear":
        return found
    for note in found.notes:
        doubt = doubt_of(note)
        if doubt and column_of(note) in found.model.schema.columns:
            clarity = f"The answer is in doubt, since {doubt} (see the notes). With the data as read: {found.clarity}"
            return replace(found, verdict="close", clarity=clarity)
    return found
