"""What a user is told beside a result."""

from collections.abc import Iterable
from typing import Any, Self

from statewise.basics.words import in_a_list

FEWEST_FOLDED = 3  # notes of one kind


class Note(str):
    """A sentence that keeps what it was made from, so that no code has to read its words.

    Notes of one ``kind`` differ only in their fields.
    """

    kind: str
    fields: dict[str, Any]

    def __new__(cls, template: str, **fields: Any) -> Self:
        note = super().__new__(cls, template.format(**fields))
        note.kind = template
        note.fields = fields
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.kind,), self.fields


def column_of(note: str) -> str | None:
    """The column that a note is about, if any."""
    return note.fields.get("column") if isinstance(note, Note) else None


def doubt_of(note: str) -> str | None:
    """The clause with which a note on the data keeps a verdict from being clear, if it does."""
    return note.fields.get("doubt") if isinstance(note, Note) else None


def kind_of(note: str) -> tuple[str, str | None]:
    """A note's template and column, which are the same for notes that differ only in their figures."""
    template = note.kind if isinstance(note, Note) else note
    return template, column_of(note)


def folded(notes: Iterable[str]) -> list[str]:
    """The distinct notes, with many of one kind folded into the first of them."""
    kinds: dict[str, list[str]] = {}
    for note in dict.fromkeys(notes):
        kinds.setdefault(kind_of(note)[0], []).append(note)
    shown = []
    for own in kinds.values():
        if len(own) < FEWEST_FOLDED:
            shown += own
        else:
            shown.append(f"{own[0]} {_the_others(own)}")
    return shown


def _the_others(notes: list[str]) -> str:
    """A sentence that stands for all but the first of these notes. It names their columns, if each has its own."""
    columns = [column_of(note) for note in notes]
    if None in columns or len(set(columns)) < len(columns):
        return f"There are {len(notes) - 1:,} more notes of this kind."
    return f"There are notes of this kind on {in_a_list([repr(column) for column in columns[1:]])} too."
