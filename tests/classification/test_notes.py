from statewise.basics.notes import Note
from statewise.classification.class_fits import class_notes

HELD = "Column {column!r}: {states} are held at {floor}."


def test_notes_that_differ_only_in_numbers_are_given_once():
    notes = [
        ("a", Note(HELD, column="x1", states="states 3, 4", floor=0.0007)),
        ("a", Note(HELD, column="x1", states="state 5", floor=1e-05)),
        ("b", Note(HELD, column="x1", states="states 1, 2, 3", floor=0.2)),
        ("b", Note(HELD, column="x2", states="states 3, 4", floor=0.0007)),
    ]
    assert class_notes(notes) == (
        "Classes 'a', 'b', as in this fit of 'a': Column 'x1': states 3, 4 are held at 0.0007.",
        "Class 'b': Column 'x2': states 3, 4 are held at 0.0007.",
    )
