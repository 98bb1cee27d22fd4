from statewise.pipeline.jobs import logged

with logged(snakemake.log[0]):
    from statewise.reporting.workflow.tables import write_study_tables

    write_study_tables(snakemake.params.names, snakemake.params.studies, "results/tables")
