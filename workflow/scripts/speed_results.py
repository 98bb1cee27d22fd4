from statewise_studies.logs import logged

with logged(snakemake.log[0]):
    from statewise_studies.benchmark.results import write_speed_results

    write_speed_results(snakemake.input.timings, "results/tables", snakemake.output.figure)
