"""Counts, lists and long names, as messages spell them."""

import re
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def states(count: int) -> str:
    return counted(count, "state")


def regimes(count: int) -> str:
    return counted(count, "regime")


def as_sentence(clause: str) -> str:
    """The clause with a capital and a full stop."""
    return f"{clause[0].upper()}{clause[1:]}."


def in_a_list(items: Sequence[str], last: str = " and ") -> str:
    """The items as in "a, b and c". Of more than five, only the first three are named."""
    if len(items) <= 1:
        return "".join(items)
    if len(items) > 5:
        items = [*items[:3], f"{len(items) - 3} more"]
    return ", ".join(items[:-1]) + last + items[-1]


def shortened(text: object, width: int = 40) -> str:
    """The text on one line, with its middle left out if it is longer than ``width``."""
    label = re.sub(r"[\x00-\x1f]", " ", str(text))
    return label if len(label) <= width else f"{label[: width // 2]}…{label[-((width - 1) // 2) :]}"
