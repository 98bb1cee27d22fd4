from statewise.pipeline.jobs import logged

with logged(snakemake.log[0]):
    from statewise.reporting.workflow.page import write_report

    write_report(snakemake.input.files, snakemake.params.provenance, *snakemake.output, **snakemake.params.contents)
