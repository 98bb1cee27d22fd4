for archive in RUN.downloads:

    rule:
        """Fetches a public archive and verifies its checksum."""
        name:
            f"download_{Path(archive.file_name).stem}"
        output:
            str(Path(CONFIG["data_dir"], archive.file_name)),
        log:
            f"results/logs/download/{archive.file_name}.log",
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=growing(500),
            runtime=growing(30),
        params:
            archive=archive,
            mirror=CONFIG["mirror"],
        script:
            "../scripts/download.py"


rule generate_sequences:
    """Samples the training and test sequences of Table 1 or 2."""
    input:
        kernels=KERNELS,
    output:
        sequences="results/{study}/sequences.csv",
        about="results/{study}/items.json",
    log:
        "results/logs/{study}/generate.log",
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
        code=RUN.code("generate_sequences"),
    script:
        "../scripts/generate_sequences.py"


rule generate_images:
    """Draws the images that stand in when there are no archives."""
    output:
        directory("results/{study}/images"),
    log:
        "results/logs/{study}/generate.log",
    wildcard_constraints:
        study="experiments/generated_(shapes|faces)",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        images=images_of,
        code=RUN.code("generate_images"),
    script:
        "../scripts/generate_images.py"
