rule extract_contours:
    """Turns each silhouette into the curvature along its outline."""
    input:
        images_of,
        VERSIONS,
    output:
        "results/{study}/sequences.csv",
        "results/{study}/items.json",
    log:
        "results/logs/{study}/features.log",
    wildcard_constraints:
        study=studies_where(lambda study, case: features_of(case) == "contour"),
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of,
        runtime=minutes_of,
    params:
        source=source_of,
        folder=folder_of,
        contents=contents_of,
        code=FITTING_CODE,
    script:
        "../scripts/extract_features.py"


# Turns each photograph into the DCT coefficients of a window that slides over it.
use rule extract_contours as extract_dct with:
    wildcard_constraints:
        study=studies_where(lambda study, case: features_of(case) == "dct"),


# Likewise for the images under a study's `test`.
use rule extract_contours as extract_test_features with:
    output:
        "results/{study}/test/sequences.csv",
        "results/{study}/test/items.json",
    log:
        "results/logs/{study}/test-features.log",
    wildcard_constraints:
        study=studies_where(lambda study, case: "test" in case.source),
    params:
        source=lambda wildcards: source_of(wildcards) | {"testing": True},
        folder=lambda wildcards: str(Path(folder_of(wildcards), "test")),
        contents=contents_of,
        code=FITTING_CODE,
