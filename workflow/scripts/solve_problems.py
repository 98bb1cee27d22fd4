from statewise.pipeline.jobs import logged, share_of

with logged(snakemake.log[0]):
    from statewise.experiments.recovery_study import recovery_units
    from statewise.experiments.units import run_units

    units = recovery_units(snakemake.params.settings)
    run_units(units, *share_of(snakemake), snakemake.output[0])
