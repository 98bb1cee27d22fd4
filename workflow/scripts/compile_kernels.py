from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    import json

    from statewise.basics.output import write_text
    from statewise.compilation.processes import compile_all
    from statewise_studies.provenance import machine, versions

    compile_all(snakemake.threads)
    write_text(snakemake.output[0], json.dumps(versions() | {"Machine": machine()}, indent=1))
