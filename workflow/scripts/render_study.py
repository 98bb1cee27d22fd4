from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise.basics.output import write_text
    from statewise_studies.frame.case import Case
    from statewise_studies.presentation.own import own_section

    write_text(snakemake.output[0], own_section(Case(**snakemake.params.case)))
