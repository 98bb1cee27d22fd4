from statewise.pipeline.jobs import logged

with logged(snakemake.log[0]):
    from statewise.experiments.image_sources import generate_images

    generate_images(snakemake.params.images, snakemake.output[0])
