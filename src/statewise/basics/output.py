"""Output that is whole or absent, and tables whose text stays text in a spreadsheet."""

from __future__ import annotations

import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from statewise.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

PathLike: TypeAlias = str | os.PathLike[str]

# A spreadsheet runs a cell that starts like this, unless it is a plain number or a lone sign.
_FORMULA = re.compile(r"(?![+-][\d.]+\Z)'*\s*[=+\-@].", re.DOTALL)


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A temporary path that becomes ``path`` if the block ends well, and vanishes if not."""
    if Path(path).is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be replaced
        yield Path(path)
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".partial-{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())  # some file systems report a full disk only now
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        if error.filename is None or str(error.filename) == str(temporary):
            error.filename = os.fspath(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_together(folder: PathLike, writers: Mapping[str, Callable[[Path], object]]) -> None:
    """Call each writer with a path. No file of ``folder`` is replaced until all are written."""
    with ExitStack() as pending:
        for name, write in writers.items():
            write(pending.enter_context(atomic_path(Path(folder) / name)))


def refuse_overwriting(inputs: Iterable[PathLike | None], outputs: Iterable[PathLike]) -> None:
    """Raise if an output is one of the inputs, or lies in a folder that is."""
    sources = [Path(source) for source in inputs if source is not None and Path(source).exists()]
    for output in map(Path, outputs):
        for source in sources:
            if output.exists() and output.samefile(source):
                raise InputError(f"Writing {output} would overwrite the input. Choose another place.")
            if source.resolve() in output.resolve().parents:
                raise InputError(f"{output} is inside the input folder {source}. Choose another place.")


def write_text(path: PathLike, text: str) -> None:
    with atomic_path(path) as temporary:
        # A file's name that the locale could not decode goes back to its own bytes.
        temporary.write_text(text, encoding="utf-8", errors="surrogateescape", newline="\n")


def write_csv(path: PathLike, table: pd.DataFrame, float_format: str | None = None) -> None:
    """Write a table in UTF-8 without its index, whole or not at all."""
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
        print_csv(stream, table, float_format)


def print_csv(stream: IO[str], table: pd.DataFrame, float_format: str | None = None) -> None:
    from statewise.basics.csv_text import csv_blocks  # the command line starts without Arrow

    stream.writelines(csv_blocks(table, float_format, guard))


def guard(cell: Any) -> Any:
    """Put an apostrophe, a spreadsheet's mark of text, before what would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """The inverse of `guard`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
