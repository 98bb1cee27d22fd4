# The config, and the functions that give the rules their inputs and parameters.
# {study} is a study's folder under results: studies/NAME for an entry of `studies:`, experiments/NAME for a built-in one,
# and experiments/NAME/READING where readings have their own features.

import os
import re
import shlex
import sys
from contextlib import contextmanager
from dataclasses import asdict

from snakemake.settings.types import DeploymentMethod

from statewise.errors import InputError
from statewise_studies.frame.archives import Folder
from statewise_studies.frame.study import FINDINGS, SIZED, WITH_MISTAKES, strategies_of
from statewise_studies.logs import OWN_ENVIRONMENT
from statewise_studies.own import ONE_MODEL, SIZES, study_of
from statewise_studies.planner import folder
from statewise_studies.planner.changes import PRESENTING, code_hash, fingerprint
from statewise_studies.planner.config import checked_config
from statewise_studies.planner.invocation import Invocation
from statewise_studies.planner.run import Run
from statewise_studies.presentation.exhibits import TABLE_FORMATS
from statewise_studies.presentation.methods import STUDY_TABLES, tables_of
from statewise_studies.presentation.sections import FIGURES, TABLES
from statewise_studies.provenance import versions
from statewise_studies.registry import STUDIES


@contextmanager
def plain_errors():
    """Ends the run with the message alone. Snakemake prints a traceback for any exception."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


# A Snakefile that uses this one as a module may rename its rules.
TARGET_RULES = {
    name: workflow.modifier.modify_rulename(name)
    for name in ("all", "extended", "paper_tables", "speed")
}

with plain_errors():
    if workflow.modifier.path_modifier.replace_prefix("results/") != "results/":
        raise InputError(
            "The statewise module writes to results/ in the working folder, so it takes no `prefix`."
        )
    CONFIG = checked_config(config, ROOT / "config" / "studies")
    INVOCATION = Invocation(
        ROOT,
        Path(workflow.rundir),
        list(map(Path, workflow.overwrite_configfiles)),
        workflow.config_settings.config_args or (),
        is_module=not workflow.modifier.is_main_snakefile(),
    )
    RUN = Run(CONFIG, INVOCATION)

# For each value of {study}: what kind of study it is, and its settings.
CASES = {
    case.folder: (STUDIES[name], case)
    for name, cases in RUN.cases.items()
    for case in cases
}
CASES |= {case.folder: (study_of(case), case) for case in RUN.own.values()}
PUBLIC_FILE = str(Path(CONFIG["data_dir"], "{file}"))
RECORDS = Path(".snakemake")
# Without Snakemake's records, all is made again.
HISTORY = folder.start_of_history(RECORDS)
# Made once the kernels are compiled. Every first stage reads it, so new versions reach every result.
VERSIONS = "results/environment.json"
SCRIPTS = ROOT / "workflow" / "scripts"
FITTING_CODE = code_hash(SCRIPTS, leaving_out=PRESENTING)
ALL_CODE = code_hash(SCRIPTS)

ENVIRONMENT = str(ROOT / "environment.yml")
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
if USES_CONDA:
    ENVIRONMENT = str(folder.job_environment(Path(ENVIRONMENT), RECORDS))
    PACKAGES = shlex.quote(str(folder.linked_packages(RECORDS)))
    shell.prefix(
        f"set -euo pipefail; export PYTHONPATH={PACKAGES} PYTHONNOUSERSITE=1 {OWN_ENVIRONMENT}=1; "
    )


wildcard_constraints:
    part=r"\d+",
    parts=r"\d+",
    strategy="[a-z]+",


def one_of(names):
    """A pattern that matches these names, and nothing if there are none."""
    return "|".join(map(re.escape, names)) or "(?!)"


def growing(amount):
    """A resource that grows with each retry."""
    return lambda wildcards, attempt: amount * attempt


def every_core(wildcards):
    """All cores, or on a cluster, where no --cores is given, the two that the benchmark needs."""
    return min(workflow.resource_settings.cores or 2, os.cpu_count())


# Public data


def is_folder(data):
    return isinstance(data, Folder)


def public_data(wildcards):
    return next(data for data in RUN.downloads if data.file_name == wildcards.file)


# Studies, both built in and your own


def studies_where(applies):
    """A pattern for the values of {study} whose study and case `applies` accepts."""
    return one_of(name for name, (study, case) in CASES.items() if applies(study, case))


def features_of(case):
    """The kind of the case's image features, or None if it has no images."""
    return case.source.get("features", {}).get("kind")


def case_of(wildcards):
    _, case = CASES[wildcards.study]
    return case


def kind_of(wildcards):
    study, _ = CASES[wildcards.study]
    return study


def study_name(wildcards):
    return kind_of(wildcards).name


