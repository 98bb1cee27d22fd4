from pathlib import Path

from statewise_studies.logs import logged

if __name__ == "__main__":  # the benchmark starts processes, each of which imports this file again
    with logged(snakemake.log[0]):
        from statewise.basics.output import write_csv
        from statewise_studies.benchmark.timing import run_benchmark

        write_csv(snakemake.output[0], run_benchmark(snakemake.params.quick, Path(snakemake.params.data_dir)))
