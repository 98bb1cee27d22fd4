from statewise.pipeline.jobs import logged

with logged(snakemake.log[0]):
    from statewise.reporting.workflow.own import write_section

    write_section(snakemake.input.outcome, snakemake.output[0])
