from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.jobs import prepare

    prepare(snakemake)
