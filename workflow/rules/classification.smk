rule judge_sizes:
    """Table 1: which selections found the true size."""
    input:
        parts=part_files,
    output:
        "results/{study}/repetitions.csv",
        "results/{study}/selections.csv",
        "results/{study}/paths.csv",
    log:
        "results/logs/{study}/classify.log",
    wildcard_constraints:
        study="experiments/table1",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        code=RUN.code("judge_synthetic"),
    script:
        "../scripts/judge_synthetic.py"


use rule judge_sizes as classify_synthetic with:
    output:
        "results/{study}/repetitions.csv",
        "results/{study}/selections.csv",
        "results/{study}/paths.csv",
        "results/{study}/predictions.csv",
    wildcard_constraints:
        study="experiments/table2",


rule classify:
    """Gives each held-out image to the class whose model explains it best."""
    input:
        sequences="results/{study}/sequences.csv",
        about="results/{study}/items.json",
        parts=part_folders,
    output:
        "results/{study}/repetitions.csv",
        "results/{study}/selections.csv",
        "results/{study}/paths.csv",
        "results/{study}/predictions.csv",
    log:
        "results/logs/{study}/classify.log",
    wildcard_constraints:
        study=RUN.pattern("classes"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        settings=settings_of,
        code=RUN.code("classify"),
    script:
        "../scripts/classify.py"
