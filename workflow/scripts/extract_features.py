from statewise.pipeline.jobs import folder_of, logged

with logged(snakemake.log[0]):
    from statewise.experiments.extraction import extract_features

    extract_features(snakemake.params.images, folder_of(snakemake))
