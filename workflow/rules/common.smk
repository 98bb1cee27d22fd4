import os
from contextlib import contextmanager
from dataclasses import asdict

from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod

from statewise.errors import InputError
from statewise_studies.frame.archives import ImageFolder
from statewise_studies import own
from statewise_studies.frame.exhibits import TABLE_FORMATS
from statewise_studies.planner.config import checked_config
from statewise_studies.planner.digest import code_digest
from statewise_studies.planner.folder import job_environment, lock_folder, remove_partial_files
from statewise_studies.planner.invocation import Invocation
from statewise_studies.planner.plan import EXTENDED_STAMP, Run
from statewise_studies.planner.provenance import provenance


@contextmanager
def plain_errors():
    try:
        yield
    except InputError as error:
        raise WorkflowError(str(error)) from None


with plain_errors():
    CONFIG = checked_config(config, ROOT / "config" / "studies")
    INVOCATION = Invocation(
        ROOT,
        Path(workflow.rundir),
        list(map(Path, workflow.overwrite_configfiles)),
        workflow.config_settings.config_args or (),
    )
    RUN = Run(CONFIG, INVOCATION)

ENVIRONMENT = str(ROOT / "environment.yml")
if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    ENVIRONMENT = str(job_environment(Path(ENVIRONMENT), Path(".snakemake")))
# Not ancient(): when such an input is remade, Snakemake skips every job below it, even a stale one.
KERNELS = "results/.kernels-compiled"


wildcard_constraints:
    part=r"\d+",
    parts=r"\d+",


def address_of(wildcards):
    return RUN.address(RUN.study(wildcards.case))


def source_of(wildcards):
    return RUN.case(wildcards.case).source


def case_of(wildcards):
    return asdict(RUN.case(wildcards.case))


def code_of(stage):
    return lambda wildcards: RUN.code(RUN.study(wildcards.case), stage)


def when_needed(function, *arguments):
    """A parameter that is worked out only for the jobs of this run, as each cluster job reads the rules anew."""
    return lambda wildcards: function(*arguments)


def as_output(data):
    path = RUN.data_file(data)
    return directory(path) if isinstance(data, ImageFolder) else path


def raw_data(wildcards):
    """Public data, or generated images. A user's input is watched through its fingerprint."""
    study = RUN.study(wildcards.case)
    generated = [f"results/{wildcards.case}/images"] if study.generate_images else []
    return [*map(RUN.data_file, study.needs), *generated]


def prepared_data(wildcards):
    study = RUN.study(wildcards.case)
    stored = ("sequences.csv", "items.json") if study.stores_sequences else ()
    files = [f"results/{wildcards.case}/{file}" for file in stored]
    return [*map(RUN.data_file, study.needs), *files]


def parts_of(wildcards):
    return RUN.parts(wildcards.case)


def growing(amount):
    """A resource that grows with each retry."""
    return lambda wildcards, attempt: amount * attempt


def memory_of(wildcards, attempt):
    return RUN.study(wildcards.case).memory_mb * attempt


def minutes_of(wildcards, attempt):
    return RUN.study(wildcards.case).minutes * attempt


def every_core(wildcards):
    """On a cluster no --cores is given, and the benchmark asks for the two that its threads need."""
    return min(workflow.resource_settings.cores or 2, os.cpu_count())


def targets():
    return workflow.dag_settings.targets


def section_file(study):
    return f"results/experiments/{study.name}/parts/section.pickle"


def exhibit_files(study):
    files = [file for exhibit in study.exhibits for file in exhibit.files]
    return [for_report(file, study.title, "study") for file in files]


def report_files(wildcards):
    studies = RUN.reported(targets())
    files = [file for study in studies for it in study.exhibits for file in it.files]
    stamp = [EXTENDED_STAMP] if RUN.is_extended(targets()) else []
    return [*files, *map(section_file, studies), *stamp]


def report_contents(wildcards):
    return {
        "sections": {s.name: section_file(s) for s in RUN.reported(targets())},
        "missing": RUN.missing_data(targets()),
        "own": {
            name: {"folder": str(case.path), "files": list(study.files)}
            for name, (study, case) in RUN.own.items()
        },
        "left_out": list(map(list, RUN.left_out(targets()))),
        "config": CONFIG,
    }


def for_report(path, category, caption):
    """An output that `snakemake --report` shows."""
    return report(
        path,
        caption=f"../report/{caption}.rst",
        category=category,
        labels={"name": Path(path).name},
    )


def say_what_was_made():
    if "speed" in targets():
        logger.info("Open results/tables/speed.md and results/figures/speed.png.")
    if not targets() or {"all", "extended"} & set(targets()):
        logger.info(RUN.closing_lines(targets()))
