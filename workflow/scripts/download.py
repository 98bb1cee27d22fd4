from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.frame.archives import download_archive

    download_archive(snakemake.params.data, snakemake.config["data_dir"], snakemake.params.mirror)
