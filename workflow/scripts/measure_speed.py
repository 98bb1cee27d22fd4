from statewise.pipeline.jobs import logged

with logged(snakemake.log[0]):
    from statewise.experiments.speed import run_benchmark
    from statewise.io.output import write_csv

    write_csv(snakemake.output[0], run_benchmark(snakemake.params.quick))
