"""The benchmark's table and plot."""

from __future__ import annotations

from statewise.io.output import PathLike


def write_speed_results(timings: PathLike, tables: PathLike, figure: PathLike) -> None: ...
