from statewise.pipeline.jobs import folder_of, logged

with logged(snakemake.log[0]):
    from statewise.experiments.synthetic_outcomes import outcomes
    from statewise.experiments.units import gather_units, write_tables

    write_tables(outcomes(gather_units(snakemake.input.parts)), folder_of(snakemake))
