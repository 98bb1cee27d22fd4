from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    import json

    from statewise.basics.output import write_text
    from statewise_studies.frame.warm_up import compile_kernels
    from statewise_studies.provenance import machine, versions

    compile_kernels()
    write_text(snakemake.output[0], json.dumps(versions() | {"Machine": machine()}, indent=1))
