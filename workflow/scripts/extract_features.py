from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.frame.images import extract_features

    extract_features(snakemake.params.source, snakemake.params.folder)
