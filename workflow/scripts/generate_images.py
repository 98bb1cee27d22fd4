from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.frame.images import generate_images

    generate_images(snakemake.params.source, snakemake.params.folder)
