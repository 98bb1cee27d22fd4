from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.frame.trials import outcomes_in

    outcomes_in(snakemake.input)[0]["example"].save(snakemake.output[0])
