from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise.model.collection import write_searches
    from statewise_studies.frame.case import Case
    from statewise_studies.registry import RUNNABLE

    study, case = RUNNABLE[snakemake.params.study], Case(**snakemake.params.case)
    part, parts = int(snakemake.wildcards.part) - 1, int(snakemake.wildcards.parts)
    write_searches(snakemake.output[0], study.select(case, snakemake.wildcards.strategy, part, parts))
