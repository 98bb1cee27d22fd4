rule extract_contours:
    """Turns each silhouette into the curvature along its outline."""
    input:
        images_of,
        VERSIONS,
    output:
        "results/experiments/{study}/sequences.csv",
        "results/experiments/{study}/items.json",
    log:
        "results/logs/experiments/{study}/features.log",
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
        code=FITTING_CODE,
    script:
        "../scripts/extract_features.py"


# Turns each photograph into the DCT coefficients of a window that slides over it.
use rule extract_contours as extract_dct with:
    wildcard_constraints:
        study=studies_where(lambda study, case: features_of(case) == "dct"),
