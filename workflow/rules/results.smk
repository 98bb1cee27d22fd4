for study in RUN.studies.values():

    rule:
        """A study's tables as CSV, Markdown and LaTeX, its figures and its verdicts."""
        name:
            f"present_{study.name}"
        input:
            results=RUN.result_files(RUN.read_by(study)),
        output:
            exhibit_files(study),
            section=section_file(study),
        log:
            f"results/logs/present/{study.name}.log",
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=growing(1000),
            runtime=growing(10),
        params:
            study=RUN.address(study),
            cases=RUN.plain_cases(RUN.read_by(study)),
            code=when_needed(RUN.presenting_code, study),
        script:
            "../scripts/present.py"


rule own_section:
    """A study of yours: its part of the page."""
    input:
        outcome="results/{case}/parts/outcome.pickle",
    output:
        "results/{case}/parts/section.html",
    log:
        "results/logs/{case}/section.log",
    wildcard_constraints:
        case=RUN.pattern(lambda study: study in own.STUDIES),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of,
        runtime=growing(10),
    params:
        code=when_needed(code_digest, own.write_section),
    script:
        "../scripts/own_section.py"


rule stamp_extended:
    """Records what the extended results were made from, so that later reports can keep them."""
    input:
        results=RUN.result_files(RUN.extended),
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
    script:
        "../scripts/stamp_extended.py"


rule write_report:
    """The page to open, the same results as Markdown, and the verdict on each claim."""
    input:
        files=report_files,
        own=[f"{case.path}/parts/section.html" for _, case in RUN.own.values()],
    output:
        page=for_report("results/report.html", "Report", "report"),
        summary="results/summary.md",
        claims=[f"results/tables/claims.{suffix}" for suffix in TABLE_FORMATS],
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
        code=when_needed(code_digest, "statewise_studies.page.report"),
    script:
        "../scripts/write_report.py"
