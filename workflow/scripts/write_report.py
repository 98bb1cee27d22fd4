from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.page.report import write_report

    write_report(**snakemake.params.contents, provenance=snakemake.params.provenance)
