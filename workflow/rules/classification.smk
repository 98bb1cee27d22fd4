rule classify:
    """Gives each held-out sequence to the class whose model finds it most likely."""
    input:
        data=data_of,
        models=models_of,
    output:
        "results/experiments/{study}/predictions.csv",
        "results/experiments/{study}/selections.csv",
        "results/experiments/{study}/repetitions.csv",
        "results/experiments/{study}/paths.csv",
        "results/experiments/{study}/example_model.json",
    log:
        "results/logs/experiments/{study}/classify.log",
    wildcard_constraints:
        study=studies_where(lambda study, case: study.files == CLASSIFIED),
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


# Under the paper's other readings, which keep no scores by size.
use rule classify as classify_readings with:
    output:
        "results/experiments/{study}/predictions.csv",
        "results/experiments/{study}/selections.csv",
        "results/experiments/{study}/repetitions.csv",
        "results/experiments/{study}/example_model.json",
    wildcard_constraints:
        study="model_readings|face_readings/[^/]+",


# Kimia's shapes, among all classes and within each set of four.
use rule classify as classify_sets with:
    output:
        "results/experiments/{study}/predictions.csv",
        "results/experiments/{study}/selections.csv",
        "results/experiments/{study}/repetitions.csv",
        "results/experiments/{study}/sets.csv",
        "results/experiments/{study}/example_model.json",
    wildcard_constraints:
        study="kimia",


# Table 1 has no classes, and sets each selected size against the true one.
use rule classify as compare_sizes with:
    output:
        "results/experiments/{study}/selections.csv",
        "results/experiments/{study}/repetitions.csv",
        "results/experiments/{study}/paths.csv",
        "results/experiments/{study}/example_model.json",
    wildcard_constraints:
        study="table1",
