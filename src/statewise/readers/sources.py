"""A file to a `RawTable`. Its content says which format it has."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from statewise.basics.limits import MAX_TABLE_BYTES
from statewise.errors import InputError
from statewise.readers import symbol_files
from statewise.readers.delimited import read_delimited
from statewise.readers.frames import as_pandas, load_array, load_frame
from statewise.readers.raw_table import RawTable, check_shape
from statewise.readers.stata import read_stata
from statewise.readers.table_layout import Spelling

DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_BINARY = {b"\x93NUMPY": ".npy", b"PAR1": "Parquet", b"ARROW1": "Arrow", b"PK\x03\x04": ".xlsx"}
_UNSUPPORTED = (
    ".xls",
    ".ods",
    ".json",
    ".jsonl",
    ".npz",
    ".pkl",
    ".mat",
    ".html",
    ".pdf",
    ".sav",
    ".zsav",
    ".sas7bdat",
    ".rds",
)
_COMMENTS = rb"(?:\s*[#%;].*\n)*+\s*"
_OTHER_FORMATS = {  # each line of these would pass for a symbol
    "FASTQ": rb"@.*\n[A-Za-z.]+\n\+",
    "GenBank or EMBL": rb"LOCUS {2,}|ID {3}\S+;",
    "Alignment": rb"CLUSTAL |# STOCKHOLM|#NEXUS",
    "JSON": rb'\s*(?:[\[\s]*\{\s*"[^"\n]*"\s*:|\[\s*\[)',
    "XML or HTML": rb"(?i)\s*<(?:\?xml|!doctype|html)",
    ".tsf": rb"(?i)" + _COMMENTS + rb"(?:@.*\n)+?@(?:frequency|horizon|equallength)\b",
}
_SAVE_AS = "Save the data as CSV, xlsx, Parquet or .npy."


def _open_zip(path: Path, _: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]  # macOS adds hidden files
        if len(names) != 1:
            raise InputError(f"It holds {len(names):,} files ({', '.join(names[:5])}), not one table. Unpack it.")
        return archive.open(names[0])


PACKED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_zip}


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A context in which errors of input, and of the file system, name the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


@contextmanager
def _expecting(kind: str) -> Iterator[None]:
    """A context in which a library's errors are reported as a damaged file of this ``kind``."""
    try:
        yield
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # these libraries share no base class for a damaged file
        raise InputError(f"The file is damaged, or is not in the {kind} format ({error}).") from None


def load_file(path: Path, spelling: Spelling) -> RawTable:
    """The table in a file of any format that is read."""
    with naming(path):
        content, suffix = _unpacked(path)
        if suffix in _UNSUPPORTED:
            raise InputError(f"{suffix} files are not read. {_SAVE_AS}")
        if suffix == ".dta":
            with _expecting("Stata"):
                return read_stata(content, spelling.wide)
        kind = _binary_kind(content)
        if kind:
            with _expecting(kind):
                return _load_binary(content, kind, spelling)
        encoding = spelling.encoding
        if encoding or not content.isascii():
            content, encoding = _as_utf8(content, encoding)
        if b"\0" in content:
            line = content.count(b"\n", 0, content.index(b"\0")) + 1
            raise InputError(f"Line {line} holds a NUL byte: the file is damaged, or is not text.")
        if b"\r" in content:
            content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        table = _load_text(content, suffix, spelling)
    note = "The file was read as Windows-1252 text. If names look wrong, name its encoding (--encoding)."
    return table.noting(note) if spelling.encoding is None and "1252" in str(encoding) else table


def _binary_kind(content: bytes) -> str | None:
    """The binary format that the first bytes announce. Text may begin alike, but has no NUL byte."""
    for start, kind in _BINARY.items():
        if content.startswith(start) and b"\0" in content:
            return kind
    return None


def _unpacked(path: Path) -> tuple[bytes, str]:
    """The file's bytes, and the suffix of what it holds."""
    suffix = path.suffix.lower()
    size = path.stat().st_size
    content = b""
    if size <= MAX_TABLE_BYTES:
        with _expecting(suffix or "readable"), PACKED.get(suffix, open)(path, "rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)  # a pipe or an archive has no size to check beforehand
            if suffix in PACKED:
                suffix = Path(file.name if suffix == ".zip" else path.stem).suffix.lower()
    if max(len(content), size) > MAX_TABLE_BYTES:
        raise InputError(f"The file, once unpacked, is over the limit of {MAX_TABLE_BYTES >> 20:,} MB.")
    return content, suffix


def _as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str | None]:
    """The text in UTF-8, and the encoding that it had, which is detected unless it is given."""
    import chardet

    encoding = encoding or chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content))["encoding"]
    try:
        return content.decode(encoding or "").removeprefix("\ufeff").encode(), encoding
    except (UnicodeError, LookupError):
        raise InputError(
            "It is damaged, or is not text in a known encoding. Save it as UTF-8, or name the encoding (--encoding)."
        ) from None


def _load_text(text: bytes, suffix: str, spelling: Spelling) -> RawTable:
    """The table in a text, whose first lines tell its format."""
    if re.match(_COMMENTS + rb"(?i:@(?:problemname|timestamps|univariate|classlabel)\s)", text):
        return symbol_files.read_ts(text)
    name = next((name for name, start in _OTHER_FORMATS.items() if re.match(start, text)), None)
    if name:
        raise InputError(f"{name} files are not read. Save the data as CSV, or sequences of symbols as FASTA.")
    if re.match(_COMMENTS + rb"(?i:@relation\s)", text):
        return _load_arff(text, spelling.wide)
    if suffix in DELIMITED_SUFFIXES:
        return read_delimited(text, spelling)
    if re.match(_COMMENTS + rb">.*\n\s*\S", text):
        return symbol_files.read_fasta(text)
    separated = spelling.wide and re.match(rb"\s*.*[ ,;\t]", text)
    table = None if separated else symbol_files.read_symbols(text)
    return replace(table, decimal=spelling.decimal) if table else read_delimited(text, spelling)


def _load_arff(text: bytes, wide: bool) -> RawTable:
    from scipy.io import arff

    if re.search(rb"(?im)^@attribute .*\s(relational|string)\s*$|^\{", text):
        raise InputError(f"ARFF files with relational, string or sparse attributes are not read. {_SAVE_AS}")
    with _expecting("ARFF"):
        frame = pd.DataFrame(arff.loadarff(io.StringIO(text.decode()))[0])
    nominal = {name: cells.str.decode("utf-8") for name, cells in frame.items() if cells.dtype == object}
    return load_frame(frame.assign(**{name: cells.mask(cells == "?") for name, cells in nominal.items()}), wide)


def _load_binary(content: bytes, kind: str, spelling: Spelling) -> RawTable:
    if kind == ".npy":
        return load_array(np.load(io.BytesIO(content), allow_pickle=False), spelling.wide)
    if kind == ".xlsx":
        from statewise.readers.workbooks import read_workbook

        return read_workbook(io.BytesIO(content), spelling)
    if kind == "Arrow":
        return load_frame(as_pandas(pa.ipc.open_file(content).read_all()), spelling.wide)
    from pyarrow import parquet

    file = parquet.ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us")  # or old dates wrap
    check_shape(file.metadata.num_rows, file.metadata.num_columns, spelling.wide)
    return load_frame(as_pandas(file.read()), spelling.wide)
