"""What `cluster` returns."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from statewise.basics.arrays import Floats, Integers
from statewise.basics.words import in_a_list
from statewise.data.sequences import Alphabet, Sequences
from statewise.model.description import Block, as_html, as_text, number
from statewise.model.model import Model

# These conventions keep the description of a type short.
DESCRIBED_COLUMNS = 3
DESCRIBED_SYMBOLS = 3
COURSE_PARTS = 6  # of each sequence, in which the commonest symbol is sought
PLAIN_LEAD = 1.3  # times the count of the next symbol, from which one counts as the commonest
NOTABLE_SHARE = 0.1  # of the rows, from which a further symbol is named


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """The types of sequence that `cluster` found, numbered from the commonest.

    ``labels`` has each sequence's type, and ``probabilities`` is (sequences, types). ``memberships`` has both beside
    the sequences' names. ``models`` has a model of each type. ``verdict`` is "clear", "close", "no peak" or "stopped",
    and ``clarity`` says why. ``table`` has each number of types that was tried. ``effects`` has the effect of each
    covariate of ``start_on`` on the log-odds of each type against type 0, with a 95% interval.
    """

    data: Sequences
    probabilities: Floats
    models: list[Model]
    verdict: str
    clarity: str
    table: pd.DataFrame
    effects: pd.DataFrame
    notes: list[str]

    @property
    def n_groups(self) -> int:
        """The number of types."""
        return len(self.models)

    @property
    def labels(self) -> Integers:
        """Each sequence's most probable type, as a number from 0."""
        return self.probabilities.argmax(axis=1)

    @property
    def memberships(self) -> pd.DataFrame:
        """A row for each sequence: its name, its ``group``, that group's ``probability``, and ``p_group_0``, ..."""
        results = {"group": self.labels, "probability": self.probabilities.max(axis=1)}
        results |= {f"p_group_{group}": own for group, own in enumerate(self.probabilities.T)}
        names = {
            f"input_{name}" if name in results else name: cells for name, cells in self.data.sequence_labels().items()
        }
        return pd.DataFrame(names | results)

    def summary(self) -> pd.DataFrame:
        """A table with a row for each type.

        Its columns are the ``group``, its ``sequences``, their ``share``, its ``n_states``, its members' mean
        ``probability`` of belonging to it, and a ``description`` of their rows.
        """
        labels = self.labels
        rows = []
        for group, model in enumerate(self.models):
            members = np.flatnonzero(labels == group)
            rows.append(
                {
                    "group": group,
                    "sequences": len(members),
                    "share": len(members) / len(labels),
                    "n_states": model.n_states,
                    "probability": self.probabilities[members, group].mean() if len(members) else np.nan,
                    "description": _described(self.data.take(members)),
                }
            )
        return pd.DataFrame(rows)

    def blocks(self) -> list[Block]:
        """The answer in words, without the notes."""
        blocks: list[Block] = [self.clarity]
        for row in self.summary().to_dict("records"):
            size = f"{row['sequences']:,} of {len(self.data):,} sequences"
            blocks.append(f"Type {row['group']} has {size}. {row['description']}")
        if len(self.effects):
            blocks.append("The effects on the log-odds of each type against type 0:")
            blocks.append(self.effects.set_index("group").map(_shown))
        return blocks

    def __repr__(self) -> str:
        return as_text([*self.blocks(), *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        return as_html([*self.blocks(), *(f"Note: {note}" for note in self.notes)])


def _shown(cell: object) -> str:
    return number(cell, 3) if isinstance(cell, float) else str(cell)


def _described(data: Sequences) -> str:
    """A sentence on each of the first few columns."""
    sentences = []
    for name in data.columns[:DESCRIBED_COLUMNS]:
        values, alphabet = data.cells(name)
        seen = values[~np.isnan(values)]
        if not len(seen):
            continue
        steps = np.delete(np.diff(values), data.offsets[1:-1] - 1)
        steps = steps[~np.isnan(steps)]
        if alphabet is None:
            words = f"has mean {number(seen.mean(), 3)} and standard deviation {number(seen.std(), 3)}"
            if len(steps):
                words += f", and moves by {number(abs(steps).mean(), 3)} on average from row to row"
        else:
            words = f"is {_commonest(seen, alphabet)} of the rows"
            if len(steps):
                words += f", and changes from one row to the next {np.mean(steps != 0):.0%} of the time"
        sentences.append(f"Its {name!r} {words}.")
        course = [] if alphabet is None else _usual_course(data, values, alphabet)
        if len(course) > 1:
            sentences.append(f"Over time, the commonest is {', then '.join(course)}.")
    return " ".join(sentences)


def _usual_course(data: Sequences, codes: Floats, alphabet: Alphabet) -> list[str]:
    """In order of time, the symbols that plainly lead in some part of the sequences."""
    steps = np.arange(data.n_rows) - np.repeat(data.offsets[:-1], data.lengths)
    parts = steps * COURSE_PARTS // np.repeat(data.lengths, data.lengths)
    course = []
    for part in range(COURSE_PARTS):
        counts = np.bincount(codes[(parts == part) & ~np.isnan(codes)].astype(np.int64), minlength=2)
        if counts.max() > PLAIN_LEAD * np.sort(counts)[-2]:
            course.append(str(alphabet[counts.argmax()]))
    return [symbol for symbol, _ in groupby(course)]


def _commonest(codes: Floats, alphabet: Alphabet) -> str:
    """The commonest symbols with their shares, in words."""
    shares = np.bincount(codes.astype(np.int64)) / len(codes)
    first, *others = np.argsort(-shares, kind="stable")[:DESCRIBED_SYMBOLS]
    shown = [first, *(code for code in others if shares[code] >= NOTABLE_SHARE)]
    return in_a_list([f"{alphabet[code]} in {shares[code]:.0%}" for code in shown])
