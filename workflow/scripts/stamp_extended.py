from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise.basics.output import write_text

    write_text(snakemake.output[0], snakemake.params.stamp)
