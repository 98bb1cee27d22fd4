"""Models and classifiers on disk: one JSON object with a format number. Reading runs no code."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from statewise.basics.limits import MAX_MODEL_FILE_BYTES
from statewise.basics.output import PathLike, write_text
from statewise.errors import InputError

FORMAT = 4  # what is written. Formats 1 to 3 lack only fields that have defaults
FILE_KINDS = ("model", "classifier", "online")
FORMAT_FIELD = "statewise_format"


def write_document(path: PathLike, kind: str, content: dict[str, Any]) -> None:
    """Write plain data, one top-level field per line. Floats keep every digit."""
    fields = {FORMAT_FIELD: FORMAT, "kind": kind, **content}
    lines = [
        f" {json.dumps(name)}: {json.dumps(value, ensure_ascii=False, allow_nan=False)}"
        for name, value in fields.items()
    ]
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    _check_size(path, len(text.encode()))
    write_text(path, text)


def read_document(path: PathLike) -> tuple[str, dict[str, Any]]:
    """The kind and content of a file. The content's own fields are for its class to check."""
    try:
        with Path(path).open("rb") as stream:
            raw = stream.read(MAX_MODEL_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    _check_size(path, len(raw))
    try:
        content = json.loads(raw, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a model file, or is cut short or damaged: {error}.") from None
    if not isinstance(content, dict) or FORMAT_FIELD not in content:
        raise InputError(f"{path} is not a model file: the field {FORMAT_FIELD!r} is missing.")
    version = content.pop(FORMAT_FIELD)
    if type(version) is not int or version < 1:
        raise InputError(f"{path}: the field {FORMAT_FIELD!r} holds {version!r:.40}, not a format version.")
    if version > FORMAT:
        raise InputError(
            f"{path} has format version {version}, and this statewise reads up to version {FORMAT}. Upgrade statewise."
        )
    kind = content.pop("kind", None)
    if kind not in FILE_KINDS:
        raise InputError(f"{path}: the field 'kind' must be 'model', 'classifier' or 'online', not {kind!r:.40}.")
    return kind, content


def _check_size(path: PathLike, size: int) -> None:
    if size > MAX_MODEL_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_MODEL_FILE_BYTES >> 20} MB for a model file.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"the field {name!r} appears twice")
        fields[name] = value
    return fields
