from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.frame.warm_up import compile_kernels

    compile_kernels()
