"""Finds the header in the first rows of a file, past a title or other preamble."""

from __future__ import annotations

import numpy as np

from statewise.basics.arrays import Integers
from statewise.data.cells import MISSING, arrow_text, is_absent, is_date, is_number, matches, number_in
from statewise.errors import InputError
from statewise.readers.grid import Grid

_UNIT = r"|-|\[.*\]|\(.*\)"


class Head:
    """The first rows, and what each cell and column holds. ``header`` may have several rows, or none."""

    def __init__(self, grid: Grid, wide: bool) -> None:
        self.lines, self.wide = grid.lines, wide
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
        self.lower = rows[len(rows) // 2 :]  # surely data
        self.valued = self.value[self.lower].sum(axis=0) > self.word[self.lower].sum(axis=0)  # numbers or dates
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
        header, line = self.header, self.lines[self.header.start]
        notes = [f"The text above line {line} was skipped as a title."] if self.filled[: header.start].any() else []
        if len(header) > 1:
            notes.append(f"Lines {line} to {self.lines[header[-1]]} were read as the header, with any units.")
        return notes if header else [*notes, f"No header was found: line {line} is the first row of data."]

    def _above_values(self) -> range:
        filled, value, word, valued = self.filled, self.value, self.word, self.valued
        start, width = self._after_preamble(), filled[self.lower].any(axis=0).sum()
        comment = matches(self.cells[:, 0], "(?s)#.*") & word[:, 0]
        is_data = value[:, valued].any(axis=1) & ~word[:, valued].any(axis=1) & ~comment
        first = start + int(is_data[start:].argmax()) if is_data[start:].any() else len(filled)
        if self._counts_columns(first):
            return range(first, first + 1)
        words = np.where(word[:, valued].any(axis=1) & (2 * filled.sum(axis=1) >= width), word.sum(axis=1), 0)
        if not comment[start:first][words[start:first] > 0].all():
            words[comment & (filled.sum(axis=1) <= 1)] = 0
        if not words[start:first].any():
            while first > start and filled[first - 1].sum() >= width and not word[first - 1, valued].any():
                first -= 1  # a row of missing values is a time step too
            return range(first, first)
        units = (matches(self.cells[:first], _UNIT) | ~word[:first]).all(axis=1)
        header = start + int(
            np.where(self.too_wide[:first] | units, words[:first] > 0, 2 * words[:first])[start:].argmax()
        )
        if first - header > 2 and self._names_index(first - 1) and filled[header + 1].sum() > 1:
            return range(header, first)
        below = header + 1
        while below < first and self._extends_header(below):
            below += 1
        return range(header, below)

    def _after_preamble(self) -> int:
        """Details such as "Rate,100" can look like data, but a blank row and then a header follow them."""
        start = 0
        for row in range(1, min(len(self.cells) // 2 + 1, 50, len(self.cells))):
            if self.value[row - 1, 0] or self.value[:row].any(axis=1).sum() > 20:
                break
            if not self.filled[row - 1].any() and (self.word[row, self.valued].all() or self._counts_columns(row)):
                start = row
        return start

    def _recurs(self, row: int) -> np.ndarray:
        return (self.cells[row + 1 :] == self.cells[row]).any(axis=0) & self.filled[row]

    def _names_index(self, row: int) -> bool:
        """Under several rows of names, pandas gives the name of the index a row of its own."""
        return bool(self.word[row, 0] and self.filled[row].sum() == 1 and not self._recurs(row)[0])

    def _extends_header(self, row: int) -> bool:
        """Whether a row holds units or more names, and not data. If in doubt, it is refused."""
        cells, word, valued = self.cells[row], self.word[row], self.valued
        if not self.filled[row].any() or self.value[row].any():
            return False
        if matches(cells, _UNIT).all() and (word.any() or (cells[~valued] == "").any()):
            return True
        if not self.filled[row, 0] and valued[0] and self.filled[self.lower, 0].all() and word[valued].any():
            return True
        if word[valued].sum() > 1 and not (word & (self.cells[self.lower[self.lower > row]] == cells)).any():
            return True
        if (np.isin(cells, MISSING) | (~word & self._recurs(row)))[valued].all() or (word & ~valued).any():
            return False
        column = int((valued & self.filled[row]).argmax())
        raise InputError(
            f"Line {self.lines[row]} holds no number ({cells[column]!r:.40} under {self.cells[row - 1, column]!r:.40})"
            ". Delete a row of units or a second header; mend a number, or write NA for it."
        )

    def _among_words(self) -> range:
        """With no numbers to go by, the first full row is the header unless its cells occur again."""
        counts = self.filled.sum(axis=1)
        row = int((counts > 1).argmax() if self.wide else counts.argmax())
        titled = counts[row] == 1 and len(counts) > row + 3 and counts[row + 1] == 0 and counts[row + 2 :][:2].all()
        if titled and not self._recurs(row + 2).any():
            row += 2
        names = self.cells[row, self.filled[row]].tolist()
        if self.wide or len(set(names)) < len(names):  # then a symbol may come back in any column
            below = set(self.cells[row + 1 :].flat)
            return range(row, row + (2 * sum(name in below for name in names) <= len(names)))
        return range(row, row + (not self._recurs(row)[self.filled[row]].all()))

    def _counts_columns(self, row: int) -> bool:
        """Whether a row of values names the columns: dates, years, time steps, or the 0, 1, 2 that pandas gives."""
        if row + 1 >= len(self.cells) or (named := self.value[row]).sum() < 2:
            return False
        if (named & ~self.number[row] & self.number[row + 1]).sum() > named.sum() / 2:
            return True
        names, below = (np.array([*map(number_in, cells[named])]) for cells in self.cells[row : row + 2])
        step = names[1] - names[0] if np.isfinite(names).all() else 0
        if not step or not np.allclose(np.diff(names), step):
            return False
        if len(names) >= 4 and abs(step) in (1, 2, 5, 10) and (abs(names - 1900) < 300).all():
            return not (abs(below - names) < 30).all()
        fractions, labelled = matches(self.cells[row + 1, named], r".*\..*"), self.word[row].any()
        if self.wide and len(names) > 2:
            return bool(fractions.any() or labelled or len(names) > 7)
        counts = self.cells[row, named].tolist() == [*map(str, range(len(names)))]
        return counts and not labelled and bool(fractions.all())
