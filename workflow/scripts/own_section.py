from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.own import write_section

    write_section(snakemake.input.outcome, snakemake.output[0])
