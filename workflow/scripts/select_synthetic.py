from statewise.pipeline.jobs import folder_of, logged, share_of

with logged(snakemake.log[0]):
    from statewise.experiments.synthetic import selection_units
    from statewise.experiments.units import run_units

    units = selection_units(snakemake.params.settings, folder_of(snakemake))
    run_units(units, *share_of(snakemake), snakemake.output[0])
