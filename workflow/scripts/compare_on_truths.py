from statewise.pipeline.jobs import logged, share_of

with logged(snakemake.log[0]):
    from statewise.experiments.memory_study import memory_units
    from statewise.experiments.units import run_units

    units = memory_units(snakemake.params.settings)
    run_units(units, *share_of(snakemake), snakemake.output[0])
