"""The list of commands."""

from typing import Annotated

import typer

from statewise.cli import classes, compiling, grouping, models, monitoring, naming, workflow

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    models.discover,
    models.select,
    models.decode,
    models.score,
    models.forecast,
    models.sample,
    monitoring.monitor,
    naming.name,
    grouping.cluster,
    classes.train,
    classes.classify,
    classes.evaluate,
):
    app.command()(command)
app.command("compile")(compiling.compile_kernels)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(workflow.workflow)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"statewise {version('statewise')}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Find the structure of a hidden Markov model, then decode, forecast and classify with it.

    \b
    Examples:
      statewise discover machines.csv --sequence machine --time hour --out run
      statewise select machines.csv --sequence machine --time hour --out run
      statewise decode run/model.json new.csv
      statewise evaluate gestures.csv --sequence take --label gesture --out test
      statewise select --help
    """
