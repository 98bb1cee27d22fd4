from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise.model.collection import write_searches
    from statewise_studies.frame.case import Case
    from statewise_studies.registry import RUNNABLE

    study = RUNNABLE[snakemake.params.study]
    case = Case(**snakemake.params.case)
    part = int(snakemake.wildcards.part) - 1
    parts = int(snakemake.wildcards.parts)
    write_searches(snakemake.output[0], study.select(case, snakemake.wildcards.strategy, part, parts))
