"""The files of states and of episodes for a table in partitions, written one partition at a time."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from statewise.basics.output import atomic_path, print_csv
from statewise.inference.segments import Episodes
from statewise.model.in_partitions import decoded_parts, with_file_shown
from statewise.model.model import Model
from statewise.readers.partitioned import Partitioned


def row_writers(model: Model, table: Partitioned) -> dict[str, Callable[[Path], object]]:
    """The writers of states.csv and segments.csv, for `write_together`."""
    parts = decoded_parts(model, table)

    def write_states(path: Path) -> None:
        _write_blocks(path, (with_file_shown(table.reading, part.compute()) for part in parts))

    def write_segments(path: Path) -> None:
        _write_blocks(path, _segments(table, (part.compute() for part in parts)))

    return {"states.csv": write_states, "segments.csv": write_segments}


def _write_blocks(path: Path, blocks: Iterable[pd.DataFrame]) -> None:
    """Write the blocks as one CSV file, under the first block's header."""
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
        for n, block in enumerate(blocks):
            header = io.StringIO()
            whole = io.StringIO()
            if n > 0:
                print_csv(header, block.iloc[:0])
            print_csv(whole, block.round({"probability": 6}))
            stream.write(whole.getvalue().removeprefix(header.getvalue()))


def _segments(table: Partitioned, parts: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The episodes in blocks. Each partition's last one is held back, since it may go on in the next."""
    held = pd.DataFrame()
    for part, continues in zip(parts, table.continues, strict=True):
        first_step = held["end"].iloc[0] + 1 if continues and table.sample.times is None else 0
        found = _episodes(table, part, first_step)
        if continues and found.at[0, "state"] == held["state"].iloc[0]:
            earlier = held.iloc[0]
            length = earlier["length"] + found.at[0, "length"]
            weight = earlier["length"] / length
            found.at[0, "probability"] = weight * earlier["probability"] + (1 - weight) * found.at[0, "probability"]
            found.at[0, "start"] = earlier["start"]
            found.at[0, "length"] = length
        elif len(held):
            yield held
        if len(found) > 1:
            yield found.iloc[:-1]
        held = found.iloc[-1:]
    yield held


def _episodes(table: Partitioned, part: pd.DataFrame, first_step: int) -> pd.DataFrame:
    """The episodes within one decoded partition, whose first row is step ``first_step`` of its sequence."""
    inputs = part.drop(columns=["state", "probability"])
    data = table.reading(inputs.rename(columns={f"input_{name}": name for name in ("state", "probability")}))
    episodes = Episodes.of(pd.factorize(part["state"])[0], data.offsets)
    firsts, lasts, _, sequences = episodes
    times = data.times
    if times is None:
        times = np.arange(len(part)) - np.repeat(data.offsets[:-1], data.lengths)
        times[: data.offsets[1]] += first_step
    return pd.DataFrame(
        {
            "sequence": np.array(data.names or (0,), dtype=object)[sequences],
            "state": part["state"].to_numpy()[firsts],
            "start": times[firsts],
            "end": times[lasts],
            "length": episodes.lengths,
            "probability": np.add.reduceat(part["probability"].to_numpy(), firsts) / episodes.lengths,
        }
    )
