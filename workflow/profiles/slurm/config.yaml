# Slurm, through the `slurm` extra. See docs/cluster.md.
executor: slurm
jobs: 200
latency-wait: 60
config: [jobs_per_study=50]

# A job that asks for more cores than any node has would wait for ever.
set-threads:
  compile_kernels: 1

# Left alone, the executor guesses an account and a partition and names them to sbatch, which then
# ignores SBATCH_ACCOUNT and SBATCH_PARTITION.
default-resources:
  slurm_account: __import__("os").environ.get("SBATCH_ACCOUNT", "")
  slurm_partition: __import__("os").environ.get("SBATCH_PARTITION", "")

# squeue needs no accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
