"""Flags that several commands share. A group is declared once, as the parameters of a function."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A saved model, or the folder that holds it.")]
Table = Annotated[
    Path, Argument(metavar="TABLE", help="CSV, TSV, xlsx, Parquet, .npy, symbols, or a folder of such files.")
]
Items = Annotated[
    Path, Argument(metavar="TABLE_OR_FOLDER", help="A table, or a folder of images or of a file a sequence.")
]
OutFolder = Annotated[Path, Option(metavar="DIR", help="The folder to write to.")]
OutFile = Annotated[Path | None, Option(metavar="FILE", help="Write the CSV here, not to standard output.")]


def _flag(metavar: str, description: str) -> Any:
    return Option(metavar=metavar, help=description)


def table(
    sequence: Annotated[str | None, _flag("COL", "The column that tells sequences apart.")] = None,
    time: Annotated[str | None, _flag("COL", "The column that orders the rows.")] = None,
    columns: Annotated[
        str | None, _flag("A,B", "The columns to model. Default: all but ids, dates and row numbers.")
    ] = None,
    decimal: Annotated[str | None, _flag("MARK", "'.' or ',', where 1,234 could mean either.")] = None,
    encoding: Annotated[str | None, _flag("NAME", "For text that is not Unicode or Windows-1252.")] = None,
    sheet: Annotated[str | None, _flag("NAME", "The sheet of a workbook.")] = None,
) -> None: ...


def model(
    states: Annotated[int | None, _flag("N", "Exactly this many states. Default: choose.")] = None,
    min_states: Annotated[int | None, _flag("N", "The fewest states to try. Default: 1.")] = None,
    max_states: Annotated[int | None, _flag("N", "The most states to try. Default: as needed.")] = None,
    emission: Annotated[
        str | None,
        _flag(
            "FAMILY",
            "auto (default), gaussian, gaussian-diag, gaussian-full, poisson, categorical, "
            "observed (the symbols are the states), autoregressive or mixture.",
        ),
    ] = None,
    lag: Annotated[int | None, _flag("N", "Earlier rows that an autoregressive family uses.")] = None,
    components: Annotated[int | None, _flag("N", "Gaussians a state, for a mixture.")] = None,
    topology: Annotated[
        str | None, _flag("NAME", "ergodic (default), left-right, or a CSV file of 0 and 1: the permitted steps.")
    ] = None,
    order: Annotated[str | None, _flag("N", "Earlier states that matter: 1 (default), more, or variable.")] = None,
    max_depth: Annotated[int | None, _flag("N", "The longest context of a variable order.")] = None,
    context_emissions: Annotated[
        bool, Option("--context-emissions", help="With a variable order, an emission for each context.")
    ] = False,
    strategy: Annotated[str | None, _flag("NAME", "merge (default), pruning, standard or climb.")] = None,
    criterion: Annotated[str | None, _flag("NAME", "bic (default), mmdl, aic or icl.")] = None,
    smoothing: Annotated[float | None, _flag("X", "Pseudo-count; 0 is plain maximum likelihood.")] = None,
    restarts: Annotated[int | None, _flag("N", "Starts for each fit.")] = None,
    tolerance: Annotated[float | None, _flag("X", "Stop when an iteration gains less, an observation.")] = None,
    max_iterations: Annotated[int | None, _flag("N", "The most iterations for one fit.")] = None,
    seed: Annotated[int | None, _flag("N", "The same seed gives the same result. Default: 0.")] = None,
    threads: Annotated[int | None, _flag("N", "Default: every available core.")] = None,
) -> None: ...


def classes(
    label: Annotated[str | None, _flag("COL", "The column of classes. Default: 'label' or 'class'.")] = None,
    priors: Annotated[str | None, _flag("NAME", "uniform. Default: each class's share in training.")] = None,
    features: Annotated[
        str | None, _flag("KIND", "For images: contour or dct. Default: contour for silhouettes.")
    ] = None,
    points: Annotated[int | None, _flag("N", "Contour: points along the outline.")] = None,
    scales: Annotated[str | None, _flag("A,B", "Contour: smoothing widths, in 1,024ths of the outline.")] = None,
    centroid_distance: Annotated[
        bool | None, Option(help="Contour: also observe the distance from the centroid.")
    ] = None,
    window: Annotated[int | None, _flag("N", "DCT: the side of a window, in pixels.")] = None,
    overlap: Annotated[float | None, _flag("X", "DCT: the fraction that windows share.")] = None,
    coefficients: Annotated[int | None, _flag("N", "DCT: coefficients a window.")] = None,
    brightness: Annotated[bool | None, Option(help="DCT: keep each window's mean grey level.")] = None,
    logarithm: Annotated[bool | None, Option(help="DCT: use log grey levels, which lighting changes less.")] = None,
) -> None: ...


def with_flags(*groups: Callable[..., None]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the flags of ``groups``. It receives them as ``**settings``."""

    def extend(command: Any) -> Callable[..., None]:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        parameters = own + [p for group in groups for p in inspect.signature(group).parameters.values()]
        command.__signature__ = inspect.Signature(parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend
