from statewise.pipeline.jobs import folder_of, logged

with logged(snakemake.log[0]):
    from statewise.experiments.image_studies import classify_images

    classify_images(snakemake.params.settings, folder_of(snakemake), snakemake.input.parts)
