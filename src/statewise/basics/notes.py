"""What a user is told beside a result."""

from typing import Any, Self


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
