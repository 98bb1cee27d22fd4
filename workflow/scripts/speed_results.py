from statewise.pipeline.jobs import logged

with logged(snakemake.log[0]):
    from statewise.reporting.workflow.speed import write_speed_results

    write_speed_results(snakemake.input.timings, "results/tables", snakemake.output.figure)
