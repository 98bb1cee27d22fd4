"""What one job passes to the next, as JSON that may hold tables and models."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from statewise.basics.output import PathLike, write_text
from statewise.model.lasting import model_from_plain
from statewise.model.model import Model


def write_json(path: PathLike, value: Any) -> None:
    write_text(path, json.dumps(value, default=to_plain, ensure_ascii=False) + "\n")


def read_json(path: PathLike) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"), object_hook=_from_plain)


def to_plain(value: Any) -> Any:
    """A table, a model or a NumPy value in JSON's types."""
    if isinstance(value, pd.DataFrame):
        return {"table_by_column": value.to_dict("list")}
    if isinstance(value, Model):
        return {"statewise_model": value.to_plain()}
    return np.asarray(value).tolist()


def _from_plain(plain: dict[str, Any]) -> Any:
    if "table_by_column" in plain:
        return pd.DataFrame(plain["table_by_column"])
    if "statewise_model" in plain:
        return model_from_plain(plain["statewise_model"])
    return plain
