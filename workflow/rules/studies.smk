rule select_own:
    """A study of yours: the number of states and the model of one table."""
    input:
        kernels=KERNELS,
    output:
        "results/{study}/model.json",
        "results/{study}/selection.csv",
        "results/{study}/states.csv",
        outcome="results/{study}/parts/outcome.pickle",
    log:
        "results/logs/{study}/select.log",
    wildcard_constraints:
        study=RUN.pattern("own_selection"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
    params:
        settings=settings_of,
        code=RUN.code("select_own"),
    script:
        "../scripts/select_own.py"


rule select_own_classes:
    """A study of yours: a model for each class and fold."""
    input:
        features=stored_features,
        kernels=KERNELS,
    output:
        directory("results/{study}/parts/{part}-of-{parts}"),
    log:
        "results/logs/{study}/select-{part}-of-{parts}.log",
    wildcard_constraints:
        study=RUN.pattern("own_classes"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
    params:
        settings=settings_of,
        code=RUN.code("select_own_classes"),
    script:
        "../scripts/select_own_classes.py"


rule classify_own:
    """A study of yours: its held-out predictions."""
    input:
        features=stored_features,
        parts=part_folders,
    output:
        "results/{study}/predictions.csv",
        "results/{study}/confusion.csv",
        "results/{study}/classes.csv",
        "results/{study}/paths.csv",
        outcome="results/{study}/parts/outcome.pickle",
    log:
        "results/logs/{study}/classify.log",
    wildcard_constraints:
        study=RUN.pattern("own_classes"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(10),
    params:
        settings=settings_of,
        code=RUN.code("classify_own"),
    script:
        "../scripts/classify_own.py"


rule own_section:
    """A study of yours: its part of the report."""
    input:
        outcome="results/{study}/parts/outcome.pickle",
    output:
        "results/{study}/parts/section.html",
    log:
        "results/logs/{study}/section.log",
    wildcard_constraints:
        study=RUN.pattern("own_selection", "own_classes"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(10),
    params:
        code=RUN.code("own_section"),
    script:
        "../scripts/own_section.py"
