"""The commands that choose a model and use it."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from statewise.cli import flags, terminal
from statewise.cli.flags import with_flags
from statewise.errors import InputError
from statewise.tasks.settings import MODELLING, READING, SCHEDULER, WARM_START

INITIAL = [setting for setting in WARM_START if setting.name == "initial"]


class Probabilities(StrEnum):
    smooth = "smooth"
    filter = "filter"


@with_flags(READING, [setting for setting in MODELLING if setting.name != "discover"], INITIAL, SCHEDULER)
def discover(table: flags.Tables, out: flags.OutFolder, **settings: Any) -> None:
    """Find the number of regimes, and say why.

    Searches each column's family, outliers, lags, stays, memory and differences between sequences together with
    the number of regimes. What a flag sets is not searched. Writes the files of select, steps.csv, and up to three
    other good answers in alternatives/.

    \b
    Examples:
      statewise discover tracks.csv --sequence animal --out run
      statewise discover sensors.csv --time date --covariates hour --min-stay 60 --out run
      statewise discover night.csv --states 5 --out run
      statewise discover night.csv --known-states stage --out run
      statewise discover summer.csv winter.csv --initial run/model.json --out updated
    """
    from statewise.cli.choosing import choose

    choose(table, out, settings | {"discover": True})


@with_flags(
    READING, [setting for setting in MODELLING if setting.name not in ("discover", "covariates")], WARM_START, SCHEDULER
)
def select(table: flags.Tables, out: flags.OutFolder, **settings: Any) -> None:
    """Choose the number of states, and write a report.

    Writes model.json, selection.csv, states.csv, segments.csv, parameters.csv and report.html.
    Ctrl-C saves the best model so far.

    \b
    Examples:
      statewise select machines.csv --sequence machine --time hour --out run
      statewise select counts.csv --columns count --emission poisson --out run
      statewise select tracks.csv --sequence id --emission step=gamma,angle=von-mises --transitions-on temp --out run
      statewise select song.txt --emission observed --order variable --out run
    """
    from statewise.cli.choosing import choose

    choose(table, out, settings)


@with_flags(READING, SCHEDULER)
def decode(
    model: flags.ModelFile,
    table: flags.Tables,
    probabilities: Annotated[
        Probabilities | None,
        Option(help="Add each state's probability, given all rows (smooth) or the rows so far (filter)."),
    ] = None,
    causal: Annotated[
        bool, Option("--causal", help="Give the most probable state from the rows so far, as a backtest needs.")
    ] = False,
    segments: Annotated[bool, Option("--segments", help="Give one row per episode, with its start and end.")] = False,
    out: flags.OutFile = None,
    **settings: Any,
) -> None:
    """Give each row its state on the most probable path.

    The model remembers its sequence, time and data columns.

    \b
    Examples:
      statewise decode run/model.json new.csv > states.csv
      statewise decode run/model.json new.csv --probabilities filter --out states.csv
    """
    from statewise.cli.partitions import decode_partitions
    from statewise.readers.partitioned import is_lazy
    from statewise.tasks.row_tables import SEES_THE_FUTURE, decoded_table, segments_table

    if is_lazy(terminal.one_or_several(table)):
        in_memory_flags = {"--probabilities": probabilities, "--causal": causal, "--segments": segments}
        return decode_partitions(model, table[0], out, settings, in_memory_flags)
    if segments and (causal or probabilities):
        raise InputError(
            "--segments summarises the most probable path, so it takes neither --causal nor --probabilities."
        )
    answer = segments_table if segments else partial(decoded_table, probabilities=probabilities, causal=causal)
    _apply(model, table, out, settings, answer, causal=causal)
    if probabilities == "filter" and not causal:
        terminal.tell_notes([SEES_THE_FUTURE])


@with_flags(READING, SCHEDULER)
def score(
    model: flags.ModelFile,
    table: flags.Tables,
    rows: Annotated[
        bool, Option("--rows", help="Score each row from the rows before it, with its interval and residual.")
    ] = False,
    out: flags.OutFile = None,
    **settings: Any,
) -> None:
    """Give each sequence, or each row, its log-likelihood.

    \b
    Examples:
      statewise score run/model.json new.csv
      statewise score run/model.json new.csv --rows --out anomalies.csv
    """
    from statewise.cli.partitions import score_partitions
    from statewise.readers.partitioned import is_lazy
    from statewise.tasks.row_tables import row_scores_table, scores_table

    if is_lazy(terminal.one_or_several(table)):
        return score_partitions(model, table[0], out, settings, {"--rows": rows})
    if rows:
        _apply(model, table, out, settings, row_scores_table, causal=True)
    else:
        _apply(model, table, out, settings, lambda _, applied: scores_table(applied))


@with_flags(READING)
def forecast(
    model: flags.ModelFile,
    table: flags.Tables,
    steps: Annotated[int, Option(metavar="N", help="How far ahead.")] = 10,
    covariance: Annotated[bool, Option("--covariance", help="Add the covariance of each pair of columns.")] = False,
    paths: Annotated[int | None, Option(metavar="N", help="Give this many drawn paths, in place of intervals.")] = None,
    covariates: flags.Covariates = None,
    out: flags.OutFile = None,
    **settings: Any,
) -> None:
    """Predict the steps after each sequence's end.

    Gives state probabilities, means and intervals.

    \b
    Example:
      statewise forecast run/model.json machines.csv --steps 24
    """

    def ahead(saved: Any, applied: Any) -> Any:
        method = partial(saved.forecast, covariance=covariance) if paths is None else partial(saved.paths, count=paths)
        return method(applied.data, steps, covariates=_read_covariates(covariates, saved))

    _apply(model, table, out, settings, ahead, other_input=covariates)


def sample(
    model: flags.ModelFile,
    length: Annotated[int, Option(metavar="N", help="Rows to draw.")] = 100,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same rows.")] = 0,
    covariates: flags.Covariates = None,
    out: flags.OutFile = None,
) -> None:
    """Draw a new sequence from a model.

    \b
    Example:
      statewise sample run/model.json --length 1000 --seed 1 --out simulated.csv
    """
    with terminal.progress("Sampling"):
        saved, file = terminal.open_saved(model, "model")
        drawn = saved.sample(length, seed=seed, covariates=_read_covariates(covariates, saved))
    terminal.deliver(drawn, out, [file, covariates])


def _apply(
    model: Path,
    tables: list[Path],
    out: Path | None,
    settings: dict[str, Any],
    answer: Callable[[Any, Any], Any],
    other_input: Path | None = None,
    causal: bool = False,
) -> None:
    """Apply a saved model to the tables, and deliver the table that ``answer(model, applied)`` returns.

    ``other_input`` is one more file that ``out`` must not overwrite.
    """
    with terminal.progress("Working"):
        from statewise.tasks.row_tables import known_state_notes
        from statewise.tasks.user_files import read_for_model

        saved, file = terminal.open_saved(model, "model")
        data = read_for_model(terminal.one_or_several(tables), terminal.tidy_settings(settings), saved.schema)
        applied = saved.applied_to(data, causal)
        result = answer(saved, applied)
    terminal.deliver(result, out, [file, *tables, other_input])
    terminal.tell_notes([*applied.data.notes, *known_state_notes(saved, applied)])


def _read_covariates(path: Path | None, model: Any) -> Any:
    from statewise.readers.tables import read_table

    if path is None:
        return None
    return read_table(path, columns=model.schema.roles.covariates or None)
