"""The names of a model's states, as a user or a file gives them."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import count
from typing import Any

import numpy as np

from statewise.basics.words import counted, states
from statewise.errors import InputError

_NOT_IN_A_LINE = "Cc", "Cs", "Zl", "Zp"  # controls, broken characters, and ends of lines and paragraphs


def checked_names(names: Any, n_states: int) -> tuple[Any, ...]:
    """One name for each state, in the states' order. A name is one line of text, or a number."""
    if isinstance(names, str | bytes | Mapping | Set) or not isinstance(names, Iterable):
        raise InputError("names must be a list with one name for each state, in the order of the states.")
    names = tuple(name.item() if isinstance(name, np.generic) else name for name in names)
    if len(names) != n_states:
        raise InputError(f"The model has {states(n_states)}, but the list has {counted(len(names), 'name')}.")
    for state, name in enumerate(names):
        _check_name(state, name)
    name, uses = Counter(str(name).strip() for name in names).most_common(1)[0]
    if uses > 1:
        raise InputError(f"The name {name!r} is given to {uses} states. Each state needs a name of its own.")
    return names


def _check_name(state: int, name: Any) -> None:
    if not isinstance(name, str | int | float) or (isinstance(name, float) and not np.isfinite(name)):
        raise InputError(f"The name of state {state} must be text or a number, not {name!r:.40}.")
    text = str(name)
    if not text.strip():
        raise InputError(f"The name of state {state} is empty.")
    if any(unicodedata.category(character) in _NOT_IN_A_LINE for character in text):
        raise InputError(f"The name of state {state} must be one line of text, without control characters.")


def with_unnamed(names: Sequence[Any], n_states: int) -> tuple[Any, ...]:
    """These names, and "unnamed 3" and so on for the states after them. No names stay no names."""
    if not names:
        return ()
    spare = (f"unnamed {number}" for number in count(len(names)) if f"unnamed {number}" not in names)
    return (*names, *(next(spare) for _ in range(len(names), n_states)))
