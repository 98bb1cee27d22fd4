from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.frame.case import Case
    from statewise_studies.presentation.methods import write_study_table

    write_study_table(Case(**snakemake.params.case), snakemake.wildcards.table)
