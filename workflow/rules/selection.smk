rule compile_kernels:
    """Does what `statewise compile` does, before jobs that would each compile the same kernels, and records the versions."""
    input:
        HISTORY,
    output:
        VERSIONS,
    log:
        "results/logs/kernels.log",
    priority: 3
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        code=FITTING_CODE,
        versions=None if USES_CONDA else versions(),
    script:
        "../scripts/compile_kernels.py"


rule select_models:
    """Selects a model for each class and fold by one strategy, under each criterion. Jobs share the fits."""
    input:
        data=data_of,
        versions=VERSIONS,
    output:
        temp("results/{study}/models/{strategy}-{part}-of-{parts}.jsonl"),
    log:
        "results/logs/{study}/select-{strategy}-{part}-of-{parts}.log",
    wildcard_constraints:
        study=studies_where(lambda study, case: study.select),
    priority: 2  # the longest jobs go first, so that short ones fill the cores at the end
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
        "../scripts/select_models.py"


rule join_models:
    """All of a strategy's models in one file, sorted by the index that begins each line. statewise.load_models opens it."""
    input:
        parts_of_models,
    output:
        "results/{study}/models/{strategy}.jsonl",
    log:
        "results/logs/{study}/join-{strategy}.log",
    wildcard_constraints:
        study=studies_where(lambda study, case: study.select),
    priority: 2
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        case=fields_of,
        contents=contents_of,
        code=FITTING_CODE,
    shell:
        "LC_ALL=C sort -s -t : -k 2,2n {input:q} >{output:q} 2>{log:q}"


# A study without a protocol has one strategy, and so one file of models.
use rule join_models as join_only_models with:
    input:
        parts_of_only_models,
    output:
        "results/{study}/models.jsonl",
    log:
        "results/logs/{study}/join.log",


rule select_one_model:
    """For a table with neither classes nor a protocol: what `statewise select` writes."""
    input:
        data=data_of,
        versions=VERSIONS,
    output:
        [f"results/{{study}}/{file}" for file in ONE_MODEL.files],
    log:
        "results/logs/{study}/select.log",
    wildcard_constraints:
        study=studies_where(lambda study, case: study is ONE_MODEL),
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of,
        runtime=minutes_of,
    params:
        case=fields_of,
        contents=contents_of,
        code=FITTING_CODE,
    script:
        "../scripts/select_one_model.py"
