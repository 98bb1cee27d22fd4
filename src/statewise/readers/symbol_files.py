"""Text files that hold sequences along their lines: characters, words, FASTA records, or `.ts` cases."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from statewise.data.cells import TEXT, is_absent, is_date, is_number, plain_numbers
from statewise.errors import InputError
from statewise.readers.delimited import first_lines
from statewise.readers.frames import load_cases
from statewise.readers.raw_table import RawTable, check_shape

_LONGEST_VALUE = 20  # a longer run of digits or letters is no single number or word
_BETWEEN_WORDS = re.compile(r"\s*[,;]\s*|\s+")
_Line = tuple[int, str]


def read_symbols(text: bytes) -> RawTable | None:
    """The text's characters or words as symbols, or None if it is better read as a table."""
    sample = first_lines(text)
    if not sample or _is_cut_by_bars(sample):
        return None
    if not any(re.search(r"[\s,;]", line) for line in sample):
        return _characters(_lines(text)) if _are_strings_of_symbols(sample) else None
    if len(sample) > 1 and not _are_lines_of_words(sample, [_BETWEEN_WORDS.split(line) for line in sample]):
        return None
    return _words(_lines(text))


def _is_cut_by_bars(lines: list[str]) -> bool:
    """Whether the later lines all have the same number of bars, as a table's rows would."""
    bars = {line.count("|") for line in lines[len(lines) // 2 :]}
    return len(lines) > 2 and len(bars) == 1 and bars != {0}


def _words(lines: list[_Line]) -> RawTable:
    """A sequence of words from each line. A single line of numbers is one sequence of measurements."""
    parts = [(number, _BETWEEN_WORDS.split(line.rstrip(",;"))) for number, line in lines]
    first = pd.Series(parts[0][1], dtype=TEXT)
    if len(lines) > 1:
        names = [f"line {number}" for number, _ in lines]
        return _table(parts, names, note="Each word was read as a symbol, with one sequence per line.")
    if is_number(first).mean() > 0.5:
        note = "The single line was read as one sequence of numbers."
        return RawTable(first.to_frame("x"), typed=False, named=False, notes=(note,))
    return _table(parts, note="Each word was read as a symbol.")


def _lines(text: bytes, comments: str = "") -> list[_Line]:
    """The numbered lines that are not blank, and do not begin with a character of ``comments``."""
    lines = enumerate(map(str.strip, unicodedata.normalize("NFC", text.decode()).split("\n")), 1)
    return [(number, line) for number, line in lines if line and line[0] not in comments]


def _are_strings_of_symbols(lines: list[str]) -> bool:
    """Whether each line is a string of symbols, and not one value of a column."""
    if len(lines) == 1:
        return True
    if (is_number(lines) | is_date(lines) | is_absent(lines))[1:].mean() > 0.5:
        digits = [line for line in lines if line.isdigit()]
        return len(digits) == len(lines) and any(
            len(line) > _LONGEST_VALUE or (len(line) > 4 and line[0] == "0") for line in digits
        )
    lengths = [len(line) for line in lines]
    few_characters = len(set("".join(lines))) < sum(lengths) / len(lengths)
    return len(set(lines)) > len(lines) / 2 and (few_characters or min(lengths) > _LONGEST_VALUE)


def _are_lines_of_words(lines: list[str], words: list[list[str]]) -> bool:
    """Whether they are no table, which has numbers, or a header whose names do not come back, or few columns."""
    if any("\t" in line for line in lines) or is_number([word.strip('"') for word in words[-1]]).any():
        return False
    lengths = {len(line) for line in words}
    recurs = any(word in line for word in words[0] for line in words[1:])
    return recurs and (len(lengths) > 1 or max(lengths) > 5)


def _characters(lines: list[_Line]) -> RawTable:
    """A sequence of characters from each line, or one from all lines if they are a wrapped text."""
    lengths = [len(line) for _, line in lines]
    if len(lines) == 1:
        return _table(lines)
    if len(lines) > 2 and len(set(lengths[:-1])) == 1 and lengths[-1] < lengths[0] and lengths[0] >= 40:
        return _table(lines, note=f"The lines were joined into one sequence, wrapped at {lengths[0]} symbols.")
    names = [f"line {number}" for number, _ in lines]
    return _table(lines, names, note="Each character was read as a symbol, with one sequence per line.")


def read_fasta(text: bytes) -> RawTable:
    """A sequence of symbols from each record, named by its title."""
    parts = []
    names = []
    titles: dict[str, int] = {}  # each with its line
    for number, line in _lines(text, comments=";#"):
        if line.startswith(">"):
            title = line[1:].strip() or f"line {number}"
            if title in titles:
                raise InputError(f"Line {number} repeats the name {title!r}.")
            titles[title] = number
        else:
            parts.append((number, "".join(line.split())))
            names.append(title)
    empty = titles.keys() - set(names)
    if empty:
        raise InputError(f"Sequence {min(empty)!r} (line {titles[min(empty)]}) is empty.")
    return _table(parts, names)


def read_ts(text: bytes) -> RawTable:
    """The table in a `.ts` file of the UEA archive or sktime: a case per line, with colons between channels."""
    lines = _lines(text, comments="#%")
    declared = {" ".join(line.lower().split()[:2]) for _, line in lines if line[0] == "@"}
    if "@timestamps true" in declared:
        raise InputError(".ts files with time stamps are not read. Save the data as a table with a time column.")
    labelled = bool(declared & {"@classlabel true", "@targetlabel true"})
    cases = []
    labels = []
    for number, line in lines:
        if line[0] == "@":
            continue
        channels = line.split(":")
        if labelled:
            labels.append(channels.pop().strip())
        cases.append(_ts_case(channels, number))
    table = load_cases(cases)
    if not labelled:
        return table
    cells = table.cells.assign(**{"class": np.array(labels, dtype=object)[pd.factorize(table.groups)[0]]})
    return replace(table, cells=cells, aside={"class": "holds the class of each sequence"})


def _ts_case(channels: list[str], line: int) -> np.ndarray:
    """The numbers in the channels' text, as (channels, time)."""
    values = plain_numbers([cell.strip(" ?") for channel in channels for cell in channel.split(",")])
    if values is None or len({channel.count(",") for channel in channels}) != 1:
        raise InputError(f"Line {line} is not a valid .ts case: each channel must hold equally many numbers.")
    return values.reshape(len(channels), -1)


def _table(
    parts: Sequence[tuple[int, Sequence[str]]], names: list[str] | None = None, note: str | None = None
) -> RawTable:
    """A column of symbols from numbered lines. ``names`` gives each line's sequence; without it, all are one."""
    lengths = [len(symbols) for _, symbols in parts]
    check_shape(sum(lengths), 1)
    symbols = pd.Series([symbol or None for _, part in parts for symbol in part], dtype=object)
    return RawTable(
        symbols.to_frame("symbol"),
        named=False,
        symbolic=True,
        long=True,
        lines=np.repeat([number for number, _ in parts], lengths),
        groups=None if names is None else np.repeat(np.array(names, dtype=object), lengths),
        notes=(note,) if note else (),
    )
