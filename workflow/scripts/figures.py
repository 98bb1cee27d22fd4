from statewise.pipeline.jobs import logged

with logged(snakemake.log[0]):
    from statewise.reporting.workflow.figures import write_study_figures

    write_study_figures(snakemake.params.names, snakemake.params.studies, "results/figures")
