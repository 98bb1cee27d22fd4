"""Many models in one file, with a line of JSON for each search.

A line says what was fitted, and under "models" it has the models that each criterion chose.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.checks import field, whole_number
from statewise.basics.output import PathLike, atomic_path
from statewise.errors import InputError
from statewise.model.files import FORMAT, FORMAT_FIELD
from statewise.model.model import Model


def write_searches(path: PathLike, searches: Iterable[Mapping[str, Any]]) -> None:
    """Write a line for each search, in which a model that several criteria chose appears once.

    Each search has an "index" and, as "models", a tuple of models by criterion.
    """
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8") as stream:
        for search in searches:
            models = list(dict.fromkeys(model for own in search["models"].values() for model in own))
            chosen = {criterion: list(map(models.index, own)) for criterion, own in search["models"].items()}
            line = {
                "index": search["index"],
                **search,
                FORMAT_FIELD: FORMAT,
                "chosen": chosen,
                "models": [model.to_plain() for model in models],
            }
            print(json.dumps(line, ensure_ascii=False, default=lambda array: np.asarray(array).tolist()), file=stream)


def read_searches(path: PathLike) -> Iterator[dict[str, Any]]:
    """The searches of a file, one at a time, as `write_searches` was given them."""
    try:
        with Path(path).open(encoding="utf-8") as stream:
            yield from (_search(json.loads(line)) for line in stream)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is not a file of the workflow's models, or is damaged: {error}") from None


def _search(line: dict[str, Any]) -> dict[str, Any]:
    whole_number("The format's version", field(line, FORMAT_FIELD), 3, FORMAT)
    models = list(map(Model.from_plain, field(line, "models", list)))
    chosen = {criterion: tuple(models[n] for n in own) for criterion, own in field(line, "chosen", dict).items()}
    return {name: value for name, value in line.items() if name not in (FORMAT_FIELD, "chosen")} | {"models": chosen}


def load_models(path: PathLike) -> pd.DataFrame:
    """The models that the workflow selected, from a file such as results/experiments/table4/models/pruning.jsonl.

    There is a row for each search and ``criterion``, with its ``model`` and what it was fitted to, such as the
    ``repetition``, the class's ``label`` and the ``folds`` that it serves. An ensemble has a row for each model.
    """
    rows = []
    for search in read_searches(path):
        about = {name: value for name, value in search.items() if name not in ("index", "models", "details")}
        for criterion, models in search["models"].items():
            rows += [about | {"criterion": criterion, "model": model} for model in models]
    return pd.DataFrame(rows)
