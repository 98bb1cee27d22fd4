from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise.basics.output import write_csv
    from statewise_studies.frame.trials import outcomes_in, stacked

    write_csv(snakemake.output[0], stacked(outcomes_in(snakemake.input), snakemake.wildcards.table))
