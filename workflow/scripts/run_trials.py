from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.frame.case import Case
    from statewise_studies.frame.trials import run_trials
    from statewise_studies.registry import STUDIES

    study, case = STUDIES[snakemake.params.study], Case(**snakemake.params.case)
    part, parts = int(snakemake.wildcards.part) - 1, int(snakemake.wildcards.parts)
    run_trials(study.trials(case), part, parts, snakemake.output[0])
