"""The packaged Snakemake workflow, from any folder."""

import argparse
import os
import re
import sys
from pathlib import Path

import typer

from statewise.errors import InputError


def workflow(context: typer.Context) -> None:
    """Run the paper's studies, or your own, with Snakemake.

    Every argument goes to Snakemake. Results go to results/ in the current folder; open results/report.html.

    \b
    Examples:
      statewise workflow --cores 2
      statewise workflow --cores 2 --config data_dir=archives download=true
      statewise workflow --cores 2 --configfile my_studies.yaml
      statewise workflow --dry-run
    """
    _check_config_arguments(context.args)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(workflow_folder() / "Snakefile")]
    # Snakemake takes this process's place, so signals and the exit status are its own.
    os.execv(sys.executable, [*command, *context.args])


def _check_config_arguments(arguments: list[str]) -> None:
    """Refuse what Snakemake would answer with a traceback, before it reads the Snakefile."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    parser.add_argument("--config", "-C", nargs="*", default=[])
    given, _ = parser.parse_known_args(arguments)
    for setting in given.config:
        if not re.match(r"[a-zA-Z_][\w-]*\w=", setting):
            raise InputError(f"--config takes KEY=VALUE, as in seed=1, not {setting!r}. Name a target before --config.")
    for file in given.configfile:
        try:
            file.read_text(encoding="utf-8")
        except OSError as error:
            raise InputError(f"The config file {file} cannot be read: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise InputError(f"The config file {file} is not UTF-8 text. Save it in that encoding.") from None


def workflow_folder() -> Path:
    """The folder of the Snakefile: inside the package in a wheel, and at the root in a checkout."""
    package = Path(__file__).resolve().parents[1]
    for folder in (package / "_workflow", package.parents[1]):
        if (folder / "Snakefile").is_file():
            return folder
    raise InputError("This installation of statewise lacks its workflow files. Reinstall it.")
