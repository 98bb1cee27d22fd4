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
        code=when_needed(code_digest, "statewise_studies.frame.warm_up"),
    script:
        "../scripts/compile_kernels.py"


rule select:
    """One share of a study's units: selects or fits their models, and scores held-out sequences under them."""
    input:
        data=prepared_data,
        kernels=KERNELS,
    output:
        "results/{case}/parts/{part}-of-{parts}.pickle",
    log:
        "results/logs/{case}/select-{part}-of-{parts}.log",
    wildcard_constraints:
        case=RUN.pattern(lambda study: study.units),
    priority: 1  # the longest jobs go first, so that short ones fill the cores at the end
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of,
        runtime=minutes_of,
    params:
        study=address_of,
        case=case_of,
        code=code_of("units"),
    script:
        "../scripts/run_units.py"
