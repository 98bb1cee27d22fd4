rule measure_speed:
    """Takes every core, so that no other job disturbs the timings."""
    input:
        versions=VERSIONS,
    output:
        "results/experiments/speed/timings.csv",
    log:
        "results/logs/experiments/speed/measure.log",
    conda:
        ENVIRONMENT
    threads: every_core
    resources:
        mem_mb=growing(6000),
        runtime=growing(120),
    params:
        quick=CONFIG["speed"]["quick"],
        data_dir=CONFIG["data_dir"],
        code=ALL_CODE,
    script:
        "../scripts/measure_speed.py"


rule speed_results:
    """The benchmark's table and plot."""
    input:
        timings="results/experiments/speed/timings.csv",
    output:
        tables=[
            for_report(f"results/tables/speed.{suffix}", "Speed", "speed")
            for suffix in TABLE_FORMATS
        ],
        figure=for_report("results/figures/speed.png", "Speed", "speed"),
    log:
        "results/logs/speed_results.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        code=ALL_CODE,
    script:
        "../scripts/speed_results.py"
