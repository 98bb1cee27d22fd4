from statewise.pipeline.jobs import folder_of, logged, share_of

with logged(snakemake.log[0]):
    from statewise.experiments.memory_study import contour_units
    from statewise.experiments.units import run_units

    units = contour_units(snakemake.params.settings, folder_of(snakemake))
    run_units(units, *share_of(snakemake), snakemake.output[0])
