"""The packaged Snakemake workflow, from any folder."""

import os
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
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(workflow_folder() / "Snakefile")]
    # Snakemake takes this process's place, so signals and the exit status are its own.
    os.execv(sys.executable, [*command, *context.args])


def workflow_folder() -> Path:
    """A wheel carries the workflow inside the package; a checkout has it at its root."""
    package = Path(__file__).resolve().parents[1]
    for folder in (package / "_workflow", package.parents[1]):
        if (folder / "Snakefile").is_file():
            return folder
    raise InputError("This installation of statewise lacks its workflow files. Reinstall it.")
