from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise.model.collection import write_searches
    from statewise_studies.frame.case import Case
    from statewise_studies.own import select_class_models

    part, parts = int(snakemake.wildcards.part) - 1, int(snakemake.wildcards.parts)
    write_searches(snakemake.output[0], select_class_models(Case(**snakemake.params.case), part, parts))
