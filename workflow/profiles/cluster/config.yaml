# Any batch system, through the `cluster` extra. See docs/cluster.md.
executor: cluster-generic
jobs: 200
latency-wait: 60
config: [jobs_per_study=50]

# A job that asks for more cores than any node has would wait for ever.
set-threads:
  compile_kernels: 1

# Written for Slurm. For another system, copy this folder and change these two commands.
cluster-generic-submit-cmd: >-
  sbatch --parsable --job-name={rule} --output=.snakemake/log/cluster-%j.log
  --cpus-per-task={threads} --mem={resources.mem_mb} --time={resources.runtime}
cluster-generic-cancel-cmd: scancel
