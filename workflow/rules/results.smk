for section in RUN.sections:

    rule:
        """A section's tables, as CSV, Markdown and LaTeX."""
        name:
            f"{section}_tables"
        input:
            results=RUN.results(section),
        output:
            [for_report(file, section, "Tables") for file in RUN.table_files(section)],
        log:
            f"results/logs/{section}_tables.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=growing(1000),
            runtime=growing(10),
        params:
            studies=RUN.describe(section),
            names=RUN.tables(section),
            code=RUN.code("tables"),
        script:
            "../scripts/tables.py"

    rule:
        """A section's figures."""
        name:
            f"{section}_figures"
        input:
            results=RUN.results(section),
        output:
            [for_report(file, section, "Figures") for file in RUN.figure_files(section)],
        log:
            f"results/logs/{section}_figures.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=growing(1000),
            runtime=growing(10),
        params:
            studies=RUN.describe(section),
            names=RUN.figures(section),
            code=RUN.code("figures"),
        script:
            "../scripts/figures.py"


rule stamp_extended:
    """Records what the extended results were made from, so that later reports can keep them."""
    input:
        results=RUN.results("extended"),
    output:
        EXTENDED_STAMP,
    log:
        "results/logs/stamp.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        stamp=lambda wildcards: RUN.extended_stamp(),
        code=RUN.code("stamp_extended"),
    script:
        "../scripts/stamp_extended.py"


rule write_report:
    """The page to open, and the same results as Markdown."""
    input:
        files=report_files,
        own=[f"results/{study.folder}/parts/section.html" for study in RUN.own],
    output:
        page=for_report("results/report.html", "report", "Page"),
        summary="results/summary.md",
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        contents=report_contents,
        provenance=lambda wildcards, output: provenance(ROOT),
        code=RUN.code("write_report"),
    script:
        "../scripts/write_report.py"
