"""Decoding and scoring Parquet that is too large for memory."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from statewise.basics.output import refuse_overwriting
from statewise.cli import terminal
from statewise.errors import InputError
from statewise.tasks.user_files import read_large_for_model


def decode_partitions(
    model: Path, table: Path, out: Path | None, settings: dict[str, Any], in_memory_flags: dict[str, Any]
) -> None:
    """Write each row's state to ``out``, a new folder of Parquet files, which appears only once it is whole."""
    if out is None or out.exists():
        raise InputError("So large a table is decoded to a folder of Parquet files. Name a new one (--out).")
    refuse_overwriting([table], [out])
    with (
        _opened(model, table, settings, in_memory_flags) as (saved, data),
        tempfile.TemporaryDirectory(dir=out.parent) as scratch,
    ):
        saved.decode(data).to_parquet(Path(scratch, "states").resolve(), write_index=False)
        Path(scratch, "states").rename(out)


def score_partitions(
    model: Path, table: Path, out: Path | None, settings: dict[str, Any], in_memory_flags: dict[str, Any]
) -> None:
    """Deliver one row, with the log-likelihood of the whole table."""
    with _opened(model, table, settings, in_memory_flags) as (saved, data):
        n_rows = data.n_rows
        log_likelihood = saved.log_likelihood(data)
    total = {"rows": n_rows, "log_likelihood": log_likelihood, "log_likelihood_per_row": log_likelihood / n_rows}
    terminal.deliver(pd.DataFrame([total]), out, [model, table])


@contextmanager
def _opened(
    model: Path, table: Path, settings: dict[str, Any], in_memory_flags: dict[str, Any]
) -> Iterator[tuple[Any, Any]]:
    """The saved model and the table in partitions. Any of ``in_memory_flags`` that is set is refused."""
    for flag, is_given in in_memory_flags.items():
        if is_given:
            raise InputError(f"{flag} does not work on a table in partitions.")
    with terminal.progress("Working"), terminal.on_cluster(settings.get("scheduler")):
        saved = terminal.open_saved(model, "model")[0]
        yield saved, read_large_for_model(table, terminal.tidy_settings(settings), saved.schema)
