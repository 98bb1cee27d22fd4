"""Text files that hold sequences along their lines: characters, words, or FASTA records."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from statewise.errors import InputError
from statewise.io.cells import is_absent, is_date, is_number
from statewise.io.raw_table import TEXT, RawTable, check_shape

_LONGEST_VALUE = 20  # a longer run of digits or letters is no single number or word
_Line = tuple[int, str]


def read_symbols(text: str) -> RawTable | None:
    """None if the text is better read as a table."""
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        return None
    if lines[0][1].startswith(">") and len(lines) > 1:
        return _fasta(lines)
    sample = [line for _, line in lines[:200]]
    if not any(re.search(r"[\s,;]", line) for line in sample):
        return _characters(lines) if _are_strings_of_symbols(sample) else None
    words = [re.split(r"\s*[,;]\s*|\s+", line) for line in sample]
    if len(lines) > 1 and not _are_lines_of_words(sample, words):
        return None
    parts = [(number, re.split(r"\s*[,;]\s*|\s+", line.rstrip(",;"))) for number, line in lines]
    names = None if len(lines) == 1 else [f"line {number}" for number, _ in lines]
    first = pd.Series(parts[0][1], dtype=TEXT)
    if len(lines) == 1 and is_number(first).mean() > 0.5:
        note = "The single line was read as one sequence of numbers."
        return RawTable(first.to_frame("x"), typed=False, named=False, notes=(note,))
    return _table(parts, names, "Each word was read as a symbol" + (", a sequence a line." if names else "."))


def _are_strings_of_symbols(lines: list[str]) -> bool:
    """As opposed to a column of values, one a line."""
    cells = pd.Series(lines, dtype=TEXT)
    if len(lines) == 1:
        return True
    if (is_number(cells) | is_date(cells) | is_absent(cells))[1:].mean() > 0.5:
        digits = [line for line in lines if line.isdigit()]
        return len(digits) == len(lines) and any(
            len(line) > _LONGEST_VALUE or (len(line) > 4 and line[0] == "0") for line in digits
        )
    lengths = [len(line) for line in lines]
    few_characters = len(set("".join(lines))) < sum(lengths) / len(lengths)
    return len(set(lines)) > len(lines) / 2 and (few_characters or min(lengths) > _LONGEST_VALUE)


def _are_lines_of_words(lines: list[str], words: list[list[str]]) -> bool:
    """A table has numbers, or a header whose names do not come back, or few columns."""
    if any("\t" in line for line in lines) or is_number(pd.Series(words[-1], dtype=TEXT)).any():
        return False
    lengths = {len(line) for line in words}
    recurs = any(word in line for word in words[0] for line in words[1:])
    return recurs and (len(lengths) > 1 or max(lengths) > 5)


def _characters(lines: list[_Line]) -> RawTable:
    lengths = [len(line) for _, line in lines]
    if len(lines) == 1:
        return _table(lines, None, None)
    if len(lines) > 2 and len(set(lengths[:-1])) == 1 and lengths[-1] < lengths[0] and lengths[0] >= 40:
        return _table(lines, None, f"The lines were joined into one sequence, wrapped at {lengths[0]} symbols.")
    names = [f"line {number}" for number, _ in lines]
    return _table(lines, names, "Each character was read as a symbol, a sequence a line.")


def _fasta(lines: list[_Line]) -> RawTable:
    parts, names, titles = [], [], {}
    for number, line in lines:
        if line.startswith(">"):
            title = line[1:].strip() or f"line {number}"
            if title in titles:
                raise InputError(f"Line {number} repeats the name {title!r}.")
            titles[title] = number
        else:
            parts.append((number, "".join(line.split())))
            names.append(title)
    if empty := titles.keys() - set(names):
        raise InputError(f"Sequence {min(empty)!r} (line {titles[min(empty)]}) is empty.")
    return _table(parts, names, None)


def _table(parts: list, names: list[str] | None, note: str | None) -> RawTable:
    lengths = [len(symbols) for _, symbols in parts]
    check_shape(sum(lengths), 1)
    symbols = pd.Series([symbol or None for _, part in parts for symbol in part], dtype=object)
    return RawTable(
        symbols.to_frame("symbol"),
        named=False,
        symbolic=True,
        lines=np.repeat([number for number, _ in parts], lengths),
        groups=None if names is None else np.repeat(np.array(names, dtype=object), lengths),
        notes=(note,) if note else (),
    )
