rule download:
    """Fetches a file of public data and verifies its checksum."""
    output:
        PUBLIC_FILE,
    log:
        "results/logs/download/{file}.log",
    wildcard_constraints:
        file=one_of(d.file_name for d in RUN.downloads if not is_folder(d)),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(30),
    params:
        data=public_data,
        mirror=CONFIG["mirror"],
    script:
        "../scripts/download.py"


# The same for a folder of loose files.
use rule download as download_folder with:
    output:
        directory(PUBLIC_FILE),
    wildcard_constraints:
        file=one_of(d.file_name for d in RUN.downloads if is_folder(d)),


rule generate_sequences:
    """Samples training and test sequences from known models."""
    input:
        VERSIONS,
    output:
        "results/{study}/sequences.csv",
        "results/{study}/items.json",
    log:
        "results/logs/{study}/generate.log",
    wildcard_constraints:
        study="experiments/(table1|table2)",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        source=source_of,
        folder=folder_of,
        code=FITTING_CODE,
    script:
        "../scripts/generate_sequences.py"


rule generate_images:
    """Draws the shapes and faces that stand in where there is no public data."""
    input:
        VERSIONS,
    output:
        directory("results/{study}/images"),
    log:
        "results/logs/{study}/generate.log",
    wildcard_constraints:
        study="experiments/(generated_shapes|generated_faces)",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        source=source_of,
        folder=folder_of,
        code=FITTING_CODE,
    script:
        "../scripts/generate_images.py"
