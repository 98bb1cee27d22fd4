"""Counts, lists and long names, as messages spell them."""

import re
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def states(count: int) -> str:
    return counted(count, "state")


def in_a_list(items: Sequence[str], last: str = " and ") -> str:
    items = items if len(items) <= 5 else [*items[:3], f"{len(items) - 3} more"]
    return last.join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)


def shortened(text: object, width: int = 40) -> str:
    """On one line, and with its middle left out if it is long."""
    label = re.sub(r"[\x00-\x1f]", " ", str(text))
    return label if len(label) <= width else f"{label[: width // 2]}…{label[-((width - 1) // 2) :]}"
