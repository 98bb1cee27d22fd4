from statewise.classification.fitting import class_notes


def test_notes_that_differ_only_in_numbers_are_given_once():
    notes = [
        ("a", "Column 'x1': states 3, 4 are held at 0.0007."),
        ("a", "Column 'x1': state 5 are held at 1e-05."),
        ("b", "Column 'x1': states 1, 2, 3 are held at 0.2."),
        ("b", "Column 'x2': states 3, 4 are held at 0.0007."),
    ]
    assert class_notes(notes) == (
        "Classes 'a', 'b', as in this fit of 'a': Column 'x1': states 3, 4 are held at 0.0007.",
        "Class 'b': Column 'x2': states 3, 4 are held at 0.0007.",
    )
