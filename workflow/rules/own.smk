# The entries under `studies:` in the config.


rule select_own_model:
    """Selects one model for a table."""
    input:
        data=own_inputs,
        versions=VERSIONS,
    output:
        [f"results/studies/{{name}}/{file}" for file in (*SELECTION_FILES, FINDINGS)],
    log:
        "results/logs/studies/{name}/select.log",
    wildcard_constraints:
        name=own_studies_where("classifies", False),
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
    params:
        case=own_fields,
        contents=own_contents,
        code=FITTING_CODE,
    script:
        "../scripts/select_own_model.py"


rule extract_own_features:
    """Turns a folder of images into sequences."""
    input:
        own_inputs,
        VERSIONS,
    output:
        "results/studies/{name}/sequences.csv",
        "results/studies/{name}/items.json",
    log:
        "results/logs/studies/{name}/features.log",
    wildcard_constraints:
        name=own_studies_where("has_images"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
    params:
        source=own_source,
        folder=own_folder,
        contents=own_contents,
        code=FITTING_CODE,
    script:
        "../scripts/extract_features.py"


# Likewise for the images under `test`.
use rule extract_own_features as extract_own_test_features with:
    output:
        "results/studies/{name}/test/sequences.csv",
        "results/studies/{name}/test/items.json",
    log:
        "results/logs/studies/{name}/test-features.log",
    params:
        source=lambda wildcards: own_source(wildcards) | {"testing": True},
        folder=lambda wildcards: str(Path(own_folder(wildcards), "test")),
        contents=own_contents,
        code=FITTING_CODE,


rule select_own_class_models:
    """Selects a model for each class and fold. Jobs share the fits."""
    input:
        data=own_data,
        versions=VERSIONS,
    output:
        temp("results/studies/{name}/models-{part}-of-{parts}.jsonl"),
    log:
        "results/logs/studies/{name}/select-{part}-of-{parts}.log",
    wildcard_constraints:
        name=own_studies_where("classifies"),
    priority: 2
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
    params:
        case=own_fields,
        contents=own_contents,
        code=FITTING_CODE,
    script:
        "../scripts/select_own_class_models.py"


# All of them in one file.
use rule join_models as join_own_models with:
    input:
        own_parts,
    output:
        "results/studies/{name}/models.jsonl",
    log:
        "results/logs/studies/{name}/join.log",
    wildcard_constraints:
        name=own_studies_where("classifies"),
    params:
        case=own_fields,
        contents=own_contents,
        code=FITTING_CODE,


rule classify_own:
    """Gives each held-out sequence to its most probable class."""
    input:
        data=own_data,
        models="results/studies/{name}/models.jsonl",
    output:
        [f"results/studies/{{name}}/{file}" for file in (*CLASS_FILES, FINDINGS)],
    log:
        "results/logs/studies/{name}/classify.log",
    wildcard_constraints:
        name=own_studies_where("classifies"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(120),
    params:
        case=own_fields,
        contents=own_contents,
        code=FITTING_CODE,
    script:
        "../scripts/classify_own.py"


rule render_own:
    """The study's part of the page."""
    input:
        own_inputs,
        f"results/studies/{{name}}/{FINDINGS}",
    output:
        temp("results/studies/{name}/section.html"),
    log:
        "results/logs/studies/{name}/section.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(4000),
        runtime=growing(10),
    params:
        case=own_fields,
        code=ALL_CODE,
    script:
        "../scripts/render_own.py"
