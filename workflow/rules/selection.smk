rule compile_kernels:
    """Fills Numba's cache once, before jobs that would each compile the same kernels."""
    output:
        touch(KERNELS),
    log:
        "results/logs/kernels.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        code=RUN.code("compile_kernels"),
    script:
        "../scripts/compile_kernels.py"


rule select_synthetic:
    """Selects the size of each generated model with each strategy, and scores the test sequences."""
    input:
        sequences="results/{study}/sequences.csv",
        about="results/{study}/items.json",
        kernels=KERNELS,
    output:
        "results/{study}/parts/{part}-of-{parts}.json",
    log:
        "results/logs/{study}/select-{part}-of-{parts}.log",
    wildcard_constraints:
        study=RUN.pattern("synthetic"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        settings=settings_of,
        code=RUN.code("select_synthetic"),
    script:
        "../scripts/select_synthetic.py"


rule select_classes:
    """Selects a model for each class and fold with each strategy, and scores the held-out images."""
    input:
        sequences="results/{study}/sequences.csv",
        about="results/{study}/items.json",
        kernels=KERNELS,
    output:
        directory("results/{study}/parts/{part}-of-{parts}"),
    log:
        "results/logs/{study}/select-{part}-of-{parts}.log",
    wildcard_constraints:
        study=RUN.pattern("classes"),
    priority: 1  # the longest jobs go first, so that short ones fill the cores at the end
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(60),
    params:
        settings=settings_of,
        code=RUN.code("select_classes"),
    script:
        "../scripts/select_classes.py"
