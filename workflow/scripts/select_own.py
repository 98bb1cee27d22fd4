from statewise.pipeline.jobs import folder_of, logged

with logged(snakemake.log[0]):
    from statewise.experiments.own_studies import select_own

    select_own(snakemake.params.settings, folder_of(snakemake), snakemake.output.outcome)
