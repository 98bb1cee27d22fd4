from statewise.pipeline.jobs import logged

with logged(snakemake.log[0]):
    from statewise.experiments.warm_up import compile_kernels

    compile_kernels()
