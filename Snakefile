# The stages are: download or generate, extract features, select models, classify, summarise and render.
# docs/workflow.md has the graph of the rules.
#
# An entry `mine` under `studies:` with classes and a `protocol` makes these files in results/studies/mine:
#   extract_contours or extract_dct   sequences.csv, for images only
#   select_models, then join_models   models/STRATEGY.jsonl
#   classify                          predictions.csv, selections.csv and repetitions.csv
#   compare_methods                   comparison.csv, differences.csv and claims.csv
# Without classes, compare_sizes takes the place of classify. With neither, select_one_model does all the fitting.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# The folder of this file, also when another Snakefile uses it as a module.
ROOT = Path(workflow.snakefile).resolve().parent


configfile: str(ROOT / "config" / "config.yaml")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/selection.smk"
include: "workflow/rules/classification.smk"
include: "workflow/rules/trials.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/speed.smk"


rule all:
    """The studies that carry the verdicts, your own studies, and the page."""
    default_target: True
    input:
        exhibits(extended=False),
        "results/report.html",


rule extended:
    """Adds the longer studies to the page."""
    input:
        exhibits(extended=True),
        "results/report.html",


rule paper_tables:
    """The paper's four tables alone. Without the public images, generated ones stand in for the last two."""
    input:
        "results/tables/table1.md",
        "results/tables/table2.md",
        f"results/tables/{'table3' if 'table3' in RUN.cases else 'generated_shapes'}.md",
        f"results/tables/{'table4' if 'table4' in RUN.cases else 'generated_faces'}.md",


rule speed:
    """Times statewise beside hmmlearn and dynamax. Run it alone, on a quiet machine."""
    input:
        rules.speed_results.output,


onstart:
    with plain_errors():
        if warning := folder.lock_folder(RECORDS):
            logger.warning(warning)
    folder.remove_partial_files(Path("results"))


onsuccess:
    say_what_was_made()
