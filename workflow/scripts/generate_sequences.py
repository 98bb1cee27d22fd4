from statewise.pipeline.jobs import folder_of, logged

with logged(snakemake.log[0]):
    from statewise.experiments.synthetic import generate_sequences

    generate_sequences(snakemake.params.settings, folder_of(snakemake))
