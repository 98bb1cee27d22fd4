rule compare_methods:
    """One table on a study's methods, as CSV, Markdown and LaTeX: the comparison, its differences or the claims."""
    input:
        "results/{study}/repetitions.csv",
        "results/{study}/selections.csv",
    output:
        [f"results/{{study}}/{{table}}.{suffix}" for suffix in TABLE_FORMATS],
    log:
        "results/logs/{study}/{table}.log",
    wildcard_constraints:
        study=studies_where(
            lambda study, case: study is SIZES or study.files == WITH_MISTAKES
        ),
        table=one_of(STUDY_TABLES),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        case=fields_of,
        code=ALL_CODE,
    script:
        "../scripts/compare_methods.py"


rule render_study:
    """The page's part on a study of your own: its model, or its best classifier and the mistakes."""
    input:
        data_of,
        "results/{study}/findings.json",
    output:
        temp("results/{study}/section.html"),
    log:
        "results/logs/{study}/section.log",
    wildcard_constraints:
        study="studies/[^/]+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory_of,
        runtime=growing(10),
    params:
        case=fields_of,
        code=ALL_CODE,
    script:
        "../scripts/render_study.py"


rule summarise:
    """One table, as CSV, Markdown and LaTeX."""
    input:
        lambda wildcards: results_behind(TABLES[wildcards.table][0]),
    output:
        [
            for_report(f"results/tables/{{table}}.{suffix}", "Tables", "study")
            for suffix in TABLE_FORMATS
        ],
    log:
        "results/logs/tables/{table}.log",
    wildcard_constraints:
        table=one_of(name for name in TABLES if RUN.sources(TABLES[name][0])),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        cases=lambda wildcards: cases_behind(TABLES[wildcards.table][0]),
        code=ALL_CODE,
    script:
        "../scripts/summarise.py"


rule render_figure:
    """One figure."""
    input:
        lambda wildcards: results_behind(FIGURES[wildcards.figure][0]),
    output:
        for_report("results/figures/{figure}.png", "Figures", "study"),
    log:
        "results/logs/figures/{figure}.log",
    wildcard_constraints:
        figure=one_of(name for name in FIGURES if RUN.sources(FIGURES[name][0])),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        cases=lambda wildcards: cases_behind(FIGURES[wildcards.figure][0]),
        code=ALL_CODE,
    script:
        "../scripts/render_figure.py"


rule render_report:
    """The page to open, the same results as Markdown, and the verdict on each claim."""
    input:
        exhibits=lambda wildcards: exhibits(is_extended()),
        results=lambda wildcards: [
            file
            for section in RUN.shown(is_extended())
            for file in results_behind(section)
        ],
        own=own_results(),
        environment=VERSIONS,
    output:
        page=for_report("results/report.html", "Report", "report"),
        summary="results/summary.md",
        claims=claim_files(),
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
        root=lambda wildcards: str(ROOT),
        code=ALL_CODE,
    script:
        "../scripts/render_report.py"
