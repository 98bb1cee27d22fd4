rule run_trials:
    """For a study whose trials each fit and measure models of their own: some of those trials."""
    input:
        data=data_of,
        versions=VERSIONS,
    output:
        temp("results/{study}/trials-{part}-of-{parts}.json"),
    log:
        "results/logs/{study}/trials-{part}-of-{parts}.log",
    wildcard_constraints:
        study=studies_where(lambda study, case: study.trials),
    priority: 1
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
        "../scripts/run_trials.py"


rule gather_trials:
    """One table, with the rows of all trials."""
    input:
        parts_of_trials,
    output:
        "results/{study}/{table}.csv",
    log:
        "results/logs/{study}/gather-{table}.log",
    wildcard_constraints:
        study=studies_where(lambda study, case: study.trials),
        table=trial_tables(),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        study=study_name,
        case=fields_of,
        contents=contents_of,
        code=FITTING_CODE,
    script:
        "../scripts/gather_trials.py"


rule save_example:
    """A model from the first trial."""
    input:
        parts_of_trials,
    output:
        "results/{study}/example_model.json",
    log:
        "results/logs/{study}/example.log",
    wildcard_constraints:
        study=studies_where(lambda study, case: study.trials),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        study=study_name,
        case=fields_of,
        contents=contents_of,
        code=FITTING_CODE,
    script:
        "../scripts/save_example.py"
