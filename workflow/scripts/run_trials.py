from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.frame.case import Case
    from statewise_studies.frame.trials import run_trials
    from statewise_studies.registry import STUDIES

    study = STUDIES[snakemake.params.study]
    case = Case(**snakemake.params.case)
    part = int(snakemake.wildcards.part) - 1
    parts = int(snakemake.wildcards.parts)
    run_trials(study.trials(case), part, parts, snakemake.output[0])