def fields_of(wildcards):
    return asdict(case_of(wildcards))


def source_of(wildcards):
    return case_of(wildcards).source


def folder_of(wildcards):
    return str(case_of(wildcards).path)


def contents_of(wildcards):
    """A fingerprint of the input files that no checksum vouches for."""
    study, case = CASES[wildcards.study]
    unverified = [RUN.data_file(d) for d in study.needs if not (d.url or d.sha256)]
    return fingerprint([*case.inputs, *unverified])


def memory_of(wildcards, attempt):
    return kind_of(wildcards).memory_mb * attempt


def minutes_of(wildcards, attempt):
    return kind_of(wildcards).minutes * attempt


def inputs_of(wildcards):
    """The study's public data and its own input files."""
    # Snakemake takes braces in a path for a wildcard, so only `contents_of` watches such a path.
    study, case = CASES[wildcards.study]
    own = [path for path in case.inputs if "{" not in str(path)]
    return [*map(RUN.data_file, study.needs), *own]


def images_of(wildcards):
    case = case_of(wildcards)
    if "n_classes" in case.source:
        return [f"{case.path}/images"]
    return inputs_of(wildcards)


def sequences_in(folder):
    return [f"{folder}/sequences.csv", f"{folder}/items.json"]


def data_of(wildcards):
    """The study's inputs, and the sequences that an earlier rule makes for it."""
    study, case = CASES[wildcards.study]
    files = inputs_of(wildcards)
    if features_of(case) or study.name in ("table1", "table2"):
        files += sequences_in(case.path)
    if features_of(case) and "test" in case.source:
        files += sequences_in(case.path / "test")
    return files


def numbered(stem, parts, suffix):
    """The file of each job that shares a piece of work."""
    return [f"{stem}-{part}-of-{parts}.{suffix}" for part in range(1, parts + 1)]


def parts_of_strategy(case, strategy):
    parts = max(case.parts // len(strategies_of(case.settings)), 1)
    return numbered(f"{case.path}/models/{strategy}", parts, "jsonl")


def parts_of_models(wildcards):
    return parts_of_strategy(case_of(wildcards), wildcards.strategy)


def parts_of_only_models(wildcards):
    case = case_of(wildcards)
    (strategy,) = strategies_of(case.settings)
    return parts_of_strategy(case, strategy)


def models_of(wildcards):
    study, case = CASES[wildcards.study]
    return study.model_files(case)


def trial_tables():
    """A pattern for the names of the tables that trials give rows of."""
    studies = [study for study in STUDIES.values() if study.trials]
    return one_of(Path(file).stem for study in studies for file in study.files)


def parts_of_trials(wildcards):
    case = case_of(wildcards)
    return numbered(f"{case.path}/trials", case.parts, "json")


# Tables, figures and the page


def own_results():
    """What the page shows of the entries under `studies:`."""
    files = []
    for case in RUN.own.values():
        study = study_of(case)
        if study is not ONE_MODEL:
            files += [f"{case.path}/{table}.csv" for table in tables_of(case)]
        if FINDINGS in study.files:
            files.append(f"{case.path}/section.html")
    return files


def claim_files():
    if any(section.claims for section in RUN.wanted(extended=False)):
        return [f"results/tables/claims.{suffix}" for suffix in TABLE_FORMATS]
    return []


def cases_behind(section):
    return {name: list(map(asdict, own)) for name, own in RUN.sources(section).items()}


def results_behind(section):
    """The files of every study that the section is made from."""
    files = []
    for name, cases in RUN.sources(section).items():
        for case in cases:
            files += [f"{case.path}/{file}" for file in STUDIES[name].files]
    return files


def exhibits(extended):
    """The files of every table and figure on the page."""
    files = []
    for section in RUN.shown(extended):
        for exhibit in section.exhibits:
            files += exhibit.files
    return files


def is_target(name):
    """Whether the run was asked for this rule, under the name that it has in the main Snakefile."""
    targets = workflow.dag_settings.targets or [workflow.default_target]
    return TARGET_RULES[name] in targets


def is_extended():
    return is_target("extended")


def report_contents(wildcards):
    """The keywords of `write_report`, as plain data."""
    return {
        "sources": {s.name: cases_behind(s) for s in RUN.shown(is_extended())},
        "missing": RUN.missing_data(is_extended()),
        "own": {name: asdict(case) for name, case in RUN.own.items()},
        "left_out": list(map(list, RUN.left_out(is_extended()))),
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
    if is_target("speed"):
        logger.info("Open results/tables/speed.md and results/figures/speed.png.")
    if is_target("paper_tables"):
        logger.info("Open " + ", ".join(rules.paper_tables.input) + ".")
    if is_target("all") or is_extended():
        logger.info(RUN.closing_lines(is_extended()))
