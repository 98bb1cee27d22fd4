from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.frame.case import Case
    from statewise_studies.own import select_model

    select_model(Case(**snakemake.params.case))
