import os
from contextlib import contextmanager

from snakemake.exceptions import WorkflowError

from statewise.errors import InputError
from statewise.pipeline.config import checked_config
from statewise.pipeline.invocation import Invocation
from statewise.pipeline.jobs import lock_folder, remove_partial_files
from statewise.pipeline.outputs import TABLE_FORMATS
from statewise.pipeline.plan import EXTENDED_STAMP, Run
from statewise.pipeline.provenance import provenance


@contextmanager
def plain_errors():
    try:
        yield
    except InputError as error:
        raise WorkflowError(str(error)) from None


with plain_errors():
    CONFIG = checked_config(
        config, ROOT / "workflow" / "schemas" / "config.schema.yaml"
    )
    INVOCATION = Invocation(
        ROOT,
        Path(workflow.rundir),
        list(map(Path, workflow.overwrite_configfiles)),
        workflow.config_settings.config_args or (),
    )
    RUN = Run(CONFIG, INVOCATION)

ENVIRONMENT = str(ROOT / "environment.yml")
# Not ancient(): when such an input is remade, Snakemake skips every job below it, even a stale one.
KERNELS = "results/.kernels-compiled"


wildcard_constraints:
    part=r"\d+",
    parts=r"\d+",


def settings_of(wildcards):
    return RUN.studies[wildcards.study].settings


def images_of(wildcards):
    return RUN.studies[wildcards.study].images


def image_files(wildcards):
    """The archive or the generated folder. A user's folder is watched through its fingerprint."""
    images = images_of(wildcards)
    return [] if "contents" in images else images["input"]


def stored_features(wildcards):
    files = ("sequences.csv", "items.json") if images_of(wildcards) else ()
    return [f"results/{wildcards.study}/{file}" for file in files]


def part_files(wildcards):
    return RUN.parts(wildcards.study, ".json")


def part_folders(wildcards):
    return RUN.parts(wildcards.study)


def growing(amount):
    """A resource that grows with each retry."""
    return lambda wildcards, attempt: amount * attempt


def every_core(wildcards):
    return min(workflow.cores, os.cpu_count())


def targets():
    return workflow.dag_settings.targets


def report_files(wildcards):
    sections = RUN.reported(targets())
    files = [
        file for s in sections for file in RUN.table_files(s) + RUN.figure_files(s)
    ]
    return files + [EXTENDED_STAMP] * ("extended" in sections)


def report_contents(wildcards):
    sections = RUN.reported(targets())
    return {
        "studies": [study for section in sections for study in RUN.describe(section)],
        "own": [(study.name, f"results/{study.folder}") for study in RUN.own],
        "left_out": RUN.left_out(targets()),
        "config": CONFIG,
    }


def for_report(path, section, kind):
    """An output that `snakemake --report` shows."""
    return report(
        path,
        caption=f"../report/{section}.rst",
        category=section.capitalize(),
        subcategory=kind,
        labels={"name": Path(path).name},
    )


def say_what_was_made():
    if "speed" in targets():
        logger.info("Open results/tables/speed.md and results/figures/speed.png.")
    if not targets() or {"all", "extended"} & set(targets()):
        logger.info(RUN.closing_lines(targets()))
