"""Flags that several commands share. They are made from the tables of settings."""

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from statewise.basics.keywords import Setting

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A saved model, or the folder that holds it.")]
Table = Annotated[
    Path, Argument(metavar="TABLE", help="CSV, TSV, xlsx, Parquet, .npy, symbols, or a folder of such files.")
]
Tables = Annotated[
    list[Path],
    Argument(
        metavar="TABLE...",
        help="CSV, TSV, xlsx, Parquet, .npy, symbols, or a folder of such files. Several are read as a folder is.",
    ),
]
Items = Annotated[
    Path, Argument(metavar="TABLE_OR_FOLDER", help="A table, or a folder of images or of one file per sequence.")
]
Covariates = Annotated[
    Path | None, Option(metavar="TABLE", help="For a model with covariates: their values, with one row per step.")
]
OutFolder = Annotated[Path, Option(metavar="DIR", help="The folder to write to.")]
OutFile = Annotated[Path | None, Option(metavar="FILE", help="Write the CSV here, not to standard output.")]


def with_flags(*tables: Iterable[Setting]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each setting. It receives them as ``**settings``."""

    def extend(command: Any) -> Callable[..., None]:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        parameters = own + [_parameter(setting) for table in tables for setting in table]
        command.__signature__ = inspect.Signature(parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend


def _parameter(setting: Setting) -> inspect.Parameter:
    """The keyword parameter from which Typer makes the setting's flag."""
    kind = setting.kind
    spelled = []
    if kind.flag_type is bool:  # unless a switch is spelled out, Typer adds a --no-name
        spelled.append("--" + setting.name.replace("_", "-"))
    option = Option(*spelled, metavar=kind.metavar, help=setting.help)
    flag_type: Any = kind.flag_type | None
    annotation = Annotated[flag_type, option]
    return inspect.Parameter(setting.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
