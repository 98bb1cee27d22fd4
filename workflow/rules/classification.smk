rule classify:
    """Gives each held-out sequence to the class whose model finds it most likely. For Tables 3 and 4, and your own data."""
    input:
        data=data_of,
        models=models_of,
    output:
        "results/{study}/predictions.csv",
        "results/{study}/selections.csv",
        "results/{study}/repetitions.csv",
        "results/{study}/paths.csv",
        "results/{study}/example_model.json",
        "results/{study}/confusion.csv",
        "results/{study}/classes.csv",
        "results/{study}/findings.json",
    log:
        "results/logs/{study}/classify.log",
    wildcard_constraints:
        study=studies_where(lambda study, case: study.files == WITH_MISTAKES),
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of,
        runtime=minutes_of,
    params:
        study=study_name,
        case=fields_of,
        contents=contents_of,
        code=FITTING_CODE,
    script:
        "../scripts/classify.py"


# For Table 2, whose classes are known models.
use rule classify as classify_generated with:
    output:
        "results/{study}/predictions.csv",
        "results/{study}/selections.csv",
        "results/{study}/repetitions.csv",
        "results/{study}/paths.csv",
        "results/{study}/example_model.json",
    wildcard_constraints:
        study="experiments/table2",


# For the paper's other readings, which keep no scores by size.
use rule classify as classify_readings with:
    output:
        "results/{study}/predictions.csv",
        "results/{study}/selections.csv",
        "results/{study}/repetitions.csv",
        "results/{study}/example_model.json",
    wildcard_constraints:
        study="experiments/(model_readings|face_readings/[^/]+)",


# Kimia's shapes, among all classes and within each set of four.
use rule classify as classify_sets with:
    output:
        "results/{study}/predictions.csv",
        "results/{study}/selections.csv",
        "results/{study}/repetitions.csv",
        "results/{study}/sets.csv",
        "results/{study}/example_model.json",
    wildcard_constraints:
        study="experiments/kimia",


# For Table 1 and your own tables without classes: the size that each method selected.
use rule classify as compare_sizes with:
    output:
        "results/{study}/selections.csv",
        "results/{study}/repetitions.csv",
        "results/{study}/paths.csv",
        "results/{study}/example_model.json",
    wildcard_constraints:
        study=studies_where(lambda study, case: study.files == SIZED),
