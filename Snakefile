# Runs the studies of statewise_studies, and your own, through five stages. See docs/workflow.md.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.basedir)


configfile: str(ROOT / "config" / "config.yaml")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/selection.smk"
include: "workflow/rules/classification.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/speed.smk"


rule all:
    """The studies that carry the verdicts, your own studies, and the page."""
    default_target: True
    input:
        "results/report.html",


rule extended:
    """Adds the longer studies to the page."""
    input:
        "results/report.html",


rule speed:
    """Times statewise beside hmmlearn and dynamax. Run it alone, on a quiet machine."""
    input:
        rules.speed_results.output,


onstart:
    with plain_errors():
        if warning := lock_folder(Path(".snakemake")):
            logger.warning(warning)
    remove_partial_files(Path("results"))


onsuccess:
    say_what_was_made()
