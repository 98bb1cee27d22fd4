from statewise.pipeline.jobs import folder_of, logged

with logged(snakemake.log[0]):
    from statewise.experiments.own_studies import classify_own

    classify_own(snakemake.params.settings, folder_of(snakemake), snakemake.input.parts, snakemake.output.outcome)
