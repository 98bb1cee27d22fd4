from statewise.pipeline.jobs import logged

with logged(snakemake.log[0]):
    from statewise.io.archives import download_archive
    from statewise.pipeline.studies import from_mirror

    download_archive(from_mirror(snakemake.params.archive, snakemake.params.mirror), snakemake.config["data_dir"])
