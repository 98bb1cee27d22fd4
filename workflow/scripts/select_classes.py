from statewise.pipeline.jobs import folder_of, logged, share_of

with logged(snakemake.log[0]):
    from statewise.experiments.image_studies import image_trials
    from statewise.experiments.trials import run_trials

    trials = image_trials(snakemake.params.settings, folder_of(snakemake))
    run_trials(trials, *share_of(snakemake), snakemake.output[0])
