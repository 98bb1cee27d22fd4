from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise.model.collection import read_searches
    from statewise_studies.frame.case import Case
    from statewise_studies.own import classify

    classify(Case(**snakemake.params.case), read_searches(snakemake.input.models))
