"""Finds the header in the first rows of a file, past a title or other preamble."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Floats, Integers
from statewise.data.cells import MISSING, arrow_text, is_absent, is_date, is_number, matches, number_in
from statewise.errors import InputError
from statewise.readers.grid import Grid

_UNIT = r"|-|\[.*\]|\(.*\)"


class Head:
    """The first rows of a file, what each cell holds, and where the header is.

    Attributes:
        filled, number, value, word: For each cell, whether it is not empty; is a number; is a number or a date;
            or is any other text that does not stand for a missing value.
        lower: The later half of the rows that are not empty, which are surely data.
        valued: For each column, whether those rows hold more numbers or dates than words.
        too_wide: For each row, whether it has cells beyond the end of those rows.
        header: The rows of the header. If there is none, it is the empty range at the first row of data.
    """

    def __init__(self, grid: Grid, wide: bool) -> None:
        self.lines = grid.lines
        self.wide = wide
        self.cells = np.array([np.asarray(column) for column in grid.columns], dtype=object).T
        self.filled = self.cells != ""
        if not self.filled.any():
            raise InputError("The file is empty, or begins with hundreds of empty lines.")
        self.text = arrow_text(self.cells)  # row by row
        self.number = is_number(self.text).reshape(self.cells.shape)
        others = self.text.filter(~self.number.ravel())
        self.value = self.number.copy()
        self.value[~self.number] = is_date(others)
        self.word = ~self.value
        self.word[~self.number] &= ~is_absent(others)
        rows = np.flatnonzero(self.filled.any(axis=1))
        self.lower = rows[len(rows) // 2 :]
        self.valued = self.value[self.lower].sum(axis=0) > self.word[self.lower].sum(axis=0)
        self.too_wide = self.filled[:, grid.widths[self.lower].max() :].any(axis=1)
        self.header = self._above_values() if self.valued.any() else self._among_words()

    def names(self, columns: Integers) -> list[str]:
        """The first row's names, joined with those below until they differ."""
        first, *below = (self.cells[row].tolist() for row in self.header)
        names = [first[0].removeprefix("# "), *first[1:]]  # numpy.savetxt comments out its header
        for row in below:
            if len({*names} - {""}) < sum(map(bool, names)):
                names = [f"{name} {cell}".strip() for name, cell in zip(names, row, strict=True)]
        if len(below) > 1 and self._names_index(self.header[-1]):
            names[0] = below[-1][0]
        return [names[c] if c < len(names) and names[c] else f"Unnamed: {c}" for c in columns]

    def notes(self) -> list[str]:
        """Remarks on a skipped title, and on a header of several rows or none."""
        header = self.header
        line = self.lines[header.start]
        notes = []
        if self.filled[: header.start].any():
            notes.append(f"The text above line {line} was skipped as a title.")
        if len(header) > 1:
            notes.append(f"Lines {line} to {self.lines[header[-1]]} were read as the header, with any units.")
        if not header:
            notes.append(f"No header was found: line {line} is the first row of data.")
        return notes

    def _above_values(self) -> range:
        """The header of a table with numbers or dates: the row with the most words above the first row of data."""
        start = self._after_preamble()
        width = self.filled[self.lower].any(axis=0).sum()
        comment = matches(self.cells[:, 0], "(?s)#.*") & self.word[:, 0]
        has_word_for_value = np.count_nonzero(self.word[:, self.valued], axis=1) > 0
        is_data = self.value[:, self.valued].any(axis=1) & ~has_word_for_value & ~comment
        first = start + int(is_data[start:].argmax()) if is_data[start:].any() else len(self.cells)
        if self._numbers_the_columns(first):
            return range(first, first + 1)

        n_filled = self.filled.sum(axis=1)
        n_words = np.where(has_word_for_value & (2 * n_filled >= width), self.word.sum(axis=1), 0)
        if not comment[start:first][n_words[start:first] > 0].all():
            n_words[comment & (n_filled <= 1)] = 0  # a comment of one cell gives way to any other row
        if not n_words[start:first].any():
            while first > start and n_filled[first - 1] >= width and not has_word_for_value[first - 1]:
                first -= 1  # a row of missing values is a time step too
            return range(first, first)

        # A row of units, or one that is wider than the data, scores below any other row with words.
        is_units = (matches(self.cells[:first], _UNIT) | ~self.word[:first]).all(axis=1)
        scores = np.where(self.too_wide[:first] | is_units, n_words[:first] > 0, 2 * n_words[:first])
        top = start + int(scores[start:].argmax())
        return range(top, self._end_of_header(top, first))

    def _end_of_header(self, top: int, first: int) -> int:
        """The row after a header that begins at ``top``. ``first`` is the first row that surely is data."""
        if first - top > 2 and self._names_index(first - 1) and self.filled[top + 1].sum() > 1:
            return first
        end = top + 1
        while end < first and self._extends_header(end):
            end += 1
        return end

    def _after_preamble(self) -> int:
        """The first row past any details such as "Rate,100", which a blank row and then a header follow."""
        start = 0
        for row in range(1, min(len(self.cells) // 2 + 1, 50, len(self.cells))):
            if self.value[row - 1, 0] or self.value[:row].any(axis=1).sum() > 20:
                break
            if not self.filled[row - 1].any() and (self.word[row, self.valued].all() or self._numbers_the_columns(row)):
                start = row
        return start

    def _recurs(self, row: int) -> np.ndarray:
        """For each column, whether this row's cell occurs again below it."""
        return (self.cells[row + 1 :] == self.cells[row]).any(axis=0) & self.filled[row]

    def _names_index(self, row: int) -> bool:
        """Whether the row holds only the name of the index, as pandas writes it under several rows of names."""
        return bool(self.word[row, 0] and self.filled[row].sum() == 1 and not self._recurs(row)[0])

    def _extends_header(self, row: int) -> bool:
        """Whether a row holds units or more names, and not data. If in doubt, it is refused."""
        cells = self.cells[row]
        word = self.word[row]
        valued = self.valued
        if not self.filled[row].any() or self.value[row].any():
            return False
        are_units = matches(cells, _UNIT).all() and (word.any() or (cells[~valued] == "").any())
        lacks_first_value = not self.filled[row, 0] and valued[0] and self.filled[self.lower, 0].all()
        if are_units or (lacks_first_value and word[valued].any()):
            return True
        if word[valued].sum() > 1 and not (word & (self.cells[self.lower[self.lower > row]] == cells)).any():
            return True  # several words stand over numbers, and none comes again in the data
        if (np.isin(cells, MISSING) | (~word & self._recurs(row)))[valued].all() or (word & ~valued).any():
            return False
        column = int((valued & self.filled[row]).argmax())
        raise InputError(
            f"Line {self.lines[row]} holds no number ({cells[column]!r:.40} under {self.cells[row - 1, column]!r:.40})"
            ". Delete a row of units or a second header; mend a number, or write NA for it."
        )

    def _among_words(self) -> range:
        """The header of a table without numbers: the first full row, unless its cells occur again."""
        counts = self.filled.sum(axis=1)
        row = int((counts > 1).argmax() if self.wide else counts.argmax())
        titled = counts[row] == 1 and len(counts) > row + 3 and counts[row + 1] == 0 and counts[row + 2 :][:2].all()
        if titled and not self._recurs(row + 2).any():
            row += 2
        names = self.cells[row, self.filled[row]].tolist()
        if self.wide or len(set(names)) < len(names):  # then a symbol may come back in any column
            below = set(self.cells[row + 1 :].flat)
            is_header = 2 * sum(name in below for name in names) <= len(names)
        else:
            is_header = not self._recurs(row)[self.filled[row]].all()
        return range(row, row + 1) if is_header else range(row, row)

    def _numbers_the_columns(self, row: int) -> bool:
        """Whether a row of values names the columns: dates, years, time steps, or the 0, 1, 2 that pandas gives."""
        if row + 1 >= len(self.cells) or self.value[row].sum() < 2:
            return False
        named = self.value[row]
        dates_over_numbers = named & ~self.number[row] & self.number[row + 1]
        if dates_over_numbers.sum() > named.sum() / 2:
            return True
        names, below = (np.array([*map(number_in, cells[named])]) for cells in self.cells[row : row + 2])
        if not _are_evenly_spaced(names):
            return False
        if _are_years(names):
            return not (abs(below - names) < 30).all()  # unless the next row holds much the same numbers
        fractions = matches(self.cells[row + 1, named], r".*\..*")
        labelled = self.word[row].any()
        if self.wide and len(names) > 2:
            return bool(fractions.any() or labelled or len(names) > 7)
        count_from_zero = self.cells[row, named].tolist() == [*map(str, range(len(names)))]
        return count_from_zero and not labelled and bool(fractions.all())


def _are_evenly_spaced(numbers: Floats) -> bool:
    if not np.isfinite(numbers).all():
        return False
    step = numbers[1] - numbers[0]
    return bool(step != 0 and np.allclose(np.diff(numbers), step))


def _are_years(numbers: Floats) -> bool:
    """Whether evenly spaced numbers lie between 1600 and 2200, a round number of years apart."""
    step = abs(numbers[1] - numbers[0])
    return bool(len(numbers) >= 4 and step in (1, 2, 5, 10) and (abs(numbers - 1900) < 300).all())
