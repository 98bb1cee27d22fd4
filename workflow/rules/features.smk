rule shape_features:
    """Silhouette, to outline, to curvature."""
    input:
        images=image_files,
    output:
        sequences="results/{study}/sequences.csv",
        about="results/{study}/items.json",
    log:
        "results/logs/{study}/features.log",
    wildcard_constraints:
        study=RUN.image_pattern("contour"),
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        images=images_of,
        code=RUN.code("extract_features"),
    script:
        "../scripts/extract_features.py"


use rule shape_features as face_features with:
    wildcard_constraints:
        study=RUN.image_pattern("dct"),


use rule shape_features as own_features with:
    wildcard_constraints:
        study=RUN.pattern("own_classes"),
    resources:
        mem_mb=growing(4000),
        runtime=growing(60),
