rule compare_on_truths:
    """Fits the variable-length HMM and its rivals to sequences from known context trees."""
    input:
        kernels=KERNELS,
    output:
        "results/{study}/parts/{part}-of-{parts}.json",
    log:
        "results/logs/{study}/fit-{part}-of-{parts}.log",
    wildcard_constraints:
        study=RUN.pattern("memory"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        settings=settings_of,
        code=RUN.code("compare_on_truths"),
    script:
        "../scripts/compare_on_truths.py"


rule compare_on_contours:
    """The same models on the outlines of each MPEG-7 class."""
    input:
        sequences="results/{study}/sequences.csv",
        about="results/{study}/items.json",
        kernels=KERNELS,
    output:
        "results/{study}/parts/{part}-of-{parts}.json",
    log:
        "results/logs/{study}/fit-{part}-of-{parts}.log",
    wildcard_constraints:
        study=RUN.pattern("contours"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(30),
    params:
        settings=settings_of,
        code=RUN.code("compare_on_contours"),
    script:
        "../scripts/compare_on_contours.py"


rule solve_problems:
    """The recovery suite: every strategy on random problems."""
    input:
        kernels=KERNELS,
    output:
        "results/{study}/parts/{part}-of-{parts}.json",
    log:
        "results/logs/{study}/fit-{part}-of-{parts}.log",
    wildcard_constraints:
        study=RUN.pattern("recovery"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    params:
        settings=settings_of,
        code=RUN.code("solve_problems"),
    script:
        "../scripts/solve_problems.py"


rule gather_memory:
    """Joins a study's parts into tables."""
    input:
        parts=part_files,
    output:
        "results/{study}/comparison.csv",
        "results/{study}/tree_recovery.csv",
        "results/{study}/orders.csv",
        "results/{study}/trees.csv",
    log:
        "results/logs/{study}/gather.log",
    wildcard_constraints:
        study=RUN.pattern("memory"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        code=RUN.code("gather"),
    script:
        "../scripts/gather.py"


use rule gather_memory as gather_contours with:
    output:
        "results/{study}/comparison.csv",
    wildcard_constraints:
        study=RUN.pattern("contours"),


use rule gather_memory as gather_recovery with:
    output:
        "results/{study}/problems.csv",
    wildcard_constraints:
        study=RUN.pattern("recovery"),
